/* The ids of flows. In TEF an id holds only within its category, its "scope" and, if it is local, its
 * process; in the model a name and an id make a flow. So where several scopes use one name and id, the
 * earliest keeps the id as it is, and the others get their scope added to it.
 *
 * Which those are shows only when all is read, and a table of ids would grow with the events, so they are
 * sorted by name and id. */
#pragma once

#include "decode/tef/item.h"
#include "decode/tef/parser.h"

/* `flow` is what became of `event`; the first of its arguments is the id. */
void tw_tef_flows_add(struct tw_sorter *flows, const struct tw_tef_event *event, struct tw_tef_item flow);

/* Move the flows to `others`, by row, with ids that tell them apart. */
void tw_tef_flows_resolve(struct tw_tef_job *job, struct tw_sorter *flows, struct tw_sorter *others);
