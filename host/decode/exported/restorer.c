#include "decode/exported/restorer.h"

#include <string.h>

#include "decode/exported/classes.h"
#include "model/names.h"
#include "model/value.h"

#define NS_PER_SECOND 1000000000u
#define MAX_FIELDS 7
#define SPARED 1 /* the tracks' lane: the file says which spans a gap has cut, so its gaps must cut none */

/* The fields of an event on a track. */
enum {
    TRACK_ID,
    TRACK_NAME,
    REST,
    NAME,
    VALUE = NAME,
    DETAIL,
    FLAW = DETAIL,
    NAME_ID,
    SPAN_ARGS
};

struct row {
    tw_id track; /* 0 for one of gaps */
    char *name, *run;
    struct tw_gap gap; /* that has begun */
};

struct tw_restorer {
    struct tw_sink *sink;
    char *source;
    tw_id run;
    uint64_t rate;
    struct tw_tally tally;
    GHashTable *rows, *sites; /* by the file's ids */
    const char *first_run;
    bool has_several_runs;
    GByteArray *args;

    struct tw_value fields[MAX_FIELDS];
    GString *texts[MAX_FIELDS]; /* empty for a field that is no string */
    uint64_t tick;
};

static const char *text_of(const struct tw_restorer *self, unsigned field)
{
    return self->texts[field]->str;
}

static void *key_of(const struct tw_restorer *self, unsigned field)
{
    return GUINT_TO_POINTER((uint32_t)self->fields[field].u);
}

static void begin_run(struct tw_restorer *self, uint64_t ns)
{
    if (self->run == 0) {
        struct tw_run run = {self->source, "ctf", "", self->rate, tw_restored_tick(self->rate, ns, 0)};
        self->run = self->sink->run(self->sink, &run);
    }
}

/* ---- Definitions ---- */

static void free_row(void *data)
{
    struct row *row = data;
    g_free(row->name);
    g_free(row->run);
    g_free(row);
}

static void name_after_run(void *key, void *value, void *context)
{
    (void)key;
    const struct row *row = value;
    struct tw_restorer *self = context;
    g_autofree char *name = g_strconcat(row->run, ": ", row->name, NULL);
    if (row->track != 0 && row->run[0] != '\0') {
        self->sink->track(self->sink, row->track, &(struct tw_track){.run = self->run, .name = name});
    }
}

static struct row *row_of(struct tw_restorer *self, void *key, const char *name, const char *kind_word,
                          const char *run)
{
    struct row *row = g_hash_table_lookup(self->rows, key);
    if (row != NULL) {
        return row;
    }
    enum tw_track_kind kind = tw_track_kind_of_word(kind_word);
    row = g_new(struct row, 1);
    *row = (struct row){.name = g_strdup(name), .run = g_strdup(run)};
    g_hash_table_insert(self->rows, key, row);
    if (kind != TW_TRACK_KIND_COUNT) {
        struct tw_track track = {self->run, kind, GPOINTER_TO_UINT(key), .name = name, .lane = SPARED};
        row->track = self->sink->track(self->sink, 0, &track);
    }
    self->first_run = self->first_run != NULL || *run == '\0' ? self->first_run : row->run;
    if (self->has_several_runs) {
        name_after_run(key, row, self);
    } else if (*run != '\0' && strcmp(run, self->first_run) != 0) {
        self->has_several_runs = true;
        g_hash_table_foreach(self->rows, name_after_run, self);
    }
    return row;
}

static tw_id site_of(struct tw_restorer *self, const char *name, const char *file, uint64_t line,
                     enum tw_level level)
{
    static const char *const arg_names[] = {"args"};
    return self->sink->site(self->sink, 0,
                            &(struct tw_site){name, file, (uint32_t)line, level, 1, arg_names});
}

/* ---- Events ---- */

static void put_text(struct tw_restorer *self, const GString *text)
{
    tw_value_append(self->args, (struct tw_value){TW_VALUE_STRING, .data = text->str, .size = text->len});
}

static void emit(struct tw_restorer *self, const struct row *row, enum tw_event_kind kind, tw_id site)
{
    if (row->track != 0) {
        struct tw_event event = {self->tick, self->args->data, self->args->len, row->track, site, kind};
        self->sink->events(self->sink, &event, 1);
    }
}

