/* The clock, and the number of the CPU. */
#include "port.h"

#ifndef CONFIG_TRACEWIRE_CLOCK_SYSTEM
BUILD_ASSERT(CONFIG_TRACEWIRE_CLOCK_HZ > 0, "Tracewire: set CONFIG_TRACEWIRE_CLOCK_HZ to the clock's rate");
#endif
#ifdef CONFIG_TRACEWIRE_CLOCK_REGISTER
BUILD_ASSERT(CONFIG_TRACEWIRE_CLOCK_ADDRESS != 0, "Tracewire: set CONFIG_TRACEWIRE_CLOCK_ADDRESS");
#endif

uint32_t tw__zephyr_clock_hz(void)
{
#ifdef CONFIG_TRACEWIRE_CLOCK_SYSTEM
    return (uint32_t)sys_clock_hw_cycles_per_sec();
#else
    return CONFIG_TRACEWIRE_CLOCK_HZ;
#endif
}

#if defined(CONFIG_TRACEWIRE_CLOCK_SYSTEM) && !defined(CONFIG_TRACEWIRE_FOLLOWS_SYSTICK)
uint32_t tw__zephyr_clock(void)
{
    return k_cycle_get_32();
}
#endif

static void tick(struct k_timer *timer)
{
    ARG_UNUSED(timer);
    tw_tick();
}

K_TIMER_DEFINE(tw__zephyr_clock_timer, tick, NULL);

void tw__zephyr_mind_clock(uint32_t clock_hz)
{
    const uint64_t quarter_wrap = 1u << (MIN(TW_CLOCK_BITS, 31) - 2);
    k_timeout_t period = K_USEC(quarter_wrap * USEC_PER_SEC / clock_hz);
    k_timer_start(&tw__zephyr_clock_timer, period, period);
}

#ifdef CONFIG_TRACEWIRE_STAY_AWAKE
/* The idle thread calls it in a loop, with interrupts locked. */
void __wrap_arch_cpu_idle(void)
{
    arch_irq_unlock(COND_CODE_1(CONFIG_RISCV, (MSTATUS_IEN), (0)));
}
#endif

#ifdef CONFIG_SMP
uint32_t tw__zephyr_core(void)
{
    return arch_curr_cpu()->id;
}
#endif
