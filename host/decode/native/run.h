/* One run's records as events: follows which thread and interrupts are running, and puts each event on
 * its track. */
#pragma once

#include "decode/native/frame.h"
#include "model/sink.h"
#include "symbols/sites.h"

struct tw_native_run;

struct tw_native_run *tw_native_run_new(struct tw_sink *sink, tw_id id, const struct tw_sites *sites);
void tw_native_run_free(struct tw_native_run *run);

/* Report a gap, and forget what was running: the next frame's header says. */
void tw_native_run_gap(struct tw_native_run *run, const struct tw_gap *gap);

/* Send the events of the frame at byte `offset` to the sink. False if one contradicts the ELF. */
bool tw_native_run_frame(struct tw_native_run *run, const struct tw_native_frame *frame, uint64_t offset);
