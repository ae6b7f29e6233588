/* What the public macros expand to on Linux. A site is a static struct, whose texts the recorder copies when
 * it is first used. An event without arguments is written in place, and any other by one call. */
#ifndef TRACEWIRE_INTERNAL_LINUX_RECORD_H
#define TRACEWIRE_INTERNAL_LINUX_RECORD_H

#include <stdbool.h>
#include <stddef.h>

#include "../each.h"
#include "../filter.h"
#include "../format_check.h"
#include "../scope.h"
#include "values.h"

struct tw__site {
    uint32_t word; /* of its records; 0 until it is first used */
    uint32_t line;
    uint8_t kind, level;
    const char *name, *file, *arguments;
};

/* Blocks are aligned, so the offset in one is 0 when it is full, and when there is none. */
struct tw__cursor {
    uintptr_t head;
    uint32_t gate; /* TW__OPEN, or 0 while a record is being written */
};

#define TW__AHEAD 512
#define TW__OPEN (TW_LX_BLOCK_SIZE - 1)
#define TW__NOT_RECORDING 0x80u /* a bit that the filter of wire.h leaves free */

/* Other models call a function that may allocate, which is slow, and unsafe in a signal handler. */
#define TW__TLS __thread __attribute__((tls_model("initial-exec")))
#define TW__FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

extern uint32_t tw__rejected; /* the run-time filter, and TW__NOT_RECORDING */
extern TW__TLS struct tw__cursor tw__cursor;

/* 0 if there is no room for the site; the event has then been counted as dropped. */
uint32_t tw__site_word(struct tw__site *site) __attribute__((cold));
void tw__write_slowly(uint32_t word, uint32_t gate);
void tw__record(struct tw__site *site, struct tw__value *values, size_t count);
void tw__name_category(struct tw__site *site);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

TW__INLINE void tw__write_bare(uint32_t word)
{
    uint32_t gate = tw__cursor.gate;
    tw__cursor.gate = 0;
    TW__FENCE();
    struct tw_lx_record *record = (struct tw_lx_record *)tw__cursor.head;
    if (__builtin_expect(((uint32_t)(uintptr_t)record & gate) == 0, 0)) {
        tw__write_slowly(word, gate);
        return;
    }
    if (__builtin_constant_p(word)) { /* once for each zone: the core of the service had the block last */
        TW__CLAIM((uintptr_t)record + TW__AHEAD);
    }
    tw__stamp(&record->time);
    __atomic_store_n(&record->word, word, __ATOMIC_RELEASE);
    tw__cursor.head += sizeof *record;
    TW__FENCE();
    tw__cursor.gate = TW__OPEN;
}

TW__INLINE void tw__record_bare(struct tw__site *site)
{
    uint32_t word = __atomic_load_n(&site->word, __ATOMIC_ACQUIRE);
    if (__builtin_expect(word != 0, 1) || (word = tw__site_word(site)) != 0) {
        tw__write_bare(word);
    }
}

#define TW__PASSES(bits) tw__has_none(&tw__rejected, TW__NOT_RECORDING | (bits))
#define TW__WANTED(level) (TW__COMPILED(level) && TW__PASSES(TW__FILTER_BITS(level)))
#define TW__PAIRS_WANTED (TW__COMPILED(TW__ANY_LEVEL) && TW__PASSES(0))

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define TW__ADD_ONE(i, x) +1
#define TW__SET_VALUE(i, x) tw__values[i] = TW__VALUE(x);
#define TW__RECORD_BARE(...) tw__record_bare(&tw__here);
#define TW__RECORD_ARGS(...)                                           \
    struct tw__value tw__values[0 TW__EACH(TW__ADD_ONE, __VA_ARGS__)]; \
    TW__EACH(TW__SET_VALUE, __VA_ARGS__)                               \
    tw__record(&tw__here, tw__values, sizeof tw__values / sizeof *tw__values);

/* An event of a site. `...` is the name and the arguments, and `text` their spelling. */
#define TW__RECORD(kind, level, text, ...)                                                            \
    do {                                                                                              \
        static struct tw__site tw__here = {0,        __LINE__, kind, level, "" TW__NAME(__VA_ARGS__), \
                                           __FILE__, text};                                           \
        TW__IF_ARGS(TW__RECORD_ARGS, TW__RECORD_BARE, __VA_ARGS__)(__VA_ARGS__)                       \
    } while (0)

/* The same, for the headers that are shared with microcontrollers. */
#define TW__EVENT(tag, detail, text, ...) \
    TW__WHEN(TW__PASSES(0), TW__RECORD(TW__KIND_OF(tag), detail, text, __VA_ARGS__))
#define TW__KIND_OF(tag)                                     \
    ((tag) == TW_TAG_FLOW             ? TW_LX_FLOW           \
     : (tag) == TW_TAG_STATE          ? TW_LX_STATE          \
     : (tag) == TW_TAG_INTERVAL_BEGIN ? TW_LX_INTERVAL_BEGIN \
                                      : TW_LX_INTERVAL_END)

#define TW__MARK(kind, ...) TW__WHEN(TW__WANTED(TW__ANY_LEVEL), TW__RECORD(kind, 0, "", __VA_ARGS__))

#define TW__BEGIN(text, ...) TW__RECORD(TW_LX_ZONE_BEGIN, 0, text, __VA_ARGS__)
#define TW__ZONE_BEGIN(text, ...) TW__WHEN(TW__PAIRS_WANTED, TW__BEGIN(text, __VA_ARGS__))
#define TW__ZONE_END() (TW__PAIRS_WANTED ? tw__write_bare(TW_LX_PLAIN_END) : (void)0)
#define TW__ZONE_END_WITH(text, ...) \
    TW__WHEN(TW__PAIRS_WANTED, TW__RECORD(TW_LX_ZONE_END, 0, text, "", __VA_ARGS__))
#define TW__FRAME_MARK(name) TW__MARK(TW_LX_FRAME_MARK, name)

#define TW__COUNTER(name, value)                                                                   \
    do {                                                                                           \
        (void)sizeof(char[TW__TYPE(value) <= TW_ARG_F64 ? 1 : -1]); /* a counter takes a number */ \
        TW__MARK(TW_LX_COUNTER, name, value);                                                      \
    } while (0)

#define TW__LOG(level, ...)                                                         \
    do {                                                                            \
        TW__CHECK_FORMAT(__VA_ARGS__)                                               \
        TW__WHEN(TW__WANTED(level), TW__RECORD(TW_LX_LOG, level, "", __VA_ARGS__)); \
    } while (0)

#define TW__IRQ(enter) ((void)0)
#define TW__IRQ_NAME(irq, name) ((void)sizeof(irq), (void)sizeof("" name))

/* Unlike on a microcontroller, this must run once to take effect. */
#define TW__CATEGORY_NAME(category, name)                                       \
    do {                                                                        \
        static struct tw__site tw__here = {0, category, 0, 0, "" name, "", ""}; \
        tw__name_category(&tw__here);                                           \
    } while (0)

#define TW__ZONE(level, text, ...) TW__SCOPE(tw__leave_zone, TW__WANTED(level), TW__BEGIN(text, __VA_ARGS__))

TW__INLINE void tw__leave_zone(const void *scope)
{
    if (tw__has_entered(scope)) {
        tw__write_bare(TW_LX_PLAIN_END);
    }
}

#endif
