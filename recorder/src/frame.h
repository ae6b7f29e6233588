/* Packing records into a frame of the wire format. */
#ifndef TRACEWIRE_FRAME_H
#define TRACEWIRE_FRAME_H

#include "lane.h"

/* Once, when the clock's rate is known. */
void tw__frame_start(struct tw__state *state, uint32_t firmware);

/* Move committed records from the reader's cursor into the frame, opening one if need be. At least one
 * must be there. Returns false if the frame has to be sealed before the next can be packed. */
bool tw__frame_pack(struct tw__state *state);

/* Write numbers, and return their end. */
uint8_t *tw__frame_put(uint8_t *out, const volatile uint32_t *words, uint32_t count);

/* Put the CRC and the closing zero at `end` of the frame that starts at `words`, and return the new end. */
uint8_t *tw__frame_add_crc(const uint32_t *words, uint8_t *end);

/* The CRC of one word or more: every word that starts before `end`. */
uint32_t tw__crc(const uint32_t *words, const void *end);

#endif
