/* The model's life, the way in for events, and the states of CPUs. */
#include "decode/kernel/model.h"

struct tw_kernel *tw_kernel_new(const struct tw_kernel_setup *setup)
{
    struct tw_kernel *kernel = g_new0(struct tw_kernel, 1);
    kernel->setup = *setup;
    kernel->setup.ticks_per_second = MAX(setup->ticks_per_second, 1);
    kernel->batch = setup->batch;
    tw_known_init(&kernel->threads, tw__thread_free);
    tw_known_init(&kernel->objects, tw__object_free);
    tw__intervals_init(kernel);
    return kernel;
}

void tw_kernel_free(struct tw_kernel *kernel)
{
    if (kernel == NULL) {
        return;
    }
    tw_known_clear(&kernel->threads);
    tw_known_clear(&kernel->objects);
    tw_known_clear(&kernel->intervals);
    tw_known_clear(&kernel->machines);
    for (uint32_t i = 0; i < kernel->cpu_count; i++) {
        g_free(kernel->cpus[i]);
    }
    for (unsigned i = 0; i < TW_CALL_COUNT; i++) {
        g_free(kernel->call_sites[i]);
    }
    g_free(kernel);
}

void tw_kernel_set_low_is_urgent(struct tw_kernel *kernel, bool low_is_urgent)
{
    kernel->setup.low_is_urgent = low_is_urgent;
}

void tw_kernel_break(struct tw_kernel *kernel)
{
    for (struct tw_kernel_thread *thread; (thread = kernel->listed_threads) != NULL;
         thread->is_listed = false) {
        kernel->listed_threads = thread->next_listed;
        tw__thread_forget(kernel, thread);
    }
    for (struct tw_object *object; (object = kernel->listed_objects) != NULL; object->is_listed = false) {
        kernel->listed_objects = object->next_listed;
        tw__object_forget(object);
        object->is_name_stale = true;
        object->is_used_since_break = false;
    }
    for (uint32_t i = 0; i < kernel->cpu_count; i++) {
        struct tw_kernel_cpu *cpu = kernel->cpus[i];
        *cpu = (struct tw_kernel_cpu){.state_track = cpu->state_track, .time = cpu->time};
    }
    tw__intervals_forget(kernel);
    kernel->just_readied = kernel->just_prioritised = NULL;
    kernel->setup.is_from_start = false;
    tw_batch_flush(kernel->batch);
}

void tw_kernel_lose(struct tw_kernel *kernel, uint64_t time)
{
    struct tw_kernel_thread *thread;
    TW_EACH_KNOWN(thread, &kernel->threads)
    {
        tw__thread_forget(kernel, thread);
        if (thread->state_track != 0) {
            thread->time = MAX(thread->time, time);
            tw__kernel_put(kernel, thread->state_track, thread->time, TW_EVENT_CUT, 0);
        }
    }
    struct tw_object *object;
    TW_EACH_KNOWN(object, &kernel->objects)
    {
        object->time = MAX(object->time, time);
        tw__object_cut_hold(kernel, object);
    }
    tw_kernel_break(kernel);
}

bool tw_kernel_is_idle_name(const char *name, const char *idle)
{
    const char *number = g_str_has_prefix(name, idle) ? name + strlen(idle) : NULL;
    return number != NULL && number[strspn(number, " 0123456789")] == '\0';
}

bool tw_kernel_name_fits(const char *name, const char *whole)
{
    return g_str_has_suffix(name, "…") ? strncmp(name, whole, strlen(name) - strlen("…")) == 0
                                       : strcmp(name, whole) == 0;
}

char *tw_kernel_reuse_text(const char *name, const char *mistaken_for)
{
    return g_strdup_printf("after a gap, %s has the handle of %s; its events from before its name came are "
                           "on the earlier track",
                           name, mistaken_for);
}

struct tw_kernel_cpu *tw__kernel_add_cpu(struct tw_kernel *kernel, uint32_t number)
{
    if (number >= TW_KERNEL_MAX_CPUS) {
        return NULL;
    }
    while (kernel->cpu_count <= number) {
        kernel->cpus[kernel->cpu_count++] = g_new0(struct tw_kernel_cpu, 1);
    }
    return kernel->cpus[number];
}

