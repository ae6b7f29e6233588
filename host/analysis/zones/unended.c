#include "analysis/zones/unended.h"

#include "analysis/zones/executor.h"
#include "store/clock.h"

int64_t tw_ragged_ns(const struct tw_run_info *run)
{
    return MIN(tw_clock_duration(run->run.ticks_per_second, run->tally.ragged_ticks),
               run->end_ns - run->start_ns);
}

static void note_break(void *context, const struct tw_gap_item *gap)
{
    int64_t *until_ns = context;
    *until_ns = MIN(*until_ns, gap->start_ns);
}

int64_t tw_heard_until(struct tw_sheet *sheet, tw_id run)
{
    struct tw_run_info info;
    if (!tw_query_run(sheet->query.snapshot, run, &info)) {
        return sheet->query.start_ns;
    }
    int64_t until_ns = info.end_ns - tw_ragged_ns(&info);
    struct tw_query rest = {sheet->query.snapshot, until_ns, info.end_ns + 1, sheet->query.cancel};
    sheet->ok = sheet->ok && tw_query_gaps(&rest, run, 0, note_break, &until_ns, sheet->err);
    return until_ns;
}

static void keep_span(void *kept, const struct tw_span_item *span)
{
    *(struct tw_span_item *)kept = *span;
}

/* Where the scheduler is traced, only a thread that was deleted has no state. */
static bool has_gone(struct tw_sheet *sheet, const struct tw_query *last, tw_id track)
{
    tw_id states = tw_sheet_child(sheet, tw_executor_of(sheet, track), TW_AS_THREAD_STATE);
    struct tw_span_item span = {0};
    sheet->ok = sheet->ok && tw_query_spans(last, states, 0, 0, keep_span, &span, sheet->err);
    return states != 0 && span.count == 0;
}

void tw_sheet_unended(struct tw_sheet *sheet, tw_unended_visitor *visit, void *context)
{
    struct tw_overview overview;
    tw_query_overview(sheet->query.snapshot, &overview);
    g_autoptr(GHashTable) scheduled = g_hash_table_new(NULL, NULL); /* runs */
    for (tw_id id = 1; id <= sheet->track_count; id++) {
        if (sheet->tracks[id].kind == TW_TRACK_CPU) {
            g_hash_table_add(scheduled, GUINT_TO_POINTER(sheet->tracks[id].run));
        }
    }
    tw_id run = 0;
    int64_t until_ns = 0;
    for (tw_id id = 1; (overview.incomplete_spans > 0 || overview.growing) && id <= sheet->track_count;
         id++) {
        const struct tw_track *track = &sheet->tracks[id];
        if (track->run == 0 || (track->kind != TW_TRACK_THREAD && track->kind != TW_TRACK_INTERRUPT)) {
            continue;
        }
        until_ns = track->run != run ? tw_heard_until(sheet, run = track->run) : until_ns;
        struct tw_query last = {sheet->query.snapshot, until_ns - 1, until_ns, sheet->query.cancel};
        for (uint32_t depth = 0; sheet->ok; depth++) {
            struct tw_span_item span = {.state = TW_SPAN_COMPLETE};
            sheet->ok = tw_query_spans(&last, id, depth, 0, keep_span, &span, sheet->err);
            if (span.state == TW_SPAN_COMPLETE || span.end_ns < until_ns ||
                (depth == 0 && g_hash_table_contains(scheduled, GUINT_TO_POINTER(run)) &&
                 has_gone(sheet, &last, id))) {
                break;
            }
            if (span.start_ns >= sheet->query.start_ns && span.start_ns < sheet->query.end_ns) {
                visit(context, span.label,
                      &(struct tw_sample){until_ns - span.start_ns, span.start_ns, until_ns, id, depth});
            }
        }
    }
}
