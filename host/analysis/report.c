#include "analysis/report.h"

#include <math.h>

#include "model/kernel.h"
#include "model/names.h"
#include "model/text.h"

json_t *tw_report_text(const char *bytes, size_t size)
{
    g_autofree char *valid = g_utf8_make_valid(size > 0 ? bytes : "", (gssize)size);
    return json_string(valid);
}

static json_t *text(const char *string)
{
    return tw_report_text(string, strlen(string));
}

static void set_text(json_t *object, const char *key, const char *string)
{
    json_object_set_new(object, key, text(string));
}

static void set_int(json_t *object, const char *key, int64_t value)
{
    json_object_set_new(object, key, json_integer(value));
}

/* Jansson's integers are signed. */
static void set_count(json_t *object, const char *key, uint64_t value)
{
    set_int(object, key, (int64_t)MIN(value, INT64_MAX));
}

static json_t *set_new(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
    return value;
}

static json_t *append_object(json_t *array)
{
    json_t *object = json_object();
    json_array_append_new(array, object);
    return object;
}

static const struct tw_site *site_or_blank(const struct tw_snapshot *snapshot, tw_id id)
{
    static const struct tw_site blank = {.name = "", .file = "", .level = TW_LEVEL_INFO};
    const struct tw_site *site = tw_query_site(snapshot, id);
    return site != NULL ? site : &blank;
}

static json_t *report_alignment(const struct tw_run_info *info)
{
    static const char *const placings[TW_PLACING_COUNT] = {"none", "first", "wall clock", "round trips"};
    bool has_drift = info->placing == TW_PLACED_BY_ROUND_TRIPS;
    return json_pack(
        "{ss sI so? so?}", "by", placings[info->placing], "clock", (json_int_t)info->clock, "error_ns",
        info->placing != TW_PLACED_ALONE ? json_integer((json_int_t)MIN(info->clock_error_ns, INT64_MAX))
                                         : NULL,
        "drift_ppm", has_drift ? json_real(round(info->drift * 1e7) / 10) : NULL);
}

static void add_runs(json_t *runs, const struct tw_snapshot *snapshot, uint32_t count)
{
    struct tw_run_info info;
    for (tw_id id = 1; id <= count; id++) {
        if (tw_query_run(snapshot, id, &info)) {
            json_t *run = append_object(runs);
            set_count(run, "id", id);
            set_text(run, "source", info.run.source);
            set_text(run, "format", info.run.format);
            set_text(run, "firmware", info.run.firmware);
            set_count(run, "clock_hz", info.run.ticks_per_second);
            set_int(run, "start_ns", info.start_ns);
            set_int(run, "end_ns", info.end_ns);
            set_count(run, "events", info.tally.events);
            set_count(run, "lost", info.tally.lost);
            json_object_set_new(run, "alignment", report_alignment(&info));
        }
    }
}

static void add_tracks(json_t *tracks, const struct tw_snapshot *snapshot, uint32_t count)
{
    struct tw_track_info info;
    for (tw_id id = 1; id <= count; id++) {
        if (tw_query_track(snapshot, id, &info)) {
            json_t *track = append_object(tracks);
            set_count(track, "id", id);
            set_text(track, "name", info.track.name);
            set_text(track, "kind", tw_track_kind_name(info.track.kind));
            set_text(track, "role", tw_track_role_name(info.track.role));
            set_count(track, "parent", info.track.parent);
            set_count(track, "run", info.track.run);
            set_int(track, "handle", (int64_t)info.track.handle); /* all 64 bits, as two's complement */
            set_count(track, "depth", info.depth_count);
            set_count(track, "events", info.event_count);
        }
    }
}

static void add_notices(json_t *notices, const struct tw_snapshot *snapshot, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const struct tw_notice *info = tw_query_notice(snapshot, i);
        json_t *notice = append_object(notices);
        set_text(notice, "level", tw_level_name(info->level));
        set_count(notice, "offset", info->offset);
        set_text(notice, "text", info->text);
    }
}

