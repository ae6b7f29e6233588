/* Keeps -finstrument-functions out of the recorder, whose functions the hooks themselves call. Neither
 * compiler has a pragma for that, so in these files the hooks are empty functions that are inlined away. */
#ifndef TRACEWIRE_UNINSTRUMENTED_H
#define TRACEWIRE_UNINSTRUMENTED_H

#ifndef TW__DEFINES_HOOKS

#ifdef __clang__
#define TW__EMPTY_HOOK static inline __attribute__((used, always_inline, no_instrument_function))
#else
#define TW__EMPTY_HOOK extern inline __attribute__((gnu_inline, always_inline, no_instrument_function))
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier) */
TW__EMPTY_HOOK void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)function, (void)caller;
}

TW__EMPTY_HOOK void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)function, (void)caller;
}
/* NOLINTEND(bugprone-reserved-identifier) */

#endif
#endif
