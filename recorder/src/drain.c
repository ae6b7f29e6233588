/* Start-up, the heartbeat, and the loop that takes records from the lane to the transport. */
#include "../include/tracewire/tracewire.h"

#if TW_ENABLED
#include "frame.h"
#include "identity.h"
#include "names.h"
#include "reader.h"

#define HEARTBEATS_PER_SECOND 8

__attribute__((noinline)) bool tw_init(const struct tw_setup *setup)
{
    struct tw__state *state = &tw__state;
    if (state->head == 0) {
        state->write = setup->write;
        state->write_context = setup->context;
        if (tw__arch_start_clock()) {
            state->clock_hz = setup->clock_hz;
        }
        tw__frame_start(state, tw__firmware_id());
#ifdef TW__CLOCK_REGISTER
        state->clock = TW__CLOCK_REGISTER;
#endif
        __asm__ __volatile__("" ::: "memory"); /* an interrupt may record as soon as the lane is open */
        tw__reader_start(state);
        tw_tick();
        state->drain_free = 1;
    }
    return state->clock_hz != 0;
}

void tw_tick(void)
{
    struct tw__state *state = &tw__state;
    if (state->head == 0) {
        return;
    }
    uint32_t quarters = state->context.quarters;
    uint32_t now = tw__upwards(TW__CLOCK_READING());
    uint32_t passed = ((now >> TW__QUARTER_SHIFT) - quarters) & 3;
    uint32_t quiet = (now - state->last_heartbeat) & TW__TIME_MASK;
    bool due = passed != 0 || quiet > state->clock_hz / HEARTBEATS_PER_SECOND;
    if (due && tw__arch_replace(&state->context.quarters, quarters, quarters + passed)) {
        state->last_heartbeat = now;
        state->waited = (uint8_t)(state->waited << 1);
        tw__lane_sync();
        tw__names_repeat(state->heartbeats++);
    }
}

/* Pack what the lane holds, as far as the frame takes it. Returns whether there is more to do now. */
__attribute__((noinline)) static bool fill(struct tw__state *state, bool flush)
{
    tw__reader_reclaim(state);
    for (;;) {
        switch (tw__reader_next(state)) {
        case TW__RECORD:
            if (!tw__frame_pack(state)) {
                return true;
            }
            break;
        case TW__SKIPPED:
            state->next.flags = TW__FLAGS | TW_FLAG_GAP;
            state->next.context.thread = TW_UNKNOWN_THREAD;
            state->next.context.depth = 0;
            return true;
        case TW__WAITING:
            return flush;
        case TW__EMPTY:
            /* Only a header tells of drops, and none may have followed the last of them. */
            if (!flush || state->context.lost == state->next.context.lost) {
                return false;
            }
            tw__lane_sync();
            return true;
        }
    }
}

TW__INLINE bool frame_is_old(const struct tw__state *state)
{
    uint32_t age = (tw__upwards(TW__CLOCK_READING()) - state->opened) & TW__TIME_MASK;
    return age >= state->clock_hz / (1000 / TW_FLUSH_MS);
}

static bool step(uint32_t flush)
{
    struct tw__state *state = &tw__state;
    tw_tick();
    if (!tw__arch_replace(&state->drain_free, 1, 0)) {
        return false;
    }

    /* A flush is over when the frame that emptied the lane has gone, whatever was recorded meanwhile. */
    uint32_t more = state->more;
    if (state->unsent == NULL) {
        more = fill(state, flush);
        state->more = more | (flush ^ 1);
        if (state->end != NULL && ((more | flush) != 0 || frame_is_old(state))) {
            tw__frame_seal(state);
        }
    }
    if (state->unsent != NULL) {
        size_t size = (size_t)(state->end - state->unsent);
        size_t sent = state->write(state->write_context, state->unsent, size);
        if (sent != size) {
            more = true;
        } else {
            state->unsent = state->end = NULL;
        }
        if (sent < size) { /* so an error's -1 counts as nothing taken */
            state->unsent += sent;
        }
    }

    __asm__ __volatile__("" ::: "memory");
    state->drain_free = 1;
    return more;
}

bool tw_drain(void)
{
    return step(false);
}

bool tw_flush(void)
{
    return step(true);
}

#endif
