#include "index/node.h"

#include "store/shared.h"

void tw_ref_put(GByteArray *out, const struct tw_ref *ref)
{
    tw_put(out, ref->level);
    tw_put(out, ref->chunk);
    tw_put(out, ref->position);
    tw_bounds_put(out, &ref->bounds);
}

struct tw_ref tw_ref_get(struct tw_bytes *in)
{
    struct tw_ref ref = {0};
    ref.level = (uint32_t)tw_get_up_to(in, TW_MAX_LEVEL);
    ref.chunk = tw_get(in);
    ref.position = tw_get(in);
    ref.bounds = tw_bounds_get(in);
    return ref;
}

const struct tw_chunk *tw_load_chunk(const struct tw_loader *loader, uint64_t offset)
{
    struct tw_cache_key key = {{offset}};
    const struct tw_chunk *chunk = tw_cache_find(loader->cache, key);
    if (chunk == NULL && (chunk = tw_chunk_read(loader->file, offset)) != NULL) {
        tw_cache_keep(loader->cache, key, chunk, chunk->size);
    }
    return chunk;
}

void tw_report_bad_block(const struct tw_loader *loader, tw_stream_id stream, const struct tw_ref *ref)
{
    tw_id run = tw_catalog_stream_run(loader->catalog, stream);
    uint64_t start = tw_stream_is_gaps(stream) ? ref->bounds.reach : ref->bounds.first;
    tw_damage_add_notice(loader->damage, ref->chunk, TW_DAMAGED_EVENTS);
    tw_damage_add_gap(loader->damage, ref->chunk, run, start, ref->bounds.last);
}

const struct tw_chunk *tw_load_block(const struct tw_loader *loader, tw_stream_id stream,
                                     const struct tw_ref *ref, struct tw_block *block)
{
    const struct tw_chunk *chunk =
        ref->unwritten != NULL ? tw_shared_acquire(ref->unwritten) : tw_load_chunk(loader, ref->chunk);
    if (chunk != NULL && tw_chunk_is(chunk->kind, TW_CHUNK_EVENTS) && ref->position < chunk->size) {
        struct tw_bytes in = tw_bytes_of(chunk->data + ref->position, chunk->size - ref->position);
        if (tw_block_parse(&in, block) && block->stream == stream &&
            block->bounds.first_serial == ref->bounds.first_serial) {
            return chunk;
        }
    }
    tw_shared_release(chunk);
    tw_report_bad_block(loader, stream, ref);
    return NULL;
}

void tw_summarise_block(const struct tw_loader *loader, tw_stream_id stream, const struct tw_ref *ref,
                        struct tw_summary *summary)
{
    struct tw_block block;
    const struct tw_chunk *chunk = tw_load_block(loader, stream, ref, &block);
    if (chunk != NULL && !tw_summary_add_block(summary, loader->catalog, &block)) {
        tw_report_bad_block(loader, stream, ref);
    }
    tw_shared_release(chunk);
}

/* Children must divide their parent's records in order, so that no file can make a walk loop or repeat. */
static bool parse_node(const struct tw_ref *ref, struct tw_node *node)
{
    struct tw_bytes in = tw_bytes_of(node->chunk->data, node->chunk->size);
    uint64_t serial = ref->bounds.first_serial;
    for (uint64_t left = tw_get_up_to(&in, UINT8_MAX); left > 0; left--) {
        struct tw_ref child = tw_ref_get(&in);
        if (in.failed || child.level >= ref->level || child.bounds.first_serial < serial ||
            child.bounds.last_serial > ref->bounds.last_serial) {
            return false;
        }
        serial = child.bounds.last_serial + 1;
        g_array_append_val(node->children, child);
    }
    node->rows = in;
    return !in.failed;
}

static void find_blocks_in(const struct tw_chunk *chunk, tw_stream_id stream, const struct tw_bounds *under,
                           GArray *blocks)
{
    struct tw_bytes in = tw_bytes_of(chunk->data, chunk->size);
    struct tw_block block;
    for (const uint8_t *at = in.at; tw_block_parse(&in, &block); at = in.at) {
        if (block.stream == stream && block.bounds.first_serial >= under->first_serial &&
            block.bounds.last_serial <= under->last_serial) {
            struct tw_ref ref = {block.bounds, chunk->offset, .position = (uint64_t)(at - chunk->data)};
            g_array_append_val(blocks, ref);
        }
    }
}

