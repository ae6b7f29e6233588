/* Events of the kernel, on their way to its model. */
#include "decode/psf/state.h"

void tw_psf_call(struct tw_psf_run *run, const struct tw_psf_event *event, uint32_t code, uint32_t count,
                 uint64_t handle, uint64_t value)
{
    struct tw_kernel_event call = {event->time, code, event->core, 0, count, {handle, value}};
    tw_psf_actor(run, event->core, &call.caller);
    tw_kernel_event(run->kernel, &call);
}

void tw_psf_show_heap(struct tw_psf_run *run, const struct tw_psf_event *event)
{
    if (run->heap == NULL) {
        return;
    }
    tw_kernel_name_object(run->kernel, TW_CLASS_HEAP, 0, run->heap->name);

    /* The recorder counts only what is allocated while it records. */
    if (run->cores[event->core].is_starting) {
        tw_psf_call(run, event, TW_KERNEL_CODE(HEAP, CREATE, DONE), 2, 0, run->heap_size);
        tw_psf_call(run, event, TW_KERNEL_CODE(HEAP, LEVEL, DONE), 2, 0, run->heap_used);
    }
}

/* Without a peak, the recorder has not followed the heap at all. */
void tw_psf_show_dumped_heap(struct tw_psf_run *run)
{
    if (run->ends_at_dump && run->dumped_peak != 0) {
        tw_psf_call(run, &(struct tw_psf_event){.time = run->tally.last_tick},
                    TW_KERNEL_CODE(HEAP, LEVEL, DONE), 2, 0, run->dumped_use);
    }
}

static void create_task(struct tw_psf_run *run, const struct tw_psf_event *event, struct tw_psf_thing *task)
{
    if (task->has_lived) {
        if (task->runnable_epoch == run->epoch) {
            tw_batch_add(&run->batch,
                         (struct tw_event){.time = event->time, .track = task->thread, .kind = TW_EVENT_CUT});
        }
        tw_psf_call(run, event, TW_KERNEL_CODE(THREAD, DELETE, DONE), 1, task->key.number, 0);
        for (unsigned core = 0; core < run->header.core_count; core++) {
            run->cores[core].task = run->cores[core].task != task ? run->cores[core].task : NULL;
        }
        task->generation++;
        task->thread = 0;
        task->runnable_epoch = 0;
    }
    task->has_lived = true;
    task->has_ended = false;
    if (run->header.kernel == TW_PSF_ZEPHYR) {
        tw_psf_call(run, event, TW_KERNEL_CODE(THREAD, STACK_SIZE, DONE), 2, task->key.number,
                    tw_psf_param(run, event, 1));
    }
}

/* False if an inner call has reported the same. */
static bool take_block(struct tw_psf_run *run, const struct tw_psf_event *event,
                       const struct tw_psf_code *row, uint64_t *address)
{
    tw_id track = 0;
    struct tw_psf_thing *actor = tw_psf_actor(run, event->core, &track);
    actor = actor != NULL ? actor : tw_psf_thing(run, 0);
    *address -= row->action == TW_PSF_MALLOCATED ? run->header.word_size : 0;
    bool is_new = actor->last_block != *address + 1;
    actor->last_block = *address + 1;
    if (is_new && row->value == 2) {
        tw_psf_call(run, event, TW_KERNEL_CODE(HEAP, ALLOCATE, BEGINS), 2, tw_psf_param(run, event, 0),
                    tw_psf_param(run, event, 1));
    }
    return is_new;
}

static void forget_block(struct tw_psf_run *run, const struct tw_psf_event *event)
{
    tw_id track = 0;
    struct tw_psf_thing *actor = tw_psf_actor(run, event->core, &track);
    (actor != NULL ? actor : tw_psf_thing(run, 0))->last_block = 0;
}

void tw_psf_kernel_event(struct tw_psf_run *run, const struct tw_psf_event *event,
                         const struct tw_psf_code *row)
{
    uint32_t count = row->handle == TW_PSF_NONE ? 0 : row->value < event->word_count ? 2 : 1;
    uint64_t handle = tw_psf_param(run, event, row->handle);
    uint64_t value = tw_psf_param(run, event, row->value);
    enum tw_kernel_class class = TW_KERNEL_CLASS(row->kernel_code);
    if (class == TW_CLASS_HEAP) {
        if (row->action == TW_PSF_KERNEL) {
            forget_block(run, event);
        } else if (!take_block(run, event, row, &value)) {
            return;
        }
    } else if (class != TW_CLASS_THREAD && class != TW_CLASS_CPU && class != TW_CLASS_NOTIFICATION) {
        tw_psf_thing(run, handle)->is_object = true;
    }

    if (row->action == TW_PSF_TASK_CREATE) {
        create_task(run, event, tw_psf_thing(run, handle));
    } else if (row->action == TW_PSF_STACK_WORDS) {
        value *= run->header.word_size;
    } else if (row->kernel_code == TW_KERNEL_CODE(STREAM_BUFFER, CREATE, DONE) ||
               row->kernel_code == TW_KERNEL_CODE(MESSAGE_BUFFER, CREATE, DONE)) {
        value -= value > 0; /* FreeRTOS keeps one byte free */
    } else if (row->action == TW_PSF_SLEEP && handle == 0) {
        return;
    } else if (row->action == TW_PSF_SEMAPHORE_GIVE) {
        tw_psf_call(run, event, TW_KERNEL_CODE(SEMAPHORE, LEVEL, DONE), 2, handle,
                    tw_psf_param(run, event, 1));
    }

    tw_psf_call(run, event, row->kernel_code, count, handle, value);

    if (row->action == TW_PSF_SEMAPHORE_INIT) {
        tw_psf_call(run, event, TW_KERNEL_CODE(SEMAPHORE, LEVEL, DONE), 2, handle,
                    tw_psf_param(run, event, 1));
    } else if (row->action == TW_PSF_OBJECT_DELETE || row->action == TW_PSF_TASK_DELETE) {
        struct tw_psf_thing *thing = tw_psf_thing(run, handle);
        tw_psf_unname(thing);
        if (row->action == TW_PSF_TASK_DELETE) {
            thing->has_lived = thing->has_ended = true;
        }
    }
}
