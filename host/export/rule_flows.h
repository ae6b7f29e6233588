/* The marks that the trace's `--flow` rules find, as if the program had recorded them as flow events. */
#pragma once

#include "export/walk.h"

struct tw_rule_flows *tw_rule_flows_find(struct tw_export *export);
void tw_rule_flows_free(struct tw_rule_flows *flows);

/* Whether a rule has this name. Flow events that share it are among the marks. */
bool tw_rule_flows_include(const struct tw_rule_flows *flows, const char *name);

/* Those of one track, in time order. Ask for tracks in the order of their ids. */
void tw_rule_flows_visit(struct tw_rule_flows *flows, tw_id track,
                         void (*visit)(void *context, const struct tw_walk_point *point), void *context);
