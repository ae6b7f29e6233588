/* What runs on each CPU: switches and interrupts. */
#include <inttypes.h>

#include "base/varint.h"
#include "decode/zephyr/run.h"

/* More threads than this do not run at once: their switches were lost. */
#define MAX_UNNUMBERED_CPUS 16

static void free_cpu(void *data)
{
    struct tw_cpu *cpu = data;
    for (size_t i = 0; i < TW_MAX_ISR_DEPTH; i++) {
        g_free(cpu->isrs[i].open);
    }
    g_free(cpu);
}

static struct tw_cpu *cpu_at(struct tw_mapped_run *run, uint64_t number)
{
    struct tw_key key = {.number = number};
    struct tw_cpu *cpu = tw_known_find(&run->cpus, key);
    return cpu != NULL ? cpu : tw_known_add(&run->cpus, key, sizeof *cpu);
}

void tw_cpus_init(struct tw_mapped_run *run)
{
    tw_known_init(&run->cpus, free_cpu);
    run->first_cpu = cpu_at(run, 0);
}

static inline struct tw_cpu *cpu_of(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    uint64_t number = tw_field(fields, TW_ROLE_CPU);
    return number == 0 || run->cpus_unnumbered ? run->first_cpu : cpu_at(run, number);
}

/* Make the CPU the parent of its interrupts. */
static void adopt_isrs(struct tw_mapped_run *run, const struct tw_cpu *cpu)
{
    for (size_t i = 0; !run->cpus_unnumbered && i < TW_MAX_ISR_DEPTH; i++) {
        if (cpu->isrs[i].track != 0) {
            run->batch.sink->track(run->batch.sink, cpu->isrs[i].track,
                                   &(struct tw_track){.parent = cpu->lane.track});
        }
    }
}

static void name_cpu(struct tw_mapped_run *run, struct tw_cpu *cpu)
{
    uint64_t number = cpu->key.number;
    if (run->cpus_unnumbered) {
        tw_lane_name(&run->batch, &cpu->lane, TW_TRACK_CPU, number, 0, "running %" PRIu64 ", CPU unknown",
                     number + 1);
    } else {
        tw_lane_name(&run->batch, &cpu->lane, TW_TRACK_CPU, number, 0, "CPU %" PRIu64, number);
    }
    adopt_isrs(run, cpu);
}

static void warn(struct tw_mapped_run *run, const struct tw_ctf_event *event, const char *text)
{
    struct tw_sink *sink = run->batch.sink;
    sink->notice(sink, &(struct tw_notice){run->batch.run, TW_LEVEL_WARN, event->offset, text});
}

void tw_cpus_forget(struct tw_mapped_run *run)
{
    struct tw_cpu *cpu;
    TW_EACH_KNOWN(cpu, &run->cpus)
    {
        cpu->thread = NULL;
        cpu->lane.depth = cpu->isr_depth = 0;
        cpu->isrs_overlap = false;
        for (size_t i = 0; i < TW_MAX_ISR_DEPTH; i++) {
            cpu->isrs[i].depth = 0;
        }
    }
    run->overlap = (struct tw_overlap){.is_single = run->overlap.is_single};
}

/* ---- Interrupts. The events have no IRQ number, so a track is a depth of nesting. ---- */

static __attribute__((noinline)) void name_isrs(struct tw_mapped_run *run, struct tw_cpu *cpu, uint32_t level)
{
    g_autoptr(GString) name = g_string_new("ISR");
    if (cpu->key.number != 0) {
        g_string_append_printf(name, " on CPU %" PRIu64, cpu->key.number);
    }
    if (level > 0) {
        g_string_append_printf(name, ", depth %" PRIu32, level + 1);
    }
    uint64_t handle = cpu->key.number * TW_MAX_ISR_DEPTH + level;
    tw_lane_name(&run->batch, &cpu->isrs[level], TW_TRACK_INTERRUPT, handle, 0, "%s", name->str);
    adopt_isrs(run, cpu);
}

static inline struct tw_lane *isr_lane(struct tw_mapped_run *run, struct tw_cpu *cpu, uint32_t level)
{
    if (cpu->isrs[level].track == 0) {
        name_isrs(run, cpu, level);
    }
    return &cpu->isrs[level];
}

