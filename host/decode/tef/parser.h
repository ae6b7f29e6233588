/* From JSON text, in any split, to the events in it. They may stand in an array, in the "traceEvents" of an
 * object, or one after another; the text may break off anywhere. */
#pragma once

#include "decode/tef/job.h"
#include "model/value.h"

#define TW_TEF_MAX_ARGS_SIZE (8u << 20)  /* of one event */
#define TW_TEF_MAX_NAME_SIZE (64u << 10) /* of each of an event's other fields */

enum tw_tef_field {
    TW_TEF_PHASE,
    TW_TEF_NAME,
    TW_TEF_TIME,
    TW_TEF_PROCESS,
    TW_TEF_THREAD,
    TW_TEF_CATEGORY,
    TW_TEF_DURATION,
    TW_TEF_ID, /* also id2.global */
    TW_TEF_INSTANT_SCOPE,
    TW_TEF_ID_SCOPE,
    TW_TEF_LOCAL_ID,  /* id2.local */
    TW_TEF_TIME_REST, /* these two are an export's: model/exported.h */
    TW_TEF_END_REST,
    TW_TEF_FIELD_COUNT
};

struct tw_tef_event {
    uint64_t offset, size;                  /* of its text */
    bool is_standard;                       /* any parser of JSON would take that text */
    const char *fields[TW_TEF_FIELD_COUNT]; /* a string's or number's text; empty if there is none */
    struct tw_value_reader args;            /* one value, or none */
};

typedef void tw_tef_event_handler(void *context, const struct tw_tef_event *event);

/* `offset` is that of the first byte that will be fed. */
struct tw_tef_parser *tw_tef_parser_new(struct tw_tef_job *job, uint64_t offset, tw_tef_event_handler *handle,
                                        void *context);
void tw_tef_parser_free(struct tw_tef_parser *parser);

/* False once the job has failed. */
bool tw_tef_parser_feed(struct tw_tef_parser *parser, const uint8_t *bytes, size_t size);

/* Remark on text that is cut short. */
void tw_tef_parser_finish(struct tw_tef_parser *parser);
