#include "model/exported.h"

#include <glib.h>

#include "model/names.h"

#define NS_PER_SECOND 1000000000u

const char *const tw_span_kind_words[TW_SPAN_KIND_COUNT] = {"zone",  "interrupt", "frame",
                                                            "state", "running",   "gap"};
const char *const tw_flaw_words[TW_FLAW_COUNT] = {"no", "cut", "unfinished", "clipped"};
const char *const tw_flow_phase_words[TW_FLOW_END + 1] = {"step", "begin", "end"};

#define RETURN_MATCH(count, word_of_i, word)                 \
    unsigned i = 0;                                          \
    while (i < (count) && g_strcmp0(word_of_i, word) != 0) { \
        i++;                                                 \
    }                                                        \
    return i

enum tw_span_kind tw_span_kind_of_word(const char *word)
{
    RETURN_MATCH(TW_SPAN_KIND_COUNT, tw_span_kind_words[i], word);
}

enum tw_flaw tw_flaw_of_word(const char *word)
{
    RETURN_MATCH(TW_FLAW_COUNT, tw_flaw_words[i], word);
}

enum tw_track_kind tw_track_kind_of_word(const char *word)
{
    RETURN_MATCH(TW_TRACK_KIND_COUNT, tw_track_kind_name((enum tw_track_kind)i), word);
}

enum tw_gap_cause tw_gap_cause_of_word(const char *word)
{
    RETURN_MATCH(TW_GAP_CAUSE_COUNT, tw_gap_cause_name((enum tw_gap_cause)i), word);
}

struct tw_span_events tw_span_events_of(enum tw_span_kind kind, enum tw_flaw flaw)
{
    static const struct tw_span_events whole[TW_SPAN_KIND_COUNT] = {
        [TW_SPAN_ZONE] = {TW_EVENT_ZONE_BEGIN, TW_EVENT_ZONE_END},
        [TW_SPAN_INTERRUPT] = {TW_EVENT_IRQ_ENTER, TW_EVENT_IRQ_EXIT},
        [TW_SPAN_FRAME] = {TW_EVENT_FRAME, TW_EVENT_FRAME},
        [TW_SPAN_STATE] = {TW_EVENT_STATE, TW_EVENT_STATE},
        [TW_SPAN_RUNNING] = {TW_EVENT_SWITCH, TW_EVENT_SWITCH},
    };
    /* Statistics do not count the frame in which a run ended, not even as incomplete; nor any state. */
    if (kind == TW_SPAN_FRAME && flaw == TW_FLAW_UNFINISHED) {
        kind = TW_SPAN_STATE;
    }
    return (struct tw_span_events){whole[kind].begin, flaw == TW_FLAW_NONE ? whole[kind].end : TW_EVENT_CUT};
}

uint64_t tw_restored_tick(uint64_t ticks_per_second, uint64_t ns, int8_t rest)
{
    __int128 tick = ((__int128)ns * ticks_per_second + NS_PER_SECOND / 2) / NS_PER_SECOND + rest;
    return (uint64_t)CLAMP(tick, 0, UINT64_MAX);
}
