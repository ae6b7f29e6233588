/* Start-up, the heartbeat, and the loop that takes records from the lanes to the transport. */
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

TW__INLINE bool frame_is_old(const struct tw__state *state)
{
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
    is_flushing = flush;
    flushed = flush ? flushed : 0;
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
    flushed = 0;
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
