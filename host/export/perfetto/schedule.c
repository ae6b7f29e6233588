/* Perfetto makes its CPU lanes and thread states from switches, each of which says what state the last thread
 * is left in. That is on another track here, so turns and states are sorted into one sequence.
 *
 * Off the CPU, Perfetto lets a thread change only to runnable. For any other change, as when a gap ends what
 * is known, it is given a turn of no length. */
#include "export/perfetto/schedule.h"

#include "analysis/scope.h"
#include "base/sorter.h"
#include "export/perfetto/packets.h"
#include "export/spans.h"
#include "model/kernel.h"

#define MAX_CPUS 128u
#define IDLE UINT32_MAX /* in place of a thread's track; 0 is one that is not known */

#define IN_INTERRUPT 8 /* among an event's flags */

enum step_kind {
    NEW_PRIORITY,
    NEW_STATE,
    SWITCH
}; /* in their order at one time */

/* Perfetto's states, as Linux numbers them. It has none for one that is not known, but draws no sleep. */
enum shown {
    RUNNABLE = 0,
    SLEEPING = 1,
    UNINTERRUPTIBLE = 2,
    STOPPED = 4
};

static const enum shown shown_as[TW_STATE_COUNT] = {[TW_STATE_UNKNOWN] = SLEEPING,
                                                    [TW_STATE_BLOCKED] = SLEEPING,
                                                    [TW_STATE_SLEEPING] = SLEEPING,
                                                    [TW_STATE_CONTENDING] = UNINTERRUPTIBLE,
                                                    [TW_STATE_SUSPENDED] = STOPPED};

struct step {
    uint32_t cpu;
    tw_id thread, waker;
    enum tw_state state;
    enum step_kind kind;
    int32_t priority;
};

struct schedule {
    struct tw_export *export;
    struct tw_sorter *sorter;
    struct step step; /* of the track that is being read */
    bool is_occupied;
    int64_t until_ns;
    tw_id then; /* who runs after the last turn, unless another follows at once */
    tw_id running[MAX_CPUS];
    tw_id first_changed[MAX_CPUS]; /* a list of the threads that may need a turn of no length */
    struct thread {
        enum tw_state state;
        uint32_t cpu; /* plus one; 0 until it has run */
        int32_t priority;
        enum shown shown;
        bool is_shown, is_changed;
        tw_id next_changed;
    } * threads;
};

static void add(struct schedule *self, int64_t time_ns)
{
    struct tw_sort_key key = {0, time_ns, self->step.kind};
    memcpy(tw_sorter_add(self->sorter, key, sizeof self->step), &self->step, sizeof self->step);
}

/* Perfetto takes a CPU for busy unless thread 0 is on it. */
static tw_id thread_of(const struct schedule *self, tw_id track)
{
    struct tw_track_info info;
    return !tw_query_track(self->export->snapshot, track, &info) ? 0
           : info.track.role == TW_AS_IDLE                       ? IDLE
                                                                 : track;
}

static bool is_interrupt(const struct schedule *self, tw_id track)
{
    struct tw_track_info info;
    return track != IDLE && tw_query_track(self->export->snapshot, track, &info) &&
           info.track.kind == TW_TRACK_INTERRUPT;
}

static void vacate(struct schedule *self)
{
    if (self->is_occupied) {
        self->step.thread = self->then;
        add(self, self->until_ns);
    }
    self->is_occupied = false;
}

static void on_turn(void *context, const struct tw_whole_span *span)
{
    struct schedule *self = context;
    if (span->kind != TW_SPAN_RUNNING) {
        return;
    }
    if (span->start_ns != self->until_ns) {
        vacate(self);
    }
    self->step.thread = thread_of(self, span->label);
    add(self, span->start_ns);
    self->is_occupied = true;
    self->until_ns = span->end_ns;
    self->then = span->flaw == TW_FLAW_CUT ? 0 : IDLE;
    self->export->events++;
}

static void on_state(void *context, const struct tw_whole_span *span)
{
    struct schedule *self = context;
    const struct tw_site *site = tw_query_site(self->export->snapshot, span->label);
    struct tw_value_reader in = tw_values(span->begin.args, span->begin.args_size);
    struct tw_value waker;
    bool has_waker = tw_value_next(&in, &waker) && waker.type == TW_VALUE_UINT && waker.u != 0 &&
                     waker.u <= self->export->overview.track_count;
    self->step.state = tw_state_of(site != NULL ? site->line : 0);
    self->step.waker = has_waker ? thread_of(self, (tw_id)waker.u) : IDLE;
    add(self, span->start_ns);
    bool is_outlasted = span->flaw == TW_FLAW_UNFINISHED && span->end_ns < self->export->overview.end_ns;
    if (span->flaw == TW_FLAW_CUT || is_outlasted) {
        self->step.state = TW_STATE_UNKNOWN;
        add(self, span->end_ns);
    }
}

