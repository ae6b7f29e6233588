#include "decode/psf/codes.h"

#include <tracewire/kernel_events.h>

#define NO TW_PSF_NONE
#define ISR TW_KERNEL_FROM_ISR
#define LAST_ZEPHYR_CODE 0x187
#define USER_EVENT_CODES 8
#define FIXED_USER_EVENT_CODES 5

#define OWN(code, name, action, least)                    \
    {                                                     \
#name, code, TW_PSF_##action, least, 0, NO, NO, 0 \
    }

/* The handle and the value are the numbers of parameters. */
#define AS(code, name, action, call, handle, value)                                             \
    {                                                                                           \
#name, code, TW_PSF_##action, (handle) != NO ? (handle) + 1 : 0, 0, handle, value, call \
    }
#define CALL(code, name, call, handle, value) AS(code, name, KERNEL, call, handle, value)
#define K TW_KERNEL_CODE

/* An operation that may fail or block, with the usual endings of its names. */
#define WAITS(name, class, operation, value, done, failed, blocks)          \
    CALL(done, name, K(class, operation, DONE), 0, value),                  \
        CALL(failed, name##_FAILED, K(class, operation, FAILED), 0, value), \
        CALL(blocks, name##_BLOCK, K(class, operation, BLOCKS), 0, NO)
#define IN_ISR(name, class, operation, value, done, failed)                \
    CALL(done, name##_FROMISR, K(class, operation, DONE) | ISR, 0, value), \
        CALL(failed, name##_FROMISR_FAILED, K(class, operation, FAILED) | ISR, 0, value)
#define TRIES(name, class, operation, handle, value, done, failed) \
    CALL(done, name, K(class, operation, DONE), handle, value),    \
        CALL(failed, name##_FAILED, K(class, operation, FAILED), handle, value)
#define CREATES(name, class, value, done, failed) \
    CALL(done, name##_CREATE, K(class, CREATE, DONE), 0, value), OWN(failed, name##_CREATE_FAILED, INSTANT, 0)
#define DELETES(code, name, class) AS(code, name##_DELETE, OBJECT_DELETE, K(class, DELETE, DONE), 0, NO)

enum {
    FREERTOS,
    ZEPHYR,
    BARE_METAL,
    KERNEL_COUNT
};

/* The events that every kernel has. A code of 0 is none. */
static const struct {
    uint16_t codes[KERNEL_COUNT];
    struct tw_psf_code row;
} common[] = {
    {{0x01, 0x01, 0x01}, OWN(0, TRACE_START, START, 1)},
    {{0x03, 0x03, 0x03}, OWN(0, OBJ_NAME, NAME, 1)},
    {{0x04, 0x04, 0x04}, CALL(0, TASK_PRIORITY, K(THREAD, PRIORITY, DONE), 0, 1)},
    {{0x07, 0x07, 0x05}, OWN(0, DEFINE_ISR, DEFINE_ISR, 2)},
    {{0x10, 0, 0x10}, AS(0, TASK_CREATE, TASK_CREATE, K(THREAD, CREATE, DONE), 0, 1)},
    {{0x20, 0x20, 0x11}, AS(0, TASK_DELETE, TASK_DELETE, K(THREAD, DELETE, DONE), 0, NO)},
    {{0x30, 0x30, 0x20}, CALL(0, TASK_READY, K(THREAD, READY, DONE), 0, NO)},
    {{0x31, 0x31, 0}, OWN(0, NEW_TIME, TICK, 1)},
    {{0x32, 0x32, 0}, CALL(0, NEW_TIME_SCHEDULER_SUSPENDED, K(CPU, TICK, DONE), NO, NO)},
    {{0x33, 0x33, 0x21}, OWN(0, ISR_BEGIN, ISR_BEGIN, 1)},
    {{0x34, 0x34, 0x22}, OWN(0, ISR_RESUME, ISR_RESUME, 1)},
    {{0x35, 0x35, 0x23}, OWN(0, TS_BEGIN, ACTIVATE, 1)},
    {{0x36, 0x36, 0x24}, OWN(0, TS_RESUME, ACTIVATE, 1)},
    {{0x37, 0x37, 0x25}, OWN(0, TASK_ACTIVATE, ACTIVATE, 1)},
    {{0x38, 0x38, 0x30}, CALL(0, MALLOC, K(HEAP, SYSTEM_ALLOCATE, DONE), 0, 1)},
    {{0x39, 0x39, 0x31}, CALL(0, FREE, K(HEAP, SYSTEM_FREE, DONE), 0, 1)},
    {{0xe9, 0x17c, 0x32}, CALL(0, MALLOC_FAILED, K(HEAP, SYSTEM_ALLOCATE, FAILED), 0, 1)},
    {{0xea, 0x17d, 0x33}, OWN(0, FREE_FAILED, INSTANT, 1)},
    {{0x3a, 0x3a, 0x38}, CALL(0, LOWPOWER_BEGIN, K(CPU, TICKLESS, BEGINS), NO, NO)},
    {{0x3b, 0x3b, 0x39}, CALL(0, LOWPOWER_END, K(CPU, TICKLESS, DONE), NO, NO)},
    {{0x3c, 0x3c, 0x08}, CALL(0, IFE_NEXT, K(THREAD, END_JOB, BEGINS), NO, NO)},
    {{0x3d, 0x3d, 0x09}, CALL(0, IFE_DIRECT, K(THREAD, END_JOB, DONE), NO, NO)},
    {{0x90, 0x90, 0x50}, OWN(0, USER_EVENT, PRINT, 1)},
    {{0x98, 0x98, 0x58}, OWN(0, USER_EVENT_FIXED, PRINT_FIXED, 2)},
    {{0xed, 0x171, 0x41}, OWN(0, STATEMACHINE_CREATE, SKIP, 1)},
    {{0xec, 0x170, 0x40}, OWN(0, STATEMACHINE_STATE_CREATE, SKIP, 1)},
    {{0xee, 0x172, 0x42}, OWN(0, STATEMACHINE_STATECHANGE, STATE, 2)},
    {{0xf8, 0x175, 0x46}, OWN(0, INTERVAL_CHANNEL_SET_CREATE, SKIP, 1)},
    {{0xef, 0x174, 0x43}, OWN(0, INTERVAL_CHANNEL_CREATE, SKIP, 1)},
    {{0xf0, 0x177, 0x44}, OWN(0, INTERVAL_START, INTERVAL_START, 2)},
    {{0xf7, 0x178, 0x45}, OWN(0, INTERVAL_STOP, INTERVAL_STOP, 2)},
    {{0xf3, 0x179, 0x49}, OWN(0, COUNTER_CREATE, COUNTER, 2)},
    {{0xf4, 0x17a, 0x4a}, OWN(0, COUNTER_CHANGE, COUNTER, 2)},
    {{0xf5, 0x17b, 0x4b}, OWN(0, COUNTER_LIMIT_EXCEEDED, COUNTER_LIMIT, 1)},
    {{0xf9, 0x167, 0x4d}, OWN(0, RUNNABLE_REGISTER, NAME, 1)},
    {{0xfa, 0x168, 0x4e}, OWN(0, RUNNABLE_START, RUNNABLE_START, 1)},
    {{0xfb, 0x169, 0x4f}, OWN(0, RUNNABLE_STOP, RUNNABLE_STOP, 0)},
    {{0xf2, 0x17f, 0x48}, OWN(0, HEAP_CREATE, HEAP_CREATE, 4)},
    {{0xf1, 0x17e, 0x47}, OWN(0, EXTENSION_CREATE, EXTENSION_CREATE, 4)},
    {{0xfc, 0x16a, 0x4c}, OWN(0, DEPENDENCY_REGISTER, SKIP, 1)},
};

/* Of a recursive mutex, only the outermost take and give are recorded. */
static const struct tw_psf_code freertos[] = {
    CALL(0x05, TASK_PRIO_INHERIT, K(THREAD, INHERIT, DONE), 0, 1),
    CALL(0x06, TASK_PRIO_DISINHERIT, K(THREAD, DISINHERIT, DONE), 0, 1),
    CALL(0x79, TASK_DELAY_UNTIL, K(THREAD, SLEEP, DONE), NO, NO),
    CALL(0x7a, TASK_DELAY, K(THREAD, SLEEP, DONE), NO, NO),
    CALL(0x7b, TASK_SUSPEND, K(THREAD, SUSPEND, DONE), 0, NO),
    CALL(0x7c, TASK_RESUME, K(THREAD, RESUME, DONE), 0, NO),
    CALL(0x7d, TASK_RESUME_FROMISR, K(THREAD, RESUME, DONE) | ISR, 0, NO),
    OWN(0x40, TASK_CREATE_FAILED, INSTANT, 0),
    AS(0xeb, UNUSED_STACK, STACK_WORDS, K(THREAD, STACK_FREE, DONE), 0, 1),
    CALL(0xc9, TASK_NOTIFY, K(NOTIFICATION, PUT, DONE), 0, NO),
    CALL(0xcd, TASK_NOTIFY_FROMISR, K(NOTIFICATION, PUT, DONE) | ISR, 0, NO),
    WAITS(TASK_NOTIFY_WAIT, NOTIFICATION, GET, NO, 0xca, 0xcc, 0xcb),

    CREATES(QUEUE, QUEUE, 1, 0x11, 0x41),
    DELETES(0x21, QUEUE, QUEUE),
    WAITS(QUEUE_SEND, QUEUE, PUT, 1, 0x50, 0x53, 0x56),
    IN_ISR(QUEUE_SEND, QUEUE, PUT, 1, 0x59, 0x5c),
    WAITS(QUEUE_SEND_FRONT, QUEUE, PUT_FRONT, 1, 0xc0, 0xc1, 0xc2),
    IN_ISR(QUEUE_SEND_FRONT, QUEUE, PUT_FRONT, 1, 0xc3, 0xc4),
    WAITS(QUEUE_RECEIVE, QUEUE, GET, 2, 0x60, 0x63, 0x66),
    IN_ISR(QUEUE_RECEIVE, QUEUE, GET, 1, 0x69, 0x6c),
    WAITS(QUEUE_PEEK, QUEUE, PEEK, NO, 0x70, 0x73, 0x76),

    CREATES(SEMAPHORE_BINARY, BINARY_SEMAPHORE, NO, 0x12, 0x42),
    CREATES(SEMAPHORE_COUNTING, SEMAPHORE, 1, 0x16, 0x46),
    DELETES(0x22, SEMAPHORE, SEMAPHORE),
    WAITS(SEMAPHORE_GIVE, SEMAPHORE, PUT, 1, 0x51, 0x54, 0x57),
    IN_ISR(SEMAPHORE_GIVE, SEMAPHORE, PUT, 1, 0x5a, 0x5d),
    WAITS(SEMAPHORE_TAKE, SEMAPHORE, GET, 2, 0x61, 0x64, 0x67),
    IN_ISR(SEMAPHORE_TAKE, SEMAPHORE, GET, 1, 0x6a, 0x6d),
    WAITS(SEMAPHORE_PEEK, SEMAPHORE, PEEK, NO, 0x71, 0x74, 0x77),

    CREATES(MUTEX, MUTEX, NO, 0x13, 0x43),
    CREATES(MUTEX_RECURSIVE, MUTEX, NO, 0x17, 0x47),
    DELETES(0x23, MUTEX, MUTEX),
    WAITS(MUTEX_GIVE, MUTEX, PUT, NO, 0x52, 0x55, 0x58),
    TRIES(MUTEX_GIVE_RECURSIVE, MUTEX, PUT, 0, NO, 0xc5, 0xc6),
    WAITS(MUTEX_TAKE, MUTEX, GET, NO, 0x62, 0x65, 0x68),
    WAITS(MUTEX_TAKE_RECURSIVE, MUTEX, GET, NO, 0xc7, 0xc8, 0xf6),
    WAITS(MUTEX_PEEK, MUTEX, PEEK, NO, 0x72, 0x75, 0x78),

    CREATES(EVENTGROUP, EVENT, NO, 0x15, 0x45),
    DELETES(0x25, EVENTGROUP, EVENT),
    WAITS(EVENTGROUP_SYNC, EVENT, SYNC, 1, 0xb0, 0xb8, 0xb6),
    WAITS(EVENTGROUP_WAITBITS, EVENT, WAIT, 1, 0xb1, 0xb9, 0xb7),
    CALL(0xb2, EVENTGROUP_CLEARBITS, K(EVENT, CLEAR, DONE), 0, 1),
    CALL(0xb3, EVENTGROUP_CLEARBITS_FROMISR, K(EVENT, CLEAR, DONE) | ISR, 0, 1),
    CALL(0xb4, EVENTGROUP_SETBITS, K(EVENT, SET, DONE), 0, 1),
    CALL(0xb5, EVENTGROUP_SETBITS_FROMISR, K(EVENT, SET, DONE) | ISR, 0, 1),

    CREATES(STREAMBUFFER, STREAM_BUFFER, 1, 0x18, 0x49),
    DELETES(0x28, STREAMBUFFER, STREAM_BUFFER),
    WAITS(STREAMBUFFER_SEND, STREAM_BUFFER, PUT, 1, 0xd3, 0xd5, 0xd4),
    IN_ISR(STREAMBUFFER_SEND, STREAM_BUFFER, PUT, 1, 0xd9, 0xda),
    WAITS(STREAMBUFFER_RECEIVE, STREAM_BUFFER, GET, 1, 0xd6, 0xd8, 0xd7),
    IN_ISR(STREAMBUFFER_RECEIVE, STREAM_BUFFER, GET, 1, 0xdb, 0xdc),
    CALL(0xdd, STREAMBUFFER_RESET, K(STREAM_BUFFER, RESET, DONE), 0, NO),
    CREATES(MESSAGEBUFFER, MESSAGE_BUFFER, 1, 0x19, 0x4a),
    DELETES(0x29, MESSAGEBUFFER, MESSAGE_BUFFER),
    WAITS(MESSAGEBUFFER_SEND, MESSAGE_BUFFER, PUT, 1, 0xde, 0xe0, 0xdf),
    IN_ISR(MESSAGEBUFFER_SEND, MESSAGE_BUFFER, PUT, 1, 0xe4, 0xe5),
    WAITS(MESSAGEBUFFER_RECEIVE, MESSAGE_BUFFER, GET, 1, 0xe1, 0xe3, 0xe2),
    IN_ISR(MESSAGEBUFFER_RECEIVE, MESSAGE_BUFFER, GET, 1, 0xe6, 0xe7),
    CALL(0xe8, MESSAGEBUFFER_RESET, K(MESSAGE_BUFFER, RESET, DONE), 0, NO),

    CREATES(TIMER, TIMER, 1, 0x14, 0x44),
    DELETES(0x24, TIMER, TIMER),
    CALL(0x48, TIMER_DELETE_FAILED, K(TIMER, DELETE, FAILED), 0, NO),
    TRIES(TIMER_START, TIMER, START, 0, NO, 0xa0, 0xa8),
    IN_ISR(TIMER_START, TIMER, START, NO, 0xa4, 0xac),
    TRIES(TIMER_RESET, TIMER, RESET, 0, NO, 0xa1, 0xa9),
    IN_ISR(TIMER_RESET, TIMER, RESET, NO, 0xa5, 0xad),
    TRIES(TIMER_STOP, TIMER, STOP, 0, NO, 0xa2, 0xaa),
    IN_ISR(TIMER_STOP, TIMER, STOP, NO, 0xa6, 0xae),
    TRIES(TIMER_CHANGEPERIOD, TIMER, START, 0, 1, 0xa3, 0xab),
    IN_ISR(TIMER_CHANGEPERIOD, TIMER, START, 1, 0xa7, 0xaf),
    CALL(0xd2, TIMER_EXPIRED, K(TIMER, EXPIRE, DONE), 0, NO),
    TRIES(TIMER_PENDFUNCCALL, WORK, SUBMIT, 0, NO, 0x80, 0x82),
    IN_ISR(TIMER_PENDFUNCCALL, WORK, SUBMIT, NO, 0x81, 0x83),
};

/* A FIFO's and a LIFO's own events surround those of its queue, as a work item's surround those of its
 * submission. The recorder also reports the entry of many calls; such events are skipped. */
static const struct tw_psf_code zephyr[] = {
    AS(0x10, THREAD_INIT, TASK_CREATE, K(THREAD, CREATE, DONE), 0, 2),
    AS(0x15e, THREAD_ABORT, TASK_DELETE, K(THREAD, DELETE, DONE), 0, NO),
    CALL(0x15f, THREAD_SET_PRIORITY, K(THREAD, PRIORITY, DONE), 0, 1),
    CALL(0x7b, THREAD_SCHED_SUSPEND, K(THREAD, SUSPEND, DONE), 0, NO),
    CALL(0x161, THREAD_SUSPEND, K(THREAD, SUSPEND, DONE), 0, NO),
    CALL(0x160, THREAD_RESUME, K(THREAD, RESUME, DONE), 0, NO),
    CALL(0x15d, THREAD_WAKEUP, K(THREAD, RESUME, DONE), 0, NO),
    AS(0x2a, THREAD_SLEEP, SLEEP, K(THREAD, SLEEP, DONE), 0, NO),
    CALL(0x2b, THREAD_SLEEP_EXIT, K(THREAD, SLEEP, FAILED), NO, NO),
    AS(0x2e, THREAD_USLEEP, SLEEP, K(THREAD, SLEEP, DONE), 0, NO),
    CALL(0x2f, THREAD_USLEEP_EXIT, K(THREAD, SLEEP, FAILED), NO, NO),
    WAITS(THREAD_JOIN, THREAD, WAIT, NO, 0xb0, 0xb1, 0xb2),
    OWN(0xb3, THREAD_START, INSTANT, 1),
    OWN(0xb4, THREAD_BUSY_WAIT, INSTANT, 1),
    OWN(0xb5, THREAD_YIELD, INSTANT, 0),
    OWN(0x0c, THREAD_USER_MODE, INSTANT, 1),
    CALL(0xb7, SCHED_LOCK, K(CPU, LOCK_SCHEDULER, BEGINS), NO, NO),
    CALL(0xb8, SCHED_UNLOCK, K(CPU, LOCK_SCHEDULER, DONE), NO, NO),
    CALL(0xea, UNUSED_STACK, K(THREAD, STACK_FREE, DONE), 0, 1),
    OWN(0xfe, SYSCALL, INSTANT, 1),
    OWN(0x11, POLL, INSTANT, 1),

    AS(0x16, SEMAPHORE_INIT, SEMAPHORE_INIT, K(SEMAPHORE, CREATE, DONE), 0, 2),
    AS(0x51, SEMAPHORE_GIVE, SEMAPHORE_GIVE, K(SEMAPHORE, PUT, DONE), 0, NO),
    WAITS(SEMAPHORE_TAKE, SEMAPHORE, GET, 1, 0x61, 0x64, 0x67),
    CALL(0x6a, SEMAPHORE_RESET, K(SEMAPHORE, RESET, DONE), 0, NO),
    CALL(0x13, MUTEX_INIT, K(RECURSIVE_MUTEX, CREATE, DONE), 0, NO),
    WAITS(MUTEX_LOCK, RECURSIVE_MUTEX, GET, NO, 0x62, 0x65, 0x68),
    TRIES(MUTEX_UNLOCK, RECURSIVE_MUTEX, PUT, 0, NO, 0x52, 0x55),
    CALL(0x6f, CONDVAR_INIT, K(CONDITION, CREATE, DONE), 0, NO),
    CALL(0x76, CONDVAR_SIGNAL, K(CONDITION, SIGNAL, DONE), 0, NO),
    CALL(0x7d, CONDVAR_BROADCAST, K(CONDITION, BROADCAST, DONE), 0, NO),
    WAITS(CONDVAR_WAIT, CONDITION, WAIT, NO, 0x7f, 0x81, 0x80),
    CALL(0x83, POLL_SIGNAL_INIT, K(SIGNAL, CREATE, DONE), 0, NO),
    CALL(0x8d, POLL_SIGNAL_RESET, K(SIGNAL, RESET, DONE), 0, NO),
    TRIES(POLL_SIGNAL_RAISE, SIGNAL, PUT, 0, NO, 0x8e, 0xef),

    CALL(0x1a, MSGQ_INIT, K(MESSAGE_QUEUE, CREATE, DONE), 0, 3),
    CALL(0xdc, MSGQ_CLEANUP, K(MESSAGE_QUEUE, DELETE, DONE), 0, NO),
    WAITS(MSGQ_PUT, MESSAGE_QUEUE, PUT, NO, 0xde, 0xdf, 0xe0),
    WAITS(MSGQ_GET, MESSAGE_QUEUE, GET, NO, 0xe1, 0xe2, 0xe3),
    TRIES(MSGQ_PEEK, MESSAGE_QUEUE, PEEK, 0, NO, 0xe4, 0xe5),
    CALL(0xe6, MSGQ_PURGE, K(MESSAGE_QUEUE, RESET, DONE), 0, NO),
    CALL(0xc0, QUEUE_INIT, K(FIFO, CREATE, DONE), 0, NO),
    CALL(0x115, LIFO_INIT, K(LIFO, CREATE, DONE), 0, NO),
    CALL(0xc1, QUEUE_CANCEL_WAIT, K(FIFO, CANCEL, DONE), 0, NO),
    CALL(0xc2, QUEUE_APPEND, K(FIFO, PUT, DONE), 0, NO),
    TRIES(QUEUE_ALLOC_APPEND, FIFO, PUT, 0, NO, 0xc3, 0xc4),
    CALL(0xc5, QUEUE_PREPEND, K(FIFO, PUT_FRONT, DONE), 0, NO),
    TRIES(QUEUE_ALLOC_PREPEND, FIFO, PUT_FRONT, 0, NO, 0xc6, 0xc7),
    CALL(0xc8, QUEUE_INSERT, K(FIFO, PUT, DONE), 0, NO),
    CALL(0x165, QUEUE_APPEND_LIST, K(FIFO, LEVEL, DONE), 0, NO),
    WAITS(QUEUE_GET, FIFO, GET, NO, 0xcd, 0xcf, 0xce),
    CALL(0xd0, QUEUE_REMOVE, K(FIFO, GET, DONE), 0, NO),
    CALL(0xba, QUEUE_PEEK_HEAD, K(FIFO, PEEK, DONE), 0, NO),
    CALL(0xbb, QUEUE_PEEK_TAIL, K(FIFO, PEEK, DONE), 0, NO),
    CALL(0x4a, STACK_INIT, K(STACK, CREATE, DONE), 0, 2),
    TRIES(STACK_PUSH, STACK, PUT, 0, NO, 0x27, 0x3f),
    WAITS(STACK_POP, STACK, GET, NO, 0x5b, 0x5f, 0x5e),
    CALL(0x1b, MAILBOX_INIT, K(MAILBOX, CREATE, DONE), 0, NO),
    WAITS(MAILBOX_PUT, MAILBOX, PUT, NO, 0xf7, 0xf9, 0xf8),
    WAITS(MAILBOX_GET, MAILBOX, GET, NO, 0xd7, 0xd8, 0xd9),
    CALL(0xa5, PIPE_INIT, K(PIPE, CREATE, DONE), 0, 2),
    WAITS(PIPE_PUT, PIPE, PUT, NO, 0xaa, 0xac, 0xab),
    WAITS(PIPE_GET, PIPE, GET, NO, 0xad, 0xaf, 0xae),
    WAITS(PIPE_WRITE, PIPE, PUT, NO, 0x182, 0x184, 0x183),
    WAITS(PIPE_READ, PIPE, GET, NO, 0x185, 0x187, 0x186),
    CALL(0x180, PIPE_RESET, K(PIPE, RESET, DONE), 0, NO),
    CALL(0x181, PIPE_CLOSE, K(PIPE, STOP, DONE), 0, NO),

    CALL(0xa0, TIMER_INIT, K(TIMER, CREATE, DONE), 0, NO),
    CALL(0xa1, TIMER_START, K(TIMER, START, DONE), 0, 1),
    CALL(0xa2, TIMER_STOP, K(TIMER, STOP, DONE), 0, NO),
    CALL(0xa3, TIMER_SYNC_BLOCK, K(TIMER, WAIT, BLOCKS), 0, NO),
    CALL(0xa4, TIMER_SYNC, K(TIMER, WAIT, DONE), 0, NO),
    CALL(0x11e, WORK_INIT, K(WORK, CREATE, DONE), 0, NO),
    CALL(0x137, WORK_DELAYABLE_INIT, K(WORK, CREATE, DONE), 0, NO),
    TRIES(WORK_SUBMIT, WORK, SUBMIT, 1, 0, 0x11f, 0x121),
    TRIES(WORK_SCHEDULE, WORK, SCHEDULE, 1, 2, 0x138, 0x13a),
    TRIES(WORK_RESCHEDULE, WORK, SCHEDULE, 1, 2, 0x13e, 0x140),
    CALL(0x125, WORK_FLUSH, K(WORK, WAIT, DONE), 0, NO),
    CALL(0x144, WORK_FLUSH_DELAYABLE, K(WORK, WAIT, DONE), 0, NO),
    CALL(0x128, WORK_CANCEL, K(WORK, CANCEL, DONE), 0, NO),
    CALL(0x12b, WORK_CANCEL_SYNC, K(WORK, CANCEL, DONE), 0, NO),
    CALL(0x147, WORK_CANCEL_DELAYABLE, K(WORK, CANCEL, DONE), 0, NO),
    CALL(0x14a, WORK_CANCEL_DELAYABLE_SYNC, K(WORK, CANCEL, DONE), 0, NO),
    CALL(0x12e, WORK_QUEUE_START, K(WORK_QUEUE, START, DONE), 0, NO),
    TRIES(WORK_QUEUE_DRAIN, WORK_QUEUE, WAIT, 0, NO, 0x131, 0x133),

    CALL(0x1c, SLAB_INIT, K(SLAB, CREATE, DONE), 0, 3),
    WAITS(SLAB_ALLOC, SLAB, GET, NO, 0xe7, 0xe8, 0xe9),
    CALL(0xeb, SLAB_ALLOC_ERROR, K(SLAB, GET, FAILED), 0, NO),
    CALL(0xec, SLAB_FREE, K(SLAB, PUT, DONE), 0, NO),
    CALL(0x1d, HEAP_INIT, K(HEAP, CREATE, DONE), 0, 2),
    CALL(0xfa, HEAP_ALLOC_BEGIN, K(HEAP, ALLOCATE, BEGINS), 0, 1),
    CALL(0x86, HEAP_ALLOC_BLOCK, K(HEAP, ALLOCATE, BLOCKS), 0, NO),
    CALL(0x5c, K_MALLOC_BEGIN, K(HEAP, ALLOCATE, BEGINS), 0, 1),
    CALL(0x53, K_ALIGNED_ALLOC_BEGIN, K(HEAP, ALLOCATE, BEGINS), 0, 2),
    AS(0x87, HEAP_ALLOC, ALLOCATED, K(HEAP, ALLOCATE, DONE), 0, 1),
    AS(0x84, HEAP_ALIGNED_ALLOC, ALLOCATED, K(HEAP, ALLOCATE, DONE), 0, 2),
    AS(0x16b, HEAP_ALIGNED_ALLOC_AFTER_BLOCK, ALLOCATED, K(HEAP, ALLOCATE, DONE), 0, 1),
    AS(0x59, K_MALLOC, MALLOCATED, K(HEAP, ALLOCATE, DONE), 0, 1),
    AS(0x50, K_ALIGNED_ALLOC, MALLOCATED, K(HEAP, ALLOCATE, DONE), 0, 1),
    AS(0xfb, HEAP_ALLOC_FAILED, ALLOCATED, K(HEAP, ALLOCATE, FAILED), 0, 1),
    AS(0x85, HEAP_ALIGNED_ALLOC_FAILED, ALLOCATED, K(HEAP, ALLOCATE, FAILED), 0, 1),
    AS(0x60, K_MALLOC_FAILED, ALLOCATED, K(HEAP, ALLOCATE, FAILED), 0, 1),
    AS(0x56, K_ALIGNED_ALLOC_FAILED, ALLOCATED, K(HEAP, ALLOCATE, FAILED), 0, 1),
    CALL(0x88, HEAP_FREE, K(HEAP, FREE, DONE), 0, 1),
};

static const struct tw_psf_code bare_metal[] = {
    OWN(0x12, PROCESS_CREATE, INSTANT, 1),
    OWN(0x13, PROCESS_DELETE, INSTANT, 1),
    AS(0x14, THREAD_CREATE, TASK_CREATE, K(THREAD, CREATE, DONE), 0, NO),
    AS(0x15, THREAD_DELETE, TASK_DELETE, K(THREAD, DELETE, DONE), 0, NO),
};

static void add_row(struct tw_psf_code *codes, struct tw_psf_code row)
{
    unsigned count = row.action == TW_PSF_PRINT         ? USER_EVENT_CODES
                     : row.action == TW_PSF_PRINT_FIXED ? FIXED_USER_EVENT_CODES
                                                        : 1;
    for (; row.step < count; row.step++, row.code++) {
        codes[row.code] = row;
    }
}

struct tw_psf_code *tw_psf_codes(enum tw_psf_kernel kernel)
{
    static const struct {
        const struct tw_psf_code *rows;
        size_t count;
    } own[KERNEL_COUNT] = {
        {freertos, G_N_ELEMENTS(freertos)},
        {zephyr, G_N_ELEMENTS(zephyr)},
        {bare_metal, G_N_ELEMENTS(bare_metal)},
    };
    size_t column = kernel == TW_PSF_FREERTOS ? FREERTOS : kernel == TW_PSF_ZEPHYR ? ZEPHYR : BARE_METAL;
    struct tw_psf_code *codes = g_new0(struct tw_psf_code, TW_PSF_CODE_COUNT);
    for (size_t code = 1; column == ZEPHYR && code <= LAST_ZEPHYR_CODE; code++) {
        codes[code].action = TW_PSF_SKIP;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(common); i++) {
        struct tw_psf_code row = common[i].row;
        row.code = common[i].codes[column];
        if (row.code != 0) {
            add_row(codes, row);
        }
    }
    for (size_t i = 0; i < own[column].count; i++) {
        add_row(codes, own[column].rows[i]);
    }
    return codes;
}
