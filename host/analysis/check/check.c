#include "analysis/check/check.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/check/worst.h"
#include "analysis/explain/wording.h"
#include "analysis/ranks.h"
#include "analysis/zones/nearest.h"
#include "model/names.h"

enum status {
    PASS,
    FAIL,
    UNPROVEN, /* the trace cannot show that the limit holds */
    STATUS_COUNT
};

static const char *const statuses[STATUS_COUNT] = {"pass", "fail", "unproven"};

struct check {
    const struct tw_query *query;
    struct tw_series_set *trace, *baseline;
    int64_t origin_ns;
    struct tw_error *err;
    json_t *results;
    json_int_t counts[STATUS_COUNT];

    /* The failure that is furthest past its limit, of those that have a place. */
    json_t *worst;
    const struct tw_series *worst_series;
    struct tw_spot worst_spot;
    double worst_excess;
};

/* One limit on one subject. */
struct result {
    const struct tw_budget *budget;
    const struct tw_limit *limit;
    enum tw_series_kind kind;
    const char *name;
    const struct tw_series *series; /* NULL if the trace lacks it */
    enum status status;
    double value, bound, baseline;
    struct tw_spot spot;
    GString *message;
};

static bool is_named(const struct tw_budget *budget, const char *name)
{
    return g_pattern_match_simple(budget->name, name);
}

/* Statistics list intervals with the zones, so a limit on zones must not pass them by. */
static bool applies(const struct tw_budget *budget, const struct tw_limit *limit, enum tw_series_kind kind,
                    enum tw_measure measure)
{
    return limit->measure == measure &&
           (budget->kind == kind ||
            (budget->kind == TW_OF_ZONE && kind == TW_OF_INTERVAL && measure == TW_MEASURE_DURATION));
}

static bool is_limited(const void *context, enum tw_series_kind kind, enum tw_measure measure,
                       const char *name)
{
    const GPtrArray *budgets = context;
    for (guint i = 0; i < budgets->len; i++) {
        const struct tw_budget *budget = budgets->pdata[i];
        for (guint k = 0; k < budget->limits->len; k++) {
            if (applies(budget, &g_array_index(budget->limits, struct tw_limit, k), kind, measure) &&
                (name == NULL || is_named(budget, name))) {
                return true;
            }
        }
    }
    return false;
}

/* ---- Judging ---- */

static bool has_figure(const struct tw_series *series, const struct tw_limit *limit)
{
    return series != NULL && series->count > (limit->statistic == TW_STAT_JITTER ? 1 : 0);
}

static double figure_of(struct check *check, struct tw_series_set *set, const struct tw_series *series,
                        const struct tw_limit *limit)
{
    double value = NAN;
    switch (limit->statistic) {
    case TW_STAT_MIN:
        return series->min;
    case TW_STAT_MAX:
        return series->max;
    case TW_STAT_MEAN:
        return tw_series_mean(series);
    case TW_STAT_COUNT:
        return (double)series->count;
    case TW_STAT_TOTAL:
        return series->total;
    case TW_STAT_JITTER:
        return series->max - series->min;
    default:
        return tw_series_percentile(set, series, limit->percent, &value, check->err) ? value : NAN;
    }
}

static void append_amount(GString *out, const char *before, enum tw_unit unit, double value)
{
    g_autofree char *text = tw_unit_text(unit, value);
    g_string_append_printf(out, "%s%s", before, text);
}

static void append_part_only(struct result *result, const char *whose)
{
    g_string_append_printf(result->message, ", but %s shows only a part: the true figure may be higher",
                           whose);
}

/* Whether the series may lack samples, and if so why. */
static bool is_in_doubt(struct result *result, const struct tw_series_set *set,
                        const struct tw_series *series, const char *whose, int64_t origin_ns)
{
    bool is_losses = series->kind == TW_OF_LOSSES;
    struct tw_holes holes = tw_series_holes(set, is_losses ? NULL : series->runs);
    if (!is_losses && holes.gaps > result->budget->gaps_allowed) {
        g_string_append_printf(result->message,
                               ", but %s has %" PRIu64 " gap%s that may hide worse (%s, at %s)", whose,
                               holes.gaps, holes.gaps > 1 ? "s" : "", tw_gap_cause_name(holes.first.cause),
                               tw_moment(holes.first.start_ns, origin_ns).text);
        return true;
    }
    if (series->non_numbers > 0) {
        g_string_append_printf(result->message, ", but %s has %s of NaN or infinity", whose,
                               tw_count_of(series->non_numbers, "sample").text);
        return true;
    }
    bool is_lower_bound = series->is_lower_bound || series->lacks_partials;
    if (is_lower_bound) {
        append_part_only(result, whose);
    }
    return is_lower_bound;
}

