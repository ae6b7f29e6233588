/* The seven methods and three notifications of Zephelin's live server, over a history. */
#pragma once

#include "server/zephelin/engine.h"
#include "server/zephelin/history.h"

struct tw_live {
    struct tw_history *history;
    struct tw_engine *engine; /* whose sessions are woken when the history changes */
    struct tw_log log;
    int ingest_port, bt_port; /* only to be told to the viewers */
};

/* A tw_converse, whose context is a struct tw_live. */
void tw_live_converse(void *context, struct tw_peer *peer);
