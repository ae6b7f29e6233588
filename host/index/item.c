#include "index/item.h"

static inline uint8_t *put_item(uint8_t *at, uint32_t row, const struct tw_item *item, uint64_t previous_end)
{
    at = tw_varint_put(at, tw_zigzag((int64_t)(item->start - previous_end)));
    at = tw_varint_put(at, item->end - item->start);
    at = tw_varint_put(at, item->count);

    if (row >= TW_ROW_SPANS) {
        at = tw_varint_put(at, (uint64_t)item->spans.label * 2 + item->spans.incomplete);
        if (item->count > 1) {
            at = tw_varint_put(at, item->spans.busy);
            at = tw_varint_put(at, item->spans.longest_start - item->start);
            at = tw_varint_put(at, item->spans.longest);
        }
    } else if (row == TW_ROW_SAMPLES) {
        at = mempcpy(at, &item->samples.last, sizeof(double));
        if (item->count > 1) {
            at = mempcpy(at, &item->samples.min, sizeof(double));
            at = mempcpy(at, &item->samples.max, sizeof(double));
        }
    } else if (row == TW_ROW_MARKS) {
        at = tw_varint_put(at, item->marks.level);
    } else {
        at = tw_varint_put(at, item->gaps.cause);
        at = tw_varint_put(at, item->gaps.lost);
        at = tw_varint_put(at, item->gaps.offset);
    }
    return at;
}

size_t tw_items_put(uint8_t *out, uint32_t row, const struct tw_item *items, uint32_t count)
{
    uint8_t *at = out;
    for (uint32_t i = 0; i < count; i++) {
        at = put_item(at, row, &items[i], i > 0 ? items[i - 1].end : 0);
    }
    return (size_t)(at - out);
}

struct tw_item tw_item_get(struct tw_bytes *in, uint32_t row, uint64_t *previous_end)
{
    struct tw_item item = {0};
    item.start = *previous_end + (uint64_t)tw_unzigzag(tw_get(in));
    item.end = *previous_end = item.start + tw_get(in);
    item.count = tw_get(in);
    bool merged = item.count > 1;

    if (row >= TW_ROW_SPANS) {
        uint64_t label = tw_get_up_to(in, UINT32_MAX);
        item.spans.label = (tw_id)(label / 2);
        item.spans.incomplete = label % 2;
        item.spans.busy = merged ? tw_get(in) : item.end - item.start;
        item.spans.longest_start = item.start + (merged ? tw_get(in) : 0);
        item.spans.longest = merged ? tw_get(in) : item.spans.busy;
    } else if (row == TW_ROW_SAMPLES) {
        item.samples.last = tw_get_double(in);
        item.samples.min = merged ? tw_get_double(in) : item.samples.last;
        item.samples.max = merged ? tw_get_double(in) : item.samples.last;
    } else if (row == TW_ROW_MARKS) {
        item.marks.level = (uint32_t)tw_get_up_to(in, TW_LEVEL_ERROR);
    } else {
        item.gaps.cause = (uint32_t)tw_get_up_to(in, UINT8_MAX);
        item.gaps.lost = tw_get(in);
        item.gaps.offset = tw_get(in);
    }
    return item;
}