static void take_gap(struct tw_restorer *self, struct row *row, bool is_end)
{
    if (!is_end) {
        g_auto(GStrv) parts = g_strsplit_set(text_of(self, SPAN_ARGS), "=,", 4); /* cause=C, lost=N */
        bool is_sound = g_strv_length(parts) == 4;
        enum tw_gap_cause cause = is_sound ? tw_gap_cause_of_word(parts[1]) : TW_GAP_CAUSE_COUNT;
        row->gap = (struct tw_gap){self->run, cause != TW_GAP_CAUSE_COUNT ? cause : TW_GAP_LINK, self->tick,
                                   .lost = is_sound ? g_ascii_strtoull(parts[3], NULL, 10) : 0};
    } else if (row->gap.run != 0) {
        row->gap.end = self->tick;
        self->sink->gap(self->sink, &row->gap);
        self->tally.lost += row->gap.lost;
        row->gap.run = 0;
    }
}

static void take_edge(struct tw_restorer *self, struct row *row, enum tw_span_kind kind, bool is_end)
{
    if (kind == TW_SPAN_GAP) {
        take_gap(self, row, is_end);
        return;
    }
    struct tw_span_events events = tw_span_events_of(kind, tw_flaw_of_word(text_of(self, FLAW)));
    if (is_end) {
        emit(self, row, events.end, 0);
    } else if (kind == TW_SPAN_RUNNING) {
        /* A thread without events of its own is not defined in the file. It is of its CPU's run. */
        const struct row *thread =
            row_of(self, key_of(self, NAME_ID), text_of(self, NAME), "thread", row->run);
        tw_value_append(self->args, (struct tw_value){TW_VALUE_UINT, .u = thread->track});
        emit(self, row, events.begin, 0);
    } else {
        tw_id site = GPOINTER_TO_UINT(g_hash_table_lookup(self->sites, key_of(self, NAME_ID)));
        if (self->texts[SPAN_ARGS]->len > 0) {
            put_text(self, self->texts[SPAN_ARGS]);
        }
        emit(self, row, events.begin,
             site != 0 ? site : site_of(self, text_of(self, NAME), "", 0, TW_LEVEL_INFO));
    }
}

static void take_point(struct tw_restorer *self, const struct row *row, enum tw_exported_class cls)
{
    enum tw_level level = TW_LEVEL_INFO;
    if (cls < TW_EXPORTED_MESSAGE) {
        tw_value_append(self->args, self->fields[VALUE]);
        emit(self, row, TW_EVENT_COUNTER, site_of(self, text_of(self, TRACK_NAME), "", 0, level));
    } else if (cls == TW_EXPORTED_MESSAGE) {
        tw_level_parse(text_of(self, DETAIL), &level);
        put_text(self, self->texts[NAME]);
        emit(self, row, TW_EVENT_MESSAGE,
             site_of(self, "%s", text_of(self, DETAIL + 1), self->fields[DETAIL + 2].u, level));
    } else if (cls == TW_EXPORTED_FLOW) {
        struct tw_value phase = {TW_VALUE_UINT, .u = TW_FLOW_END};
        while (phase.u != TW_FLOW_STEP &&
               strcmp(tw_flow_phase_words[phase.u], text_of(self, DETAIL + 1)) != 0) {
            phase.u--;
        }
        put_text(self, self->texts[DETAIL]);
        tw_value_append(self->args, phase);
        emit(self, row, TW_EVENT_FLOW, site_of(self, text_of(self, NAME), "", 0, level));
    } else {
        if (self->texts[DETAIL]->len > 0) {
            put_text(self, self->texts[DETAIL]);
        }
        emit(self, row, TW_EVENT_INSTANT, site_of(self, text_of(self, NAME), "", 0, level));
    }
}

static void read_fields(struct tw_restorer *self, const struct tw_ctf_event *event)
{
    struct tw_value_reader in = tw_values(event->values, event->values_size);
    for (size_t i = 0; i < MAX_FIELDS; i++) {
        struct tw_value *field = &self->fields[i];
        g_string_truncate(self->texts[i], 0);
        if (!tw_value_next(&in, field)) {
            *field = (struct tw_value){TW_VALUE_NULL, .u = 0};
        } else if (field->type == TW_VALUE_STRING) {
            GString *text = g_string_append_len(self->texts[i], field->data, (gssize)field->size);
            if (text->len > 0 && strspn(text->str, " ") == text->len) {
                g_string_truncate(text, text->len - 1); /* see export/ctf.c */
            }
            *field = (struct tw_value){TW_VALUE_NULL, .u = 0};
        }
    }
    g_byte_array_set_size(self->args, 0);
}

