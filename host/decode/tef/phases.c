/* What an event of each phase means. */
#include <math.h>
#include <xxhash.h>

#include "decode/tef/args.h"
#include "decode/tef/exported.h"
#include "decode/tef/flow_ids.h"
#include "decode/tef/import.h"
#include "decode/tef/number.h"
#include "decode/tef/pairs.h"

#define ENDLESS (INT64_MAX / 2)

/* An event on its way to a sorter. */
struct reading {
    struct tw_tef_import *import;
    const struct tw_tef_event *event;
    const char *const *fields;
    char phase;
    tw_fine_time time;
    struct tw_tef_item item;
};

static void remark(const struct reading *self, enum tw_level level, const char *text, const char *subject)
{
    tw_tef_remark(&self->import->job, level, self->event->offset, text, subject);
}

static uint32_t row_of(const struct reading *self, enum tw_tef_row_kind kind, const char *id)
{
    const char *process = kind != TW_TEF_ROW_GLOBAL ? self->fields[TW_TEF_PROCESS] : "";
    return tw_tef_row(self->import->rows, self->event->offset, kind, process, id);
}

static uint32_t thread_of(const struct reading *self)
{
    return row_of(self, TW_TEF_ROW_THREAD, self->fields[TW_TEF_THREAD]);
}

static int64_t restored(const struct reading *self, int64_t ns, enum tw_tef_field rest)
{
    uint64_t rate = self->import->job.restored_rate;
    if (rate == 0) {
        return ns;
    }
    int8_t ticks = (int8_t)g_ascii_strtoll(self->fields[rest], NULL, 10);
    return (int64_t)MIN(tw_restored_tick(rate, (uint64_t)MAX(ns, 0), ticks), INT64_MAX / 2);
}

static bool read_time(struct reading *self)
{
    const char *text = self->fields[TW_TEF_TIME];
    if (!tw_fine_time_parse(text, &self->time) || !tw_fine_time_round(self->time, &self->item.start)) {
        remark(self, TW_LEVEL_WARN,
               "an event is left out, as its \"ts\" is not microseconds within 146 years of 0", text);
        self->import->job.lost++;
        return false;
    }
    self->item.end = self->item.start = restored(self, self->item.start, TW_TEF_TIME_REST);
    return true;
}

/* ---- Arguments ---- */

static void put_text(GByteArray *out, const char *text)
{
    tw_value_append(out, (struct tw_value){TW_VALUE_STRING, .data = text, .size = strlen(text)});
}

static GByteArray *start_map(const struct reading *self, uint64_t count)
{
    GByteArray *out = g_byte_array_set_size(self->import->args, 0);
    tw_value_append(out, (struct tw_value){TW_VALUE_MAP, .u = count});
    return out;
}

/* Make the arguments a map, with these keys and texts, which end in NULL, in front of the event's own. */
static void set_args(struct reading *self, const char *const *added)
{
    struct tw_value_reader own = self->event->args;
    struct tw_value first = {.type = TW_VALUE_NULL};
    tw_value_next(&own, &first);
    bool is_bare = first.type != TW_VALUE_MAP && first.type != TW_VALUE_NULL;
    if (added == NULL && !is_bare) {
        self->item.args = self->event->args;
        return;
    }
    guint added_count = added != NULL ? g_strv_length((char **)added) : 0;
    GByteArray *out = start_map(self, added_count / 2 + (is_bare ? 1 : first.u));
    for (guint i = 0; i < added_count; i++) {
        put_text(out, added[i]);
    }
    if (is_bare) {
        put_text(out, "args");
        own = self->event->args;
    }
    g_byte_array_append(out, own.at, (guint)(own.end - own.at));
    self->item.args = tw_values(out->data, out->len);
}

/* ---- Keeping ---- */

