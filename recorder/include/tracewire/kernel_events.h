/* Kernel events, as an RTOS port records them and the host reads them.
 *
 * An event is a code and up to two words. The code is a sum of constants: a class of object, an operation,
 * an outcome, and perhaps TW_KERNEL_FROM_ISR. Any operation may go with any class. The numbers are on the
 * wire and in .twt files: append, never renumber. docs/rtos.md says what the host makes of each. */
#ifndef TRACEWIRE_KERNEL_EVENTS_H
#define TRACEWIRE_KERNEL_EVENTS_H

/* X(class, number, the host's role for it, noun, its word for PUT, its word for GET)
 *
 * The first six have the numbers of FreeRTOS's ucQueueType, which a hook can add to its code. */
#define TW_KERNEL_CLASSES(X)                                                                             \
    X(QUEUE, 0, QUEUE, "queue", "send", "receive")                                                       \
    X(MUTEX, 1, MUTEX, "mutex", "unlock", "lock")                                                        \
    X(SEMAPHORE, 2, SEMAPHORE, "semaphore", "give", "take")                                              \
    X(BINARY_SEMAPHORE, 3, SEMAPHORE, "semaphore", "give", "take")                                       \
    X(RECURSIVE_MUTEX, 4, MUTEX, "mutex", "unlock", "lock") /* if nested locks are recorded too */       \
    X(QUEUE_SET, 5, QUEUE, "queue set", "send", "receive")                                               \
    X(DECLARED, 6, QUEUE, "object", "put", "get") /* one of those six, as it was created or named */     \
    X(THREAD, 7, NONE, "thread", "put", "get")                                                           \
    X(CPU, 8, NONE, "CPU", "put", "get") /* the caller's */                                              \
    X(MESSAGE_QUEUE, 9, QUEUE, "msgq", "put", "get")                                                     \
    X(FIFO, 10, QUEUE, "FIFO", "put", "get")                                                             \
    X(LIFO, 11, QUEUE, "LIFO", "put", "get")                                                             \
    X(STACK, 12, QUEUE, "stack", "push", "pop")                                                          \
    X(MAILBOX, 13, QUEUE, "mailbox", "put", "get")                                                       \
    X(PIPE, 14, BUFFER, "pipe", "write", "read") /* the level of a buffer is in bytes */                 \
    X(STREAM_BUFFER, 15, BUFFER, "stream buffer", "send", "receive")                                     \
    X(MESSAGE_BUFFER, 16, BUFFER, "message buffer", "send", "receive")                                   \
    X(CONDITION, 17, CONDITION, "condvar", "put", "get")                                                 \
    X(EVENT, 18, EVENT, "event", "put", "get")                                                           \
    X(NOTIFICATION, 19, NOTIFICATION, "notification", "notify", "wait") /* its handle is its thread's */ \
    X(SIGNAL, 20, EVENT, "poll signal", "raise", "get")                                                  \
    X(TIMER, 21, TIMER, "timer", "put", "get")                                                           \
    X(WORK, 22, WORK, "work item", "put", "get")                                                         \
    X(WORK_QUEUE, 23, WORK_QUEUE, "work queue", "put", "get")                                            \
    X(HEAP, 24, HEAP, "heap", "put", "get")                                                              \
    X(SLAB, 25, SLAB, "slab", "free", "allocate") /* its level is the blocks in use */

/* X(operation, number, name, name of the second word)
 *
 * The first word is the object's or thread's handle, unless a comment says otherwise. The second may always
 * be left out. A level is the one after the operation; without it the host counts items for as long as it
 * has seen every event. A mutex's level is how often its owner has locked it. Priorities are signed. */
