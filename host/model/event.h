/* What every input format is decoded into, and what the store keeps.
 *
 * The numbers of these enums are written to .twt files: append to them, never renumber.
 * Strings are NUL-terminated bytes from the trace. They need not be UTF-8 and are never trusted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Names a run, a track or a site. Each of the three counts from 1; 0 is none. */
typedef uint32_t tw_id;

/* One life of one source, from a start or reset to the next. All of its times are ticks of one clock. */
struct tw_run {
    const char *source;   /* as the user wrote it, such as "serial:/dev/ttyACM0" */
    const char *format;   /* such as "tracewire" */
    const char *firmware; /* what was running, for people; may be empty */
    uint64_t ticks_per_second;
    uint64_t first_tick; /* the time at which the trace takes up this run */
};

/* What ties a run's clock to the timeline. */
enum tw_placing {
    TW_PLACED_ALONE, /* nothing: its times cannot be compared with those of another clock */
    TW_PLACED_FIRST, /* the timeline is its machine's clock */
    TW_PLACED_BY_WALL_CLOCK,
    TW_PLACED_BY_ROUND_TRIPS,
    TW_PLACING_COUNT
};

/* A point of the piecewise linear map from a run's ticks to the trace's timeline. Before the first point
 * and after the last, the clock runs at its nominal rate. A run with no points starts at its own clock
 * reading if it is its source's first, and otherwise just after the end of the run before it. */
struct tw_clock_point {
    uint64_t tick;
    int64_t ns;
    uint64_t error_ns;
    uint32_t clock; /* runs with the same number here, other than 0, read one clock */
    enum tw_placing placing;
    bool revises; /* it first removes the run's points that are not earlier in both ticks and nanoseconds */
};

enum tw_track_kind {
    TW_TRACK_CPU,       /* which thread runs: SWITCH events */
    TW_TRACK_INTERRUPT, /* IRQ_ENTER and IRQ_EXIT, and the zones and messages between them */
    TW_TRACK_THREAD,    /* zones and messages */
    TW_TRACK_COUNTER,   /* COUNTER events */
    TW_TRACK_FRAMES,    /* FRAME events */
    TW_TRACK_OBJECT,    /* a kernel object or the like: the instants and zones that concern it */
    TW_TRACK_STATE,     /* STATE events */
    TW_TRACK_KIND_COUNT
};

/* What a track is in the traced program, beyond its kind. model/kernel.h says what each of these holds. */
enum tw_track_role {
    TW_AS_NONE,
    TW_AS_IDLE, /* a thread */

    /* Objects. */
    TW_AS_MUTEX,
    TW_AS_SEMAPHORE,
    TW_AS_QUEUE,
    TW_AS_BUFFER,
    TW_AS_CONDITION,
    TW_AS_EVENT,
    TW_AS_NOTIFICATION,
    TW_AS_TIMER,
    TW_AS_WORK,
    TW_AS_WORK_QUEUE,
    TW_AS_SLAB,
    TW_AS_HEAP,
    TW_AS_INTERVAL, /* its parent, if it has one, is the first track of the same intervals */

    /* States. */
    TW_AS_THREAD_STATE,
    TW_AS_CPU_STATE, /* its handle is the CPU's number */
    TW_AS_STATE_MACHINE,

    /* Counters. */
    TW_AS_PRIORITY,
    TW_AS_STACK_HEADROOM,
    TW_AS_FILL_LEVEL,
    TW_AS_HEAP_USE,
    TW_AS_HEAP_GROWTH, /* where the use is not known: the bytes allocated since the last gap, and not freed */
    TW_AS_COUNT
};

/* A row of the timeline. A thread is (run, handle, generation): a reused handle is a new track. */
struct tw_track {
    tw_id run;
    enum tw_track_kind kind;
    /* The thread's or object's handle, or the interrupt's or CPU's number. Frames have that of the thread
     * that marked the first, or 0. */
    uint64_t handle;
    uint32_t generation;
    const char *name;
    tw_id parent; /* the thread or object that it describes, or an interrupt's CPU */
    enum tw_track_role role;
    uint32_t lane; /* only a gap of this lane or a higher one cuts its spans */
};

enum tw_level {
    TW_LEVEL_TRACE,
    TW_LEVEL_DEBUG,
    TW_LEVEL_INFO,
    TW_LEVEL_WARN,
    TW_LEVEL_ERROR,
    TW_LEVEL_COUNT
};

