/* The two ends of every handler that Zephyr runs, zero-latency ones included. */
#include "port.h"

#ifdef CONFIG_TRACING_ISR

static inline bool is_traced(void)
{
#ifdef CONFIG_TRACEWIRE_IRQ_FILTER
    return tw_zephyr_traces_irq((int32_t)tw__arch_exception() - 16);
#else
    return IS_ENABLED(CONFIG_TRACEWIRE_INTERRUPTS);
#endif
}

void __wrap_sys_trace_isr_enter(void)
{
    if (IS_ENABLED(CONFIG_TRACEWIRE_FOLLOWS_SYSTICK)) {
        tw__systick_handler_begins();
    }
    if (is_traced()) {
        tw_irq_enter();
    }
}

void __wrap_sys_trace_isr_exit(void)
{
    if (is_traced()) {
        tw_irq_exit();
    }
    if (IS_ENABLED(CONFIG_TRACEWIRE_FOLLOWS_SYSTICK)) {
        tw__systick_handler_ends();
    }
}

#endif
