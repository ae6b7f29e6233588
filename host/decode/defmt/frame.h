/* One frame, from its bytes to a tree of values. */
#pragma once

#include "decode/defmt/table.h"

#define TW_DEFMT_MAX_FRAME_SIZE (1 << 20)
#define TW_DEFMT_MAX_NODES (1 << 18)

/* A value. Its type is that of the argument that it stands for. */
union tw_defmt_node {
    tw_u128 number; /* a signed one is extended; a real is its bits */
    struct {
        const char *data;
        size_t size;
    };

    /* A nested value. A list or a sequence has only `next`, its first element; elements are nested values. */
    struct {
        const struct tw_defmt_template *format;
        uint32_t args, next; /* indices of nodes; a `next` of 0 is none */
    };
};

/* It points into the bytes that it was read from. */
struct tw_defmt_frame {
    const struct tw_defmt_table *table;
    union tw_defmt_node *nodes; /* room for TW_DEFMT_MAX_NODES */
    uint32_t node_count;
    uint16_t index;
    uint32_t timestamp_args, args;
    size_t size;
};

enum tw_defmt_verdict {
    TW_DEFMT_WHOLE,
    TW_DEFMT_SHORT,
    TW_DEFMT_MALFORMED,
};

/* The frame's `table` and `nodes` are the caller's to set. */
enum tw_defmt_verdict tw_defmt_frame_read(struct tw_defmt_frame *frame, const uint8_t *bytes, size_t size);

/* Whether this is UTF-8, in which Rust, unlike GLib, allows NULs. */
bool tw_defmt_is_text(const char *bytes, size_t size);

double tw_defmt_real(uint64_t bits, size_t size);

#define TW_DEFMT_RZCOBS_GROWTH 7

/* Decode what stood between two zeros, backwards from `end`, before which is room for TW_DEFMT_RZCOBS_GROWTH
 * times its size. Returns the start, or NULL if it is not rzCOBS. Up to six zeros pad the result. */
uint8_t *tw_defmt_rzcobs_decode(const uint8_t *bytes, size_t size, uint8_t *end);
