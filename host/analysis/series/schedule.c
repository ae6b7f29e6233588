/* Samples from the schedule: jobs, and the load of threads, interrupts and CPUs. */
#include "analysis/series/gather.h"

static const enum tw_measure job_measures[] = {TW_MEASURE_RESPONSE, TW_MEASURE_EXECUTION, TW_MEASURE_READY,
                                               TW_MEASURE_PERIOD};

struct jobs {
    struct tw_series_set *set;
    struct tw_series *(*threads)[G_N_ELEMENTS(job_measures)]; /* by track */
};

static void add_job(void *context, const struct tw_job *job)
{
    const struct jobs *jobs = context;
    struct tw_series **series = jobs->threads[job->thread];
    const struct tw_track *thread = &jobs->set->sheet.tracks[job->thread];
    const int64_t values[] = {job->end_ns - job->start_ns, job->execution_ns,
                              job->has_ready_time ? job->running_ns - job->start_ns : -1, job->period_ns};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        if (series[i] == NULL) {
            series[i] = tw_gather_series(jobs->set, TW_OF_THREAD, job_measures[i], thread->name, thread->run);
        }
        struct tw_spot spot = {job->start_ns, job->end_ns, job->thread, 0};
        if (job_measures[i] ==
            TW_MEASURE_RESPONSE) { /* without its wakeup, a job counts from its first run */
            series[i]->is_lower_bound |= !job->has_ready_time;
        } else if (job_measures[i] == TW_MEASURE_PERIOD) {
            spot = (struct tw_spot){job->start_ns - job->period_ns, job->start_ns, job->thread, 0};
        }
        if (values[i] >= 0) {
            tw_gather_add(jobs->set, series[i], (double)values[i], 1, spot);
        }
    }
}

static void note_span(void *last, const struct tw_span_item *span)
{
    *(struct tw_span_item *)last = *span;
}

/* A thread that is still in a job at the end, as in a deadlock, has been for at least its last state. */
static void add_unended_job(const struct jobs *jobs, tw_id states)
{
    struct tw_sheet *sheet = &jobs->set->sheet;
    tw_id thread = sheet->tracks[states].parent;
    int64_t end_ns = tw_sheet_period(sheet, sheet->tracks[states].run).end_ns;
    struct tw_query at_end = {sheet->query.snapshot, end_ns - 1, end_ns, sheet->query.cancel};
    struct tw_span_item last = {0};
    sheet->ok = sheet->ok && tw_query_spans(&at_end, states, 0, 0, note_span, &last, sheet->err);
    enum tw_state state = tw_state_of(tw_sheet_code(sheet, last.label));
    bool is_in_job = state != TW_STATE_UNKNOWN && state != TW_STATE_BLOCKED && state < TW_STATE_SLEEPING;
    if (is_in_job && jobs->threads[thread][0] != NULL) {
        tw_gather_unended(jobs->set, jobs->threads[thread][0],
                          (struct tw_spot){last.start_ns, last.end_ns, thread, 0});
    }
}

static void gather_jobs(struct tw_series_set *set)
{
    struct tw_sheet *sheet = &set->sheet;
    struct jobs jobs = {set, g_malloc0_n(sheet->track_count + 1, sizeof *jobs.threads)};
    uint64_t left_out;
    sheet->ok = sheet->ok && tw_query_jobs(&sheet->query, add_job, &jobs, &left_out, sheet->err);
    for (tw_id id = 1; id <= sheet->track_count; id++) {
        if (sheet->tracks[id].role == TW_AS_THREAD_STATE) {
            add_unended_job(&jobs, id);
        }
    }
    g_free(jobs.threads);
}

/* ---- Load ---- */

/* Of one series in one run. */
struct share {
    struct tw_series *series;
    tw_id track;
    const json_t *known; /* of a core of that run */
    int64_t ns[TW_SHARE_SAMPLES];
};

struct loads {
    struct tw_series_set *set;
    GPtrArray *shares;
    GHashTable *by_key; /* from "SERIES RUN" */
    GHashTable *cores;  /* the table's rows, from "RUN TRACK" */
};

