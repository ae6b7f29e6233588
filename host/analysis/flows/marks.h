/* Finds the marks of flows, before they are joined. */
#pragma once

#include "analysis/flows/flows.h"
#include "analysis/flows/rules.h"
#include "model/flow_id.h"

/* Longer ids are no marks, and longer words are cut. */
#define TW_MAX_FLOW_WORDS 47

struct tw_found_mark {
    struct tw_flow_mark mark; /* without its station */
    const char *name;         /* lasts as long as the snapshot and the rules */
    bool is_place;            /* the words stand in for the zone's name, which has the id in it */
    char words[TW_MAX_FLOW_WORDS + 1];
    char id[];
};

/* In the order of `end_ns`, until the visitor returns false. */
typedef bool tw_found_visitor(void *context, const struct tw_found_mark *found);
TW_MUST_CHECK bool tw_find_flow_marks(const struct tw_query *query, const GArray *rules,
                                      tw_found_visitor *visit, void *context, struct tw_error *err);
