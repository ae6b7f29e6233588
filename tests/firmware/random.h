/* Seeded choices, which are the same in every run. */
#ifndef RANDOM_H
#define RANDOM_H

#include <stdint.h>

static inline uint32_t random_from(uint32_t *seed, uint32_t limit)
{
    *seed = *seed * 1664525u + 1013904223u;
    return (uint32_t)((uint64_t)*seed * limit >> 32);
}

/* Each source file has a sequence of its own. */
static inline uint32_t random_below(uint32_t limit)
{
    static uint32_t seed = 1;
    return random_from(&seed, limit);
}

#define ANY(array) (array)[random_below(sizeof(array) / sizeof((array)[0]))]

#endif