/* A place in the traced program that records events. Where its events differ in which arguments they have,
 * it names those that all begin with, and a map straight after those holds the others by name. */
struct tw_site {
    const char *name; /* for a message, the printf format of its arguments */
    const char *file; /* empty if unknown */
    uint32_t line;
    enum tw_level level; /* of a message */
    uint32_t arg_count;  /* how many arguments have names; an event may carry more or fewer */
    const char *const *arg_names;
};

enum tw_event_kind {
    TW_EVENT_ZONE_BEGIN,
    TW_EVENT_ZONE_END,  /* closes the track's innermost zone; its site, if any, only names its arguments */
    TW_EVENT_IRQ_ENTER, /* opens a span on the interrupt's track; zones nest inside it */
    TW_EVENT_IRQ_EXIT,  /* closes it; a zone still open inside it is incomplete */
    TW_EVENT_SWITCH,    /* on a CPU track; the argument is the track that runs from now; without one, none */
    TW_EVENT_COUNTER,   /* the one argument is the value */
    TW_EVENT_FRAME,     /* ends the track's open frame, if any, and begins the next unless its site is 0 */
    TW_EVENT_MESSAGE,
    TW_EVENT_INSTANT,   /* on any track; its site's name is a name, not a format, and it is no message */
    TW_EVENT_CUT,       /* the track's innermost span has lost its end: it stops here, and is incomplete */
    TW_EVENT_STRAY_END, /* an end whose begin is known to be missing: it is counted, and closes nothing */
    TW_EVENT_STATE,     /* its site names the state that lasts until the next of these; site 0: none */

    /* On the track that was running. The site is the innermost frame; the argument, if any, is an array of
     * its callers' site ids as uints, innermost first. */
    TW_EVENT_SAMPLE,

    /* On the track that was running. The site's name is the flow's. The arguments are its id, a uint or a
     * string, and an enum tw_flow_phase as a uint. */
    TW_EVENT_FLOW,
    TW_EVENT_KIND_COUNT
};

enum tw_flow_phase {
    TW_FLOW_STEP,
    TW_FLOW_BEGIN,
    TW_FLOW_END,
};

struct tw_event {
    uint64_t time;       /* ticks of the track's run, unwrapped */
    const uint8_t *args; /* a sequence of values (model/value.h) */
    uint32_t args_size;
    tw_id track;
    tw_id site; /* 0 for a SWITCH and for a ZONE_END without arguments */
    enum tw_event_kind kind;
};

enum tw_gap_cause {
    TW_GAP_JOINED,      /* the capture began after the run did */
    TW_GAP_DROPPED,     /* the target could not keep the events */
    TW_GAP_LINK,        /* bytes were lost or damaged on the way to the host */
    TW_GAP_CLOCK,       /* the time that passed is not known */
    TW_GAP_FILE,        /* a part of the .twt file is damaged */
    TW_GAP_UNPAIRED,    /* the traced program left out an end, so what was open is not known */
    TW_GAP_STOPPED,     /* recording was stopped */
    TW_GAP_OVERWRITTEN, /* a black box or ring has recorded newer events over these */
    TW_GAP_CAUSE_COUNT
};

/* A stretch of a run in which events may be missing. Every span of the run that is open when the gap is
 * reported ends at `start` and is incomplete; an end event that then finds nothing open makes no span. */
struct tw_gap {
    tw_id run;
    enum tw_gap_cause cause;
    uint64_t start, end; /* ticks */
    uint64_t lost;       /* events known to be missing here; 0 if the number is not known */
    uint64_t offset;     /* of the input byte at which the gap showed */
    uint32_t lane;       /* tracks of higher lanes have lost nothing, and are spared */
};

/* Something that the user should know about the input, such as skipped bytes. It cuts no span. */
struct tw_notice {
    tw_id run; /* 0 before the first */
    enum tw_level level;
    uint64_t offset; /* of the input byte that it is about */
    const char *text;
};

/* What is known of the traced program apart from its events, such as the models that it runs. */
struct tw_document {
    const char *name;
    const char *json_text;
};

/* What a decoder has read of a run, as the input's own format counts it. */
struct tw_tally {
    uint64_t events;
    uint64_t lost; /* events known to be missing, those of the gaps included */
    uint64_t bytes;
    uint64_t last_tick; /* the run is known to have lasted until here, even if it was silent */

    /* For so long before that, some of its tracks may have had events that were still on their way. */
    uint64_t ragged_ticks;
};
