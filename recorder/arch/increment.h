/* For a port that has no better way to add one. */
#ifndef TRACEWIRE_ARCH_INCREMENT_H
#define TRACEWIRE_ARCH_INCREMENT_H

TW__INLINE void tw__arch_increment(volatile uint32_t *word)
{
    uint32_t old;
    do {
        old = *word;
    } while (!tw__arch_replace(word, old, old + 1));
}

#endif
