/* What to draw: the items of some rows over one range. They go out as doubles, which a browser uses in
 * place, where JSON would cost it more to parse than to draw. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "model/kernel.h"
#include "server/routes.h"
#include "server/sample_row.h"

enum {
    MAX_ROWS = 256,
    MAX_COLUMNS = 16384,
    MAX_NUMBERS = 8 << 20,
};

#define COARSEST_NS (INT64_MAX / 4)

struct timeline {
    struct tw_request *request;
    int64_t resolution_ns;
    json_t *sites;       /* the names of the sites that the spans refer to, by id */
    json_t *states;      /* what those of a kernel's states mean */
    bool has_states;     /* the current row is a thread's states, or an object's */
    bool name_sites;     /* the labels of the current row are sites */
    tw_id last_site;     /* saves a look-up for each span of a long series */
    uint64_t item_count; /* of the current row */
    int64_t first_sample_ns;
};

static double from_origin(const struct timeline *timeline, int64_t ns)
{
    return (double)(int64_t)((uint64_t)ns - (uint64_t)timeline->request->origin_ns);
}

static void add_item(struct timeline *timeline, const double *numbers, size_t count)
{
    g_array_append_vals(timeline->request->numbers, numbers, count);
    timeline->item_count++;
}

static void explain_state(struct timeline *timeline, const char *key, uint32_t code)
{
    static const char *const names[TW_STATE_COUNT] = {
        NULL,         "running",  "running",   "ready", "preempted", "blocked",
        "contending", "sleeping", "suspended", "held",  "shared",    "handling",
    };
    if (tw_state_of(code) != TW_STATE_UNKNOWN) {
        json_object_set_new(timeline->states, key,
                            json_pack("{ss sI}", "state", names[tw_state_of(code)], "track",
                                      (json_int_t)tw_state_other(code)));
    }
}

static void name_site(struct timeline *timeline, tw_id id)
{
    char key[16];
    g_snprintf(key, sizeof key, "%" PRIu32, id);
    const struct tw_site *site = tw_query_site(timeline->request->query.snapshot, id);
    if (site != NULL && json_object_get(timeline->sites, key) == NULL) {
        json_object_set_new(timeline->sites, key, tw_request_string(site->name));
        if (timeline->has_states) {
            explain_state(timeline, key, site->line);
        }
    }
    timeline->last_site = id;
}

static void add_span(void *context, const struct tw_span_item *item)
{
    struct timeline *timeline = context;
    if (timeline->name_sites && item->label != timeline->last_site) {
        name_site(timeline, item->label);
    }
    const double numbers[] = {
        from_origin(timeline, item->start_ns),
        from_origin(timeline, item->end_ns),
        (double)item->count,
        (double)item->busy_ns,
        from_origin(timeline, item->longest_start_ns),
        (double)item->longest_ns,
        item->label,
        item->state,
    };
    add_item(timeline, numbers, G_N_ELEMENTS(numbers));
}

static void add_sample(void *context, const struct tw_counter_item *item)
{
    struct timeline *timeline = context;
    if (timeline->item_count == 0) {
        timeline->first_sample_ns = item->end_ns;
    }
    const double numbers[] = {
        from_origin(context, item->start_ns),
        from_origin(context, item->end_ns),
        (double)item->count,
        item->min,
        item->max,
        item->last,
        INFINITY, /* see note_gap */
    };
    add_item(context, numbers, G_N_ELEMENTS(numbers));
}

enum {
    SAMPLE_END = 1,
    SAMPLE_NEXT_GAP = 6,
    SAMPLE_SIZE,
};

/* The samples that have no gap after them yet. */
struct samples {
    const struct timeline *timeline;
    double *at, *end;
};

static void note_gap(void *context, const struct tw_gap_item *gap)
{
    struct samples *samples = context;
    double start = from_origin(samples->timeline, gap->start_ns);
    double end = from_origin(samples->timeline, gap->end_ns);
    for (; samples->at < samples->end && samples->at[SAMPLE_END] < end; samples->at += SAMPLE_SIZE) {
        samples->at[SAMPLE_NEXT_GAP] = MAX(start, samples->at[SAMPLE_END]);
    }
}

/* A value is known to hold only until the next gap. For the first sample, that may lie before the range. */
static bool add_counter(struct timeline *timeline, tw_id track, tw_id run)
{
    struct tw_request *request = timeline->request;
    size_t first = request->numbers->len;
    if (!tw_query_counter(&request->query, track, timeline->resolution_ns, add_sample, timeline,
                          &request->err)) {
        return false;
    }
    if (timeline->item_count == 0) {
        return true;
    }
    double *numbers = &g_array_index(request->numbers, double, 0);
    struct samples samples = {timeline, numbers + first, numbers + request->numbers->len};
    struct tw_query before = request->query;
    before.start_ns = timeline->first_sample_ns;
    before.end_ns = request->query.start_ns;
    return (before.start_ns >= before.end_ns ||
            tw_query_gaps(&before, run, COARSEST_NS, note_gap, &samples, &request->err)) &&
           tw_query_gaps(&request->query, run, timeline->resolution_ns, note_gap, &samples, &request->err);
}

static void add_mark(void *context, const struct tw_mark_item *item)
{
    const double numbers[] = {
        from_origin(context, item->start_ns),
        from_origin(context, item->end_ns),
        (double)item->count,
        item->level,
    };
    add_item(context, numbers, G_N_ELEMENTS(numbers));
}

