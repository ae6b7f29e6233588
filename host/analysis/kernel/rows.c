/* The rows of the kernel's tables, and the sums in them. */
#include "analysis/kernel/sheet.h"
#include "analysis/report.h"

json_t *tw_sheet_list(struct tw_sheet *sheet, const char *key)
{
    json_t *list = json_array();
    json_object_set_new(sheet->result, key, list);
    return list;
}

json_t *tw_sheet_row(const struct tw_sheet *sheet, json_t *list, tw_id track)
{
    json_t *row = json_object();
    json_array_append_new(list, row);
    if (track != 0) {
        tw_row_text(row, "name", sheet->tracks[track].name);
        tw_row_int(row, "track", track);
        tw_row_int(row, "run", sheet->tracks[track].run);
    }
    return row;
}

void tw_row_track(const struct tw_sheet *sheet, json_t *row, const char *key, tw_id track)
{
    g_autofree char *id_key = g_strconcat(key, TW_TRACK_ARG_SUFFIX, NULL);
    track = tw_sheet_track(sheet, track);
    tw_row_text(row, key, sheet->tracks[track].name);
    tw_row_int_if(row, id_key, track != 0, track);
}

void tw_row_text(json_t *row, const char *key, const char *text)
{
    json_object_set_new(row, key, text != NULL ? tw_report_text(text, strlen(text)) : json_null());
}

void tw_row_int(json_t *row, const char *key, int64_t value)
{
    json_object_set_new(row, key, json_integer(value));
}

void tw_row_count(json_t *row, const char *key, uint64_t value)
{
    tw_row_int(row, key, (int64_t)MIN(value, INT64_MAX));
}

void tw_row_int_if(json_t *row, const char *key, bool is_known, int64_t value)
{
    json_object_set_new(row, key, is_known ? json_integer(value) : json_null());
}

struct ranked {
    json_int_t value;
    json_t *row;
};

static int greatest_first(const void *first, const void *second)
{
    const struct ranked *a = first;
    const struct ranked *b = second;
    return (a->value < b->value) - (a->value > b->value);
}

void tw_rows_sort(json_t *list, const char *key)
{
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct ranked));
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *row = json_incref(json_array_get(list, i));
        g_array_append_vals(rows, &(struct ranked){json_integer_value(json_object_get(row, key)), row}, 1);
    }
    g_array_sort(rows, greatest_first);
    for (guint i = 0; i < rows->len; i++) {
        json_array_set_new(list, i, g_array_index(rows, struct ranked, i).row);
    }
}

bool tw_spread_add(struct tw_spread *spread, int64_t ns, int64_t start_ns)
{
    bool is_longest = spread->count == 0 || ns > spread->max;
    spread->min = spread->count == 0 ? ns : MIN(spread->min, ns);
    if (is_longest) {
        spread->max = ns;
        spread->max_at = start_ns;
    }
    if (__builtin_add_overflow(spread->total, ns, &spread->total)) {
        spread->total = INT64_MAX;
    }
    spread->count++;
    return is_longest;
}

json_t *tw_row_spread(json_t *row, const struct tw_spread *spread)
{
    bool has_any = spread->count > 0;
    tw_row_count(row, "count", spread->count);
    tw_row_int(row, "total_ns", spread->total);
    tw_row_int_if(row, "min_ns", has_any, spread->min);
    tw_row_int_if(row, "mean_ns", has_any,
                  has_any ? (int64_t)(((uint64_t)spread->total + spread->count / 2) / spread->count) : 0);
    tw_row_int_if(row, "max_ns", has_any, spread->max);
    tw_row_int_if(row, "max_at_ns", has_any, spread->max_at);
    return row;
}

static guint hash_group(const void *data)
{
    const tw_id *key = data;
    return (key[0] * 1000003 + key[1]) * 1000003 + key[2];
}

static gboolean same_group(const void *a, const void *b)
{
    return memcmp(a, b, sizeof((struct tw_group){0}.key)) == 0;
}

struct tw_groups tw_groups_new(void)
{
    return (struct tw_groups){g_hash_table_new(hash_group, same_group),
                              g_ptr_array_new_with_free_func(g_free)};
}

struct tw_spread *tw_groups_at(struct tw_groups *groups, tw_id first, tw_id second, tw_id third)
{
    struct tw_group wanted = {.key = {first, second, third}};
    struct tw_group *group = g_hash_table_lookup(groups->by_key, &wanted);
    if (group == NULL) {
        group = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(groups->by_key, group);
        g_ptr_array_add(groups->all, group);
    }
    return &group->spread;
}

void tw_groups_free(struct tw_groups *groups)
{
    g_hash_table_unref(groups->by_key);
    g_ptr_array_unref(groups->all);
}
