#include "cli/range.h"

#include <math.h>
#include <stdlib.h>

bool tw_time_parse(const char *option, const char *text, int64_t *ns, struct tw_error *err)
{
    static const struct {
        const char *name;
        long double ns;
    } units[] = {{"", 1e9L}, {"s", 1e9L}, {"ms", 1e6L}, {"us", 1e3L}, {"µs", 1e3L}, {"ns", 1}};
    if (text == NULL) {
        return true;
    }
    char *unit;
    long double number = strtold(text, &unit); /* a double cannot hold the nanoseconds of a date */
    for (size_t i = 0; unit != text && i < G_N_ELEMENTS(units); i++) {
        if (g_ascii_strcasecmp(unit + strspn(unit, " "), units[i].name) == 0 &&
            fabsl(number * units[i].ns) < 4e18L) {
            *ns = llroundl(number * units[i].ns);
            return true;
        }
    }
    return tw_fail(err, TW_ERR_USAGE, "--%s %s: must be a time on the timeline, such as 1.5 or 20ms", option,
                   text);
}

bool tw_range_parse(const struct tw_args *args, const struct tw_snapshot *snapshot, struct tw_query *query,
                    struct tw_error *err)
{
    *query = (struct tw_query){snapshot, INT64_MIN, INT64_MAX, NULL};
    return tw_time_parse("start", args->start, &query->start_ns, err) &&
           tw_time_parse("end", args->end, &query->end_ns, err) &&
           (query->start_ns < query->end_ns ||
            tw_fail(err, TW_ERR_USAGE, "--end must be later than --start"));
}