#define TW_KERNEL_OPERATIONS(X)                                                                            \
    X(PUT, 0, "put", "level")                                                                              \
    X(GET, 1, "get", "level")                                                                              \
    X(READY, 2, "ready", "")                                                                               \
    X(PEND, 3, "pend", "")         /* the thread stops being ready, for the reason that it last gave */    \
    X(SLEEP, 4, "sleep", "")       /* the caller is about to, or FAILED to; no words */                    \
    X(CREATE, 5, "create", "size") /* a capacity, a heap's bytes, a period, or a thread's priority */      \
    X(DELETE, 6, "delete", "")                                                                             \
    X(PUT_FRONT, 7, "put in front", "level")                                                               \
    X(PEEK, 8, "peek", "level")                                                                            \
    X(RESET, 9, "reset", "level")                                                                          \
    X(LEVEL, 10, "level", "level") /* as it is now: a count, a heap's use, a thread's priority */          \
    X(LOCK_SHARED, 11, "lock shared", "")                                                                  \
    X(UNLOCK_SHARED, 12, "unlock shared", "")                                                              \
    X(WAIT, 13, "wait", "value") /* for bits, a condition, a timer, a thread's end or a work item's */     \
    X(SET, 14, "set", "bits")                                                                              \
    X(CLEAR, 15, "clear", "bits")                                                                          \
    X(SYNC, 16, "sync", "bits")                                                                            \
    X(SIGNAL, 17, "signal", "")                                                                            \
    X(BROADCAST, 18, "broadcast", "")                                                                      \
    X(START, 19, "start", "ticks")                                                                         \
    X(STOP, 20, "stop", "")                                                                                \
    X(EXPIRE, 21, "expire", "")                                                                            \
    X(SUBMIT, 22, "submit", "queue")                                                                       \
    X(SCHEDULE, 23, "schedule", "ticks")                                                                   \
    X(CANCEL, 24, "cancel", "")                                                                            \
    X(RUN, 25, "run", "handler")           /* BEGINS and DONE surround a work item's or timer's handler */ \
    X(ALLOCATE, 26, "allocate", "")        /* BEGINS with the size, and is DONE with the address */        \
    X(FREE, 27, "free", "")                /* the second word is the address */                            \
    X(SYSTEM_ALLOCATE, 28, "allocate", "") /* in one event, from heap 0: the address and the size */       \
    X(SYSTEM_FREE, 29, "free", "")         /* the address, and the size or 0 */                            \
    X(PRIORITY, 30, "set priority", "priority")                                                            \
    X(INHERIT, 31, "inherit", "priority")                                                                  \
    X(DISINHERIT, 32, "disinherit", "priority")                                                            \
    X(SUSPEND, 33, "suspend", "")                                                                          \
    X(RESUME, 34, "resume", "") /* or a sleep is ended early. READY must follow */                         \
    X(YIELD, 35, "yield", "")                                                                              \
    X(STACK_SIZE, 36, "stack size", "bytes")                                                               \
    X(STACK_FREE, 37, "stack free", "bytes") /* the least so far */                                        \
    X(END_JOB, 38, "end job", "")            /* the caller's: now if DONE, at its next switch if BEGINS */ \
    X(IDLE, 39, "idle", "") /* a thread is an idle thread; a CPU BEGINS and is DONE waiting for work */    \
    X(TICKLESS, 40, "tickless idle", "")          /* a CPU BEGINS and is DONE; no words */                 \
    X(TICK, 41, "tick", "")                       /* who gets ready next has timed out; no words */        \
    X(LOCK_SCHEDULER, 42, "scheduler locked", "") /* a CPU BEGINS and is DONE; no words */

/* X(outcome, number, what it adds to the operation's name) */
#define TW_KERNEL_OUTCOMES(X)                                                                         \
    X(DONE, 0, "")                                                                                    \
    X(BLOCKS, 1, " blocks") /* the caller is about to wait; DONE or FAILED follows. No second word */ \
    X(FAILED, 2, " failed") /* or timed out */                                                        \
    X(BEGINS, 3, " begins")

#define TW_KERNEL_OUTCOME_SHIFT 5
#define TW_KERNEL_OPERATION_SHIFT 8

/* The caller is an interrupt. This only matters if that interrupt is not traced. */
#define TW_KERNEL_FROM_ISR 0x80u

/* The second word of a thread's IDLE: low numbers are urgent, which a host without the ELF cannot know. */
#define TW_KERNEL_IDLE_HAS_HIGHEST_NUMBER 1u

/* Of the task in which a port drains. It comes at intervals, but the host knows that it has no deadline. */
#define TW__TASK_NAME "Tracewire"

enum tw_kernel_class {
#define TW__X(name, number, role, noun, put, get) TW_CLASS_##name = (number),
    TW_KERNEL_CLASSES(TW__X)
#undef TW__X
    TW_CLASS_COUNT
};

enum tw_kernel_operation {
#define TW__X(name, number, text, value) TW_CALL_##name = (number),
    TW_KERNEL_OPERATIONS(TW__X)
#undef TW__X
    TW_CALL_COUNT
};

enum tw_kernel_outcome {
#define TW__X(name, number, suffix) TW_OUTCOME_##name = (number),
    TW_KERNEL_OUTCOMES(TW__X)
#undef TW__X
    TW_OUTCOME_COUNT
};

#define TW_KERNEL_CODE_OF(class_, operation, outcome)                                                      \
    ((unsigned)(operation) << TW_KERNEL_OPERATION_SHIFT | (unsigned)(outcome) << TW_KERNEL_OUTCOME_SHIFT | \
     (unsigned)(class_))

/* As in TW_KERNEL_CODE(MUTEX, GET, BLOCKS). The application may have a macro named GET, which would expand if
 * the word were passed on: the first macro that takes such a word must paste it. */
#define TW_KERNEL_CODE(class_, operation, outcome) \
    TW_KERNEL_CODE_OF(TW_CLASS_##class_, TW_CALL_##operation, TW_OUTCOME_##outcome)

#define TW_KERNEL_CLASS(code) ((code)&0x1fu)
#define TW_KERNEL_OUTCOME(code) ((code) >> TW_KERNEL_OUTCOME_SHIFT & 3u)
#define TW_KERNEL_OPERATION(code) ((code) >> TW_KERNEL_OPERATION_SHIFT)

#endif
