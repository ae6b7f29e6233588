/* A stream's start-up, and its heartbeat, which counts the clock's wraps. */
#include "../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__STREAMS
#include "frame.h"
#include "identity.h"
#include "names.h"
#include "reader.h"
#include "remote.h"

#define HEARTBEATS_PER_SECOND 8

TW__INLINE void start_lane(struct tw__state *state, struct tw__space space, uint32_t firmware, uint32_t how)
{
    state->clock_hz = tw__lanes[0].clock_hz;
    if (tw__number_of(state) > 0 && state->context.thread == 0) {
        state->context.thread =
            tw__number_of(state) % TW_LANES > 0 ? TW_UNKNOWN_THREAD : tw__number_of(state) / TW_LANES;
    }
    tw__frame_start(state, firmware);
#ifdef TW__CLOCK_REGISTER
    state->clock = TW__CLOCK_REGISTER;
#endif
    __asm__ __volatile__("" ::: "memory"); /* an interrupt may record as soon as the lane is open */
    tw__reader_start(state, tw__buffer_share(space, state), how);
}

/* How the lanes start, or 0 if the setup cannot work. */
TW__INLINE uint32_t start_control(const struct tw_setup *setup, uint32_t firmware)
{
#if TW_CONTROL
    tw__control.on_problem = setup->on_problem;
    tw__remote_start(setup, firmware);
    bool needs_host = setup->start == TW_START_WAIT_FOR_HOST || setup->start == TW_START_FROM_HOST;
    if (setup->write == NULL || (needs_host && setup->read == NULL)) {
        tw__report(TW_PROBLEM_NO_TRANSPORT);
        return 0;
    }
    if (tw__lanes[0].clock_hz == 0) {
        tw__report(setup->clock_hz == 0 ? TW_PROBLEM_NO_CLOCK_RATE : TW_PROBLEM_CLOCK_STOPPED);
    }
    return setup->start == TW_START_AT_BOOT ? TW__CLOSED : TW__STOPPED;
#else
    (void)setup, (void)firmware;
    return TW__CLOSED;
#endif
}

__attribute__((noinline)) bool tw_init(const struct tw_setup *setup)
{
    struct tw__state *first = tw__lanes;
    if (first->head == 0) {
        first->write = setup->write;
        first->write_context = setup->context;
        if (tw__arch_start_clock()) {
            first->clock_hz = setup->clock_hz;
        }
        uint32_t firmware = tw__firmware_id();
        uint32_t how = start_control(setup, firmware);
        if (how == 0) {
            return false;
        }
        struct tw__space space = tw__buffer_obtain(setup);
        if (space.size == 0 || !tw__arch_can_swap()) {
            tw__report(space.size == 0 ? TW_PROBLEM_NO_BUFFER : TW_PROBLEM_NO_EXCLUSIVES);
            first->drain_free = TW_CONTROL; /* the status can still say so */
            return false;
        }
        TW__EACH_LANE(state) {
            start_lane(state, space, firmware, how);
        }
        tw_tick();
        TW__EACH_LANE(state) {
            if (TW_CORES > 1) {
                tw__lane_sync(state); /* the host trusts no core's threads until it has heard from all */
            }
        }
        first->drain_free = 1;
#if TW_CONTROL
        while (setup->start == TW_START_WAIT_FOR_HOST && first->clock_hz != 0 && !tw_is_recording()) {
            tw_drain();
        }
#endif
    }
    return first->clock_hz != 0;
}

TW__INLINE void tick(struct tw__state *state)
{
    if (state->head == 0) {
        tw__follow_systick();
        return;
    }

    /* Lanes start one by one, perhaps in different quarters, and must agree on the time all the same. */
    uint32_t quarters = state->context.quarters;
    uint32_t known = tw__number_of(state) > 0 ? tw__lanes[0].context.quarters : quarters;
    tw__fence();
    uint32_t now = tw__upwards(TW__CLOCK_READING());
    uint32_t passed = (((now >> TW__QUARTER_SHIFT) - known) & 3) + known - quarters;
    uint32_t quiet = (now - state->last_heartbeat) & TW__TIME_MASK;
    bool due = passed != 0 || quiet > state->clock_hz / HEARTBEATS_PER_SECOND;
    if (due && tw__arch_replace(&state->context.quarters, quarters, quarters + passed)) {
        state->last_heartbeat = now;
        state->waited = (uint8_t)(state->waited << 1);
        tw__lane_sync(state);
        if (tw__number_of(state) == 0) {
            tw__names_repeat(state->heartbeats++);
        }
    }
}

void tw_tick(void)
{
    TW__EACH_LANE(state) {
        tick(state);
    }
}

#endif
