#include "analysis/diff/diff.h"

#include <math.h>

#include "analysis/diff/estimate.h"
#include "analysis/diff/histograms.h"
#include "analysis/diff/tail.h"
#include "analysis/ranks.h"

#define RISK 0.01 /* that any interval of a comparison misses */
#define MIN_WITNESSES 6
#define BUSY_STALL_NS 1e6 /* on a computer, a stall this long is taken as another program's turn */
#define BUSY_SLACK 0.1    /* of a time, by which runs on such a computer differ */
#define MIN_BURSTS 3
#define CALM_CHANCE 0.15      /* a little more than that of MIN_BURSTS in runs of one length */
#define INTERRUPT_FRAME 128.0 /* bytes that an interrupt may push at a stack's deepest, in one run only */

/* In the order in which rows are listed. */
enum verdict {
    WORSE,
    BETTER,
    CHANGED,
    APPEARED,
    VANISHED,
    UNCLEAR,
    SAME,
    VERDICT_COUNT
};

static const char *const verdicts[VERDICT_COUNT] = {"worse",    "better",  "changed", "appeared",
                                                    "vanished", "unclear", "same"};
static const char *const figure_names[TW_FIGURE_COUNT] = {"median", "mean", "p99", "max", "min"};

struct comparison {
    bool is_made;
    struct tw_estimate before, after;
    double change, margin;
    enum verdict verdict;
    uint64_t beyond; /* for the maximum: the samples of one side that lie far beyond the other's */
};

struct row {
    const struct tw_series *before, *after; /* one may be NULL */
    struct comparison figures[TW_FIGURE_COUNT];
    enum verdict verdict;
    enum tw_figure decisive;
    double size; /* of that figure's relative change */
};

bool tw_diff_parse_threshold(const char *text, double *percent, struct tw_error *err)
{
    char *end;
    *percent = g_ascii_strtod(text, &end);
    const char *rest = end + strspn(end, " ");
    return (end > text && (*rest == '\0' || strcmp(rest, "%") == 0) && *percent >= 0 && isfinite(*percent)) ||
           tw_fail(err, TW_ERR_USAGE, "threshold %s: must be a percentage, such as 2.5", text);
}

/* The others follow from these, or are no samples. */
static bool is_compared(const void *unused, enum tw_series_kind kind, enum tw_measure measure,
                        const char *name)
{
    (void)unused, (void)name;
    return kind != TW_OF_LOSSES && measure != TW_MEASURE_SELF && measure != TW_MEASURE_USAGE &&
           !tw_measures[measure].is_overall && !(kind == TW_OF_FRAME && measure == TW_MEASURE_PERIOD) &&
           !(kind == TW_OF_STACK && measure == TW_MEASURE_USED);
}

/* ---- Pairing ---- */

static bool has_subject(const struct tw_series_set *set, const struct tw_series *like)
{
    bool found = false;
    for (enum tw_measure measure = 0; measure < TW_MEASURE_COUNT && !found; measure++) {
        found = (tw_kinds[like->kind].measures >> measure & 1) &&
                tw_series_find(set, like->kind, measure, like->name);
    }
    return found;
}

static const struct tw_series *with_samples(const struct tw_series *series)
{
    return series != NULL && series->kept->len > 0 ? series : NULL;
}

/* Whether no earlier measure of its subject has samples. */
static bool leads(const struct tw_series_set *set, const struct tw_series *series)
{
    for (enum tw_measure measure = 0; measure < series->measure; measure++) {
        if (with_samples(tw_series_find(set, series->kind, measure, series->name)) != NULL) {
            return false;
        }
    }
    return true;
}

/* A subject that only one trace has gets one row, and not one for each measure. */
static void add_rows(GArray *rows, const struct tw_series_set *set, const struct tw_series_set *other,
                     bool is_after)
{
    const GPtrArray *all = tw_series_all(set);
    for (guint i = 0; i < all->len; i++) {
        const struct tw_series *series = with_samples(all->pdata[i]);
        if (series == NULL) {
            continue;
        }
        const struct tw_series *twin =
            with_samples(tw_series_find(other, series->kind, series->measure, series->name));
        struct row row = {.before = is_after ? twin : series, .after = is_after ? series : twin};
        row.verdict = has_subject(other, series) ? UNCLEAR : is_after ? APPEARED : VANISHED;
        if (twin != NULL ? is_after : leads(set, series)) {
            g_array_append_val(rows, row);
        }
    }
}

