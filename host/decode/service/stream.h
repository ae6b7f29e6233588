/* The packets of recordings: turns them into runs, and what is missing between them into gaps. */
#pragma once

#include "decode/service/run.h"

/* Zero-initialise it, and set the first two. */
struct tw_service_stream {
    const struct tw_decoder_setup *setup;
    const struct tw_service_elf *elf;

    struct tw_lx_hello hello;   /* the latest */
    struct tw_service_run *run; /* NULL before the first recording */
    bool has_had_run;
    int64_t previous_end_ns;
    uint64_t run_offset;

    /* Of the recording, which is open from its first packet to its END. */
    bool is_open, has_mark;
    uint32_t sequence;
    uint64_t events;
    struct tw_lx_mark mark;
    bool has_hole;
    struct tw_gap hole; /* it is reported at the next mark, which is where it ends */
    bool told_of_clock;
};

void tw_service_stream_greet(struct tw_service_stream *stream, const struct tw_lx_hello *hello);

/* An intact packet that has a sequence number. `damage_offset` is that of any bytes skipped before it. */
bool tw_service_stream_take(struct tw_service_stream *stream, const struct tw_lx_header *header,
                            const uint8_t *payload, uint64_t offset, uint64_t damage_offset,
                            struct tw_error *err);

/* No more of the recording will come. */
void tw_service_stream_cut(struct tw_service_stream *stream, uint64_t offset);

void tw_service_stream_clear(struct tw_service_stream *stream);