static bool on_priority(void *context, const struct tw_event_item *item)
{
    struct schedule *self = context;
    struct tw_value_reader in = tw_values(item->event.args, item->event.args_size);
    struct tw_value value;
    if (tw_value_next(&in, &value) && (value.type == TW_VALUE_INT || value.type == TW_VALUE_UINT)) {
        self->step.priority = (int32_t)value.i;
        add(self, item->time_ns);
    }
    return true;
}

/* The states or priorities of a thread that has a CPU. A priority may have been set long before the range. */
static bool gather_about(struct schedule *self, tw_id id, const struct tw_track *track, uint32_t cpu)
{
    struct tw_export *export = self->export;
    self->step = (struct step){cpu, thread_of(self, track->parent), .kind = NEW_STATE};
    if (self->step.thread == IDLE || self->step.thread == 0) {
        return true;
    }
    if (track->role == TW_AS_THREAD_STATE) {
        tw_whole_spans(export, id, on_state, self);
    } else if (track->role == TW_AS_PRIORITY) {
        struct tw_query query = export->setup.query;
        query.start_ns = INT64_MIN;
        self->step.kind = NEW_PRIORITY;
        const struct tw_event_filter filter = {.track = id, .kinds = 1u << TW_EVENT_COUNTER};
        return tw_query_events(&query, &filter, on_priority, self, export->err);
    }
    return true;
}

/* A source keeps its numbers from run to run. The first has its own, and the others take free ones. */
static uint32_t number_cpu(const struct tw_export *export, GHashTable *numbers, bool *taken,
                           const struct tw_track *track)
{
    struct tw_run_info run;
    char *key = g_strdup_printf("%" G_GUINT64_FORMAT " %s", track->handle,
                                tw_query_run(export->snapshot, track->run, &run) ? run.run.source : "");
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key)) - 1;
    if (number == UINT32_MAX) {
        number = track->handle < MAX_CPUS && !taken[track->handle] ? (uint32_t)track->handle : 0;
        while (number < MAX_CPUS && taken[number]) {
            number++;
        }
    }
    taken[number] = true;
    g_hash_table_replace(numbers, key, GUINT_TO_POINTER(number + 1));
    return number;
}

static void gather(struct schedule *self)
{
    struct tw_export *export = self->export;
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint32_t *run_cpus = g_new0(uint32_t, export->overview.run_count + 1); /* plus one */
    bool taken[MAX_CPUS + 1] = {false};
    struct tw_track_info info;
    for (tw_id id = 1; id <= export->overview.track_count; id++) {
        if (!tw_export_has_track(export, id) || !tw_query_track(export->snapshot, id, &info) ||
            info.track.kind != TW_TRACK_CPU || info.track.run > export->overview.run_count) {
            continue;
        }
        self->step = (struct step){number_cpu(export, numbers, taken, &info.track), .kind = SWITCH};
        if (self->step.cpu == MAX_CPUS) {
            export->losses[TW_LOSS_MANY_CPUS]++;
            continue;
        }
        run_cpus[info.track.run] = self->step.cpu + 1;
        tw_whole_spans(export, id, on_turn, self);
        vacate(self);
    }
    for (tw_id id = 1; id <= export->overview.track_count; id++) {
        if (tw_query_track(export->snapshot, id, &info) && info.track.run <= export->overview.run_count &&
            run_cpus[info.track.run] != 0 &&
            !gather_about(self, id, &info.track, run_cpus[info.track.run] - 1)) {
            break;
        }
    }
    g_free(run_cpus);
}

static uint32_t tid_of(const struct schedule *self, tw_id thread)
{
    return thread != IDLE ? tw_perfetto_tid(self->export, thread) : 0;
}

static const char *name_of(const struct schedule *self, tw_id thread)
{
    return thread == IDLE ? "idle" : thread == 0 ? "(not known)" : tw_export_track_name(self->export, thread);
}

static uint64_t priority_of(const struct schedule *self, tw_id thread)
{
    return thread != IDLE ? (uint64_t)(int64_t)self->threads[thread].priority : 0;
}

static enum shown show_state(struct schedule *self, tw_id id)
{
    if (id == IDLE) {
        return RUNNABLE;
    }
    struct thread *thread = &self->threads[id];
    thread->is_shown = true;
    return thread->shown = shown_as[thread->state];
}

