/* The other atomic steps, for a port whose tw__arch_swap() fails only if a word differs. */
#ifndef TRACEWIRE_ARCH_FROM_SWAP_H
#define TRACEWIRE_ARCH_FROM_SWAP_H

TW__INLINE bool tw__arch_replace(volatile uint32_t *word, uint32_t old, uint32_t value)
{
    return tw__arch_swap(word, old, value, word, old);
}

TW__INLINE void tw__arch_increment(volatile uint32_t *word)
{
    uint32_t old;
    do {
        old = *word;
    } while (!tw__arch_replace(word, old, old + 1));
}

#endif