static void call_cpu(struct tw_kernel *kernel, const struct tw_call *call, uint32_t number)
{
    struct tw_kernel_cpu *cpu = call->cpu;
    bool begins = call->outcome == TW_OUTCOME_BEGINS;
    if (call->operation == TW_CALL_IDLE) {
        cpu->is_idle = begins;
    } else if (call->operation == TW_CALL_TICKLESS) {
        cpu->is_tickless = begins;
    } else if (call->operation == TW_CALL_LOCK_SCHEDULER) {
        cpu->scheduler_locks = begins ? cpu->scheduler_locks + 1 : MAX(cpu->scheduler_locks, 1) - 1;
    } else {
        return;
    }

    tw_id site = 0;
    if (cpu->is_tickless || cpu->is_idle || cpu->scheduler_locks > 0) {
        struct tw_call shown = {
            .class = TW_CLASS_CPU,
            .operation = cpu->is_tickless ? TW_CALL_TICKLESS
                         : cpu->is_idle   ? TW_CALL_IDLE
                                          : TW_CALL_LOCK_SCHEDULER,
        };
        site = tw__kernel_call_site(kernel, &shown);
    }
    if (site == cpu->shown_site) {
        return;
    }
    if (cpu->state_track == 0) {
        g_autofree char *name = g_strdup_printf("CPU %u", number);
        struct tw_track track = {.kind = TW_TRACK_STATE, .handle = number, .role = TW_AS_CPU_STATE};
        tw__kernel_track(kernel, &cpu->state_track, track, name, ": state");
    }
    cpu->time = MAX(cpu->time, call->time);
    cpu->shown_site = site;
    tw__kernel_put(kernel, cpu->state_track, cpu->time, TW_EVENT_STATE, site);
}

/* FreeRTOS waits for a stream buffer by waiting for a notification, which would hide what it waits for. */
static bool is_inner_wait(const struct tw_call *call)
{
    if (call->class != TW_CLASS_NOTIFICATION || call->operation != TW_CALL_GET || call->thread == NULL) {
        return false;
    }
    const struct tw_object *awaited = call->thread->wait.object;
    return awaited != NULL &&
           (awaited->class == TW_CLASS_STREAM_BUFFER || awaited->class == TW_CLASS_MESSAGE_BUFFER);
}

void tw_kernel_event(struct tw_kernel *kernel, const struct tw_kernel_event *event)
{
    struct tw_call call = {
        .time = event->time,
        .class = TW_KERNEL_CLASS(event->code),
        .operation = TW_KERNEL_OPERATION(event->code),
        .outcome = TW_KERNEL_OUTCOME(event->code),
        .cpu = tw__kernel_cpu(kernel, event->cpu),
        .caller = event->caller,
        .thread = tw__kernel_thread(kernel, event->caller),
        .handle = event->word_count > 0 ? event->words[0] : 0,
        .value = event->word_count > 1 ? event->words[1] : 0,
        .has_value = event->word_count > 1,
    };
    if (call.class >= TW_CLASS_COUNT || call.operation >= TW_CALL_COUNT || call.cpu == NULL) {
        return;
    }
    bool is_isr = (event->code & TW_KERNEL_FROM_ISR) != 0 || call.operation == TW_CALL_TICK;
    if (is_isr || call.operation != TW_CALL_READY) {
        call.cpu->is_in_isr = is_isr;
    }
    if (call.cpu->is_in_isr && call.thread != NULL) {
        call.thread = NULL;
        call.caller = 0;
    }

    if (call.class == TW_CLASS_THREAD) {
        tw__thread_call(kernel, &call);
        return;
    }
    kernel->just_readied = kernel->just_prioritised = NULL;
    if (call.class == TW_CLASS_CPU) {
        call_cpu(kernel, &call, event->cpu);
    } else if (call.operation >= TW_CALL_ALLOCATE && call.operation <= TW_CALL_SYSTEM_FREE) {
        tw__heap_call(kernel, &call);
    } else if (!is_inner_wait(&call)) {
        tw__object_call(kernel, &call);
    }
}
