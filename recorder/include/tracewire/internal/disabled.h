/* The public macros and functions when TW_ENABLED is 0. Arguments are still checked and count as used, so
 * both settings compile alike, but they are never evaluated. */
#ifndef TRACEWIRE_INTERNAL_DISABLED_H
#define TRACEWIRE_INTERNAL_DISABLED_H

#include "each.h"
#include "format_check.h"

#define TW__IGNORE(i, x) (void)(x),
#define TW__NOTHING(...) ((void)(0 && (TW__EACH(TW__IGNORE, __VA_ARGS__) sizeof("" TW__NAME(__VA_ARGS__)))))

#define TW__ZONE(level, text, ...) ((void)sizeof(level), TW__NOTHING(__VA_ARGS__))
#define TW__ZONE_BEGIN(text, ...) TW__NOTHING(__VA_ARGS__)
#define TW__ZONE_END() ((void)0)
#define TW__ZONE_END_WITH(text, ...) TW__NOTHING("", __VA_ARGS__)
#define TW__COUNTER(name, value) TW__NOTHING(name, value)
#define TW__FRAME_MARK(name) TW__NOTHING(name)
#define TW__IRQ(enter) ((void)0)
#define TW__CATEGORY_NAME(category, name) TW__NOTHING(name, category)
#define TW__IRQ_NAME(irq, name) TW__NOTHING(name, irq)
#define TW__LOG(level, ...)           \
    do {                              \
        TW__CHECK_FORMAT(__VA_ARGS__) \
    } while (0)

/* A statement expression, so that the result may be ignored without a warning. */
#define TW__RESULT(value) \
    __extension__({       \
        (void)0;          \
        value;            \
    })

#define tw_init(...) TW__RESULT(TW__NOTHING("", (__VA_ARGS__)); (bool)true)
#define tw_drain() TW__RESULT((bool)false)
#define tw_flush() TW__RESULT((bool)false)
#define tw_tick() ((void)0)
#define tw_irq_enter() ((void)0)
#define tw_irq_exit() ((void)0)
#define tw_thread_switch(thread) TW__NOTHING("", thread)
#define tw_thread_name(thread, name) TW__NOTHING("", thread, name)

#endif
