/* One API request: its checked parameters, and the answer that a route makes of them. */
#pragma once

#include <glib.h>

#include "analysis/report.h"

struct tw_request {
    GHashTable *params;    /* decoded names and values */
    struct tw_query query; /* the snapshot to ask, over the whole trace */
    int64_t origin_ns;     /* times in the request and in its answer count from here */
    const struct tw_server_actions *actions;
    struct tw_download *download; /* for a route that sends a file instead of an answer */
    struct tw_error err;

    /* The answer: JSON, and for the timeline, numbers that follow it. */
    json_t *json;
    GArray *numbers; /* of double */
    GBytes *text;    /* instead, JSON that is too large to be held as a tree */
};

/* Each of these leaves `out` as it is when the parameter is absent, and fails when it is malformed. */
TW_MUST_CHECK bool tw_request_integer(struct tw_request *request, const char *name, int64_t min, int64_t max,
                                      int64_t *out);
/* Gives the time on the trace's own timeline. */
TW_MUST_CHECK bool tw_request_time(struct tw_request *request, const char *name, int64_t *out);
/* Narrows the query to `start_ns` and `end_ns`. */
TW_MUST_CHECK bool tw_request_range(struct tw_request *request);
/* Reads `track`, which must be one of the trace. */
TW_MUST_CHECK bool tw_request_track(struct tw_request *request, tw_id *out);

/* NULL if the parameter is absent. */
const char *tw_request_text(const struct tw_request *request, const char *name);
TW_MUST_CHECK bool tw_request_require(struct tw_request *request, const char *name);

/* Make `json`, whose times are on the trace's timeline, the answer. Takes the reference. False for the NULL
 * of a query that has failed. */
bool tw_request_answer(struct tw_request *request, json_t *json);

/* Terminated text from the trace or the command line as a JSON string; NULL gives null. */
json_t *tw_request_string(const char *text);
