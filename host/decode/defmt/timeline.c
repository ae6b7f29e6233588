#include "decode/defmt/timeline.h"

#include "base/varint.h"
#include "model/value.h"

#define BATCH_SIZE 512
#define MAX_NAMED_TASKS 3

struct level {
    tw_id track;
    unsigned depth;
    const char *tasks[MAX_NAMED_TASKS];
    unsigned task_count;
    uint8_t as_value[1 + TW_VARINT_MAX]; /* the track, for a switch */
    uint32_t value_size;
};

struct counter {
    tw_id track, site;
};

struct tw_defmt_timeline {
    struct tw_sink *sink;
    const struct tw_defmt_statements *statements;
    const struct tw_defmt_counters *counters;
    tw_id run, cpu_track, late_track;
    int64_t shift;
    struct tw_tally tally;
    int running; /* the highest priority with an open call, or -1 */
    int shown;   /* the one on the CPU's track */
    struct level levels[UINT8_MAX + 1];
    GArray *counter_tracks;
    unsigned renamed; /* as the counters had it when their tracks were last named */
    struct tw_event batch[BATCH_SIZE];
    size_t batch_size;
};

static uint64_t tick_of(const struct tw_defmt_timeline *self, int64_t time)
{
    return (uint64_t)MAX(time + self->shift, 0);
}

static void send_batch(struct tw_defmt_timeline *self)
{
    if (self->batch_size > 0) {
        self->sink->events(self->sink, self->batch, self->batch_size);
        self->batch_size = 0;
    }
}

static inline void add(struct tw_defmt_timeline *self, struct tw_event event)
{
    self->batch[self->batch_size++] = event;
    if (self->batch_size == BATCH_SIZE) {
        send_batch(self);
    }
}

static tw_id define_track(struct tw_defmt_timeline *self, tw_id id, enum tw_track_kind kind, uint64_t handle,
                          const char *name)
{
    const struct tw_track track = {.run = self->run, .kind = kind, .handle = handle, .name = name};
    return self->sink->track(self->sink, id, &track);
}

/* As "p2 control": the priority, and the tasks that were seen to run at it. */
static void define_level(struct tw_defmt_timeline *self, unsigned priority)
{
    struct level *level = &self->levels[priority];
    g_autoptr(GString) name = g_string_new("main");
    if (self->statements->has_priorities) {
        g_string_printf(name, "p%u", priority);
        for (unsigned i = 0; i < level->task_count; i++) {
            g_string_append_printf(name, "%s%s", i > 0 ? ", " : " ", level->tasks[i]);
        }
    }
    level->track = define_track(self, level->track, TW_TRACK_THREAD, priority, name->str);
    level->as_value[0] = TW_VALUE_UINT;
    level->value_size = (uint32_t)(tw_varint_put(level->as_value + 1, level->track) - level->as_value);
}

static struct level *level_of(struct tw_defmt_timeline *self, unsigned priority, const char *task)
{
    struct level *level = &self->levels[priority];
    bool is_new = task != NULL && level->task_count < MAX_NAMED_TASKS;
    for (unsigned i = 0; is_new && i < level->task_count; i++) {
        is_new = level->tasks[i] != task;
    }
    if (is_new) {
        level->tasks[level->task_count++] = task;
    }
    if (is_new || level->track == 0) {
        define_level(self, priority);
    }
    return level;
}

static void show_running(struct tw_defmt_timeline *self, uint64_t time)
{
    if (self->shown == self->running || !self->statements->has_priorities) {
        return;
    }
    if (self->cpu_track == 0) {
        self->cpu_track = define_track(self, 0, TW_TRACK_CPU, 0, "CPU");
    }
    self->shown = self->running;
    const struct level *level = &self->levels[MAX(self->running, 0)];
    add(self, (struct tw_event){time, level->as_value, self->running >= 0 ? level->value_size : 0,
                                self->cpu_track, 0, TW_EVENT_SWITCH});
}

static void write_gap(struct tw_defmt_timeline *self, const struct tw_defmt_record *record)
{
    uint64_t start = self->tally.last_tick;
    const struct tw_gap gap = {
        .run = self->run,
        .cause = record->gap_cause,
        .start = start,
        .end = MAX(start, tick_of(self, record->gap_end)),
        .lost = record->lost,
        .offset = record->offset,
    };
    send_batch(self);
    self->sink->gap(self->sink, &gap);
    self->tally.lost += record->lost;
    for (; self->running >= 0; self->running--) {
        self->levels[self->running].depth = 0;
    }
    self->shown = -1;
}

