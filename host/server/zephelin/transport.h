/* Engine.IO's two transports on CivetWeb: long polling and WebSocket. */
#pragma once

#include <civetweb.h>

#include "server/api.h"
#include "server/zephelin/engine.h"

#define TW_TRANSPORT_PATH "/socket.io"

/* Call before CivetWeb takes its first request. */
void tw_transport_attach(struct mg_context *http, struct tw_engine *engine);

/* Answer a request for TW_TRANSPORT_PATH from someone who may ask. A status of 0, with no body, lets CivetWeb
 * go on to open the WebSocket. */
struct tw_reply tw_transport_answer(struct tw_engine *engine, struct mg_connection *connection,
                                    GHashTable *params);
