/* The loop that takes records from the lanes to the transport. */
#include "../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__STREAMS
#include "frame.h"
#include "reader.h"
#include "remote.h"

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
            state->next.flags = tw__flags_of(state) | TW_FLAG_GAP;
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
#if TW_CONTROL
            if (!tw_is_recording()) {
                return false;
            }
#endif
            tw__lane_sync(state);
            return true;
        }
    }
}

/* A stopped lane has no heartbeat to end its frame, and a narrow clock may never show that much age. */
TW__INLINE bool frame_is_old(const struct tw__state *state)
{
#if TW_CONTROL
    if (!tw_is_recording()) {
        return true;
    }
#endif
    uint32_t age = (tw__upwards(TW__CLOCK_READING()) - state->opened) & TW__TIME_MASK;
    return age >= state->clock_hz / (1000 / TW_FLUSH_MS);
}

/* Pack a frame of the lane, or go on sending one. Returns whether the lane has more. */
TW__INLINE uint32_t serve(struct tw__state *state, uint32_t flush)
{
    /* A flush is over when the frame that emptied the lane has gone, whatever was recorded meanwhile. */
    uint32_t more = state->more;
    if (state->unsent == NULL) {
        more = fill(state, flush);
        state->more = more | (flush ^ 1);
        if (state->end != NULL && ((more | flush) != 0 || frame_is_old(state))) {
            state->end = tw__frame_add_crc(state->words, state->end);
            state->unsent = state->bytes;
        }
    }
    if (state->unsent != NULL) {
        size_t size = (size_t)(state->end - state->unsent);
        size_t sent = tw__offer(state->unsent, size);
        if (sent != size) {
            more = true;
        } else {
            state->unsent = state->end = NULL;
        }
        if (sent < size) { /* so an error's -1 counts as nothing taken */
            state->unsent += sent;
        }
    }
    return more;
}

#if TW_CONTROL || TW__LANE_COUNT > 1

/* The host merges the lanes by time, so one that is never served would hold the others back. */
#define MOST_TURNS_MISSED 16

/* Whether the status holds the transport. It is sent only between frames. */
TW__INLINE bool talk(bool is_between_frames)
{
#if TW_CONTROL
    static uint32_t reported_lost;
    uint32_t lost = 0;
    bool is_drained = true;
    TW__EACH_LANE(state) {
        lost += state->context.lost;
        is_drained &=
            state->end == NULL && (tw__head_address(state->head) & ~TW__CLOSED_BITS) == (uint32_t)state->at;
    }
    if (lost != reported_lost) {
        reported_lost = lost;
        tw__report(TW_PROBLEM_DROPPED);
    }
    tw__remote_listen();
    return is_between_frames && tw__remote_speak(is_drained);
#else
    (void)is_between_frames;
    return false;
#endif
}

/* The `place`th lane to be asked in a turn: the most urgent first, and the cores in rotation. */
TW__INLINE struct tw__state *lane_in_turn(uint32_t turn, uint32_t place)
{
    uint32_t round = turn / TW_CORES;
    uint32_t lane = round % MOST_TURNS_MISSED == 0 ? round / MOST_TURNS_MISSED + place / TW_CORES
                                                   : TW_LANES - 1 - place / TW_CORES;
    return tw__lane_of_core((turn + place) % TW_CORES, lane % TW_LANES);
}

static uint32_t take_turns(uint32_t flush)
{
    static struct tw__state *sending; /* whose frame the transport has taken a part of */
    static uint32_t turn;
    static bool is_flushing;
    static uint32_t flushed; /* a bit for each lane that the flush under way is done with */
    if (talk(sending == NULL)) {
        return true;
    }

    /* The host trusts one core's threads only as far as it has heard from the others. */
    TW__EACH_LANE(state) {
        if (TW_CORES > 1 && flush && !is_flushing) {
            tw__lane_sync(state);
        }
    }
    flushed = flush && is_flushing ? flushed : 0;
    is_flushing = flush;
    turn += sending == NULL;
    for (uint32_t place = 0; place < TW__LANE_COUNT;) {
        struct tw__state *state = sending != NULL ? sending : lane_in_turn(turn, place++);
        uint32_t bit = 1u << tw__number_of(state);
        if ((flushed & bit) == 0) {
            uint32_t more = serve(state, flush);
            sending = state->unsent != NULL ? state : NULL;
            if (more) {
                return true;
            }
            flushed |= bit;
        }
    }
    is_flushing = false;
    return false;
}

#else

#define take_turns(flush) serve(tw__lanes, flush)

#endif

static bool step(uint32_t flush)
{
    struct tw__state *first = tw__lanes;
    tw_tick();
    if (!tw__arch_replace(&first->drain_free, 1, 0)) {
        return false;
    }
    tw__fence();
    uint32_t more = take_turns(flush);
    tw__fence();
    __asm__ __volatile__("" ::: "memory");
    first->drain_free = 1;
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
