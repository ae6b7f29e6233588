/* Jobs: what a thread does from being woken until it next waits for something to do. */
#include "analysis/kernel/sweep.h"
#include "analysis/percentile.h"

/* ---- Finding them ---- */

struct worker {
    int64_t busy_ns; /* on a CPU so far, less interrupts */
    bool is_in_job, has_run, has_previous;
    struct tw_job job;
    int64_t busy_before, ran_until, previous_start;

    /* A state of none may give way to another at the same time, which then counts instead. */
    bool is_in_doubt;
    int64_t doubt_ns;
    uint32_t code_before_doubt;
};

struct search {
    struct tw_sweep sweep;
    struct worker *workers;          /* by the thread's track */
    tw_job_visitor *visit, *unended; /* the second may be NULL */
    void *context;
};

static void on_slice(void *context, const struct tw_core *core, tw_id actor, int64_t start_ns, int64_t end_ns)
{
    (void)core;
    ((struct search *)context)->workers[actor].busy_ns += end_ns - start_ns;
}

static void begin_job(struct worker *worker, tw_id thread, int64_t time, bool is_ready)
{
    worker->job = (struct tw_job){
        .thread = thread,
        .start_ns = time,
        .has_ready_time = is_ready,
        .period_ns = worker->has_previous ? time - worker->previous_start : -1,
    };
    worker->is_in_job = worker->has_previous = true;
    worker->has_run = false;
    worker->previous_start = time;
    worker->busy_before = worker->busy_ns;
}

static void end_job(struct search *search, struct worker *worker)
{
    if (worker->is_in_job && worker->has_run) {
        worker->job.end_ns = worker->ran_until;
        worker->job.execution_ns = worker->busy_ns - worker->busy_before;
        search->visit(search->context, &worker->job);
    }
    worker->is_in_job = false;
}

/* The thread's state is last known at this time. */
static void lose_sight(struct search *search, tw_id thread, int64_t time)
{
    struct worker *worker = &search->workers[thread];
    if (search->unended == NULL || !worker->is_in_job || worker->is_in_doubt) {
        return;
    }
    const struct tw_sheet *sheet = search->sweep.sheet;
    struct tw_job *job = &worker->job;
    job->end_ns = tw_sheet_period(sheet, sheet->tracks[thread].run).end_ns;
    job->running_ns = worker->has_run ? job->running_ns : job->end_ns;
    job->execution_ns = worker->busy_ns - worker->busy_before;
    if (time >= job->end_ns) {
        search->unended(search->context, job);
    }
}

static bool is_between_jobs(enum tw_state state)
{
    return state == TW_STATE_BLOCKED || state == TW_STATE_SLEEPING || state == TW_STATE_SUSPENDED;
}

static bool is_running(enum tw_state state)
{
    return state == TW_STATE_RUNNING || state == TW_STATE_NEXT_JOB;
}

static void on_state(void *context, tw_id track, int64_t time, uint32_t code_before, uint32_t code,
                     tw_id waker, bool is_cut)
{
    (void)waker;
    struct search *search = context;
    tw_id thread = search->sweep.sheet->tracks[track].parent;
    struct worker *worker = &search->workers[thread];
    enum tw_state state = tw_state_of(code);
    tw_sweep_catch_up(&search->sweep, thread, time);
    if (is_running(tw_state_of(code_before))) {
        worker->ran_until = time;
    }
    bool was_unknown = worker->is_in_doubt && time != worker->doubt_ns;
    enum tw_state before =
        tw_state_of(worker->is_in_doubt && !was_unknown ? worker->code_before_doubt : code_before);
    if (is_cut || was_unknown) {
        lose_sight(search, thread, time);
        search->sweep.sheet->left_out += worker->is_in_job;
        worker->is_in_job = worker->has_previous = false;
    }
    worker->is_in_doubt = state == TW_STATE_UNKNOWN && !is_cut;
    worker->doubt_ns = time;
    worker->code_before_doubt = code_before;

    if (is_between_jobs(state) || state == TW_STATE_NEXT_JOB) {
        end_job(search, worker);
    }
    if (thread != 0 && (state == TW_STATE_NEXT_JOB ||
                        (is_between_jobs(before) && (state == TW_STATE_READY || is_running(state))))) {
        begin_job(worker, thread, time, state == TW_STATE_READY);
    }
    if (is_running(state) && !worker->has_run) {
        worker->has_run = true;
        worker->job.running_ns = time;
    }
}

