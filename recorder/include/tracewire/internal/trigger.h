/* What the triggers of black_box.h expand to. */
#ifndef TRACEWIRE_INTERNAL_TRIGGER_H
#define TRACEWIRE_INTERNAL_TRIGGER_H

#include "../black_box_image.h"
#include "../tracewire.h"

#define TW__FAULT_FORMAT "fault at %p, with return address %p"

#if TW_ENABLED && TW__ON_TARGET && TW_MODE == TW_BLACK_BOX

#ifdef __cplusplus
extern "C" {
#endif

/* `site` is that of a log, whose arguments are the details unless the trigger is a call. */
void tw__box_trigger(uint32_t trigger, uint32_t site, uint32_t events, const uint32_t *details);

/* The low 32 bits of the time, whatever the width of the clock. */
uint32_t tw__box_now(void);

#ifdef __cplusplus
}
#endif

/* The number of a log's site whose two arguments, if it has any, are of this type. */
#define TW__TRIGGER_SITE(level, format, type)                                                               \
    __extension__({                                                                                         \
        uint32_t tw__number;                                                                                \
        TW__SITE(TW__SITE_NUMBERS, TW_TAG_LOG, level, format, "", (type) << 4 | (type), 0, TW__LOAD_NUMBER, \
                 TW__INTO(tw__number));                                                                     \
        tw__number;                                                                                         \
    })

#define TW__TRIGGER(name, events) \
    tw__box_trigger(TW_BOX_CALL, TW__TRIGGER_SITE(TW_WIRE_WARN, "trigger: " name, 0), events, NULL)

#define TW__TRIGGER_FAULT(pc, lr, events)                                                                \
    do {                                                                                                 \
        const uint32_t tw__details[] = {(uint32_t)(pc), (uint32_t)(lr)};                                 \
        tw__box_trigger(TW_BOX_FAULT, TW__TRIGGER_SITE(TW_WIRE_ERROR, TW__FAULT_FORMAT, TW_ARG_POINTER), \
                        events, tw__details);                                                            \
    } while (0)

struct tw__budget {
    uint32_t site, ticks, events, start;
};

TW__INLINE void tw__leave_budget(const struct tw__budget *budget)
{
    const uint32_t details[] = {tw__box_now() - budget->start, budget->ticks};
    if (details[0] > details[1]) {
        tw__box_trigger(TW_BOX_OVERRUN, budget->site, budget->events, details);
    }
}

/* The budget comes first, so that it ends last, and a box that freezes at once still holds the whole zone. */
#define TW__ZONE_WITH_BUDGET(name, ticks, events)                                                           \
    __attribute__((cleanup(tw__leave_budget), unused))                                                      \
    const struct tw__budget TW__JOIN(tw__budget, __COUNTER__) = {                                           \
        TW__TRIGGER_SITE(TW_WIRE_WARN, name " overran: %u ticks, for a budget of %u", TW_ARG_U32), (ticks), \
        (events), tw__box_now()};                                                                           \
    TW_ZONE(name)

#else

#define TW__TRIGGER(name, events)      \
    do {                               \
        (void)sizeof(events);          \
        TW_LOG_WARN("trigger: " name); \
    } while (0)
#define TW__TRIGGER_FAULT(pc, lr, events)                                                 \
    do {                                                                                  \
        (void)sizeof(events);                                                             \
        TW_LOG_ERROR(TW__FAULT_FORMAT, (void *)(uintptr_t)(pc), (void *)(uintptr_t)(lr)); \
    } while (0)
#define TW__ZONE_WITH_BUDGET(name, ticks, events) \
    (void)sizeof(ticks), (void)sizeof(events);    \
    TW_ZONE(name)

#endif
#endif