static void sort(const struct reading *self, const struct tw_tef_item *item)
{
    struct tw_tef_import *import = self->import;
    import->first_ns = MIN(import->first_ns, item->start);
    import->last_ns = MAX(import->last_ns, item->kind != TW_TEF_UNENDED ? item->end : item->start);
    if (item->kind == TW_TEF_BEGIN || item->kind == TW_TEF_END) {
        tw_tef_pairs_add(import->edges, item);
    } else if (item->kind == TW_TEF_FLOW && !import->is_exported) {
        tw_tef_flows_add(import->flows, self->event, *item);
    } else {
        /* An export has parents first, and a span without length before the one that follows it. */
        tw_tef_item_add(import->others, item->row, import->is_exported ? 0 : -item->end, item);
    }
}

static void keep(struct reading *self, enum tw_tef_kind kind, uint32_t row, const char *name)
{
    static const enum tw_tef_role roles[] = {
        [TW_TEF_BEGIN] = TW_TEF_OPENS,   [TW_TEF_END] = TW_TEF_CLOSES,    [TW_TEF_SPAN] = TW_TEF_OPENS,
        [TW_TEF_UNENDED] = TW_TEF_OPENS, [TW_TEF_INSTANT] = TW_TEF_MARKS, [TW_TEF_SAMPLE] = TW_TEF_COUNTS,
        [TW_TEF_MESSAGE] = TW_TEF_MARKS, [TW_TEF_FLOW] = TW_TEF_FLOWS,
    };
    struct tw_tef_item *item = &self->item;
    item->kind = kind;
    item->row = row;
    item->label = tw_tef_label(self->import->labels, item->offset, name, roles[kind], item->args);
    tw_tef_row_use(self->import->rows, row);
    sort(self, item);
}

static void keep_exported(struct reading *self, enum tw_tef_kind kind)
{
    self->item.kind = kind;
    const char *key = tw_tef_exported_restore(self->import, self->event, &self->item);
    if (self->item.span_kind == TW_SPAN_GAP) {
        sort(self, &self->item); /* row 0, which comes while no span is open for it to cut */
    } else if (key != NULL) {
        keep(self, self->item.kind, thread_of(self), key);
    }
}

static void keep_gauge(const struct reading *self, uint32_t gauge)
{
    const struct tw_tef_item *item = &self->item;
    sort(self, &(struct tw_tef_item){TW_TEF_GAUGE, .start = item->start, .end = item->start,
                                     .offset = item->offset, .label = gauge, .args = self->event->args});
}

static void keep_slice(struct reading *self, enum tw_tef_kind kind)
{
    keep(self, kind, thread_of(self), self->fields[TW_TEF_NAME]);
    uint32_t gauge = tw_tef_gauge_of_span(self->fields[TW_TEF_NAME], self->event->args);
    if (gauge != TW_TEF_NO_GAUGE) {
        keep_gauge(self, gauge);
    }
}

/* ---- The phases ---- */

static void read_edge(struct reading *self)
{
    keep_slice(self, self->phase == 'B' ? TW_TEF_BEGIN : TW_TEF_END);
}

/* A span that had not ended when the trace was saved has no duration, or one of -1. */
static void read_complete(struct reading *self)
{
    tw_fine_time duration;
    bool has_end = tw_fine_time_parse(self->fields[TW_TEF_DURATION], &duration) && duration >= 0 &&
                   tw_fine_time_round(self->time + duration, &self->item.end);
    self->item.end =
        has_end ? MAX(restored(self, self->item.end, TW_TEF_END_REST), self->item.start) : ENDLESS;
    if (has_end && self->import->is_exported) {
        keep_exported(self, TW_TEF_SPAN);
        return;
    }
    keep_slice(self, has_end ? TW_TEF_SPAN : TW_TEF_UNENDED);
}

static void read_instant(struct reading *self)
{
    char scope = self->fields[TW_TEF_INSTANT_SCOPE][0];
    if (scope == 't' && self->import->is_exported) {
        keep_exported(self, TW_TEF_INSTANT);
        return;
    }
    uint32_t row = scope == 'g'   ? row_of(self, TW_TEF_ROW_GLOBAL, "")
                   : scope == 'p' ? row_of(self, TW_TEF_ROW_PROCESS, "")
                                  : thread_of(self);
    keep(self, TW_TEF_INSTANT, row, self->fields[TW_TEF_NAME]);
}

