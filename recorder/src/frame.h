/* Packing records into a frame of the wire format. */
#ifndef TRACEWIRE_FRAME_H
#define TRACEWIRE_FRAME_H

#include "lane.h"

/* Once, when the clock's rate is known. */
void tw__frame_start(struct tw__state *state, uint32_t firmware);

/* Move committed records from the reader's cursor into the frame, opening one if need be. At least one
 * must be there. Returns false if the frame has to be sealed before the next can be packed. */
bool tw__frame_pack(struct tw__state *state);

/* Add the CRC and the closing zero, and mark the frame unsent. */
void tw__frame_seal(struct tw__state *state);

/* The CRC of one word or more: every word that starts before `end`. */
uint32_t tw__crc(const uint32_t *words, const void *end);

#endif