static double bound_from(const struct tw_limit *limit, double baseline)
{
    return baseline +
           (limit->basis == TW_BOUND_PERCENT ? fabs(baseline) * limit->amount / 100 : limit->amount);
}

/* The least that the figure is if these count too, with what was seen of them. NAN if they cannot raise it.
 */
static double figure_with(struct check *check, struct tw_series_set *set, const struct tw_series *series,
                          const struct tw_limit *limit, struct tw_overdue overdue)
{
    if (overdue.count == 0) {
        return NAN;
    }
    uint64_t count = series->count + overdue.count;
    uint64_t rank = tw_fractional_rank(count, limit->percent);
    double ranked = INFINITY;
    switch (limit->statistic) {
    case TW_STAT_MAX:
        return overdue.longest.least;
    case TW_STAT_MEAN:
        return (series->total + overdue.total) / (double)count;
    case TW_STAT_TOTAL:
        return series->total + overdue.total;
    case TW_STAT_JITTER:
        return series->count > 0 ? overdue.longest.least - series->min : NAN;
    case TW_STAT_PERCENTILE:
        return rank > series->count || tw_series_ranked(set, series, rank, &ranked, check->err)
                   ? fmin(ranked, overdue.shortest)
                   : NAN;
    default:
        return NAN;
    }
}

/* What never ended has lasted at least as long as it was seen to. `before` is the baseline's series, or NULL.
 */
static bool has_overrun(struct check *check, struct result *result, const struct tw_series *before)
{
    const struct tw_limit *limit = result->limit;
    if (result->series == NULL || limit->is_floor || isnan(result->bound)) {
        return false;
    }
    double bar =
        fmax(limit->statistic == TW_STAT_TOTAL ? 0 : result->bound, result->budget->unended_allowed_ns);
    struct tw_overdue overdue = tw_series_overdue(result->series, bar);
    double least = figure_with(check, check->trace, result->series, limit, overdue);
    if (!(least > result->bound) || least <= result->value) {
        return false;
    }
    if (before != NULL) { /* what it left unended excuses only the like, and never a slow sample */
        double baseline = fmax(result->baseline, figure_with(check, check->baseline, before, limit,
                                                             tw_series_overdue(before, bar)));
        if (least <= bound_from(limit, baseline)) {
            return false;
        }
        result->baseline = baseline;
        result->bound = bound_from(limit, baseline);
    }
    result->value = least;
    result->spot = overdue.longest.spot;
    append_amount(result->message,
                  limit->measure == TW_MEASURE_PERIOD ? "it has stopped: none begins in the run's last "
                                                      : "one has not ended after ",
                  TW_UNIT_NS, overdue.longest.least);
    if (limit->statistic != TW_STAT_MAX) {
        append_amount(result->message, ", which makes this at least ", TW_UNIT_NS, least);
    }
    append_amount(result->message, ", over the limit of ", TW_UNIT_NS, result->bound);
    g_string_append(result->message, " (\"allow unended: TIME\" excuses a planned stop)");
    return true;
}

static bool has_infinite_extreme(struct result *result)
{
    const struct tw_limit *limit = result->limit;
    if (result->series == NULL || limit->statistic != (limit->is_floor ? TW_STAT_MIN : TW_STAT_MAX) ||
        result->series->infinity_at[limit->is_floor].track == 0 || isnan(result->bound)) {
        return false;
    }
    result->value = limit->is_floor ? -INFINITY : INFINITY;
    result->spot = result->series->infinity_at[limit->is_floor];
    append_amount(result->message,
                  limit->is_floor ? "minus infinity is under the least, " : "infinity is over the limit of ",
                  tw_limit_unit(limit), result->bound);
    return true;
}

