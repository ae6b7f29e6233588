/* Threads: their states, priorities and stacks, and who wakes them. */
#include "decode/kernel/model.h"

/* ---- Tracks ---- */

static void name_part(struct tw_kernel *kernel, struct tw_kernel_thread *thread, tw_id *id,
                      enum tw_track_role role)
{
    struct tw_track track = {
        .kind = role == TW_AS_THREAD_STATE ? TW_TRACK_STATE : TW_TRACK_COUNTER,
        .parent = thread->track,
        .role = role,
    };
    tw__kernel_track(kernel, id, track, thread->name,
                     role == TW_AS_THREAD_STATE ? ": state"
                     : role == TW_AS_PRIORITY   ? ": priority"
                                                : ": stack headroom");
}

static struct tw_kernel_thread *thread_for(struct tw_kernel *kernel, tw_id track)
{
    struct tw_kernel_thread *thread = tw__kernel_thread(kernel, track);
    if (thread == NULL && track != 0) {
        tw_known_add(&kernel->threads, (struct tw_key){.number = track}, sizeof *thread);
        thread = tw__kernel_thread(kernel, track);
        thread->track = track;
        thread->name = g_strdup("thread");
    }
    return thread;
}

struct tw_kernel_thread *tw__kernel_thread_at(struct tw_kernel *kernel, uint64_t handle)
{
    const struct tw_kernel_setup *setup = &kernel->setup;
    return setup->thread != NULL ? thread_for(kernel, setup->thread(setup->context, handle)) : NULL;
}

void tw_kernel_name_thread(struct tw_kernel *kernel, tw_id track, const char *name)
{
    struct tw_kernel_thread *thread = thread_for(kernel, track);
    if (thread == NULL || strcmp(thread->name, name) == 0) {
        return;
    }
    g_free(thread->name);
    thread->name = g_strdup(name);
    if (thread->state_track != 0) {
        name_part(kernel, thread, &thread->state_track, TW_AS_THREAD_STATE);
    }
    if (thread->priority.track != 0) {
        name_part(kernel, thread, &thread->priority.track, TW_AS_PRIORITY);
    }
    if (thread->headroom.track != 0) {
        name_part(kernel, thread, &thread->headroom.track, TW_AS_STACK_HEADROOM);
    }
    if (thread->held_site != 0) {
        tw__kernel_state_site(kernel, &thread->held_site, TW_STATE_HELD, track, name);
    }
}

void tw_kernel_set_idle(struct tw_kernel *kernel, tw_id track)
{
    struct tw_kernel_thread *thread = thread_for(kernel, track);
    if (thread != NULL && !thread->is_idle) {
        thread->is_idle = true;
        kernel->batch->sink->track(kernel->batch->sink, track, &(struct tw_track){.role = TW_AS_IDLE});
    }
}

void tw__thread_free(void *data)
{
    struct tw_kernel_thread *thread = data;
    g_free(thread->name);
    g_free(thread);
}

/* ---- States ---- */

static inline void put_state(struct tw_kernel *kernel, struct tw_kernel_thread *thread, uint64_t time,
                             tw_id site, tw_id waker)
{
    if (thread->state_track == 0) {
        name_part(kernel, thread, &thread->state_track, TW_AS_THREAD_STATE);
    }
    thread->time = MAX(thread->time, time);
    struct tw_event event = {
        .time = thread->time, .track = thread->state_track, .site = site, .kind = TW_EVENT_STATE};
    if (waker != 0) {
        tw_batch_add_number(kernel->batch, event, TW_VALUE_UINT, waker);
    } else {
        tw_batch_add(kernel->batch, event);
    }
}

/* Add what was held back. `is_sure` says that the thread has not been waiting for something unseen. */
static void settle(struct tw_kernel *kernel, struct tw_kernel_thread *thread, bool is_sure)
{
    if (thread->seems_preempted && (is_sure || thread->seems_woken)) {
        thread->state = thread->seems_woken ? TW_STATE_BLOCKED : TW_STATE_PREEMPTED;
        put_state(kernel, thread, thread->since, tw__kernel_plain_site(kernel, thread->state), 0);
    }
    if (thread->seems_woken) {
        thread->state = TW_STATE_READY;
        put_state(kernel, thread, thread->woken_at, tw__kernel_plain_site(kernel, TW_STATE_READY),
                  thread->waker);
    }
    thread->seems_preempted = thread->seems_woken = false;
}

