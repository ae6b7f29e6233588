#include "../../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__CORTEX_M && TW__ARM_HAS_EXCLUSIVES
#include "../trial.h"

bool tw__arch_replace(volatile uint32_t *word, uint32_t old, uint32_t value)
{
    uint32_t differs;
    __asm__ __volatile__(".syntax unified\n"
                         "1: ldrex %0, [%1]\n"
                         "subs %0, %0, %2\n"
                         "bne 2f\n"
                         "strex %0, %3, [%1]\n"
                         "cmp %0, #0\n"
                         "bne 1b\n"
                         "2:"
                         : "=&l"(differs)
                         : "r"(word), "l"(old), "r"(value)
                         : "cc", "memory");
    return differs == 0;
}

#if __ARM_ARCH >= 8
/* record.c reads the clock in its window, and a chip may treat a device's register unlike RAM. */
TW__INLINE bool tw__window_survives_clock(volatile uint32_t *word)
{
#ifdef TW__ARCH_RECORDS
    uint32_t value, failed = 1;
    for (uint32_t i = 0; failed != 0 && i < TW__SWAP_TRIES; i++) {
        __asm__ __volatile__("ldrex %1, [%2]\n"
                             "ldr %0, [%3]\n"
                             "strex %0, %1, [%2]"
                             : "=&r"(failed), "=&r"(value)
                             : "r"(word), "r"(TW__CLOCK_REGISTER)
                             : "memory");
    }
    return failed == 0;
#else
    (void)word;
    return true;
#endif
}

bool tw__arch_can_swap(void)
{
    static volatile uint32_t spare;
    return tw__swap_succeeds(&spare) && tw__window_survives_clock(&spare);
}
#endif

#endif
