/* The fields that chunks are made of. */
#pragma once

#include <glib.h>
#include <string.h>

#include "base/varint.h"

static inline void tw_put(GByteArray *out, uint64_t value)
{
    uint8_t bytes[TW_VARINT_MAX];
    g_byte_array_append(out, bytes, (guint)(tw_varint_put(bytes, value) - bytes));
}

static inline void tw_put_double(GByteArray *out, double value)
{
    g_byte_array_append(out, (const guint8 *)&value, sizeof value);
}

static inline void tw_put_blob(GByteArray *out, const void *bytes, size_t size)
{
    tw_put(out, size);
    if (size > 0) {
        g_byte_array_append(out, bytes, (guint)size);
    }
}

/* The terminator is stored, so that a reader can use the text where it lies. NULL is the empty text. */
static inline void tw_put_text(GByteArray *out, const char *text)
{
    text = text != NULL ? text : "";
    tw_put_blob(out, text, strlen(text) + 1);
}

/* Bytes being read. After the first field that does not fit, every read gives zero or nothing, so a
 * caller checks `failed` once, before it uses what it has read. */
struct tw_bytes {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct tw_bytes tw_bytes_of(const uint8_t *data, size_t size)
{
    return (struct tw_bytes){data, size > 0 ? data + size : data, false};
}

static inline size_t tw_bytes_left(const struct tw_bytes *in)
{
    return (size_t)(in->end - in->at);
}

static inline uint64_t tw_bytes_fail(struct tw_bytes *in)
{
    in->at = in->end;
    in->failed = true;
    return 0;
}

static inline __attribute__((always_inline)) uint64_t tw_get(struct tw_bytes *in)
{
    if (G_LIKELY(in->at < in->end && *in->at < 0x80)) {
        return *in->at++;
    }
    if (tw_bytes_left(in) >= 2 && in->at[1] < 0x80) {
        in->at += 2;
        return (in->at[-2] & 0x7fu) | (unsigned)in->at[-1] << 7;
    }
    uint64_t value = 0;
    return tw_varint_get(&in->at, in->end, &value) ? value : tw_bytes_fail(in);
}

/* The same, but faster where one byte is about as likely as two, since it does not branch on that. */
static inline __attribute__((always_inline)) uint64_t tw_get_noisy(struct tw_bytes *in)
{
    if (G_LIKELY(tw_bytes_left(in) >= 2 && (in->at[0] & in->at[1]) < 0x80)) {
        unsigned low = in->at[0], high = in->at[1], is_long = low >> 7;
        in->at += 1 + is_long;
        return (low & 0x7f) | (high << 7 & -is_long);
    }
    return tw_get(in);
}

static inline __attribute__((always_inline)) uint64_t tw_get_up_to(struct tw_bytes *in, uint64_t max)
{
    uint64_t value = tw_get(in);
    return value <= max ? value : tw_bytes_fail(in);
}

static inline double tw_get_double(struct tw_bytes *in)
{
    double value = 0;
    if (tw_bytes_left(in) < sizeof value) {
        return (double)tw_bytes_fail(in);
    }
    memcpy(&value, in->at, sizeof value);
    in->at += sizeof value;
    return value;
}

static inline __attribute__((always_inline)) struct tw_bytes tw_get_blob(struct tw_bytes *in)
{
    uint64_t size = tw_get(in);
    if (size > tw_bytes_left(in)) {
        size = tw_bytes_fail(in);
    }
    struct tw_bytes blob = tw_bytes_of(in->at, size);
    in->at = blob.end;
    return blob;
}

static inline const char *tw_get_text(struct tw_bytes *in)
{
    struct tw_bytes blob = tw_get_blob(in);
    if (blob.at == blob.end || blob.end[-1] != '\0') {
        tw_bytes_fail(in);
        return "";
    }
    return (const char *)blob.at;
}
