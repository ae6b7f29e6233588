#include "../../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__ON_TARGET
#include "arch.h"

bool tw__arch_replace(volatile uint32_t *word, uint32_t old, uint32_t value)
{
    uint32_t differs;
    __asm__ __volatile__("1: ldrex %0, [%1]\n"
                         "subs %0, %0, %2\n"
                         "bne 2f\n"
                         "strex %0, %3, [%1]\n"
                         "cmp %0, #0\n"
                         "bne 1b\n"
                         "2:"
                         : "=&r"(differs)
                         : "r"(word), "r"(old), "r"(value)
                         : "cc", "memory");
    return differs == 0;
}

#endif