static void describe(struct result *result, bool is_past)
{
    const struct tw_limit *limit = result->limit;
    enum tw_unit unit = tw_limit_unit(limit);
    append_amount(result->message, "", unit, result->value);
    append_amount(result->message,
                  limit->is_floor ? is_past ? " is under the least, " : " is at least "
                  : is_past       ? " is over the limit of "
                                  : " is within ",
                  unit, result->bound);
    if (is_past) {
        append_amount(result->message, limit->is_floor ? ", by " : " by ", unit,
                      fabs(result->value - result->bound));
    }
    if (limit->basis != TW_BOUND_ABSOLUTE) {
        append_amount(result->message, "; the baseline has ", unit, result->baseline);
    }
    if (result->series->left_out > 0) {
        g_string_append_printf(result->message, " (%" PRIu64 " left out)", result->series->left_out);
    }
}

static enum status judge(struct check *check, struct result *result)
{
    const struct tw_limit *limit = result->limit;
    const struct tw_series *series = result->series;
    const struct tw_series *before = NULL;
    result->bound = limit->amount;
    if (limit->basis != TW_BOUND_ABSOLUTE) {
        before = tw_series_find(check->baseline, result->kind, limit->measure, result->name);
        result->baseline = has_figure(before, limit) ? figure_of(check, check->baseline, before, limit) : NAN;
        result->bound = bound_from(limit, result->baseline);
    }
    result->value = has_figure(series, limit) ? figure_of(check, check->trace, series, limit) : NAN;
    if (has_infinite_extreme(result) || has_overrun(check, result, before)) {
        return FAIL;
    }
    if (series == NULL || isnan(result->value) || isnan(result->bound)) {
        g_string_printf(result->message, "%s has too few complete samples of this, or none",
                        isnan(result->value) ? "the trace" : "the baseline");
        return UNPROVEN;
    }
    bool is_past = limit->is_floor ? result->value < result->bound : result->value > result->bound;
    result->spot = limit->is_floor ? series->min_at : series->max_at;
    describe(result, is_past);
    /* A figure that may be higher cannot be shown to be too low, nor make another too high. */
    const struct tw_series *too_low = limit->is_floor ? series : before;
    if (is_past && too_low != NULL && too_low->is_lower_bound) {
        append_part_only(result, limit->is_floor ? "the trace" : "the baseline");
        return UNPROVEN;
    }
    if (is_past) {
        return FAIL;
    }
    return is_in_doubt(result, check->trace, series, "the trace", check->origin_ns) ||
                   (before != NULL && is_in_doubt(result, check->baseline, before, "the baseline", 0))
               ? UNPROVEN
               : PASS;
}

/* ---- Results ---- */

static struct result new_result(const struct tw_budget *budget, const struct tw_limit *limit,
                                const char *name)
{
    return (struct result){budget,   limit, budget->kind, name, NULL,
                           UNPROVEN, NAN,   NAN,          NAN,  .message = g_string_new(NULL)};
}

static void add_result(struct check *check, struct result *result)
{
    const struct tw_limit *limit = result->limit;
    const struct tw_series *series = result->series;
    g_autofree char *figure = tw_limit_figure(limit);
    g_autoptr(GString) message = result->message;
    json_t *row = json_pack(
        "{ss ss ss si ss ss ss so so so sI sI so ss}", "kind", tw_kinds[result->kind].name, "name",
        result->name, "figure", figure, "line", (int)limit->line, "status", statuses[result->status], "unit",
        tw_unit_name(tw_limit_unit(limit)), "bound", limit->is_floor ? "at least" : "at most", "limit",
        tw_report_figure(result->bound), "value", tw_report_figure(result->value), "baseline",
        tw_report_figure(result->baseline), "count", (json_int_t)(series != NULL ? series->count : 0),
        "left_out", (json_int_t)(series != NULL ? series->left_out : 0), "worst",
        tw_report_spot(result->spot), "message", message->str);
    json_array_append_new(check->results, row);
    check->counts[result->status]++;
    if (result->status != FAIL || series == NULL || result->spot.track == 0 ||
        limit->statistic == TW_STAT_COUNT) {
        return;
    }
    double excess = fabs(result->value - result->bound) / fabs(result->bound);
    if (check->worst == NULL || excess > check->worst_excess) {
        check->worst = row;
        check->worst_series = series;
        check->worst_spot = result->spot;
        check->worst_excess = excess;
    }
}

