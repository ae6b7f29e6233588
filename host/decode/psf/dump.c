#include "decode/psf/dump.h"

#include <inttypes.h>

#define MARKER_SIZE 12
#define RTT_ID_SIZE 16
#define RTT_DESCRIPTOR_SIZE 24
#define RTT_MAX_CHANNELS 32
#define RTT_MAX_TRIES 256

static const char ring_marker[] = "\x05\x06\x07\x08\x75\x76\x77\x78\xf5\xf6\xf7\xf8";
static const char snapshot_marker[] = "\x01\x02\x03\x04\x71\x72\x73\x74\xf1\xf2\xf3\xf4";
static const char rtt_id[RTT_ID_SIZE] = "SEGGER RTT";

struct dump {
    struct tw_psf_reader *reader;
    const uint8_t *bytes;
    size_t size;
};

/* The bytes of a circular buffer, in order: [from, limit) and then [0, to), or [from, to) if it has not
 * wrapped. */
static GByteArray *unroll(const uint8_t *data, size_t from, size_t limit, size_t to, bool has_wrapped)
{
    GByteArray *events = g_byte_array_sized_new(1);
    if (has_wrapped && from < limit) {
        g_byte_array_append(events, data + from, (guint)(limit - from));
    }
    from = has_wrapped ? 0 : from;
    return g_byte_array_append(events, data + from, (guint)(to - from));
}

static bool read_part(const struct dump *dump, const GByteArray *events, size_t offset, struct tw_error *err)
{
    size_t used = 0;
    dump->reader->offset = offset;
    return tw_psf_read(dump->reader, events->data, events->len, TW_PSF_ENDED, &used, err);
}

static void end_run(const struct dump *dump)
{
    dump->reader->offset = dump->size;
    tw_psf_reader_end(dump->reader);
}

/* ---- The ring buffer ---- */

/* The first marker that a header follows. The recorder's code holds the marker too. */
static const uint8_t *find_ring(const uint8_t *bytes, size_t size)
{
    const uint8_t *end = bytes + size;
    for (const uint8_t *at = bytes; (at = memmem(at, (size_t)(end - at), ring_marker, MARKER_SIZE)) != NULL;
         at++) {
        if ((size_t)(end - at) >= MARKER_SIZE + TW_PSF_MAGIC_SIZE && tw_psf_is_magic(at + MARKER_SIZE)) {
            return at;
        }
    }
    return NULL;
}

bool tw_psf_has_ring(const uint8_t *bytes, size_t size)
{
    return find_ring(bytes, size) != NULL || memmem(bytes, size, snapshot_marker, MARKER_SIZE) != NULL;
}

static bool refuse_ring(const struct dump *dump, const uint8_t *at, const char *why, struct tw_error *err)
{
    return tw_fail(err, TW_ERR_CORRUPT, "%s: byte %zu: %s", dump->reader->input->source,
                   (size_t)(at - dump->bytes), why);
}

/* `share` is one core's part of the ring: a descriptor, and its data. */
static bool read_share(const struct dump *dump, const uint8_t *share, size_t share_size, struct tw_error *err)
{
    struct tw_psf_reader *reader = dump->reader;
    const struct tw_psf_header *header = &reader->header;
    size_t word = header->word_size;
    size_t field_count = header->version >= 13 ? 10 : header->version == 12 ? 9 : 7;
    size_t data_at = (4 * field_count + word - 1) / word * word + word;
    if (share_size < data_at) {
        return refuse_ring(dump, share, "the ring buffer is too small for its own description", err);
    }
    uint32_t head = tw_psf_u32(header, share);
    uint32_t tail = tw_psf_u32(header, share + 4);
    uint32_t size = tw_psf_u32(header, share + 8);
    uint32_t free = tw_psf_u32(header, share + 20);
    uint32_t slack = header->version >= 12 ? tw_psf_u32(header, share + 24) : 0;
    if (size > share_size - data_at || head > size || tail > size || slack > size) {
        return refuse_ring(dump, share, "the ring buffer's positions lie outside it, so the dump is damaged",
                           err);
    }
    if (json_object_get(reader->input->container, "ring") == NULL) {
        json_object_set_new(reader->input->container, "ring",
                            json_pack("{sI sI sI sI sI}", "head", (json_int_t)head, "tail", (json_int_t)tail,
                                      "size", (json_int_t)size, "slack", (json_int_t)slack, "free",
                                      (json_int_t)free));
    }
    bool has_wrapped = head < tail || (head == tail && free == 0 && header->version < 12);
    g_autoptr(GByteArray) events = unroll(share + data_at, tail, size - slack, head, has_wrapped);
    reader->is_overwritten = has_wrapped || tail > 0;
    reader->has_time = false;
    reader->time = reader->latest = 0;
    return read_part(dump, events, (size_t)(share - dump->bytes) + data_at + tail, err);
}