/* ---- Judging ---- */

static bool is_tested(const struct comparison *comparison)
{
    return comparison->is_made && isfinite(comparison->before.variance + comparison->after.variance);
}

static bool has_figure(const struct row *row, enum tw_figure figure)
{
    const struct tw_series *any = row->after != NULL ? row->after : row->before;
    if (any->measure == TW_MEASURE_HEADROOM || tw_measures[any->measure].is_share) {
        return figure == (any->measure == TW_MEASURE_HEADROOM ? TW_FIGURE_MIN : TW_FIGURE_MEAN);
    }
    return figure < TW_FIGURE_MAX || (figure == TW_FIGURE_MAX && row->before != NULL && row->after != NULL &&
                                      tw_has_tail(row->before) && tw_has_tail(row->after));
}

static struct tw_estimate figure_of(const struct tw_series *series, enum tw_figure figure)
{
    if (series != NULL && figure < TW_FIGURE_MAX) {
        return tw_estimate(series, figure);
    }
    double value = series == NULL ? NAN : figure == TW_FIGURE_MAX ? tw_tail_end(series) : series->min;
    return (struct tw_estimate){.value = value, .variance = NAN, .quickest = NAN};
}

/* Returns how many tests the row will have. */
static unsigned estimate(struct row *row)
{
    unsigned tested = has_figure(row, TW_FIGURE_MAX);
    for (enum tw_figure figure = 0; figure < TW_FIGURE_COUNT; figure++) {
        struct comparison *comparison = &row->figures[figure];
        comparison->is_made = has_figure(row, figure);
        comparison->before = figure_of(comparison->is_made ? row->before : NULL, figure);
        comparison->after = figure_of(comparison->is_made ? row->after : NULL, figure);
        comparison->change = comparison->after.value - comparison->before.value;
        tested += is_tested(comparison);
    }
    return tested;
}

static bool is_time_taken(const struct row *row)
{
    return row->before != NULL && row->after != NULL && tw_measures[row->after->measure].unit == TW_UNIT_NS &&
           tw_measures[row->after->measure].worse > 0;
}

static double median_of(GArray *values)
{
    return tw_select(&g_array_index(values, double, 0), values->len, tw_fractional_rank(values->len, 50));
}

/* No one series shows how whole runs differ, but most subjects are the same in both programs. So how far
 * their changes scatter, beyond their own errors, tells. Returns a variance, relative to the figures. */
static double scatter_between_runs(const GArray *rows)
{
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) errors = g_array_new(false, false, sizeof(double));
    for (guint i = 0; i < rows->len; i++) {
        const struct row *row = &g_array_index(rows, struct row, i);
        const struct comparison *of = &row->figures[TW_FIGURE_MEDIAN];
        if (is_time_taken(row) && is_tested(of) && of->before.value > 0 && of->after.value > 0) {
            double change = log(of->after.value / of->before.value);
            double error = (of->before.variance + of->after.variance) / (of->before.value * of->after.value);
            g_array_append_val(changes, change);
            g_array_append_val(errors, error);
        }
    }
    if (changes->len < MIN_WITNESSES) {
        return 0;
    }
    double typical = median_of(changes);
    for (guint i = 0; i < changes->len; i++) {
        g_array_index(changes, double, i) = fabs(g_array_index(changes, double, i) - typical);
    }
    return fmax(0, pow(TW_MAD_TO_SIGMA * median_of(changes), 2) - median_of(errors));
}

static void widen(struct row *row, double scatter, bool were_stalled)
{
    for (enum tw_figure figure = 0; is_time_taken(row) && figure < TW_FIGURE_COUNT; figure++) {
        struct comparison *of = &row->figures[figure];
        double half = scatter * of->before.value * of->before.value / 2;
        of->before.variance += half;
        of->after.variance += half;
        if (were_stalled && tw_is_of_computer(row->before)) {
            of->before.slack += BUSY_SLACK * of->before.value;
        }
    }
}

static double relative(const struct comparison *comparison, double amount)
{
    return amount == 0 ? 0 : amount / fabs(comparison->before.value);
}

static enum verdict verdict_of(const struct comparison *comparison, int worse, double threshold)
{
    double size = fabs(comparison->change);
    double least = fabs(comparison->before.value) * threshold;
    if (size > comparison->margin && size >= least) {
        return worse == 0 ? CHANGED : comparison->change * worse > 0 ? WORSE : BETTER;
    }
    return size + comparison->margin <= least || size + comparison->margin == 0 ? SAME : UNCLEAR;
}

