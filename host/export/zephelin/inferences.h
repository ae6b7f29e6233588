/* Gives inferences and their layers the number of their model.
 *
 * TVM reports every model as 0, so only a layer's tag tells which one runs. From such an inference's start
 * until its first layer, all events wait here, so that they leave in the order in which they came. */
#pragma once

#include "export/zephelin/writer.h"

struct tw_tef_inferences;

/* The rules and the writer must outlive it. */
struct tw_tef_inferences *tw__tef_inferences_new(const struct tw_tef_rules *rules,
                                                 struct tw_tef_writer *writer);
void tw__tef_inferences_free(struct tw_tef_inferences *inferences);

/* Number the event, and write it now or later. */
void tw__tef_inferences_pass(struct tw_tef_inferences *inferences, const struct tw_ctf_event *event,
                             const struct tw_tef_fields *fields, struct tw_tef_place place);

bool tw__tef_inferences_is_holding(const struct tw_tef_inferences *inferences);

/* Stop waiting: inferences whose layers have not come go without a number. */
void tw__tef_inferences_flush(struct tw_tef_inferences *inferences);

/* Flush, and take no later layer for one of an earlier inference. */
void tw__tef_inferences_gap(struct tw_tef_inferences *inferences);

/* As tw_numbering_models. */
json_t *tw__tef_inferences_models(const struct tw_tef_inferences *inferences);
