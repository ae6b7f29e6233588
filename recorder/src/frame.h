/* The frame being built or sent, and the running state that the next frame's header will carry. */
#ifndef TRACEWIRE_FRAME_H
#define TRACEWIRE_FRAME_H

#include "lane.h"

/* Records end at or before this, leaving room for the CRC and the closing zero. */
#define TW__FRAME_FULL (TW_FRAME_SIZE - TW_WIRE_CRC_SIZE - 1)

struct tw__frame {
    uint32_t field[TW_FIELD_COUNT]; /* as of the last record packed */
    uint8_t *end;                   /* of what has been written; NULL if no frame is open */
    uint32_t opened;                /* the open frame's TW_FIELD_TIME_LOW */
    uint32_t quarters_ahead;        /* of the lane's count, for wraps that tw_tick() missed */
    union {
        uint8_t bytes[TW_FRAME_SIZE];
        uint32_t words[TW_FRAME_SIZE / 4];
    };
};

extern struct tw__frame tw__frame;

/* Move committed records from the reader's cursor into the frame, opening one if need be. At least one
 * must be there. Returns false if the frame has to be sealed before the next can be packed. */
bool tw__frame_pack(void);

/* Finish the open frame, and return its size. */
uint32_t tw__frame_seal(void);

#endif
