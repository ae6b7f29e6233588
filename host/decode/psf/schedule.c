/* What runs on each core. No event ends an interrupt: the next says what goes on in its place. */
#include "decode/psf/state.h"

#define NO_TASK 2
#define UNKNOWN_HANDLE 1

struct tw_psf_thing *tw_psf_actor(struct tw_psf_run *run, unsigned number, tw_id *track)
{
    struct tw_psf_core *core = &run->cores[number];
    if (core->depth > 0) {
        struct tw_psf_thing *isr = core->isrs[core->depth - 1].thing;
        *track = isr->isrs[number];
        return isr;
    }
    *track = core->task != NULL ? core->task->thread : 0;
    return core->task;
}

tw_id tw_psf_stage(struct tw_psf_run *run, unsigned core)
{
    tw_id track = 0;
    if (tw_psf_actor(run, core, &track) != NULL) {
        return track;
    }
    bool is_starting = run->cores[core].is_starting;
    tw_id *id = is_starting ? &run->startup : &run->unknown;
    if (*id == 0) {
        struct tw_track definition = {run->batch.run, TW_TRACK_THREAD, is_starting ? NO_TASK : UNKNOWN_HANDLE,
                                      .name = is_starting ? "(startup)" : "(unknown task)"};
        *id = run->batch.sink->track(run->batch.sink, 0, &definition);
    }
    return *id;
}

static void end_isrs(struct tw_psf_run *run, unsigned number, uint32_t depth, uint64_t time)
{
    struct tw_psf_core *core = &run->cores[number];
    while (core->depth > depth) {
        const struct tw_psf_isr *isr = &core->isrs[--core->depth];
        isr->thing->runnable_epoch = 0;
        tw_batch_add(&run->batch,
                     (struct tw_event){.time = time,
                                       .track = isr->thing->isrs[number],
                                       .kind = isr->has_span ? TW_EVENT_IRQ_EXIT : TW_EVENT_CUT});
    }
}

void tw_psf_end_chain(struct tw_psf_run *run, unsigned core, uint64_t time)
{
    if (run->cores[core].may_chain) {
        run->cores[core].may_chain = false;
        end_isrs(run, core, 0, time);
    }
}

/* One more than its place among the core's interrupts; 0 if it is not active. */
static uint32_t depth_of(const struct tw_psf_core *core, const struct tw_psf_thing *isr)
{
    uint32_t depth = core->depth;
    while (depth > 0 && core->isrs[depth - 1].thing != isr) {
        depth--;
    }
    return depth;
}

void tw_psf_isr_begin(struct tw_psf_run *run, const struct tw_psf_event *event, struct tw_psf_thing *isr)
{
    struct tw_psf_core *core = &run->cores[event->core];
    uint32_t depth = depth_of(core, isr);
    if (depth > 0 || core->depth == TW_PSF_MAX_NESTING) { /* it asked for a switch, and so ended unseen */
        end_isrs(run, event->core, MAX(depth, 1) - 1, event->time);
    }
    tw_id track = tw_psf_isr(run, isr, event->core);
    core->isrs[core->depth++] = (struct tw_psf_isr){isr, true};
    tw_batch_add(&run->batch,
                 (struct tw_event){
                     .time = event->time, .track = track, .site = isr->isr_site, .kind = TW_EVENT_IRQ_ENTER});
}

void tw_psf_isr_resume(struct tw_psf_run *run, const struct tw_psf_event *event, struct tw_psf_thing *isr)
{
    struct tw_psf_core *core = &run->cores[event->core];
    uint32_t depth = depth_of(core, isr);
    end_isrs(run, event->core, depth, event->time);
    if (depth == 0) {
        tw_psf_isr(run, isr, event->core);
        core->isrs[core->depth++] = (struct tw_psf_isr){isr, false};
    }
}

static void run_task(struct tw_psf_run *run, unsigned number, uint64_t time, uint64_t handle)
{
    struct tw_psf_core *core = &run->cores[number];
    struct tw_psf_thing *task = handle > NO_TASK ? tw_psf_thing(run, handle) : NULL;
    core->is_starting = task == NULL;
    tw_id thread = task != NULL ? tw_psf_thread(run, task) : 0;
    if (task != core->task) {
        struct tw_event event = {.time = time, .track = tw_psf_cpu(run, number), .kind = TW_EVENT_SWITCH};
        if (task != NULL) {
            task->has_lived = true;
            tw_batch_add_number(&run->batch, event, TW_VALUE_UINT, thread);
        } else {
            tw_batch_add(&run->batch, event);
        }
        core->task = task;
    }
    tw_kernel_switch(run->kernel, time, number, thread);
}

void tw_psf_start(struct tw_psf_run *run, const struct tw_psf_event *event)
{
    for (unsigned core = 0; core < MIN(run->header.core_count, event->word_count); core++) {
        if (core == event->core || !(run->header.has_stream_per_core || run->cores[core].has_events)) {
            run_task(run, core, event->time, tw_psf_param(run, event, core));
        }
    }
}

void tw_psf_activate(struct tw_psf_run *run, const struct tw_psf_event *event)
{
    struct tw_psf_core *core = &run->cores[event->core];
    uint64_t handle = tw_psf_param(run, event, 0);
    if (run->header.chaining_ticks != 0 && core->depth > 0) {
        core->may_chain = true;
    } else {
        end_isrs(run, event->core, 0, event->time);
    }
    run_task(run, event->core, event->time, handle);
    if (event->word_count > 1 && core->task != NULL) {
        tw_psf_call(run, event, TW_KERNEL_CODE(THREAD, LEVEL, DONE), 2, handle, tw_psf_param(run, event, 1));
    }
}
