/* One connection of a client, from its welcome on: a run of the trace. */
#pragma once

#include "decode/tracy/blocks.h"
#include "decode/tracy/queries.h"

struct tw_tracy_run;

/* `previous_end_ns` is where the source's last run ended on the timeline, or INT64_MIN. */
struct tw_tracy_run *tw_tracy_run_new(const struct tw_decoder_setup *setup,
                                      const struct tw_tracy_welcome *welcome, uint32_t protocol,
                                      uint64_t offset, int64_t previous_end_ns);

/* Take the block at this offset of the input. False if it holds something that is no item. */
bool tw_tracy_run_take(struct tw_tracy_run *run, const struct tw_tracy_block *block, uint64_t offset);

/* The bytes that it keeps of names, and of what was added to open zones. */
size_t tw_tracy_run_size(const struct tw_tracy_run *run);

/* Every TW_DECODER_TICK_MS of a live connection. */
void tw_tracy_run_tick(struct tw_tracy_run *run);

/* Ask the client for the rest of what it has. Returns whether that, and every name, has yet to come. */
bool tw_tracy_run_leave(struct tw_tracy_run *run);

/* Show what is held back, say what is missing, and free the run. Returns where it ends on the timeline. */
int64_t tw_tracy_run_end(struct tw_tracy_run *run, bool is_cut, uint64_t offset);

/* Tell the timeline of a client that a recording will bring. */
void tw_tracy_run_expect(const struct tw_decoder_setup *setup, const struct tw_tracy_welcome *welcome);
