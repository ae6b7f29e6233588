/* Protocol buffers, and the numbers of the fields of Perfetto's that are written. */
#pragma once

#include "base/varint.h"
#include "export/json_text.h"

enum {
    PB_VARINT = 0,
    PB_FIXED64 = 1,
    PB_BYTES = 2,
};

/* clang-format off */
enum {
    TRACE_PACKET = 1,
    PACKET_FTRACE = 1, PACKET_TIME = 8, PACKET_SEQUENCE = 10, PACKET_EVENT = 11, PACKET_INTERNED = 12,
    PACKET_FLAGS = 13, PACKET_TRACK = 60,
    TRACK_UUID = 1, TRACK_NAME = 2, TRACK_PROCESS = 3, TRACK_THREAD = 4, TRACK_PARENT = 5, TRACK_COUNTER = 8,
    PROCESS_PID = 1, PROCESS_NAME = 6,
    THREAD_PID = 1, THREAD_TID = 2, THREAD_NAME = 5,
    EVENT_CATEGORY_IID = 3, EVENT_ANNOTATION = 4, EVENT_TYPE = 9, EVENT_NAME_IID = 10, EVENT_TRACK = 11,
    EVENT_LOG = 21, EVENT_NAME = 23, EVENT_INTEGER = 30, EVENT_SOURCE_IID = 34, EVENT_REAL = 44, EVENT_FLOW = 47,
    EVENT_FLOW_END = 48,
    ANNOTATION_BOOL = 2, ANNOTATION_UINT = 3, ANNOTATION_INT = 4, ANNOTATION_REAL = 5, ANNOTATION_TEXT = 6,
    ANNOTATION_POINTER = 7, ANNOTATION_NAME = 10, ANNOTATION_MEMBER = 11, ANNOTATION_ELEMENT = 12,
    INTERNED_CATEGORY = 1, INTERNED_NAME = 2, INTERNED_SOURCE = 4, INTERNED_BODY = 20,
    INTERNED_IID = 1, INTERNED_TEXT = 2, SOURCE_LINE = 4,
    LOG_SOURCE_IID = 1, LOG_BODY_IID = 2, LOG_PRIORITY = 3,
    BUNDLE_CPU = 1, BUNDLE_EVENT = 2,
    FTRACE_TIME = 1, FTRACE_PID = 2, FTRACE_SWITCH = 4, FTRACE_FLAGS = 5, FTRACE_WAKING = 20,
    SWITCH_PREV_NAME = 1, SWITCH_PREV_PID = 2, SWITCH_PREV_PRIORITY = 3, SWITCH_PREV_STATE = 4,
    SWITCH_NEXT_NAME = 5, SWITCH_NEXT_PID = 6, SWITCH_NEXT_PRIORITY = 7,
    WAKING_NAME = 1, WAKING_PID = 2, WAKING_SUCCESS = 4, WAKING_CPU = 5,
};
/* clang-format on */

static inline void pb_tagged(GString *out, unsigned field, unsigned type, uint64_t value)
{
    uint8_t *at = (uint8_t *)tw_json_room(out, (size_t)2 * TW_VARINT_MAX);
    out->len += (size_t)(tw_varint_put(tw_varint_put(at, field << 3 | type), value) - at);
}

static inline void pb_number(GString *out, unsigned field, uint64_t value)
{
    pb_tagged(out, field, PB_VARINT, value);
}

/* Also for the bits of a double. */
static inline void pb_fixed(GString *out, unsigned field, uint64_t value)
{
    pb_tagged(out, field, PB_FIXED64, 0);
    out->len--;
    tw_json_raw(out, (const char *)&value, sizeof value);
}

static inline void pb_text(GString *out, unsigned field, const char *text)
{
    size_t size = strlen(text);
    pb_tagged(out, field, PB_BYTES, size);
    tw_json_raw(out, text, size);
}

/* A nested message. Nearly all are short, so one byte is left for the length. */
static inline size_t pb_open(GString *out, unsigned field)
{
    pb_tagged(out, field, PB_BYTES, 0);
    return out->len;
}

static inline void pb_close(GString *out, size_t start)
{
    uint8_t length[TW_VARINT_MAX];
    uint8_t *end = tw_varint_put(length, out->len - start);
    out->str[start - 1] = (char)length[0];
    if (end > length + 1) {
        g_string_insert_len(out, (gssize)start, (const char *)length + 1, end - length - 1);
    }
}
