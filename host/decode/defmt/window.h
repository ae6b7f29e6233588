/* The frames that are held back, in time order. A place is a record's number in that order, counted from 1.
 *
 *   ... written | paired, and still open to hindsight | still being sorted
 *             first                               unpaired                end */
#pragma once

#include "decode/defmt/statement.h"

enum tw_defmt_pairing {
    TW_DEFMT_STRAY, /* an exit with no enter */
    TW_DEFMT_PAIRED,
    TW_DEFMT_DOUBTED, /* it may be the exit of another call of the same function */
};

struct tw_defmt_record {
    int64_t time; /* unwrapped; negative if it is from before a wrap that came before the first frame */
    uint64_t offset;
    struct tw_defmt_statement *statement; /* NULL if it only carries a gap */
    int64_t gap_end;
    uint32_t lost;       /* in the gap */
    uint32_t epoch;      /* how many losses had arrived before it */
    uint32_t arrived_ms; /* on the host's clock, which may wrap */
    uint32_t depth;      /* as the target states it, plus one; 0 if it does not */
    uint32_t size;       /* of the input that it stands for */
    uint32_t message_size, zone_size, counters_size;
    uint8_t priority;
    uint8_t gap_cause; /* an enum tw_gap_cause */
    uint8_t pairing;   /* an enum tw_defmt_pairing */
    bool has_gap;      /* between the record before it and `gap_end` */
    bool is_call;      /* an enter or an exit */
    bool is_late;      /* later ones had been paired when it came */
    uint8_t values[];
};

struct tw_defmt_window {
    struct tw_defmt_record **ring;
    uint64_t first, unpaired, end;
};

#define TW_DEFMT_RING_SIZE (1U << 17)

static inline struct tw_defmt_record **tw_defmt_slot(const struct tw_defmt_window *window, uint64_t place)
{
    return &window->ring[place % TW_DEFMT_RING_SIZE];
}