static void enter(struct tw_kernel *kernel, struct tw_kernel_thread *thread, uint64_t time,
                  enum tw_state state, tw_id site, tw_id waker)
{
    if (thread->seems_preempted || thread->seems_woken) {
        settle(kernel, thread, kernel->sees_ready);
    }
    thread->state = state;
    put_state(kernel, thread, time, site != 0 ? site : tw__kernel_plain_site(kernel, state), waker);
}

static bool has_states(const struct tw_kernel *kernel)
{
    return kernel->sees_ready || kernel->sees_blocking;
}

/* Set one of the flags of has_states(). */
static void learn(struct tw_kernel *kernel, bool *flag)
{
    for (uint32_t i = 0; !has_states(kernel) && i < kernel->cpu_count; i++) {
        struct tw_kernel_thread *thread = kernel->cpus[i]->thread;
        if (thread != NULL) {
            enter(kernel, thread, thread->since, TW_STATE_RUNNING, 0, 0);
        }
    }
    *flag = true;
}

static void leave_cpu(struct tw_kernel *kernel, struct tw_kernel_thread *thread, uint64_t time)
{
    thread->cpu->thread = NULL;
    thread->cpu = NULL;
    if (has_states(kernel) && !thread->has_ended) {
        enter(kernel, thread, time, thread->intent, thread->intent_site, 0);
        thread->seems_preempted = thread->intent == TW_STATE_UNKNOWN;
    } else if (thread->state != TW_STATE_UNKNOWN) {
        enter(kernel, thread, time, TW_STATE_UNKNOWN, 0, 0);
    }
    thread->since = time;
    thread->intent = TW_STATE_UNKNOWN;
    thread->intent_site = 0;
}

void tw_kernel_switch(struct tw_kernel *kernel, uint64_t time, uint32_t number, tw_id track)
{
    struct tw_kernel_cpu *cpu = tw__kernel_cpu(kernel, number);
    struct tw_kernel_thread *thread = thread_for(kernel, track);
    if (cpu == NULL) {
        return;
    }
    cpu->is_in_isr = false;
    kernel->just_readied = kernel->just_prioritised = NULL;
    if (cpu->thread == thread) {
        return;
    }
    if (cpu->thread != NULL) {
        leave_cpu(kernel, cpu->thread, time);
    }
    if (thread == NULL) {
        return;
    }
    if (thread->cpu != NULL) { /* it has moved, and the other CPU has not said so yet */
        thread->cpu->thread = NULL;
    }
    cpu->thread = thread;
    thread->cpu = cpu;
    if (has_states(kernel)) {
        enter(kernel, thread, time, thread->ends_job ? TW_STATE_NEXT_JOB : TW_STATE_RUNNING, 0, 0);
    }
    thread->since = time;
    thread->ends_job = thread->has_ended = false;
}

void tw__thread_intend(struct tw_kernel *kernel, struct tw_kernel_thread *thread, uint64_t time,
                       enum tw_state state, tw_id site)
{
    if (!kernel->sees_blocking) {
        learn(kernel, &kernel->sees_blocking);
    }
    thread->is_resumed = false;
    if (thread->cpu != NULL) {
        thread->intent = state;
        thread->intent_site = site;
    } else {
        enter(kernel, thread, time, state, site, 0);
    }
}

static bool is_waiting(enum tw_state state)
{
    return state >= TW_STATE_BLOCKED;
}

void tw__thread_go_on(struct tw_kernel *kernel, struct tw_kernel_thread *thread, uint64_t time)
{
    thread->intent = TW_STATE_UNKNOWN;
    thread->intent_site = 0;
    if (thread->cpu == NULL && (thread->state != TW_STATE_UNKNOWN || thread->seems_woken)) {
        enter(kernel, thread, time, TW_STATE_UNKNOWN, 0, 0);
    }
}

static void pend(struct tw_kernel *kernel, struct tw_kernel_thread *thread, uint64_t time)
{
    if (!is_waiting(thread->cpu != NULL ? thread->intent : thread->state)) {
        tw__thread_intend(kernel, thread, time, TW_STATE_BLOCKED, 0);
    }
}

