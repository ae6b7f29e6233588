/* One line of a budget: what its key names, and the bounds and units of its value. */
#include <math.h>

#include "analysis/check/budgets.h"

static const char *const statistics[] = {
    [TW_STAT_MIN] = "min",           [TW_STAT_MAX] = "max",     [TW_STAT_MEAN] = "mean",
    [TW_STAT_PERCENTILE] = "median", [TW_STAT_COUNT] = "count", [TW_STAT_TOTAL] = "total",
    [TW_STAT_JITTER] = "jitter",
};

/* Letter case is folded, which also makes the micro sign a mu. */
static const struct {
    const char *name;
    enum tw_unit unit;
    double scale;
} units[] = {
    {"ns", TW_UNIT_NS, 1},          {"us", TW_UNIT_NS, 1e3},        {"μs", TW_UNIT_NS, 1e3},
    {"ms", TW_UNIT_NS, 1e6},        {"s", TW_UNIT_NS, 1e9},         {"usec", TW_UNIT_NS, 1e3},
    {"msec", TW_UNIT_NS, 1e6},      {"sec", TW_UNIT_NS, 1e9},       {"b", TW_UNIT_BYTES, 1},
    {"byte", TW_UNIT_BYTES, 1},     {"bytes", TW_UNIT_BYTES, 1},    {"kb", TW_UNIT_BYTES, 1e3},
    {"mb", TW_UNIT_BYTES, 1e6},     {"gb", TW_UNIT_BYTES, 1e9},     {"kib", TW_UNIT_BYTES, 0x1p10},
    {"mib", TW_UNIT_BYTES, 0x1p20}, {"gib", TW_UNIT_BYTES, 0x1p30}, {"%", TW_UNIT_PERCENT, 1},
    {"", TW_UNIT_NONE, 1},
};

enum tw_unit tw_limit_unit(const struct tw_limit *limit)
{
    return limit->statistic == TW_STAT_COUNT ? TW_UNIT_NONE : tw_measures[limit->measure].unit;
}

char *tw_limit_figure(const struct tw_limit *limit)
{
    const struct tw_measure_facts *measure = &tw_measures[limit->measure];
    if (measure->is_share || measure->is_overall) {
        return g_strdup(measure->name);
    }
    return limit->statistic == TW_STAT_PERCENTILE && limit->percent != 50
               ? g_strdup_printf("%s p%.8g", measure->name, limit->percent)
               : g_strdup_printf("%s %s", measure->name, statistics[limit->statistic]);
}

/* ---- Keys ---- */

struct key {
    struct tw_limit limit;
    bool has_measure, has_statistic;
};

static bool take_word(struct key *key, enum tw_series_kind kind, const char *word)
{
    for (enum tw_measure measure = 0; measure < TW_MEASURE_COUNT && !key->has_measure; measure++) {
        if ((tw_kinds[kind].measures >> measure & 1) && strcmp(word, tw_measures[measure].name) == 0) {
            key->limit.measure = measure;
            return key->has_measure = true;
        }
    }
    if (key->has_statistic) {
        return false;
    }
    key->has_statistic = true;
    key->limit.percent = 50;
    for (enum tw_statistic statistic = 0; statistic < G_N_ELEMENTS(statistics); statistic++) {
        if (strcmp(word, statistics[statistic]) == 0) {
            key->limit.statistic = statistic;
            return true;
        }
    }
    key->limit.statistic = TW_STAT_PERCENTILE;
    key->limit.percent = word[0] == 'p' ? g_ascii_strtod(word + 1, NULL) : NAN;
    return g_regex_match_simple("^p[0-9]+(\\.[0-9]{1,6})?$", word, 0, 0) && key->limit.percent <= 100;
}

static bool refuse_key(enum tw_series_kind kind, const char *text, struct tw_error *err)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (enum tw_measure measure = 0; measure < TW_MEASURE_COUNT; measure++) {
        if (tw_kinds[kind].measures >> measure & 1) {
            g_string_append_printf(known, "%s%s", known->len > 0 ? ", " : "", tw_measures[measure].name);
        }
    }
    return tw_fail(err, TW_ERR_USAGE,
                   "%s: no such key; write one of %s, or one of min, max, mean, median, p99 or another "
                   "percentile, count, total, jitter, or one of each",
                   text, known->str);
}

