/* Chunks: the checked and compressed units that a .twt file is a sequence of. */
#pragma once

#include <glib.h>

#include "store/file.h"

/* Written to .twt files: append, never renumber. */
enum tw_chunk_type {
    TW_CHUNK_CATALOG = 1, /* store/catalog.h */
    TW_CHUNK_EVENTS,      /* store/block.h */
    TW_CHUNK_NODE,        /* index/node.h */
    TW_CHUNK_STATE,       /* index/state.c */
    TW_CHUNK_FOOTER,
    TW_CHUNK_BAND, /* index/node.h */
};

#define TW_CHUNK_MUST_UNDERSTAND 0x01
#define TW_CHUNK_ZSTD 0x02

struct tw_chunk_kind {
    uint16_t type;
    uint8_t version;
    uint8_t flags;
};

/* The struct is the layout. */
struct tw_chunk_header {
    uint8_t magic[4];
    struct tw_chunk_kind kind;
    uint32_t stored_size; /* of the bytes that follow */
    uint32_t size;        /* of the payload that they hold */
    uint64_t stored_hash;
    uint64_t header_hash;
};

/* A payload in memory; a shared object (store/shared.h). */
struct tw_chunk {
    uint64_t offset;
    struct tw_chunk_kind kind;
    uint32_t size;
    uint8_t data[];
};

/* The kind that this build writes for a type; version 0 for a type that it does not know. */
struct tw_chunk_kind tw_chunk_kind_of(unsigned type);

/* Whether `kind` is `type` in the version that this build reads. */
bool tw_chunk_is(struct tw_chunk_kind kind, unsigned type);

/* Holds the compressor's memory from chunk to chunk. Zero-initialise, and set `file`. */
struct tw_chunk_writer {
    struct tw_file *file;
    struct ZSTD_CCtx_s *zstd;
};

/* The chunk starts at tw_file_end. It is compressed if that makes it smaller. */
bool tw_chunk_append(struct tw_chunk_writer *writer, struct tw_chunk_kind kind, const GByteArray *payload,
                     struct tw_error *err);
void tw_chunk_writer_clear(struct tw_chunk_writer *writer);

/* NULL if there is no whole, undamaged chunk at `offset`. Bytes that the disk cannot give are damage. */
struct tw_chunk *tw_chunk_read(const struct tw_file *file, uint64_t offset);

/* Whether the bytes of the chunk are as they were written. Faster than reading it, as they stay compressed.
 */
bool tw_chunk_is_intact(const struct tw_file *file, uint64_t offset);

/* A step of a walk through a file. Set `end` to where the walk starts. */
struct tw_chunk_place {
    uint64_t offset, end;
    enum {
        TW_PLACE_CHUNK,   /* a sound header; the payload has not been checked */
        TW_PLACE_DAMAGED, /* the bytes up to the next sound header */
        TW_PLACE_CUT,     /* the start of a chunk whose end is missing */
    } found;
    struct tw_chunk_kind kind; /* zero unless the header is sound */
};

/* Step to what follows `place`. False at `limit`. */
bool tw_chunk_next(const struct tw_file *file, uint64_t limit, struct tw_chunk_place *place);
