/* A summary: the items of some rows of a stream, merged to a grain. The index stores summaries, and a
 * query makes one for the row that it draws. */
#pragma once

#include "index/item.h"
#include "store/catalog.h"

/* A query's range in the ticks of one run. */
struct tw_range {
    uint64_t from;  /* the first tick in it */
    uint64_t after; /* the first tick that lies later than its start */
    uint64_t until; /* the first tick past it */
};

#define TW_RANGE_ALL ((struct tw_range){0, 0, UINT64_MAX})

/* What only touches the range's start does not overlap it, unless it has no length. */
static inline bool tw_range_overlaps(const struct tw_range *range, uint64_t start, uint64_t end)
{
    return start < range->until && (end >= range->after || start >= range->from);
}

/* Whether records with these bounds may give anything that overlaps the range. */
static inline bool tw_range_meets(const struct tw_range *range, const struct tw_bounds *bounds)
{
    return bounds->reach < range->until && bounds->last >= range->from;
}

struct tw_row {
    struct tw_item *items;
    uint32_t count, capacity;
};

/* One that is all zero has no rows. */
struct tw_summary {
    uint32_t first_row, row_count;
    uint64_t grain;
    struct tw_range range; /* what does not overlap it is left out */
    struct tw_row *rows;
};

struct tw_summary tw_summary_new(uint32_t first_row, uint32_t row_count, uint64_t grain,
                                 struct tw_range range);
void tw_summary_clear(struct tw_summary *summary);

/* Empty it, and keep the memory of its first `row_count` rows. */
void tw_summary_restart(struct tw_summary *summary, uint32_t row_count, uint64_t grain);

void tw__row_append(struct tw_row *row, struct tw_item item);

/* An item of a row that the summary does not have is left out. */
static inline __attribute__((always_inline)) void tw_summary_add(struct tw_summary *summary, uint32_t number,
                                                                 const struct tw_item *item)
{
    if (number - summary->first_row >= summary->row_count ||
        !tw_range_overlaps(&summary->range, item->start, item->end)) {
        return;
    }
    struct tw_row *row = &summary->rows[number - summary->first_row];
    if (row->count == 0 || !tw_item_absorb(number, &row->items[row->count - 1], item, summary->grain)) {
        tw__row_append(row, *item);
    }
}

/* A tw_span_handler. */
static inline __attribute__((always_inline)) void tw_summary_add_span(void *summary,
                                                                      const struct tw_span *span)
{
    if (span->depth >= TW_MAX_DEPTH) {
        __builtin_unreachable(); /* tells the compiler that the row is one of spans */
    }
    struct tw_item item = tw_span_item_of(span);
    tw_summary_add(summary, TW_ROW_SPANS + span->depth, &item);
}

/* Whether a record of this kind is an item by itself, and so no part of a span. */
static inline bool tw_is_point(unsigned kind)
{
    return kind == TW_EVENT_MESSAGE || kind == TW_EVENT_INSTANT || kind == TW_EVENT_COUNTER ||
           kind == TW_RECORD_GAP;
}

void tw_summary_add_point(struct tw_summary *summary, const struct tw_catalog *catalog,
                          struct tw_record record);

/* Add the spans that end in the block, and its marks, samples and gaps. False if it is malformed. */
bool tw_summary_add_block(struct tw_summary *summary, const struct tw_catalog *catalog,
                          const struct tw_block *block);

/* Put each row in time order, and merge it to a grain that is no finer than it was. Late data can leave a row
 * with any number of items that overlap and are too long to merge: one with more than `max_items` becomes a
 * single item. */
void tw_summary_tidy(struct tw_summary *summary, uint64_t grain, uint32_t max_items);