void tw_kernel_pend(struct tw_kernel *kernel, uint64_t time, tw_id track)
{
    struct tw_kernel_thread *thread = thread_for(kernel, track);
    if (thread != NULL) {
        learn(kernel, &kernel->sees_ready); /* to leave the CPU without this is to be preempted */
        pend(kernel, thread, time);
    }
}

static tw_id waker_of(const struct tw_kernel_thread *thread, const struct tw_call *call)
{
    /* While its scheduler is suspended, FreeRTOS leaves an interrupt's wakeup to the thread that resumes it.
     */
    tw_id interrupt = thread->wait.object != NULL ? thread->wait.object->interrupt : 0;
    if (interrupt != 0) {
        thread->wait.object->interrupt = 0;
        return call->thread != NULL || call->caller == 0 ? interrupt : call->caller;
    }

    /* A timer's interrupt that is not traced would seem to be the thread that it interrupts. */
    bool is_timer = call->thread != NULL && (call->thread == thread || call->thread->is_idle ||
                                             (thread->state == TW_STATE_SLEEPING && !thread->is_resumed));
    return is_timer ? 0 : call->caller;
}

static void make_ready(struct tw_kernel *kernel, struct tw_kernel_thread *thread, const struct tw_call *call,
                       bool follows_priority)
{
    if (!kernel->sees_ready) {
        learn(kernel, &kernel->sees_ready);
    }
    if (thread->cpu != NULL) {
        if (thread->intent != TW_STATE_UNKNOWN) { /* woken before it could leave its CPU */
            enter(kernel, thread, call->time, thread->intent, thread->intent_site, 0);
            enter(kernel, thread, call->time, TW_STATE_READY, 0, waker_of(thread, call));
            enter(kernel, thread, call->time, TW_STATE_RUNNING, 0, 0);
            tw__thread_go_on(kernel, thread, call->time);
        }
    } else if (is_waiting(thread->state)) {
        enter(kernel, thread, call->time, TW_STATE_READY, 0, waker_of(thread, call));
    } else if (thread->state == TW_STATE_UNKNOWN && !thread->seems_woken && !follows_priority) {
        thread->seems_woken = true;
        thread->woken_at = call->time;
        thread->waker = waker_of(thread, call);
        kernel->just_readied = thread;
    }
}

void tw__thread_forget(struct tw_kernel *kernel, struct tw_kernel_thread *thread)
{
    settle(kernel, thread, kernel->sees_ready && kernel->sees_blocking);
    thread->state = thread->intent = TW_STATE_UNKNOWN;
    thread->intent_site = 0;
    thread->cpu = NULL;
    thread->wait.object = NULL;
    thread->requested = 0;
    thread->ends_job = thread->is_resumed = thread->has_base = false;
    thread->priority.is_shown = thread->headroom.is_shown = false;
}

/* ---- Priorities and stacks ---- */

static void measure(struct tw_kernel *kernel, struct tw_kernel_thread *thread, struct tw_meter *meter,
                    uint64_t time, int64_t value)
{
    bool is_priority = meter == &thread->priority;
    if (tw__meter_shows(meter, value)) {
        return;
    }
    if (meter->track == 0) {
        name_part(kernel, thread, &meter->track, is_priority ? TW_AS_PRIORITY : TW_AS_STACK_HEADROOM);
    }
    thread->measured_at = MAX(thread->measured_at, time);
    tw__meter_put(kernel, meter, thread->measured_at, value, is_priority ? 0 : thread->stack_size);
}

static void set_priority(struct tw_kernel *kernel, struct tw_kernel_thread *thread,
                         const struct tw_call *call)
{
    int32_t priority = (int32_t)call->value;

    /* Zephyr reports inheritance as an ordinary change, made by the thread that is about to wait. */
    struct tw_wait *wait = call->thread != NULL ? &call->thread->wait : NULL;
    bool is_lent = call->operation == TW_CALL_INHERIT ||
                   (wait != NULL && wait->object != NULL && wait->holder == thread->track);

    /* A loan by a thread that is about to wait proves the inversion, though no priority may be known. */
    if (is_lent && wait != NULL && wait->object != NULL && !wait->is_inverted &&
        call->thread->intent == TW_STATE_CONTENDING && call->operation != TW_CALL_DISINHERIT) {
        wait->holder = thread->track;
        wait->is_inverted = true;
    }
    bool is_set = call->operation == TW_CALL_CREATE || call->operation == TW_CALL_PRIORITY;
    bool is_lower = kernel->setup.low_is_urgent ? priority > thread->base : priority < thread->base;
    if (!is_lent && (is_set || is_lower || !thread->has_base)) {
        thread->base = priority;
        thread->has_base = true;
    }
    if (call->outcome != TW_OUTCOME_BEGINS) { /* else it keeps an inherited one for now */
        measure(kernel, thread, &thread->priority, call->time, priority);
    }
}

