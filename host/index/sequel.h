/* A capture that goes on from one trace into the next. Decoders feed this sink, and notice no seam: each
 * trace gets the definitions of the one before under the same ids, and the state that its tracks were in. */
#pragma once

#include "index/trace.h"

struct tw_sequel;

/* The traces stay the caller's. */
struct tw_sequel *tw_sequel_new(struct tw_trace *first);
void tw_sequel_free(struct tw_sequel *sequel);

struct tw_sink *tw_sequel_sink(struct tw_sequel *sequel);

/* Go on in a new, empty trace. The caller then finishes the one before. Returns the number of gaps that mark
 * the seam: one for each run that goes on. */
uint32_t tw_sequel_turn(struct tw_sequel *sequel, struct tw_trace *next);

/* A track's state is written with its first event after the seam, which may lie before the last event of
 * another. This writes that of the tracks which have had none. Call it before finishing the last trace. */
void tw_sequel_settle(struct tw_sequel *sequel);

/* The size of the present file, and the most that saving would add. */
uint64_t tw_sequel_written(const struct tw_sequel *sequel);
uint64_t tw_sequel_unwritten(const struct tw_sequel *sequel);
