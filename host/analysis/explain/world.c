#include "analysis/explain/world.h"

#include "analysis/zones/executor.h"

static bool matters(const struct tw_world *world, tw_id id)
{
    const struct tw_track *track = &world->sheet->tracks[id];
    return track->run == world->run && (track->kind <= TW_TRACK_THREAD || track->role == TW_AS_THREAD_STATE ||
                                        track->role == TW_AS_MUTEX);
}

static tw_id label_on(const struct tw_world *world, tw_id track)
{
    return world->stacks[track].depth > 0 ? world->stacks[track].spans[0].label : 0;
}

struct step {
    struct tw_world *world;
    tw_id track;
    int64_t now_ns;
};

static void tell_close(void *context, const struct tw_span *span)
{
    struct step *step = context;
    step->world->close(step->world->context, step->track, span);
}

static void keep_interrupts(struct tw_world *world, tw_id track, bool is_open)
{
    GArray *open = world->interrupts;
    guint at = 0;
    uint64_t start = is_open ? world->stacks[track].spans[0].start : 0;
    for (; at < open->len && g_array_index(open, tw_id, at) != track; at++) {
    }
    if (at < open->len && !is_open) {
        g_array_remove_index(open, at);
    } else if (at == open->len && is_open) {
        while (at > 0 &&
               (int64_t)world->stacks[g_array_index(open, tw_id, at - 1)].spans[0].start > (int64_t)start) {
            at--;
        }
        g_array_insert_val(open, at, track);
    }
}

static void note_waker(struct tw_world *world, const struct tw_event *event)
{
    enum tw_state state = tw_state_of(tw_sheet_code(world->sheet, event->site));
    struct tw_value waker;
    tw_event_args(event, &waker, 1);
    if (state != TW_STATE_RUNNING) {
        world->waker_of[world->sheet->tracks[event->track].parent] =
            state == TW_STATE_READY && waker.type == TW_VALUE_UINT ? tw_sheet_track(world->sheet, waker.u)
                                                                   : 0;
    }
}

static void apply(struct tw_world *world, const struct tw_event *event, int64_t time_ns)
{
    struct step step = {world, event->track, time_ns};
    struct tw_stack *stack = &world->stacks[event->track];
    struct tw_record record = {(uint64_t)time_ns, 0, event->args, event->args_size, event->site, event->kind};
    tw_stack_step(stack, &record, tell_close, &step);
    enum tw_track_kind kind = world->sheet->tracks[event->track].kind;
    if (kind == TW_TRACK_INTERRUPT) {
        keep_interrupts(world, event->track, stack->depth > 0);
    } else if (kind == TW_TRACK_CPU) {
        world->cpu_of[tw_sheet_track(world->sheet, label_on(world, event->track))] = event->track;
    } else if (world->sheet->tracks[event->track].role == TW_AS_THREAD_STATE) {
        note_waker(world, event);
    }
}

static void take_open_span(void *context, const struct tw_span_detail *detail)
{
    struct tw_world *world = context;
    if (detail->span.end_ns >= world->sheet->query.start_ns) {
        apply(world, detail->begin, detail->span.start_ns);
    }
}

static bool note_vacancy(void *context, const struct tw_event_item *item)
{
    struct tw_world *world = context;
    world->cores.core_of[item->event.track]->is_known = item->event.args_size == 0;
    return false;
}

static void no_slice(void *context, const struct tw_core *core, tw_id actor, int64_t start_ns, int64_t end_ns)
{
    (void)context, (void)core, (void)actor, (void)start_ns, (void)end_ns;
}

void tw_world_open(struct tw_world *world, struct tw_sheet *sheet, tw_id run)
{
    world->sheet = sheet;
    world->run = run;
    world->only_thread = tw_only_thread(sheet, run);
    world->stacks = g_new0(struct tw_stack, sheet->track_count + 1);
    world->cpu_of = g_new0(tw_id, sheet->track_count + 1);
    world->waker_of = g_new0(tw_id, sheet->track_count + 1);
    world->interrupts = g_array_new(FALSE, FALSE, sizeof(tw_id));
    tw_sweep_open(&world->cores, sheet, (struct tw_sweep_visitor){.slice = no_slice});
    struct tw_query edge = sheet->query;
    edge.start_ns--;
    for (tw_id id = 1; id <= sheet->track_count; id++) {
        if (!matters(world, id)) {
            continue;
        }
        if (sheet->tracks[id].kind == TW_TRACK_CPU) {
            world->only_cpu = world->has_cpus ? 0 : id;
            world->has_cpus = true;
            tw_sheet_last_event(sheet, id, TW_EVENT_SWITCH, note_vacancy, world);
        }
        world->has_states |= sheet->tracks[id].role == TW_AS_THREAD_STATE;
        world->has_interrupts |= sheet->tracks[id].kind == TW_TRACK_INTERRUPT;
        for (uint32_t depth = 0; sheet->ok && world->stacks[id].depth == depth; depth++) {
            sheet->ok = tw_query_span_detail(&edge, id, depth, take_open_span, world, sheet->err);
        }
    }
}

