/* Reads one record at a place in the bytes, and judges nothing. A record is an event, together with its
 * packet's header if it is the packet's first. Cursors are values: copy one to look ahead. */
#pragma once

#include "decode/ctf/layout.h"

#define TW_CTF_MAX_PACKET (256 << 20)

/* The bytes at hand. TW_CTF_READ_AHEAD more can be read after them. */
struct tw_ctf_input {
    const uint8_t *bytes;
    uint64_t base, end; /* offsets in the stream */
    bool ended;         /* no byte will continue these */
    bool idle;          /* none is on its way */
};

static inline const uint8_t *tw__ctf_bytes_at(const struct tw_ctf_input *input, uint64_t offset)
{
    return input->bytes + (offset - input->base);
}

struct tw_ctf_cursor {
    const struct tw_ctf_stream_class *stream; /* NULL between packets */
    uint64_t origin;                          /* the packet's offset */
    uint64_t at, content, size;               /* bits from there; the sizes are UINT64_MAX if not stated */
    uint64_t ticks;                           /* the last timestamp, with the high bits that it implies */
};

static inline uint64_t tw__ctf_offset(const struct tw_ctf_cursor *cursor)
{
    return cursor->origin + (cursor->at + 7) / 8;
}

enum tw_ctf_result {
    TW_READ_EVENT,
    TW_READ_EMPTY, /* a packet header that no event follows */
    TW_READ_SHORT,
    TW_READ_BAD_MAGIC,
    TW_READ_BAD_STREAM,
    TW_READ_BAD_SIZE,
    TW_READ_UNKNOWN_ID, /* from here on, the packet's header was sound */
    TW_READ_ENCODED,    /* the packet is compressed or encrypted */
    TW_READ_OVERRUN,
    TW_READ_BAD_TAG,
    TW_READ_TOO_BIG,
    TW_READ_TOO_LONG,
};

struct tw_ctf_record {
    const struct tw_ctf_stream_class *stream;
    const struct tw_ctf_kind *kind;
    uint64_t id;
    uint64_t packet_end; /* set if the record opened a packet of a stated size, else 0 */
    uint64_t end;        /* as far as it was read; if it is short, the least that would get further */
    const uint8_t *values;
    uint32_t values_size;
    uint8_t time_bits; /* 0 if it has no timestamp, or was not read that far */
    uint8_t choices;   /* how many events have its id */
};

struct tw_ctf_workspace {
    const struct tw_ctf_metadata *metadata;
    const struct tw_ctf_input *input;
    uint64_t *registers;
    uint8_t *out;   /* has tw__ctf_room bytes, for the values */
    int64_t *steps; /* that the stream has earned, and not yet taken */
};

static inline size_t tw__ctf_room(const struct tw_ctf_metadata *metadata)
{
    return 2 * (TW_CTF_MAX_VALUES + 3 * metadata->slack);
}

/* `choice` picks among events of one id, from the last defined. After a failure the cursor is good only for
 * its ticks, and for tw__ctf_leave_packet if the packet's header was sound. */
enum tw_ctf_result tw__ctf_read(const struct tw_ctf_workspace *space, struct tw_ctf_cursor *cursor,
                                unsigned choice, struct tw_ctf_record *record);

static inline void tw__ctf_leave_packet(struct tw_ctf_cursor *cursor)
{
    cursor->origin += cursor->size / 8;
    cursor->at = 0;
    cursor->stream = NULL;
}

/* A cursor that assumes a record at `offset`. Packets without a size never end, so theirs stays open. */
static inline struct tw_ctf_cursor tw__ctf_cursor_at(const struct tw_ctf_cursor *last, uint64_t offset)
{
    return (struct tw_ctf_cursor){
        last->size == UINT64_MAX ? last->stream : NULL, offset, 0, UINT64_MAX, UINT64_MAX, last->ticks};
}

/* The time that a timestamp of `bits` low bits means, if it is the next after `ticks`. */
static inline uint64_t tw__ctf_extend(uint64_t ticks, uint64_t stamp, unsigned bits)
{
    return ticks + ((stamp - ticks) & tw__ctf_mask(bits));
}
