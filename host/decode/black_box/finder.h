/* Finds black boxes in a stream of bytes: whole, as in a dump of memory, or in the pieces that a target
 * sends. */
#pragma once

#include "decode/black_box/image.h"

struct tw_box_finder {
    /* Set these, and zero the rest. */
    void *context;
    void (*found)(void *context, const struct tw_box_image *image);
    void (*unreadable)(void *context, uint64_t offset, const char *why);

    uint64_t offset;  /* of the first byte that is held back, or else of the next */
    GByteArray *held; /* what may be the start of a label or a piece */
    uint64_t missing; /* bytes of all the boxes so far */
    struct tw_box_image image;
    uint32_t filled;
    GArray *pieces;
    uint64_t pieces_offset;
};

void tw_box_finder_feed(struct tw_box_finder *finder, const uint8_t *bytes, size_t size);

/* The next byte has this offset, which is not behind. Those between are missing. */
void tw_box_finder_seek(struct tw_box_finder *finder, uint64_t offset);

/* Hand on what is incomplete, and free everything. The finder may be fed again. */
void tw_box_finder_end(struct tw_box_finder *finder);
