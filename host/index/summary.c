#include "index/summary.h"

#include "model/value.h"

struct tw_summary tw_summary_new(uint32_t first_row, uint32_t row_count, uint64_t grain,
                                 struct tw_range range)
{
    return (struct tw_summary){first_row, row_count, grain, range, g_new0(struct tw_row, row_count)};
}

void tw_summary_clear(struct tw_summary *summary)
{
    for (uint32_t i = 0; i < summary->row_count; i++) {
        g_free(summary->rows[i].items);
    }
    g_free(summary->rows);
    *summary = (struct tw_summary){0};
}

void tw_summary_restart(struct tw_summary *summary, uint32_t row_count, uint64_t grain)
{
    while (summary->row_count > row_count) {
        g_free(summary->rows[--summary->row_count].items);
    }
    for (uint32_t i = 0; i < summary->row_count; i++) {
        summary->rows[i].count = 0;
    }
    summary->grain = grain;
}

void tw__row_append(struct tw_row *row, struct tw_item item)
{
    if (row->count == row->capacity) {
        row->capacity = MAX(2 * row->capacity, 2);
        row->items = g_renew(struct tw_item, row->items, row->capacity);
    }
    row->items[row->count++] = item;
}

void tw_summary_add_point(struct tw_summary *summary, const struct tw_catalog *catalog,
                          struct tw_record record)
{
    struct tw_item item = {.start = record.time, .end = record.time, .count = 1};
    if (record.kind == TW_EVENT_MESSAGE || record.kind == TW_EVENT_INSTANT) {
        item.marks.level =
            record.kind == TW_EVENT_MESSAGE ? tw_catalog_level(catalog, record.site) : TW_LEVEL_TRACE;
        tw_summary_add(summary, TW_ROW_MARKS, &item);
    } else if (record.kind == TW_EVENT_COUNTER) {
        struct tw_value_reader in = tw_values(record.args, record.args_size);
        struct tw_value value;
        item.samples.last = tw_value_next(&in, &value) ? tw_value_number(&value) : NAN;
        item.samples.min = item.samples.max = item.samples.last;
        tw_summary_add(summary, TW_ROW_SAMPLES, &item);
    } else {
        struct tw_gap gap = tw_gap_unpack(record.time, record.args, record.args_size);
        item.start = gap.start;
        item.gaps.lost = gap.lost;
        item.gaps.offset = gap.offset;
        item.gaps.cause = gap.cause;
        tw_summary_add(summary, TW_ROW_GAPS, &item);
    }
}

bool tw_summary_add_block(struct tw_summary *summary, const struct tw_catalog *catalog,
                          const struct tw_block *block)
{
    struct tw_block reader = *block;
    struct tw_stack stack = {0};
    bool is_sound = tw_stack_load(&stack, block->open_spans);
    for (struct tw_record record; is_sound && tw_block_next(&reader, &record);) {
        if (tw_is_point(record.kind)) {
            tw_summary_add_point(summary, catalog, record);
        } else {
            tw_stack_step(&stack, &record, tw_summary_add_span, summary);
        }
    }
    tw_stack_clear(&stack);
    return is_sound && !tw_block_failed(&reader);
}

static int by_start(const void *a, const void *b, void *unused)
{
    (void)unused;
    uint64_t first = ((const struct tw_item *)a)->start;
    uint64_t second = ((const struct tw_item *)b)->start;
    return (first > second) - (first < second);
}

static bool is_sorted(const struct tw_row *row)
{
    for (uint32_t i = 1; i < row->count; i++) {
        if (row->items[i].start < row->items[i - 1].start) {
            return false;
        }
    }
    return true;
}

static void merge_again(struct tw_row *row, uint32_t number, uint64_t grain)
{
    uint32_t last = 0;
    for (uint32_t i = 1; i < row->count; i++) {
        if (!tw_item_absorb(number, &row->items[last], &row->items[i], grain)) {
            row->items[++last] = row->items[i];
        }
    }
    row->count = MIN(row->count, last + 1);
}

void tw_summary_tidy(struct tw_summary *summary, uint64_t grain, uint32_t max_items)
{
    summary->grain = grain;
    for (uint32_t i = 0; i < summary->row_count; i++) {
        struct tw_row *row = &summary->rows[i];
        if (!is_sorted(row)) {
            g_qsort_with_data(row->items, (gint)row->count, sizeof *row->items, by_start, NULL);
        }
        merge_again(row, summary->first_row + i, grain);
        if (row->count > max_items) {
            merge_again(row, summary->first_row + i, UINT64_MAX);
        }
    }
}
