/* Packets on their way to a socket or a file. */
#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "internal.h"

#define MAX_PACKET (sizeof(struct tw_lx_header) + TW_LX_MAX_PAYLOAD)
#define WORTH_SENDING (64u << 10)

static uint8_t bytes[768u << 10];
static struct {
    int fd, error;
    bool is_socket;
    bool is_blocked; /* the socket took no more when it was last tried */
    size_t start, end;
    uint32_t sequence;
} outbox;

/* The CRC's step is linear, so it is the sum of its steps for each byte. That takes a quarter of the time. */
static uint32_t crc_of_byte[4][256];

static inline uint32_t crc_step(uint32_t crc, uint32_t word)
{
    word ^= crc;
    return (crc_of_byte[0][word & 0xff] ^ crc_of_byte[1][word >> 8 & 0xff]) ^
           (crc_of_byte[2][word >> 16 & 0xff] ^ crc_of_byte[3][word >> 24]);
}

void tw__outbox_open(int fd, bool is_socket)
{
    for (uint32_t i = 0; i < 4 * 256; i++) {
        crc_of_byte[i / 256][i % 256] = tw_wire_crc(0, i % 256 << 8 * (i / 256));
    }
    memset(&outbox, 0, sizeof outbox);
    outbox.fd = fd;
    outbox.is_socket = is_socket;
}

bool tw__outbox_send(void)
{
    outbox.is_blocked = false;
    while (outbox.start < outbox.end && outbox.error == 0 && !outbox.is_blocked) {
        const uint8_t *from = bytes + outbox.start;
        size_t size = outbox.end - outbox.start;
        ssize_t sent = outbox.is_socket ? send(outbox.fd, from, size, MSG_NOSIGNAL | MSG_DONTWAIT)
                                        : write(outbox.fd, from, size);
        if (sent >= 0) {
            outbox.start += (size_t)sent;
        } else if (errno == EAGAIN) {
            outbox.is_blocked = true;
        } else if (errno != EINTR) {
            outbox.error = errno;
        }
    }
    if (outbox.start >= outbox.end - outbox.start) {
        memmove(bytes, bytes + outbox.start, outbox.end - outbox.start);
        outbox.end -= outbox.start;
        outbox.start = 0;
    }
    errno = outbox.error;
    return outbox.error == 0;
}

bool tw__outbox_is_blocked(void)
{
    return outbox.is_blocked;
}

static uint8_t *next_payload(void)
{
    return bytes + outbox.end + sizeof(struct tw_lx_header);
}

uint8_t *tw__outbox_room(void)
{
    if (outbox.end - outbox.start >= WORTH_SENDING && !outbox.is_blocked) {
        tw__outbox_send();
    }
    return sizeof bytes - outbox.end >= 3 * MAX_PACKET ? next_payload() : NULL;
}

void tw__outbox_add(enum tw_lx_type type, size_t size)
{
    bool counts = type != TW_LX_HELLO && type != TW_LX_TIME;
    outbox.end += tw_lx_seal_by(crc_step, bytes + outbox.end, type, size, counts ? ++outbox.sequence : 0);
}

void tw__outbox_put(enum tw_lx_type type, const void *payload, size_t size)
{
    memcpy(next_payload(), payload, size);
    tw__outbox_add(type, size);
}
