/* Growing a stream's tree. It grows from the leaves up, so that nothing written ever changes: when enough
 * blocks or nodes of one level have no parent, a node is written for them. */
#pragma once

#include "index/node.h"

/* The blocks and nodes that have no parent yet, oldest first: a few dozen, however long the stream is.
 * A shared object that never changes; NULL is the empty one. */
struct tw_roots {
    uint32_t count;
    struct tw_ref refs[];
};

/* Replace `*roots` by roots that end in `ref`. */
void tw_roots_add(const struct tw_roots **roots, const struct tw_ref *ref);

/* Write the nodes that are due after a block was added, and replace `*roots`.
 *
 * A lowest node is made by reading its blocks back, unless `running` can serve: a summary to which the
 * caller has added their records as they came. When a busy stream gets such a node, `running` is started
 * for the next one; the caller may clear it at any time. It may be NULL. */
bool tw_roots_gather(const struct tw_roots **roots, struct tw_summary *running, tw_stream_id stream,
                     const struct tw_loader *loader, struct tw_chunk_writer *writer, struct tw_error *err);
