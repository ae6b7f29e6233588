/* Whether swaps work on this chip, and in this memory. */
#ifndef TRACEWIRE_ARCH_TRIAL_H
#define TRACEWIRE_ARCH_TRIAL_H

#include "select.h"

#define TW__SWAP_TRIES 100

/* It leaves the word as it is. */
TW__INLINE bool tw__swap_succeeds(volatile uint32_t *word)
{
    for (uint32_t i = 0; i < TW__SWAP_TRIES; i++) {
        uint32_t value = *word;
        if (tw__arch_swap(word, value, value, word, value)) {
            return true;
        }
    }
    return false;
}

#endif