static json_int_t integer(const json_t *row, const char *key)
{
    return json_integer_value(json_object_get(row, key));
}

static char *core_key(const json_t *row, const char *track_key)
{
    return g_strdup_printf("%lld %lld", integer(row, "run"), integer(row, track_key));
}

/* Credit the buckets, which may be NULL, to the thing that `row` names. */
static void credit(struct loads *loads, enum tw_series_kind kind, const json_t *row, const json_t *core,
                   const json_t *buckets)
{
    const char *name = json_string_value(json_object_get(row, "name"));
    tw_id run = (tw_id)integer(row, "run");
    struct tw_series *series =
        tw_gather_series(loads->set, kind, TW_MEASURE_LOAD, name != NULL ? name : "interrupts", run);
    g_autofree char *key = g_strdup_printf("%p %u", (void *)series, run);
    struct share *share = g_hash_table_lookup(loads->by_key, key);
    if (share == NULL) {
        share = g_new(struct share, 1);
        *share = (struct share){series, (tw_id)integer(row, "track"),
                                .known = json_object_get(core, "known_buckets")};
        g_ptr_array_add(loads->shares, share);
        g_hash_table_insert(loads->by_key, g_steal_pointer(&key), share);
    }
    for (size_t i = 0; i < MIN(json_array_size(buckets), TW_SHARE_SAMPLES); i++) {
        share->ns[i] += json_integer_value(json_array_get(buckets, i));
    }
}

static void credit_list(struct loads *loads, enum tw_series_kind kind, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *row = json_array_get(list, i);
        g_autofree char *key = core_key(row, "core_track");
        const json_t *core = g_hash_table_lookup(loads->cores, key);
        const json_t *buckets = json_object_get(row, "buckets");
        bool is_idle = json_is_true(json_object_get(row, "idle"));
        credit(loads, TW_OF_CPU, core, core, is_idle ? NULL : buckets);
        if (!is_idle) {
            credit(loads, kind, row, core, buckets);
        }
    }
}

static void gather_loads(struct tw_series_set *set)
{
    struct tw_sheet *sheet = &set->sheet;
    json_auto_t *table = sheet->ok ? tw_report_load(&sheet->query, TW_SHARE_SAMPLES, sheet->err) : NULL;
    sheet->ok = table != NULL;
    g_autoptr(GPtrArray) shares = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) cores = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct loads loads = {set, shares, by_key, cores};
    const json_t *list = json_object_get(table, "cores");
    for (size_t i = 0; i < json_array_size(list); i++) {
        g_hash_table_insert(cores, core_key(json_array_get(list, i), "track"), json_array_get(list, i));
    }
    credit_list(&loads, TW_OF_THREAD, json_object_get(table, "threads"));
    credit_list(&loads, TW_OF_INTERRUPT, json_object_get(table, "interrupts"));

    int64_t bucket_ns = integer(table, "bucket_ns");
    for (guint k = 0; k < shares->len; k++) {
        const struct share *share = shares->pdata[k];
        for (size_t i = 0; i < MIN(json_array_size(share->known), TW_SHARE_SAMPLES); i++) {
            double known = (double)json_integer_value(json_array_get(share->known, i));
            int64_t start = integer(table, "start_ns") + (int64_t)i * bucket_ns;
            if (known > 0) {
                tw_gather_add(set, share->series, 100 * (double)share->ns[i] / known, known,
                              (struct tw_spot){start, start + bucket_ns, share->track, 0});
            }
        }
    }
}

void tw_gather_schedule(struct tw_series_set *set)
{
    bool wants_jobs = false;
    for (size_t i = 0; i < G_N_ELEMENTS(job_measures); i++) {
        wants_jobs |= tw_gather_wants(set, TW_OF_THREAD, job_measures[i]);
    }
    if (wants_jobs) {
        gather_jobs(set);
    }
    if (tw_gather_wants(set, TW_OF_THREAD, TW_MEASURE_LOAD) ||
        tw_gather_wants(set, TW_OF_CPU, TW_MEASURE_LOAD) ||
        tw_gather_wants(set, TW_OF_INTERRUPT, TW_MEASURE_LOAD)) {
        gather_loads(set);
    }
}
