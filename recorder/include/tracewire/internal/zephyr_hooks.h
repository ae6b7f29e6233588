/* Zephyr's tracing hooks. They expand inside the kernel's own functions, where its structs are complete; this
 * header is read long before that. Those with `...` have had different arguments in different versions.
 *
 * A call that gives is recorded as it begins, under the object's lock, since the thread that it wakes may run
 * before it returns. A call that takes is recorded as it ends. */
#ifndef TRACEWIRE_INTERNAL_ZEPHYR_HOOKS_H
#define TRACEWIRE_INTERNAL_ZEPHYR_HOOKS_H
#ifndef _ASMLANGUAGE

#include <stdbool.h>
#include <stdint.h>

#include "kernel_codes.h"

#ifdef __cplusplus
extern "C" {
#endif

struct k_queue;
struct k_thread;
struct k_work;

extern struct k_timer tw__zephyr_clock_timer; /* the port's own, which is not shown */

void tw__zephyr_event1(uint32_t code, const void *object);
void tw__zephyr_event2(uint32_t code, const void *object, uint32_t value);
void tw__zephyr_thread_created(struct k_thread *thread);
void tw__zephyr_thread_named(struct k_thread *thread);
void tw__zephyr_thread_ended(struct k_thread *thread);
void tw__zephyr_thread_pends(struct k_thread *thread);
void tw__zephyr_thread_suspends(struct k_thread *thread);
void tw__zephyr_switched_out(void);
void tw__zephyr_switched_in(void);
void tw__zephyr_queue_locked(uint32_t code, struct k_queue *queue, uint32_t added);
void tw__zephyr_queue(uint32_t code, struct k_queue *queue);
void tw__zephyr_run_work(void (*function)(struct k_work *), struct k_work *work);

#ifdef __cplusplus
}
#endif