static const char *id_of(const struct reading *self)
{
    return self->fields[self->fields[TW_TEF_LOCAL_ID][0] != '\0' ? TW_TEF_LOCAL_ID : TW_TEF_ID];
}

static void read_flow(struct reading *self)
{
    enum tw_flow_phase phase = self->phase == 's'   ? TW_FLOW_BEGIN
                               : self->phase == 't' ? TW_FLOW_STEP
                                                    : TW_FLOW_END;
    struct tw_value_reader own = self->event->args;
    uint64_t count = tw_args_enter(&own, TW_VALUE_MAP);
    struct tw_value id = tw_number_value(id_of(self));
    GByteArray *args = start_map(self, 2 + count);
    put_text(args, "id");
    if (id.type == TW_VALUE_UINT) {
        tw_value_append(args, id);
    } else {
        put_text(args, id_of(self));
    }
    put_text(args, "phase");
    tw_value_append(args, (struct tw_value){TW_VALUE_UINT, .u = phase});
    g_byte_array_append(args, own.at, count > 0 ? (guint)(own.end - own.at) : 0);
    self->item.args = tw_values(args->data, args->len);
    keep(self, TW_TEF_FLOW, thread_of(self), self->fields[TW_TEF_NAME]);
}

/* A hash, as a table of ids would grow with the events. The top bit tells it from the number of a row. */
static uint64_t family_of(const struct reading *self)
{
    const char *const parts[] = {
        self->fields[TW_TEF_CATEGORY],
        self->fields[TW_TEF_ID_SCOPE],
        id_of(self),
        self->fields[TW_TEF_LOCAL_ID][0] != '\0' ? self->fields[TW_TEF_PROCESS] : "",
        g_ascii_isupper(self->phase) ? self->fields[TW_TEF_NAME] : "", /* S and F do not nest */
    };
    uint64_t hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        hash = XXH3_64bits_withSeed(parts[i], strlen(parts[i]) + 1, hash);
    }
    return hash | UINT64_C(1) << 63;
}

static void read_async(struct reading *self)
{
    enum tw_tef_kind kind = strchr("bS", self->phase) != NULL   ? TW_TEF_BEGIN
                            : strchr("eF", self->phase) != NULL ? TW_TEF_END
                                                                : TW_TEF_INSTANT;
    if (kind != TW_TEF_END) {
        set_args(self, (const char *[]){"id", id_of(self), NULL});
    }
    self->item.family = family_of(self);
    keep(self, kind, row_of(self, TW_TEF_ROW_ASYNC, self->fields[TW_TEF_CATEGORY]),
         self->fields[TW_TEF_NAME]);
}

static void read_counter(struct reading *self)
{
    g_autoptr(GString) name = g_string_new(self->fields[TW_TEF_NAME]);
    if (*id_of(self) != '\0') {
        g_string_append_printf(name, "[%s]", id_of(self));
    }
    size_t own_size = name->len;
    size_t stem = g_string_append(name, name->len > 0 ? " " : "")->len;
    struct tw_value_reader in = self->item.args = self->event->args;
    uint64_t count = tw_args_enter(&in, TW_VALUE_MAP);
    if (count == 0) {
        remark(self, TW_LEVEL_WARN, "a counter event has no series, and is left out",
               self->fields[TW_TEF_NAME]);
    }
    for (struct tw_value key; count > 0 && tw_value_next(&in, &key); count--) {
        g_string_append_len(g_string_truncate(name, stem), key.data,
                            (gssize)MIN(key.size, TW_TEF_MAX_NAME_SIZE));
        if (self->import->is_exported && count == 1 && strcmp(name->str + stem, "value") == 0) {
            g_string_truncate(name, own_size);
        }
        struct tw_value value = tw_args_scalar(tw_args_take(&in));
        if (!isfinite(tw_value_number(&value))) {
            remark(self, TW_LEVEL_WARN, "a counter's value is no number, and is left out", name->str);
            continue;
        }
        GByteArray *args = start_map(self, 1);
        put_text(args, "value");
        tw_value_append(args, value);
        self->item.args = tw_values(args->data, args->len);
        keep(self, TW_TEF_SAMPLE, row_of(self, TW_TEF_ROW_COUNTER, name->str), name->str);
    }
}

