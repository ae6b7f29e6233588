/* What `convert` adds to the TEF that it writes (export/tef.c), so that interrupts, frames, states, switches,
 * messages, gaps and sites come back as what they were. It holds only after a `tracewire_export` event. */
#pragma once

#include "decode/tef/item.h"
#include "decode/tef/parser.h"

struct tw_tef_import;

/* Take in a metadata event. False if it is not Tracewire's. */
bool tw_tef_exported_describe(struct tw_tef_import *import, const struct tw_tef_event *event);

/* Make an `X` or `i` event's item what it was. Returns its label's key, or NULL if it is to be left out. */
const char *tw_tef_exported_restore(struct tw_tef_import *import, const struct tw_tef_event *event,
                                    struct tw_tef_item *item);

/* Give the sink a TW_SPAN_GAP. */
void tw_tef_exported_gap(struct tw_tef_job *job, const struct tw_tef_item *item);
