/* The way to the kernel model. It starts with the first event that only a kernel has, so a stream of nothing
 * but switches and zones does not pay for it. */
#include "decode/zephyr/run.h"

#define K TW_KERNEL_CODE

/* An object's class comes from its event's prefix. A call that wakes a thread is taken at its entry where
 * that is possible, since the woken thread may run before its exit. */
static const struct meaning {
    const char *suffix, *value;
    enum tw_kernel_operation operation;
    enum tw_kernel_outcome outcome;
} calls[] = {
    {"_take_blocking", NULL, TW_CALL_GET, TW_OUTCOME_BLOCKS},
    {"_take_exit", NULL, TW_CALL_GET, TW_OUTCOME_DONE},
    {"_give_enter", NULL, TW_CALL_PUT, TW_OUTCOME_DONE},
    {"_lock_blocking", NULL, TW_CALL_GET, TW_OUTCOME_BLOCKS},
    {"_lock_exit", NULL, TW_CALL_GET, TW_OUTCOME_DONE},
    {"_unlock_enter", NULL, TW_CALL_PUT, TW_OUTCOME_DONE},
    {"_get_blocking", NULL, TW_CALL_GET, TW_OUTCOME_BLOCKS},
    {"_get_exit", NULL, TW_CALL_GET, TW_OUTCOME_DONE},
    {"_pop_blocking", NULL, TW_CALL_GET, TW_OUTCOME_BLOCKS},
    {"_pop_exit", NULL, TW_CALL_GET, TW_OUTCOME_DONE},
    {"_push_exit", NULL, TW_CALL_PUT, TW_OUTCOME_DONE},
    {"_read_blocking", NULL, TW_CALL_GET, TW_OUTCOME_BLOCKS},
    {"_read_exit", NULL, TW_CALL_GET, TW_OUTCOME_DONE},
    {"_write_blocking", NULL, TW_CALL_PUT, TW_OUTCOME_BLOCKS},
    {"_write_exit", NULL, TW_CALL_PUT, TW_OUTCOME_DONE},
    {"_put_blocking", NULL, TW_CALL_PUT, TW_OUTCOME_BLOCKS},
    {"msgq_put_exit", NULL, TW_CALL_PUT, TW_OUTCOME_DONE},
    {"_message_put_exit", NULL, TW_CALL_PUT, TW_OUTCOME_DONE},
    {"_put_front_blocking", NULL, TW_CALL_PUT_FRONT, TW_OUTCOME_BLOCKS},
    {"_put_front_exit", NULL, TW_CALL_PUT_FRONT, TW_OUTCOME_DONE},
    {"queue_append_enter", NULL, TW_CALL_PUT, TW_OUTCOME_DONE},
    {"queue_prepend_enter", NULL, TW_CALL_PUT_FRONT, TW_OUTCOME_DONE},
    {"_peek", NULL, TW_CALL_PEEK, TW_OUTCOME_DONE},
    {"_purge", NULL, TW_CALL_RESET, TW_OUTCOME_DONE},
    {"_reset", NULL, TW_CALL_RESET, TW_OUTCOME_DONE},
    {"_init", NULL, TW_CALL_CREATE, TW_OUTCOME_DONE},
    {"_alloc_init_exit", NULL, TW_CALL_CREATE, TW_OUTCOME_DONE},
    {"_cleanup_exit", NULL, TW_CALL_DELETE, TW_OUTCOME_DONE},
    {"slab_alloc_blocking", NULL, TW_CALL_GET, TW_OUTCOME_BLOCKS},
    {"slab_alloc_exit", NULL, TW_CALL_GET, TW_OUTCOME_DONE},
    {"slab_free_enter", NULL, TW_CALL_PUT, TW_OUTCOME_DONE},
    {"condvar_signal_enter", NULL, TW_CALL_SIGNAL, TW_OUTCOME_DONE},
    {"condvar_broadcast_enter", NULL, TW_CALL_BROADCAST, TW_OUTCOME_DONE},
    {"condvar_wait_enter", NULL, TW_CALL_WAIT, TW_OUTCOME_BLOCKS},
    {"_wait_blocking", NULL, TW_CALL_WAIT, TW_OUTCOME_BLOCKS},
    {"_wait_exit", NULL, TW_CALL_WAIT, TW_OUTCOME_DONE},
    {"event_post_enter", "events", TW_CALL_SET, TW_OUTCOME_DONE},
    {"signal_raise", NULL, TW_CALL_PUT, TW_OUTCOME_DONE},
    {"timer_start", "duration", TW_CALL_START, TW_OUTCOME_DONE},
    {"timer_stop", NULL, TW_CALL_STOP, TW_OUTCOME_DONE},
    {"timer_expiry_enter", NULL, TW_CALL_RUN, TW_OUTCOME_BEGINS},
    {"timer_expiry_exit", NULL, TW_CALL_RUN, TW_OUTCOME_DONE},
    {"_status_sync_blocking", NULL, TW_CALL_WAIT, TW_OUTCOME_BLOCKS},
    {"_status_sync_exit", NULL, TW_CALL_WAIT, TW_OUTCOME_DONE},
    {"work_submit_to_queue_enter", "queue_id", TW_CALL_SUBMIT, TW_OUTCOME_DONE},
    {"schedule_for_queue_enter", "delay", TW_CALL_SCHEDULE, TW_OUTCOME_DONE},
    {"work_flush_blocking", NULL, TW_CALL_WAIT, TW_OUTCOME_BLOCKS},
    {"work_flush_exit", NULL, TW_CALL_WAIT, TW_OUTCOME_DONE},
    {"work_flush_delayable_exit", NULL, TW_CALL_WAIT, TW_OUTCOME_DONE},
    {"_cancel_sync_blocking", NULL, TW_CALL_CANCEL, TW_OUTCOME_BLOCKS},
    {"_cancel_sync_exit", NULL, TW_CALL_CANCEL, TW_OUTCOME_DONE},
    {"_cancel_exit", NULL, TW_CALL_CANCEL, TW_OUTCOME_DONE},
    {"_cancel_delayable_exit", NULL, TW_CALL_CANCEL, TW_OUTCOME_DONE},
    {"_cancel_delayable_sync_exit", NULL, TW_CALL_CANCEL, TW_OUTCOME_DONE},
    {"work_queue_start_exit", NULL, TW_CALL_START, TW_OUTCOME_DONE},
    {"work_queue_stop_blocking", NULL, TW_CALL_STOP, TW_OUTCOME_BLOCKS},
    {"work_queue_stop_exit", NULL, TW_CALL_STOP, TW_OUTCOME_DONE},
    {"work_queue_drain_exit", NULL, TW_CALL_WAIT, TW_OUTCOME_DONE},
};

