/* The state of a stream, which its files share: stream.c reads records in step, timing.c gives them their
 * times, packets.c keeps the packets' counters, and recovery.c finds the step again. */
#pragma once

#include "decode/ctf/clock.h"
#include "decode/ctf/marks.h"
#include "decode/ctf/outbox.h"
#include "decode/ctf/search.h"

/* A stretch of bytes that is being skipped. */
struct tw_ctf_damage {
    bool active;
    bool between_dumps; /* only a mark ends it */
    bool is_cut;        /* the record ran into the end of the input, or into a start tag */
    bool is_console;    /* every byte so far is text */
    bool has_banner;
    bool banner_is_apart; /* the event before the damage holds none of it */
    unsigned banner_size; /* how much of one the last bytes are */
    bool spares_last;     /* the event before it is known to be whole */
    bool has_ticks;       /* `ticks` are those of an event header with an unknown id */
    uint64_t ticks;
    uint64_t start, scan;
    uint64_t least_end; /* of a record whose header is whole */
    char cause[192];
};

/* What express.c keeps of the last event with an id. Sizes and offsets include the header. */
struct tw_ctf_familiar {
    const struct tw_ctf_class *cls; /* NULL if there is none that can be handed on raw */
    uint16_t size, least_size, length_at, part;
    uint64_t length_mask;
};

struct tw_ctf_stream {
    const struct tw_ctf_metadata *metadata;
    GByteArray *buffer;
    struct tw_ctf_input input;
    struct tw_ctf_workspace space;
    int64_t steps;
    struct tw_ctf_cursor cursor;
    struct tw_ctf_probe probe;
    struct tw_ctf_clock clock;
    struct tw_ctf_damage damage;
    struct tw_ctf_outbox outbox;

    uint64_t floor;        /* where a search would begin: just inside the last record */
    uint64_t joined_at;    /* where the input, or its latest connection, began */
    uint64_t barren;       /* for tw__ctf_is_sound */
    uint64_t needed;       /* nothing can happen before the input reaches this */
    uint64_t next_tag;     /* the next start tag in the bytes at hand, perhaps incomplete; else UINT64_MAX */
    uint64_t quoted_until; /* start tags before this were data */
    uint64_t events, events_at_start;
    bool has_read; /* anything but damage */
    bool tagged;   /* this run began with a start tag */
    bool booted;   /* a boot banner came after the last event */
    bool tied;     /* the last choice among events of one id was between equals */
    bool origin_dropped;
    bool has_checked_uuid;
    unsigned late_notices;
    char first_cause[192];

    GHashTable *writers; /* packets.c */
    struct tw_ctf_writer *writer;
    int32_t cpu;

    const struct tw_ctf_stream_class *familiar_stream;
    struct tw_ctf_familiar familiar[512]; /* by id */
};

/* timing.c */
uint64_t tw__ctf_nanoseconds(struct tw_ctf_stream *self, const struct tw_ctf_stream_class *stream,
                             uint64_t ticks);
void tw__ctf_restart(struct tw_ctf_stream *self, uint64_t offset);

/* Take an event whose time is not the usual small step, or that has a part. It lies between the stream's
 * cursor and `after`. False to wait for more bytes. */
bool tw__ctf_take_odd(struct tw_ctf_stream *self, const struct tw_ctf_record *record,
                      struct tw_ctf_cursor *after);

/* stream.c: hand on the event at the cursor, and move to `after`. */
void tw__ctf_accept(struct tw_ctf_stream *self, const struct tw_ctf_record *record,
                    const struct tw_ctf_cursor *after, uint64_t ticks);
void tw__ctf_move(struct tw_ctf_stream *self, const struct tw_ctf_cursor *to);

/* express.c: take as many plain events as there are at the cursor. */
void tw__ctf_take_usual(struct tw_ctf_stream *self);

/* packets.c: the registers hold the header of the packet at the cursor. Telling it twice does no harm. */
void tw__ctf_note_packet(struct tw_ctf_stream *self, const struct tw_ctf_stream_class *stream);
GHashTable *tw__ctf_writers_new(void);

/* recovery.c */
void tw__ctf_lose_step(struct tw_ctf_stream *self, const char *format, ...) G_GNUC_PRINTF(2, 3);
void tw__ctf_take_failure(struct tw_ctf_stream *self, enum tw_ctf_result result,
                          const struct tw_ctf_record *record, struct tw_ctf_cursor *after);
void tw__ctf_take_mark(struct tw_ctf_stream *self, enum tw_ctf_mark mark, uint64_t offset);

/* Skip damage. False to wait for more bytes, or at their end. */
bool tw__ctf_recover(struct tw_ctf_stream *self);
