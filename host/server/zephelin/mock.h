/* Zephelin's mock mode: each viewer that starts streaming is played a recording from its beginning. */
#pragma once

#include "server/zephelin/peer.h"
#include "server/zephelin/recording.h"

struct tw_mock {
    struct tw_recording recording;
    double speed; /* above 0 */
};

/* A tw_converse, whose context is a struct tw_mock. */
void tw_mock_converse(void *context, struct tw_peer *peer);
