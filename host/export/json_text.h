/* Appends JSON to a GString, fast enough for a live trace: no tree is built and no format is parsed. */
#pragma once

#include <string.h>

#include "model/value.h"

/* The end of the text, with room for `size` more bytes. Follow with tw_json_commit. */
static inline char *tw_json_room(GString *out, size_t size)
{
    if (G_UNLIKELY(out->allocated_len - out->len <= size)) {
        size_t length = out->len;
        g_string_set_size(out, length + size);
        out->len = length;
    }
    return out->str + out->len;
}

static inline void tw_json_commit(GString *out, char *end)
{
    *end = '\0';
    out->len = (size_t)(end - out->str);
}

static inline void tw_json_raw(GString *out, const char *text, size_t size)
{
    tw_json_commit(out, (char *)memcpy(tw_json_room(out, size), text, size) + size);
}

#define TW_JSON_LITERAL(out, text) tw_json_raw(out, "" text, sizeof(text) - 1)

void tw_json_uint(GString *out, uint64_t value);
void tw_json_int(GString *out, int64_t value);

/* Exact, with three decimals. */
void tw_json_microseconds(GString *out, uint64_t nanoseconds);

/* The inside of a string, without its quotes. What is not UTF-8 becomes U+FFFD. */
void tw_json_escaped(GString *out, const char *text, size_t size);

/* A value that has been read; `rest` is where what is nested in it begins. A float that is not finite is
 * null, and bytes are a string. */
void tw_json_value(GString *out, const struct tw_value *value, struct tw_value_reader *rest);
