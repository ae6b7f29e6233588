#include "decode/tracy/guess.h"

#include "decode/tracy/blocks.h"
#include "decode/tracy/items.h"

/* Bytes. Where damage stops them all, a wrong protocol may stumble on a little further than the right one. */
#define CLEAR_LEAD 256

struct reading {
    struct tw_tracy_dialect dialect;
    bool has_string, has_thread, has_failed;
    uint64_t reach;       /* bytes of items that made sense */
    uint64_t fingerprint; /* of what they meant */
};

static bool makes_sense(struct reading *reading, const struct tw_tracy_item *item)
{
    const struct tw_tracy_layout *layout = item->layout;
    if ((layout->flags & TW_TRACY_HAS_STRING && !reading->has_string) ||
        (layout->clock == TW_TRACY_BY_THREAD && !reading->has_thread)) {
        return false;
    }
    reading->has_thread |= layout->op == TW_TRACY_THREAD;
    reading->has_string =
        layout->op == TW_TRACY_STRING || (reading->has_string && !(layout->flags & TW_TRACY_HAS_STRING));
    return true;
}

static void read_block(struct reading *reading, const struct tw_tracy_block *block)
{
    for (const uint8_t *at = block->items; at < block->end && !reading->has_failed;) {
        struct tw_tracy_item item;
        const uint8_t *next = tw_tracy_item_parse(&reading->dialect, at, block->end, &item);
        reading->has_failed = next == NULL || !makes_sense(reading, &item);
        if (!reading->has_failed) {
            reading->reach += (uint64_t)(next - at);
            reading->fingerprint = reading->fingerprint * 1000003 + (item.layout->op << 16) +
                                   (item.layout->detail << 8) + item.layout->size;
            at = next;
        }
    }
}

enum tw_tracy_match tw_tracy_guess(const struct tw_tracy_welcome *welcome, const uint8_t *bytes, size_t size,
                                   bool all, uint32_t *protocol)
{
    static const uint32_t long_ones[] = {74, 69, 66, 64};
    static const uint32_t short_ones[] = {82, 76}; /* 83 has the items of 82 */
    struct reading readings[G_N_ELEMENTS(long_ones)] = {0};
    size_t count = welcome->is_long ? G_N_ELEMENTS(long_ones) : G_N_ELEMENTS(short_ones);
    for (size_t i = 0; i < count; i++) {
        tw_tracy_dialect_init(&readings[i].dialect, welcome->is_long ? long_ones[i] : short_ones[i]);
    }

    struct tw_tracy_blocks blocks = {0};
    struct tw_tracy_block block;
    enum tw_tracy_match more = TW_TRACY_YES;
    size_t left = count;
    while (left > 1 && (more = tw_tracy_blocks_next(&blocks, bytes, size, &block)) == TW_TRACY_YES) {
        bytes += block.input_size;
        size -= block.input_size;
        left = 0;
        for (size_t i = 0; i < count; i++) {
            read_block(&readings[i], &block);
            left += !readings[i].has_failed;
        }
    }
    tw_tracy_blocks_clear(&blocks);
    if (more == TW_TRACY_MAYBE && !all) {
        return TW_TRACY_MAYBE;
    }

    const struct reading *best = &readings[0];
    for (size_t i = 1; i < count; i++) {
        best = readings[i].reach > best->reach ? &readings[i] : best;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t lead = best->has_failed ? CLEAR_LEAD : 1;
        bool is_rival = readings[i].reach + lead > best->reach && readings[i].has_failed == best->has_failed;
        if (is_rival && readings[i].fingerprint != best->fingerprint) {
            return TW_TRACY_NO;
        }
    }
    *protocol = best->dialect.protocol;
    return TW_TRACY_YES;
}