static bool parse_key(enum tw_series_kind kind, const char *text, struct key *key, struct tw_error *err)
{
    *key = (struct key){.limit.measure = tw_kinds[kind].usual};
    g_autofree char *folded = g_utf8_casefold(text, -1);
    g_auto(GStrv) words = g_regex_split_simple("[\\s_]+|\\.(?![0-9])", folded, 0, 0);
    for (char **word = words; *word != NULL; word++) {
        if (**word != '\0' && !take_word(key, kind, *word)) {
            return refuse_key(kind, text, err);
        }
    }
    const struct tw_measure_facts *measure = &tw_measures[key->limit.measure];
    if ((measure->is_share || measure->is_overall) && key->has_statistic) {
        return tw_fail(err, TW_ERR_USAGE, "%s: there is one figure for the whole trace; write just %s", text,
                       measure->name);
    }
    return key->has_measure || key->has_statistic || refuse_key(kind, text, err);
}

/* ---- Values ---- */

static bool parse_quantity(const char *text, double *amount, enum tw_unit *unit, struct tw_error *err)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^([-+]?(?:[0-9]+\\.?[0-9]*|\\.[0-9]+)(?:e[-+]?[0-9]+)?)\\s*", text, 0, 0);
    for (size_t i = 0; g_strv_length(parts) == 3 && i < G_N_ELEMENTS(units); i++) {
        if (strcmp(parts[2], units[i].name) == 0) {
            *unit = units[i].unit;
            *amount = g_ascii_strtod(parts[1], NULL) * units[i].scale;
            if (units[i].scale != 1 && fabs(*amount - round(*amount)) <= fabs(*amount) * 1e-15) {
                *amount = round(*amount); /* 1.001 ms is a whole number of nanoseconds */
            }
            return isfinite(*amount) || tw_fail(err, TW_ERR_USAGE, "%s: the number is too large", text);
        }
    }
    return tw_fail(
        err, TW_ERR_USAGE,
        "%s: expected a number and its unit, such as 120 us, 1.5 ms, 4 KiB or 70%%, or a change, such as "
        "baseline + 10%%",
        text);
}

static bool parse_bound(const char *text, struct tw_limit *limit, struct tw_error *err)
{
    static const char *const wanted[] = {"has no unit", "is a time: add ns, us, ms or s",
                                         "is a size in B, kB, KiB, MB or MiB", "is a percentage: add %"};
    bool is_change = g_str_has_prefix(text, "baseline");
    const char *rest = is_change ? text + strlen("baseline") : text;
    rest += strspn(rest, " ");
    double sign = is_change && *rest == '-' ? -1 : 1;
    if (is_change && *rest == '\0') {
        limit->basis = TW_BOUND_ADDED;
        return true;
    }
    if (is_change == (*rest == '+') || (is_change && *rest == '-')) {
        rest += is_change ? 1 + strspn(rest + 1, " ") : 0;
    } else {
        return tw_fail(err, TW_ERR_USAGE, "%s: a change is written as baseline + 10%% or baseline - 1 ms",
                       text);
    }
    enum tw_unit unit = TW_UNIT_NONE;
    if (!parse_quantity(rest, &limit->amount, &unit, err)) {
        return false;
    }
    limit->amount *= sign;
    limit->basis = !is_change                ? TW_BOUND_ABSOLUTE
                   : unit == TW_UNIT_PERCENT ? TW_BOUND_PERCENT
                                             : TW_BOUND_ADDED;
    enum tw_unit needed = tw_limit_unit(limit);
    bool is_bare = unit == TW_UNIT_NONE && (needed == TW_UNIT_BYTES || limit->amount == 0);
    return unit == needed || is_bare || limit->basis == TW_BOUND_PERCENT ||
           tw_fail(err, TW_ERR_USAGE, "%s: this figure %s", text, wanted[needed]);
}

