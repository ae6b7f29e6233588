/* What a trace holds. None of this reads the file. */
#include "analysis/query.h"
#include "index/snapshot.h"
#include "store/clock.h"

static bool is_vacant(const struct tw_run_entry *run)
{
    const struct tw_progress *progress = &run->progress;
    return progress->ended && progress->first == progress->last && progress->tally.events == 0 &&
           progress->tally.bytes == 0;
}

void tw_query_overview(const struct tw_snapshot *snapshot, struct tw_overview *out)
{
    const struct tw_catalog *catalog = &snapshot->catalog;
    struct tw_damage_counts damage = tw_damage_counts(snapshot->loader.damage);
    *out = (struct tw_overview){
        .revision = snapshot->revision + damage.changes,
        .growing = snapshot->growing,
        .truncated = snapshot->truncated,
        .file_bytes = snapshot->file_bytes,
        .gap_count = snapshot->totals.gaps + damage.gaps,
        .incomplete_spans = snapshot->totals.incomplete_spans,
        .unmatched_ends = snapshot->totals.unmatched_ends,
        .run_count = catalog->run_count,
        .track_count = catalog->tracks.count,
        .site_count = catalog->sites.count,
        .notice_count = catalog->notices.count + damage.notices,
    };
    memcpy(out->message_counts, catalog->message_counts, sizeof out->message_counts);

    bool is_first = true;
    for (tw_id id = 1; id <= catalog->run_count; id++) {
        const struct tw_run_entry *run = tw_catalog_run(catalog, id);
        if (run != NULL) {
            out->lost += run->progress.tally.lost;
            out->input_bytes += run->progress.tally.bytes;
        }
        /* A file of a rotation names the runs that were over before it began. */
        if (run != NULL && (!is_vacant(run) || (is_first && id == catalog->run_count))) {
            int64_t start_ns = tw_clock_ns(run, run->progress.first);
            int64_t end_ns = tw_clock_ns(run, run->progress.last);
            out->start_ns = is_first ? start_ns : MIN(out->start_ns, start_ns);
            out->end_ns = is_first ? end_ns : MAX(out->end_ns, end_ns);
            out->events += run->progress.tally.events;
            is_first = false;
        }
    }
}

bool tw_query_run(const struct tw_snapshot *snapshot, tw_id id, struct tw_run_info *out)
{
    const struct tw_run_entry *run = tw_catalog_run(&snapshot->catalog, id);
    if (run == NULL) {
        return false;
    }
    *out = (struct tw_run_info){
        .run = *run->run,
        .tally = run->progress.tally,
        .start_ns = tw_clock_ns(run, run->progress.first),
        .end_ns = tw_clock_ns(run, run->progress.last),
    };
    if (run->point_count > 0) {
        const struct tw_clock_point *first = run->points, *last = first + run->point_count - 1;
        out->clock_error_ns = run->error_ns;
        out->clock = last->clock;
        out->placing = last->placing;
        if (last->placing == TW_PLACED_BY_ROUND_TRIPS && last != first) {
            double own_ns = (double)(last->tick - first->tick) * 1e9 / (double)run->run->ticks_per_second;
            out->drift = own_ns / (double)((uint64_t)last->ns - (uint64_t)first->ns) - 1;
        }
    }
    return true;
}

bool tw_query_track(const struct tw_snapshot *snapshot, tw_id id, struct tw_track_info *out)
{
    const struct tw_track *track = tw_catalog_track(&snapshot->catalog, id);
    if (track == NULL) {
        return false;
    }
    const struct tw_stream_view *view = tw_table_get(&snapshot->streams, tw_track_stream(id));
    *out = (struct tw_track_info){.track = *track};
    if (view != NULL) {
        out->depth_count = view->depth_count;
        out->event_count = view->event_count;
    }
    return true;
}

const struct tw_site *tw_query_site(const struct tw_snapshot *snapshot, tw_id id)
{
    return tw_catalog_site(&snapshot->catalog, id);
}

const struct tw_notice *tw_query_notice(const struct tw_snapshot *snapshot, uint32_t index)
{
    const struct tw_table *notices = &snapshot->catalog.notices;
    return index < notices->count ? tw_table_get(notices, index)
                                  : tw_damage_notice(snapshot->loader.damage, index - notices->count);
}

const char *tw_query_document(const struct tw_snapshot *snapshot, const char *name)
{
    const struct tw_document *document = tw_catalog_document(&snapshot->catalog, name);
    return document != NULL ? document->json_text : NULL;
}

int64_t tw_query_time(const struct tw_snapshot *snapshot, tw_id run, uint64_t tick)
{
    const struct tw_run_entry *entry = tw_catalog_run(&snapshot->catalog, run);
    return entry != NULL ? tw_clock_ns(entry, tick) : 0;
}
