/* A port for one thread of the host. Nothing is recorded, so sites need no assembly. */
#pragma once

#define tw__arch_exception() 0u

static inline __attribute__((unused)) _Bool tw__arch_replace(volatile unsigned *word, unsigned old,
                                                             unsigned value)
{
    return __sync_bool_compare_and_swap(word, old, value);
}