static void find_blocks(const struct tw_loader *loader, tw_stream_id stream, const struct tw_ref *ref,
                        GArray *blocks)
{
    /* In an opened file, what was added after a cut chunk does not follow from that chunk's header. */
    const uint64_t limits[] = {MIN(ref->chunk, tw_file_size(loader->file)),
                               MIN(ref->chunk, tw_file_end(loader->file))};
    struct tw_chunk_place place = {.end = ref->first_chunk};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        while (tw_chunk_next(loader->file, limits[i], &place)) {
            const struct tw_chunk *chunk =
                tw_chunk_is(place.kind, TW_CHUNK_EVENTS) ? tw_load_chunk(loader, place.offset) : NULL;
            if (chunk != NULL) {
                find_blocks_in(chunk, stream, &ref->bounds, blocks);
            }
            tw_shared_release(chunk);
        }
    }
}

/* With the node gone, a block that is gone too shows only as records that do not add up. */
static void report_missing(const struct tw_loader *loader, tw_stream_id stream, const struct tw_ref *ref,
                           const GArray *blocks)
{
    uint64_t found = 0;
    for (guint i = 0; i < blocks->len; i++) {
        found += g_array_index(blocks, struct tw_ref, i).bounds.count;
    }
    if (found == ref->bounds.count) {
        tw_damage_add_notice(loader->damage, ref->chunk, TW_DAMAGED_INDEX);
    } else {
        tw_report_bad_block(loader, stream, ref);
    }
}

struct tw_node tw_load_node(const struct tw_loader *loader, tw_stream_id stream, const struct tw_ref *ref)
{
    struct tw_node node = {
        .children = g_array_new(false, false, sizeof(struct tw_ref)),
        .chunk = tw_load_chunk(loader, ref->chunk),
    };
    if (node.chunk == NULL || !tw_chunk_is(node.chunk->kind, TW_CHUNK_NODE) || !parse_node(ref, &node)) {
        tw_shared_release(node.chunk);
        node.chunk = NULL;
        g_array_set_size(node.children, 0);
        find_blocks(loader, stream, ref, node.children);
        report_missing(loader, stream, ref, node.children);
    }
    return node;
}

void tw_node_clear(struct tw_node *node)
{
    g_array_unref(node->children);
    tw_shared_release(node->chunk);
}

bool tw_summarise_node(const struct tw_node *node, struct tw_summary *summary, bool strict)
{
    if (node->chunk == NULL) {
        return false;
    }
    struct tw_bytes rows = node->rows;
    while (tw_bytes_left(&rows) > 0) {
        uint32_t row = (uint32_t)tw_get_up_to(&rows, TW_ROW_SPANS + TW_MAX_DEPTH);
        struct tw_bytes items = tw_get_blob(&rows);
        uint64_t previous_end = 0;
        while (row - summary->first_row < summary->row_count && tw_bytes_left(&items) > 0) {
            struct tw_item item = tw_item_get(&items, row, &previous_end);
            bool is_coarse = item.count > 1 && item.end - item.start >= summary->grain;
            /* An item that only touches the range may still hold something of no length that is in it. */
            bool matters = item.start < summary->range.until && item.end >= summary->range.from;
            if (items.failed || (strict && item.count > 1 && matters &&
                                 (is_coarse || !tw_range_overlaps(&summary->range, item.start, item.end)))) {
                return false;
            }
            tw_summary_add(summary, row, &item);
        }
    }
    return !rows.failed;
}

void tw_node_put(GByteArray *out, const struct tw_ref *children, size_t count,
                 const struct tw_summary *summary)
{
    tw_put(out, count);
    for (size_t i = 0; i < count; i++) {
        tw_ref_put(out, &children[i]);
    }
    g_autoptr(GByteArray) items = g_byte_array_new();
    for (uint32_t i = 0; i < summary->row_count; i++) {
        const struct tw_row *row = &summary->rows[i];
        uint64_t previous_end = 0;
        g_byte_array_set_size(items, 0);
        for (uint32_t item = 0; item < row->count; item++) {
            tw_item_put(items, summary->first_row + i, &row->items[item], &previous_end);
        }
        if (row->count > 0) {
            tw_put(out, summary->first_row + i);
            tw_put_blob(out, items->data, items->len);
        }
    }
}
