/* What an image holds: each lane's blocks in order, and their records with whole times. It leaves out all
 * that may have been changing while it was read. */
#pragma once

#include "decode/black_box/image.h"

#define TW_BOX_MAX_LANES 16

struct tw_box_record {
    uint64_t time;
    uint32_t tag, value, word_count; /* a plain zone's records have tag 0 */
    const uint32_t *words;
};

struct tw_box_block {
    const struct tw_box_opening *opening;
    bool follows_loss;   /* records that the lane once held are missing before it */
    uint64_t start, end; /* the target is known to have lived until the end */
    guint first, count;  /* in `records` */
};

struct tw_box_name {
    uint32_t tag, word_count;
    uint32_t words[TW_WIRE_MAX_WORDS]; /* as its record has them */
};

struct tw_box_contents {
    uint32_t lane_count, lanes_per_core;
    GArray *blocks[TW_BOX_MAX_LANES];
    bool ends_in_loss[TW_BOX_MAX_LANES];
    GArray *records;
    GArray *names;
    uint64_t start, end; /* of all lanes; start is above end if there are no blocks */
    uint64_t trigger_time;

    uint32_t damaged_blocks;
    uint32_t doubtful_events; /* left out, as their arguments may have been read before they were written */
    bool has_lapsed;          /* the count of the clock's wraps fell behind */
};

/* False if the label describes no possible box. The contents point into the image. */
bool tw_box_contents_read(struct tw_box_contents *contents, const struct tw_box_image *image,
                          bool is_at_rest);
void tw_box_contents_free(struct tw_box_contents *contents);