static bool take_event(void *context, const struct tw_event_item *item)
{
    struct step *step = context;
    struct tw_world *world = step->world;
    const struct tw_event *event = &item->event;
    if (matters(world, event->track)) {
        if (item->time_ns > step->now_ns) {
            world->pass(world->context, step->now_ns, item->time_ns);
            step->now_ns = item->time_ns;
        }
        apply(world, event, item->time_ns);
        if (world->sheet->tracks[event->track].kind == TW_TRACK_CPU) {
            world->cores.core_of[event->track]->is_known = event->kind == TW_EVENT_SWITCH;
        }
    }
    return true;
}

void tw_world_run(struct tw_world *world)
{
    struct tw_sheet *sheet = world->sheet;
    struct step step = {world, 0, sheet->query.start_ns};
    struct tw_event_filter filter = {.kinds = 1u << TW_EVENT_ZONE_BEGIN | 1u << TW_EVENT_ZONE_END |
                                              1u << TW_EVENT_IRQ_ENTER | 1u << TW_EVENT_IRQ_EXIT |
                                              1u << TW_EVENT_SWITCH | 1u << TW_EVENT_STATE |
                                              1u << TW_EVENT_CUT | 1u << TW_CUT_BY_GAP | 1u << TW_CUT_BY_END,
                                     .with_cuts = true};
    sheet->ok = sheet->ok && tw_query_events(&sheet->query, &filter, take_event, &step, sheet->err);
    if (step.now_ns < sheet->query.end_ns - 1) {
        world->pass(world->context, step.now_ns, sheet->query.end_ns - 1);
    }
}

void tw_world_close(struct tw_world *world)
{
    for (tw_id id = 0; id <= world->sheet->track_count; id++) {
        tw_stack_clear(&world->stacks[id]);
    }
    g_free(world->stacks);
    g_free(world->cpu_of);
    g_free(world->waker_of);
    g_array_unref(world->interrupts);
    tw_sweep_close(&world->cores);
}

/* ---- What it says ---- */

/* The innermost interrupt of a CPU, or with 0 of those that belong to none. */
static tw_id interrupt_on(const struct tw_world *world, tw_id cpu)
{
    for (guint i = world->interrupts->len; i-- > 0;) {
        tw_id track = g_array_index(world->interrupts, tw_id, i);
        if (world->cores.core_of[track]->track == cpu) {
            return track;
        }
    }
    return 0;
}

static struct tw_doing interrupted_by(const struct tw_world *world, tw_id interrupt)
{
    const struct tw_open_span *span = &world->stacks[interrupt].spans[0];
    return (struct tw_doing){TW_DOING_INTERRUPT, span->kind == TW_EVENT_IRQ_ENTER ? span->label : 0,
                             interrupt, 0};
}

struct tw_doing tw_world_cpu(const struct tw_world *world, tw_id cpu)
{
    if (cpu == 0) {
        return (struct tw_doing){0};
    }
    tw_id interrupt = interrupt_on(world, cpu);
    tw_id thread = tw_sheet_track(world->sheet, label_on(world, cpu));
    if (interrupt != 0) {
        return interrupted_by(world, interrupt);
    }
    if (thread != 0) {
        return (struct tw_doing){TW_DOING_THREAD, .other = thread};
    }
    return (struct tw_doing){.kind = world->cores.core_of[cpu]->is_known ? TW_DOING_IDLE : TW_DOING_UNKNOWN};
}

