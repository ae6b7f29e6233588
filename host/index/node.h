/* Reading a stream's tree. Its leaves are blocks; a node lists its children and summarises them. */
#pragma once

#include "index/damage.h"
#include "index/summary.h"
#include "store/cache.h"
#include "store/chunk.h"

/* Where a block or node is, and what it holds. */
struct tw_ref {
    struct tw_bounds bounds;
    uint64_t chunk; /* the offset of its chunk */
    uint32_t level; /* 0 for a block */
    union {
        uint64_t position;    /* of a block, in its chunk's payload */
        uint64_t first_chunk; /* of a node: the chunk of the first block under it */
    };
    const struct tw_chunk *unwritten; /* holds a block that is not in the file yet */
};

#define TW_MAX_LEVEL 24

void tw_ref_put(GByteArray *out, const struct tw_ref *ref);
struct tw_ref tw_ref_get(struct tw_bytes *in);

/* All that is needed to read blocks and nodes. What cannot be read is reported to `damage`. */
struct tw_loader {
    const struct tw_file *file;
    struct tw_cache *cache;
    struct tw_damage *damage;
    const struct tw_catalog *catalog;
};

/* As tw_chunk_read, through the cache. */
const struct tw_chunk *tw_load_chunk(const struct tw_loader *loader, uint64_t offset);

/* Returns the chunk that holds the block's bytes, for the caller to release; NULL if it is damaged. */
const struct tw_chunk *tw_load_block(const struct tw_loader *loader, tw_stream_id stream,
                                     const struct tw_ref *ref, struct tw_block *block);

/* Report a block that turned out to be malformed while its records were read. */
void tw_report_bad_block(const struct tw_loader *loader, tw_stream_id stream, const struct tw_ref *ref);

/* Add a block to a summary. */
void tw_summarise_block(const struct tw_loader *loader, tw_stream_id stream, const struct tw_ref *ref,
                        struct tw_summary *summary);

struct tw_node {
    GArray *children;             /* of struct tw_ref */
    const struct tw_chunk *chunk; /* NULL if the node is damaged: it then has no summary */
    struct tw_bytes rows;
};

/* The children of a damaged node are the blocks under it, found by searching the file. */
struct tw_node tw_load_node(const struct tw_loader *loader, tw_stream_id stream, const struct tw_ref *ref);
void tw_node_clear(struct tw_node *node);

/* Whether it has its summary, with all the bands that lie in chunks of their own. */
bool tw_node_is_whole(const struct tw_loader *loader, const struct tw_node *node);

/* Add the node's items to a summary. False if some are damaged. With `strict`, also stop and return false at
 * an item in the summary's range that was merged to a coarser grain than the summary's. */
bool tw_summarise_node(const struct tw_loader *loader, const struct tw_node *node, struct tw_summary *summary,
                       bool strict);

/* Write a node, and give its offset. Each band of rows after the first gets a chunk of its own before it, so
 * that a viewport of a very deep track reads only what it shows. */
TW_MUST_CHECK bool tw_node_write(struct tw_chunk_writer *writer, const struct tw_ref *children, size_t count,
                                 const struct tw_summary *summary, uint64_t *offset, struct tw_error *err);
