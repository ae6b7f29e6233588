/* Streams JSON through YAJL, within limits, and takes what trace writers print beyond the standard: a comma
 * before a closing bracket or between whole texts, and NaN, Infinity and -Infinity. */
#pragma once

#include "decode/tef/job.h"
#include "model/value.h"

#define TW_JSON_MAX_NESTING 100u
#define TW_JSON_MAX_TOKEN_SIZE (8u << 20)

/* Each returns false once the job has failed. A container's `type` is TW_VALUE_ARRAY or TW_VALUE_MAP. */
struct tw_json_handler {
    void *context;
    bool (*value)(void *context, struct tw_value value); /* null, a bool or a string */
    bool (*number)(void *context, const char *text, size_t size);
    bool (*key)(void *context, const char *text, size_t size);
    bool (*open)(void *context, enum tw_value_type type);
    bool (*close)(void *context, enum tw_value_type type);
    void (*malformed)(void *context, const char *reason); /* nothing is read after it */
};

/* `offset` is that of the first byte that will be fed. */
struct tw_json *tw_json_new(struct tw_tef_job *job, uint64_t offset, const struct tw_json_handler *handler);
void tw_json_free(struct tw_json *json);

/* The limit on a token is checked between pieces, so keep them far smaller. */
void tw_json_feed(struct tw_json *json, const uint8_t *bytes, size_t size);

/* Grows with each thing beyond the standard that is taken. */
uint64_t tw_json_liberties(const struct tw_json *json);

/* The offset after what has been read. */
uint64_t tw_json_position(const struct tw_json *json);