static void find_jobs(struct tw_sheet *sheet, tw_job_visitor *visit, tw_job_visitor *unended, void *context)
{
    struct search search = {.workers = g_new0(struct worker, sheet->track_count + 1),
                            .visit = visit,
                            .unended = unended,
                            .context = context};
    sheet->left_out = 0;
    sheet->query.end_ns++; /* a job that ends with the range is in it, though the event that ends it is not */
    tw_sweep_open(&search.sweep, sheet,
                  (struct tw_sweep_visitor){&search, .slice = on_slice, .state = on_state});
    tw_sweep_run(&search.sweep);
    for (tw_id thread = 1; thread <= sheet->track_count; thread++) {
        lose_sight(&search, thread, INT64_MAX);
    }
    tw_sweep_close(&search.sweep);
    sheet->query.end_ns--;
    g_free(search.workers);
}

bool tw_query_jobs(const struct tw_query *query, tw_job_visitor *visit, void *context, uint64_t *left_out,
                   struct tw_error *err)
{
    struct tw_sheet sheet;
    tw_sheet_open(&sheet, query, err);
    find_jobs(&sheet, visit, NULL, context);
    *left_out = sheet.left_out;
    json_decref(tw_sheet_close(&sheet));
    return sheet.ok;
}

bool tw_query_begun_jobs(const struct tw_query *query, tw_job_visitor *visit, tw_job_visitor *unended,
                         void *context, struct tw_error *err)
{
    struct tw_sheet sheet;
    tw_sheet_open(&sheet, query, err);
    find_jobs(&sheet, visit, unended, context);
    json_decref(tw_sheet_close(&sheet));
    return sheet.ok;
}

/* ---- The table ---- */

/* Percentiles come from the values themselves while they are few, and otherwise from further passes. */
#define MAX_KEPT (1u << 20)
#define MAX_BINS (1u << 20)

const char *const tw_job_measure_names[] = {"execution", "response", "ready", "period"};

int64_t tw_job_measure(const struct tw_job *job, enum tw_job_measure measure, int64_t *start_ns)
{
    *start_ns = job->start_ns - (measure == TW_JOB_PERIOD ? MAX(job->period_ns, 0) : 0);
    if (measure == TW_JOB_EXECUTION || measure == TW_JOB_PERIOD) {
        return measure == TW_JOB_EXECUTION ? job->execution_ns : job->period_ns;
    }
    return job->has_ready_time ? (measure == TW_JOB_READY ? job->running_ns : job->end_ns) - job->start_ns
                               : -1;
}

static const struct {
    const char *key;
    unsigned percent;
} ranks[] = {{"median_ns", 50}, {"p99_ns", 99}};

struct series {
    struct tw_spread spread;
    GArray *kept;
    struct tw_percentile percentiles[G_N_ELEMENTS(ranks)];
};

struct table {
    struct tw_sheet sheet;
    struct series **threads; /* TW_JOB_MEASURE_COUNT of them by track; NULL for one without jobs */
    GPtrArray *all;          /* of struct series */
    uint64_t value_count;
    bool is_first_pass;
};

static void add_value(struct table *table, struct series *series, int64_t ns, int64_t start_ns)
{
    if (table->is_first_pass) {
        tw_spread_add(&series->spread, ns, start_ns);
        if (++table->value_count <= MAX_KEPT) {
            g_array_append_val(series->kept, ns);
        }
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(ranks); i++) {
        tw_percentile_add(&series->percentiles[i], ns);
    }
}

