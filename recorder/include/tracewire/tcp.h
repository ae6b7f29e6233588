/* A transport over any TCP stack, as client or server. It connects again whenever the connection is lost.
 * Meanwhile events wait in the recorder's buffer, and those that do not fit are counted. */
#ifndef TRACEWIRE_TCP_H
#define TRACEWIRE_TCP_H

#include "tracewire.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Set the first group of fields, with the rest zero. Only the drain calls the callbacks. */
struct tw_tcp {
    /* Dial or accept, or go on doing so, and return true once there is a connection. It is called at every
     * drain until then, so it should pause between its attempts. */
    bool (*connect)(void *context);

    /* Each returns how many bytes it moved, which may be 0, or a negative number if the connection is lost.
     * `receive` must not wait, and may be NULL. */
    int32_t (*send)(void *context, const uint8_t *bytes, size_t size);
    int32_t (*receive)(void *context, uint8_t *bytes, size_t size);

    void (*close)(void *context); /* once for each lost connection; may be NULL */
    void *context;

    /* The most that `send` is given at once; 0 for no limit. A frame that fits goes in one call, so with
     * TW_FRAME_SIZE set to the segment size, 1460 on Ethernet, a full frame is one packet. */
    size_t packet_size;

    bool is_connected;
};

#if TW_ENABLED
/* A tw_write_function and a tw_read_function whose context is a `struct tw_tcp`. */
size_t tw_tcp_write(void *tcp, const uint8_t *bytes, size_t size);
size_t tw_tcp_read(void *tcp, uint8_t *bytes, size_t size);
#else
#define tw_tcp_write NULL
#define tw_tcp_read NULL
#endif

#ifdef __cplusplus
}
#endif

#endif
