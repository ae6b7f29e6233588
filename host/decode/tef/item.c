#include "decode/tef/item.h"

#include "base/varint.h"

enum {
    KIND,
    ROW,
    FAMILY,
    LENGTH,
    OFFSET,
    LABEL,
    END_OFFSET,
    END_LABEL,
    SPAN_KIND,
    FLAW,
    THREAD,
    ARGS_SIZE,
    NUMBER_COUNT
};

static size_t size_of(struct tw_value_reader args)
{
    return (size_t)(args.end - args.at);
}

static uint8_t *put_args(uint8_t *out, struct tw_value_reader args)
{
    return size_of(args) > 0 ? mempcpy(out, args.at, size_of(args)) : out;
}

void tw_tef_item_add(struct tw_sorter *sorter, uint64_t group, int64_t rank, const struct tw_tef_item *item)
{
    const uint64_t numbers[NUMBER_COUNT] = {
        [KIND] = item->kind,
        [ROW] = item->row,
        [FAMILY] = item->family,
        [LENGTH] = (uint64_t)(item->end - item->start),
        [OFFSET] = item->offset,
        [LABEL] = item->label,
        [END_OFFSET] = item->end_offset,
        [END_LABEL] = item->end_label,
        [SPAN_KIND] = item->span_kind,
        [FLAW] = item->flaw,
        [THREAD] = item->thread,
        [ARGS_SIZE] = size_of(item->args),
    };
    uint8_t head[NUMBER_COUNT * TW_VARINT_MAX];
    uint8_t *end = head;
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        end = tw_varint_put(end, numbers[i]);
    }
    size_t head_size = (size_t)(end - head);
    uint8_t *out = tw_sorter_add(sorter, (struct tw_sort_key){group, item->start, rank},
                                 (uint32_t)(head_size + size_of(item->args) + size_of(item->end_args)));
    put_args(put_args(mempcpy(out, head, head_size), item->args), item->end_args);
}

bool tw_tef_item_next(struct tw_sorter *sorter, struct tw_tef_item *item)
{
    struct tw_sorted record;
    if (!tw_sorter_next(sorter, &record)) {
        return false;
    }
    const uint8_t *at = record.bytes;
    const uint8_t *end = at + record.size;
    uint64_t numbers[NUMBER_COUNT];
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        if (!tw_varint_get(&at, end, &numbers[i])) {
            g_error("a sorted event is malformed");
        }
    }
    *item = (struct tw_tef_item){
        .kind = (enum tw_tef_kind)numbers[KIND],
        .row = (uint32_t)numbers[ROW],
        .family = numbers[FAMILY],
        .span_kind = (enum tw_span_kind)numbers[SPAN_KIND],
        .flaw = (enum tw_flaw)numbers[FLAW],
        .thread = (uint32_t)numbers[THREAD],
        .start = record.key.time,
        .end = record.key.time + (int64_t)numbers[LENGTH],
        .offset = numbers[OFFSET],
        .label = (uint32_t)numbers[LABEL],
        .args = {at, at + numbers[ARGS_SIZE]},
        .end_offset = numbers[END_OFFSET],
        .end_label = (uint32_t)numbers[END_LABEL],
        .end_args = {at + numbers[ARGS_SIZE], end},
    };
    return true;
}

struct tw_value_reader tw_tef_hold(struct tw_tef_job *job, size_t *held, uint64_t offset,
                                   struct tw_value_reader args)
{
    *held += size_of(args);
    if (*held > TW_TEF_MAX_HELD_SIZE) {
        tw_tef_fail(job, TW_ERR_UNSUPPORTED, offset,
                    "the spans that are open here have more than the limit of %u MiB of arguments",
                    TW_TEF_MAX_HELD_SIZE >> 20);
    }
    return tw_values(g_memdup2(args.at, size_of(args)), size_of(args));
}

void tw_tef_release(size_t *held, struct tw_value_reader args)
{
    *held -= size_of(args);
    g_free((void *)args.at);
}
