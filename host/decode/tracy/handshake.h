/* Finding the protocol of a live client. It refuses any but its own without saying which that is, and loses
 * nothing by it, so each connection offers the next. */
#pragma once

#include "decode/decoder.h"

/* Zero-initialise, and set `setup` and `only`. */
struct tw_tracy_handshake {
    const struct tw_decoder_setup *setup;
    uint32_t only;      /* the protocol that the user gave, or 0 */
    uint32_t protocol;  /* of the present offer */
    int64_t offered_ns; /* when that was made, by tw_timeline_now */
    size_t next, refusals;
    unsigned ticks; /* since the connection was made */
    bool is_offered, has_succeeded;
    bool is_hopeless; /* the user has been told, and it now waits for another client at this address */
};

void tw_tracy_handshake_connect(struct tw_tracy_handshake *handshake);

/* Every TW_DECODER_TICK_MS until the client answers. */
void tw_tracy_handshake_tick(struct tw_tracy_handshake *handshake);

/* Take the first byte of a connection. Unless that accepts, it hangs up; and if this client can never be
 * read, it fails too where that ends nothing else. */
bool tw_tracy_handshake_answer(struct tw_tracy_handshake *handshake, uint8_t status, struct tw_error *err);
