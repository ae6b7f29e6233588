#include "analysis/kernel/sweep.h"

struct stretch {
    tw_id id; /* a run's, or an interrupt's track */
    int64_t start_ns, end_ns;
};

static bool reads_cores(const struct tw_sweep *sweep)
{
    return sweep->visitor.slice != NULL || sweep->visitor.begin != NULL || sweep->visitor.end != NULL;
}

/* ---- Cores ---- */

static void free_core(void *data)
{
    struct tw_core *core = data;
    g_array_unref(core->interrupts);
    g_free(core);
}

static struct tw_core *add_core(struct tw_sweep *sweep, tw_id track, tw_id run)
{
    struct tw_core *core = g_new(struct tw_core, 1);
    *core = (struct tw_core){track, run, sweep->cores->len,
                             .interrupts = g_array_new(false, false, sizeof(tw_id)),
                             .since = tw_sheet_period(sweep->sheet, run).start_ns};
    g_ptr_array_add(sweep->cores, core);
    return core;
}

/* An interrupt without a parent is on its run's CPU if that has just one. */
static void find_cores(struct tw_sweep *sweep)
{
    const struct tw_sheet *sheet = sweep->sheet;
    g_autoptr(GHashTable) defaults = g_hash_table_new(NULL, NULL); /* by run */
    for (tw_id id = 1; id <= sheet->track_count; id++) {
        const struct tw_track *track = &sheet->tracks[id];
        if (track->run != 0 && track->kind == TW_TRACK_CPU) {
            sweep->core_of[id] = add_core(sweep, id, track->run);
            void *run = GUINT_TO_POINTER(track->run);
            g_hash_table_insert(defaults, run,
                                g_hash_table_contains(defaults, run) ? NULL : sweep->core_of[id]);
        }
    }
    for (tw_id id = 1; id <= sheet->track_count; id++) {
        const struct tw_track *track = &sheet->tracks[id];
        if (track->kind != TW_TRACK_INTERRUPT) {
            continue;
        }
        bool has_parent = track->parent != 0 && sheet->tracks[track->parent].kind == TW_TRACK_CPU;
        struct tw_core *core = has_parent ? sweep->core_of[track->parent]
                                          : g_hash_table_lookup(defaults, GUINT_TO_POINTER(track->run));
        if (core == NULL) {
            core = add_core(sweep, 0, track->run);
            core->is_known = true;
            g_hash_table_insert(defaults, GUINT_TO_POINTER(track->run), core);
        }
        sweep->core_of[id] = core;
    }
}

static void advance(struct tw_sweep *sweep, struct tw_core *core, int64_t time)
{
    const GArray *interrupts = core->interrupts;
    if (time > core->since && sweep->visitor.slice != NULL && (interrupts->len > 0 || core->is_known)) {
        tw_id actor =
            interrupts->len > 0 ? g_array_index(interrupts, tw_id, interrupts->len - 1) : core->thread;
        sweep->visitor.slice(sweep->visitor.context, core, actor, core->since, time);
    }
    core->since = MAX(core->since, time);
}

void tw_sweep_catch_up(struct tw_sweep *sweep, tw_id thread, int64_t time_ns)
{
    struct tw_core *core = sweep->core_of[thread];
    if (core != NULL && core->thread == thread) {
        advance(sweep, core, time_ns);
    }
}

static void tell_end(struct tw_sweep *sweep, const struct tw_core *core, tw_id actor, bool is_whole)
{
    if (sweep->visitor.end != NULL) {
        sweep->visitor.end(sweep->visitor.context, core, actor, is_whole);
    }
}

static void tell_begin(struct tw_sweep *sweep, const struct tw_core *core, tw_id actor)
{
    if (sweep->visitor.begin != NULL) {
        sweep->visitor.begin(sweep->visitor.context, core, actor);
    }
}