static void add_job(void *context, const struct tw_job *job)
{
    struct table *table = context;
    if (table->threads[job->thread] == NULL) {
        table->threads[job->thread] = g_new0(struct series, TW_JOB_MEASURE_COUNT);
        for (size_t i = 0; i < TW_JOB_MEASURE_COUNT; i++) {
            table->threads[job->thread][i].kept = g_array_new(false, false, sizeof(int64_t));
            g_ptr_array_add(table->all, &table->threads[job->thread][i]);
        }
    }
    for (enum tw_job_measure measure = 0; measure < TW_JOB_MEASURE_COUNT; measure++) {
        int64_t start_ns;
        int64_t ns = tw_job_measure(job, measure, &start_ns);
        if (ns >= 0) {
            add_value(table, &table->threads[job->thread][measure], ns, start_ns);
        }
    }
}

static int by_value(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static void bracket(struct series *series)
{
    const struct tw_spread *spread = &series->spread;
    bool has_all = spread->count > 0 && series->kept->len == spread->count;
    g_array_sort(series->kept, by_value);
    for (size_t i = 0; i < G_N_ELEMENTS(ranks); i++) {
        uint64_t rank = tw_nearest_rank(spread->count, ranks[i].percent);
        int64_t value = has_all ? g_array_index(series->kept, int64_t, rank - 1) : 0;
        series->percentiles[i] = (struct tw_percentile){rank, has_all ? value : spread->min,
                                                        .high = has_all ? value : spread->max};
    }
}

/* False if every percentile was known already. */
static bool narrow(struct table *table)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (guint i = 0; i < table->all->len; i++) {
        struct series *series = table->all->pdata[i];
        for (size_t k = 0; k < G_N_ELEMENTS(ranks); k++) {
            if (series->percentiles[k].low < series->percentiles[k].high) {
                g_ptr_array_add(open, &series->percentiles[k]);
            }
        }
    }
    for (guint i = 0; i < open->len; i++) {
        tw_percentile_begin(open->pdata[i], MAX(MAX_BINS / open->len, 16));
    }
    if (open->len > 0) {
        find_jobs(&table->sheet, add_job, NULL, table);
    }
    for (guint i = 0; i < open->len; i++) {
        tw_percentile_end(open->pdata[i]);
    }
    return open->len > 0 && table->sheet.ok;
}

static void add_row(struct table *table, json_t *list, tw_id thread)
{
    const struct series *series = table->threads[thread];
    const struct tw_spread *period = &series[TW_JOB_PERIOD].spread;
    json_t *row = tw_sheet_row(&table->sheet, list, thread);
    tw_row_count(row, "count", series[TW_JOB_EXECUTION].spread.count);
    for (size_t i = 0; i < TW_JOB_MEASURE_COUNT; i++) {
        json_t *figures = tw_row_spread(json_object(), &series[i].spread);
        for (size_t k = 0; k < G_N_ELEMENTS(ranks); k++) {
            tw_row_int_if(figures, ranks[k].key, series[i].spread.count > 0, series[i].percentiles[k].low);
        }
        json_object_set_new(row, tw_job_measure_names[i], figures);
        g_array_unref(series[i].kept);
    }
    tw_row_int_if(row, "jitter_ns", period->count > 0, period->max - period->min);
}

json_t *tw_report_jobs(const struct tw_query *query, struct tw_error *err)
{
    struct table table = {.all = g_ptr_array_new(), .is_first_pass = true};
    tw_sheet_open(&table.sheet, query, err);
    table.threads = g_new0(struct series *, table.sheet.track_count + 1);
    find_jobs(&table.sheet, add_job, NULL, &table);
    table.is_first_pass = false;
    for (guint i = 0; i < table.all->len; i++) {
        bracket(table.all->pdata[i]);
    }
    while (narrow(&table)) {
    }

    json_t *list = tw_sheet_list(&table.sheet, "jobs");
    for (tw_id id = 1; id <= table.sheet.track_count; id++) {
        if (table.threads[id] != NULL) {
            add_row(&table, list, id);
            g_free(table.threads[id]);
        }
    }
    g_free((void *)table.threads);
    g_ptr_array_unref(table.all);
    return tw_sheet_close(&table.sheet);
}
