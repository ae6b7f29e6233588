/* What the hooks of kernel objects leave out: sizes, the lengths of lists, and the runs of handlers. */
#include "port.h"

/* A longer list is not counted here, and the host counts on from the last length that it was told. */
#define LONGEST_COUNTED 8

void tw__zephyr_queue_locked(uint32_t code, struct k_queue *queue, uint32_t added)
{
    uint32_t length = 0;
    sys_sfnode_t *node;
    SYS_SFLIST_FOR_EACH_NODE(&queue->data_q, node)
    {
        if (++length > LONGEST_COUNTED) {
            tw__zephyr_event1(code, queue);
            return;
        }
    }
    tw__zephyr_event2(code, queue, length + added);
}

void tw__zephyr_queue(uint32_t code, struct k_queue *queue)
{
    k_spinlock_key_t key = k_spin_lock(&queue->lock);
    tw__zephyr_queue_locked(code, queue, 0);
    k_spin_unlock(&queue->lock, key);
}

void tw__zephyr_run_work(void (*function)(struct k_work *), struct k_work *work)
{
    tw__zephyr_event2(TW_KERNEL_CODE(WORK, RUN, BEGINS), work, TW__WORD(function));
    function(work);
    TW__DONE(WORK, RUN, work);
}

#ifdef CONFIG_TRACING_TIMER

static void expire(struct _timeout *timeout)
{
    const struct k_timer *timer = CONTAINER_OF(timeout, struct k_timer, timeout);
    bool has_handler = timer->expiry_fn != NULL; /* which may free the timer */
    TW__DONE(TIMER, EXPIRE, timer);
    if (has_handler) {
        tw__zephyr_event2(TW_KERNEL_CODE(TIMER, RUN, BEGINS), timer, TW__WORD(timer->expiry_fn));
    }
    z_timer_expiration_handler(timeout);
    if (has_handler) {
        TW__DONE(TIMER, RUN, timer);
    }
}

/* In older versions it returns nothing, and the result here is ignored. */
k_ticks_t __real_z_add_timeout(struct _timeout *timeout, _timeout_func_t function, k_timeout_t delay);

k_ticks_t __wrap_z_add_timeout(struct _timeout *timeout, _timeout_func_t function, k_timeout_t delay)
{
    bool is_timer = function == z_timer_expiration_handler && timeout != &tw__zephyr_clock_timer.timeout;
    return __real_z_add_timeout(timeout, is_timer ? expire : function, delay);
}

#endif

void tw__zephyr_declare_objects(void)
{
#ifdef CONFIG_TRACING_MESSAGE_QUEUE
    STRUCT_SECTION_FOREACH(k_msgq, queue)
    {
        TW__DONE_WITH(MESSAGE_QUEUE, CREATE, queue, queue->max_msgs);
    }
#endif
#ifdef CONFIG_TRACING_STACK
    STRUCT_SECTION_FOREACH(k_stack, stack)
    {
        TW__DONE_WITH(STACK, CREATE, stack, stack->top - stack->base);
    }
#endif
#ifdef CONFIG_TRACING_MEMORY_SLAB
    STRUCT_SECTION_FOREACH(k_mem_slab, slab)
    {
        TW__DONE_WITH(SLAB, CREATE, slab, k_mem_slab_num_used_get(slab) + k_mem_slab_num_free_get(slab));
    }
#endif
#if defined(CONFIG_TRACING_PIPE) && defined(sys_port_trace_k_pipe_write_enter) && !defined(CONFIG_PIPES)
    STRUCT_SECTION_FOREACH(k_pipe, pipe)
    {
        TW__DONE_WITH(PIPE, CREATE, pipe, ring_buf_capacity_get(&pipe->buf));
    }
#endif
}
