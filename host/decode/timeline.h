/* Puts the runs of processes on one timeline. Those of one machine read the same clocks, and are placed by
 * them exactly. Once there are two machines, each that answers round trips follows the host's clock. Any
 * other is placed by its wall clock. */
#pragma once

#include "decode/decoder.h"

enum tw_machine_clock {
    TW_CLOCK_CYCLES, /* x86's TSC, or Arm's virtual counter */
    TW_CLOCK_MONOTONIC_RAW,
    TW_CLOCK_MONOTONIC,
    TW_MACHINE_CLOCK_COUNT
};

struct tw_clock_reading {
    uint64_t count;
    double ns_per_count; /* by the run's own reckoning; 0 if this clock was not read */
};

/* One instant of a run, on all the clocks that its process can read. */
struct tw_anchor {
    const struct tw_decoder_setup *setup; /* its options hold the timeline; without one, the run is alone */
    const char *host;                     /* as the machine names itself, which need not be unique */
    uint64_t tick, ticks_per_second;
    struct tw_clock_reading readings[TW_MACHINE_CLOCK_COUNT]; /* of several that match, the first counts */
    int64_t wall_ns;                                          /* since 1970 */
    uint64_t wall_error_ns;
    bool is_timed; /* the run has just begun, and round trips will follow */
};

/* One format lists this among its settings. */
#define TW_TIMELINE_SETTING                                                                    \
    {                                                                                          \
        "machine", "[N=]NAME", "processes with the same name here share their machine's clock" \
    }

struct tw_timeline *tw_timeline_new(void);
void tw_timeline_free(struct tw_timeline *timeline);

/* A run with this anchor will come. The timeline starts at the earliest such, or else at the first placed. */
void tw_timeline_expect(const struct tw_anchor *anchor);

/* Give a new run its clock points, and return where the anchor lies. `previous_end_ns` is where the source's
 * last run ended, or INT64_MIN: if `first_tick` would lie before that, the machine has started again. */
int64_t tw_timeline_place(const struct tw_anchor *anchor, tw_id run, uint64_t first_tick,
                          int64_t previous_end_ns);

/* ---- Round trips ---- */

/* The host's clock. */
int64_t tw_timeline_now(void);

/* Whether a device that has not been placed has anything to be aligned with. */
bool tw_timeline_has_company(const struct tw_decoder_setup *setup);

/* Let a run with a clock of its own, such as a microcontroller's, take round trips. Call it before each. */
void tw_timeline_adopt(const struct tw_decoder_setup *setup, tw_id run, const struct tw_run *facts,
                       uint64_t tick);

/* The run's clock read `tick` at some moment from `sent_ns` to now. `is_repeated`: more will follow. */
void tw_timeline_round_trip(const struct tw_decoder_setup *setup, tw_id run, uint64_t tick, int64_t sent_ns,
                            bool is_repeated);

/* The run has lasted until now. Call it on each of the decoder's ticks, and once more when the run ends. */
void tw_timeline_keep_up(const struct tw_decoder_setup *setup, tw_id run, bool has_ended);