static const struct {
    const char *name, *value;
    uint32_t code;
} others[] = {
    {"thread_sched_ready", NULL, K(THREAD, READY, DONE)},
    {"thread_ready", NULL, K(THREAD, READY, DONE)},
    {"thread_sched_pend", NULL, K(THREAD, PEND, DONE)},
    {"thread_pending", NULL, K(THREAD, PEND, DONE)},
    {"thread_sched_suspend", NULL, K(THREAD, SUSPEND, DONE)},
    {"thread_suspend", NULL, K(THREAD, SUSPEND, DONE)},
    {"thread_resume", NULL, K(THREAD, RESUME, DONE)},
    {"thread_wakeup", NULL, K(THREAD, RESUME, DONE)},
    {"thread_sched_priority_set", "prio", K(THREAD, PRIORITY, DONE)},
    {"thread_priority_set", "prio", K(THREAD, PRIORITY, DONE)},
    {"k_sleep_enter", "timeout", K(THREAD, SLEEP, DONE)},
    {"k_sleep_exit", NULL, K(THREAD, SLEEP, FAILED)},
    {"thread_usleep_enter", "us", K(THREAD, SLEEP, DONE)},
    {"thread_usleep_exit", NULL, K(THREAD, SLEEP, FAILED)},
    {"thread_sched_lock", NULL, K(CPU, LOCK_SCHEDULER, BEGINS)},
    {"thread_sched_unlock", NULL, K(CPU, LOCK_SCHEDULER, DONE)},
};

static void take_rule(struct tw_rule *rule, uint32_t code, const char *value)
{
    rule->kernel_code = code;
    rule->shown_as = rule->action;
    rule->action = TW_DO_KERNEL;
    if (value != NULL) {
        tw_rule_give_role(rule, TW_ROLE_USED, value);
    }
}

