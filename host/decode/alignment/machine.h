/* Keeps the runs that read one clock in step with the host's. They all get the same knots, so they stay exact
 * against each other. A run's own time is where the timeline would put it without round trips. */
#pragma once

#include <glib.h>

#include "decode/alignment/fit.h"
#include "model/sink.h"

struct tw_member {
    struct tw_sink *sink;
    tw_id run;
    uint64_t first_tick;
    int64_t first_ns; /* its own time then */
    double ns_per_tick;

    int64_t heard_ns; /* by the host's clock */
    guint knots_told;
};

struct tw_machine {
    uint32_t number; /* from 1 */
    struct tw_fit fit;
    GArray *members;       /* of struct tw_member */
    GArray *knots;         /* that will not change */
    int64_t told_ns;       /* by the host's clock */
    int64_t jump_width_ns; /* two ticks, if the clock has jumped since the last knot; else 0 */
    bool is_told;          /* its members have had points */
};

/* How the host's clock lies on the timeline. */
struct tw_host_clock {
    int64_t origin_ns;
    uint64_t error_ns;
};

struct tw_machine *tw_machine_new(uint32_t number);
void tw_machine_free(void *machine);

/* NULL if it has none such. */
struct tw_member *tw_machine_member(const struct tw_machine *machine, tw_id run);

/* The member read `tick` between the two times. `is_repeated`: more such trips will follow. */
void tw_machine_add_trip(struct tw_machine *machine, const struct tw_member *member, uint64_t tick,
                         int64_t sent_ns, int64_t received_ns, bool is_repeated);

/* Settle the knots that later trips can no longer improve. With a `host`, also give the members their points
 * up to `until_ns` of its clock. Without a trip, nothing is done. */
void tw_machine_tell(struct tw_machine *machine, const struct tw_host_clock *host, int64_t until_ns);
