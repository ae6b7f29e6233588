#include "index/node.h"

#include "base/work.h"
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
            tw_work_count_events(block->bounds.count);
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

/* The next row of a node or band. In a node, a row past the first band stands for its whole band. */
static bool next_row(struct tw_bytes *rows, uint32_t *row, struct tw_bytes *blob)
{
    if (tw_bytes_left(rows) == 0) {
        return false;
    }
    *row = (uint32_t)tw_get_up_to(rows, TW_ROW_SPANS + TW_MAX_DEPTH);
    *blob = tw_get_blob(rows);
    return !rows->failed;
}

static const struct tw_chunk *load_band(const struct tw_loader *loader, struct tw_bytes blob)
{
    uint64_t offset = tw_get(&blob);
    const struct tw_chunk *band = tw_load_chunk(loader, offset);
    if (band != NULL && tw_chunk_is(band->kind, TW_CHUNK_BAND)) {
        return band;
    }
    tw_shared_release(band);
    tw_damage_add_notice(loader->damage, offset, TW_DAMAGED_INDEX);
    return NULL;
}

bool tw_node_is_whole(const struct tw_loader *loader, const struct tw_node *node)
{
    bool is_whole = node->chunk != NULL;
    struct tw_bytes rows = node->rows, blob;
    for (uint32_t row; is_whole && next_row(&rows, &row, &blob);) {
        if (row >= TW_BAND_ROWS) {
            const struct tw_chunk *band = load_band(loader, blob);
            is_whole = band != NULL;
            tw_shared_release(band);
        }
    }
    return is_whole;
}

static bool add_row(struct tw_summary *summary, uint32_t row, struct tw_bytes items, bool strict)
{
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
    return true;
}

static bool add_band(const struct tw_loader *loader, struct tw_summary *summary, struct tw_bytes place,
                     bool strict)
{
    const struct tw_chunk *band = load_band(loader, place);
    if (band == NULL) {
        return false;
    }
    bool added = true;
    struct tw_bytes rows = tw_bytes_of(band->data, band->size), items;
    for (uint32_t row; added && next_row(&rows, &row, &items);) {
        added = add_row(summary, row, items, strict);
    }
    tw_shared_release(band);
    return added && !rows.failed;
}

bool tw_summarise_node(const struct tw_loader *loader, const struct tw_node *node, struct tw_summary *summary,
                       bool strict)
{
    bool added = node->chunk != NULL;
    struct tw_bytes rows = node->rows, blob;
    uint32_t end = summary->first_row + summary->row_count;
    for (uint32_t row; added && next_row(&rows, &row, &blob) && row < end;) {
        if (row < TW_BAND_ROWS) {
            added = add_row(summary, row, blob, strict);
        } else if (row + TW_BAND_ROWS > summary->first_row) {
            added = add_band(loader, summary, blob, strict);
        }
    }
    return added && !rows.failed;
}

static void put_band(GByteArray *out, const struct tw_summary *summary, uint32_t first_row)
{
    g_autoptr(GByteArray) items = g_byte_array_new();
    for (uint32_t i = first_row; i < MIN(first_row + TW_BAND_ROWS, summary->row_count); i++) {
        const struct tw_row *row = &summary->rows[i];
        if (row->count > 0) {
            g_byte_array_set_size(items, row->count * TW_ITEM_MAX_SIZE);
            tw_put(out, i);
            tw_put_blob(out, items->data, tw_items_put(items->data, i, row->items, row->count));
        }
    }
}

bool tw_node_write(struct tw_chunk_writer *writer, const struct tw_ref *children, size_t count,
                   const struct tw_summary *summary, uint64_t *offset, struct tw_error *err)
{
    g_autoptr(GByteArray) node = g_byte_array_new();
    tw_put(node, count);
    for (size_t i = 0; i < count; i++) {
        tw_ref_put(node, &children[i]);
    }
    put_band(node, summary, 0);
    for (uint32_t row = TW_BAND_ROWS; row < summary->row_count; row += TW_BAND_ROWS) {
        uint8_t place[TW_VARINT_MAX];
        tw_put(node, row);
        tw_put_blob(node, place, (size_t)(tw_varint_put(place, tw_file_end(writer->file)) - place));
        g_autoptr(GByteArray) band = g_byte_array_new();
        put_band(band, summary, row);
        if (!tw_chunk_append(writer, tw_chunk_kind_of(TW_CHUNK_BAND), band, err)) {
            return false;
        }
    }
    *offset = tw_file_end(writer->file);
    return tw_chunk_append(writer, tw_chunk_kind_of(TW_CHUNK_NODE), node, err);
}