static void add_sampled(void *context, const struct tw_sample_column *column)
{
    name_site(context, column->site);
    const double numbers[] = {
        from_origin(context, column->start_ns),
        from_origin(context, column->end_ns),
        (double)column->count,
        column->site,
    };
    add_item(context, numbers, G_N_ELEMENTS(numbers));
}

static void add_gap(void *context, const struct tw_gap_item *item)
{
    const double numbers[] = {
        from_origin(context, item->start_ns),
        from_origin(context, item->end_ns),
        (double)item->count,
        (double)item->lost,
        (double)item->offset,
        item->cause,
    };
    add_item(context, numbers, G_N_ELEMENTS(numbers));
}

static bool parse_id(const char *text, uint32_t *out)
{
    guint64 number = 0;
    bool parsed = g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &number, NULL);
    *out = (uint32_t)number;
    return parsed;
}

/* A row is spans.TRACK.DEPTH, counter.TRACK, marks.TRACK, samples.TRACK or gaps.RUN. */
static bool add_row(struct timeline *timeline, const char *row)
{
    const struct tw_query *query = &timeline->request->query;
    struct tw_error *err = &timeline->request->err;
    int64_t resolution_ns = timeline->resolution_ns;

    g_auto(GStrv) parts = g_strsplit(row, ".", 4);
    unsigned count = g_strv_length(parts);
    uint32_t id = 0, depth = 0;
    struct tw_run_info run;
    struct tw_track_info track;
    bool has_id = count >= 2 && parse_id(parts[1], &id);
    bool is_track = has_id && tw_query_track(query->snapshot, id, &track);

    if (is_track && count == 3 && strcmp(parts[0], "spans") == 0 && parse_id(parts[2], &depth)) {
        timeline->name_sites = track.track.kind != TW_TRACK_CPU;
        timeline->has_states = track.track.role == TW_AS_THREAD_STATE || track.track.role == TW_AS_MUTEX;
        return depth >= track.depth_count ||
               tw_query_spans(query, id, depth, resolution_ns, add_span, timeline, err);
    }
    if (is_track && count == 2 && strcmp(parts[0], "counter") == 0) {
        return add_counter(timeline, id, track.track.run);
    }
    if (is_track && count == 2 && strcmp(parts[0], "marks") == 0) {
        return tw_query_marks(query, id, resolution_ns, add_mark, timeline, err);
    }
    if (is_track && count == 2 && strcmp(parts[0], "samples") == 0) {
        timeline->has_states = false;
        return tw_sample_row(query, id, resolution_ns, add_sampled, timeline, err);
    }
    if (has_id && count == 2 && strcmp(parts[0], "gaps") == 0 && tw_query_run(query->snapshot, id, &run)) {
        return tw_query_gaps(query, id, resolution_ns, add_gap, timeline, err);
    }
    return tw_fail(err, TW_ERR_USAGE,
                   "the trace has no row '%.40s'; rows are spans.TRACK.DEPTH, counter.TRACK, marks.TRACK, "
                   "samples.TRACK and gaps.RUN",
                   row);
}

static bool add_rows(struct timeline *timeline, json_t *counts)
{
    struct tw_request *request = timeline->request;
    g_auto(GStrv) rows = g_strsplit(tw_request_text(request, "rows"), ",", MAX_ROWS + 1);
    if (g_strv_length(rows) > MAX_ROWS) {
        return tw_fail(&request->err, TW_ERR_USAGE, "ask for at most %d rows at a time", MAX_ROWS);
    }
    for (char **row = rows; *row != NULL; row++) {
        timeline->item_count = 0;
        if (!add_row(timeline, *row)) {
            return false;
        }
        if (request->numbers->len > MAX_NUMBERS) {
            return tw_fail(&request->err, TW_ERR_USAGE,
                           "the answer would pass %d MiB; ask for fewer rows or a coarser resolution",
                           (int)(MAX_NUMBERS * sizeof(double) >> 20));
        }
        json_array_append_new(counts, json_integer((json_int_t)timeline->item_count));
    }
    return true;
}

bool tw_route_timeline(struct tw_request *request)
{
    struct timeline timeline = {.request = request, .resolution_ns = 1};
    if (!tw_request_require(request, "start_ns") || !tw_request_require(request, "end_ns") ||
        !tw_request_require(request, "resolution_ns") || !tw_request_require(request, "rows") ||
        !tw_request_range(request) ||
        !tw_request_integer(request, "resolution_ns", 1, COARSEST_NS, &timeline.resolution_ns)) {
        return false;
    }
    uint64_t width_ns = (uint64_t)request->query.end_ns - (uint64_t)request->query.start_ns;
    if (width_ns / (uint64_t)timeline.resolution_ns > MAX_COLUMNS) {
        return tw_fail(&request->err, TW_ERR_USAGE, "the range must be at most %d times resolution_ns",
                       MAX_COLUMNS);
    }

    json_t *counts = json_array();
    timeline.sites = json_object();
    timeline.states = json_object();
    request->json =
        json_pack("{so so so}", "counts", counts, "sites", timeline.sites, "states", timeline.states);
    request->numbers = g_array_new(false, false, sizeof(double));
    return add_rows(&timeline, counts);
}
