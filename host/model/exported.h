/* What the TEF and CTF exports say beyond their formats, so that they are read back as they were. Files that
 * users keep have these words: append, never change. docs/exports.md describes them. */
#pragma once

#include "model/event.h"

#define TW_INCOMPLETE_SUFFIX " (incomplete)"

enum tw_span_kind {
    TW_SPAN_ZONE,
    TW_SPAN_INTERRUPT,
    TW_SPAN_FRAME,
    TW_SPAN_STATE,
    TW_SPAN_RUNNING, /* a thread on a CPU */
    TW_SPAN_GAP,
    TW_SPAN_KIND_COUNT
};

/* Why a span is not whole. */
enum tw_flaw {
    TW_FLAW_NONE,
    TW_FLAW_CUT,        /* its end is missing */
    TW_FLAW_UNFINISHED, /* the run ended in it, or has not come to its end yet; nothing is missing */
    TW_FLAW_CLIPPED,    /* it crosses an edge of the exported range */
    TW_FLAW_COUNT
};

extern const char *const tw_span_kind_words[TW_SPAN_KIND_COUNT],
    *const tw_flaw_words[TW_FLAW_COUNT], *const tw_flow_phase_words[TW_FLOW_END + 1];

/* These give the COUNT for another word. */
enum tw_span_kind tw_span_kind_of_word(const char *word);
enum tw_flaw tw_flaw_of_word(const char *word);
enum tw_track_kind tw_track_kind_of_word(const char *word);
enum tw_gap_cause tw_gap_cause_of_word(const char *word);

/* The events that make such a span again. A gap has none. */
struct tw_span_events {
    enum tw_event_kind begin, end;
};

struct tw_span_events tw_span_events_of(enum tw_span_kind kind, enum tw_flaw flaw);

/* If all runs tick at one rate, up to this, and not in whole nanoseconds, an export names that rate. Each
 * time is then the nearest tick plus a `rest` of a few, which gives the same ticks again, and the same
 * statistics. */
#define TW_MAX_RESTORED_RATE UINT64_C(20000000000)

uint64_t tw_restored_tick(uint64_t ticks_per_second, uint64_t ns, int8_t rest);
