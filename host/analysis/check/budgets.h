/* Budgets as their file gives them; docs/check.md has the format. */
#pragma once

#include "analysis/series/series.h"

#define TW_MAX_BUDGETS_BYTES (1u << 20)

enum tw_statistic {
    TW_STAT_MIN,
    TW_STAT_MAX,
    TW_STAT_MEAN,
    TW_STAT_PERCENTILE,
    TW_STAT_COUNT,
    TW_STAT_TOTAL,
    TW_STAT_JITTER,
};

enum tw_bound_basis {
    TW_BOUND_ABSOLUTE,
    TW_BOUND_ADDED,   /* to the baseline's figure */
    TW_BOUND_PERCENT, /* of that figure, likewise added */
};

/* One bound on one figure. A range is two of these. */
struct tw_limit {
    enum tw_measure measure;
    enum tw_statistic statistic;
    double percent; /* of a percentile */
    bool is_floor;
    enum tw_bound_basis basis;
    double amount;
    unsigned line;
};

struct tw_budget {
    enum tw_series_kind kind;
    char *name; /* may have the wildcards * and ? */
    GArray *limits;
    uint64_t gaps_allowed;
    double unended_allowed_ns; /* what has no end is not judged until it has lasted longer */
};

/* An array of struct tw_budget. NULL, with a TW_ERR_USAGE that names the file and the line, unless all of it
 * is understood and it has a limit. */
GPtrArray *tw_budgets_parse(const char *file, const char *text, size_t size, struct tw_error *err);

/* Add the limits of one `key: value`. The error has no place. */
TW_MUST_CHECK bool tw_budget_add(struct tw_budget *budget, const char *key, const char *value, unsigned line,
                                 struct tw_error *err);

enum tw_unit tw_limit_unit(const struct tw_limit *limit);

/* Such as "response p99". Free it with g_free. */
char *tw_limit_figure(const struct tw_limit *limit);
