#include "../include/tracewire/rtt.h"

#if TW_ENABLED && TW__ON_TARGET
#include "../include/tracewire/internal/rtt_block.h"
#include "order.h"

typedef volatile struct tw__rtt_channel channel;

/* Reversed, so that a probe that searches for the id does not find this copy. */
static const volatile char reversed_id[] = "TTR REGGES";
#define ID_LENGTH (sizeof reversed_id - 1)

TW__RTT_PLACE volatile struct tw__rtt_block {
    struct tw__rtt_header header;
    struct tw__rtt_channel channels[2 * TW_RTT_CHANNELS];
} tw_rtt_block = {0};

/* The name that tools look for. Another implementation in the same firmware keeps it. */
extern volatile struct tw__rtt_block _SEGGER_RTT __attribute__((weak, alias("tw_rtt_block")));

static bool is_free(const channel *ring, const uint8_t *buffer)
{
    return ring->size == 0 || ring->buffer == (uint32_t)buffer; /* a block may outlive a warm reset */
}

static void open_channel(channel *ring, const char *name, uint8_t *buffer, size_t size, uint32_t mode)
{
    ring->name = (uint32_t)name;
    ring->buffer = (uint32_t)buffer;
    ring->written = 0;
    ring->read = 0;
    ring->flags = mode;
    TW__IN_ORDER();
    ring->size = size;
}

static bool take_channels(struct tw_rtt *rtt, volatile struct tw__rtt_header *header)
{
    bool listens = rtt->down_buffer != NULL;
    if (rtt->up_buffer == NULL || rtt->up_size < 2 || rtt->up_index >= header->up_count ||
        (listens && (rtt->down_size < 2 || rtt->down_index >= header->down_count))) {
        return false;
    }
    channel *first = (channel *)(header + 1);
    channel *up = first + rtt->up_index;
    channel *down = listens ? first + header->up_count + rtt->down_index : NULL;
    if (!is_free(up, rtt->up_buffer) || (listens && !is_free(down, rtt->down_buffer))) {
        return false;
    }
    if (listens) { /* first, since a host looks for it on finding the other */
        open_channel(down, TW__RTT_NAME, rtt->down_buffer, rtt->down_size, TW__RTT_SKIP);
    }
    bool blocks = rtt->mode == TW_RTT_BLOCK;
    open_channel(up, blocks ? TW__RTT_BLOCKING_NAME : TW__RTT_NAME, rtt->up_buffer, rtt->up_size,
                 blocks ? TW__RTT_BLOCK : TW__RTT_SKIP);
    rtt->up = up;
    rtt->down = down;
    return true;
}

bool tw_rtt_init(struct tw_rtt *rtt)
{
    volatile struct tw__rtt_header *header = &tw_rtt_block.header;
    for (size_t i = 0; i < sizeof tw_rtt_block; i++) { /* start-up code need not clear TW_RTT_SECTION */
        ((volatile uint8_t *)header)[i] = 0;
    }
    header->up_count = TW_RTT_CHANNELS;
    header->down_count = TW_RTT_CHANNELS;
    if (!take_channels(rtt, header)) {
        return false;
    }
    TW__IN_ORDER();
    for (size_t i = 0; i < ID_LENGTH; i++) {
        header->id[ID_LENGTH - 1 - i] = reversed_id[i];
    }
    return true;
}

bool tw_rtt_init_beside(struct tw_rtt *rtt, void *control_block)
{
    volatile struct tw__rtt_header *header = control_block;
    for (size_t i = 0; i < ID_LENGTH; i++) {
        if (header->id[ID_LENGTH - 1 - i] != reversed_id[i]) {
            return false;
        }
    }
    return take_channels(rtt, header);
}

/* Store what fits before the reader or the buffer's end. */
static size_t put(channel *ring, const uint8_t *bytes, size_t size)
{
    uint32_t read = ring->read, at = ring->written, end = ring->size;
    size_t room = read >= end ? 0 : read > at ? read - at - 1 : end - at - (read == 0);
    size = size < room ? size : room;
    volatile uint8_t *to = (volatile uint8_t *)ring->buffer + at;
    for (size_t i = 0; i < size; i++) {
        to[i] = bytes[i];
    }
    TW__IN_ORDER();
    ring->written = at + size < end ? at + size : 0;
    return size;
}

size_t tw_rtt_write(void *rtt, const uint8_t *bytes, size_t size)
{
    const struct tw_rtt *self = rtt;
    channel *ring = self->up;
    size_t sent = 0;
    while (ring != NULL && sent < size) {
        size_t piece = put(ring, bytes + sent, size - sent);
        sent += piece;
        if (piece == 0) {
            if ((ring->flags & TW__RTT_MODE_MASK) != TW__RTT_BLOCK || (self->wait != NULL && !self->wait())) {
                break;
            }
            tw_tick(); /* the wait may outlast a wrap of the clock */
        }
    }
    return sent;
}

size_t tw_rtt_read(void *rtt, uint8_t *bytes, size_t size)
{
    channel *ring = ((struct tw_rtt *)rtt)->down;
    size_t got = 0;
    while (ring != NULL && got < size && ring->read != ring->written && ring->written < ring->size) {
        uint32_t at = ring->read;
        TW__IN_ORDER();
        bytes[got++] = ((volatile uint8_t *)ring->buffer)[at];
        TW__IN_ORDER();
        ring->read = at + 1 < ring->size ? at + 1 : 0;
    }
    return got;
}

#endif
