/* What the public macros expand to: a site, its arguments as words, and one call. */
#ifndef TRACEWIRE_INTERNAL_RECORD_H
#define TRACEWIRE_INTERNAL_RECORD_H

#include "args.h"
#include "filter.h"
#include "format_check.h"
#include "scope.h"
#include "site.h"

#if !TW__CORTEX_M && !TW__RISCV && !defined(TW_PORT_FILE)
#error \
    "Tracewire: the recorder needs a Cortex-M, RV32, or a TW_PORT_FILE; for other builds, set TW_ENABLED to 0"
#endif
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Tracewire: the recorder needs a little-endian target"
#endif

/* The first word of a record in the buffer. A plain zone's is only its tag, which one instruction loads. */
#define TW__HEADER(tag, words, value) ((uint32_t)(words) << 24 | (uint32_t)(tag) << 16 | (value))
#define TW__ZONE_END_HEADER 1u

#ifdef __cplusplus
extern "C" {
#endif

extern volatile uint32_t tw__rejected; /* the run-time filter */

void tw_irq_exit(void);
void tw__record0(uint32_t header);
void tw__record1(uint32_t header, uint32_t a);
void tw__record2(uint32_t header, uint32_t a, uint32_t b);
void tw__record(uint32_t header, const uint32_t *words); /* of one word or more */

#ifdef __cplusplus
}
#endif

#if TW_CONTROL
#define TW__WANTED(level) \
    (TW__COMPILED(level) && (TW__FILTER_BITS(level) == 0 || (tw__rejected & TW__FILTER_BITS(level)) == 0))
#else
#define TW__WANTED(level) TW__COMPILED(level)
#endif

/* `words` is constant where it is at most 2, so one branch is left and the array vanishes. */
#define TW__PUT_NEXT(i, x) tw__end = TW__PUT(x)(tw__end, x, tw__room);
#define TW__RECORD_ARGS(tag, number, ...)                                     \
    enum {                                                                    \
        tw__fixed = 0 TW__EACH(TW__ADD_WORDS, __VA_ARGS__),                   \
        tw__strings = 0 TW__EACH(TW__ADD_STRING, __VA_ARGS__),                \
        tw__room = TW__ROOM(tw__fixed, tw__strings)                           \
    };                                                                        \
    uint32_t tw__words[tw__fixed + tw__strings * tw__room + (tw__fixed < 2)]; \
    uint32_t *tw__end = tw__words;                                            \
    TW__EACH(TW__PUT_NEXT, __VA_ARGS__)                                       \
    if (tw__strings > 0 || tw__fixed > 2) {                                   \
        tw__record(TW__HEADER(tag, tw__end - tw__words, number), tw__words);  \
    } else if (tw__fixed == 2) {                                              \
        tw__record2(TW__HEADER(tag, 2, number), tw__words[0], tw__words[1]);  \
    } else {                                                                  \
        tw__record1(TW__HEADER(tag, 1, number), tw__words[0]);                \
    }
#define TW__RECORD_BARE(tag, number, ...) tw__record0(TW__HEADER(tag, 0, number));

/* An event of a site. `...` is the name and the arguments, and `text` their spelling. */
#define TW__EVENT(tag, detail, text, ...)                                                               \
    do {                                                                                                \
        uint32_t tw__number;                                                                            \
        TW__SITE(TW__SITE_NUMBERS, tag, detail, TW__NAME(__VA_ARGS__), text,                            \
                 0 TW__EACH(TW__ADD_TYPE_LOW, __VA_ARGS__), 0 TW__EACH(TW__ADD_TYPE_HIGH, __VA_ARGS__), \
                 TW__LOAD_NUMBER, TW__INTO(tw__number));                                                \
        TW__IF_ARGS(TW__RECORD_ARGS, TW__RECORD_BARE, __VA_ARGS__)(tag, tw__number, __VA_ARGS__)        \
    } while (0)

#define TW__BEGIN_WITH(text, ...) TW__EVENT(TW_TAG_ZONE_BEGIN, 0, text, __VA_ARGS__)
#define TW__BEGIN_PLAIN(text, name)                                                         \
    do {                                                                                    \
        uint32_t tw__tag;                                                                   \
        TW__SITE(TW__ZONE_NUMBERS, TW_TAG_FIRST_ZONE, 0, name, "", 0, 0, TW__LOAD_ZONE_TAG, \
                 TW__INTO(tw__tag));                                                        \
        tw__record0(tw__tag);                                                               \
    } while (0)

#define TW__BEGIN(text, ...) TW__IF_ARGS(TW__BEGIN_WITH, TW__BEGIN_PLAIN, __VA_ARGS__)(text, __VA_ARGS__)

#define TW__ZONE_BEGIN(text, ...) TW__WHEN(TW__COMPILED(TW__ANY_LEVEL), TW__BEGIN(text, __VA_ARGS__))
#define TW__ZONE_END() (TW__COMPILED(TW__ANY_LEVEL) ? tw__record0(TW__ZONE_END_HEADER) : (void)0)
#define TW__ZONE_END_WITH(text, ...) \
    TW__WHEN(TW__COMPILED(TW__ANY_LEVEL), TW__EVENT(TW_TAG_ZONE_END, 0, text, "", __VA_ARGS__))
#define TW__FRAME_MARK(name) TW__WHEN(TW__WANTED(TW__ANY_LEVEL), TW__EVENT(TW_TAG_FRAME_MARK, 0, "", name))

#define TW__COUNTER(name, value)                                                                   \
    do {                                                                                           \
        (void)sizeof(char[TW__TYPE(value) <= TW_ARG_F64 ? 1 : -1]); /* a counter takes a number */ \
        TW__WHEN(TW__WANTED(TW__ANY_LEVEL), TW__EVENT(TW_TAG_COUNTER, 0, "", name, value));        \
    } while (0)

#define TW__LOG(level, ...)                                                         \
    do {                                                                            \
        TW__CHECK_FORMAT(__VA_ARGS__)                                               \
        TW__WHEN(TW__WANTED(level), TW__EVENT(TW_TAG_LOG, level, "", __VA_ARGS__)); \
    } while (0)

/* A site that tells the host something, and makes no code. */
#define TW__NOTE(kind, detail, name)                                    \
    do {                                                                \
        TW__SITE(TW__SITE_NUMBERS, kind, detail, name, "", 0, 0, "", ); \
    } while (0)

#define TW__IRQ_NAME(irq, name) TW__NOTE(TW_SITE_IRQ_NAME, (int)(irq) + 16, name)
#define TW__CATEGORY_NAME(category, name) TW__NOTE(TW_SITE_CATEGORY_NAME, category, name)

#define TW__ZONE(level, text, ...) TW__SCOPE(tw__leave_zone, TW__WANTED(level), TW__BEGIN(text, __VA_ARGS__))
#define TW__IRQ(enter) TW__SCOPE(tw__leave_irq, true, enter)

TW__INLINE void tw__leave_zone(const void *scope)
{
    if (tw__has_entered(scope)) {
        tw__record0(TW__ZONE_END_HEADER);
    }
}

TW__INLINE void tw__leave_irq(const void *scope)
{
    (void)scope;
    tw_irq_exit();
}

#endif
