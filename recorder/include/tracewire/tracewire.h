/* The Tracewire recorder.
 *
 * Everything that records may be used from any thread or interrupt, NMI included. It never blocks,
 * allocates, formats text or masks interrupts. If the buffer is full, or tw_init() has not run, the event
 * is dropped and counted and the host shows the gap, so there is no result for the caller to check.
 *
 * Every name and format must be a string literal. It stays in the ELF and costs no flash. An argument may
 * be an integer of up to 64 bits, a float, a double, a pointer or a `char *` string, which is copied. Each
 * is evaluated once, in order, and there may be twelve. */
#ifndef TRACEWIRE_H
#define TRACEWIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "config.h"
#include "internal/filter.h"
#include "problems.h"

#if !TW_ENABLED
#include "internal/disabled.h"
#elif TW__ON_TARGET
#include "internal/record.h"
#else
#include "internal/linux/record.h"
#endif

/* Time the rest of the enclosing block: TW_ZONE("filter") or TW_ZONE("read", address, length).
 * The host names each argument by its expression. */
#define TW_ZONE(...) TW__ZONE(TW__ANY_LEVEL, #__VA_ARGS__, __VA_ARGS__)

/* A zone that is left out, as a log is, when `level` is: TW_ZONE_AT(TW_DEBUG, "inner loop"). */
#define TW_ZONE_AT(level, ...) TW__ZONE(level, #__VA_ARGS__, __VA_ARGS__)

/* Time a stretch that is not a block. Each end closes the innermost open zone of the running thread or
 * interrupt, so every path must reach exactly one. TW_ZONE_END_WITH(status) also records results. Their
 * category can be compiled out, but not switched off at run time, which could part a begin from its end. */
#define TW_ZONE_BEGIN(...) TW__ZONE_BEGIN(#__VA_ARGS__, __VA_ARGS__)
#define TW_ZONE_END() TW__ZONE_END()
#define TW_ZONE_END_WITH(...) TW__ZONE_END_WITH(#__VA_ARGS__, __VA_ARGS__)

/* A printf format and its arguments. A mismatch is a compile error. The host makes the text. */
#define TW_LOG_TRACE(...) TW__LOG(TW_WIRE_TRACE, __VA_ARGS__)
#define TW_LOG_DEBUG(...) TW__LOG(TW_WIRE_DEBUG, __VA_ARGS__)
#define TW_LOG_INFO(...) TW__LOG(TW_WIRE_INFO, __VA_ARGS__)
#define TW_LOG_WARN(...) TW__LOG(TW_WIRE_WARN, __VA_ARGS__)
#define TW_LOG_ERROR(...) TW__LOG(TW_WIRE_ERROR, __VA_ARGS__)

/* Plot an integer or floating-point value. Sites with the same name feed the same plot. */
#define TW_COUNTER(name, value) TW__COUNTER(name, value)

/* End one frame of the set `name`, such as a turn of a loop, and begin the next. */
#define TW_FRAME_MARK(name) TW__FRAME_MARK(name)

/* Put this first in an interrupt handler: it is tw_irq_enter() now and tw_irq_exit() on every way out. */
#define TW_IRQ() TW__IRQ(tw_irq_enter())

/* Name an interrupt by a constant: its CMSIS number, or on RV32 its code in mcause. Use it inside any
 * function: it makes no code. */
#define TW_IRQ_NAME(irq, name) TW__IRQ_NAME(irq, name)

/* Likewise name a category, for the command line and the viewer. */
#define TW_CATEGORY_NAME(category, name) TW__CATEGORY_NAME(category, name)

#ifdef __cplusplus
extern "C" {
#endif

/* A transport: take up to `size` bytes and return how many were taken, which may be 0. The rest is offered
 * again by the next drain. The bytes are valid only during the call. It may record events. */
typedef size_t tw_write_function(void *context, const uint8_t *bytes, size_t size);

/* The way back: store up to `size` bytes that have come from the host, and return how many. It never waits.
 */
typedef size_t tw_read_function(void *context, uint8_t *bytes, size_t size);

enum tw_start_mode {
    TW_START_AT_BOOT,
    TW_START_WAIT_FOR_HOST, /* tw_init() returns only once a host has attached, so that it misses nothing */
    TW_START_FROM_HOST,     /* record while a host is attached */
    TW_START_MANUALLY,      /* only initialise, and wait for tw_start() or the host's command to start */
};

/* Zero-initialise it: later releases may add fields, for which zero will keep today's behaviour. */
struct tw_setup {
    uint32_t clock_hz; /* the rate of the clock; for the default one, the core's frequency */
    tw_write_function *write;
    void *context; /* passed to `write` and `read` */
#if TW_CONTROL
    tw_read_function *read; /* may be NULL: the host then cannot control the recorder */
    enum tw_start_mode start;

    /* Called once for each kind of problem, from whatever context met it. It must not block. May be NULL. */
    void (*on_problem)(enum tw_problem problem);
#endif
#if TW_ALLOCATION != TW_STATIC
    size_t buffer_size; /* if the buffer is dynamic, 0 means TW_BUFFER_SIZE */
#endif
#if TW_ALLOCATION == TW_SUPPLIED
    void *buffer; /* what lies before a multiple of TW_BLOCK_SIZE is not used */
#endif
};

#if TW_ENABLED

/* Start recording. Call it once, after a clock of your own is running; later calls do nothing. It returns
 * false if there is no buffer, if exclusives fail in this RAM, or if the default clock does not count on this
 * chip, which the stream then tells the host. */
bool tw_init(const struct tw_setup *setup);

/* Pack waiting events into at most one frame and offer it to the transport. Returns true if more is waiting,
 * which may last for ever on a stalled or slow link: use it to decide on sleep, not to loop. Call it from
 * idle time or a low-priority task. A call made while another is running returns false at once. */
bool tw_drain(void);

/* tw_drain(), but a frame that is not full is sent now. It returns true until all that was recorded before
 * has gone: `while (tw_flush()) {}` before a reset or a deep sleep, if the link is up and keeps up. In a
 * handler that has interrupted the drain it can send nothing, and returns false. */
bool tw_flush(void);

/* Keep track of the clock's wraps. Either this or tw_drain() must be called at least twice per wrap, which
 * is 2^TW_CLOCK_BITS ticks and at most 2^31. Callable from any context. */
void tw_tick(void);

/* The first and the last thing that an interrupt handler does. Zones in a handler without them are shown
 * in whatever it interrupted. */
void tw_irq_enter(void);
void tw_irq_exit(void);

/* From the scheduler: `thread`, any number but UINT32_MAX, runs from now. Thread 0 runs at boot, and
 * thread n on core n. On a core without exclusives, a preemptive scheduler must call it at every switch. */
void tw_thread_switch(uint32_t thread);

/* Name a thread. `name` is sent again from time to time, so it must stay valid until the next call for this
 * thread. When all TW_NAME_SLOTS are in use, a further name is sent only once. NULL, or an empty name, says
 * that the thread has ended: if its number is used again, that is a new thread. */
void tw_thread_name(uint32_t thread, const char *name);

#endif

#ifdef __cplusplus
}
#endif

#endif
