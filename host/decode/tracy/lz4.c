#include "decode/tracy/lz4.h"

#include "decode/tracy/items.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))

#define MORE 15 /* a length that goes on in the following bytes */
#define MIN_MATCH 4
#define STRIDE 16
#define SHORT_SIZE (1 + STRIDE + 2 + 1) /* a token, its literals, an offset and a byte of length */
#define SHORT_RATIO 8                   /* the most output that a byte of a short sequence makes */

/* A length that runs into the end is too long for anything. */
static size_t read_more(const uint8_t **in, const uint8_t *end)
{
    for (size_t length = MORE; *in < end;) {
        uint8_t byte = *(*in)++;
        length += byte;
        if (byte != UINT8_MAX) {
            return length;
        }
    }
    return SIZE_MAX / 2;
}

/* A match may overlap its own output, and then repeats. */
static ALWAYS_INLINE void copy_match(uint8_t *out, size_t offset, size_t length)
{
    const uint8_t *from = out - offset;
    if (G_LIKELY(offset >= STRIDE)) {
        memcpy(out, from, STRIDE);
        memcpy(out + STRIDE, from + STRIDE, STRIDE);
        for (size_t done = 2 * STRIDE; G_UNLIKELY(done < length); done += STRIDE) {
            memcpy(out + done, from + done, STRIDE);
        }
    } else if (offset >= STRIDE / 2) {
        for (size_t done = 0; done < length; done += STRIDE / 2) {
            memcpy(out + done, from + done, STRIDE / 2);
        }
    } else {
        for (size_t done = 0; done < length; done++) {
            out[done] = from[done];
        }
    }
}

struct place {
    const uint8_t *in;
    uint8_t *out;
};

static ALWAYS_INLINE uint8_t *put_short(uint8_t *out, const uint8_t *in, size_t literals, size_t offset)
{
    memcpy(out, in + 1, STRIDE);
    out += literals;
    const uint8_t *from = out - offset;
    __asm__("" : "+r"(from)); /* or GCC works out the second address anew */
    memcpy(out, from, STRIDE);
    memcpy(out + STRIDE, from + STRIDE, STRIDE);
    return out;
}

/* Take short sequences that start before `limit`, and stop before any other. None needs a bound checked. */
static __attribute__((noinline)) struct place take_short(const uint8_t *in, uint8_t *out,
                                                         const uint8_t *limit)
{
    do {
        size_t token = *in;
        __asm__("" : "+r"(token)); /* or GCC takes it apart twice, as a byte and as a word */
        size_t literals = token >> 4;
        size_t length = token & MORE;
        uint16_t stored;
        memcpy(&stored, in + 1 + literals, sizeof stored);
        size_t offset = GUINT16_FROM_LE(stored);
        if (G_UNLIKELY(literals == MORE) || G_UNLIKELY(offset < STRIDE)) {
            break;
        }
        if (G_LIKELY(length < MORE)) {
            out = put_short(out, in, literals, offset) + length + MIN_MATCH;
            in += 3 + literals;
        } else if ((length += in[3 + literals]) <= 2 * STRIDE - MIN_MATCH) {
            out = put_short(out, in, literals, offset) + length + MIN_MATCH;
            in += 4 + literals;
        } else {
            break;
        }
    } while (in < limit);
    return (struct place){in, out};
}

uint8_t *tw_lz4_expand(const uint8_t *in, size_t size, const uint8_t *history, uint8_t *out,
                       const uint8_t *out_end)
{
    const uint8_t *in_end = in + size;
    while (in < in_end) {
        ptrdiff_t safe = MIN(in_end - in, (out_end - out) / SHORT_RATIO) - SHORT_SIZE;
        if (safe > 0 && out - history >= UINT16_MAX) {
            struct place at = take_short(in, out, in + safe);
            in = at.in;
            out = at.out;
        }

        uint8_t token = *in++;
        size_t literals = token >> 4 == MORE ? read_more(&in, in_end) : (size_t)token >> 4;
        if (literals > (size_t)(in_end - in) || literals > (size_t)(out_end - out)) {
            return NULL;
        }
        out = mempcpy(out, in, literals);
        in += literals;
        if (in_end - in < 2) {
            return in == in_end ? out : NULL;
        }

        size_t offset = in[0] | (size_t)in[1] << 8;
        in += 2;
        size_t length = MIN_MATCH + ((token & MORE) == MORE ? read_more(&in, in_end) : token & MORE);
        if (offset - 1 >= (size_t)(out - history) || length > (size_t)(out_end - out)) {
            return NULL;
        }
        copy_match(out, offset, length);
        out += length;
    }
    return NULL; /* a block ends with literals */
}
