/* A row's fields, each worked out only when SQLite asks for it. A field that is given nothing is NULL. */
#include <math.h>

#include "analysis/events.h"
#include "analysis/report.h"
#include "analysis/sql/internal.h"
#include "model/kernel.h"
#include "model/names.h"
#include "model/text.h"
#include "store/clock.h"

/* For text that lasts as long as the snapshot. */
static void give_text(sqlite3_context *cell, const char *text)
{
    sqlite3_result_text(cell, text, -1, SQLITE_STATIC);
}

static void give_string(sqlite3_context *cell, GString *text)
{
    sqlite3_result_text64(cell, text->str, text->len, SQLITE_TRANSIENT, SQLITE_UTF8);
    g_string_free(text, true);
}

static void give_int_if(sqlite3_context *cell, bool is_known, int64_t value)
{
    if (is_known) {
        sqlite3_result_int64(cell, value);
    }
}

static void give_track_name(sqlite3_context *cell, const struct tw_snapshot *snapshot, tw_id track)
{
    struct tw_track_info info;
    if (tw_query_track(snapshot, track, &info)) {
        give_text(cell, info.track.name);
    }
}

/* ---- Arguments ---- */

static bool is_integer(const struct tw_value *value)
{
    return value->type == TW_VALUE_INT ||
           ((value->type == TW_VALUE_UINT || value->type == TW_VALUE_BOOL) && value->u <= INT64_MAX);
}

/* The next value. What is no number that SQLite can hold exactly is text, as the viewer shows it. */
static json_t *take_value(struct tw_value_reader *in)
{
    struct tw_value_reader ahead = *in;
    struct tw_value value;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!tw_value_next(&ahead, &value) || !tw_value_text(text, in)) {
        return NULL;
    }
    if (is_integer(&value)) {
        return json_integer(value.i);
    }
    if ((value.type == TW_VALUE_FLOAT || value.type == TW_VALUE_DOUBLE) && isfinite(value.f)) {
        return json_real(value.f);
    }
    return value.type == TW_VALUE_NULL ? json_null() : tw_report_text(text->str, text->len);
}

static void set_arg(json_t *object, const char *name, json_t *value)
{
    g_autofree char *key = g_utf8_make_valid(name, -1);
    json_object_set_new(object, key, value);
}

static void add_args(json_t *object, const struct tw_snapshot *snapshot, struct tw_sql_args args,
                     const char *unnamed)
{
    const struct tw_site *site = tw_query_site(snapshot, args.site);
    uint32_t named = site != NULL ? site->arg_count : 0;
    struct tw_value_reader in = tw_values(args.bytes, args.size);
    g_autoptr(GString) name = g_string_new(NULL);
    for (uint32_t i = 0;; i++) {
        struct tw_value_reader members = in;
        struct tw_value map;
        if (i == named && tw_value_next(&members, &map) && map.type == TW_VALUE_MAP) {
            for (in = members; map.u > 0 && tw_value_text(g_string_truncate(name, 0), &in); map.u--) {
                set_arg(object, name->str, take_value(&in));
            }
        }
        json_t *value = take_value(&in);
        if (value == NULL) {
            return;
        }
        g_string_printf(name, "%s%u", unnamed, i + 1);
        set_arg(object, i < named && site->arg_names[i][0] != '\0' ? site->arg_names[i] : name->str, value);
    }
}

struct begin_args {
    json_t *object;
    const struct tw_snapshot *snapshot;
};

static bool add_begin_args(void *context, const struct tw_event_item *item)
{
    const struct begin_args *to = context;
    add_args(to->object, to->snapshot,
             (struct tw_sql_args){item->event.args, item->event.args_size, item->event.site}, "arg");
    return false;
}

static void give_args(sqlite3_context *cell, const struct tw_sql_scan *scan, const struct tw_sql_row *row)
{
    json_auto_t *object = json_object();
    struct begin_args to = {object, scan->query.snapshot};
    if (row->began_earlier && !tw_scope_find_event(&scan->scope, row->start, row->serial, add_begin_args, &to,
                                                   &(struct tw_error){0})) {
        sqlite3_result_error_code(cell, SQLITE_INTERRUPT);
        return;
    }
    add_args(object, to.snapshot, row->args, "arg");
    add_args(object, to.snapshot, row->end_args, "end_arg");
    sqlite3_result_text(cell, json_dumps(object, JSON_COMPACT), -1, free);
}

/* An integer past 2^63 is rounded if it is a quantity, and text if it is an id. */
static void give_first_arg(sqlite3_context *cell, const struct tw_sql_row *row, bool is_id)
{
    struct tw_value_reader in = tw_values(row->args.bytes, row->args.size);
    struct tw_value_reader again = in;
    struct tw_value value;
    if (!tw_value_next(&in, &value)) {
        return;
    }
    if (is_integer(&value)) {
        sqlite3_result_int64(cell, value.i);
    } else if (is_id) {
        GString *text = g_string_new(NULL);
        tw_value_text(text, &again);
        give_string(cell, text);
    } else {
        sqlite3_result_double(cell, tw_value_number(&value));
    }
}

/* ---- Words ---- */

static const char *phase_of(const struct tw_sql_row *row)
{
    struct tw_value_reader in = tw_values(row->args.bytes, row->args.size);
    struct tw_value id, phase;
    if (!tw_value_next(&in, &id) || !tw_value_next(&in, &phase) || !is_integer(&phase)) {
        return "step";
    }
    return phase.u == TW_FLOW_BEGIN ? "begin" : phase.u == TW_FLOW_END ? "end" : "step";
}

