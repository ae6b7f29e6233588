#include "decode/black_box/hex.h"

#include <string.h>

enum type {
    DATA,
    END_OF_FILE,
    SEGMENT_BASE,
    LINEAR_BASE = 4
};

#define FRAMING 5 /* a count, two bytes of address, the type and the checksum */
#define MAX_MEMORY (1u << 30)
#define MAX_SKIP 1024u /* so that a text with no LF is not searched to its end for each line */

/* After a damaged base, the data goes where nothing else can be, so that it does not pass for other bytes. */
#define UNKNOWN_BASE (1ull << 32)

struct run {
    uint64_t address;
    uint32_t at, size; /* in `bytes` */
};

static int by_address(gconstpointer a, gconstpointer b)
{
    const struct run *left = a, *right = b;
    return (left->address > right->address) - (left->address < right->address);
}

static void hand_on(struct tw_hex_reader *reader)
{
    g_autoptr(GArray) runs = g_steal_pointer(&reader->runs);
    g_autoptr(GByteArray) bytes = g_steal_pointer(&reader->bytes);
    if (runs == NULL) {
        return;
    }
    g_array_sort(runs, by_address);
    uint64_t reached = 0;
    for (guint i = 0; i < runs->len; i++) {
        const struct run *run = &g_array_index(runs, struct run, i);
        uint64_t start = MAX(run->address, reached), end = run->address + run->size;
        if (start < end) {
            reader->memory(reader->context, start, bytes->data + run->at + (start - run->address),
                           end - start);
            reached = end;
        }
    }
    reader->end(reader->context);
}

static void add_data(struct tw_hex_reader *reader, uint64_t address, const uint8_t *bytes, uint32_t size)
{
    if (reader->runs == NULL) {
        reader->runs = g_array_new(false, false, sizeof(struct run));
        reader->bytes = g_byte_array_new();
    }
    struct run *last =
        reader->runs->len > 0 ? &g_array_index(reader->runs, struct run, reader->runs->len - 1) : NULL;
    if (last != NULL && last->address + last->size == address) {
        last->size += size;
    } else {
        g_array_append_val(reader->runs, ((struct run){address, reader->bytes->len, size}));
    }
    g_byte_array_append(reader->bytes, bytes, size);
    if (reader->bytes->len >= MAX_MEMORY) {
        hand_on(reader);
    }
}

/* Returns what is wrong with it, or NULL. */
static const char *take_record(struct tw_hex_reader *reader)
{
    uint8_t bytes[TW_HEX_MAX_DIGITS / 2] = {0}, sum = 0;
    size_t size = reader->digit_count / 2;
    for (size_t i = 0; i < size; i++) {
        int high = g_ascii_xdigit_value(reader->digits[2 * i]);
        int low = g_ascii_xdigit_value(reader->digits[2 * i + 1]);
        if (high < 0 || low < 0) {
            return "it holds something other than hexadecimal digits";
        }
        bytes[i] = (uint8_t)(high << 4 | low);
        sum += bytes[i];
    }
    if (reader->digit_count != 2 * (FRAMING + (size_t)bytes[0])) {
        return "its length is not the one that it states";
    }
    reader->has_records = true;
    if (sum != 0) {
        return "its checksum is wrong";
    }

    if (bytes[3] == DATA) {
        add_data(reader, reader->base + (uint32_t)(bytes[1] << 8 | bytes[2]), bytes + 4, bytes[0]);
    } else if (bytes[3] == END_OF_FILE) {
        hand_on(reader);
        reader->base = 0;
    } else if (bytes[3] == SEGMENT_BASE || bytes[3] == LINEAR_BASE) {
        reader->base = (uint64_t)(bytes[4] << 8 | bytes[5]) << (bytes[3] == LINEAR_BASE ? 16 : 4);
    }
    return NULL;
}

static void end_line(struct tw_hex_reader *reader)
{
    const char *why = reader->place == TW_HEX_RECORD ? take_record(reader) : NULL;
    if (why != NULL && reader->has_records) {
        if (reader->digit_count >= 8 && reader->digits[6] == '0' && strchr("24", reader->digits[7]) != NULL) {
            reader->base += UNKNOWN_BASE;
        }
        reader->bad_line(reader->context, reader->offset, reader->lines + 1, why);
    }
    reader->place = TW_HEX_LINE_START;
    reader->digit_count = 0;
}

/* The last byte of the line that `at` is in, or of its next stretch. */
static const uint8_t *skip_line(const uint8_t *at, const uint8_t *end)
{
    size_t size = MIN((size_t)(end - at), MAX_SKIP);
    const uint8_t *stop = memchr(at, '\n', size);
    size = stop != NULL ? (size_t)(stop - at) : size;
    stop = memchr(at, '\r', size);
    return (stop != NULL ? stop : at + size) - 1;
}

void tw_hex_feed(struct tw_hex_reader *reader, const uint8_t *bytes, size_t size)
{
    for (const uint8_t *at = bytes; at < bytes + size; reader->last = *at++, reader->offset++) {
        if (*at == '\n' || *at == '\r') {
            end_line(reader);
            reader->lines += *at == '\r' || reader->last != '\r';
        } else if (reader->place == TW_HEX_OTHER) {
            const uint8_t *last = skip_line(at, bytes + size);
            reader->offset += (uint64_t)(last - at);
            at = last;
        } else if (!g_ascii_isgraph(*at)) {
            continue; /* such as a blank, or a byte order mark */
        } else if (reader->place == TW_HEX_LINE_START) {
            reader->place = *at == ':' ? TW_HEX_RECORD : TW_HEX_OTHER;
        } else if (reader->digit_count < sizeof reader->digits) {
            reader->digits[reader->digit_count++] = (char)*at;
        }
    }
}

bool tw_hex_may_be_in(const uint8_t *bytes, size_t size)
{
    const uint8_t *end = bytes + size;
    for (const uint8_t *at = bytes; size > 0 && (at = memchr(at, ':', (size_t)(end - at))) != NULL; at++) {
        const uint8_t *before = at;
        while (before > bytes && before[-1] != '\n' && before[-1] != '\r' && !g_ascii_isgraph(before[-1])) {
            before--;
        }
        if (before == bytes || !g_ascii_isgraph(before[-1])) {
            return true;
        }
    }
    return false;
}

void tw_hex_end(struct tw_hex_reader *reader)
{
    end_line(reader);
    hand_on(reader);
}