static void end_thread(struct tw_sweep *sweep, struct tw_core *core, bool is_whole)
{
    if (core->is_known) {
        tell_end(sweep, core, core->thread, is_whole);
    }
    core->thread = 0;
    core->is_known = false;
}

static void begin_thread(struct tw_sweep *sweep, struct tw_core *core, uint64_t label)
{
    tw_id thread = tw_sheet_track(sweep->sheet, label);
    core->thread = thread != 0 && sweep->sheet->tracks[thread].kind == TW_TRACK_THREAD ? thread : 0;
    core->is_known = true;
    if (core->thread != 0) {
        sweep->core_of[thread] = core;
    }
}

static void end_interrupt(struct tw_sweep *sweep, struct tw_core *core, tw_id track, bool is_whole)
{
    for (guint i = core->interrupts->len; i-- > 0;) {
        if (g_array_index(core->interrupts, tw_id, i) == track) {
            g_array_remove_index(core->interrupts, i);
            tell_end(sweep, core, track, is_whole);
        }
    }
}

static void end_all(struct tw_sweep *sweep, struct tw_core *core, int64_t time, bool is_whole)
{
    advance(sweep, core, time);
    while (core->interrupts->len > 0) {
        end_interrupt(sweep, core, g_array_index(core->interrupts, tw_id, 0), is_whole);
    }
    end_thread(sweep, core, is_whole || core->track == 0);
}

/* ---- Events ---- */

static uint64_t first_arg(const struct tw_event *event)
{
    struct tw_value value;
    tw_event_args(event, &value, 1);
    return value.type == TW_VALUE_UINT || value.type == TW_VALUE_INT ? value.u : 0;
}

static void take_on_cpu(struct tw_sweep *sweep, struct tw_core *core, const struct tw_event *event,
                        bool is_end)
{
    end_thread(sweep, core, event->kind == TW_EVENT_SWITCH || is_end);
    if (event->kind != TW_EVENT_SWITCH) {
        core->last_thread = 0;
        return;
    }
    begin_thread(sweep, core, first_arg(event));
    if (core->thread != 0 && core->thread != core->last_thread) {
        core->last_thread = core->thread;
        tell_begin(sweep, core, core->thread);
    }
}

static void change_state(struct tw_sweep *sweep, tw_id track, int64_t time, uint32_t code, tw_id waker,
                         bool is_cut)
{
    uint32_t before = sweep->states[track];
    sweep->states[track] = code;
    sweep->visitor.state(sweep->visitor.context, track, time, before, code, waker, is_cut);
}

static void break_run(struct tw_sweep *sweep, tw_id run, int64_t time)
{
    for (guint i = 0; i < sweep->cores->len; i++) {
        struct tw_core *core = sweep->cores->pdata[i];
        if (core->run == run) {
            end_all(sweep, core, time, false);
            core->is_known = core->track == 0;
        }
    }
    for (tw_id id = 1; sweep->visitor.state != NULL && id <= sweep->sheet->track_count; id++) {
        if (sweep->sheet->tracks[id].run == run && sweep->sheet->tracks[id].role == TW_AS_THREAD_STATE) {
            change_state(sweep, id, time, 0, 0, true);
        }
    }
}

/* A damaged part of the file takes events without cutting spans. */
static bool is_damaged(struct tw_sweep *sweep, tw_id run, int64_t time)
{
    const struct stretch *all = (const void *)sweep->damage->data;
    for (; sweep->next_damage < sweep->damage->len && all[sweep->next_damage].start_ns <= time;
         sweep->next_damage++) {
        break_run(sweep, all[sweep->next_damage].id, all[sweep->next_damage].start_ns);
    }
    for (guint i = 0; i < sweep->next_damage; i++) {
        if (all[i].id == run && time <= all[i].end_ns) {
            return true;
        }
    }
    return false;
}