/* The handlers that seem to be active have lost their exits. */
static void cut_isrs(struct tw_mapped_run *run, struct tw_cpu *cpu, uint64_t time)
{
    while (cpu->isr_depth > 0) {
        struct tw_lane *lane = &cpu->isrs[--cpu->isr_depth];
        tw_lane_cut(&run->batch, lane, 0, time);
        if (lane->track != 0) {
            tw_batch_add(&run->batch,
                         (struct tw_event){.time = time, .track = lane->track, .kind = TW_EVENT_CUT});
        }
    }
    cpu->isrs_overlap = false;
}

static void put_isr(struct tw_mapped_run *run, struct tw_lane *lane, enum tw_event_kind kind,
                    const struct tw_fields *fields)
{
    struct tw_rule *rule = fields->rule;
    if (rule->zone_site == 0) {
        rule->zone_site = tw_batch_site(&run->batch, 0, rule->is_exit ? rule->cls->name : "isr", rule->cls);
    }
    lane->depth = 0; /* either end cuts the zones that are open */
    tw_lane_put(&run->batch, lane, kind, rule->zone_site, fields->event);
}

void tw_map_isr_enter(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    struct tw_cpu *cpu = cpu_of(run, fields);
    uint64_t time = fields->event->time;
    if (cpu->isr_depth == TW_MAX_ISR_DEPTH) {
        cut_isrs(run, cpu, time);
    }
    if (!run->cpus_unnumbered || cpu->isr_depth == 0) {
        put_isr(run, isr_lane(run, cpu, cpu->isr_depth), TW_EVENT_IRQ_ENTER, fields);
    } else {
        struct tw_lane *lane = isr_lane(run, cpu, 0);
        if (!cpu->isrs_overlap) {
            tw_batch_add(&run->batch,
                         (struct tw_event){.time = time, .track = lane->track, .kind = TW_EVENT_CUT});
        }
        cpu->isrs_overlap = true;
        tw_lane_instant(&run->batch, lane, fields);
    }
    cpu->isr_depth++;
}

void tw_map_isr_exit(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    struct tw_cpu *cpu = cpu_of(run, fields);
    if (cpu->isr_depth == 0) {
        tw_lane_stray_exit(&run->batch, isr_lane(run, cpu, 0), fields);
    } else if (cpu->isrs_overlap) {
        tw_lane_instant(&run->batch, isr_lane(run, cpu, 0), fields);
        cpu->isrs_overlap = --cpu->isr_depth > 0;
    } else {
        put_isr(run, &cpu->isrs[--cpu->isr_depth], TW_EVENT_IRQ_EXIT, fields);
    }
}

void tw_map_idle(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    if (!run->cpus_unnumbered) {
        cut_isrs(run, cpu_of(run, fields), fields->event->time);
    }
    tw_map_instant(run, fields);
}

struct tw_lane *tw_cpus_caller(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    if (run->cpus_unnumbered) {
        return NULL;
    }
    struct tw_cpu *cpu = cpu_of(run, fields);
    if (cpu->isr_depth > 0) {
        return &cpu->isrs[cpu->isr_depth - 1];
    }
    return cpu->thread != NULL ? &cpu->thread->lanes[TW_LANE_OWN] : NULL;
}

/* ---- Switches. A CPU's lane has a depth of 1 while it shows a thread. ---- */

static void start_thread(struct tw_mapped_run *run, struct tw_cpu *cpu, struct tw_thread *thread,
                         uint64_t time)
{
    if (cpu->lane.track == 0) {
        name_cpu(run, cpu);
    }
    tw_id track = tw_thread_lane(run, thread, TW_LANE_OWN)->track;
    uint8_t *args = tw_batch_room(&run->batch, 1 + TW_VARINT_MAX);
    args[0] = TW_VALUE_UINT;
    uint32_t size = (uint32_t)(tw_varint_put(args + 1, track) - args);
    tw_batch_add(&run->batch, (struct tw_event){time, args, size, cpu->lane.track, 0, TW_EVENT_SWITCH});
    cpu->lane.depth = 1;
    cpu->lane.time = time;
    cpu->thread = thread;
    thread->cpu = cpu;
    thread->has_lived = true;
    if (run->has_scheduler) {
        tw_kernel_switch(run->kernel, time, tw_cpu_number(cpu), track);
    }
}

static void vacate(struct tw_cpu *cpu)
{
    cpu->thread->cpu = NULL;
    cpu->thread = NULL;
}

