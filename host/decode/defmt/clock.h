/* What a frame's timestamp says: its unit, and whether a step in it is a wrap, a late frame or a restart. */
#pragma once

#include "decode/defmt/frame.h"

enum tw_defmt_clock_kind {
    TW_DEFMT_NO_CLOCK, /* frames are counted instead */
    TW_DEFMT_INTEGER,
    TW_DEFMT_FRACTION, /* seconds, a point, and a zero-padded fraction */
    TW_DEFMT_FLOATING, /* seconds */
};

struct tw_defmt_clock {
    enum tw_defmt_clock_kind kind;
    uint64_t ticks_per_second;
    bool is_guessed;  /* the timestamp states no unit */
    bool says_more;   /* than the time */
    bool is_direct;   /* its first argument is the count */
    unsigned place;   /* of the time among the timestamp's numbers */
    uint64_t mask;    /* of the bits that the count has */
    double unit;      /* in ticks, of a floating-point time */
    int64_t lateness; /* how many ticks a frame may be behind the newest and still be sorted in */
};

/* Find the clock from the first frame. `rate` is the user's, or 0. */
void tw_defmt_clock_init(struct tw_defmt_clock *clock, const struct tw_defmt_frame *frame, uint64_t rate);

/* False if this frame has no time. */
bool tw_defmt_clock_read(const struct tw_defmt_clock *clock, const struct tw_defmt_frame *frame,
                         uint64_t *count);

/* The ticks from one count to another. A step back that a wrap does not explain is negative, however far. */
int64_t tw_defmt_clock_step(const struct tw_defmt_clock *clock, uint64_t from, uint64_t to);
