/* After the welcome, a client sends LZ4 blocks, each with its size. They refer to the output before them. */
#pragma once

#include "decode/tracy/welcome.h"

/* Zero-initialise before use. */
struct tw_tracy_blocks {
    uint8_t *output;
    size_t used;
};

struct tw_tracy_block {
    size_t input_size;
    const uint8_t *items, *end; /* padded */
    void *memory;               /* a GRcBox that holds them; acquire it to keep them past the next block */
};

/* Expand the block at the start of `bytes`. */
enum tw_tracy_match tw_tracy_blocks_next(struct tw_tracy_blocks *blocks, const uint8_t *bytes, size_t size,
                                         struct tw_tracy_block *out);

/* Free the memory. The next block is the first of a connection. */
/* How many more bytes the block that begins with these needs, at least. */
size_t tw_tracy_blocks_missing(const uint8_t *bytes, size_t size);

void tw_tracy_blocks_clear(struct tw_tracy_blocks *blocks);
