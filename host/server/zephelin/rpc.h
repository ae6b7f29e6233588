/* Zephelin's JSON-RPC, in Socket.IO events of the default namespace. For a session's own thread. */
#pragma once

#include <jansson.h>

#include "server/zephelin/peer.h"

/* Wait until the client has joined the namespace. False if it left, was too slow, or sent anything else. */
bool tw_rpc_accept(struct tw_peer *peer);

/* As tw_peer_receive. After TW_PEER_MESSAGE, `*request` is an object for the caller to release. */
enum tw_peer_news tw_rpc_receive(struct tw_peer *peer, int64_t deadline_ms, json_t **request);

/* Why a request is malformed, or has parameters, which no method takes. NULL if it is sound. */
const char *tw_rpc_fault(const json_t *request);

/* These take the JSON that they are given. A request without an id hears only of errors. */
void tw_rpc_result(struct tw_peer *peer, const json_t *request, json_t *result);
void tw_rpc_error(struct tw_peer *peer, const json_t *request, int code, json_t *message);
void tw_rpc_bare_result(struct tw_peer *peer, json_t *result);
void tw_rpc_notify(struct tw_peer *peer, const char *method, json_t *params);

/* The text of a `trace.events` notification, to which the caller appends events, each followed by a comma. */
GString *tw_rpc_begin_events(void);

/* Takes `text`. Only some notifications have an `overlap_count`. False if the client is gone. */
bool tw_rpc_send_events(struct tw_peer *peer, GString *text, uint64_t total_count, bool overlap_count);

/* The same for a bare result that has events as its data. */
GString *tw_rpc_begin_bare_events(void);
void tw_rpc_send_bare_events(struct tw_peer *peer, GString *text, uint64_t total_count);
