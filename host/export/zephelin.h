/* Turns decoded CTF events into the TEF events of Zephelin's viewer, as text, while they come.
 *
 * A converter serves one run of the target: to reset, free it and make another. Its memory grows with threads
 * and names, up to fixed limits, and not with events. The result does not depend on the batches. */
#pragma once

#include "decode/ctf/metadata.h"
#include "symbols/build.h"

/* Valid during the call only. */
struct tw_zephelin_event {
    uint64_t time_ns; /* `ts`, which the text has in microseconds */
    int64_t tid;
    char phase;       /* 'B', 'E' or 'M' */
    const char *text; /* one JSON object in valid UTF-8, with no line break in it; not terminated */
    size_t size;
    const char *name; /* inside the text, so it is escaped */
    size_t name_size;
    bool is_function; /* an instr:: event */
};

struct tw_zephelin_setup {
    const struct tw_ctf_metadata *metadata; /* these two must outlive the converter */
    const struct tw_build *build;

    /* Hears the events in the order of the input. Delayed layers keep their earlier times, so whoever needs
     * the order of time must sort. */
    void (*emit)(void *context, const struct tw_zephelin_event *event);
    void *context;

    /* The rest is for files, and zero for a live trace. */
    size_t tflm_models;   /* as an earlier pass counted them */
    uint64_t main_thread; /* stands for the running thread until the first switch */
    bool legacy;          /* follow the rules of the converter of 2025 */
    bool bare_functions;  /* instr:: events lose `cat` and `args` and name their threads; their switches go */
    int64_t shift_ns;     /* added to every time */
};

/* A time with `shift_ns` added. It stops at 0. */
static inline uint64_t tw_zephelin_shifted(uint64_t time_ns, int64_t shift_ns)
{
    return shift_ns < 0 && time_ns < 0 - (uint64_t)shift_ns ? 0 : time_ns + (uint64_t)shift_ns;
}

struct tw_zephelin;

struct tw_zephelin *tw_zephelin_new(const struct tw_zephelin_setup *setup);
void tw_zephelin_free(struct tw_zephelin *converter);

/* An inference of microTVM is named after its layers, so it and what follows are held back until the first of
 * them, or for 65,536 events. */
void tw_zephelin_convert(struct tw_zephelin *converter, const struct tw_ctf_event *events, size_t count);

/* Whether events are held back. */
bool tw_zephelin_is_holding(const struct tw_zephelin *converter);

/* Emit what is held back, named as well as is known. For the end of the input, or when it has gone quiet. */
void tw_zephelin_flush(struct tw_zephelin *converter);

/* Events are missing here, so what was open may have ended: later layers are not taken for its layers. */
void tw_zephelin_gap(struct tw_zephelin *converter);

/* For a file, which has one set of metadata for all its runs: the target has restarted, so forget what ran,
 * but keep names, regions and the numbers of models. */
void tw_zephelin_next_run(struct tw_zephelin *converter, int64_t shift_ns);

/* Take from `other` which thread runs on each CPU: for a reset while the target goes on. */
void tw_zephelin_adopt_running(struct tw_zephelin *converter, const struct tw_zephelin *other);

/* Name the threads that only `other` has a name for. */
void tw_zephelin_adopt_thread_names(struct tw_zephelin *converter, const struct tw_zephelin *other);

/* Append `thread_name` events, each followed by a comma: all of them, or only those that are new or changed
 * since the last such call. Asking for all does not count as telling. Returns how many were appended. */
size_t tw_zephelin_thread_names(struct tw_zephelin *converter, bool only_new, GString *out);

/* A new array of the MODEL, MEMORY::SYMBOLS and MEMORY::STATICALLY_ASSIGNED_MEM events, as known by now. */
json_t *tw_zephelin_metadata(const struct tw_zephelin *converter);
