/* Turns decoded CTF events into the model. Zephyr's and Zephelin's become threads, interrupts, kernel
 * objects, zones and counters; any other becomes an instant with its fields. docs/zephyr.md has the rules.
 *
 * The mapper makes every call on the sink: runs, tallies, gaps and notices too. The result does not depend on
 * how the events are split into batches. */
#pragma once

#include "decode/ctf/metadata.h"

struct tw_mapper;

/* NULL if a model or an ELF that the setup names cannot be read. The metadata must outlive the mapper. */
struct tw_mapper *tw_mapper_new(const struct tw_decoder_setup *setup, const struct tw_ctf_metadata *metadata,
                                struct tw_error *err);
void tw_mapper_free(struct tw_mapper *mapper);

/* What to give to a CTF stream or reader. */
struct tw_ctf_visitor tw_mapper_visitor(struct tw_mapper *mapper);

/* Some events are held back until later ones explain them (ahead.h). Hand them on: at the end of the input,
 * and when a link has dropped or gone quiet. */
void tw_mapper_flush(struct tw_mapper *mapper);

/* The same, and with it the thread states that later events would have settled. */
void tw_mapper_finish(struct tw_mapper *mapper);

/* The input has had `size` bytes by now. Without this, the tally ends at the last event's offset. */
void tw_mapper_count_bytes(struct tw_mapper *mapper, uint64_t size);