static void add_missing(struct check *check, const struct tw_budget *budget, const struct tw_limit *limit)
{
    const GPtrArray *all = tw_series_all(check->trace);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        const struct tw_series *series = all->pdata[i];
        if (applies(budget, limit, series->kind, series->measure)) {
            g_ptr_array_add(names, series->name);
        }
    }
    struct result result = new_result(budget, limit, budget->name);
    g_autofree char *nearest = tw_nearest_names(budget->name, (const char *const *)names->pdata, names->len);
    g_string_printf(result.message, "the trace has no %s for %s %s%s", tw_measures[limit->measure].name,
                    names->len > 0 ? "such a" : "any", tw_kinds[budget->kind].name, nearest);
    add_result(check, &result);
}

/* A name that some subject has exactly is no pattern, though it may hold a star. */
static void check_limit(struct check *check, const struct tw_budget *budget, const struct tw_limit *limit)
{
    const GPtrArray *all = tw_series_all(check->trace);
    bool is_exact = false;
    for (enum tw_series_kind kind = 0; kind < TW_SERIES_KIND_COUNT; kind++) {
        is_exact |= strcmp(budget->name, "*") != 0 && applies(budget, limit, kind, limit->measure) &&
                    tw_series_find(check->trace, kind, limit->measure, budget->name) != NULL;
    }
    size_t found = 0;
    for (guint i = 0; i < all->len; i++) {
        const struct tw_series *series = all->pdata[i];
        if (applies(budget, limit, series->kind, series->measure) &&
            (is_exact ? strcmp(series->name, budget->name) == 0 : is_named(budget, series->name))) {
            struct result result = new_result(budget, limit, series->name);
            result.kind = series->kind;
            result.series = series;
            result.status = judge(check, &result);
            add_result(check, &result);
            found++;
        }
    }
    if (found == 0) {
        add_missing(check, budget, limit);
    }
}

/* The line of the first limit on change, or 0. */
static unsigned needs_baseline(const GPtrArray *budgets)
{
    for (guint i = 0; i < budgets->len; i++) {
        const GArray *limits = ((const struct tw_budget *)budgets->pdata[i])->limits;
        for (guint k = 0; k < limits->len; k++) {
            if (g_array_index(limits, struct tw_limit, k).basis != TW_BOUND_ABSOLUTE) {
                return g_array_index(limits, struct tw_limit, k).line;
            }
        }
    }
    return 0;
}

static json_t *check_all(struct check *check, const GPtrArray *budgets)
{
    json_auto_t *results = check->results = json_array();
    for (guint i = 0; i < budgets->len; i++) {
        const struct tw_budget *budget = budgets->pdata[i];
        for (guint k = 0; k < budget->limits->len; k++) {
            check_limit(check, budget, &g_array_index(budget->limits, struct tw_limit, k));
        }
    }
    if (check->worst != NULL && check->err->status == TW_OK) {
        json_object_set_new(
            check->worst, "explanation",
            tw_explain_worst(check->query, check->worst_series, check->worst_spot, check->origin_ns));
    }
    if (check->err->status != TW_OK) {
        return NULL;
    }
    return json_pack("{sb s{sI sI sI} sI sO}", "passed", check->counts[FAIL] + check->counts[UNPROVEN] == 0,
                     "counts", statuses[PASS], check->counts[PASS], statuses[FAIL], check->counts[FAIL],
                     statuses[UNPROVEN], check->counts[UNPROVEN], "gaps",
                     (json_int_t)tw_series_holes(check->trace, NULL).gaps, "results", results);
}

json_t *tw_report_check(const struct tw_query *query, const struct tw_snapshot *baseline,
                        const GPtrArray *budgets, int64_t origin_ns, struct tw_error *err)
{
    unsigned line = needs_baseline(budgets);
    if (line != 0 && baseline == NULL) {
        tw_fail(err, TW_ERR_USAGE, "line %u of the budgets limits a change, so it needs --baseline TRACE",
                line);
        return NULL;
    }
    struct check check = {.query = query,
                          .origin_ns = origin_ns,
                          .err = err,
                          .trace = tw_series_gather(query, is_limited, budgets, err)};
    if (check.trace != NULL && line != 0) {
        check.baseline =
            tw_series_gather(&(struct tw_query){baseline, .cancel = query->cancel}, is_limited, budgets, err);
    }
    json_t *report = err->status == TW_OK ? check_all(&check, budgets) : NULL;
    tw_series_set_free(check.trace);
    tw_series_set_free(check.baseline);
    return report;
}
