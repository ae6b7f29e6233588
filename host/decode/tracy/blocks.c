#include "decode/tracy/blocks.h"

#include <lz4.h>

#include "decode/tracy/items.h"

#define MAX_OUTPUT (256 << 10)
#define MAX_STORED LZ4_COMPRESSBOUND(MAX_OUTPUT)
#define HISTORY (64 << 10)
#define CAPACITY (HISTORY + 16 * MAX_OUTPUT)

enum tw_tracy_match tw_tracy_blocks_next(struct tw_tracy_blocks *blocks, const uint8_t *bytes, size_t size,
                                         struct tw_tracy_block *out)
{
    if (size < sizeof(uint32_t)) {
        return TW_TRACY_MAYBE;
    }
    uint32_t stored = tw_tracy_u32(bytes);
    if (stored == 0 || stored > MAX_STORED) {
        return TW_TRACY_NO;
    }
    out->input_size = sizeof stored + stored;
    if (size < out->input_size) {
        return TW_TRACY_MAYBE;
    }

    if (blocks->output == NULL) {
        blocks->output = g_rc_box_alloc(CAPACITY + TW_TRACY_PADDING);
    } else if (blocks->used + MAX_OUTPUT > CAPACITY) {
        uint8_t *next = g_rc_box_alloc(CAPACITY + TW_TRACY_PADDING);
        memcpy(next, blocks->output + blocks->used - HISTORY, HISTORY);
        g_rc_box_release(blocks->output);
        *blocks = (struct tw_tracy_blocks){next, HISTORY};
    }
    uint8_t *to = blocks->output + blocks->used;
    out->memory = blocks->output;
    out->items = to;
    int expanded = LZ4_decompress_safe_usingDict((const char *)bytes + sizeof stored, (char *)to, (int)stored,
                                                 MAX_OUTPUT, (const char *)blocks->output, (int)blocks->used);
    if (expanded < 0) {
        return TW_TRACY_NO;
    }
    out->end = to + expanded;
    blocks->used += (size_t)expanded;
    return TW_TRACY_YES;
}

size_t tw_tracy_blocks_missing(const uint8_t *bytes, size_t size)
{
    size_t whole = sizeof(uint32_t) + (size < sizeof(uint32_t) ? 0 : (size_t)tw_tracy_u32(bytes));
    return whole - MIN(whole, size);
}

void tw_tracy_blocks_clear(struct tw_tracy_blocks *blocks)
{
    g_clear_pointer(&blocks->output, g_rc_box_release);
    *blocks = (struct tw_tracy_blocks){0};
}
