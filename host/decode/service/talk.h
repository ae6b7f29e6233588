/* The host's side of a connection: attaching, the user's wishes for the filter, and leaving. */
#pragma once

#include "decode/service/stream.h"

#define TW_SERVICE_TOKEN_SETTING "service-token"
#define TW_SERVICE_SAMPLE_SETTING "service-sample-hz"

struct tw_service_talk;

/* NULL if a setting is wrong. The stream outlives it. */
struct tw_service_talk *tw_service_talk_new(const struct tw_service_stream *stream, struct tw_error *err);
void tw_service_talk_free(struct tw_service_talk *talk);

/* Call this after the stream has taken each packet, whatever its type. The rest is as in decoder.h. */
bool tw_service_talk_hear(struct tw_service_talk *talk, const struct tw_lx_header *header,
                          const uint8_t *payload, struct tw_error *err);
void tw_service_talk_tick(struct tw_service_talk *talk);
bool tw_service_talk_set(struct tw_service_talk *talk, const char *name, const char *value,
                         struct tw_error *err);
bool tw_service_talk_leave(struct tw_service_talk *talk);
void tw_service_talk_disconnect(struct tw_service_talk *talk);

/* Nothing more will be heard. */
void tw_service_talk_end(struct tw_service_talk *talk);
