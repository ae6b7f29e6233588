#include "../include/tracewire/tcp.h"

#if TW_ENABLED && TW__ON_TARGET

static bool is_up(struct tw_tcp *tcp)
{
    tcp->is_connected = tcp->is_connected || tcp->connect(tcp->context);
    return tcp->is_connected;
}

/* How many of `size` bytes a callback moved. */
static size_t moved(struct tw_tcp *tcp, int32_t result, size_t size)
{
    if (result >= 0 && (size_t)result <= size) {
        return (size_t)result;
    }
    tcp->is_connected = false;
    if (tcp->close != NULL) {
        tcp->close(tcp->context);
    }
    return 0;
}

size_t tw_tcp_write(void *tcp, const uint8_t *bytes, size_t size)
{
    struct tw_tcp *self = tcp;
    size_t sent = 0;
    while (sent < size && is_up(self)) {
        size_t packet =
            self->packet_size != 0 && self->packet_size < size - sent ? self->packet_size : size - sent;
        size_t taken = moved(self, self->send(self->context, bytes + sent, packet), packet);
        sent += taken;
        if (taken < packet) {
            break;
        }
    }
    return sent;
}

size_t tw_tcp_read(void *tcp, uint8_t *bytes, size_t size)
{
    struct tw_tcp *self = tcp;
    return self->receive != NULL && is_up(self) ? moved(self, self->receive(self->context, bytes, size), size)
                                                : 0;
}

#endif
