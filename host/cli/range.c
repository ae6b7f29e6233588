#include "cli/range.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NS 0x1p62L

struct typed_time {
    int64_t ns;
    bool is_relative;
};

static bool parse_time(const char *option, const char *text, struct typed_time *time, struct tw_error *err)
{
    static const struct {
        const char *name;
        long double ns;
    } units[] = {{"", 1e9L},   {"ns", 1},   {"us", 1e3L},  {"\u00b5s", 1e3L}, {"\u03bcs", 1e3L},
                 {"ms", 1e6L}, {"s", 1e9L}, {"sec", 1e9L}, {"min", 60e9L},    {"h", 3600e9L}};
    *time = (struct typed_time){0};
    if (text == NULL) {
        return true;
    }
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_autoptr(GRegex) form =
        g_regex_new("^\\s*([+-]?)((?:\\d+:){0,2})((?:\\d+\\.?\\d*|\\.\\d+)(?:e[+-]?\\d+)?)\\s*(\\S*)\\s*$",
                    G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) parts = g_regex_split(form, lower, 0); /* "", sign, hours and minutes, number, unit, "" */
    for (size_t i = 0; g_strv_length(parts) > 4 && i < G_N_ELEMENTS(units); i++) {
        if (strcmp(parts[4], units[i].name) != 0 || (*parts[2] != '\0' && i != 0)) {
            continue;
        }
        long double seconds = 0;
        for (char *at = parts[2]; *at != '\0'; at++) {
            seconds = (seconds + strtold(at, &at)) * 60;
        }
        long double ns = (seconds + strtold(parts[3], NULL)) * units[i].ns;
        if (ns >= MAX_NS) {
            return tw_fail(err, TW_ERR_USAGE, "--%s %s: is past 146 years; a bare number is seconds", option,
                           text);
        }
        *time = (struct typed_time){llroundl(*parts[1] == '-' ? -ns : ns), *parts[1] == '+'};
        return true;
    }
    return tw_fail(err, TW_ERR_USAGE,
                   "--%s %s: must be a time on the timeline, such as 1.5 (seconds), 20ms or 2:30", option,
                   text);
}

bool tw_time_parse(const char *option, const char *text, const struct tw_snapshot *snapshot, int64_t *ns,
                   struct tw_error *err)
{
    struct typed_time time;
    bool ok = parse_time(option, text, &time, err);
    struct tw_overview trace = {0};
    if (snapshot != NULL && time.is_relative) {
        tw_query_overview(snapshot, &trace);
    }
    *ns = ok && text != NULL ? trace.start_ns + time.ns : *ns;
    return ok;
}

bool tw_range_parse(const struct tw_args *args, const struct tw_snapshot *snapshot, struct tw_query *query,
                    struct tw_error *err)
{
    *query = (struct tw_query){snapshot, INT64_MIN, INT64_MAX, NULL};
    struct typed_time start;
    struct typed_time end;
    if (!parse_time("start", args->start, &start, err) || !parse_time("end", args->end, &end, err)) {
        return false;
    }
    struct tw_overview trace = {0};
    if (snapshot != NULL) {
        tw_query_overview(snapshot, &trace);
    } else if (start.is_relative || end.is_relative) {
        return true;
    }
    int64_t from = args->start == NULL || start.is_relative ? trace.start_ns + start.ns : start.ns;
    query->start_ns = args->start != NULL ? from : INT64_MIN;
    query->end_ns =
        args->end == NULL ? INT64_MAX : end.ns + (end.is_relative ? MIN(from, (int64_t)MAX_NS) : 0);
    return query->start_ns < query->end_ns || tw_fail(err, TW_ERR_USAGE, "--end must be later than --start");
}