json_t *tw_report_info(const struct tw_snapshot *snapshot)
{
    struct tw_overview overview;
    struct tw_run_info first;
    tw_query_overview(snapshot, &overview);

    json_t *info = json_object();
    set_text(info, "format", tw_query_run(snapshot, 1, &first) ? first.run.format : "twt");
    set_count(info, "events", overview.events);
    set_count(info, "lost", overview.lost);
    set_int(info, "duration_ns", overview.end_ns - overview.start_ns);
    set_int(info, "start_ns", overview.start_ns);
    set_int(info, "end_ns", overview.end_ns);
    set_count(info, "gaps", overview.gap_count);
    set_count(info, "incomplete_spans", overview.incomplete_spans);
    set_count(info, "unmatched_ends", overview.unmatched_ends);
    set_count(info, "input_bytes", overview.input_bytes);
    set_count(info, "file_bytes", overview.file_bytes);
    set_new(info, "truncated", json_boolean(overview.truncated));
    json_t *messages = set_new(info, "messages", json_object());
    for (unsigned level = 0; level < TW_LEVEL_COUNT; level++) {
        set_count(messages, tw_level_name(level), overview.message_counts[level]);
    }
    add_runs(set_new(info, "runs", json_array()), snapshot, overview.run_count);
    add_tracks(set_new(info, "tracks", json_array()), snapshot, overview.track_count);
    add_notices(set_new(info, "notices", json_array()), snapshot, overview.notice_count);
    return info;
}

json_t *tw_report_stats_row(const struct tw_snapshot *snapshot, const struct tw_stats_row *row)
{
    json_t *out = json_object();
    const struct tw_site *site = site_or_blank(snapshot, row->site);
    struct tw_track_info track;
    bool takes_track_name = site->name[0] == '\0' && tw_query_track(snapshot, row->slowest_track, &track);
    set_count(out, "site", row->site);
    set_text(out, "name", takes_track_name ? track.track.name : site->name);
    set_text(out, "file", site->file);
    set_count(out, "line", site->line);
    set_count(out, "count", row->count);
    set_count(out, "incomplete", row->incomplete);
    set_int(out, "total_ns", row->total_ns);
    set_int(out, "self_ns", row->self_ns);
    set_int(out, "min_ns", row->min_ns);
    set_int(out, "mean_ns", row->mean_ns);
    set_int(out, "median_ns", row->median_ns);
    set_int(out, "p99_ns", row->p99_ns);
    set_int(out, "max_ns", row->max_ns);
    json_t *slowest = set_new(out, "slowest", json_object());
    set_count(slowest, "track", row->slowest_track);
    set_count(slowest, "depth", row->slowest_depth);
    set_int(slowest, "start_ns", row->slowest_start_ns);
    return out;
}

json_t *tw_report_message(const struct tw_snapshot *snapshot, const struct tw_event_item *message)
{
    const struct tw_event *event = &message->event;
    const struct tw_site *site = site_or_blank(snapshot, event->site);
    struct tw_track_info track;
    g_autoptr(GString) formatted = g_string_new(NULL);
    tw_message_text(formatted, site->name, event->args, event->args_size);

    json_t *out = json_object();
    set_int(out, "time_ns", message->time_ns);
    set_text(out, "level", tw_level_name(site->level));
    set_new(out, "text", tw_report_text(formatted->str, formatted->len));
    set_count(out, "track", event->track);
    set_text(out, "track_name", tw_query_track(snapshot, event->track, &track) ? track.track.name : "");
    set_text(out, "file", site->file);
    set_count(out, "line", site->line);
    return out;
}

static void add_args_by_name(json_t *args, struct tw_value_reader *in, uint64_t count)
{
    g_autoptr(GString) value = g_string_new(NULL);
    for (; count > 0 && tw_value_text(g_string_truncate(value, 0), in); count--) {
        json_t *arg = append_object(args);
        set_new(arg, "name", tw_report_text(value->str, value->len));
        tw_value_text(g_string_truncate(value, 0), in);
        set_new(arg, "text", tw_report_text(value->str, value->len));
    }
}

