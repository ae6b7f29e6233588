/* Whether an event of a level, and of the category in force where it is written, is wanted. */
#ifndef TRACEWIRE_INTERNAL_FILTER_H
#define TRACEWIRE_INTERNAL_FILTER_H

#include "../config.h"
#include "../wire.h"

/* The level of an event that has none, and so passes every one. */
#define TW__ANY_LEVEL (TW_ERROR + 1)

/* A constant. The array is a compile error for a category or a level that does not exist. */
#define TW__COMPILED(level)                                                                                  \
    (sizeof(                                                                                                 \
         char[(unsigned)(TW_CATEGORY) <= TW_MAX_CATEGORY && (unsigned)(level) <= TW__ANY_LEVEL ? 1 : -1]) && \
     (int)(level) >= (int)(TW_COMPILED_LEVEL) && (((TW_COMPILED_CATEGORIES) | 1u) >> (TW_CATEGORY)&1u) != 0)

/* The bits of the run-time filter that reject the event. With none, it is not even looked at. */
#define TW__FILTER_BITS(level) \
    ((1u << (level)&TW_FILTER_LEVELS) | (1u << (TW_CATEGORY) & ~1u) << TW_FILTER_CATEGORY_SHIFT)

#endif
