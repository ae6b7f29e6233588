/* Lays sorted items out on tracks, and gives them to the sink. A span goes inside the innermost one that
 * contains it. One that overlaps another in part cannot, and takes a further track of its row: a lane. */
#pragma once

#include "decode/tef/item.h"
#include "decode/tef/labels.h"
#include "decode/tef/rows.h"

struct tw_tef_lanes *tw_tef_lanes_new(struct tw_tef_job *job, struct tw_tef_labels *labels,
                                      struct tw_tef_rows *rows);

/* Items come by row and then by start, a span before those inside it. */
void tw_tef_lanes_add(struct tw_tef_lanes *lanes, const struct tw_tef_item *item);

/* End the open spans, and free the lanes. */
void tw_tef_lanes_finish(struct tw_tef_lanes *lanes);
