/* Two things can only be told from later events: what was running when the trace was taken up, and which
 * model an inference with no `model_id` runs. This looks ahead for them, a bounded way, so that the answer
 * does not depend on the batches.
 *
 * `events` begins with the event at hand. With `is_all`, no more will come. Otherwise a false result means
 * that more are needed, and nothing has been done. */
#pragma once

#include "decode/zephyr/run.h"

/* At the start of a run and after a gap: preset the running threads, or find that CPUs are unnumbered. */
bool tw_ahead_open(struct tw_mapped_run *run, const struct tw_ctf_event *events, size_t count, bool is_all);

/* For the entry of an inference: find its first layer. `layer->rule` is NULL if there is none. */
bool tw_ahead_first_layer(const struct tw_rules *rules, const struct tw_ctf_event *events, size_t count,
                          bool is_all, struct tw_fields *layer);
