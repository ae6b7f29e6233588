/* Puts timestamps on one timeline. A time before the last one may be a wrap, an event that was sent late, a
 * counter that overflowed beneath a wider timestamp, or damage. docs/ctf.md has the rules. */
#pragma once

#include "decode/ctf/probe.h"

struct tw_ctf_clock {
    bool running;
    uint64_t last;        /* the ticks of the latest event, as its cursor had them */
    uint64_t before_last; /* to go back to, if that event turns out to be damaged */
    uint64_t shift;       /* makes up for the steps back so far */
    uint64_t last_shift;  /* its part from the latest */
    uint64_t period;      /* of the counter, once an overflow has shown it */
    uint64_t longest;     /* step between two events */
    uint64_t damaged_at;  /* what `last` was when events last went missing */

    /* Zephelin may send a model's layers after the inference that they belong to. */
    unsigned open_inferences;
    uint64_t opened_at;
    bool has_layers; /* the open inference sends them as they happen */
    bool delays;     /* this target has delayed some */
    struct {
        bool known, had_layers;
        uint64_t start, next, end;
    } ended;
};

enum tw_ctf_placing {
    TW_PLACED,
    TW_PLACED_LATE,     /* it keeps its earlier time, and the clock is where it was */
    TW_PLACED_OVERFLOW, /* the counter's period was added */
    TW_PLACED_STEP,     /* the clock went back, and how much time passed is not known */
    TW_PLACED_NOWHERE,  /* the events around it contradict its time */
};

static inline uint64_t tw__ctf_clock_advance(struct tw_ctf_clock *clock, uint64_t ticks)
{
    clock->before_last = clock->last;
    clock->last = ticks;
    return ticks + clock->shift;
}

/* Whether the event follows the last so closely that tw__ctf_clock_advance places it. */
static inline bool tw__ctf_clock_usual(struct tw_ctf_clock *clock, const struct tw_ctf_record *record,
                                       uint64_t ticks)
{
    uint64_t step = ticks - clock->last;
    bool anchored = record->stream->roles.bits[TW_REG_BEGIN] != 0;
    if (!clock->running || step >= (anchored ? INT64_MAX : tw__ctf_usual_step(record->time_bits))) {
        return false;
    }
    clock->longest = MAX(clock->longest, step);
    return true;
}

static inline bool tw__ctf_clock_awaits_layers(const struct tw_ctf_clock *clock)
{
    return clock->ended.known && (clock->open_inferences == 0 || !clock->ended.had_layers);
}

/* Whether it is a layer of an inference that has ended, and if so when it happened. */
bool tw__ctf_clock_delayed(struct tw_ctf_clock *clock, const struct tw_ctf_record *record, uint64_t ticks,
                           uint64_t *time);

/* Place any other event, which is the first of `chain`. Times are unwrapped ticks. */
enum tw_ctf_placing tw__ctf_clock_place(struct tw_ctf_clock *clock, const struct tw_ctf_record *record,
                                        const struct tw_ctf_chain *chain, uint64_t *time);

/* Tell the clock of an event in order that has a part. */
void tw__ctf_clock_note(struct tw_ctf_clock *clock, enum tw_ctf_part part, uint64_t time);

/* Events are missing. */
void tw__ctf_clock_interrupt(struct tw_ctf_clock *clock);