/* While no thread runs, a CPU has no span for a gap to cut. */
static void pass_gaps(struct tw_sweep *sweep, int64_t time)
{
    const struct stretch *all = (const void *)sweep->gaps->data;
    for (; sweep->next_gap < sweep->gaps->len && all[sweep->next_gap].start_ns < time; sweep->next_gap++) {
        for (guint i = 0; i < sweep->cores->len; i++) {
            struct tw_core *core = sweep->cores->pdata[i];
            if (core->run == all[sweep->next_gap].id && core->track != 0 && core->thread == 0) {
                advance(sweep, core, all[sweep->next_gap].start_ns);
                end_thread(sweep, core, true);
            }
        }
    }
}

static bool take_event(void *context, const struct tw_event_item *item)
{
    struct tw_sweep *sweep = context;
    const struct tw_event *event = &item->event;
    const struct tw_track *track = &sweep->sheet->tracks[event->track];
    bool is_end = (unsigned)event->kind == TW_CUT_BY_END;
    pass_gaps(sweep, item->time_ns);
    if (sweep->damage->len > 0 && is_damaged(sweep, track->run, item->time_ns)) {
        return true;
    }
    if (track->role == TW_AS_THREAD_STATE && sweep->visitor.state != NULL && !is_end) {
        bool is_state = event->kind == TW_EVENT_STATE;
        change_state(sweep, event->track, item->time_ns,
                     is_state ? tw_sheet_code(sweep->sheet, event->site) : 0,
                     event->args_size > 0 ? tw_sheet_track(sweep->sheet, first_arg(event)) : 0, !is_state);
    } else if ((track->kind == TW_TRACK_CPU || track->kind == TW_TRACK_INTERRUPT) && reads_cores(sweep)) {
        struct tw_core *core = sweep->core_of[event->track];
        advance(sweep, core, item->time_ns);
        if (track->kind == TW_TRACK_CPU) {
            take_on_cpu(sweep, core, event, is_end);
            return true;
        }
        end_interrupt(sweep, core, event->track, event->kind == TW_EVENT_IRQ_EXIT || is_end);
        if (event->kind == TW_EVENT_IRQ_ENTER) {
            g_array_append_val(core->interrupts, event->track);
            tell_begin(sweep, core, event->track);
        }
    }
    return !sweep->is_stopped;
}

/* ---- The start of the range ---- */

struct opening {
    struct tw_sweep *sweep;
    tw_id id;     /* of the track or run that is being asked */
    GArray *open; /* struct stretch, of interrupts */
};

static void note_open_span(void *context, const struct tw_span_item *span)
{
    struct opening *opening = context;
    struct tw_sweep *sweep = opening->sweep;
    enum tw_track_kind kind = sweep->sheet->tracks[opening->id].kind;
    int64_t start = sweep->sheet->query.start_ns;
    if (span->start_ns >= start || span->end_ns < start) {
        return;
    }
    if (kind == TW_TRACK_CPU) {
        struct tw_core *core = sweep->core_of[opening->id];
        begin_thread(sweep, core, span->label);
        core->last_thread = core->thread;
    } else if (kind == TW_TRACK_INTERRUPT) {
        g_array_append_vals(opening->open, &(struct stretch){opening->id, span->start_ns, span->end_ns}, 1);
    } else {
        sweep->states[opening->id] = tw_sheet_code(sweep->sheet, span->label);
    }
}

static bool note_vacancy(void *core, const struct tw_event_item *last_switch)
{
    ((struct tw_core *)core)->is_known = last_switch->event.args_size == 0;
    return false;
}

static void note_gap(void *context, const struct tw_gap_item *gap)
{
    struct opening *opening = context;
    GArray *list = gap->cause == TW_GAP_FILE ? opening->sweep->damage : opening->sweep->gaps;
    g_array_append_vals(list, &(struct stretch){opening->id, gap->start_ns, gap->end_ns}, 1);
}

static int by_start(const void *a, const void *b)
{
    int64_t first = ((const struct stretch *)a)->start_ns;
    int64_t second = ((const struct stretch *)b)->start_ns;
    return (first > second) - (first < second);
}

