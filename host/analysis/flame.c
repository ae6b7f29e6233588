#include "analysis/flame.h"

#include "analysis/kernel/sheet.h"
#include "analysis/scope.h"
#include "store/clock.h"

#define SMALLEST_PART 5000

struct node {
    struct node *parent;
    tw_id site, track;
    uint32_t depth;
    uint64_t count, self_ticks, max_ticks, ticks_per_second;
    int64_t total_ns, max_at_ns;
    struct node *first_child, *next_sibling;
};

struct flame {
    struct tw_sheet sheet;
    struct tw_scope scope;
    GHashTable *by_parent_and_site;
    GPtrArray *nodes; /* a parent before its children */
    GPtrArray *path;  /* the track's root, then the nodes of the last span and those round it */
    GArray *serials;  /* of those spans */
};

static guint hash_node(const void *key)
{
    const struct node *node = key;
    return g_direct_hash(node->parent) * 31 + node->site;
}

static gboolean is_same_node(const void *left, const void *right)
{
    const struct node *a = left, *b = right;
    return a->parent == b->parent && a->site == b->site;
}

static struct node *add_node(struct flame *flame, const struct node *model)
{
    struct node *node = g_memdup2(model, sizeof *model);
    g_ptr_array_add(flame->nodes, node);
    return node;
}

static struct node *child_of(struct flame *flame, struct node *parent, tw_id site)
{
    struct node wanted = {parent, site, parent->track, parent->depth + 1,
                          .ticks_per_second = parent->ticks_per_second};
    struct node *node = g_hash_table_lookup(flame->by_parent_and_site, &wanted);
    if (node == NULL) {
        node = add_node(flame, &wanted);
        g_hash_table_add(flame->by_parent_and_site, node);
    }
    return node;
}

/* Only the part of the path that differs from the last span's is looked up. */
static struct node *node_of(struct flame *flame, const struct tw_span *span)
{
    const struct tw_open_span *stack = span->opened - span->depth;
    guint shared = MIN(flame->serials->len, span->depth + 1);
    while (shared > 0 && g_array_index(flame->serials, uint64_t, shared - 1) != stack[shared - 1].serial) {
        shared--;
    }
    g_array_set_size(flame->serials, shared);
    g_ptr_array_set_size(flame->path, (gint)shared + 1);
    for (guint depth = shared; depth <= span->depth; depth++) {
        g_array_append_val(flame->serials, stack[depth].serial);
        g_ptr_array_add(flame->path, child_of(flame, flame->path->pdata[depth], stack[depth].label));
    }
    return flame->path->pdata[span->depth + 1];
}

static void add_span(void *context, const struct tw_span *span, const struct tw_record *closing)
{
    (void)closing;
    struct flame *flame = context;
    int64_t start_ns = tw_clock_ns(flame->scope.run, span->opened->start);
    if (start_ns < flame->sheet.query.start_ns || start_ns >= flame->sheet.query.end_ns) {
        return;
    }
    if (span->ending != TW_ENDED) {
        flame->sheet.left_out++;
        return;
    }
    struct node *node = node_of(flame, span);
    uint64_t ticks = span->end - span->opened->start;
    node->self_ticks += ticks - MIN(ticks, span->opened->nested);
    if (node->count++ == 0 || ticks > node->max_ticks) {
        node->max_ticks = ticks;
        node->max_at_ns = start_ns;
    }
}

static void add_track(struct flame *flame, tw_id id)
{
    struct tw_sheet *sheet = &flame->sheet;
    const struct tw_track *track = &sheet->tracks[id];
    struct tw_run_info run;
    if ((track->kind == TW_TRACK_THREAD || track->kind == TW_TRACK_INTERRUPT) &&
        tw_query_run(sheet->query.snapshot, track->run, &run) &&
        tw_scope_of_track(&sheet->query, id, &flame->scope)) {
        g_array_set_size(flame->serials, 0);
        g_ptr_array_set_size(flame->path, 0);
        g_ptr_array_add(
            flame->path,
            add_node(flame, &(struct node){.track = id, .ticks_per_second = run.run.ticks_per_second}));
        sheet->ok = tw_scope_scan_spans(&flame->scope, add_span, flame, sheet->err);
    }
}

static int64_t sum(int64_t a, int64_t b)
{
    return a + MIN(b, INT64_MAX - a);
}

static int least_first(const void *left, const void *right)
{
    int64_t a = (*(struct node *const *)left)->total_ns, b = (*(struct node *const *)right)->total_ns;
    return (a > b) - (a < b);
}

/* Sum the totals, and hang the nodes that are to be listed under `top`. */
static void link_nodes(GPtrArray *nodes, struct node *top)
{
    for (guint i = nodes->len; i-- > 0;) {
        struct node *node = nodes->pdata[i];
        node->parent = node->parent != NULL ? node->parent : top;
        node->total_ns = sum(node->total_ns, tw_clock_duration(node->ticks_per_second, node->self_ticks));
        node->parent->total_ns = sum(node->parent->total_ns, node->total_ns);
    }
    g_ptr_array_sort(nodes, least_first);
    for (guint i = 0; i < nodes->len; i++) {
        struct node *node = nodes->pdata[i];
        if (node->total_ns > top->total_ns / SMALLEST_PART) {
            node->next_sibling = node->parent->first_child;
            node->parent->first_child = node;
        }
    }
}

static void list_node(const struct tw_sheet *sheet, json_t *list, const struct node *node)
{
    const struct tw_site *site = tw_query_site(sheet->query.snapshot, node->site);
    json_t *row = tw_sheet_row(sheet, list, node->track);
    if (site != NULL && site->name[0] != '\0') {
        tw_row_text(row, "name", site->name);
    }
    tw_row_text(row, "file", site != NULL ? site->file : "");
    tw_row_int(row, "line", site != NULL ? site->line : 0);
    tw_row_int(row, "site", node->site);
    tw_row_int(row, "depth", node->depth);
    tw_row_count(row, "count", node->count);
    tw_row_int(row, "self", tw_clock_duration(node->ticks_per_second, node->self_ticks));
    tw_row_int(row, "total", node->total_ns);
    tw_row_int_if(row, "max_ns", node->count > 0, tw_clock_duration(node->ticks_per_second, node->max_ticks));
    tw_row_int_if(row, "max_at_ns", node->count > 0, node->max_at_ns);
}

static const struct node *next_of(const struct node *node)
{
    if (node->first_child != NULL) {
        return node->first_child;
    }
    while (node != NULL && node->next_sibling == NULL) {
        node = node->parent;
    }
    return node != NULL ? node->next_sibling : NULL;
}

json_t *tw_report_flame(const struct tw_query *query, struct tw_error *err)
{
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_node, is_same_node);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    g_autoptr(GArray) serials = g_array_new(false, false, sizeof(uint64_t));
    struct flame flame = {.by_parent_and_site = known, .nodes = nodes, .path = path, .serials = serials};
    tw_sheet_open(&flame.sheet, query, err);
    for (tw_id id = 1; flame.sheet.ok && id <= flame.sheet.track_count; id++) {
        add_track(&flame, id);
    }
    struct node top = {0};
    link_nodes(nodes, &top);
    json_t *tree = tw_sheet_list(&flame.sheet, "tree");
    for (const struct node *node = top.first_child; node != NULL; node = next_of(node)) {
        list_node(&flame.sheet, tree, node);
    }
    return tw_sheet_close(&flame.sheet);
}
