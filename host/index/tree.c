#include "index/tree.h"

#include "store/shared.h"

/* A node cuts its time into slices, and keeps about one item for each slice of each row. A query needs
 * its children only if a slice is wider than a pixel. So a viewport of W pixels opens at most W / slices
 * nodes of each level, and decodes the records under at most that many of the lowest. */
#define LOWEST_RECORDS 65536
#define LOWEST_CHILDREN 32 /* blocks are small when a quiet track is flushed every second */
#define UPPER_CHILDREN 8
#define RECORDS_PER_ITEM 64 /* bounds the index's share of the file */
#define MIN_ITEMS 256
#define MAX_ITEMS 1024
#define MIN_SLICES 8

/* Replace `*roots` by its first `keep` and then `ref`. */
static void replace_tail(const struct tw_roots **roots, uint32_t keep, const struct tw_ref *ref)
{
    struct tw_roots *next = tw_shared_new(sizeof *next + (keep + 1) * sizeof *ref, NULL);
    next->count = keep + 1;
    if (keep > 0) {
        memcpy(next->refs, (*roots)->refs, keep * sizeof *ref);
    }
    next->refs[keep] = *ref;
    tw_shared_release(*roots);
    *roots = next;
}

void tw_roots_add(const struct tw_roots **roots, const struct tw_ref *ref)
{
    replace_tail(roots, *roots != NULL ? (*roots)->count : 0, ref);
}

/* How many of the last roots are due for a parent: all of the lowest level, or none. */
static uint32_t count_due(const struct tw_roots *roots)
{
    uint32_t level = roots->refs[roots->count - 1].level;
    uint32_t count = 0;
    uint64_t records = 0;
    while (count < roots->count && roots->refs[roots->count - 1 - count].level == level) {
        records += roots->refs[roots->count - 1 - count++].bounds.count;
    }
    bool is_due =
        level == 0 ? count >= LOWEST_CHILDREN || records >= LOWEST_RECORDS : count >= UPPER_CHILDREN;
    return is_due && level < TW_MAX_LEVEL ? count : 0;
}

static void summarise(const struct tw_loader *loader, tw_stream_id stream, const struct tw_ref *ref,
                      struct tw_summary *summary)
{
    if (ref->level == 0) {
        tw_summarise_block(loader, stream, ref, summary);
        return;
    }
    struct tw_node node = tw_load_node(loader, stream, ref);
    if (tw_node_is_whole(loader, &node)) {
        tw_summarise_node(loader, &node, summary, false);
    } else {
        for (guint i = 0; i < node.children->len; i++) {
            summarise(loader, stream, &g_array_index(node.children, struct tw_ref, i), summary);
        }
    }
    tw_node_clear(&node);
}

/* All but its place in the file. */
static struct tw_ref parent_of(const struct tw_ref *children, uint32_t count)
{
    struct tw_ref parent = {
        .bounds = children[0].bounds,
        .level = children[0].level + 1,
        .first_chunk = children[0].level == 0 ? children[0].chunk : children[0].first_chunk,
    };
    for (uint32_t i = 1; i < count; i++) {
        tw_bounds_add(&parent.bounds, &children[i].bounds);
    }
    return parent;
}

static bool write_node(struct tw_ref *node, const struct tw_ref *children, uint32_t count,
                       struct tw_summary *running, tw_stream_id stream, const struct tw_loader *loader,
                       struct tw_chunk_writer *writer, struct tw_error *err)
{
    const struct tw_bounds *bounds = &node->bounds;
    uint64_t items = CLAMP(bounds->count / RECORDS_PER_ITEM, MIN_ITEMS, MAX_ITEMS);
    uint32_t slices = (uint32_t)MAX(items / MAX(bounds->depth, 1), MIN_SLICES);
    uint64_t grain = (bounds->last - bounds->first) / slices + 1;
    uint32_t row_count = TW_ROW_SPANS + bounds->depth;

    struct tw_summary summary = running != NULL ? *running : (struct tw_summary){0};
    if (summary.row_count < row_count || summary.grain > grain) {
        tw_summary_clear(&summary);
        summary = tw_summary_new(0, row_count, grain, TW_RANGE_ALL);
        for (uint32_t i = 0; i < count; i++) {
            summarise(loader, stream, &children[i], &summary);
        }
    }
    tw_summary_tidy(&summary, grain, 4 * slices);
    bool written = tw_node_write(writer, children, count, &summary, &node->chunk, err);
    if (running != NULL && bounds->count >= LOWEST_RECORDS) {
        /* The next node's grain is not known until it is full, so leave room for it to be finer. */
        tw_summary_restart(&summary, row_count, grain / 4 + 1);
    } else {
        tw_summary_clear(&summary);
    }
    if (running != NULL) {
        *running = summary;
    }
    return written;
}

bool tw_roots_gather(const struct tw_roots **roots, struct tw_summary *running, tw_stream_id stream,
                     const struct tw_loader *loader, struct tw_chunk_writer *writer, struct tw_error *err)
{
    for (uint32_t count; (count = count_due(*roots)) > 0;) {
        uint32_t keep = (*roots)->count - count;
        const struct tw_ref *children = (*roots)->refs + keep;
        struct tw_ref parent = parent_of(children, count);
        if (!write_node(&parent, children, count, parent.level == 1 ? running : NULL, stream, loader, writer,
                        err)) {
            return false;
        }
        replace_tail(roots, keep, &parent);
    }
    return true;
}
