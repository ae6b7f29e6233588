/* Puts frames back in time order, within bounds of memory and of delay, and divides them into runs. */
#pragma once

#include "decode/defmt/counters.h"
#include "decode/defmt/statement.h"

/* What it points to outlives the order. */
struct tw_defmt_order_setup {
    struct tw_sink *sink;
    const char *source, *firmware;
    struct tw_defmt_statements *statements;
    struct tw_defmt_counters *counters;
    uint64_t rate; /* of the timestamps, if the user gave it */
};

/* Where and when a frame came. */
struct tw_defmt_arrival {
    uint64_t offset;
    uint32_t size, ms;
    bool may_be_first; /* what came before it is what a target sends when it starts */
};

struct tw_defmt_order;

struct tw_defmt_order *tw_defmt_order_new(const struct tw_defmt_order_setup *setup);
void tw_defmt_order_free(struct tw_defmt_order *order);

void tw_defmt_order_add(struct tw_defmt_order *order, const struct tw_defmt_frame *frame,
                        const struct tw_defmt_arrival *arrival);

/* Frames were lost on the link, after the last that was added; `count` is 0 if it is not known. */
void tw_defmt_order_lose(struct tw_defmt_order *order, uint64_t offset, uint32_t count);

/* Begin the run, if there is a frame for it, although no frame is due yet. */
void tw_defmt_order_begin(struct tw_defmt_order *order);

/* Write what has waited long enough by the host's clock. */
void tw_defmt_order_expire(struct tw_defmt_order *order, uint32_t now_ms);

/* Write everything. */
void tw_defmt_order_flush(struct tw_defmt_order *order);