struct standards {
    double risk, threshold;
    double stall_before, stall_after;
    bool has_losses;
};

/* A few slow instances are no chance if nothing in the other run was held up nearly as long. A computer's
 * stalls come in any length and number, so there the few need a run with none, and even many must outlast
 * them. */
static void judge_tail(const struct row *row, struct comparison *of, const struct standards *standards)
{
    bool is_worse = of->change > 0;
    struct tw_tail tail =
        is_worse ? tw_tail_beyond(row->after, row->before) : tw_tail_beyond(row->before, row->after);
    double stall = is_worse ? standards->stall_before : standards->stall_after;
    bool outlasts = is_time_taken(row) && tail.excess > 2 * stall;
    bool is_computer = tw_is_of_computer(row->before) || tw_is_of_computer(row->after);
    bool was_calm = outlasts && (!is_computer || stall == 0);
    bool is_told = (tail.chance <= standards->risk && (outlasts || !is_computer)) ||
                   (was_calm && tail.bursts >= MIN_BURSTS && tail.chance <= CALM_CHANCE);
    of->beyond = tail.count;
    of->verdict = tail.count == 0 || fabs(of->change) < of->before.value * standards->threshold ? SAME
                  : !is_told                                                                    ? UNCLEAR
                  : is_worse                                                                    ? WORSE
                                                                                                : BETTER;
}

/* A stack's headroom is a mark that only falls, so its readings are no samples. */
static void judge_mark(struct comparison *of, double threshold)
{
    of->margin = fmin(INTERRUPT_FRAME, fmax(of->before.value, of->after.value) / 2);
    bool is_small = of->change == 0 || fabs(of->change) < fabs(of->before.value) * threshold;
    of->verdict = is_small ? SAME : verdict_of(of, -1, threshold);
}

/* The first figure that has changed for the worse, or else at all, decides. A row is the same if its median
 * or mean is known to be, and it has no new extremes. */
static void judge(struct row *row, const struct standards *standards)
{
    while (!row->figures[row->decisive].is_made) {
        row->decisive++;
    }
    /* A heap that was not seen from its start has only its growth, which is no match for another's use.
     * Events are lost in busy times, so the shares of the time that is left are skewed. */
    bool are_alike = row->before != NULL && row->after != NULL &&
                     row->before->is_lower_bound == row->after->is_lower_bound &&
                     !(standards->has_losses && tw_measures[row->after->measure].is_share);
    for (enum tw_figure figure = 0; figure < TW_FIGURE_COUNT; figure++) {
        struct comparison *of = &row->figures[figure];
        of->margin = are_alike ? tw_margin(of->before, of->after, standards->risk) : NAN;
        of->verdict = UNCLEAR;
        if (!are_alike) {
            continue;
        }
        if (is_tested(of)) {
            of->verdict = verdict_of(of, tw_measures[row->after->measure].worse, standards->threshold);
        } else if (figure == TW_FIGURE_MAX && of->is_made) {
            judge_tail(row, of, standards);
        } else if (figure == TW_FIGURE_MIN && isfinite(of->change)) {
            judge_mark(of, standards->threshold);
        } else {
            continue;
        }
        bool is_centre = figure != TW_FIGURE_P99 && figure != TW_FIGURE_MAX;
        bool casts_doubt = figure == TW_FIGURE_MAX && of->verdict == UNCLEAR && of->change > 0;
        if (of->verdict <= CHANGED ? of->verdict < row->verdict
            : casts_doubt          ? row->verdict >= UNCLEAR
                                   : is_centre && row->verdict == UNCLEAR &&
                                (of->verdict == SAME || !is_tested(&row->figures[row->decisive]))) {
            row->verdict = of->verdict;
            row->decisive = figure;
        }
    }
    row->size = fmax(fabs(relative(&row->figures[row->decisive], row->figures[row->decisive].change)), 0);
}

static int by_verdict(const void *first, const void *second)
{
    const struct row *a = first;
    const struct row *b = second;
    return a->verdict != b->verdict ? (int)a->verdict - (int)b->verdict
                                    : (a->size < b->size) - (a->size > b->size);
}

/* ---- Reporting ---- */

