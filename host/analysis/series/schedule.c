/* Samples from the schedule: jobs, and the load of threads, interrupts and CPUs. */
#include "analysis/series/gather.h"

static const enum tw_measure job_measures[TW_JOB_MEASURE_COUNT] = {
    [TW_JOB_EXECUTION] = TW_MEASURE_EXECUTION,
    [TW_JOB_RESPONSE] = TW_MEASURE_RESPONSE,
    [TW_JOB_READY] = TW_MEASURE_READY,
    [TW_JOB_PERIOD] = TW_MEASURE_PERIOD,
};

struct worker {
    struct tw_series *series[TW_JOB_MEASURE_COUNT]; /* NULL until it has a job */
    int64_t last_start_ns;
    bool has_unended_job;
};

struct jobs {
    struct tw_series_set *set;
    struct worker *workers; /* by track */
};

/* What is known of a job once it has begun. */
static struct worker *begin_job(const struct jobs *jobs, const struct tw_job *job)
{
    static const enum tw_job_measure order[] = {TW_JOB_RESPONSE, TW_JOB_EXECUTION, TW_JOB_READY,
                                                TW_JOB_PERIOD};
    struct worker *worker = &jobs->workers[job->thread];
    const struct tw_track *thread = &jobs->set->sheet.tracks[job->thread];
    for (size_t i = 0; i < G_N_ELEMENTS(order) && worker->series[order[i]] == NULL; i++) {
        worker->series[order[i]] =
            tw_gather_series(jobs->set, TW_OF_THREAD, job_measures[order[i]], thread->name, thread->run);
    }
    worker->last_start_ns = job->start_ns;
    if (job->period_ns >= 0) {
        tw_gather_add(jobs->set, worker->series[TW_JOB_PERIOD], (double)job->period_ns, 1,
                      (struct tw_spot){job->start_ns - job->period_ns, job->start_ns, job->thread, 0});
    }
    return worker;
}

static void add_job(void *context, const struct tw_job *job)
{
    const struct jobs *jobs = context;
    struct tw_series **series = begin_job(jobs, job)->series;
    struct tw_spot spot = {job->start_ns, job->end_ns, job->thread, 0};

    /* Without its wakeup, a job counts from its first run. */
    series[TW_JOB_RESPONSE]->is_lower_bound |= !job->has_ready_time;
    tw_gather_add(jobs->set, series[TW_JOB_RESPONSE], (double)(job->end_ns - job->start_ns), 1, spot);
    tw_gather_add(jobs->set, series[TW_JOB_EXECUTION], (double)job->execution_ns, 1, spot);
    if (job->has_ready_time) {
        tw_gather_add(jobs->set, series[TW_JOB_READY], (double)(job->running_ns - job->start_ns), 1, spot);
    }
}

static void add_unended_job(void *context, const struct tw_job *job)
{
    const struct jobs *jobs = context;
    struct worker *worker = begin_job(jobs, job);
    struct tw_spot spot = {job->start_ns, job->end_ns, job->thread, 0};
    worker->has_unended_job = true;
    tw_gather_unended(jobs->set, worker->series[TW_JOB_RESPONSE], spot);
    tw_gather_partial(jobs->set, worker->series[TW_JOB_EXECUTION], (double)job->execution_ns, spot);
    tw_gather_partial(jobs->set, worker->series[TW_JOB_READY], (double)(job->running_ns - job->start_ns),
                      spot);
}

static void note_span(void *last, const struct tw_span_item *span)
{
    *(struct tw_span_item *)last = *span;
}

static void finish_worker(const struct jobs *jobs, const struct worker *worker, tw_id states)
{
    struct tw_sheet *sheet = &jobs->set->sheet;
    tw_id thread = sheet->tracks[states].parent;
    int64_t end_ns = tw_sheet_period(sheet, sheet->tracks[states].run).end_ns;
    struct tw_query at_end = {sheet->query.snapshot, end_ns - 1, end_ns, sheet->query.cancel};
    struct tw_span_item last = {.start_ns = INT64_MIN};
    sheet->ok = sheet->ok && tw_query_spans(&at_end, states, 0, 0, note_span, &last, sheet->err);
    tw_gather_last_period(jobs->set, worker->series[TW_JOB_PERIOD], thread, worker->last_start_ns,
                          last.start_ns);

    /* A job whose start a gap has taken has lasted for at least its last state. */
    enum tw_state state = tw_state_of(tw_sheet_code(sheet, last.label));
    bool is_in_job = state != TW_STATE_UNKNOWN && state != TW_STATE_BLOCKED && state < TW_STATE_SLEEPING;
    if (is_in_job && !worker->has_unended_job) {
        tw_gather_unended(jobs->set, worker->series[TW_JOB_RESPONSE],
                          (struct tw_spot){last.start_ns, last.end_ns, thread, 0});
    }
}

static void gather_jobs(struct tw_series_set *set)
{
    struct tw_sheet *sheet = &set->sheet;
    struct jobs jobs = {set, g_new0(struct worker, sheet->track_count + 1)};
    sheet->ok = sheet->ok && tw_query_begun_jobs(&sheet->query, add_job, add_unended_job, &jobs, sheet->err);
    for (tw_id id = 1; id <= sheet->track_count; id++) {
        const struct worker *worker = &jobs.workers[sheet->tracks[id].parent];
        if (sheet->tracks[id].role == TW_AS_THREAD_STATE && worker->series[TW_JOB_PERIOD] != NULL) {
            finish_worker(&jobs, worker, id);
        }
    }
    g_free(jobs.workers);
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