static bool read_ring(const struct dump *dump, const uint8_t *marker, struct tw_error *err)
{
    static const char cut_short[] = "the dump ends inside the ring buffer; dump all of *RecorderDataPtr";
    struct tw_psf_reader *reader = dump->reader;
    const uint8_t *preamble = marker + MARKER_SIZE;
    size_t left = dump->size - (size_t)(preamble - dump->bytes);
    struct tw_psf_header header;
    enum tw_psf_parse result = tw_psf_parse_preamble(preamble, left, &header);
    reader->offset = (size_t)(preamble - dump->bytes);
    if (result == TW_PSF_FOREIGN) {
        return tw_psf_refuse(reader, &header, err);
    }
    if (result == TW_PSF_INVALID) {
        return refuse_ring(dump, preamble, "the ring buffer's header is damaged", err);
    }
    if (result == TW_PSF_SHORT || left - header.size < header.word_size ||
        tw_psf_word(&header, preamble + header.size) > left - header.size - header.word_size) {
        return refuse_ring(dump, dump->bytes + dump->size, cut_short, err);
    }
    json_object_update_new(
        reader->input->container,
        json_pack("{ss sI}", "container", "ring", "start_marker_offset", (json_int_t)(marker - dump->bytes)));
    header.has_stream_per_core = false;
    reader->order.holds_all = true;
    tw_psf_reader_begin(reader, &header, preamble, true);

    /* Each core's events reach back differently far, but all end within a wrap of the latest timestamp. */
    const uint8_t *shares = preamble + header.size + header.word_size;
    size_t share_size = tw_psf_word(&header, preamble + header.size) / header.core_count / header.word_size *
                        header.word_size;
    uint64_t ends[TW_PSF_MAX_CORES] = {0};
    uint64_t latest = 0;
    for (unsigned core = 0; core < header.core_count; core++) {
        if (reader->run != NULL && !read_share(dump, shares + core * share_size, share_size, err)) {
            return false;
        }
        ends[core] = reader->has_time
                         ? reader->cores[core].time + tw_psf_reader_until(reader, header.latest_stamp)
                         : 0;
        latest = MAX(latest, ends[core]);
    }
    for (unsigned core = 0; core < header.core_count; core++) {
        tw_psf_order_shift(&reader->order, core, latest - ends[core]);
    }
    end_run(dump);
    return reader->input->run_count > 0 ||
           refuse_ring(dump, shares, "the ring buffer holds no events; was tracing started?", err);
}

/* ---- RTT ---- */

struct channel {
    uint32_t address, size, written, read, flags;
};

static struct channel channel_at(const struct tw_psf_header *order, const uint8_t *block, size_t index)
{
    const uint8_t *at = block + RTT_ID_SIZE + 8 + index * RTT_DESCRIPTOR_SIZE;
    return (struct channel){tw_psf_u32(order, at + 4), tw_psf_u32(order, at + 8), tw_psf_u32(order, at + 12),
                            tw_psf_u32(order, at + 16), tw_psf_u32(order, at + 20)};
}

/* What the channel holds from `from` on, if its buffer is at `at` in the dump; NULL if it cannot be. */
static GByteArray *channel_bytes(const struct dump *dump, const struct channel *channel, size_t at,
                                 uint32_t from)
{
    if (at > dump->size || channel->size > dump->size - at || channel->written >= channel->size ||
        from >= channel->size) {
        return NULL;
    }
    return unroll(dump->bytes + at, from, channel->size, channel->written, channel->written < from);
}

bool tw_psf_begins_stream(const GByteArray *bytes, struct tw_psf_header *header)
{
    return bytes != NULL && bytes->len >= TW_PSF_MAGIC_SIZE && tw_psf_is_magic(bytes->data) &&
           tw_psf_parse_preamble(bytes->data, bytes->len, header) == TW_PSF_PARSED &&
           bytes->len - header->size >= 2 &&
           tw_psf_u16(header, bytes->data + header->size) % TW_PSF_CODE_COUNT == TW_PSF_START_CODE;
}

struct rtt {
    const uint8_t *block;
    struct tw_psf_header order; /* only the byte order */
    uint32_t up_count, index, from;
    uint32_t base; /* the address of the dump's first byte */
    struct tw_psf_header header;
    GByteArray *stream;
};

/* A dump does not say where it starts, but a header in a channel's buffer does. What a probe has read is
 * still there, unless the buffer has wrapped. */
static bool find_stream(const struct dump *dump, struct rtt *rtt)
{
    size_t at = 0;
    for (unsigned tries = 0; tries < RTT_MAX_TRIES; tries++, at++) {
        at += tw_psf_find_magic(dump->bytes + at, dump->size - at);
        for (rtt->index = 0; at < dump->size && rtt->index < rtt->up_count; rtt->index++) {
            struct channel channel = channel_at(&rtt->order, rtt->block, (rtt->index + 1) % rtt->up_count);
            for (unsigned way = 0; way < 2; way++) {
                rtt->from = way == 0 ? 0 : channel.read;
                bool is_overwritten = way == 0 && channel.written < channel.read;
                rtt->stream = at >= rtt->from && !is_overwritten
                                  ? channel_bytes(dump, &channel, at - rtt->from, rtt->from)
                                  : NULL;
                if (tw_psf_begins_stream(rtt->stream, &rtt->header)) {
                    rtt->index = (rtt->index + 1) % rtt->up_count;
                    rtt->base = channel.address - (uint32_t)(at - rtt->from);
                    return true;
                }
                g_clear_pointer(&rtt->stream, g_byte_array_unref);
            }
        }
        if (at == dump->size) {
            break;
        }
    }
    return false;
}

