/* Flows: the marks that share a name and an id, joined across threads, processes and devices. Marks are the
 * trace's flow events, and what its rules (rules.h) pick out of zones and messages. docs/flows.md says which
 * marks make one flow. */
#pragma once

#include <jansson.h>

#include "analysis/query.h"

/* A place that the flows of one name pass, whatever the run or the thread of a pool. */
struct tw_flow_station {
    uint32_t number;     /* from 0, in the order in which a query meets them */
    const char *service; /* the program, or else the source */
    const char *place;   /* the zone or else the thread, and the words before the id in a message */
};

struct tw_flow_mark {
    int64_t start_ns, end_ns; /* of the zone that a rule picked; otherwise both are the event's time */
    tw_id run, track;
    tw_id zone;            /* the site of that zone, or of the innermost one around the event; 0 if none */
    uint32_t depth;        /* the zone's row */
    int64_t zone_start_ns; /* and its start */
    enum tw_flow_phase phase;
    const struct tw_flow_station *station;
    const struct tw_flow_station *unseen; /* one that it may have passed on its way here, in a gap; or NULL */
};

/* A hop lasts from the `end_ns` of one mark to the `start_ns` of the next, and is negative if they overlap.
 */
struct tw_flow {
    const char *name, *id;            /* a number is in decimal */
    const struct tw_flow_mark *marks; /* the begin, the others by their start, the end */
    uint32_t mark_count;              /* 1 or more */
    int64_t start_ns, end_ns;         /* the latency is their difference */
    int64_t awaited_ns; /* `end_ns` or, if it never arrived, when its id was used again or else INT64_MAX */
    bool is_whole;      /* it has both of its ends, and so a latency */
    bool is_open;       /* others of its name have an end event, and it still awaits its own */
    bool is_past_limit; /* it was given up, or marks were, to keep memory bounded */
};

/* Join the marks that lie in the range, so widen it for the flows that cross its edges. Flows come in no
 * exact order, but in the same one each time, until the visitor returns false. Stations last until the query
 * returns. Memory does not grow with the trace. It is a TW_ERR_USAGE if the trace holds a malformed rule. */
typedef bool tw_flow_visitor(void *context, const struct tw_flow *flow);
TW_MUST_CHECK bool tw_query_flows(const struct tw_query *query, tw_flow_visitor *visit, void *context,
                                  struct tw_error *err);

/* The same with these rules, which end in NULL, in place of the trace's. NULL for those. */
TW_MUST_CHECK bool tw_query_flows_by(const struct tw_query *query, const char *const *rules,
                                     tw_flow_visitor *visit, void *context, struct tw_error *err);

/* Latency and hops by name, with exact percentiles; docs/flows.md gives every field. `rules` is as above.
 * A new reference, or NULL after a failure. */
json_t *tw_report_flows(const struct tw_query *query, const char *const *rules, struct tw_error *err);