static void write_call(struct tw_defmt_timeline *self, const struct tw_defmt_record *record,
                       struct tw_event message)
{
    const struct tw_defmt_statement *statement = record->statement;
    struct level *level = level_of(self, record->priority, statement->function->task);
    struct tw_event zone = {message.time,         record->values + record->message_size,
                            record->zone_size,    level->track,
                            statement->zone_site, TW_EVENT_ZONE_BEGIN};
    message.track = level->track;
    if (statement->meaning == TW_DEFMT_ENTER) {
        level->depth++;
        self->running = MAX(self->running, record->priority);
        if (!record->is_late) {
            show_running(self, message.time);
        }
        add(self, zone);
        add(self, message);
        return;
    }
    if (record->pairing == TW_DEFMT_STRAY || level->depth == 0) {
        zone.kind = TW_EVENT_STRAY_END;
    } else {
        zone.kind = record->pairing == TW_DEFMT_PAIRED ? TW_EVENT_ZONE_END : TW_EVENT_CUT;
        level->depth--;
    }
    add(self, message);
    add(self, zone);
    while (self->running >= 0 && self->levels[self->running].depth == 0) {
        self->running--;
    }
    if (!record->is_late) {
        show_running(self, message.time);
    }
}

static void name_counter(struct tw_defmt_timeline *self, guint number)
{
    struct counter *counter = &g_array_index(self->counter_tracks, struct counter, number);
    const char *name = self->counters->names->pdata[number];
    counter->track = define_track(self, counter->track, TW_TRACK_COUNTER, number, name);
    counter->site = self->sink->site(self->sink, counter->site, &(struct tw_site){.name = name, .file = ""});
}

static void write_counters(struct tw_defmt_timeline *self, const struct tw_defmt_record *record,
                           uint64_t time)
{
    for (guint i = 0; self->renamed != self->counters->renamed && i < self->counter_tracks->len; i++) {
        if (g_array_index(self->counter_tracks, struct counter, i).track != 0) {
            name_counter(self, i);
        }
    }
    self->renamed = self->counters->renamed;
    struct tw_value_reader in =
        tw_values(record->values + record->message_size + record->zone_size, record->counters_size);
    for (struct tw_value number; tw_value_next(&in, &number);) {
        const uint8_t *start = in.at;
        tw_value_next(&in, &(struct tw_value){0});
        g_array_set_size(self->counter_tracks, self->counters->names->len);
        struct counter *counter = &g_array_index(self->counter_tracks, struct counter, number.u);
        if (counter->track == 0) {
            name_counter(self, (guint)number.u);
        }
        add(self, (struct tw_event){time, start, (uint32_t)(in.at - start), counter->track, counter->site,
                                    TW_EVENT_COUNTER});
    }
}

/* A message does not say where it ran. A late one would cut the calls of the track that it went to. */
static tw_id track_for_message(struct tw_defmt_timeline *self, const struct tw_defmt_record *record)
{
    if (!record->is_late || g_hash_table_size(self->statements->functions) == 0) {
        return level_of(self, (unsigned)MAX(self->running, 0), NULL)->track;
    }
    if (self->late_track == 0) {
        self->late_track = define_track(self, 0, TW_TRACK_THREAD, UINT8_MAX + 1, "late");
    }
    return self->late_track;
}

void tw_defmt_timeline_write(struct tw_defmt_timeline *timeline, const struct tw_defmt_record *record)
{
    if (record->has_gap) {
        write_gap(timeline, record);
    }
    struct tw_defmt_statement *statement = record->statement;
    if (statement == NULL) {
        return;
    }
    if (statement->message_site == 0) {
        tw_defmt_define_sites(timeline->statements, statement, timeline->sink);
    }
    struct tw_event message = {tick_of(timeline, record->time), record->values,  record->message_size, 0,
                               statement->message_site,         TW_EVENT_MESSAGE};
    if (record->is_call) {
        write_call(timeline, record, message);
    } else {
        message.track = track_for_message(timeline, record);
        add(timeline, message);
    }
    if (record->counters_size > 0) {
        write_counters(timeline, record, message.time);
    }
    timeline->tally.events++;
    timeline->tally.bytes += record->size;
    timeline->tally.last_tick = MAX(timeline->tally.last_tick, message.time);
}

void tw_defmt_timeline_flush(struct tw_defmt_timeline *timeline)
{
    send_batch(timeline);
    timeline->sink->tally(timeline->sink, timeline->run, &timeline->tally);
}

struct tw_defmt_timeline *tw_defmt_timeline_new(struct tw_sink *sink, const struct tw_run *run, int64_t shift,
                                                const struct tw_defmt_statements *statements,
                                                const struct tw_defmt_counters *counters)
{
    struct tw_defmt_timeline *timeline = g_new0(struct tw_defmt_timeline, 1);
    timeline->sink = sink;
    timeline->statements = statements;
    timeline->counters = counters;
    timeline->run = sink->run(sink, run);
    timeline->shift = shift;
    timeline->tally.last_tick = run->first_tick;
    timeline->running = timeline->shown = -1;
    timeline->counter_tracks = g_array_new(FALSE, TRUE, sizeof(struct counter));
    return timeline;
}

void tw_defmt_timeline_free(struct tw_defmt_timeline *timeline)
{
    g_array_unref(timeline->counter_tracks);
    g_free(timeline);
}
