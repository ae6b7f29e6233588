/* The lives of threads, and why they leave their CPUs. */
#include "port.h"

/* Some stand in for a message, or for the code that boots a CPU. They are only a `base`. */
static bool is_dummy(const struct k_thread *thread)
{
    return thread == NULL || (thread->base.thread_state & _THREAD_DUMMY) != 0;
}

/* An empty name would say that the thread has ended. Without any, the host takes its variable's. */
static void name(struct k_thread *thread, const char *if_empty)
{
#ifdef CONFIG_THREAD_NAME
    const char *text = thread->name[0] != '\0' ? thread->name : if_empty;
    if (text != NULL) {
        tw_thread_name(TW__WORD(thread), text);
    }
#else
    ARG_UNUSED(thread);
    ARG_UNUSED(if_empty);
#endif
}

void tw__zephyr_thread_created(struct k_thread *thread)
{
    name(thread, NULL);
    TW__DONE_WITH(THREAD, CREATE, thread, (int32_t)thread->base.prio);
    tw__roster_add(thread);
}

void tw__zephyr_thread_named(struct k_thread *thread)
{
    name(thread, "unnamed");
}

void tw__zephyr_thread_ended(struct k_thread *thread)
{
    tw__roster_remove(thread);
    TW__DONE(THREAD, DELETE, thread);
    tw_thread_name(TW__WORD(thread), NULL);
}

void tw__zephyr_thread_pends(struct k_thread *thread)
{
    if (!is_dummy(thread)) {
        TW__DONE(THREAD, PEND, thread);
    }
}

void tw__zephyr_thread_suspends(struct k_thread *thread)
{
    if (thread != _current && (thread->base.thread_state & _THREAD_DEAD) == 0) {
        TW__DONE(THREAD, SUSPEND, thread);
    }
}

static bool is_asleep(const struct k_thread *thread)
{
#ifdef _THREAD_SLEEPING
    return (thread->base.thread_state & _THREAD_SLEEPING) != 0;
#else /* a sleep is a suspension with a timeout */
    return (thread->base.thread_state & _THREAD_SUSPENDED) != 0 &&
           sys_dnode_is_linked(&thread->base.timeout.node);
#endif
}

/* The hooks of k_sleep() and k_thread_suspend() run before the scheduler is locked, so a thread that is
 * preempted just after them would seem to have stopped. Its state as it leaves the CPU is sure. */
void tw__zephyr_switched_out(void)
{
    const struct k_thread *thread = _current;
    if (is_dummy(thread) || (thread->base.thread_state & _THREAD_DEAD) != 0) {
        return;
    }
    if ((thread->base.thread_state & _THREAD_SUSPENDED) != 0 && !is_asleep(thread)) {
        TW_KERNEL_EVENT1(TW_KERNEL_CODE(THREAD, SUSPEND, DONE), thread);
    } else if (is_asleep(thread)) {
        TW_KERNEL_EVENT0(TW_KERNEL_CODE(THREAD, SLEEP, DONE));
    }
}

void tw__zephyr_switched_in(void)
{
    tw_thread_switch(TW__WORD(_current));
}