void tw_kernel_find_rule(struct tw_rule *rule)
{
    const char *name = rule->cls->name;
    for (size_t i = 0; rule->object_group != 0 && i < G_N_ELEMENTS(calls); i++) {
        const struct meaning *row = &calls[i];
        if (g_str_has_suffix(name, row->suffix)) {
            take_rule(rule, TW_KERNEL_CODE_OF(rule->object_class, row->operation, row->outcome), row->value);
            if (row->outcome == TW_OUTCOME_DONE && rule->object_class != TW_CLASS_EVENT) {
                tw_rule_give_role(rule, TW_ROLE_REST, "ret");
            }
            return;
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        bool needs_thread = TW_KERNEL_CLASS(others[i].code) == TW_CLASS_THREAD &&
                            TW_KERNEL_OPERATION(others[i].code) != TW_CALL_SLEEP;
        if (g_str_equal(name, others[i].name) && (rule->action == TW_DO_THREAD || !needs_thread)) {
            take_rule(rule, others[i].code, others[i].value);
        }
    }
}

static tw_id thread_at(void *context, uint64_t handle)
{
    struct tw_mapped_run *run = context;
    return tw_thread_lane(run, tw_thread_at(run, handle), TW_LANE_OWN)->track;
}

static const char *symbol_at(void *context, uint64_t address)
{
    return tw_build_variable(((struct tw_mapped_run *)context)->firmware->build, address);
}

static void start(struct tw_mapped_run *run)
{
    run->kernel = tw_kernel_new(&(struct tw_kernel_setup){
        .batch = &run->batch,
        .ticks_per_second = TW_CTF_TICKS_PER_SECOND,
        .low_is_urgent = true,
        .context = run,
        .thread = thread_at,
        .symbol = symbol_at,
    });
    struct tw_thread *thread;
    TW_EACH_KNOWN(thread, &run->threads)
    {
        if (thread->lanes[TW_LANE_OWN].track != 0) {
            tw__thread_name_lane(run, thread, TW_LANE_OWN);
        }
    }
}

static void meet_scheduler(struct tw_mapped_run *run)
{
    run->has_scheduler = true;
    struct tw_thread *thread;
    TW_EACH_KNOWN(thread, &run->threads)
    {
        if (thread->cpu != NULL) {
            tw_kernel_switch(run->kernel, thread->cpu->lane.time, tw_cpu_number(thread->cpu),
                             thread->lanes[TW_LANE_OWN].track);
        }
    }
}

void tw_kernel_tell(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    const struct tw_rule *rule = fields->rule;
    bool is_scheduling =
        rule->kernel_code == K(THREAD, READY, DONE) || rule->kernel_code == K(THREAD, PEND, DONE);
    if (!run->has_scheduler && !is_scheduling && TW_KERNEL_OPERATION(rule->kernel_code) == TW_CALL_SLEEP) {
        return;
    }
    if (run->kernel == NULL) {
        start(run);
    }
    if (is_scheduling && !run->has_scheduler) {
        meet_scheduler(run);
    }
    const struct tw_lane *caller = tw_cpus_caller(run, fields);
    struct tw_kernel_event event = {
        .time = fields->event->time,
        .code = rule->kernel_code,
        .cpu = (uint32_t)MIN(tw_field(fields, TW_ROLE_CPU), TW_KERNEL_MAX_CPUS),
        .caller = caller != NULL ? caller->track : 0,
        .word_count = 1 + tw_rule_has(rule, TW_ROLE_USED),
        .words = {tw_field(fields, rule->object_group != 0 ? TW_ROLE_ID : TW_ROLE_THREAD),
                  tw_field(fields, TW_ROLE_USED)},
    };

    /* Errors are small negative numbers. A queue's get returns an item instead, or none. */
    int32_t result = (int32_t)tw_field(fields, TW_ROLE_REST);
    bool returns_item = rule->kernel_code == K(FIFO, GET, DONE) && tw_rule_has(rule, TW_ROLE_REST);
    if (returns_item ? result == 0 : result < 0 && result > INT16_MIN) {
        event.code += TW_KERNEL_CODE_OF(0, 0, TW_OUTCOME_FAILED);
    }
    bool only_yields = event.code == K(THREAD, SLEEP, DONE) && event.word_count == 2 && event.words[1] == 0;
    if (!only_yields && !(run->cpus_unnumbered && TW_KERNEL_CLASS(event.code) == TW_CLASS_CPU)) {
        tw_kernel_event(run->kernel, &event);
    }
}
