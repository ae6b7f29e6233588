/* Draining from a task, which must neither spin on a dead link nor leave a polled one idle. */
#include "../include/tracewire/kernel.h"

#if TW_ENABLED && TW__ON_TARGET
#include "control.h"

#if TW__STREAMS

#define PATIENCE_PER_SECOND 3000 /* a byte's time at 38,400 baud, and a little more */
#define PATIENCES_PER_TURN 300

/* A number that changes whenever the transport has taken something, or a frame has grown. */
static uint32_t progress(void)
{
    uint32_t sum = 0;
#if TW_CONTROL
    sum = tw__control.status_bytes;
#endif
    TW__EACH_LANE(state) {
        sum += (uint32_t)state->unsent + (uint32_t)state->end + (state->next.sequence << 16);
    }
    return sum;
}

bool tw_drain_turn(void)
{
    static bool is_stalled;
    uint32_t patience = tw__lanes[0].clock_hz / PATIENCE_PER_SECOND;
    uint32_t last = tw__upwards(TW__CLOCK_READING());
    uint32_t seen = progress();
    uint32_t quiet = 0;
    for (uint32_t spent = 0; tw_drain();) {
        uint32_t now = tw__upwards(TW__CLOCK_READING());
        uint32_t passed = ((now - last) & TW__TIME_MASK) + 1; /* so a clock that stands still ends it too */
        last = now;
        spent += passed;
        if (progress() != seen) {
            seen = progress();
            quiet = 0;
            is_stalled = false;
        } else if (is_stalled || (quiet += passed) > patience) {
            is_stalled = true;
            return false;
        }
        if (spent / PATIENCES_PER_TURN > patience) {
            return true;
        }
    }
    is_stalled = false;
    return false;
}

#else

bool tw_drain_turn(void)
{
    tw_tick();
    return false;
}

#endif
#endif
