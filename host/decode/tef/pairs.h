/* Pairs begins with ends. An end that has a name closes the innermost open span of that name and no other,
 * so neither a missing event nor an overlap gives a span another's end. */
#pragma once

#include "decode/tef/item.h"

/* Add a TW_TEF_BEGIN or TW_TEF_END to `edges`. */
void tw_tef_pairs_add(struct tw_sorter *edges, const struct tw_tef_item *edge);

/* Turn `edges` into spans and stray ends, which `pairs` gives by row, time and the order of the file. */
void tw_tef_pair(struct tw_tef_job *job, struct tw_sorter *edges, struct tw_sorter *pairs);
