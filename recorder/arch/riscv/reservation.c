#include "../../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__RISCV && !TW_RISCV_RESTARTS
#include "../trial.h"

volatile uint32_t tw__spare_word;

/* This loop is of the kind that must succeed in the end. */
bool tw__arch_replace(volatile uint32_t *word, uint32_t old, uint32_t value)
{
    uint32_t differs;
    __asm__ __volatile__("1: lr.w %0, (%1)\n"
                         "sub %0, %0, %2\n"
                         "bnez %0, 2f\n"
                         "sc.w %0, %3, (%1)\n"
                         "bnez %0, 1b\n"
                         "2:"
                         : "=&r"(differs)
                         : "r"(word), "r"(old), "r"(value)
                         : "memory");
    tw__cancel_reservation();
    return differs == 0;
}

bool tw__arch_can_swap(void)
{
    return tw__swap_succeeds(&tw__spare_word);
}

#endif
