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
bool tw__arch_can_swap(void)
{
    static volatile uint32_t spare;
    return tw__swap_succeeds(&spare);
}
#endif

#endif
