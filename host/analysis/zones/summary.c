#include "analysis/zones/summary.h"

#include "analysis/kernel/sheet.h"
#include "analysis/percentile.h"
#include "index/snapshot.h"
#include "store/clock.h"

#define MAX_KEPT (1u << 18)
#define MAX_SCANNED_EVENTS 2000000
#define BUCKETS 1024 /* of tw_bucket_of */

struct tw_sample tw_sample_of(const struct tw_instance *instance, int64_t ns)
{
    return (struct tw_sample){ns, instance->start_ns, instance->end_ns, instance->track, instance->depth};
}

json_t *tw_report_sample(const struct tw_sample *sample)
{
    json_t *out = json_object();
    tw_row_int(out, "track", sample->track);
    tw_row_int(out, "depth", sample->depth);
    tw_row_int(out, "start_ns", sample->start_ns);
    tw_row_int(out, "end_ns", sample->end_ns);
    tw_row_int(out, "duration_ns", sample->ns);
    return out;
}

struct tally {
    struct tw_digest *digest;
    uint64_t buckets[BUCKETS]; /* by nanoseconds */
    GArray *kept;
};

static bool add_instance(void *context, const struct tw_instance *instance)
{
    struct tally *tally = context;
    struct tw_sample sample = tw_sample_of(instance, instance->total_ns);
    if (tally->digest->count++ == 0 || sample.ns > tally->digest->slowest.ns) {
        tally->digest->slowest = sample;
    }
    tally->buckets[tw_bucket_of((uint64_t)MAX(sample.ns, 0))]++;
    if (tally->kept->len < MAX_KEPT) {
        g_array_append_val(tally->kept, sample);
    }
    return true;
}

static void add_entry(const struct tw_snapshot *snapshot, struct tally *tally,
                      const struct tw_durations_entry *entry)
{
    struct tw_digest *digest = tally->digest;
    struct tw_track_info info;
    digest->left_out += entry->incomplete;
    if (entry->count == 0 || !tw_query_track(snapshot, entry->slowest.track, &info)) {
        return;
    }
    int64_t max_ns = tw_clock_duration(entry->ticks_per_second, entry->max);
    if (digest->count == 0 || max_ns > digest->slowest.ns) {
        digest->slowest =
            (struct tw_sample){max_ns, tw_query_time(snapshot, info.track.run, entry->slowest.start),
                               tw_query_time(snapshot, info.track.run, entry->slowest.start + entry->max),
                               entry->slowest.track, entry->slowest.depth};
    }
    digest->count += entry->count;
    for (uint32_t i = 0; i < entry->bucket_count; i++) {
        uint64_t low = tw_bucket_low(entry->first_bucket + i);
        uint64_t middle = low + (tw_bucket_high(entry->first_bucket + i) - low) / 2;
        int64_t ns = tw_clock_duration(entry->ticks_per_second, CLAMP(middle, entry->min, entry->max));
        tally->buckets[tw_bucket_of((uint64_t)ns)] += tw_durations_bucket(entry, i);
    }
}

static void read_index(const struct tw_snapshot *snapshot, const struct tw_subject *subject,
                       struct tally *tally)
{
    static const unsigned kinds[] = {TW_EVENT_ZONE_BEGIN, TW_EVENT_IRQ_ENTER, TW_EVENT_FRAME};
    for (uint32_t i = 0; i < snapshot->durations.count; i++) {
        const struct tw_durations_entry *entry = tw_table_get(&snapshot->durations, i);
        if (entry->kind == kinds[subject->kind] && tw_subject_has(subject, entry->site)) {
            add_entry(snapshot, tally, entry);
        }
    }
}

static int64_t estimate(const struct tally *tally, unsigned percent)
{
    uint32_t bucket = 0;
    for (uint64_t seen = tally->buckets[0], rank = tw_nearest_rank(tally->digest->count, percent);
         seen < rank && bucket + 1 < BUCKETS;) {
        seen += tally->buckets[++bucket];
    }
    uint64_t low = tw_bucket_low(bucket);
    return MIN((int64_t)(low + (tw_bucket_high(bucket) - low) / 2), tally->digest->slowest.ns);
}

static int by_duration(const void *a, const void *b)
{
    const struct tw_sample *first = a;
    const struct tw_sample *second = b;
    return (first->ns > second->ns) - (first->ns < second->ns);
}

static bool approach_median(void *context, const struct tw_instance *instance)
{
    struct tw_digest *digest = context;
    int64_t distance = ABS(instance->total_ns - digest->median_ns);
    if (distance < ABS(digest->median.ns - digest->median_ns)) {
        digest->median = tw_sample_of(instance, instance->total_ns);
    }
    return distance > digest->median_ns / 15;
}

bool tw_query_digest(const struct tw_query *query, const struct tw_subject *subject, bool finds_median,
                     struct tw_digest *out, struct tw_error *err)
{
    struct tw_overview overview;
    tw_query_overview(query->snapshot, &overview);
    g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(struct tw_sample));
    struct tally tally = {out, .kept = kept};
    *out = (struct tw_digest){0};
    if (subject->kind < TW_SUBJECT_JOB && subject->runs == NULL && overview.events > MAX_SCANNED_EVENTS &&
        query->start_ns <= overview.start_ns && query->end_ns > overview.end_ns) {
        read_index(query->snapshot, subject, &tally);
    } else if (!tw_query_instances(query, subject, 0, add_instance, &tally, &out->left_out, err)) {
        return false;
    }
    out->is_exact = kept->len == out->count;
    if (out->count == 0) {
        return true;
    }
    if (out->is_exact) {
        g_array_sort(kept, by_duration);
        out->median = g_array_index(kept, struct tw_sample, tw_nearest_rank(out->count, 50) - 1);
        out->median_ns = out->median.ns;
        out->p90_ns = g_array_index(kept, struct tw_sample, tw_nearest_rank(out->count, 90) - 1).ns;
        for (guint i = kept->len, taken = 0; i-- > 0 && taken < TW_RUNNERS_UP;) {
            const struct tw_sample *sample = &g_array_index(kept, struct tw_sample, i);
            if (memcmp(sample, &out->slowest, sizeof *sample) != 0) {
                out->runners_up[taken++] = *sample;
            }
        }
        return true;
    }
    out->median_ns = estimate(&tally, 50);
    out->p90_ns = estimate(&tally, 90);
    out->median = out->slowest;
    return !finds_median || tw_query_instances(query, subject, 0, approach_median, out, NULL, err);
}