static json_t *report_side(const struct tw_series *series)
{
    return series == NULL
               ? json_null()
               : json_pack("{sI sI so so so so}", "count", (json_int_t)series->count, "left_out",
                           (json_int_t)series->left_out, "min", tw_report_figure(series->min), "max",
                           tw_report_figure(series->max), "min_at", tw_report_spot(series->min_at), "max_at",
                           tw_report_spot(series->max_at));
}

static json_t *report_comparison(const struct comparison *of)
{
    double low = of->change - of->margin;
    double high = of->change + of->margin;
    return json_pack("{so so so so so so so so ss}", "before", tw_report_figure(of->before.value), "after",
                     tw_report_figure(of->after.value), "change", tw_report_figure(of->change), "low",
                     tw_report_figure(low), "high", tw_report_figure(high), "change_percent",
                     tw_report_figure(100 * relative(of, of->change)), "low_percent",
                     tw_report_figure(100 * relative(of, low)), "high_percent",
                     tw_report_figure(100 * relative(of, high)), "verdict", verdicts[of->verdict]);
}

static json_t *report_row(const struct row *row)
{
    const struct tw_series *any = row->after != NULL ? row->after : row->before;
    json_t *figures = json_object();
    for (enum tw_figure figure = 0; figure < TW_FIGURE_COUNT; figure++) {
        if (row->figures[figure].is_made) {
            json_object_set_new(figures, figure_names[figure], report_comparison(&row->figures[figure]));
        }
    }
    json_object_set_new(json_object_get(figures, "max"), "beyond",
                        json_integer((json_int_t)row->figures[TW_FIGURE_MAX].beyond));
    return json_pack("{ss ss ss ss ss ss so so so so}", "kind", tw_kinds[any->kind].name, "name", any->name,
                     "measure", tw_measures[any->measure].name, "unit",
                     tw_unit_name(tw_measures[any->measure].unit), "verdict", verdicts[row->verdict],
                     "figure", figure_names[row->decisive], "figures", figures, "before",
                     report_side(row->before), "after", report_side(row->after), "histograms",
                     tw_report_histograms(row->before, row->after));
}

static json_t *report_trace(const struct tw_series_set *set)
{
    struct tw_holes holes = tw_series_holes(set, NULL);
    return json_pack("{sI sI}", "gaps", (json_int_t)holes.gaps, "lost",
                     (json_int_t)MIN(holes.lost, INT64_MAX));
}

static json_t *compare(const struct tw_series_set *before, const struct tw_series_set *after,
                       double threshold)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct row));
    add_rows(rows, after, before, true);
    add_rows(rows, before, after, false);
    unsigned intervals = 0;
    for (guint i = 0; i < rows->len; i++) {
        intervals += estimate(&g_array_index(rows, struct row, i));
    }
    double scatter = scatter_between_runs(rows);
    struct standards standards = {
        RISK / MAX(intervals, 1), threshold / 100, tw_longest_stall(before), tw_longest_stall(after),
        tw_series_holes(before, NULL).lost > 0 || tw_series_holes(after, NULL).lost > 0};
    json_int_t counts[VERDICT_COUNT] = {0};
    for (guint i = 0; i < rows->len; i++) {
        struct row *row = &g_array_index(rows, struct row, i);
        widen(row, scatter, fmin(standards.stall_before, standards.stall_after) >= BUSY_STALL_NS);
        judge(row, &standards);
        counts[row->verdict]++;
    }
    g_array_sort(rows, by_verdict);

    json_t *list = json_array();
    json_t *totals = json_object();
    for (guint i = 0; i < rows->len; i++) {
        json_array_append_new(list, report_row(&g_array_index(rows, struct row, i)));
    }
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        json_object_set_new(totals, verdicts[verdict], json_integer(counts[verdict]));
    }
    return json_pack("{so sf so so so so}", "threshold_percent", tw_report_figure(threshold), "confidence",
                     1 - RISK, "before", report_trace(before), "after", report_trace(after), "counts", totals,
                     "rows", list);
}

json_t *tw_report_diff(const struct tw_snapshot *before, const struct tw_query *after, double threshold,
                       struct tw_error *err)
{
    struct tw_query earlier = {before, INT64_MIN, INT64_MAX, after->cancel};
    struct tw_series_set *first = tw_series_gather(&earlier, is_compared, NULL, err);
    struct tw_series_set *second = first != NULL ? tw_series_gather(after, is_compared, NULL, err) : NULL;
    json_t *report = second != NULL ? compare(first, second, threshold) : NULL;
    tw_series_set_free(first);
    tw_series_set_free(second);
    return report;
}
