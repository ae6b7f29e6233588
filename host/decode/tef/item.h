/* What is sorted: an event or a span, with its names reduced to numbers. */
#pragma once

#include "base/sorter.h"
#include "decode/tef/job.h"
#include "model/exported.h"
#include "model/value.h"

enum tw_tef_kind {
    TW_TEF_BEGIN, /* these two are not paired yet */
    TW_TEF_END,
    TW_TEF_SPAN,
    TW_TEF_UNENDED, /* a span whose `end` is only as far as it is drawn */
    TW_TEF_STRAY_END,
    TW_TEF_INSTANT,
    TW_TEF_MESSAGE,
    TW_TEF_FLOW,
    TW_TEF_SAMPLE, /* its one argument is the value */
    TW_TEF_GAUGE,  /* zephelin.h; `label` says which */
};

struct tw_tef_item {
    enum tw_tef_kind kind;
    uint32_t row;    /* rows.h */
    uint64_t family; /* what joins async events; 0 on a thread. Only spans of one family nest */
    int64_t start, end;
    uint64_t offset;
    uint32_t label; /* labels.h */
    struct tw_value_reader args;

    /* Of the end event, if the span was paired; else zero. */
    uint64_t end_offset;
    uint32_t end_label;
    struct tw_value_reader end_args;

    /* Of a span of an export (exported.h); else zero. */
    enum tw_span_kind span_kind;
    enum tw_flaw flaw;
    uint32_t thread; /* the row of the one that runs */
};

/* Items come back by `group`, then by their start, then by `rank`. */
void tw_tef_item_add(struct tw_sorter *sorter, uint64_t group, int64_t rank, const struct tw_tef_item *item);

/* As tw_sorter_next. */
bool tw_tef_item_next(struct tw_sorter *sorter, struct tw_tef_item *item);

/* Copy arguments that must outlast the sorter's next item, and count them in `*held`; past the limit the job
 * fails. */
struct tw_value_reader tw_tef_hold(struct tw_tef_job *job, size_t *held, uint64_t offset,
                                   struct tw_value_reader args);
void tw_tef_release(size_t *held, struct tw_value_reader args);
