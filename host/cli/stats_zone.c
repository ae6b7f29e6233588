#include "cli/stats_zone.h"

#include "analysis/explain/wording.h"
#include "analysis/zones/zones.h"
#include "cli/console.h"
#include "cli/table.h"
#include "cli/text.h"

#define BAR_WIDTH 40
#define MAX_MATCHES 1000

static void add_group(struct tw_table *table, const json_t *group)
{
    static const char *const keys[] = {"min", "median", "p99", "max"};
    tw_table_add(table, tw_text_in(group, "name"));
    tw_table_add(table, tw_count(tw_int_in(group, "count")).text);
    tw_table_add_duration(table, tw_int_in(group, "total_ns"));
    tw_table_add_duration(table, tw_int_in(group, "mean_ns"));
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        tw_table_add_duration(table, tw_int_in(json_object_get(group, keys[i]), "duration_ns"));
    }
    tw_table_add(table, tw_time(tw_int_in(json_object_get(group, "max"), "start_ns")).text);
}

static GString *describe(const json_t *histogram)
{
    static const struct tw_column figures[] = {{"Group", TW_LEFT}, {"Count", TW_RIGHT}, {"Total", TW_RIGHT},
                                               {"Mean", TW_RIGHT}, {"Min", TW_RIGHT},   {"Median", TW_RIGHT},
                                               {"P99", TW_RIGHT},  {"Max", TW_RIGHT},   {"Max at", TW_RIGHT}};
    static const struct tw_column columns[] = {
        {"From", TW_RIGHT}, {"Count", TW_RIGHT}, {"Longest at", TW_RIGHT}, {"", TW_LEFT}};
    const json_t *all = json_object_get(histogram, "all");
    const json_t *groups = json_object_get(histogram, "groups");
    const json_t *bars = json_object_get(all, "bars");
    GString *out = g_string_new(NULL);
    struct tw_table table;
    tw_table_init(&table, figures, G_N_ELEMENTS(figures));
    add_group(&table, all);
    for (size_t i = 0; i < json_array_size(groups); i++) {
        add_group(&table, json_array_get(groups, i));
    }
    tw_table_finish(&table, out, tw_console_has_colour(TW_STDOUT));

    tw_table_init(&table, columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < json_array_size(bars); i++) {
        const json_t *bar = json_array_get(bars, i);
        int64_t count = tw_int_in(bar, "count");
        if (count > 0) {
            g_autofree char *drawn = g_strnfill(1 + count * (BAR_WIDTH - 1) / tw_int_in(all, "count"), '#');
            tw_table_add_duration(
                &table, json_integer_value(json_array_get(json_object_get(histogram, "edges_ns"), i)));
            tw_table_add(&table, tw_count(count).text);
            tw_table_add(&table, tw_time(tw_int_in(json_object_get(bar, "longest"), "start_ns")).text);
            tw_table_add(&table, drawn);
        }
    }
    tw_table_finish(&table, g_string_append_c(out, '\n'), tw_console_has_colour(TW_STDOUT));
    return out;
}

bool tw_stats_zone_print(const struct tw_args *args, const struct tw_query *query, struct tw_error *err)
{
    enum tw_measure measure;
    struct tw_subject *subject = tw_measure_parse(args->by, &measure, err)
                                     ? tw_subject_choose(query->snapshot, args->zone, err)
                                     : NULL;
    json_auto_t *histogram =
        subject != NULL ? tw_report_histogram(query, subject, measure, args->group, err) : NULL;
    tw_subject_free(subject);
    if (histogram == NULL) {
        return false;
    }
    if (args->json) {
        tw_console_json(json_incref(histogram));
    } else if (tw_int_in(json_object_get(histogram, "all"), "count") > 0) {
        tw_console_write(TW_STDOUT, describe(histogram));
    } else {
        tw_say("it has no instance to measure here");
    }
    if (tw_int_in(histogram, "left_out") > 0) {
        tw_say("left out: %s cut by a gap or by the end of a run",
               tw_count(tw_int_in(histogram, "left_out")).text);
    }
    if (tw_int_in(histogram, "unmeasured") > 0) {
        tw_say("left out: %s whose time on a CPU the trace does not give",
               tw_count(tw_int_in(histogram, "unmeasured")).text);
    }
    return true;
}

bool tw_stats_search_print(const struct tw_args *args, const struct tw_query *query, struct tw_error *err)
{
    static const struct tw_column columns[] = {
        {"Time", TW_RIGHT}, {"Kind", TW_LEFT}, {"Track", TW_LEFT}, {"Text", TW_LEFT}};
    json_auto_t *found = tw_report_search(query, args->search, MAX(args->level, 0), MAX_MATCHES, err);
    if (found == NULL || args->json) {
        return found != NULL && (tw_console_json(json_incref(found)), true);
    }
    const json_t *subjects = json_object_get(found, "subjects");
    const json_t *messages = json_object_get(found, "messages");
    if (json_array_size(subjects) + json_array_size(messages) == 0) {
        tw_say("no name or message holds that text");
        return true;
    }
    struct tw_table table;
    tw_table_init(&table, columns, G_N_ELEMENTS(columns));
    for (size_t i = 0; i < json_array_size(subjects) + json_array_size(messages); i++) {
        bool is_subject = i < json_array_size(subjects);
        const json_t *row = is_subject ? json_array_get(subjects, i)
                                       : json_array_get(messages, i - json_array_size(subjects));
        tw_table_add(&table, is_subject ? "" : tw_time(tw_int_in(row, "time_ns")).text);
        tw_table_add(&table, tw_text_in(row, is_subject ? "kind" : "level"));
        tw_table_add(&table, tw_text_in(row, "track_name"));
        tw_table_add(&table, tw_text_in(row, is_subject ? "selector" : "text"));
    }
    GString *out = g_string_new(NULL);
    tw_table_finish(&table, out, tw_console_has_colour(TW_STDOUT));
    tw_console_write(TW_STDOUT, out);
    if (json_is_true(json_object_get(found, "more"))) {
        tw_say("these are the first %d; --start gives later ones", MAX_MATCHES);
    }
    return true;
}
