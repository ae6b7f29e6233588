#include "decode/simulated/machine.h"

#define STEP_NS 900 /* what a call costs */
#define SEED 1
#define INTERRUPT_URGENCY 1000

struct task {
    const struct tw_sim_task *is;
    tw_id track;
    uint32_t priority; /* with what it has inherited */
    const struct tw_sim_object *blocked_on;
    uint64_t due; /* of an interrupt: when it is raised next */

    struct tw_sim_job job;
    bool is_in_job;
    guint next_step;
    uint64_t started, work_left;
};

struct object {
    uint32_t level; /* a mutex's is 1 while it is free */
    struct task *holder;
};

struct tw_sim_machine {
    const struct tw_sim_product *product;
    struct tw_sim_scribe *scribe;
    struct tw_sim_state state;
    struct task *tasks, *tasks_end, *thread;
    struct object *objects;
};

static bool is_interrupt(const struct task *task)
{
    return task->is->period_us != 0;
}

/* ---- The kernel ---- */

static struct object *state_of(const struct tw_sim_machine *machine, const struct tw_sim_object *object)
{
    return &machine->objects[object - machine->product->objects];
}

static uint64_t handle_of(const struct tw_sim_machine *machine, const struct tw_sim_object *object)
{
    return 0x20000000 + 64 * (uint64_t)(object - machine->product->objects);
}

static void call(struct tw_sim_machine *machine, const struct task *caller,
                 const struct tw_sim_object *object, enum tw_kernel_operation operation,
                 enum tw_kernel_outcome outcome)
{
    bool has_level = outcome == TW_OUTCOME_DONE && object->class != TW_CLASS_MUTEX;
    tw__sim_call(machine->scribe, caller->track, TW_KERNEL_CODE_OF(object->class, operation, outcome),
                 handle_of(machine, object), has_level ? state_of(machine, object)->level : TW_SIM_NO_WORD);
}

/* False if the task now waits, and must try again. */
static bool get(struct tw_sim_machine *machine, struct task *task, const struct tw_sim_object *object)
{
    struct object *state = state_of(machine, object);
    if (state->level > 0) {
        state->level--;
        state->holder = object->class == TW_CLASS_MUTEX ? task : NULL;
        call(machine, task, object, TW_CALL_GET, TW_OUTCOME_DONE);
        return true;
    }
    call(machine, task, object, TW_CALL_GET, TW_OUTCOME_BLOCKS);
    task->blocked_on = object;
    if (state->holder != NULL && state->holder->priority < task->priority) {
        state->holder->priority = task->priority;
        tw__sim_call(machine->scribe, task->track, TW_KERNEL_CODE(THREAD, INHERIT, DONE),
                     state->holder->track, task->priority);
    }
    return false;
}

static void put(struct tw_sim_machine *machine, struct task *task, const struct tw_sim_object *object)
{
    struct object *state = state_of(machine, object);
    bool has_room = state->level < object->capacity;
    state->level += has_room;
    call(machine, task, object, TW_CALL_PUT, has_room ? TW_OUTCOME_DONE : TW_OUTCOME_FAILED);
    if (state->holder == task && task->priority != task->is->priority) {
        task->priority = task->is->priority;
        tw__sim_call(machine->scribe, task->track, TW_KERNEL_CODE(THREAD, DISINHERIT, DONE), task->track,
                     task->priority);
    }
    state->holder = NULL;
    for (struct task *waiter = machine->tasks; waiter < machine->tasks_end; waiter++) {
        if (waiter->blocked_on == object) {
            waiter->blocked_on = NULL;
            tw__sim_call(machine->scribe, task->track, TW_KERNEL_CODE(THREAD, READY, DONE), waiter->track,
                         TW_SIM_NO_WORD);
        }
    }
}

/* ---- Jobs ---- */

static void mark_interrupt(struct tw_sim_scribe *scribe, const struct task *task, enum tw_event_kind kind)
{
    tw__sim_event(scribe, kind, task->track, tw__sim_site(scribe, task->is->name, 0));
}

static void start_job(struct tw_sim_machine *machine, struct task *task)
{
    if (is_interrupt(task)) {
        task->due += (uint64_t)task->is->period_us * 1000;
        mark_interrupt(machine->scribe, task, TW_EVENT_IRQ_ENTER);
    } else if (!get(machine, task, task->is->waits_for)) {
        return;
    }
    task->is_in_job = true;
    task->started = machine->scribe->now;
    task->next_step = 0;
    task->job.number++;
    g_array_set_size(task->job.steps, 0);
    task->is->plan(&task->job);
}

/* False if the step must be taken again. */
static bool take_step(struct tw_sim_machine *machine, struct task *task, const struct tw_sim_step *step)
{
    struct tw_sim_scribe *scribe = machine->scribe;
    tw_id site = step->name != NULL ? tw__sim_site(scribe, step->name, step->level) : 0;
    double taken_us = (double)(scribe->now - task->started) / 1000;
    switch (step->action) {
    case TW_SIM_WORK:
        task->work_left = (uint64_t)(step->value * g_rand_double_range(machine->state.random, 900, 1100));
        break;
    case TW_SIM_BEGIN:
    case TW_SIM_END:
        tw__sim_event(scribe, site != 0 ? TW_EVENT_ZONE_BEGIN : TW_EVENT_ZONE_END, task->track, site);
        break;
    case TW_SIM_PUT:
        put(machine, task, step->object);
        break;
    case TW_SIM_GET:
        return get(machine, task, step->object);
    case TW_SIM_COUNT:
        tw__sim_value(scribe, TW_EVENT_COUNTER, tw__sim_track(scribe, TW_TRACK_COUNTER, step->name), site,
                      step->value);
        break;
    case TW_SIM_FRAME:
        tw__sim_event(scribe, TW_EVENT_FRAME, tw__sim_track(scribe, TW_TRACK_FRAMES, step->name), site);
        break;
    case TW_SIM_LOG:
        tw__sim_value(scribe, TW_EVENT_MESSAGE, task->track, site, step->value);
        break;
    case TW_SIM_DEADLINE:
        if (taken_us > step->value) {
            tw__sim_value(scribe, TW_EVENT_MESSAGE, task->track, site, taken_us);
        }
        break;
    }
    return true;
}

