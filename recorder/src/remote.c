#include "../include/tracewire/tracewire.h"

#if TW_ENABLED && TW__STREAMS && TW_CONTROL
#include "frame.h"
#include "names.h"
#include "remote.h"

#define STATUS_PER_SECOND 2

/* A host that sends without pause must not keep the drain from its work. */
#define MOST_BYTES_AT_ONCE 64

#define FRAME_SIZE(numbers) (2 + TW_WIRE_NUMBER_SIZE * (numbers) + TW_WIRE_CRC_SIZE)

static struct {
    uint32_t firmware;
    uint32_t state;    /* the bits of TW_STATUS_STATE that never change */
    uint32_t token;    /* of the last command */
    uint32_t spoke_at; /* the clock */
    uint32_t told;     /* a sum of what the last status said, to see a change */
    bool owes_answer;

    const uint8_t *unsent, *end;
    uint32_t out[(FRAME_SIZE(TW_STATUS_FIELD_COUNT) + 3) / 4];

    uint32_t received; /* since the last zero; it counts on past the buffer */
    uint32_t in[(FRAME_SIZE(2 + TW_WIRE_MAX_COMMAND_WORDS) + 3) / 4];
} remote;

void tw__remote_start(const struct tw_setup *setup, uint32_t firmware)
{
    tw__control.read = setup->read;
    remote.firmware = firmware;
    remote.owes_answer = true;
    remote.state = setup->read != NULL ? TW_STATE_LISTENS : 0;
    if (setup->start == TW_START_WAIT_FOR_HOST || setup->start == TW_START_FROM_HOST) {
        remote.state |= TW_STATE_WANTS_HOST;
    }
}

/* ---- Commands ---- */

static void obey(uint32_t command, const uint32_t *words, uint32_t count)
{
    if (command == TW_COMMAND_START) {
        tw_start();
    } else if (command == TW_COMMAND_STOP) {
        tw_stop();
    } else if (command == TW_COMMAND_FILTER && count >= 2) {
        tw__set_filter(words[0], words[1]);
    } else if (command == TW_COMMAND_NAMES) {
        tw__names_repeat_all();
#if TW_WATCH_SLOTS > 0
    } else if (command == TW_COMMAND_WATCH) {
        tw__watch_command(words, count);
#endif
    } else if (command != TW_COMMAND_STATUS) {
        tw__report(TW_PROBLEM_UNKNOWN_COMMAND);
    }
}

/* Sealing the bytes again must give the CRC that came with them. */
static bool is_intact(uint8_t *end)
{
    volatile uint8_t crc[TW_WIRE_CRC_SIZE]; /* volatile: or a compiler would call memcpy */
    for (uint32_t i = 0; i < TW_WIRE_CRC_SIZE; i++) {
        crc[i] = end[i];
    }
    tw__frame_add_crc(remote.in, end);
    uint32_t differs = 0;
    for (uint32_t i = 0; i < TW_WIRE_CRC_SIZE; i++) {
        differs |= crc[i] ^ end[i];
    }
    return differs == 0;
}

static void take_command(uint32_t size)
{
    uint8_t *at = (uint8_t *)remote.in + 1;
    if (size <= TW_WIRE_CRC_SIZE || size + 2 > sizeof remote.in || !is_intact(at + size - TW_WIRE_CRC_SIZE)) {
        return;
    }
    uint32_t numbers[2 + TW_WIRE_MAX_COMMAND_WORDS];
    uint32_t count = 0, value = 0, shift = 0;
    for (const uint8_t *end = at + size - TW_WIRE_CRC_SIZE; at < end; at++) {
        if (shift > 28 || count == 2 + TW_WIRE_MAX_COMMAND_WORDS) {
            return;
        }
        if (*at >= 0x80) {
            value |= (*at & 0x7fu) << shift;
            shift += 7;
        } else {
            numbers[count++] = value | (*at - 1u) << shift;
            value = shift = 0;
        }
    }
    if (count >= 2 && numbers[0] >= TW_COMMAND_STATUS) { /* a line that echoes brings back our own frames */
        remote.token = numbers[1];
        remote.owes_answer = true;
        obey(numbers[0], numbers + 2, count - 2);
    }
}

void tw__remote_listen(void)
{
    for (uint32_t left = MOST_BYTES_AT_ONCE; tw__control.read != NULL && left > 0; left--) {
        uint8_t byte;
        size_t got = tw__control.read(tw__lanes[0].write_context, &byte, 1);
        if (got != 1) {
            if (got != 0) {
                tw__report(TW_PROBLEM_TRANSPORT_FAILED);
            }
            return;
        }
        if (byte == 0) {
            take_command(remote.received);
            remote.received = 0;
        } else if (++remote.received < sizeof remote.in) {
            ((uint8_t *)remote.in)[remote.received] = byte;
        }
    }
}

/* ---- The status ---- */

static void prepare_status(bool is_drained)
{
    const struct tw__state *first = &tw__lanes[0];
    uint32_t quarters = first->context.quarters;
    uint32_t now = tw__upwards(TW__CLOCK_READING());
    uint32_t state = remote.state | (tw_is_recording() ? TW_STATE_RECORDING
                                     : is_drained      ? TW_STATE_DRAINED
                                                       : 0);
    uint32_t frames = 0;
    TW__EACH_LANE(lane) {
        frames += lane->next.sequence - (lane->end != NULL);
    }
    const uint32_t fields[TW_STATUS_FIELD_COUNT] = {
        [TW_STATUS_VERSION] = TW_WIRE_VERSION,
        [TW_STATUS_FIRMWARE] = remote.firmware | TW_STATUS_MARK,
        [TW_STATUS_CLOCK_HZ] = first->clock_hz,
        [TW_STATUS_TOKEN] = remote.token,
        [TW_STATUS_STATE] = state,
        [TW_STATUS_CLOCK] = now,
        [TW_STATUS_FLAGS] = tw__flags_of(first),
        [TW_STATUS_FILTER] = tw__rejected,
        [TW_STATUS_QUARTERS] = quarters,
        [TW_STATUS_PROBLEMS] = tw__control.problems,
        [TW_STATUS_FRAMES] = frames,
    };

    uint32_t sum = tw_wire_crc(tw_wire_crc(fields[TW_STATUS_FILTER], state), fields[TW_STATUS_PROBLEMS]);
    uint32_t quiet = (now - remote.spoke_at) & TW__TIME_MASK;
    if (remote.owes_answer || sum != remote.told || quiet > first->clock_hz / STATUS_PER_SECOND ||
        (quiet > TW__TIME_MASK / 2 && first->heartbeats % 4 == 0)) {
        remote.owes_answer = false;
        remote.told = sum;
        remote.spoke_at = now;
        remote.unsent = (const uint8_t *)remote.out;
        uint8_t *end = tw__frame_put((uint8_t *)remote.out + 1, fields, TW_STATUS_FIELD_COUNT);
        remote.end = tw__frame_add_crc(remote.out, end);
    }
}

bool tw__remote_speak(bool is_drained)
{
    if (remote.unsent == remote.end) {
        prepare_status(is_drained);
    }
    if (remote.unsent != remote.end) {
        size_t size = (size_t)(remote.end - remote.unsent);
        size_t sent = tw__offer(remote.unsent, size);
        sent = sent <= size ? sent : 0;
        remote.unsent += sent;
        tw__control.status_bytes += sent;
    }
    return remote.unsent != remote.end;
}

#endif
