/* A track's spans, each whole and before those inside it.
 *
 * Formats need a span's end, and whether it has one, when they write its begin. So each block is decoded with
 * the store's own machine, and the ends of the few spans that outlast it are looked up ahead. Only one
 * block's spans are held. They come in the order of the input, which is that of their starts but for late
 * data. */
#pragma once

#include "export/job.h"
#include "model/exported.h"

struct tw_whole_span {
    enum tw_span_kind kind;
    enum tw_flaw flaw;
    uint32_t depth;
    tw_id label;                   /* its site; on a CPU, the thread's track */
    int64_t start_ns, end_ns;      /* within the range */
    uint64_t start_tick, end_tick; /* likewise; 0 for a gap */
    uint64_t ticks, nested_ticks, ticks_per_second;
    struct tw_event begin, end; /* for their arguments, which last only for the visit */
};

typedef void tw_whole_span_visitor(void *context, const struct tw_whole_span *span);

/* Visit those that meet the export's range. */
void tw_whole_spans(struct tw_export *export, tw_id track, tw_whole_span_visitor *visit, void *context);