/* ---- Calls ---- */

static void call_of_self(struct tw_kernel *kernel, struct tw_kernel_thread *thread,
                         const struct tw_call *call)
{
    bool stops = call->outcome == TW_OUTCOME_BLOCKS;
    if (call->operation == TW_CALL_SLEEP && call->outcome != TW_OUTCOME_FAILED) {
        tw__thread_intend(kernel, thread, call->time, TW_STATE_SLEEPING, 0);
    } else if (call->operation == TW_CALL_END_JOB) {
        thread->ends_job = call->outcome == TW_OUTCOME_BEGINS;
        if (!thread->ends_job && thread->cpu != NULL) {
            learn(kernel, &kernel->sees_blocking);
            enter(kernel, thread, call->time, TW_STATE_NEXT_JOB, 0, 0);
        }
    } else if (stops) {
        tw__thread_intend(kernel, thread, call->time, TW_STATE_BLOCKED, 0);
    } else {
        tw__thread_go_on(kernel, thread, call->time);
    }
}

void tw__thread_call(struct tw_kernel *kernel, const struct tw_call *call)
{
    const struct tw_kernel_thread *readied = g_steal_pointer(&kernel->just_readied);
    const struct tw_kernel_thread *prioritised = g_steal_pointer(&kernel->just_prioritised);
    enum tw_kernel_operation operation = call->operation;
    if (operation == TW_CALL_SLEEP || operation == TW_CALL_END_JOB || operation == TW_CALL_WAIT ||
        operation == TW_CALL_YIELD) {
        if (call->thread != NULL) {
            call_of_self(kernel, call->thread, call);
        }
        return;
    }
    struct tw_kernel_thread *thread = tw__kernel_thread_at(kernel, call->handle);
    if (thread == NULL || call->outcome == TW_OUTCOME_FAILED) {
        return;
    }

    switch (operation) {
    case TW_CALL_READY:
        make_ready(kernel, thread, call, prioritised == thread);
        break;
    case TW_CALL_PEND:
        pend(kernel, thread, call->time);
        break;
    case TW_CALL_SUSPEND:
        if (thread->intent != TW_STATE_SLEEPING) { /* Zephyr sleeps by suspending itself */
            tw__thread_intend(kernel, thread, call->time, TW_STATE_SUSPENDED, 0);
        }
        break;
    case TW_CALL_RESUME:
        thread->is_resumed = true;
        break;
    case TW_CALL_DELETE:
        tw__wait_end(thread);
        tw__object_end_notification(kernel, call->handle, call->time);
        thread->has_ended = true;
        if (thread->cpu == NULL && thread->state_track != 0) {
            enter(kernel, thread, call->time, TW_STATE_UNKNOWN, 0, 0);
        }
        break;
    case TW_CALL_INHERIT:
    case TW_CALL_DISINHERIT:
    case TW_CALL_PRIORITY:
        /* FreeRTOS moves a ready thread to another list, before or after it reports the change. */
        thread->seems_woken &= operation != TW_CALL_INHERIT || readied != thread;
        kernel->just_prioritised = thread;
        __attribute__((fallthrough));
    case TW_CALL_CREATE:
    case TW_CALL_LEVEL:
        if (call->has_value) {
            set_priority(kernel, thread, call);
        }
        break;
    case TW_CALL_STACK_SIZE:
        thread->stack_size = call->value;
        break;
    case TW_CALL_STACK_FREE:
        if (call->has_value) {
            measure(kernel, thread, &thread->headroom, call->time, (int64_t)MIN(call->value, INT64_MAX));
        }
        break;
    case TW_CALL_IDLE:
        tw_kernel_set_idle(kernel, thread->track);
        break;
    default:
        break;
    }
}
