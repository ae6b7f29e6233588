/* The default clock: the cycle counter of the Data Watchpoint and Trace unit. */
#include "../../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__CORTEX_M && !TW_CLOCK_SYSTICK
#include "../select.h"

#define DEMCR (*(volatile uint32_t *)0xe000edfcu)
#define DEMCR_TRCENA (1u << 24)
#define DWT_CTRL (*(volatile uint32_t *)0xe0001000u)
#define DWT_CTRL_CYCCNTENA 1u
#define DWT_LAR (*(volatile uint32_t *)0xe0001fb0u)
#define DWT_LAR_KEY 0xc5acce55u

bool tw__arch_start_clock(void)
{
#ifdef TW__CLOCK_IS_DWT
    DEMCR |= DEMCR_TRCENA;
#ifdef __ARM_ARCH_7EM__
    DWT_LAR = DWT_LAR_KEY; /* a Cortex-M7 may be locked; an M4 ignores this */
#endif
    DWT_CTRL |= DWT_CTRL_CYCCNTENA;

    /* An absent unit reads as zeros, which also says "counter present". So see it move. */
    uint32_t before = TW__CLOCK_READING();
    __asm__ __volatile__("dsb" ::: "memory");
    return TW__CLOCK_READING() != before;
#else
    return true;
#endif
}

#endif
