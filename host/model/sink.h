/* Where a decoder puts what it reads. A decoder knows nothing else about the store.
 *
 * Calls come from one thread. The sink copies what it keeps. No call fails: a sink that cannot go on
 * remembers the error and reports it to its owner. */
#pragma once

#include "model/event.h"

struct tw_sink {
    /* Start a run, and end the source's previous one: its open spans become incomplete. */
    tw_id (*run)(struct tw_sink *sink, const struct tw_run *run);

    /* Add a point to a run's clock map. Ticks and nanoseconds both increase from point to point,
     * unless it revises the earlier ones. */
    void (*clock)(struct tw_sink *sink, tw_id run, const struct tw_clock_point *point);

    /* Define a new track if `id` is 0, else give that one the name, parent, role and lane, of which a NULL or
     * 0 changes nothing. Returns the id. */
    tw_id (*track)(struct tw_sink *sink, tw_id id, const struct tw_track *track);

    /* If `id` is 0, return the id of the site with exactly this content, defining it if it is new.
     * Otherwise redefine that site: the last definition wins, for earlier events too. */
    tw_id (*site)(struct tw_sink *sink, tw_id id, const struct tw_site *site);

    /* Tracks may be interleaved in any way. Within a track, times normally do not decrease; an earlier
     * time is late data, which is kept and starts another sorted sequence. The track's open spans are cut
     * there, and a late span lies in row 0, not inside the span that covers it. So a decoder that expects
     * finished spans to come late, such as layers sent after their inference has ended, does one of these:
     *   - it holds back that one track's events from the outer span's begin, and passes them on sorted when
     *     the late ones have come. They nest, and self times are right. Other tracks need not wait;
     *   - it gives the late spans a track of their own, where they are in order. Nothing is cut or held. */
    void (*events)(struct tw_sink *sink, const struct tw_event *events, size_t count);

    void (*gap)(struct tw_sink *sink, const struct tw_gap *gap);
    void (*notice)(struct tw_sink *sink, const struct tw_notice *notice);

    /* Replace the run's totals. */
    void (*tally)(struct tw_sink *sink, tw_id run, const struct tw_tally *tally);

    /* Keep a JSON text under a name, for the whole trace. The last one with a name wins, and repeating it
     * costs nothing; each change is written whole. One that would take the trace past 256 documents, or
     * past 16 MiB of them, is left out with a notice. */
    void (*document)(struct tw_sink *sink, const char *name, const char *json_text);

    /* The sink only counts. It never reads the arguments of zones, interrupts and instants, so a decoder need
     * not encode them, and may give any bytes. */
    bool ignores_args;
};
