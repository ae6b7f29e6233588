/* Lengths over time, merged to the columns of a chart: of a track's spans, and of a thread's jobs. */
#include <string.h>

#include "analysis/kernel/sheet.h"
#include "server/routes.h"

enum {
    DEFAULT_COLUMNS = 100,
    MAX_COLUMNS = 4096,
};

struct bar {
    int64_t start_ns, end_ns;
    struct tw_spread spread;
    int64_t max_end_ns;
};

struct chart {
    struct tw_sheet sheet;
    tw_id track;
    int64_t column_ns;
    json_t *bars;
    enum tw_job_measure measure;
    struct bar open; /* of jobs */
};

static bool open_chart(struct chart *chart, struct tw_request *request)
{
    int64_t columns = DEFAULT_COLUMNS;
    if (!tw_request_range(request) || !tw_request_require(request, "track") ||
        !tw_request_track(request, &chart->track) ||
        !tw_request_integer(request, "columns", 1, MAX_COLUMNS, &columns)) {
        return false;
    }
    tw_sheet_open(&chart->sheet, &request->query, &request->err);
    uint64_t length = (uint64_t)chart->sheet.query.end_ns - (uint64_t)chart->sheet.query.start_ns;
    chart->column_ns = (int64_t)MIN(length / (uint64_t)columns, INT64_MAX / 4) + 1;
    chart->bars = tw_sheet_list(&chart->sheet, "bars");
    return true;
}

static void list_bar(struct chart *chart, const struct bar *bar, bool is_complete)
{
    if (bar->spread.count == 0) {
        return;
    }
    json_t *row = tw_sheet_row(&chart->sheet, chart->bars, 0);
    tw_row_int(row, "start_ns", bar->start_ns);
    tw_row_int(row, "end_ns", bar->end_ns);
    tw_row_spread(row, &bar->spread);
    json_object_del(row, "min_ns"); /* which the index of spans does not keep */
    tw_row_int(row, "max_end_at_ns", bar->max_end_ns);
    json_object_set_new(row, "complete", json_boolean(is_complete));
}

static void add_span(void *context, const struct tw_span_item *item)
{
    struct bar bar = {
        item->start_ns,
        item->end_ns,
        {item->count, item->busy_ns, .max = item->longest_ns, .max_at = item->longest_start_ns},
        MIN(item->longest_start_ns + item->longest_ns, item->end_ns),
    };
    list_bar(context, &bar, item->state == TW_SPAN_COMPLETE);
}

bool tw_route_lengths(struct tw_request *request)
{
    struct chart chart = {0};
    if (!open_chart(&chart, request)) {
        return false;
    }
    chart.sheet.ok =
        tw_query_spans(&chart.sheet.query, chart.track, 0, chart.column_ns, add_span, &chart, &request->err);
    return tw_request_answer(request, tw_sheet_close(&chart.sheet));
}

static void add_job(void *context, const struct tw_job *job)
{
    struct chart *chart = context;
    int64_t start;
    int64_t ns = job->thread == chart->track ? tw_job_measure(job, chart->measure, &start) : -1;
    if (ns < 0) {
        return;
    }
    int64_t end = chart->measure == TW_JOB_EXECUTION ? job->end_ns : start + ns;
    if (chart->open.spread.count == 0 || start - chart->open.start_ns >= chart->column_ns) {
        list_bar(chart, &chart->open, true);
        chart->open = (struct bar){.start_ns = start};
    }
    chart->open.end_ns = end;
    if (tw_spread_add(&chart->open.spread, ns, start)) {
        chart->open.max_end_ns = end;
    }
}

bool tw_route_jobs(struct tw_request *request)
{
    struct chart chart = {0};
    const char *name = tw_request_text(request, "measure");
    while (name != NULL && strcmp(name, tw_job_measure_names[chart.measure]) != 0) {
        if (++chart.measure == TW_JOB_MEASURE_COUNT) {
            return tw_fail(&request->err, TW_ERR_USAGE,
                           "measure is '%.40s', but must be execution, response, ready or period", name);
        }
    }
    if (!open_chart(&chart, request)) {
        return false;
    }
    chart.sheet.ok = tw_query_jobs(&request->query, add_job, &chart, &chart.sheet.left_out, &request->err);
    list_bar(&chart, &chart.open, true);
    return tw_request_answer(request, tw_sheet_close(&chart.sheet));
}