static struct tw_doing executing(const struct tw_world *world, tw_id track, uint32_t depth)
{
    const struct tw_stack *stack = &world->stacks[track];
    depth = depth == UINT32_MAX ? stack->depth - 1 : depth;
    if (depth >= stack->depth || stack->spans[depth].kind != TW_EVENT_ZONE_BEGIN) {
        return (struct tw_doing){.kind = TW_DOING_OWN};
    }
    return (struct tw_doing){TW_DOING_CHILD, .site = stack->spans[depth].label};
}

static struct tw_doing blocked_on(const struct tw_world *world, tw_id object)
{
    uint32_t code = tw_sheet_code(world->sheet, label_on(world, object));
    tw_id holder =
        tw_state_of(code) == TW_STATE_HELD ? tw_sheet_track(world->sheet, tw_state_other(code)) : 0;
    return (struct tw_doing){TW_DOING_BLOCKED, 0, object, holder};
}

bool tw_world_schedules(const struct tw_world *world, tw_id thread)
{
    const struct tw_sheet *sheet = world->sheet;
    tw_id child = sheet->first_child[thread];
    while (child != 0 && tw_executor_of(sheet, child) == thread) {
        child = sheet->next_sibling[child];
    }
    return world->cpu_of[thread] != 0 || child != 0;
}

static struct tw_doing thread_doing(const struct tw_world *world, tw_id track, uint32_t depth)
{
    const struct tw_sheet *sheet = world->sheet;
    tw_id thread = tw_executor_of(sheet, track);
    tw_id cpu = world->cpu_of[thread] != 0 ? world->cpu_of[thread] : world->only_cpu;
    uint32_t code = tw_sheet_code(sheet, label_on(world, tw_sheet_child(sheet, thread, TW_AS_THREAD_STATE)));
    enum tw_state state = tw_state_of(code);
    if ((cpu != 0 && label_on(world, cpu) == thread) || thread == world->only_thread) {
        tw_id interrupt = interrupt_on(world, cpu);
        if (interrupt != 0) {
            return interrupted_by(world, interrupt);
        }
        if (cpu != 0) {
            return executing(world, track, depth);
        }
    }
    struct tw_doing there = tw_world_cpu(world, cpu);
    switch (state) {
    case TW_STATE_READY:
        return (struct tw_doing){.kind = TW_DOING_READY};
    case TW_STATE_BLOCKED:
    case TW_STATE_CONTENDING:
        return blocked_on(world, tw_sheet_track(sheet, tw_state_other(code)));
    case TW_STATE_SLEEPING:
        return (struct tw_doing){.kind = TW_DOING_SLEEPING};
    case TW_STATE_SUSPENDED:
        return (struct tw_doing){.kind = TW_DOING_SUSPENDED};
    case TW_STATE_PREEMPTED:
        return there.kind == TW_DOING_INTERRUPT ? there
                                                : (struct tw_doing){TW_DOING_PREEMPTED, .other = there.other};
    default:
        break;
    }
    /* One that has not been seen on a CPU may be a thread that the switches never name. */
    bool is_away = tw_world_schedules(world, thread) || world->stacks[track].depth == 0;
    if (cpu != 0 && is_away && there.kind != TW_DOING_UNKNOWN) {
        tw_id other = tw_sheet_track(sheet, label_on(world, cpu));
        return (struct tw_doing){TW_DOING_OFF_CPU,
                                 .other = sheet->tracks[other].role != TW_AS_IDLE ? other : 0};
    }
    return there.kind == TW_DOING_INTERRUPT ? there : executing(world, track, depth);
}

struct tw_doing tw_world_doing(const struct tw_world *world, tw_id track, uint32_t depth)
{
    tw_id executor = tw_executor_of(world->sheet, track);
    if (world->sheet->tracks[executor].kind != TW_TRACK_INTERRUPT) {
        return thread_doing(world, track, depth);
    }
    tw_id innermost = interrupt_on(world, world->cores.core_of[executor]->track);
    if (innermost == executor || innermost == 0) {
        return executing(world, track, depth);
    }
    /* A handler's calls may lie outside its TW_IRQ(). They then run over any interrupt that began before. */
    const struct tw_stack *own = &world->stacks[track];
    bool is_over_it = world->stacks[executor].depth == 0 && own->depth > 0 &&
                      (int64_t)own->spans[0].start > (int64_t)world->stacks[innermost].spans[0].start;
    return is_over_it ? executing(world, track, depth) : interrupted_by(world, innermost);
}