/* Take an argument that is not known, or that names a track. */
static bool add_kernel_arg(json_t *args, const struct tw_snapshot *snapshot, const char *name,
                           struct tw_value_reader *in)
{
    struct tw_value_reader rest = *in;
    struct tw_value value;
    struct tw_track_info track;
    if (!tw_value_next(&rest, &value)) {
        return false;
    }
    if (value.type == TW_VALUE_UINT && g_str_has_suffix(name, TW_TRACK_ARG_SUFFIX) && value.u <= UINT32_MAX &&
        tw_query_track(snapshot, (tw_id)value.u, &track)) {
        json_t *arg = append_object(args);
        set_new(arg, "name", tw_report_text(name, strlen(name) - strlen(TW_TRACK_ARG_SUFFIX)));
        set_text(arg, "text", track.track.name);
    } else if (value.type != TW_VALUE_NULL) {
        return false;
    }
    *in = rest;
    return true;
}

json_t *tw_report_args(const struct tw_snapshot *snapshot, const struct tw_event *event)
{
    const struct tw_site *site = site_or_blank(snapshot, event->site);
    struct tw_value_reader in = tw_values(event->args, event->args_size);
    g_autoptr(GString) value = g_string_new(NULL);
    json_t *args = json_array();
    struct tw_track_info track;
    bool has_role = tw_query_track(snapshot, event->track, &track) && track.track.role > TW_AS_IDLE;
    for (uint32_t i = 0;; i++) {
        if (has_role && i < site->arg_count && add_kernel_arg(args, snapshot, site->arg_names[i], &in)) {
            continue;
        }
        struct tw_value_reader members = in;
        struct tw_value map;
        if (i == site->arg_count && tw_value_next(&members, &map) && map.type == TW_VALUE_MAP) {
            add_args_by_name(args, &members, map.u);
            in = members;
        }
        if (!tw_value_text(g_string_truncate(value, 0), &in)) {
            break;
        }
        g_autofree char *numbered = g_strdup_printf("arg%u", i + 1);
        json_t *arg = append_object(args);
        set_text(arg, "name",
                 i < site->arg_count && site->arg_names[i][0] != '\0' ? site->arg_names[i] : numbered);
        set_new(arg, "text", tw_report_text(value->str, value->len));
    }
    return args;
}

json_t *tw_report_instant(const struct tw_snapshot *snapshot, const struct tw_event_item *instant)
{
    const struct tw_event *event = &instant->event;
    struct tw_track_info track;
    json_t *out = json_object();
    set_int(out, "time_ns", instant->time_ns);
    set_text(out, "name", site_or_blank(snapshot, event->site)->name);
    set_count(out, "track", event->track);
    set_text(out, "track_name", tw_query_track(snapshot, event->track, &track) ? track.track.name : "");
    set_new(out, "args", tw_report_args(snapshot, event));
    return out;
}

json_t *tw_report_document(const struct tw_snapshot *snapshot, const char *name)
{
    const char *json_text = tw_query_document(snapshot, name);
    g_autofree char *valid = g_utf8_make_valid(json_text != NULL ? json_text : "null", -1);
    json_t *document = json_loads(valid, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    return document != NULL ? document : json_null();
}

static bool is_time(const char *key)
{
    return strcmp(key, "start_ns") == 0 || strcmp(key, "end_ns") == 0 || strcmp(key, "time_ns") == 0 ||
           strcmp(key, "at_ns") == 0 || g_str_has_suffix(key, "_at_ns");
}

void tw_report_count_from(json_t *json, int64_t origin_ns)
{
    if (origin_ns == 0) {
        return;
    }
    size_t index;
    const char *key;
    json_t *value;
    json_array_foreach(json, index, value)
    {
        tw_report_count_from(value, origin_ns);
    }
    json_object_foreach(json, key, value)
    {
        if (json_is_integer(value) && is_time(key)) {
            json_integer_set(value, (int64_t)((uint64_t)json_integer_value(value) - (uint64_t)origin_ns));
        } else {
            tw_report_count_from(value, origin_ns);
        }
    }
}

static int append(const char *bytes, size_t size, void *out)
{
    g_string_append_len(out, bytes, (gssize)size);
    return 0;
}

void tw_report_append(GString *out, const json_t *json, size_t flags)
{
    json_dump_callback(json, append, out, flags);
}