static void describe_rtt(const struct dump *dump, const struct rtt *rtt)
{
    struct channel channel = channel_at(&rtt->order, rtt->block, rtt->index);
    g_autofree char *base = g_strdup_printf("0x%08" PRIx32, rtt->base);
    g_autofree char *address = g_strdup_printf("0x%08" PRIx32, channel.address);
    json_object_update_new(
        dump->reader->input->container,
        json_pack("{ss ss s{sI sI sI sI ss sI sI sI sI}}", "container", "rtt", "base_address", base, "rtt",
                  "control_block_offset", (json_int_t)(rtt->block - dump->bytes), "up_buffers",
                  (json_int_t)rtt->up_count, "down_buffers",
                  (json_int_t)tw_psf_u32(&rtt->order, rtt->block + RTT_ID_SIZE + 4), "channel",
                  (json_int_t)rtt->index, "buffer_address", address, "size", (json_int_t)channel.size,
                  "write_offset", (json_int_t)channel.written, "read_offset", (json_int_t)channel.read,
                  "flags", (json_int_t)channel.flags));
}

static bool read_channels(const struct dump *dump, const struct rtt *rtt, struct tw_error *err)
{
    struct tw_psf_reader *reader = dump->reader;
    struct channel first = channel_at(&rtt->order, rtt->block, rtt->index);
    reader->order.holds_all = rtt->header.has_stream_per_core;
    if (!read_part(dump, rtt->stream, (size_t)(first.address - rtt->base) + rtt->from, err)) {
        return false;
    }

    /* The other cores' channels have no header, and begin within a wrap of the first event. */
    uint32_t start = rtt->stream->len >= rtt->header.size + 8
                         ? tw_psf_u32(&rtt->header, rtt->stream->data + rtt->header.size + 4)
                         : 0;
    for (uint32_t core = 1; rtt->header.has_stream_per_core && core < rtt->header.core_count &&
                            rtt->index + core < rtt->up_count && reader->run != NULL;
         core++) {
        struct channel channel = channel_at(&rtt->order, rtt->block, rtt->index + core);
        size_t at = channel.address - rtt->base;
        uint32_t from = rtt->from == 0 && channel.written >= channel.read ? 0 : channel.read;
        g_autoptr(GByteArray) events = channel_bytes(dump, &channel, at, from);
        reader->phase = tw_psf_phase(&reader->header, reader->wrap, start);
        reader->time = reader->latest = 0;
        if (events == NULL) {
            tw_psf_run_notice(reader->run, TW_LEVEL_WARN, 0, "the dump lacks the RTT buffer of core %u",
                              core);
        } else if (!read_part(dump, events, at + from, err)) {
            return false;
        }
    }
    end_run(dump);
    return true;
}

static bool read_rtt(const struct dump *dump, bool *is_dump, struct tw_error *err)
{
    const uint8_t *end = dump->bytes + dump->size;
    const uint8_t *block = memmem(dump->bytes, dump->size, rtt_id, RTT_ID_SIZE);
    *is_dump = block != NULL && (size_t)(end - block) >= RTT_ID_SIZE + 8;
    if (!*is_dump) {
        return true;
    }
    struct rtt rtt = {.block = block, .order.is_big_endian = block[RTT_ID_SIZE] == 0};
    rtt.up_count = tw_psf_u32(&rtt.order, block + RTT_ID_SIZE);
    if (rtt.up_count > RTT_MAX_CHANNELS ||
        (size_t)(end - block) < RTT_ID_SIZE + 8 + (size_t)rtt.up_count * RTT_DESCRIPTOR_SIZE ||
        !find_stream(dump, &rtt)) {
        return tw_fail(
            err, TW_ERR_CORRUPT,
            "%s: byte %zu: an RTT control block, but the dump has no whole channel that begins with a "
            "Percepio header; events cannot be read once their header has been overwritten",
            dump->reader->input->source, (size_t)(block - dump->bytes));
    }
    g_autoptr(GByteArray) stream = rtt.stream;
    describe_rtt(dump, &rtt);
    return read_channels(dump, &rtt, err);
}

bool tw_psf_read_dump(struct tw_psf_reader *reader, const uint8_t *bytes, size_t size, bool *is_dump,
                      struct tw_error *err)
{
    const struct dump dump = {reader, bytes, size};
    const uint8_t *ring = find_ring(bytes, size);
    *is_dump = true;
    if (ring != NULL) {
        return read_ring(&dump, ring, err);
    }
    if (tw_psf_has_ring(bytes, size)) {
        return tw_fail(err, TW_ERR_UNSUPPORTED,
                       "%s: holds a Percepio \"classic snapshot\", which this build does not read; record in "
                       "streaming mode with the RingBuffer stream port",
                       reader->input->source);
    }
    return read_rtt(&dump, is_dump, err);
}
