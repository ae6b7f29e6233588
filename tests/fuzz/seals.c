/* Hardly any mutation gets past a checksum or a decompressor, so these stand in for a faulty writer. */
#define ZLIB_CONST
#include <lz4.h>
#include <stdio.h>
#include <tracewire/black_box_image.h>
#include <tracewire/internal/linux/format.h>
#include <xxhash.h>
#include <zlib.h>

#include "decode/native/frame.h"
#include "fuzz.h"
#include "store/chunk.h"

/* Loop with `at` at each place where the text `marker` begins `room` bytes or more. */
#define EACH_MARKER(at, input, marker, room)                                               \
    for (uint8_t * (at) = (input)->data, *at##_end = (at) + (input)->len;                  \
         ((at) = memmem(at, (size_t)(at##_end - (at)), marker, strlen(marker))) != NULL && \
         (size_t)(at##_end - (at)) >= (room);                                              \
         (at)++)

static size_t left_of(const GByteArray *input, const uint8_t *at)
{
    return (size_t)(input->data + input->len - at);
}

static void replace(GByteArray *input, GByteArray *with)
{
    g_byte_array_append(g_byte_array_set_size(input, 0), with->data, with->len);
    g_byte_array_unref(with);
}

void seal_frames(GByteArray *input)
{
    for (size_t at = 0, size; at < input->len; at += size + 1) {
        uint8_t *frame = input->data + at;
        size = strnlen((const char *)frame, input->len - at);
        if (size > TW_WIRE_CRC_SIZE && size <= TW_NATIVE_MAX_FRAME) {
            uint32_t words[TW_NATIVE_MAX_FRAME / 4 + 1];
            size_t body = size - TW_WIRE_CRC_SIZE;
            words[0] = words[body / 4] = 0;
            memcpy((uint8_t *)words + 1, frame, body);
            uint32_t crc = tw_box_check(words, (uint32_t)body / 4 + 1);
            for (size_t i = body; i < size; i++, crc >>= 7) {
                frame[i] = (uint8_t)(crc | 0x80);
            }
        }
    }
}

/* A packet reaches to the next one, so bytes may be put in and taken out. */
void seal_packets(GByteArray *input)
{
    struct tw_lx_header header;
    EACH_MARKER(at, input, TW_LX_MAGIC, sizeof header)
    {
        const uint8_t *payload = at + sizeof header;
        const uint8_t *next = memmem(payload, left_of(input, payload), TW_LX_MAGIC, sizeof header.magic);
        memcpy(&header, at, sizeof header);
        header.size = (uint16_t)(next != NULL ? (size_t)(next - payload) : left_of(input, payload));
        header.crc = tw_lx_crc_by(tw_wire_crc, &header, payload);
        memcpy(at, &header, sizeof header);
    }
}

/* The last of these words checks the others. */
static void seal_words(uint8_t *at, uint32_t count)
{
    uint32_t words[2 + UINT8_MAX];
    memcpy(words, at, sizeof *words * count);
    words[count - 1] = tw_box_check(words, count - 1);
    memcpy(at, words, sizeof *words * count);
}

static void seal_hex_lines(GByteArray *input)
{
    EACH_MARKER(at, input, ":", 1)
    {
        uint8_t sum = 0, *pair = at + 1;
        for (; left_of(input, pair) > 3 && g_ascii_isxdigit(pair[2]) && g_ascii_isxdigit(pair[3]);
             pair += 2) {
            sum -= (uint8_t)(g_ascii_xdigit_value((char)pair[0]) * 16 + g_ascii_xdigit_value((char)pair[1]));
        }
        if (pair > at + 8) {
            pair[0] = (uint8_t) "0123456789ABCDEF"[sum / 16];
            pair[1] = (uint8_t) "0123456789ABCDEF"[sum % 16];
        }
    }
}

void seal_boxes(GByteArray *input)
{
    struct tw_box_label label;
    EACH_MARKER(at, input, TW_BOX_MARKER, sizeof label)
    {
        memcpy(&label, at, sizeof label);
        label.size %= label.size <= TW_BOX_MAX_SIZE ? 1u << 18 : UINT32_MAX; /* large boxes are only slow */
        memcpy(at, &label, sizeof label);
        seal_words(at, TW_BOX_LABEL_WORDS);
        size_t slot_size = sizeof(uint32_t) * (label.name_words + 2u);
        size_t slot = sizeof(struct tw_box_header) + sizeof(uint32_t) * label.lane_count;
        for (unsigned left = label.thread_slots + label.object_slots;
             left > 0 && slot + slot_size <= left_of(input, at); left--, slot += slot_size) {
            seal_words(at + slot, label.name_words + 2u);
        }
    }
    EACH_MARKER(at, input, TW_BOX_PIECE_MARKER, sizeof(struct tw_box_piece))
    {
        seal_words(at, sizeof(struct tw_box_piece) / 4);
    }
    seal_hex_lines(input);
}

/* The parts are the head, the definitions and the blocks, each without its zeros. */
void seal_linux_box(GByteArray *input)
{
    GByteArray *box = g_byte_array_sized_new(TW_LX_BOX_HEAD_SIZE + TW_LX_DEFINITIONS_SIZE);
    struct bytes rest = {input->data, input->len};
    for (unsigned i = 0; rest.size > 0; i++) {
        struct bytes part = take_part(&rest);
        guint size = i == 0 ? TW_LX_BOX_HEAD_SIZE : i == 1 ? TW_LX_DEFINITIONS_SIZE : TW_LX_BLOCK_SIZE;
        g_byte_array_set_size(box, box->len + size);
        memcpy(memset(box->data + box->len - size, 0, size), part.at, MIN(part.size, size));
    }
    replace(input, box);
}

/* The parts are a Tracy client's welcome, and the items of each block. */
void seal_lz4(GByteArray *input)
{
    struct bytes rest = {input->data, input->len}, part = take_part(&rest);
    GByteArray *out = g_byte_array_append(g_byte_array_new(), part.at, (guint)part.size);
    while (rest.size > 0) {
        part = take_part(&rest);
        int size = LZ4_compressBound((int)part.size);
        char *block = g_malloc(size);
        size = LZ4_compress_default((const char *)part.at, block, (int)part.size, size);
        g_byte_array_append(out, (const uint8_t *)&size, sizeof size);
        g_byte_array_append(out, (const uint8_t *)block, (guint)size);
        g_free(block);
    }
    replace(input, out);
}

/* Each part becomes a member. */
void seal_gzip(GByteArray *input)
{
    GByteArray *out = g_byte_array_new();
    for (struct bytes rest = {input->data, input->len}; rest.size > 0;) {
        struct bytes part = take_part(&rest);
        z_stream stream = {.next_in = part.at, .avail_in = (uInt)part.size};
        CHECK(deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, 16 + 10, 2, Z_DEFAULT_STRATEGY) == Z_OK);
        stream.avail_out = (uInt)deflateBound(&stream, part.size);
        g_autofree uint8_t *member = stream.next_out = g_malloc(stream.avail_out);
        CHECK(deflate(&stream, Z_FINISH) == Z_STREAM_END);
        g_byte_array_append(out, member, (guint)stream.total_out);
        deflateEnd(&stream);
    }
    replace(input, out);
}

/* A chunk reaches to the next one. */
void seal_chunks(GByteArray *input)
{
    static const char magic[] = "\xc7TWc";
    struct tw_chunk_header header;
    EACH_MARKER(at, input, magic, sizeof header)
    {
        const uint8_t *stored = at + sizeof header;
        const uint8_t *next = memmem(stored, left_of(input, stored), magic, sizeof header.magic);
        memcpy(&header, at, sizeof header);
        header.stored_size = (uint32_t)(next != NULL ? (size_t)(next - stored) : left_of(input, stored));
        header.size = header.kind.flags & TW_CHUNK_ZSTD ? header.size : header.stored_size;
        header.stored_hash = XXH3_64bits(stored, header.stored_size);
        header.header_hash = XXH3_64bits_withSeed(&header, offsetof(struct tw_chunk_header, header_hash),
                                                  (uint64_t)(at - input->data));
        memcpy(at, &header, sizeof header);
    }
}

void seal_gdb(GByteArray *input)
{
    uint8_t sum = 0;
    for (guint at = 0; at + 2 < input->len; at++) {
        if (input->data[at] == '#') {
            char digits[3];
            snprintf(digits, sizeof digits, "%02x", sum);
            memcpy(input->data + at + 1, digits, 2);
        }
        sum = input->data[at] == '$' ? 0 : (uint8_t)(sum + input->data[at]);
    }
}
