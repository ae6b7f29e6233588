/* The Engine.IO sessions of one server. Each has a thread, so a slow client holds up only itself. */
#pragma once

#include "server/zephelin/peer.h"

#define TW_ENGINE_MAX_PEERS 32

struct tw_engine;

/* Runs on the session's thread. The session ends when it returns. */
typedef void tw_converse(void *context, struct tw_peer *peer);

struct tw_engine *tw_engine_new(struct tw_heartbeat heartbeat, tw_converse *converse, void *context);

/* End every session, and begin no other. Does not wait. */
void tw_engine_close(struct tw_engine *engine);

/* Close, and wait until every conversation has returned. */
void tw_engine_free(struct tw_engine *engine);

/* Both give a reference, or NULL: if there is no room, and if there is no such session. */
struct tw_peer *tw_engine_open(struct tw_engine *engine, bool polling);
struct tw_peer *tw_engine_find(struct tw_engine *engine, const char *id);

bool tw_engine_has_room(struct tw_engine *engine);

/* tw_peer_wake for every session. */
void tw_engine_wake(struct tw_engine *engine);
