/* What the recorder can find wrong with itself or its port. The recorder and the host share this table. */
#ifndef TRACEWIRE_PROBLEMS_H
#define TRACEWIRE_PROBLEMS_H

/* The name, whether it is an error rather than a warning, and what to do. The order is part of the wire
 * format: append, up to 31 rows. */
/* clang-format off */
#define TW_PROBLEMS(X)                                                                                          \
    X(NO_CLOCK_RATE,     1, "clock_hz is 0")                                                                    \
    X(CLOCK_STOPPED,     1, "the clock does not count; start it first, or set TW_CLOCK_ADDRESS to a timer")     \
    X(CLOCK_DIRECTION,   1, "the clock counts the other way; change TW_CLOCK_COUNTS_DOWN")                      \
    X(CLOCK_WIDTH,       1, "the clock jumps back; it must run through all of TW_CLOCK_BITS")                   \
    X(CLOCK_RATE,        1, "the clock's rate is not clock_hz")                                                 \
    X(NO_EXCLUSIVES,     1, "exclusive stores fail in the RAM that holds the recorder's state")                 \
    X(NO_BUFFER,         1, "the buffer is missing or too small; each lane needs three aligned blocks")         \
    X(NO_TRANSPORT,      1, "the setup has no `write`, or no `read` for a start that needs the host")           \
    X(TRANSPORT_FAILED,  1, "the transport failed, or claimed more bytes than it was offered")                  \
    X(TRANSPORT_STALLED, 1, "the transport takes no bytes; check that it is set up, and its ready flag")        \
    X(DROPPED,           0, "events were dropped; drain more often, or use a larger buffer or a faster link")   \
    X(NESTING,           0, "interrupts nest deeper than TW_MAX_NESTING, or a handler left out its exit")       \
    X(STRAY_EXIT,        0, "tw_irq_exit() was called outside any traced handler")                              \
    X(NAME_SLOTS,        0, "TW_NAME_SLOTS is too small, so a host that joins late misses some names")          \
    X(UNKNOWN_COMMAND,   0, "the host asked for something that this build of the recorder cannot do")           \
    X(RTOS_SLOTS,        0, "some stacks are not watched; raise TW_FREERTOS_TASKS, or Zephyr's TRACEWIRE_THREADS")
/* clang-format on */

#define TW__PROBLEM_NAME(name, is_error, text) TW_PROBLEM_##name,

enum tw_problem {
    TW_NO_PROBLEM,
    TW_PROBLEMS(TW__PROBLEM_NAME) TW_PROBLEM_COUNT
};

#endif