static const char *const state_names[TW_STATE_COUNT] = {
    [TW_STATE_RUNNING] = "running",     [TW_STATE_NEXT_JOB] = "running",    [TW_STATE_READY] = "ready",
    [TW_STATE_PREEMPTED] = "preempted", [TW_STATE_BLOCKED] = "blocked",     [TW_STATE_CONTENDING] = "blocked",
    [TW_STATE_SLEEPING] = "sleeping",   [TW_STATE_SUSPENDED] = "suspended",
};

static const char *kind_of(const struct tw_sql_scan *scan, const struct tw_sql_row *row)
{
    if (row->kind == TW_EVENT_ZONE_BEGIN) {
        return scan->shown.track.role == TW_AS_INTERVAL ? "interval" : "zone";
    }
    return row->kind == TW_EVENT_FRAME ? "frame" : "interrupt";
}

/* ---- The fields, by what they are read from ---- */

static void give_gap_field(sqlite3_context *cell, const struct tw_gap_item *gap, enum tw_sql_field field)
{
    if (field == TW_SQL_CAUSE) {
        give_text(cell, tw_gap_cause_name(gap->cause));
    } else if (field == TW_SQL_LOST) {
        give_int_if(cell, gap->lost > 0, (int64_t)MIN(gap->lost, INT64_MAX));
    } else {
        sqlite3_result_int64(cell, field == TW_SQL_START ? gap->start_ns : gap->end_ns);
    }
}

static void give_site_field(sqlite3_context *cell, const struct tw_snapshot *snapshot,
                            const struct tw_sql_row *row, enum tw_sql_field field)
{
    static const struct tw_site none = {.name = "", .file = ""};
    bool is_switch = row->kind == TW_EVENT_SWITCH;
    const struct tw_site *site = is_switch ? &none : tw_query_site(snapshot, row->label);
    if (site == NULL) {
        return;
    }
    tw_id other = is_switch ? row->label : tw_state_other(site->line);
    GString *text;
    switch (field) {
    case TW_SQL_NAME:
        give_text(cell, site->name);
        break;
    case TW_SQL_FILE:
        give_text(cell, site->file[0] != '\0' ? site->file : NULL);
        break;
    case TW_SQL_LINE:
        give_int_if(cell, site->file[0] != '\0', site->line);
        break;
    case TW_SQL_LEVEL:
        give_text(cell, tw_level_name(site->level));
        break;
    case TW_SQL_STATE:
        give_text(cell, state_names[tw_state_of(site->line)]);
        break;
    case TW_SQL_OTHER:
        give_int_if(cell, other != 0, other);
        break;
    case TW_SQL_OTHER_NAME:
        give_track_name(cell, snapshot, other);
        break;
    default:
        text = g_string_new(NULL);
        tw_message_text(text, site->name, row->args.bytes, row->args.size);
        give_string(cell, text);
        break;
    }
}

void tw_sql_give_field(sqlite3_context *cell, const struct tw_sql_scan *scan, enum tw_sql_field field)
{
    const struct tw_sql_row *row = tw_sql_scan_row(scan);
    const struct tw_track *track = &scan->shown.track;
    const struct tw_run_entry *run = scan->scope.run;
    if (scan->table->source == TW_SQL_GAPS && field != TW_SQL_RUN) {
        give_gap_field(cell, &row->gap, field);
        return;
    }
    switch (field) {
    case TW_SQL_START:
    case TW_SQL_END:
        sqlite3_result_int64(cell, tw_clock_ns(run, field == TW_SQL_START ? row->start : row->end));
        break;
    case TW_SQL_DURATION:
    case TW_SQL_SELF:
        give_int_if(cell, row->is_complete,
                    tw_clock_duration(run->run->ticks_per_second,
                                      row->end - row->start - (field == TW_SQL_SELF ? row->nested : 0)));
        break;
    case TW_SQL_DEPTH:
        sqlite3_result_int64(cell, row->depth);
        break;
    case TW_SQL_COMPLETE:
        sqlite3_result_int64(cell, row->is_complete);
        break;
    case TW_SQL_TRACK:
        sqlite3_result_int64(cell, scan->shown_id);
        break;
    case TW_SQL_PARENT:
        give_int_if(cell, track->parent != 0, track->parent);
        break;
    case TW_SQL_RUN:
        sqlite3_result_int64(cell, scan->run);
        break;
    case TW_SQL_EVENT_COUNT:
        sqlite3_result_int64(cell, (int64_t)scan->shown.event_count);
        break;
    case TW_SQL_VALUE:
    case TW_SQL_FLOW_ID:
        give_first_arg(cell, row, field == TW_SQL_FLOW_ID);
        break;
    case TW_SQL_TRACK_NAME:
        give_text(cell, track->name);
        break;
    case TW_SQL_PARENT_NAME:
        give_track_name(cell, scan->query.snapshot, track->parent);
        break;
    case TW_SQL_TRACK_KIND:
        give_text(cell, tw_track_kind_name(track->kind));
        break;
    case TW_SQL_ROLE:
        give_text(cell, track->role != TW_AS_NONE ? tw_track_role_name(track->role) : NULL);
        break;
    case TW_SQL_SOURCE:
        give_text(cell, run->run->source);
        break;
    case TW_SQL_SPAN_KIND:
        give_text(cell, kind_of(scan, row));
        break;
    case TW_SQL_ARGS:
        give_args(cell, scan, row);
        break;
    case TW_SQL_PHASE:
        give_text(cell, phase_of(row));
        break;
    default:
        give_site_field(cell, scan->query.snapshot, row, field);
        break;
    }
}