static void find_open_spans(struct tw_sweep *sweep)
{
    struct tw_sheet *sheet = sweep->sheet;
    struct tw_overview overview;
    g_autoptr(GArray) open = g_array_new(false, false, sizeof(struct stretch));
    struct opening opening = {sweep, 0, open};
    struct tw_query edge = {sheet->query.snapshot, sheet->query.start_ns - 1, sheet->query.start_ns,
                            sheet->query.cancel};
    tw_query_overview(edge.snapshot, &overview);
    for (opening.id = 1; edge.end_ns > overview.start_ns && opening.id <= sheet->track_count; opening.id++) {
        if (sweep->core_of[opening.id] != NULL ? sheet->tracks[opening.id].kind != TW_TRACK_THREAD
                                               : sheet->tracks[opening.id].role == TW_AS_THREAD_STATE) {
            sheet->ok =
                sheet->ok && tw_query_spans(&edge, opening.id, 0, 0, note_open_span, &opening, sheet->err);
        }
    }
    g_array_sort(open, by_start);
    for (guint i = 0; i < open->len; i++) {
        tw_id track = g_array_index(open, struct stretch, i).id;
        g_array_append_val(sweep->core_of[track]->interrupts, track);
    }
    for (opening.id = 1; opening.id <= overview.run_count; opening.id++) {
        tw_sheet_gaps(sheet, opening.id, note_gap, &opening);
    }
    g_array_sort(sweep->damage, by_start);
    g_array_sort(sweep->gaps, by_start);
    for (guint i = 0; i < sweep->cores->len; i++) {
        struct tw_core *core = sweep->cores->pdata[i];
        if (!core->is_known) {
            tw_sheet_last_event(sheet, core->track, TW_EVENT_SWITCH, note_vacancy, core);
        }
    }
}

void tw_sweep_open(struct tw_sweep *sweep, struct tw_sheet *sheet, struct tw_sweep_visitor visitor)
{
    *sweep = (struct tw_sweep){
        .sheet = sheet,
        .visitor = visitor,
        .cores = g_ptr_array_new_with_free_func(free_core),
        .core_of = g_new0(struct tw_core *, sheet->track_count + 1),
        .states = g_new0(uint32_t, sheet->track_count + 1),
        .gaps = g_array_new(false, false, sizeof(struct stretch)),
        .damage = g_array_new(false, false, sizeof(struct stretch)),
    };
    if (reads_cores(sweep)) {
        find_cores(sweep);
    }
}

void tw_sweep_run(struct tw_sweep *sweep)
{
    struct tw_sheet *sheet = sweep->sheet;
    struct tw_event_filter filter = {.kinds = 1u << TW_EVENT_CUT | 1u << TW_CUT_BY_GAP | 1u << TW_CUT_BY_END};
    filter.kinds |=
        reads_cores(sweep) ? 1u << TW_EVENT_SWITCH | 1u << TW_EVENT_IRQ_ENTER | 1u << TW_EVENT_IRQ_EXIT : 0;
    filter.kinds |= sweep->visitor.state != NULL ? 1u << TW_EVENT_STATE : 0;
    filter.with_cuts = true;
    find_open_spans(sweep);
    sheet->ok = sheet->ok && tw_query_events(&sheet->query, &filter, take_event, sweep, sheet->err);
    pass_gaps(sweep, sheet->query.end_ns);
    is_damaged(sweep, 0, sheet->query.end_ns);
    for (guint i = 0; i < sweep->cores->len; i++) {
        struct tw_core *core = sweep->cores->pdata[i];
        end_all(sweep, core, tw_sheet_period(sheet, core->run).end_ns, true);
    }
}

void tw_sweep_close(struct tw_sweep *sweep)
{
    g_ptr_array_unref(sweep->cores);
    g_free((void *)sweep->core_of);
    g_free(sweep->states);
    g_array_unref(sweep->gaps);
    g_array_unref(sweep->damage);
}