/* With no statistic, the bound holds for every sample. */
static bool add_bound(struct tw_budget *budget, struct key key, bool is_floor, const char *text,
                      struct tw_error *err)
{
    struct tw_limit *limit = &key.limit;
    limit->is_floor = is_floor;
    if (!key.has_statistic) {
        limit->statistic = tw_measures[limit->measure].is_share ? TW_STAT_MEAN
                           : is_floor                           ? TW_STAT_MIN
                                                                : TW_STAT_MAX;
    }
    if (!parse_bound(text, limit, err)) {
        return false;
    }
    g_array_append_vals(budget->limits, limit, 1);
    return true;
}

static const char *after(const char *text, const char *prefix)
{
    return g_str_has_prefix(text, prefix) ? text + strlen(prefix) + strspn(text + strlen(prefix), " ") : NULL;
}

static bool add_bounds(struct tw_budget *budget, struct key key, const char *text, struct tw_error *err)
{
    g_auto(GStrv) ends = g_regex_split_simple("\\s*\\.\\.\\s*|\\s+to\\s+", text, 0, 0);
    if (g_strv_length(ends) == 2) {
        return add_bound(budget, key, true, ends[0], err) && add_bound(budget, key, false, ends[1], err);
    }
    const char *least = after(text, "at least");
    const char *most = after(text, "at most") != NULL ? after(text, "at most") : after(text, "<=");
    if (least != NULL || most != NULL) {
        return add_bound(budget, key, least != NULL, least != NULL ? least : most, err);
    }
    if (key.has_statistic && key.limit.statistic == TW_STAT_COUNT) {
        return tw_fail(err, TW_ERR_USAGE, "%s: say which is meant: at least %s, at most %s, or a range", text,
                       text, text);
    }
    bool is_floor = (key.has_statistic && key.limit.statistic == TW_STAT_MIN) ||
                    (tw_measures[key.limit.measure].worse < 0 && key.limit.statistic != TW_STAT_JITTER);
    return add_bound(budget, key, is_floor, text, err);
}

bool tw_budget_add(struct tw_budget *budget, const char *key_text, const char *value, unsigned line,
                   struct tw_error *err)
{
    g_autofree char *plain = g_utf8_normalize(value, -1, G_NORMALIZE_ALL); /* as for a no-break space */
    g_autofree char *text = g_strstrip(g_utf8_casefold(plain, -1));
    if (g_ascii_strcasecmp(key_text, "allow gaps") == 0) {
        guint64 count = 0;
        bool is_count = g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, &count, NULL);
        budget->gaps_allowed = count;
        return is_count || tw_fail(err, TW_ERR_USAGE, "%s: must be how many gaps are allowed", value);
    }
    if (g_ascii_strcasecmp(key_text, "allow unended") == 0) {
        enum tw_unit unit = TW_UNIT_NONE;
        return parse_quantity(text, &budget->unended_allowed_ns, &unit, err) &&
               ((unit == TW_UNIT_NS && budget->unended_allowed_ns >= 0) ||
                tw_fail(err, TW_ERR_USAGE, "%s: must be a time, such as 200 ms", value));
    }
    struct key key;
    if (!parse_key(budget->kind, key_text, &key, err)) {
        return false;
    }
    key.limit.line = line;
    if (text[0] == '\0') {
        return tw_fail(err, TW_ERR_USAGE, "%s has no limit", key_text);
    }
    if (g_regex_match_simple("[0-9],[0-9]", text, 0, 0)) {
        return tw_fail(err, TW_ERR_USAGE, "%s: a comma in a number is ambiguous; write 1.5 or 1500", value);
    }
    g_auto(GStrv) parts = g_regex_split_simple("\\s*,\\s*", text, 0, 0);
    bool ok = true;
    for (char **part = parts; ok && *part != NULL; part++) {
        ok = add_bounds(budget, key, *part, err);
    }
    return ok;
}
