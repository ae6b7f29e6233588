/* The aggregates median(X) and percentile(X, P), by nearest rank as everywhere else. */
#include <math.h>

#include "analysis/ranks.h"
#include "analysis/sql/internal.h"

/* In SQLite's memory, so that its limit holds. */
struct values {
    double *all;
    uint64_t count, capacity;
    double percent;
    bool has_reals;
};

static void add_value(sqlite3_context *context, int count, sqlite3_value **args)
{
    struct values *values = sqlite3_aggregate_context(context, sizeof *values);
    int type = sqlite3_value_numeric_type(args[0]);
    double percent = count == 1                                            ? 50
                     : sqlite3_value_numeric_type(args[1]) <= SQLITE_FLOAT ? sqlite3_value_double(args[1])
                                                                           : NAN;
    if (values == NULL) {
        sqlite3_result_error_nomem(context);
        return;
    }
    if (type == SQLITE_NULL) {
        return;
    }
    if (type > SQLITE_FLOAT || !(percent >= 0 && percent <= 100)) {
        sqlite3_result_error(context, "a percentile takes numbers, and a percentage from 0 to 100", -1);
        return;
    }
    if (values->count == values->capacity) {
        uint64_t capacity = values->capacity + values->capacity / 2 + 16;
        double *grown = sqlite3_realloc64(values->all, capacity * sizeof *grown);
        if (grown == NULL) {
            sqlite3_result_error_nomem(context);
            return;
        }
        values->all = grown;
        values->capacity = capacity;
    }
    values->all[values->count++] = sqlite3_value_double(args[0]);
    values->percent = percent;
    values->has_reals |= type == SQLITE_FLOAT;
}

static void give_percentile(sqlite3_context *context)
{
    struct values *values = sqlite3_aggregate_context(context, 0);
    if (values == NULL || values->count == 0) {
        return;
    }
    double value = tw_select(values->all, values->count, tw_fractional_rank(values->count, values->percent));
    if (values->has_reals || fabs(value) > 0x1p53) {
        sqlite3_result_double(context, value);
    } else {
        sqlite3_result_int64(context, (int64_t)value);
    }
    sqlite3_free(values->all);
}

int tw_sql_add_functions(sqlite3 *db)
{
    int code = sqlite3_create_function(db, "median", 1, SQLITE_UTF8, NULL, NULL, add_value, give_percentile);
    return code != SQLITE_OK ? code
                             : sqlite3_create_function(db, "percentile", 2, SQLITE_UTF8, NULL, NULL,
                                                       add_value, give_percentile);
}
