/* Variable watches. They need TW_WATCH_SLOTS: with 0, the default, all of this makes no code. */
#ifndef TRACEWIRE_WATCH_H
#define TRACEWIRE_WATCH_H

#include "tracewire.h"

/* How many regions tw_watch_allow() takes. */
#ifndef TW_WATCH_REGIONS
#define TW_WATCH_REGIONS 4
#endif

#ifdef __cplusplus
extern "C" {
#endif

#if TW_ENABLED && TW__ON_TARGET && TW_WATCH_SLOTS > 0

/* Plot `variable`, a number that lives for ever, from now on: TW_WATCH("speed", motor.speed). Watching it
 * again changes nothing. It is false if no slot is free or the variable is not aligned, which the host is
 * told too. */
#define TW_WATCH(name, variable)                                                                           \
    __extension__({                                                                                        \
        uint32_t tw__number;                                                                               \
        (void)sizeof(char[TW__TYPE(variable) <= TW_ARG_F64 && sizeof(variable) <= 8 ? 1 : -1]);            \
        TW__SITE(TW__SITE_NUMBERS, TW_TAG_WATCH, sizeof(variable) | TW__WATCH_KIND(variable), name, "", 0, \
                 0, TW__LOAD_NUMBER, TW__INTO(tw__number));                                                \
        tw__watch(tw__number, &(variable), sizeof(variable));                                              \
    })

#define TW__WATCH_KIND(x)                                                              \
    (TW__TYPE(x) >= TW_ARG_F32                                       ? TW_WATCH_FLOAT  \
     : (long long)(__typeof__(x))-1 < 0 && TW__TYPE(x) != TW_ARG_U64 ? TW_WATCH_SIGNED \
                                                                     : 0)

bool tw__watch(uint32_t number, const volatile void *variable, uint32_t size);

/* Let a host watch anything in these bytes, which needs TW_CONTROL. Until then it may watch nothing. Returns
 * false if TW_WATCH_REGIONS are taken. */
bool tw_watch_allow(const volatile void *start, size_t size);

/* Read every watched variable and record those that have changed; now and then all, for a host that joins
 * late. Callable from any context. A call made while another is running does nothing. */
void tw_watch_poll(void);

#else

/* Statement expressions, so that the result may be ignored without a warning. */
#define TW_WATCH(name, variable)                          \
    __extension__({                                       \
        (void)(0 && ((void)(variable), sizeof("" name))); \
        (bool)false;                                      \
    })
#define tw_watch_allow(start, size)                    \
    __extension__({                                    \
        (void)(0 && ((void)(start), (void)(size), 0)); \
        (bool)false;                                   \
    })
#define tw_watch_poll() ((void)0)

#endif

#ifdef __cplusplus
}
#endif

#endif
