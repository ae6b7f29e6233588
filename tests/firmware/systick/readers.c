/* Reads the SysTick clock from every kind of context at every instruction around a wrap, and compares each
 * reading with the board's own counter. It prints how many were wrong. */
#include "../../../recorder/arch/select.h"
#include "timer.h"

#define PRIORITIES BOARD_REGISTER(0xe000ed20u)
#define WATCHDOG_LOAD BOARD_REGISTER(BOARD_WATCHDOG_BASE)
#define WATCHDOG_CONTROL BOARD_REGISTER(BOARD_WATCHDOG_BASE + 8)
#define WATCHDOG_CLEAR BOARD_REGISTER(BOARD_WATCHDOG_BASE + 12)

#define NEVER 0xffffffffu
#define PERIOD 2500
#define TOLERANCE 60 /* ticks; a miscounted wrap is a whole period */
#define LATE 400     /* further into its period than the last period's reading in SysTick's handler */
#define BEFORE 150   /* longer than a reading */

static volatile uint32_t offset, ticks, readings, wrong, nmi_delay, higher_dawdles;

static void calibrate(void)
{
    uint32_t now = TW__CLOCK_READING();
    offset = now - (board_now() - TOLERANCE / 2);
}

static void check(void)
{
    uint32_t before = board_now();
    uint32_t now = TW__CLOCK_READING() - offset;
    uint32_t after = board_now();
    if (now - (before - TOLERANCE) > after - before + 2 * TOLERANCE) {
        wrong++;
    }
    readings++;
}

static void dawdle(uint32_t how_long)
{
    for (uint32_t start = board_now(); board_now() - start < how_long;) {
    }
}

void systick_handler(void)
{
    check();
    ticks++;
}

/* Above SysTick. */
void timer0_handler(void)
{
    BOARD_TIMER0->clear = 1;
#ifdef __ARM_FP
    static volatile float busy; /* so that NMI saves a larger frame */
    busy += 1;
#endif
    dawdle(higher_dawdles);
    WATCHDOG_LOAD = nmi_delay;
    check();
}

/* Below it. */
void timer1_handler(void)
{
    BOARD_TIMER1->clear = 1;
    check();
}

void nmi_handler(void)
{
    WATCHDOG_LOAD = NEVER;
    WATCHDOG_CLEAR = 1;
    check();
}

static void wait_for_tick(void)
{
    for (uint32_t seen = ticks; ticks == seen;) {
    }
}

/* Interrupt `delay` ticks after the moment that is BEFORE the next wrap. A period with no other reading
 * comes first, as that leaves the clock the least to go by. */
static void trial(struct board_timer *timer, uint32_t delay)
{
    wait_for_tick();
    timer->value = SYSTICK_VALUE - BEFORE + delay;
    wait_for_tick();
    dawdle(LATE);
}

static void read_in_thread(uint32_t delay, bool masked)
{
    wait_for_tick();
    uint32_t until_then = SYSTICK_VALUE - BEFORE + delay;
    if (masked) {
        __asm__ volatile("cpsid i" ::: "memory");
    }
    dawdle(until_then);
    check();
    __asm__ volatile("cpsie i" ::: "memory");
    dawdle(LATE);
}

static void report(const char *name)
{
    board_print(name, wrong);
    wrong = 0;
}

int main(void)
{
    PRIORITIES = 0x80000000u;
    board_enable_irq(BOARD_TIMER0_IRQ, 0x40);
    board_enable_irq(BOARD_TIMER1_IRQ, 0xc0);
    BOARD_TIMER0->reload = BOARD_TIMER1->reload = NEVER;
    BOARD_TIMER0->control = BOARD_TIMER1->control = BOARD_TIMER_RUN_WITH_IRQ;
    WATCHDOG_CONTROL = 1;
    nmi_delay = NEVER;

    board_print("started", tw__arch_start_clock());
    calibrate();
    for (uint32_t i = 0; i < 70; i++) {
        board_work_us(10000);
        check();
    }
    report("free_running");

    uint32_t earlier = TW__CLOCK_READING();
    start_ticking(PERIOD);
    board_print("step_at_restart", TW__CLOCK_READING() - earlier);
    calibrate();

    for (uint32_t delay = 0; delay < BEFORE + LATE; delay++) {
        read_in_thread(delay, delay % 2);
    }
    report("in_a_thread");

    for (uint32_t delay = 0; delay < 2 * BEFORE; delay++) {
        trial(BOARD_TIMER1, delay);
        higher_dawdles = 0;
        trial(BOARD_TIMER0, delay);
        higher_dawdles = LATE;
        trial(BOARD_TIMER0, delay);
    }
    report("in_a_handler");

    /* The higher handler comes before SysTick's has counted the wrap, and NMI inside its reading. */
    for (uint32_t delay = BEFORE - 10; delay <= BEFORE + 20; delay += 10) {
        for (nmi_delay = 2; nmi_delay < BEFORE; nmi_delay++) {
            trial(BOARD_TIMER0, delay);
        }
    }
    report("in_nested_handlers");
    board_print("readings", readings);
    return 0;
}