static void take(struct tw_restorer *self, const struct tw_ctf_event *event)
{
    if (event->cls->id >= TW_EXPORTED_CLASS_COUNT) {
        return; /* of another trace in the same folder */
    }
    enum tw_exported_class cls = (enum tw_exported_class)event->cls->id;
    read_fields(self, event);
    if (cls == TW_EXPORTED_START && self->run == 0 && self->fields[0].u - 1 < TW_MAX_RESTORED_RATE) {
        self->rate = self->fields[0].u;
    }
    begin_run(self, event->time);
    self->tick = tw_restored_tick(self->rate, event->time,
                                  (int8_t)(cls > TW_EXPORTED_SITE ? self->fields[REST].i : 0));
    self->tally.events++;
    self->tally.last_tick = MAX(self->tally.last_tick, self->tick);
    if (cls == TW_EXPORTED_TRACK) {
        row_of(self, key_of(self, TRACK_ID), text_of(self, TRACK_NAME), text_of(self, 2), text_of(self, 3));
    } else if (cls == TW_EXPORTED_SITE) {
        tw_id site = site_of(self, text_of(self, 1), text_of(self, 2), self->fields[3].u, TW_LEVEL_INFO);
        g_hash_table_insert(self->sites, key_of(self, 0), GUINT_TO_POINTER(site));
    } else if (cls != TW_EXPORTED_START) {
        struct row *row = row_of(self, key_of(self, TRACK_ID), text_of(self, TRACK_NAME), "object", "");
        if (cls >= TW_EXPORTED_SPANS) {
            take_edge(self, row, (cls - TW_EXPORTED_SPANS) / 2, (cls - TW_EXPORTED_SPANS) % 2);
        } else {
            take_point(self, row, cls);
        }
    }
}

/* ---- The visitor ---- */

static void on_events(void *context, const struct tw_ctf_event *events, size_t count)
{
    struct tw_restorer *self = context;
    for (size_t i = 0; i < count; i++) {
        take(self, &events[i]);
    }
    tw_restorer_count_bytes(self, count > 0 ? events[count - 1].offset : 0);
}

static void on_start(void *context, uint64_t offset)
{
    (void)context, (void)offset;
}

/* The file itself is damaged, so this gap does cut. */
static void on_gap(void *context, const struct tw_gap *given)
{
    struct tw_restorer *self = context;
    begin_run(self, given->start);
    struct tw_gap gap = {self->run,
                         given->cause,
                         tw_restored_tick(self->rate, given->start, 0),
                         tw_restored_tick(self->rate, given->end, 0),
                         given->lost,
                         given->offset,
                         SPARED};
    self->sink->gap(self->sink, &gap);
}

static void on_notice(void *context, const struct tw_notice *given)
{
    struct tw_restorer *self = context;
    self->sink->notice(self->sink, &(struct tw_notice){self->run, given->level, given->offset, given->text});
}

struct tw_ctf_visitor tw_restorer_visitor(struct tw_restorer *restorer)
{
    return (struct tw_ctf_visitor){restorer, on_events, on_start, on_gap, on_notice, false};
}

void tw_restorer_count_bytes(struct tw_restorer *restorer, uint64_t size)
{
    restorer->tally.bytes = MAX(restorer->tally.bytes, size);
    if (restorer->run != 0) {
        restorer->sink->tally(restorer->sink, restorer->run, &restorer->tally);
    }
}

struct tw_restorer *tw_restorer_new(const struct tw_decoder_setup *setup,
                                    const struct tw_ctf_metadata *metadata)
{
    uint32_t count = tw_ctf_class_count(metadata);
    for (uint32_t i = 0; i < count; i++) {
        const struct tw_ctf_class *cls = tw_ctf_class_at(metadata, i);
        g_autofree char *name = cls->id < TW_EXPORTED_CLASS_COUNT
                                    ? tw_exported_class_name((enum tw_exported_class)cls->id)
                                    : NULL;
        if (g_strcmp0(name, cls->name) != 0) {
            return NULL;
        }
    }
    if (count == 0) {
        return NULL;
    }
    struct tw_restorer *self = g_new(struct tw_restorer, 1);
    *self = (struct tw_restorer){
        .sink = setup->sink,
        .source = g_strdup(setup->source),
        .rate = NS_PER_SECOND,
        .rows = g_hash_table_new_full(NULL, NULL, NULL, free_row),
        .sites = g_hash_table_new(NULL, NULL),
        .args = g_byte_array_new(),
    };
    for (size_t i = 0; i < MAX_FIELDS; i++) {
        self->texts[i] = g_string_new(NULL);
    }
    return self;
}

void tw_restorer_free(struct tw_restorer *restorer)
{
    for (size_t i = 0; i < MAX_FIELDS; i++) {
        g_string_free(restorer->texts[i], true);
    }
    g_byte_array_unref(restorer->args);
    g_hash_table_unref(restorer->sites);
    g_hash_table_unref(restorer->rows);
    g_free(restorer->source);
    g_free(restorer);
}
