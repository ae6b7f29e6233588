/* One table as RFC 4180 has it. Text is always quoted, and numbers never are. */
#include "export/csv.h"

#include <math.h>

#include "export/args.h"
#include "export/json_text.h"
#include "model/names.h"
#include "store/clock.h"

struct csv {
    struct tw_export *export;
    GString *out, *text;
    struct tw_walk_row row;
};

/* ---- Cells. Each ends in a comma, which end_line takes back ---- */

static void put_number(struct csv *self, int64_t number)
{
    tw_json_int(self->out, number);
    TW_JSON_LITERAL(self->out, ",");
}

static void put_number_if(struct csv *self, bool is_known, int64_t number)
{
    if (is_known) {
        tw_json_int(self->out, number);
    }
    TW_JSON_LITERAL(self->out, ",");
}

/* Spreadsheets pass over blanks and quotes first, and some take the full-width signs for the plain ones. */
static bool starts_formula(const char *text)
{
    static const char *const wide[] = {"\uff1d", "\uff0b", "\uff0d", "\uff20"};
    while (*text == ' ' || *text == '"' ||
           ((unsigned char)*text > 0x7f && g_unichar_isspace(g_utf8_get_char(text)))) {
        text = g_utf8_next_char(text);
    }
    for (size_t i = 0; *text == wide[0][0] && i < G_N_ELEMENTS(wide); i++) {
        if (g_str_has_prefix(text, wide[i])) {
            return true;
        }
    }
    return *text == '=' || *text == '+' || *text == '-' || *text == '@';
}

/* A spreadsheet that is set to split at semicolons or tabs does not see these quotes, so for it a cell also
 * begins after each of those, and after a line's end. */
bool tw_csv_text(GString *out, const char *text)
{
    char *to = tw_json_room(out, 2 * strlen(text) + 4);
    bool is_guarded = false;
    *to++ = '"';
    for (const char *at = text; *at != '\0'; at++) {
        if (at == text ? g_ascii_iscntrl(*at) || starts_formula(at)
                       : (at[-1] == ';' || g_ascii_iscntrl(at[-1])) && starts_formula(at)) {
            *to++ = '\'';
            is_guarded = true;
        }
        if (*at == '"') {
            *to++ = '"';
        }
        *to++ = *at;
    }
    *to++ = '"';
    tw_json_commit(out, to);
    return is_guarded;
}

static void put_text(struct csv *self, const char *text)
{
    self->export->losses[TW_LOSS_GUARDED] += tw_csv_text(self->out, text);
    TW_JSON_LITERAL(self->out, ",");
}

static void put_place(struct csv *self, tw_id site)
{
    uint32_t line = tw_export_site_line(self->export, site);
    put_text(self, tw_export_site_file(self->export, site));
    put_number_if(self, line != 0, line);
}

static void put_track(struct csv *self, tw_id track)
{
    struct tw_track_info info;
    put_number(self, tw_query_track(self->export->snapshot, track, &info) ? info.track.run : 0);
    put_number(self, track);
    put_text(self, tw_export_track_name(self->export, track));
}

static void end_line(struct csv *self)
{
    self->out->len--;
    TW_JSON_LITERAL(self->out, "\r\n");
}

/* ---- Lines ---- */

static void on_row(void *context, const struct tw_walk_row *row)
{
    ((struct csv *)context)->row = *row;
}

static void put_span(void *context, const struct tw_walk_span *span)
{
    struct csv *self = context;
    const struct tw_whole_span *whole = span->whole;
    bool is_whole = whole->flaw == TW_FLAW_NONE;
    put_text(self, span->name);
    put_text(self, tw_span_kind_words[whole->kind]);
    put_track(self, self->row.track);
    put_number(self, whole->depth);
    put_number(self, whole->start_ns);
    put_number(self, whole->end_ns);
    put_number_if(self, is_whole, tw_clock_duration(whole->ticks_per_second, whole->ticks));
    put_number_if(self, is_whole,
                  tw_clock_duration(whole->ticks_per_second, whole->ticks - whole->nested_ticks));
    put_text(self, is_whole ? "" : tw_flaw_words[whole->flaw]);
    put_place(self, span->site);
    put_text(self, tw_export_pairs_text(self->export, self->text, span->args));
    end_line(self);
}

static void put_gap(void *context, const struct tw_walk_span *span)
{
    struct csv *self = context;
    struct tw_value_reader in = span->args.in;
    put_number(self, self->row.run);
    put_number(self, span->whole->start_ns);
    put_number(self, span->whole->end_ns);
    for (int i = 0; i < 3; i++) {
        tw_export_value_text(self->export, self->text, &in);
        if (i == 1) {
            put_text(self, self->text->str);
        }
    }
    struct tw_value lost = {.u = 0};
    tw_value_next(&in, &lost);
    put_number_if(self, lost.u != 0, (int64_t)lost.u);
    end_line(self);
}

static void put_point(void *context, const struct tw_walk_point *point)
{
    struct csv *self = context;
    const struct tw_event *event = point->event;
    put_number(self, point->time_ns);
    put_track(self, event->track);
    if (event->kind == TW_EVENT_MESSAGE) {
        put_text(self, tw_level_name(point->level));
        put_text(self, point->name);
        put_place(self, event->site);
    } else if (event->kind == TW_EVENT_FLOW) {
        put_text(self, "flow");
        put_text(self, point->name);
        g_string_printf(self->text, "id=%s, phase=%s", point->flow_id, tw_flow_phase_words[point->phase]);
        put_text(self, self->text->str);
    } else if (event->kind != TW_EVENT_COUNTER) {
        put_text(self, event->kind == TW_EVENT_SAMPLE ? "sample" : "instant");
        put_text(self, point->name);
        put_text(self, tw_export_pairs_text(self->export, self->text, point->args));
    } else if (isfinite(tw_value_number(&point->value))) {
        tw_export_number(self->out, &point->value);
        TW_JSON_LITERAL(self->out, ",");
    } else {
        put_text(self, isnan(point->value.f) ? "nan" : point->value.f > 0 ? "inf" : "-inf");
    }
    end_line(self);
}

