#include "support.h"

#include <glib/gstdio.h>

char *temporary_file(void)
{
    char *path = NULL;
    assert_true(g_close(g_file_open_tmp("tracewire-test-XXXXXX.twt", &path, NULL), NULL));
    return path;
}

void remove_file(char *path)
{
    assert_int_equal(g_unlink(path), 0);
    g_free(path);
}

GByteArray *read_file(const char *path)
{
    char *bytes = NULL;
    gsize size = 0;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return g_byte_array_new_take((guint8 *)bytes, size);
}

void write_file(const char *path, const uint8_t *bytes, size_t size)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static struct subject subject_of(struct tw_trace *trace)
{
    return (struct subject){trace, tw_trace_sink(trace), tw_trace_snapshot(trace)};
}

struct subject subject_create(const char *path)
{
    struct tw_trace *trace = NULL;
    SUCCEEDS((trace = tw_trace_create(path, true, &err)) != NULL);
    return subject_of(trace);
}

struct subject subject_open(const char *path)
{
    struct tw_trace *trace = NULL;
    SUCCEEDS((trace = tw_trace_open(path, &err)) != NULL);
    return subject_of(trace);
}

void subject_publish(struct subject *subject)
{
    SUCCEEDS(tw_trace_publish(subject->trace, &err));
    tw_snapshot_release(subject->snapshot);
    subject->snapshot = tw_trace_snapshot(subject->trace);
}

void subject_finish(struct subject *subject)
{
    SUCCEEDS(tw_trace_finish(subject->trace, &err));
    subject_publish(subject);
}

void subject_close(struct subject *subject)
{
    tw_snapshot_release(subject->snapshot);
    tw_trace_close(subject->trace);
}

struct tw_overview overview_of(const struct tw_snapshot *snapshot)
{
    struct tw_overview overview;
    tw_query_overview(snapshot, &overview);
    return overview;
}

struct tw_query whole(const struct tw_snapshot *snapshot)
{
    return (struct tw_query){snapshot, INT64_MIN, INT64_MAX, NULL};
}

struct seen_event see_event(int64_t ns, const struct tw_event *event)
{
    uint64_t hash = event->args_size;
    for (uint32_t i = 0; i < event->args_size; i++) {
        hash = hash * 1000003 + event->args[i];
    }
    return (struct seen_event){ns, event->time, hash, event->track, event->site, event->kind};
}

bool same_event(const struct seen_event *a, const struct seen_event *b)
{
    return a->tick == b->tick && a->args_hash == b->args_hash && a->track == b->track && a->site == b->site &&
           a->kind == b->kind;
}

static void keep_span(void *array, const struct tw_span_item *item)
{
    g_array_append_vals(array, item, 1);
}

GArray *spans_of(struct tw_query query, tw_id track, uint32_t depth, int64_t resolution_ns)
{
    GArray *items = g_array_new(false, false, sizeof(struct tw_span_item));
    SUCCEEDS(tw_query_spans(&query, track, depth, resolution_ns, keep_span, items, &err));
    return items;
}

static void keep_sample(void *array, const struct tw_counter_item *item)
{
    g_array_append_vals(array, item, 1);
}

GArray *samples_of(struct tw_query query, tw_id track, int64_t resolution_ns)
{
    GArray *items = g_array_new(false, false, sizeof(struct tw_counter_item));
    SUCCEEDS(tw_query_counter(&query, track, resolution_ns, keep_sample, items, &err));
    return items;
}

static void keep_mark(void *array, const struct tw_mark_item *item)
{
    g_array_append_vals(array, item, 1);
}

GArray *marks_of(struct tw_query query, tw_id track, int64_t resolution_ns)
{
    GArray *items = g_array_new(false, false, sizeof(struct tw_mark_item));
    SUCCEEDS(tw_query_marks(&query, track, resolution_ns, keep_mark, items, &err));
    return items;
}

static void keep_gap(void *array, const struct tw_gap_item *item)
{
    g_array_append_vals(array, item, 1);
}

GArray *gaps_of(struct tw_query query, tw_id run, int64_t resolution_ns)
{
    GArray *items = g_array_new(false, false, sizeof(struct tw_gap_item));
    SUCCEEDS(tw_query_gaps(&query, run, resolution_ns, keep_gap, items, &err));
    return items;
}

static bool keep_event(void *array, const struct tw_event_item *item)
{
    struct seen_event event = see_event(item->time_ns, &item->event);
    g_array_append_val(array, event);
    return true;
}

GArray *events_of(struct tw_query query, struct tw_event_filter filter)
{
    GArray *items = g_array_new(false, false, sizeof(struct seen_event));
    SUCCEEDS(tw_query_events(&query, &filter, keep_event, items, &err));
    return items;
}

GArray *stats_of(struct tw_query query, bool exact)
{
    g_autofree struct tw_stats_row *rows = NULL;
    size_t count = 0;
    SUCCEEDS(tw_query_stats(&query, exact, &rows, &count, &err));
    return g_array_append_vals(g_array_new(false, false, sizeof *rows), rows, (guint)count);
}

static void keep_detail(void *context, const struct tw_span_detail *detail)
{
    struct seen_detail *seen = context;
    assert_false(seen->found);
    *seen = (struct seen_detail){true, detail->end != NULL, detail->span, detail->self_ns,
                                 .begin = see_event(0, detail->begin)};
    if (detail->end != NULL) {
        seen->end = see_event(0, detail->end);
    }
}

struct seen_detail detail_at(const struct tw_snapshot *snapshot, tw_id track, uint32_t depth, int64_t ns)
{
    struct seen_detail seen = {0};
    struct tw_query query = {snapshot, ns, INT64_MAX, NULL};
    SUCCEEDS(tw_query_span_detail(&query, track, depth, keep_detail, &seen, &err));
    return seen;
}
