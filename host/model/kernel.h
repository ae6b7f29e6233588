/* How a kernel's doings lie in tracks and events, as decode/kernel writes them and the analysis reads them.
 * This is part of the .twt format: append, never renumber.
 *
 * A kernel's sites have no file. Their `line` is a code, so an event is understood without its name.
 *
 *   Role              Parent   Events
 *   THREAD_STATE      thread   STATE, whose code is a tw_state_code(); one of TW_STATE_READY has the waker's
 *                              track as its argument, if that is known
 *   an object's                INSTANT for each call. STATE while a mutex is held or a handler runs
 *   HEAP                       INSTANT for each block, with the arguments of enum tw_block_arg
 *   FILL_LEVEL        object   COUNTER of items or bytes; a second argument is the capacity
 *   HEAP_USE, _GROWTH heap     COUNTER of bytes; likewise
 *   STACK_HEADROOM    thread   COUNTER of the least free bytes so far; a second argument is the stack's size
 *   PRIORITY          thread   COUNTER, inheritance included
 *   CPU_STATE                  STATE, named for people
 *   STATE_MACHINE              STATE, named by the program
 *   INTERVAL                   zones
 *
 * The code of an INSTANT is that of tracewire/kernel_events.h. */
#pragma once

#include <tracewire/kernel_events.h>

#include "model/event.h"

enum tw_state {
    TW_STATE_UNKNOWN, /* has no site */
    TW_STATE_RUNNING,
    TW_STATE_NEXT_JOB,   /* running, and the program has said that its last job is over */
    TW_STATE_READY,      /* woken, and not yet running */
    TW_STATE_PREEMPTED,  /* ready, having run */
    TW_STATE_BLOCKED,    /* waits for something to do, which ends its job */
    TW_STATE_CONTENDING, /* blocked in the middle of its job, for a lock, room or memory */
    TW_STATE_SLEEPING,
    TW_STATE_SUSPENDED,
    TW_STATE_HELD, /* the rest are states of objects */
    TW_STATE_SHARED,
    TW_STATE_HANDLING,
    TW_STATE_COUNT
};

/* `other` is the track of the object that a thread waits for, or of a mutex's owner; 0 if it is not known. */
static inline uint32_t tw_state_code(enum tw_state state, tw_id other)
{
    return other << 4 | state;
}

static inline enum tw_state tw_state_of(uint32_t code)
{
    return (code & 15) < TW_STATE_COUNT ? (enum tw_state)(code & 15) : TW_STATE_UNKNOWN;
}

static inline tw_id tw_state_other(uint32_t code)
{
    return code >> 4;
}

/* The arguments of a call. One that is not known is null, or left off the end. */
enum tw_call_arg {
    TW_CALL_ARG_CALLER,   /* a track */
    TW_CALL_ARG_VALUE,    /* the event's second word */
    TW_CALL_ARG_WAITED,   /* nanoseconds since the call blocked */
    TW_CALL_ARG_HOLDER,   /* the track of the thread that held the mutex then */
    TW_CALL_ARG_INVERTED, /* whether that thread's own priority was less urgent than the caller's */
    TW_CALL_ARG_COUNT
};

enum tw_block_arg {
    TW_BLOCK_ARG_CALLER,
    TW_BLOCK_ARG_ADDRESS,
    TW_BLOCK_ARG_SIZE,
    TW_BLOCK_ARG_STACK, /* an array of sites, innermost first */
    TW_BLOCK_ARG_COUNT
};

/* On a track that has a role, an argument whose name ends so is a track's id, and is shown as its name. */
#define TW_TRACK_ARG_SUFFIX "_track"