static void put_stats_row(struct csv *self, const struct tw_stats_row *row)
{
    static const enum tw_span_kind kinds[] = {[TW_STATS_ZONE] = TW_SPAN_ZONE,
                                              [TW_STATS_INTERRUPT] = TW_SPAN_INTERRUPT,
                                              [TW_STATS_FRAME] = TW_SPAN_FRAME};
    const int64_t times[] = {row->total_ns,  row->self_ns, row->min_ns, row->mean_ns,
                             row->median_ns, row->p99_ns,  row->max_ns};
    put_text(self, tw_export_site_name(self->export, row->site));
    put_text(self, tw_span_kind_words[kinds[row->kind]]);
    put_place(self, row->site);
    put_number(self, (int64_t)row->count);
    put_number(self, (int64_t)row->incomplete);
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        put_number_if(self, row->count > 0, times[i]);
    }
    end_line(self);
}

static void put_stats(struct csv *self)
{
    struct tw_export *export = self->export;
    g_autofree struct tw_stats_row *rows = NULL;
    size_t count = 0;
    if (tw_query_stats_of(&export->setup.query, export->setup.tracks, &rows, &count, export->err)) {
        for (; export->events < count; export->events++) {
            put_stats_row(self, &rows[export->events]);
            tw_export_pass_on(export);
        }
    }
}

/* ---- Tables ---- */

#define SPANS \
    "name,kind,run,track_id,track,depth,start_ns,end_ns,duration_ns,self_ns,incomplete,file,line,args"
#define POINTS "time_ns,run,track_id,track,"

static const char *const table_names[] = {"zones",  "statistics", "frames", "counters", "messages",
                                          "states", "instants",   "gaps",   NULL};

static const struct table {
    const char *head;
    uint32_t span_kinds, point_kinds; /* neither for the statistics */
} tables[G_N_ELEMENTS(table_names) - 1] = {
    {SPANS, 1u << TW_SPAN_ZONE | 1u << TW_SPAN_INTERRUPT, 0},
    {"name,kind,file,line,count,incomplete,total_ns,self_ns,min_ns,mean_ns,median_ns,p99_ns,max_ns", 0, 0},
    {SPANS, 1u << TW_SPAN_FRAME, 0},
    {POINTS "value", 0, 1u << TW_EVENT_COUNTER},
    {POINTS "level,text,file,line", 0, 1u << TW_EVENT_MESSAGE},
    {SPANS, 1u << TW_SPAN_STATE | 1u << TW_SPAN_RUNNING, 0},
    {POINTS "kind,name,args", 0, 1u << TW_EVENT_INSTANT | 1u << TW_EVENT_SAMPLE | 1u << TW_EVENT_FLOW},
    {"run,start_ns,end_ns,cause,lost", 1u << TW_SPAN_GAP, 0},
};

static bool count_event(void *context, const struct tw_event_item *item)
{
    struct tw_export *export = context;
    export->losses[TW_LOSS_OTHER_TABLES] += tw_export_has_track(export, item->event.track);
    return true;
}

/* The events that begin what the table does not show. */
static bool count_others(struct tw_export *export, const struct table *table)
{
    bool is_stats = table->span_kinds == 0 && table->point_kinds == 0;
    uint32_t shown =
        is_stats ? 1u << TW_SPAN_ZONE | 1u << TW_SPAN_INTERRUPT | 1u << TW_SPAN_FRAME : table->span_kinds;
    struct tw_event_filter filter = {.kinds = TW_POINT_KINDS & ~table->point_kinds};
    for (enum tw_span_kind kind = 0; kind < TW_SPAN_GAP; kind++) {
        filter.kinds |= shown >> kind & 1 ? 0 : 1u << tw_span_events_of(kind, TW_FLAW_NONE).begin;
    }
    return tw_query_events(&export->setup.query, &filter, count_event, export, export->err);
}

static void write_csv(struct tw_export *export)
{
    const struct table *table = &tables[export->setup.table];
    g_autoptr(GString) text = g_string_new(NULL);
    struct csv self = {export, export->out, .text = text};
    g_string_append_printf(self.out, "%s\r\n", table->head);
    if (table->point_kinds != 0) {
        tw_walk_points(export, 0, table->point_kinds, put_point, &self);
    } else if (table->span_kinds == 0) {
        put_stats(&self);
    }
    /* With no kind of span to write, this only counts the gaps. */
    tw_walk(export, &(struct tw_walker){&self, table->span_kinds, true, on_row,
                                        .span = table->span_kinds == 1u << TW_SPAN_GAP ? put_gap : put_span});
    if (table->span_kinds != 1u << TW_SPAN_GAP) {
        export->losses[TW_LOSS_UNSEEN_GAPS] = export->losses[TW_LOSS_GAPS];
    }
    export->losses[TW_LOSS_GAPS] = 0;
    if (tw_export_ok(export)) {
        count_others(export, table);
    }
}

const struct tw_export_format tw_export_csv = {"csv", (const char *const[]){".csv", NULL},
                                               .tables = table_names, .write = write_csv};