static void write_step(struct schedule *self, const struct step *step, int64_t time_ns)
{
    GString *out = self->export->out;
    tw_id last = self->running[step->cpu];
    size_t packet = pb_open(out, TRACE_PACKET);
    size_t bundle = pb_open(out, PACKET_FTRACE);
    pb_number(out, BUNDLE_CPU, step->cpu);
    size_t event = pb_open(out, BUNDLE_EVENT);
    pb_number(out, FTRACE_TIME, (uint64_t)time_ns);
    bool in_interrupt = step->kind != SWITCH && is_interrupt(self, step->waker);
    pb_number(out, FTRACE_PID, tid_of(self, step->kind == SWITCH || in_interrupt ? last : step->waker));
    pb_number(out, FTRACE_FLAGS, in_interrupt ? IN_INTERRUPT : 0);
    size_t body = pb_open(out, step->kind == SWITCH ? FTRACE_SWITCH : FTRACE_WAKING);
    if (step->kind == SWITCH) {
        pb_text(out, SWITCH_PREV_NAME, name_of(self, last));
        pb_number(out, SWITCH_PREV_PID, tid_of(self, last));
        pb_number(out, SWITCH_PREV_PRIORITY, priority_of(self, last));
        pb_number(out, SWITCH_PREV_STATE, show_state(self, last));
        pb_text(out, SWITCH_NEXT_NAME, name_of(self, step->thread));
        pb_number(out, SWITCH_NEXT_PID, tid_of(self, step->thread));
        pb_number(out, SWITCH_NEXT_PRIORITY, priority_of(self, step->thread));
    } else {
        pb_text(out, WAKING_NAME, name_of(self, step->thread));
        pb_number(out, WAKING_PID, tid_of(self, step->thread));
        pb_number(out, WAKING_SUCCESS, 1);
        pb_number(out, WAKING_CPU, step->cpu);
    }
    pb_close(out, body);
    pb_close(out, event);
    pb_close(out, bundle);
    pb_close(out, packet);
    tw_export_pass_on(self->export);
}

static void switch_to(struct schedule *self, uint32_t cpu, tw_id thread, int64_t time_ns)
{
    write_step(self, &(struct step){cpu, thread, .kind = SWITCH}, time_ns);
    self->running[cpu] = thread;
}

static bool is_shown_wrongly(const struct schedule *self, tw_id id)
{
    const struct thread *thread = &self->threads[id];
    bool is_running = thread->cpu != 0 && self->running[thread->cpu - 1] == id;
    enum shown right = shown_as[thread->state];
    return thread->is_shown && !is_running && right != RUNNABLE && right != thread->shown;
}

/* The turns of no length come before `next` runs, so that they split no real turn. */
static void show_changes(struct schedule *self, uint32_t cpu, tw_id next, int64_t time_ns)
{
    for (tw_id id = self->first_changed[cpu]; id != 0; id = self->threads[id].next_changed) {
        self->threads[id].is_changed = false;
        if (id != next && is_shown_wrongly(self, id)) {
            switch_to(self, cpu, id, time_ns);
            self->export->losses[TW_LOSS_OFF_CPU_STATE]++;
        }
    }
    self->first_changed[cpu] = 0;
}

static void note_change(struct schedule *self, uint32_t cpu, tw_id id, int64_t time_ns)
{
    struct thread *thread = &self->threads[id];
    tw_id last = self->running[cpu];
    if (last == IDLE || last == 0) { /* no real turn can be split, and the next may be far off */
        switch_to(self, cpu, id, time_ns);
        switch_to(self, cpu, last, time_ns);
        self->export->losses[TW_LOSS_OFF_CPU_STATE]++;
    } else if (!thread->is_changed) {
        thread->is_changed = true;
        thread->next_changed = self->first_changed[cpu];
        self->first_changed[cpu] = id;
    }
}

static void take_step(struct schedule *self, struct step step, int64_t time_ns)
{
    if (step.kind == SWITCH) {
        tw_id last = self->running[step.cpu];
        self->export->losses[TW_LOSS_NO_STATE] +=
            last != IDLE && last != 0 && self->threads[last].state == TW_STATE_UNKNOWN;
        show_changes(self, step.cpu, step.thread, time_ns);
        switch_to(self, step.cpu, step.thread, time_ns);
        if (step.thread != IDLE) {
            self->threads[step.thread].cpu = step.cpu + 1;
        }
        return;
    }
    struct thread *thread = &self->threads[step.thread];
    if (step.kind == NEW_PRIORITY) {
        thread->priority = step.priority;
        return;
    }
    thread->state = step.state;
    step.cpu = thread->cpu != 0 ? thread->cpu - 1 : step.cpu;
    if ((step.state == TW_STATE_READY || step.state == TW_STATE_PREEMPTED) &&
        self->running[step.cpu] != step.thread) {
        write_step(self, &step, time_ns);
        show_state(self, step.thread);
    } else if (is_shown_wrongly(self, step.thread)) {
        note_change(self, step.cpu, step.thread, time_ns);
    }
}

void tw_perfetto_schedule(struct tw_export *export, int64_t shift)
{
    struct thread *threads = g_new0(struct thread, export->overview.track_count + 1);
    struct schedule self = {export, tw_sorter_new("the export", TW_EXPORT_SORT_MEMORY, export->err),
                            .threads = threads};
    memset(self.running, 0xff, sizeof self.running);
    gather(&self);
    for (struct tw_sorted record;
         tw_sorter_next(self.sorter, &record) && tw_query_goes_on(&export->setup.query, export->err);) {
        struct step step;
        memcpy(&step, record.bytes, sizeof step);
        take_step(&self, step, record.key.time + shift);
    }
    tw_sorter_free(self.sorter);
    g_free(threads);
}
