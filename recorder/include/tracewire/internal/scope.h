/* Events under a condition, and pairs of them around the rest of a block. */
#ifndef TRACEWIRE_INTERNAL_SCOPE_H
#define TRACEWIRE_INTERNAL_SCOPE_H

#include <stdbool.h>
#include <stdint.h>

#include "each.h"

#define TW__WHEN(condition, ...) \
    do {                         \
        if (condition) {         \
            __VA_ARGS__;         \
        }                        \
    } while (0)

/* A single declaration, so that no `if` can take the beginning without the end. A goto or a case that jumps
 * past it would get the end alone. C++ and Clang refuse that, and GCC does if the type is variably modified.
 * The variable says whether the beginning was recorded, as the filter may change before the end. */
/* clang-format off */
#if defined(__cplusplus) || defined(__clang__)
#define TW__SCOPE_VARIABLE(name) void *name /* NOLINT(bugprone-macro-parentheses) */
#else
#define TW__SCOPE_VARIABLE(name) char (*name)[((void)0, 1)]
#endif
#define TW__SCOPE(leave, wanted, ...)                                                              \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wvla\"")                     \
    __attribute__((cleanup(leave), unused)) TW__SCOPE_VARIABLE(TW__JOIN(tw__scope, __COUNTER__)) = \
    __extension__({                                                                                \
        _Pragma("GCC diagnostic pop")                                                              \
        void *tw__entered = 0;                                                                     \
        TW__WHEN(wanted, __VA_ARGS__; tw__entered = (void *)1);                                    \
        tw__entered;                                                                               \
    })
/* clang-format on */

/* For the function that leaves a scope. */
static inline __attribute__((always_inline, no_instrument_function, unused)) bool
tw__has_entered(const void *scope)
{
    uintptr_t entered;
    __builtin_memcpy(&entered, scope, sizeof entered);
    return entered != 0;
}

#endif
