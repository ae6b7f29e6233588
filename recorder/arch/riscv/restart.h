/* Atomic steps without the A extension: one sequence, which a trap makes start again (tracewire/riscv.h). */
#ifndef TRACEWIRE_ARCH_RESTART_H
#define TRACEWIRE_ARCH_RESTART_H

#if TW_CORES > 1
#error "Tracewire: several harts need the A extension, and no TW_RISCV_RESTARTS"
#endif

TW__INLINE void tw__arch_switching(void)
{
}

TW__INLINE bool tw__arch_can_swap(void)
{
    return true;
}

bool tw__arch_swap(volatile uint32_t *word, uint32_t old, uint32_t value, const volatile uint32_t *guard,
                   uint32_t expected);

TW__INLINE bool tw__arch_replace(volatile uint32_t *word, uint32_t old, uint32_t value)
{
    return tw__arch_swap(word, old, value, word, old);
}

#include "../increment.h"

#endif
