/* Where a decoder puts what it reads. A decoder knows nothing else about the store.
 *
 * Calls come from one thread. The sink copies what it keeps. No call fails: a sink that cannot go on
 * remembers the error and reports it to its owner. */
#pragma once

#include "model/event.h"

struct tw_sink {
    /* Start a run, and end the source's previous one: its open spans become incomplete. */
    tw_id (*run)(struct tw_sink *sink, const struct tw_run *run);

    /* Add a point to a run's clock map. Ticks and nanoseconds both increase from point to point. */
    void (*clock)(struct tw_sink *sink, tw_id run, const struct tw_clock_point *point);

    /* Define a new track if `id` is 0, else rename that one. Returns the id. */
    tw_id (*track)(struct tw_sink *sink, tw_id id, const struct tw_track *track);

    /* If `id` is 0, return the id of the site with exactly this content, defining it if it is new.
     * Otherwise redefine that site: the last definition wins, for earlier events too. */
    tw_id (*site)(struct tw_sink *sink, tw_id id, const struct tw_site *site);

    /* Tracks may be interleaved in any way. Within a track, times normally do not decrease; an earlier
     * time is late data, which is kept and starts another sorted sequence. */
    void (*events)(struct tw_sink *sink, const struct tw_event *events, size_t count);

    void (*gap)(struct tw_sink *sink, const struct tw_gap *gap);
    void (*notice)(struct tw_sink *sink, const struct tw_notice *notice);

    /* Replace the run's totals. */
    void (*tally)(struct tw_sink *sink, tw_id run, const struct tw_tally *tally);
};
