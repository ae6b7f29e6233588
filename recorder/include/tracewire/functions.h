/* Function tracing. Compile with -finstrument-functions, and every call after tw_init() is recorded: only
 * the filters need this header. docs/functions.md has the details. */
#ifndef TRACEWIRE_FUNCTIONS_H
#define TRACEWIRE_FUNCTIONS_H

#include "tracewire.h"

/* Record calls only this deep in each thread and each interrupt; 0 is no limit. */
#ifndef TW_FUNCTION_DEPTH
#define TW_FUNCTION_DEPTH 0
#endif

/* How many functions can be included or excluded. */
#ifndef TW_FUNCTION_FILTERS
#define TW_FUNCTION_FILTERS 8
#endif

/* How many threads and interrupts can at once be inside a filtered function, or with a depth limit inside
 * any. If there are more, function tracing ends, and the host says why. */
#ifndef TW_FUNCTION_CONTEXTS
#define TW_FUNCTION_CONTEXTS 16
#endif

#if TW_FUNCTION_DEPTH < 0 || TW_FUNCTION_DEPTH > 255 || TW_FUNCTION_FILTERS < 1 || \
    TW_FUNCTION_CONTEXTS < 1 || TW_FUNCTION_CONTEXTS > 250
#error \
    "Tracewire: TW_FUNCTION_DEPTH is 0 to 255, TW_FUNCTION_CONTEXTS 1 to 250, TW_FUNCTION_FILTERS 1 or more"
#endif

/* Keep a function's calls from being instrumented. A naked function must have it. */
#define TW_UNTRACED __attribute__((no_instrument_function))

/* Once any function is included, only those and what they call are recorded. An excluded function is left
 * out with all that it calls. Use them before tw_init(): later, or with no filter free, they return false. */
#define TW_INCLUDE_FUNCTION(function) tw__filter_function((uintptr_t)(function), true)
#define TW_EXCLUDE_FUNCTION(function) tw__filter_function((uintptr_t)(function), false)

#ifdef __cplusplus
extern "C" {
#endif

#if TW_ENABLED && TW__ON_TARGET
bool tw__filter_function(uintptr_t function, bool is_included);
#else
#define tw__filter_function(function, is_included) \
    __extension__({                                \
        (void)(function);                          \
        (bool)true;                                \
    })
#endif

#ifdef __cplusplus
}
#endif

#endif