static void read_metadata(struct reading *self)
{
    struct tw_tef_rows *rows = self->import->rows;
    const char *name = self->fields[TW_TEF_NAME];
    bool is_thread = g_str_has_prefix(name, "thread_");
    enum tw_tef_gauge gauge = tw_tef_gauge_of_metadata(name);
    if (strcmp(name, "thread_name") == 0 || strcmp(name, "process_name") == 0) {
        g_autofree char *given = tw_args_text(self->event->args, "name");
        tw_tef_row_set_name(rows, self->event->offset,
                            is_thread ? thread_of(self) : row_of(self, TW_TEF_ROW_PROCESS, ""), given);
        if (is_thread && self->import->is_exported) {
            g_autofree char *kind = tw_args_text(self->event->args, "kind");
            tw_tef_row_set_kind(rows, thread_of(self), tw_track_kind_of_word(kind));
        }
    } else if (strcmp(name, "thread_sort_index") == 0 || strcmp(name, "process_sort_index") == 0) {
        double place = tw_args_number(self->event->args, "sort_index");
        tw_tef_row_set_place(rows, is_thread ? thread_of(self) : row_of(self, TW_TEF_ROW_PROCESS, ""),
                             isnan(place) ? 0 : place);
    } else if (gauge != TW_TEF_NO_GAUGE) {
        if (read_time(self)) {
            keep_gauge(self, gauge);
        }
    } else if (!tw_tef_exported_describe(self->import, self->event) &&
               !tw_tef_zephelin_describe(self->import->zephelin, self->event)) {
        remark(self, TW_LEVEL_INFO, "a metadata event is not kept", name);
    }
}

/* A trace with one category loses nothing without it. */
static void note_category(const struct reading *self)
{
    const char *category = self->fields[TW_TEF_CATEGORY];
    if (*category != '\0' && self->import->category == NULL) {
        self->import->category = g_strdup(category);
    } else if (*category != '\0' && strcmp(category, self->import->category) != 0) {
        remark(self, TW_LEVEL_INFO, "an event's category is not kept", NULL);
    }
}

void tw_tef_import_event(void *import, const struct tw_tef_event *event)
{
    static void (*const readers[UINT8_MAX + 1])(struct reading *) = {
        ['B'] = read_edge,    ['E'] = read_edge,    ['X'] = read_complete, ['C'] = read_counter,
        ['i'] = read_instant, ['I'] = read_instant, ['R'] = read_instant,  ['s'] = read_flow,
        ['t'] = read_flow,    ['f'] = read_flow,    ['b'] = read_async,    ['n'] = read_async,
        ['e'] = read_async,   ['S'] = read_async,   ['T'] = read_async,    ['p'] = read_async,
        ['F'] = read_async,
    };
    const char *phase = event->fields[TW_TEF_PHASE];
    struct reading self = {import, event, event->fields, .item = {.offset = event->offset}};
    self.phase = phase[0] != '\0' && phase[1] == '\0' ? phase[0] : '\0';
    self.import->event_count++;

    void (*read)(struct reading *) = readers[(uint8_t)self.phase];
    if (self.phase == 'M') {
        read_metadata(&self);
    } else if (read == NULL) {
        remark(&self, TW_LEVEL_WARN, "an event is left out, as it has no \"ph\" that is read", phase);
    } else if (read_time(&self)) {
        if (read != read_async && read != read_flow && !self.import->is_exported) {
            note_category(&self);
        }
        set_args(&self, NULL);
        read(&self);
    }
}