static void go_on(struct tw_sim_machine *machine, struct task *task)
{
    task->work_left = STEP_NS;
    if (task->is->plan == NULL) {
        task->work_left = UINT64_MAX;
    } else if (!task->is_in_job) {
        start_job(machine, task);
    } else if (task->next_step < task->job.steps->len) {
        task->next_step +=
            take_step(machine, task, &g_array_index(task->job.steps, struct tw_sim_step, task->next_step));
    } else {
        task->is_in_job = false;
        task->work_left = 0;
        if (is_interrupt(task)) {
            mark_interrupt(machine->scribe, task, TW_EVENT_IRQ_EXIT);
        }
    }
}

/* ---- The CPU ---- */

/* 0 if it cannot run. */
static uint32_t urgency(const struct task *task, uint64_t now)
{
    if (is_interrupt(task)) {
        return task->is_in_job || task->due <= now ? INTERRUPT_URGENCY + task->priority : 0;
    }
    return task->blocked_on == NULL ? task->priority + 1 : 0;
}

void tw__sim_machine_run(struct tw_sim_machine *machine, uint64_t until)
{
    struct tw_sim_scribe *scribe = machine->scribe;
    while (scribe->now < until) {
        struct task *first = machine->tasks;
        uint64_t undisturbed = until - scribe->now;
        for (struct task *task = machine->tasks; task < machine->tasks_end; task++) {
            first = urgency(task, scribe->now) > urgency(first, scribe->now) ? task : first;
            if (task->due > scribe->now) {
                undisturbed = MIN(undisturbed, task->due - scribe->now);
            }
        }
        if (!is_interrupt(first) && first != machine->thread) {
            machine->thread = first;
            first->work_left = MAX(first->work_left, STEP_NS);
            tw__sim_switch(scribe, first->track);
        }
        if (first->work_left == 0) {
            go_on(machine, first);
        } else {
            uint64_t worked = MIN(first->work_left, undisturbed);
            first->work_left -= worked;
            scribe->now += worked;
        }
    }
}

static void create_task(struct tw_sim_machine *machine, struct task *task, const struct tw_sim_task *is)
{
    *task = (struct task){
        .is = is,
        .track = tw__sim_track(machine->scribe, is->period_us != 0 ? TW_TRACK_INTERRUPT : TW_TRACK_THREAD,
                               is->name),
        .priority = is->priority,
        .due = (uint64_t)is->period_us * 100, /* the first comes early, so that each is soon seen */
        .job = {.state = &machine->state, .steps = g_array_new(FALSE, FALSE, sizeof(struct tw_sim_step))},
    };
    if (!is_interrupt(task)) {
        tw__sim_call(machine->scribe, 0, TW_KERNEL_CODE(THREAD, CREATE, DONE), task->track, is->priority);
        tw__sim_call(machine->scribe, 0, TW_KERNEL_CODE(THREAD, READY, DONE), task->track, TW_SIM_NO_WORD);
    }
    if (is->plan == NULL) {
        tw__sim_call(machine->scribe, 0, TW_KERNEL_CODE(THREAD, IDLE, DONE), task->track, TW_SIM_NO_WORD);
    }
}

struct tw_sim_machine *tw__sim_machine_new(const struct tw_sim_product *product, struct tw_sim_scribe *scribe)
{
    struct tw_sim_machine *machine = g_new(struct tw_sim_machine, 1);
    *machine = (struct tw_sim_machine){product, scribe, .state.random = g_rand_new_with_seed(SEED),
                                       .tasks = g_new(struct task, product->task_count),
                                       .objects = g_new0(struct object, product->object_count)};
    machine->tasks_end = machine->tasks + product->task_count;
    for (size_t i = 0; i < product->task_count; i++) {
        create_task(machine, &machine->tasks[i], &product->tasks[i]);
    }
    for (size_t i = 0; i < product->object_count; i++) {
        const struct tw_sim_object *object = &product->objects[i];
        machine->objects[i].level = object->class == TW_CLASS_MUTEX;
        tw__sim_call(scribe, 0, TW_KERNEL_CODE_OF(object->class, TW_CALL_CREATE, TW_OUTCOME_DONE),
                     handle_of(machine, object), object->capacity);
        tw_kernel_name_object(scribe->kernel, object->class, handle_of(machine, object), object->name);
    }
    return machine;
}

void tw__sim_machine_free(struct tw_sim_machine *machine)
{
    for (struct task *task = machine->tasks; task < machine->tasks_end; task++) {
        g_array_unref(task->job.steps);
    }
    g_rand_free(machine->state.random);
    g_free(machine->tasks);
    g_free(machine->objects);
    g_free(machine);
}
