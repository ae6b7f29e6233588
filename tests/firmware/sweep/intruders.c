/* Three timers that interrupt on a chosen instruction, and two threads. */
#include "sweep.h"

#define SYSTICK_CONTROL BOARD_REGISTER(0xe000e010u)
#define SYSTICK_RELOAD BOARD_REGISTER(0xe000e014u)
#define SYSTICK_VALUE BOARD_REGISTER(0xe000e018u)
#define NVIC_PEND BOARD_REGISTER(0xe000e200u)
#define ICSR BOARD_REGISTER(0xe000ed04u)
#define ICSR_PEND_PENDSV (1u << 28)
#define ICSR_UNPEND_SYSTICK (1u << 25)
#define PENDSV_AND_SYSTICK_PRIORITIES BOARD_REGISTER(0xe000ed20u)
#define WATCHDOG_LOAD BOARD_REGISTER(BOARD_WATCHDOG_BASE)
#define WATCHDOG_CONTROL BOARD_REGISTER(BOARD_WATCHDOG_BASE + 8)
#define WATCHDOG_CLEAR BOARD_REGISTER(BOARD_WATCHDOG_BASE + 12)

#define NEVER 0xffffffffu
#define CODE_SIZE 0x10000u

enum {
    FRAME_PC = 6,
    FRAME_XPSR,
    FRAME_WORDS
};
enum landing {
    IN_THREAD = 1,
    IN_HANDLER = 2,
    BY_NMI = 4
};

static uint8_t landings[CODE_SIZE / 2];
static const struct intrusion *volatile next; /* NULL, or at an entry without an action, if none is due */
static action *volatile handler_work, *volatile other_job;

static uint32_t other_stack[1024] __attribute__((aligned(8)));
static uint32_t *suspended;
uint32_t running_thread;

static void arm(void)
{
    if (next != NULL && next->act != NULL) {
        uint32_t ticks = next->delay + 2;
        if (next->source == SYSTICK) {
            SYSTICK_RELOAD = ticks;
            SYSTICK_VALUE = 0;
            SYSTICK_CONTROL = 7;
        } else if (next->source == TIMER) {
            BOARD_TIMER0->value = ticks;
        } else {
            WATCHDOG_LOAD = ticks;
        }
    }
    __asm__ volatile("nop\nnop\nnop\nnop" ::: "memory");
}

static void disarm(enum source source)
{
    if (source == SYSTICK) {
        SYSTICK_CONTROL = 0;
        ICSR = ICSR_UNPEND_SYSTICK;
    } else if (source == TIMER) {
        BOARD_TIMER0->value = NEVER;
        BOARD_TIMER0->clear = 1;
    } else {
        WATCHDOG_LOAD = NEVER;
        WATCHDOG_CLEAR = 1;
    }
}

static void traced(action *act)
{
    count_attempts(2);
    TW_IRQ();
    act();
}

__attribute__((used)) static void intrude(const uint32_t *frame, enum source source)
{
    disarm(source);
    const struct intrusion *now = next;
    if (now == NULL || now->act == NULL || now->source != source) {
        return;
    }
    uint8_t how = source == NMI ? BY_NMI : (frame[FRAME_XPSR] & 0x1ff) != 0 ? IN_HANDLER : IN_THREAD;
    landings[frame[FRAME_PC] % CODE_SIZE / 2] |= how;
    head_at_intrusion = lane_head();
    next = now + 1;
    arm();
    traced(now->act);
}

#define INTRUDER(name, source)                                                   \
    __attribute__((naked)) void name(void)                                       \
    {                                                                            \
        __asm__("mov r0, sp\nmovs r1, %0\nb %c1" : : "i"(source), "i"(intrude)); \
    }
INTRUDER(systick_handler, SYSTICK)
INTRUDER(timer0_handler, TIMER)
INTRUDER(nmi_handler, NMI)

void timer1_handler(void)
{
    traced(handler_work);
}

/* ---- Threads. Both run on the main stack pointer, which PendSV swaps. ---- */

__attribute__((used)) static uint32_t *swap_stacks(uint32_t *stack)
{
    uint32_t *resumed = suspended;
    suspended = stack;
    count_attempts(3);
    TW_IRQ();
    running_thread ^= 1;
    tw_thread_switch(running_thread);
    return resumed;
}

__attribute__((naked)) void pendsv_handler(void)
{
    __asm__("push {r3-r11, lr}\nmov r0, sp\nbl %c0\nmov sp, r0\npop {r3-r11, pc}" : : "i"(swap_stacks));
}

void switch_threads(void)
{
    ICSR = ICSR_PEND_PENDSV;
    __asm__ volatile("dsb\nisb" ::: "memory");
}

void start_other_thread(action *job)
{
    other_job = job;
    switch_threads();
}

void wait_for_other_thread(void)
{
    while (other_job != NULL) {
        switch_threads();
    }
}

static void other_thread(void)
{
    for (;;) {
        if (other_job != NULL) {
            other_job();
            other_job = NULL;
        }
        switch_threads();
    }
}

void intruders_start(void)
{
    uint32_t *frame = other_stack + sizeof other_stack / 4 - FRAME_WORDS;
    frame[FRAME_PC] = (uint32_t)other_thread & ~1u;
    frame[FRAME_XPSR] = 1u << 24;
    frame[-1] = 0xfffffff9u; /* return to a thread on the main stack */
    suspended = frame - 10;

    PENDSV_AND_SYSTICK_PRIORITIES = 0x80e00000u;
    board_enable_irq(BOARD_TIMER1_IRQ, 0xc0);
    board_enable_irq(BOARD_TIMER0_IRQ, 0x40);
    BOARD_TIMER0->reload = NEVER;
    BOARD_TIMER0->control = BOARD_TIMER_RUN_WITH_IRQ;
    WATCHDOG_CONTROL = 1;
}

static action *volatile armed_work;

static void arm_and_work(void)
{
    arm();
    armed_work();
}

uint32_t run_under(action *work, bool in_handler, const struct intrusion *plan)
{
    next = plan;
    armed_work = work;
    if (in_handler) {
        handler_work = arm_and_work;
        NVIC_PEND = 1u << BOARD_TIMER1_IRQ;
        __asm__ volatile("dsb\nisb" ::: "memory");
    } else {
        arm_and_work();
    }

    const struct intrusion *reached = next;
    next = NULL;
    if (reached->act != NULL) {
        disarm(reached->source);
    }
    wait_for_other_thread();
    return (uint32_t)(reached - plan);
}

void report_landings(void)
{
    for (uint32_t i = 0; i < sizeof landings; i++) {
        if (landings[i] != 0) {
            board_print("landing", i * 2 << 8 | landings[i]);
        }
    }
}
