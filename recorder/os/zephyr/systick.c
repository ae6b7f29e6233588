/* The kernel's cycle counter, made readable in zero-latency interrupts.
 *
 * Those may come in the middle of SysTick's driver, whose state is then torn, and they must not read the
 * timer's control register, which would take a wrap from it. So each reading of the driver leaves an anchor:
 * the time, and the counter's value then. An interrupt that cannot ask the driver counts on from that. */
#include <cmsis_core.h>

#include "port.h"

#define FIRST_MASKED_EXCEPTION 11 /* SVCall. Below it are the NMI and the faults */
#define SYSTICK_EXCEPTION 15

struct counter {
    uint32_t value;
    bool tick_waits; /* it has wrapped, and the handler has not yet taken an anchor */
};

static volatile struct anchor {
    uint32_t time, period;
    struct counter counter;
} anchors[2];

static volatile uint32_t newest; /* of the anchors. The other may be half written */
static volatile uint32_t latest; /* reading, from anywhere */
static volatile bool is_reloading;
static volatile enum {
    OUTSIDE,
    ENTERING,
    INSIDE
} handler;

static bool tick_waits(void)
{
    return (SCB->ICSR & SCB_ICSR_PENDSTSET_Msk) != 0 || handler == ENTERING;
}

/* Reaching 0 is the wrap, so that value stands for a whole period to go. */
static struct counter read_counter(uint32_t period)
{
    struct counter counter;
    do {
        counter.tick_waits = tick_waits();
        counter.value = SysTick->VAL;
    } while (counter.tick_waits != tick_waits());
    counter.value = counter.value != 0 ? counter.value : period;
    return counter;
}

/* An estimate may fall a few cycles short, and the driver loses the time of an interrupt during a reload. */
static uint32_t never_back(uint32_t time)
{
    uint32_t before;
    do {
        before = latest;
        if ((int32_t)(time - before) <= 0) {
            return before;
        }
    } while (!tw__arch_replace(&latest, before, time));
    return time;
}

static uint32_t ask_driver(void)
{
    unsigned int key = arch_irq_lock();
    volatile struct anchor *anchor = &anchors[newest ^ 1];
    uint32_t before;
    do { /* until no interrupt has come between the two */
        before = latest;
        anchor->period = SysTick->LOAD + 1;
        anchor->time = k_cycle_get_32();
        anchor->counter = read_counter(anchor->period);
    } while (before != latest);
    newest ^= 1;
    uint32_t time = never_back(anchor->time);
    arch_irq_unlock(key);
    return time;
}

static uint32_t count_on(void)
{
    const volatile struct anchor *anchor = &anchors[newest];
    uint32_t period = SysTick->LOAD + 1;
    struct counter now = read_counter(period);
    uint32_t passed = anchor->counter.value - now.value;
    if (is_reloading) { /* it may have been restarted. Whichever count is true, the smaller is not too large
                         */
        passed = MIN(passed, period - now.value);
        passed = (int32_t)passed < 0 ? 0 : passed;
    } else if (now.value > anchor->counter.value || (now.tick_waits && !anchor->counter.tick_waits)) {
        passed += anchor->period;
    }
    return never_back(anchor->time + passed);
}

static bool ignores_locks(void)
{
    uint32_t exception = __get_IPSR();
    if (exception > SYSTICK_EXCEPTION) {
        return NVIC_GetPriority((IRQn_Type)(exception - SYSTICK_EXCEPTION - 1)) < _IRQ_PRIO_OFFSET;
    }
    return exception != 0 && exception < FIRST_MASKED_EXCEPTION;
}

uint32_t tw__zephyr_clock(void)
{
    bool may_be_in_driver = __get_BASEPRI() != 0 || handler != OUTSIDE;
    return may_be_in_driver && ignores_locks() ? count_on() : ask_driver();
}

void tw__systick_handler_begins(void)
{
    if (__get_IPSR() == SYSTICK_EXCEPTION) {
        handler = ENTERING;
        ask_driver();
        handler = INSIDE;
        ask_driver();
    }
}

void tw__systick_handler_ends(void)
{
    if (__get_IPSR() == SYSTICK_EXCEPTION) {
        handler = OUTSIDE;
    }
}

void __real_sys_clock_set_timeout(int32_t ticks, bool idle);

void __wrap_sys_clock_set_timeout(int32_t ticks, bool idle)
{
    unsigned int key = arch_irq_lock();
    ask_driver();
    is_reloading = true;
    __real_sys_clock_set_timeout(ticks, idle);
    ask_driver();
    is_reloading = false;
    arch_irq_unlock(key);
}