static void lose_thread(struct tw_mapped_run *run, struct tw_cpu *cpu, const struct tw_ctf_event *event)
{
    if (cpu == NULL || cpu->thread == NULL) {
        return;
    }
    tw_lane_cut(&run->batch, &cpu->lane, 0, event->time);
    vacate(cpu);
    if (run->kernel != NULL) {
        tw_kernel_lose(run->kernel, event->time);
    }
    if (!run->told_lost_switch) {
        run->told_lost_switch = true;
        warn(run, event,
             "a thread switch does not follow from the one before it, so events are missing; such a "
             "thread's time on the CPU is shown as incomplete. A full tracing buffer drops events silently");
    }
}

void tw_cpus_unnumbered(struct tw_mapped_run *run, const struct tw_ctf_event *event)
{
    if (run->cpus_unnumbered) {
        return;
    }
    run->cpus_unnumbered = true;
    warn(run, event,
         "this trace comes from several CPUs, but its events have no CPU number. It shows when each thread "
         "ran, but not where; kernel calls are instants with no thread, and interrupts that overlap are not "
         "timed");
    struct tw_cpu *cpu = run->first_cpu;
    if (cpu->lane.track != 0) {
        name_cpu(run, cpu);
        warn(
            run, event,
            "up to here the trace seemed to come from one CPU, so earlier kernel calls and interrupts may be "
            "shown on the wrong thread, or paired wrongly");
    }
    cut_isrs(run, cpu, event->time);
}

void tw_cpus_preset(struct tw_mapped_run *run, const struct tw_fields *first_out, uint64_t time)
{
    struct tw_thread *thread = tw_thread_named_by(run, first_out);
    struct tw_cpu *cpu = cpu_of(run, first_out);
    if (!run->cpus_unnumbered && thread->cpu == NULL && cpu->thread == NULL) {
        start_thread(run, cpu, thread, time);
    }
}

static inline __attribute__((always_inline)) struct tw_thread *
switched_thread(struct tw_mapped_run *run, const struct tw_fields *fields, struct tw_cpu **cpu)
{
    struct tw_thread *thread = tw_thread_of(run, fields);
    if (thread->name == NULL || !fields->rule->is_exit) {
        tw_thread_take_name(run, thread, fields);
    }
    if (!run->cpus_unnumbered && !tw_fields_have_cpu(fields) && tw_overlap_switched(&run->overlap, fields)) {
        tw_cpus_unnumbered(run, fields->event);
    }
    *cpu = cpu_of(run, fields);
    if (!run->cpus_unnumbered && (*cpu)->isr_depth > 0) {
        cut_isrs(run, *cpu, fields->event->time);
    }
    return thread;
}

static struct tw_cpu *free_row(struct tw_mapped_run *run)
{
    uint64_t row = 0;
    while (row + 1 < MAX_UNNUMBERED_CPUS && cpu_at(run, row)->thread != NULL) {
        row++;
    }
    return cpu_at(run, row);
}

void tw_map_switch_in(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    struct tw_cpu *cpu;
    struct tw_thread *thread = switched_thread(run, fields, &cpu);
    cpu = run->cpus_unnumbered ? free_row(run) : cpu;
    if (thread->cpu == cpu) { /* the kernel and the instrumentation may both report it */
        tw_lane_instant(&run->batch, &thread->lanes[TW_LANE_OWN], fields);
        return;
    }
    if (thread->cpu != NULL || cpu->thread != NULL) {
        lose_thread(run, thread->cpu, fields->event);
        lose_thread(run, cpu, fields->event);
    }
    start_thread(run, cpu, thread, fields->event->time);
}

void tw_map_switch_out(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    struct tw_cpu *cpu;
    struct tw_thread *thread = switched_thread(run, fields, &cpu);
    cpu = run->cpus_unnumbered ? thread->cpu : cpu;
    if (cpu == NULL || cpu->thread != thread) {
        thread->has_lived = true;
        lose_thread(run, thread->cpu, fields->event);
        lose_thread(run, cpu, fields->event);
        tw_lane_instant(&run->batch, tw_thread_lane(run, thread, TW_LANE_OWN), fields);
        return;
    }
    uint64_t time = fields->event->time;
    tw_batch_add(&run->batch,
                 (struct tw_event){.time = time, .track = cpu->lane.track, .kind = TW_EVENT_SWITCH});
    cpu->lane.depth = 0;
    vacate(cpu);
    if (run->has_scheduler) {
        tw_kernel_switch(run->kernel, time, tw_cpu_number(cpu), 0);
    }
}