#define TW__DONE(class_, operation, object) \
    tw__zephyr_event1(TW_KERNEL_CODE_OF(TW_CLASS_##class_, TW_CALL_##operation, TW_OUTCOME_DONE), object)
#define TW__DONE_WITH(class_, operation, object, value)                                                   \
    tw__zephyr_event2(TW_KERNEL_CODE_OF(TW_CLASS_##class_, TW_CALL_##operation, TW_OUTCOME_DONE), object, \
                      (uint32_t)(uintptr_t)(value))
#define TW__FAILED_IF(condition, class_, operation, object)                                                  \
    ((condition) ? tw__zephyr_event1(                                                                        \
                       TW_KERNEL_CODE_OF(TW_CLASS_##class_, TW_CALL_##operation, TW_OUTCOME_FAILED), object) \
                 : (void)0)
#define TW__BLOCKS(class_, operation, object) \
    tw__zephyr_event1(TW_KERNEL_CODE_OF(TW_CLASS_##class_, TW_CALL_##operation, TW_OUTCOME_BLOCKS), object)
#define TW__BLOCKS_UNLESS(condition, timeout, class_, operation, object)                                   \
    ((condition) || K_TIMEOUT_EQ(timeout, K_NO_WAIT)                                                       \
         ? (void)0                                                                                         \
         : tw__zephyr_event1(TW_KERNEL_CODE_OF(TW_CLASS_##class_, TW_CALL_##operation, TW_OUTCOME_BLOCKS), \
                             object))
#define TW__HAS_WAITER(object) (z_waitq_head(&(object)->wait_q) != NULL)
#define TW__SECOND(a, b, ...) b
#define TW__LAST(...) TW__SECOND(__VA_ARGS__, __VA_ARGS__, 0) /* of one or two */

/* The object's lock may have been released, and a level that an interrupt has changed since must not follow
 * that interrupt's own. */
#define TW__ENDS(succeeded, class_, operation, object, level) \
    TW__ENDS_OF(succeeded, TW_CLASS_##class_, TW_CALL_##operation, object, level)
#define TW__ENDS_OF(succeeded, class_, operation, object, level)                                    \
    do {                                                                                            \
        unsigned int tw__key = arch_irq_lock();                                                     \
        tw__zephyr_event2(TW__DONE_IF_OF(succeeded, class_, operation), object, (uint32_t)(level)); \
        arch_irq_unlock(tw__key);                                                                   \
    } while (0)

/* ---- Threads ---- */

#undef sys_port_trace_k_thread_create
#undef sys_port_trace_k_thread_name_set
#undef sys_port_trace_k_thread_sched_abort
#undef sys_port_trace_k_thread_switched_out
#undef sys_port_trace_k_thread_switched_in
#undef sys_port_trace_k_thread_sched_pend
#undef sys_port_trace_k_thread_suspend_enter
#undef sys_port_trace_k_thread_resume_enter
#undef sys_port_trace_k_thread_wakeup
#undef sys_port_trace_k_thread_sched_priority_set
#define sys_port_trace_k_thread_create(thread) tw__zephyr_thread_created(thread)
#define sys_port_trace_k_thread_name_set(thread, result) tw__zephyr_thread_named(thread)
#define sys_port_trace_k_thread_sched_abort(thread) tw__zephyr_thread_ended(thread)
#define sys_port_trace_k_thread_switched_out() tw__zephyr_switched_out()
#define sys_port_trace_k_thread_switched_in() tw__zephyr_switched_in()
#define sys_port_trace_k_thread_sched_pend(thread) tw__zephyr_thread_pends(thread)
#define sys_port_trace_k_thread_suspend_enter(thread) tw__zephyr_thread_suspends(thread)
#define sys_port_trace_k_thread_resume_enter(thread) TW__DONE(THREAD, RESUME, thread)
#define sys_port_trace_k_thread_wakeup(thread) TW__DONE(THREAD, RESUME, thread)
#define sys_port_trace_k_thread_sched_priority_set(thread, priority) \
    TW__DONE_WITH(THREAD, PRIORITY, thread, priority)

#ifdef CONFIG_TRACEWIRE_READY
#undef sys_port_trace_k_thread_sched_ready
#define sys_port_trace_k_thread_sched_ready(thread) TW__DONE(THREAD, READY, thread)
#endif

/* ---- Heaps. recorder/os/zephyr/heaps.c sees the blocks, and these say how a wait for one goes. ---- */

#ifdef CONFIG_TRACEWIRE_HEAPS
#define TW__ALLOCATED(heap, block) TW__FAILED_IF((block) == NULL, HEAP, ALLOCATE, heap)

#undef sys_port_trace_k_heap_aligned_alloc_blocking
#undef sys_port_trace_k_heap_aligned_alloc_exit
#undef sys_port_trace_k_heap_realloc_exit
#define sys_port_trace_k_heap_aligned_alloc_blocking(heap, timeout) TW__BLOCKS(HEAP, ALLOCATE, heap)
#define sys_port_trace_k_heap_aligned_alloc_exit(heap, timeout, block) TW__ALLOCATED(heap, block)
#define sys_port_trace_k_heap_realloc_exit(heap, old, bytes, timeout, block) \
    TW__FAILED_IF((block) == NULL && (bytes) > 0, HEAP, ALLOCATE, heap)

/* In versions without this hook, each of these calls goes through k_heap_aligned_alloc(). */
#ifdef sys_port_trace_k_heap_alloc_helper_blocking
#undef sys_port_trace_k_heap_alloc_helper_blocking
#undef sys_port_trace_k_heap_alloc_exit
#undef sys_port_trace_k_heap_sys_k_malloc_exit
#undef sys_port_trace_k_heap_sys_k_aligned_alloc_exit
#undef sys_port_trace_k_heap_sys_k_realloc_exit
#define sys_port_trace_k_heap_alloc_helper_blocking(heap, timeout) TW__BLOCKS(HEAP, ALLOCATE, heap)
#define sys_port_trace_k_heap_alloc_exit(heap, timeout, block) TW__ALLOCATED(heap, block)
#define sys_port_trace_k_heap_sys_k_malloc_exit(heap, block) TW__ALLOCATED(heap, block)
#define sys_port_trace_k_heap_sys_k_aligned_alloc_exit(heap, block) TW__ALLOCATED(heap, block)
#define sys_port_trace_k_heap_sys_k_realloc_exit(heap, old, block) TW__ALLOCATED(heap, block)
#endif
#endif

#ifdef CONFIG_TRACEWIRE_OBJECTS

/* ---- Semaphores, mutexes, condition variables and events ---- */

#undef sys_port_trace_k_sem_init
#undef sys_port_trace_k_sem_give_enter
#undef sys_port_trace_k_sem_take_blocking
#undef sys_port_trace_k_sem_take_exit
#undef sys_port_trace_k_sem_reset
#define sys_port_trace_k_sem_init(sem, result)                             \
    ((result) == 0 ? (TW__DONE_WITH(SEMAPHORE, CREATE, sem, (sem)->limit), \
                      TW__DONE_WITH(SEMAPHORE, LEVEL, sem, (sem)->count))  \
                   : (void)0)
#define sys_port_trace_k_sem_give_enter(sem) \
    TW__DONE_WITH(SEMAPHORE, PUT, sem, (sem)->count + ((sem)->count < (sem)->limit && !TW__HAS_WAITER(sem)))
#define sys_port_trace_k_sem_take_blocking(sem, timeout) TW__BLOCKS(SEMAPHORE, GET, sem)
#define sys_port_trace_k_sem_take_exit(sem, timeout, result) \
    TW__ENDS((result) == 0, SEMAPHORE, GET, sem, (sem)->count)
#define sys_port_trace_k_sem_reset(sem) TW__DONE(SEMAPHORE, RESET, sem)

#undef sys_port_trace_k_mutex_init
#undef sys_port_trace_k_mutex_lock_blocking
#undef sys_port_trace_k_mutex_lock_exit
#undef sys_port_trace_k_mutex_unlock_enter
#define sys_port_trace_k_mutex_init(mutex, result) TW__DONE(RECURSIVE_MUTEX, CREATE, mutex)
#define sys_port_trace_k_mutex_lock_blocking(mutex, timeout) TW__BLOCKS(RECURSIVE_MUTEX, GET, mutex)
#define sys_port_trace_k_mutex_lock_exit(mutex, timeout, result) \
    tw__zephyr_event2(TW__DONE_IF((result) == 0, RECURSIVE_MUTEX, GET), mutex, (mutex)->lock_count)
#define sys_port_trace_k_mutex_unlock_enter(mutex)                                                    \
    ((mutex)->owner == _current ? TW__DONE_WITH(RECURSIVE_MUTEX, PUT, mutex, (mutex)->lock_count - 1) \
                                : TW__FAILED_IF(true, RECURSIVE_MUTEX, PUT, mutex))

#undef sys_port_trace_k_condvar_init
#undef sys_port_trace_k_condvar_signal_enter
#undef sys_port_trace_k_condvar_broadcast_enter
#undef sys_port_trace_k_condvar_wait_enter
#undef sys_port_trace_k_condvar_wait_exit
#define sys_port_trace_k_condvar_init(condvar, result) TW__DONE(CONDITION, CREATE, condvar)
#define sys_port_trace_k_condvar_signal_enter(condvar) TW__DONE(CONDITION, SIGNAL, condvar)
#define sys_port_trace_k_condvar_broadcast_enter(condvar) TW__DONE(CONDITION, BROADCAST, condvar)
#define sys_port_trace_k_condvar_wait_enter(condvar, ...) TW__BLOCKS(CONDITION, WAIT, condvar)
#define sys_port_trace_k_condvar_wait_exit(condvar, ...) \
    tw__zephyr_event1(TW__DONE_IF(TW__LAST(__VA_ARGS__) == 0, CONDITION, WAIT), condvar)

#define TW__BITS(operation, event, bits)                                                                     \
    ((bits) != 0 ? tw__zephyr_event2(                                                                        \
                       TW_KERNEL_CODE_OF(TW_CLASS_EVENT, TW_CALL_##operation, TW_OUTCOME_DONE), event, bits) \
                 : (void)0)

#undef sys_port_trace_k_event_init
#undef sys_port_trace_k_event_post_enter
#undef sys_port_trace_k_event_wait_blocking
#undef sys_port_trace_k_event_wait_exit
#define sys_port_trace_k_event_init(event) TW__DONE(EVENT, CREATE, event)
#define sys_port_trace_k_event_post_enter(event, bits, mask) \
    (TW__BITS(CLEAR, event, (event)->events & (mask) & ~(bits)), TW__BITS(SET, event, (bits) & (mask)))
#define sys_port_trace_k_event_wait_blocking(event, ...) TW__BLOCKS(EVENT, WAIT, event)
#define sys_port_trace_k_event_wait_exit(event, bits, found) \
    tw__zephyr_event2(TW__DONE_IF((found) != 0, EVENT, WAIT), event, bits)

#undef sys_port_trace_k_poll_api_signal_raise
#undef sys_port_trace_k_poll_api_signal_reset
#define sys_port_trace_k_poll_api_signal_raise(signal, result) TW__DONE(SIGNAL, PUT, signal)
#define sys_port_trace_k_poll_api_signal_reset(signal) TW__DONE(SIGNAL, RESET, signal)

/* ---- Message queues. The hook for a get that blocks also runs when one wakes a sender. ---- */

#define TW__MSGQ(operation, queue, result) \
    TW__ENDS_OF((result) == 0, TW_CLASS_MESSAGE_QUEUE, TW_CALL_##operation, queue, (queue)->used_msgs)

#undef sys_port_trace_k_msgq_init
#undef sys_port_trace_k_msgq_put_blocking
#undef sys_port_trace_k_msgq_put_exit
#undef sys_port_trace_k_msgq_put_front_blocking
#undef sys_port_trace_k_msgq_put_front_exit
#undef sys_port_trace_k_msgq_get_enter
#undef sys_port_trace_k_msgq_get_exit
#undef sys_port_trace_k_msgq_peek
#undef sys_port_trace_k_msgq_purge
#define sys_port_trace_k_msgq_init(queue) TW__DONE_WITH(MESSAGE_QUEUE, CREATE, queue, (queue)->max_msgs)
#define sys_port_trace_k_msgq_put_blocking(queue, timeout) TW__BLOCKS(MESSAGE_QUEUE, PUT, queue)
#define sys_port_trace_k_msgq_put_exit(queue, timeout, result) TW__MSGQ(PUT, queue, result)
#define sys_port_trace_k_msgq_put_front_blocking(queue, timeout) TW__BLOCKS(MESSAGE_QUEUE, PUT_FRONT, queue)
#define sys_port_trace_k_msgq_put_front_exit(queue, timeout, result) TW__MSGQ(PUT_FRONT, queue, result)
#define sys_port_trace_k_msgq_get_enter(queue, timeout) \
    TW__BLOCKS_UNLESS((queue)->used_msgs > 0, timeout, MESSAGE_QUEUE, GET, queue)
#define sys_port_trace_k_msgq_get_exit(queue, timeout, result) TW__MSGQ(GET, queue, result)
#define sys_port_trace_k_msgq_peek(queue, result) TW__MSGQ(PEEK, queue, result)
#define sys_port_trace_k_msgq_purge(queue) TW__DONE(MESSAGE_QUEUE, RESET, queue)

/* ---- FIFOs and LIFOs, which are both a k_queue. Their own hooks may run in a user thread. ---- */

#undef sys_port_trace_k_queue_init
#undef sys_port_trace_k_queue_queue_insert_enter
#undef sys_port_trace_k_queue_queue_insert_exit
#undef sys_port_trace_k_queue_append_list_exit
#undef sys_port_trace_k_queue_get_blocking
#undef sys_port_trace_k_queue_get_exit
#undef sys_port_trace_k_queue_remove_exit
#define sys_port_trace_k_queue_init(queue) TW__DONE(FIFO, CREATE, queue)
#define sys_port_trace_k_queue_queue_insert_enter(queue, allocates) \
    tw__zephyr_queue_locked(TW__CODE(FIFO, PUT, DONE), queue, !TW__HAS_WAITER(queue))
#define sys_port_trace_k_queue_queue_insert_exit(queue, allocates, result) \
    ((result) != 0 ? tw__zephyr_queue(TW__CODE(FIFO, PUT, FAILED), queue) : (void)0)
#define sys_port_trace_k_queue_append_list_exit(queue, result)                        \
    ((result) == 0 ? (tw__zephyr_queue_locked(TW__CODE(FIFO, PUT, DONE), queue, 0),   \
                      tw__zephyr_queue_locked(TW__CODE(FIFO, LEVEL, DONE), queue, 0)) \
                   : (void)0)
#define sys_port_trace_k_queue_get_blocking(queue, timeout) \
    TW__BLOCKS_UNLESS(false, timeout, FIFO, GET, queue)
#define sys_port_trace_k_queue_get_exit(queue, timeout, item) \
    tw__zephyr_queue(TW__DONE_IF((item) != NULL, FIFO, GET), queue)
#define sys_port_trace_k_queue_remove_exit(queue, was_there) \
    tw__zephyr_queue(TW__DONE_IF(was_there, FIFO, GET), queue)

/* ---- Stacks, mailboxes, pipes and slabs ---- */

#define TW__DEPTH(stack) ((stack)->next - (stack)->base)

#undef sys_port_trace_k_stack_init
#undef sys_port_trace_k_stack_push_enter
#undef sys_port_trace_k_stack_pop_blocking
#undef sys_port_trace_k_stack_pop_exit
#define sys_port_trace_k_stack_init(stack) TW__DONE_WITH(STACK, CREATE, stack, (stack)->top - (stack)->base)
#define sys_port_trace_k_stack_push_enter(stack)              \
    TW__ENDS((stack)->next < (stack)->top, STACK, PUT, stack, \
             TW__DEPTH(stack) + ((stack)->next < (stack)->top && !TW__HAS_WAITER(stack)))
#define sys_port_trace_k_stack_pop_blocking(stack, timeout) \
    TW__BLOCKS_UNLESS(false, timeout, STACK, GET, stack)
#define sys_port_trace_k_stack_pop_exit(stack, timeout, result) \
    TW__ENDS((result) == 0, STACK, GET, stack, TW__DEPTH(stack))

#undef sys_port_trace_k_mbox_init
#undef sys_port_trace_k_mbox_message_put_blocking
#undef sys_port_trace_k_mbox_put_exit
#undef sys_port_trace_k_mbox_async_put_enter
#undef sys_port_trace_k_mbox_get_blocking
#undef sys_port_trace_k_mbox_get_exit
#define sys_port_trace_k_mbox_init(box) TW__DONE(MAILBOX, CREATE, box)
#define sys_port_trace_k_mbox_message_put_blocking(box, timeout) TW__BLOCKS(MAILBOX, PUT, box)
#define sys_port_trace_k_mbox_put_exit(box, timeout, result) \
    tw__zephyr_event1(TW__DONE_IF((result) == 0, MAILBOX, PUT), box)
#define sys_port_trace_k_mbox_async_put_enter(box, sem) TW__DONE(MAILBOX, PUT, box)
#define sys_port_trace_k_mbox_get_blocking(box, timeout) TW__BLOCKS(MAILBOX, GET, box)
#define sys_port_trace_k_mbox_get_exit(box, timeout, result) \
    tw__zephyr_event1(TW__DONE_IF((result) == 0, MAILBOX, GET), box)

#ifdef CONFIG_PIPES /* the older kind */
#undef sys_port_trace_k_pipe_init
#undef sys_port_trace_k_pipe_put_blocking
#undef sys_port_trace_k_pipe_put_exit
#undef sys_port_trace_k_pipe_get_blocking
#undef sys_port_trace_k_pipe_get_exit
#define sys_port_trace_k_pipe_init(pipe, ...) TW__DONE_WITH(PIPE, CREATE, pipe, (pipe)->size)
#define sys_port_trace_k_pipe_put_blocking(pipe, timeout) TW__BLOCKS(PIPE, PUT, pipe)
#define sys_port_trace_k_pipe_put_exit(pipe, timeout, result) \
    TW__ENDS((result) == 0, PIPE, PUT, pipe, (pipe)->bytes_used)
#define sys_port_trace_k_pipe_get_blocking(pipe, timeout) TW__BLOCKS(PIPE, GET, pipe)
#define sys_port_trace_k_pipe_get_exit(pipe, timeout, result) \
    TW__ENDS((result) == 0, PIPE, GET, pipe, (pipe)->bytes_used)
#else
#define TW__PIPE_LEVEL(pipe) TW__DONE_WITH(PIPE, LEVEL, pipe, ring_buf_size_get(&(pipe)->buf))
#define TW__PIPE(operation, pipe, result) \
    TW__ENDS_OF((result) >= 0, TW_CLASS_PIPE, TW_CALL_##operation, pipe, ring_buf_size_get(&(pipe)->buf))

#undef sys_port_trace_k_pipe_init
#undef sys_port_trace_k_pipe_write_blocking
#undef sys_port_trace_k_pipe_write_exit
#undef sys_port_trace_k_pipe_read_blocking
#undef sys_port_trace_k_pipe_read_exit
#undef sys_port_trace_k_pipe_reset_enter
#define sys_port_trace_k_pipe_init(pipe, buffer, size) TW__DONE_WITH(PIPE, CREATE, pipe, size)
#define sys_port_trace_k_pipe_write_blocking(pipe, timeout) \
    (TW__PIPE_LEVEL(pipe), TW__BLOCKS(PIPE, PUT, pipe))
#define sys_port_trace_k_pipe_write_exit(pipe, result) TW__PIPE(PUT, pipe, result)
#define sys_port_trace_k_pipe_read_blocking(pipe, timeout) (TW__PIPE_LEVEL(pipe), TW__BLOCKS(PIPE, GET, pipe))
#define sys_port_trace_k_pipe_read_exit(pipe, result) TW__PIPE(GET, pipe, result)
#define sys_port_trace_k_pipe_reset_enter(pipe) TW__DONE(PIPE, RESET, pipe)
#endif

#define TW__SLAB(operation, slab, result) \
    TW__ENDS_OF((result) == 0, TW_CLASS_SLAB, TW_CALL_##operation, slab, k_mem_slab_num_used_get(slab))

#undef sys_port_trace_k_mem_slab_init
#undef sys_port_trace_k_mem_slab_alloc_blocking
#undef sys_port_trace_k_mem_slab_alloc_exit
#undef sys_port_trace_k_mem_slab_free_exit
#define sys_port_trace_k_mem_slab_init(slab, result) \
    TW__DONE_WITH(SLAB, CREATE, slab, k_mem_slab_num_free_get(slab))
#define sys_port_trace_k_mem_slab_alloc_blocking(slab, timeout) TW__BLOCKS(SLAB, GET, slab)
#define sys_port_trace_k_mem_slab_alloc_exit(slab, timeout, result) TW__SLAB(GET, slab, result)
#define sys_port_trace_k_mem_slab_free_exit(slab) TW__SLAB(PUT, slab, 0)

/* ---- Timers and work ---- */

#undef sys_port_trace_k_timer_init
#undef sys_port_trace_k_timer_start
#undef sys_port_trace_k_timer_stop
#undef sys_port_trace_k_timer_status_sync_blocking
#undef sys_port_trace_k_timer_status_sync_exit
#define sys_port_trace_k_timer_init(timer) TW__DONE(TIMER, CREATE, timer)
#define sys_port_trace_k_timer_start(timer, duration, ...) \
    ((timer) != &tw__zephyr_clock_timer ? TW__DONE_WITH(TIMER, START, timer, (duration).ticks) : (void)0)
#define sys_port_trace_k_timer_stop(timer) TW__DONE(TIMER, STOP, timer)
#define sys_port_trace_k_timer_status_sync_blocking(timer, timeout) TW__BLOCKS(TIMER, WAIT, timer)
#define sys_port_trace_k_timer_status_sync_exit(timer, count) \
    tw__zephyr_event2(TW__DONE_IF((count) > 0, TIMER, WAIT), timer, count)

#undef sys_port_trace_k_work_init
#undef sys_port_trace_k_work_delayable_init
#undef sys_port_trace_k_work_submit_to_queue_enter
#undef sys_port_trace_k_work_submit_to_queue_exit
#undef sys_port_trace_k_work_schedule_for_queue_enter
#undef sys_port_trace_k_work_reschedule_for_queue_enter
#undef sys_port_trace_k_work_cancel_enter
#undef sys_port_trace_k_work_cancel_delayable_enter
#undef sys_port_trace_k_work_cancel_delayable_sync_enter
#undef sys_port_trace_k_work_cancel_sync_enter
#define sys_port_trace_k_work_init(work) TW__DONE(WORK, CREATE, work)
#define sys_port_trace_k_work_delayable_init(work) TW__DONE(WORK, CREATE, work)
#define sys_port_trace_k_work_submit_to_queue_enter(queue, work) TW__DONE_WITH(WORK, SUBMIT, work, queue)
#define sys_port_trace_k_work_submit_to_queue_exit(queue, work, result) \
    TW__FAILED_IF((result) < 0, WORK, SUBMIT, work)
#define sys_port_trace_k_work_schedule_for_queue_enter(queue, work, delay) \
    TW__DONE_WITH(WORK, SCHEDULE, work, (delay).ticks)
#define sys_port_trace_k_work_reschedule_for_queue_enter(queue, work, delay) \
    TW__DONE_WITH(WORK, SCHEDULE, work, (delay).ticks)
#define sys_port_trace_k_work_cancel_enter(work) TW__DONE(WORK, CANCEL, work)
#define sys_port_trace_k_work_cancel_delayable_enter(work) TW__DONE(WORK, CANCEL, work)
#define sys_port_trace_k_work_cancel_delayable_sync_enter(work, sync) TW__DONE(WORK, CANCEL, work)
#define sys_port_trace_k_work_cancel_sync_enter(work, sync) TW__DONE(WORK, CANCEL, work)

/* There is no hook around a work item's handler. In kernel/work.c alone, this takes the call `handler(work)`.
 */
#if defined(TW__IN_WORK_QUEUE) && defined(CONFIG_TRACING_WORK)
#define handler(work) tw__zephyr_run_work(handler, work)
#endif

#endif
#endif
#endif
