/* Start-up, the heartbeat, and the loop that takes records from the lane to the transport. */
#include "../include/tracewire/config.h"

#if TW_ENABLED
#include "frame.h"
#include "identity.h"
#include "names.h"
#include "reader.h"

#define HEARTBEATS_PER_SECOND 8

static struct {
    tw_write_function *write;
    void *context;
    volatile uint32_t busy;
    volatile uint32_t last_heartbeat;
    uint16_t sent, size; /* of the sealed frame */
} drain;

__attribute__((noinline)) bool tw_init(const struct tw_setup *setup)
{
    uint32_t *field = tw__frame.field;
    if (tw__lane.head == 0) {
        drain.write = setup->write;
        drain.context = setup->context;
        field[TW_FIELD_VERSION] = TW_WIRE_VERSION;
        field[TW_FIELD_FIRMWARE] = tw__firmware_id();
        field[TW_FIELD_CLOCK_HZ] = tw__arch_start_clock() ? setup->clock_hz : 0;
#ifdef TW__CLOCK_REGISTER
        tw__lane.clock = TW__CLOCK_REGISTER;
#endif
        __asm__ __volatile__("" ::: "memory"); /* an interrupt may record as soon as the lane is open */
        tw__reader_start();
        tw__lane_sync();
    }
    return field[TW_FIELD_CLOCK_HZ] != 0;
}

void tw_tick(void)
{
    if (tw__lane.head == 0) {
        return;
    }
    uint32_t before = tw__lane.quarters;
    uint32_t now = tw__upwards(TW__CLOCK_READING());
    uint32_t passed = ((now >> TW__QUARTER_SHIFT) - before) & 3;
    uint32_t quiet = (now - drain.last_heartbeat) & TW__TIME_MASK;
    if (passed == 0 && quiet <= tw__frame.field[TW_FIELD_CLOCK_HZ] / HEARTBEATS_PER_SECOND) {
        return;
    }

    while (!tw__arch_swap(&tw__lane.quarters, before, before + passed, &tw__lane.quarters, before)) {
        if (tw__lane.quarters != before) {
            return; /* another caller has done it */
        }
    }
    drain.last_heartbeat = now;
    tw__reader.patience >>= 1;
    tw__lane_sync();
    tw__names_repeat_one();
}

/* Whether the host has yet to hear of a drop. With nothing else to record, the drain must tell it. */
static bool drop_untold(void)
{
    return (tw__head_address(tw__lane.head) & TW__CLOSED) != 0 ||
           tw__lane.lost != tw__frame.field[TW_FIELD_LOST];
}

/* Pack what the lane holds, and seal the frame if it is due. Returns whether there is more to do now. */
static bool fill(bool flush)
{
    tw__reader_reclaim();
    enum tw__reading reading;
    while ((reading = tw__reader_next()) == TW__RECORD ? tw__frame_pack() : reading == TW__SKIPPED) {
        if (reading == TW__SKIPPED) {
            tw__frame.field[TW_FIELD_CONTEXT] = TW_CONTEXT_GAP | TW_CONTEXT_NO_THREAD;
        }
    }

    bool more = reading == TW__RECORD || (flush && reading == TW__WAITING);
    if (reading == TW__EMPTY && drop_untold()) {
        tw__lane_sync();
        more = flush;
    }
    if (tw__frame.end != NULL) {
        uint32_t hz = tw__frame.field[TW_FIELD_CLOCK_HZ];
        uint32_t age = (tw__upwards(TW__CLOCK_READING()) - tw__frame.opened) & TW__TIME_MASK;
        if (more || flush || age >= hz / 1000 * TW_FLUSH_MS) {
            drain.size = (uint16_t)tw__frame_seal();
            drain.sent = 0;
        }
    }
    return more;
}

static bool step(bool flush)
{
    if (tw__lane.head == 0) {
        return false;
    }
    tw_tick();
    while (!tw__arch_swap(&drain.busy, 0, 1, &drain.busy, 0)) {
        if (drain.busy != 0) {
            return false;
        }
    }

    /* After finishing an earlier frame, nothing is known of the lane: ask to be called again. */
    bool more = drain.sent != drain.size || fill(flush);
    if (drain.sent != drain.size) {
        drain.sent += (uint16_t)drain.write(drain.context, tw__frame.bytes + drain.sent,
                                            (size_t)(drain.size - drain.sent));
        more |= drain.sent != drain.size;
    }

    __asm__ __volatile__("" ::: "memory");
    drain.busy = 0;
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
