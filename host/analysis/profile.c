#include "analysis/profile.h"

#include <string.h>

#include "analysis/report.h"
#include "model/value.h"

struct tally {
    struct tw_profile_row row;
    uint64_t last_sample; /* that added to its total */
};

struct tallies {
    GHashTable *by_name; /* owns them */
    GHashTable *by_site;
    bool by_line;
};

struct node {
    const struct node *parent;
    const struct tally *function;
    struct tw_profile_node counts;
    GPtrArray *children; /* NULL if it has none */
};

struct counter {
    const struct tw_snapshot *snapshot;
    struct tw_profile *profile;
    struct tallies functions, lines;
    GHashTable *nodes;
    struct node root;
    GArray *frames; /* of one sample, innermost first */
};

static const struct tw_site *site_of(const struct tw_snapshot *snapshot, tw_id id)
{
    static const struct tw_site unknown = {.name = "(unknown)", .file = ""};
    const struct tw_site *site = tw_query_site(snapshot, id);
    return site != NULL ? site : &unknown;
}

static struct tallies new_tallies(bool by_line)
{
    return (struct tallies){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                            g_hash_table_new(NULL, NULL), by_line};
}

static struct tally *count_frame(struct counter *counter, struct tallies *tallies, tw_id id,
                                 bool is_innermost)
{
    struct tally *tally = g_hash_table_lookup(tallies->by_site, GUINT_TO_POINTER(id));
    if (tally == NULL) {
        const struct tw_site *site = site_of(counter->snapshot, id);
        g_autofree char *name = g_strdup_printf("%u %zu %s%s", tallies->by_line ? site->line : 0,
                                                strlen(site->name), site->name, site->file);
        tally = g_hash_table_lookup(tallies->by_name, name);
        if (tally == NULL) {
            tally = g_new0(struct tally, 1);
            tally->row.site = id;
            g_hash_table_insert(tallies->by_name, g_steal_pointer(&name), tally);
        }
        g_hash_table_insert(tallies->by_site, GUINT_TO_POINTER(id), tally);
    }
    tally->row.self += is_innermost;
    tally->row.total += tally->last_sample != counter->profile->samples;
    tally->last_sample = counter->profile->samples;
    return tally;
}

static guint hash_node(const void *key)
{
    const struct node *node = key;
    return g_direct_hash(node->parent) * 31 + node->function->row.site;
}

static gboolean is_same_node(const void *left, const void *right)
{
    const struct node *a = left, *b = right;
    return a->parent == b->parent && a->function == b->function;
}

static void free_node(void *data)
{
    g_clear_pointer(&((struct node *)data)->children, g_ptr_array_unref);
    g_free(data);
}

static struct node *child_of(struct counter *counter, struct node *parent, const struct tally *function,
                             uint32_t depth)
{
    struct node wanted = {parent, function, {{.site = function->row.site}, depth}, NULL};
    struct node *node = g_hash_table_lookup(counter->nodes, &wanted);
    if (node == NULL) {
        node = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(counter->nodes, node);
        parent->children = parent->children != NULL ? parent->children : g_ptr_array_new();
        g_ptr_array_add(parent->children, node);
    }
    return node;
}

static bool count_sample(void *context, const struct tw_event_item *item)
{
    struct counter *counter = context;
    GArray *frames = g_array_set_size(counter->frames, 0);
    g_array_append_val(frames, item->event.site);
    struct tw_value_reader in = tw_values(item->event.args, item->event.args_size);
    struct tw_value callers, caller;
    if (tw_value_next(&in, &callers) && callers.type == TW_VALUE_ARRAY) {
        for (uint64_t i = 0; i < callers.u && tw_value_next(&in, &caller) && caller.type == TW_VALUE_UINT;
             i++) {
            tw_id site = caller.u <= UINT32_MAX ? (tw_id)caller.u : 0;
            g_array_append_val(frames, site);
        }
    }
    counter->profile->samples++;
    counter->profile->has_stacks |= frames->len > 1;

    struct node *node = &counter->root;
    for (guint depth = 0; depth < frames->len; depth++) {
        guint index = frames->len - 1 - depth;
        tw_id site = g_array_index(frames, tw_id, index);
        count_frame(counter, &counter->lines, site, index == 0);
        node = child_of(counter, node, count_frame(counter, &counter->functions, site, index == 0), depth);
        node->counts.row.total++;
    }
    node->counts.row.self++;
    return true;
}

static int descending(uint64_t a, uint64_t b)
{
    return (a < b) - (a > b);
}

static int by_total(const struct tw_profile_row *a, const struct tw_profile_row *b)
{
    return a->total != b->total ? descending(a->total, b->total) : descending(b->site, a->site);
}

static int compare_rows(const void *left, const void *right)
{
    const struct tw_profile_row *a = left, *b = right;
    return a->self != b->self ? descending(a->self, b->self) : by_total(a, b);
}

static int compare_nodes(const void *left, const void *right)
{
    return by_total(&(*(struct node *const *)left)->counts.row, &(*(struct node *const *)right)->counts.row);
}

/* Frees the tallies. */
static struct tw_profile_row *sorted_rows(struct tallies *tallies, size_t *count)
{
    GArray *rows = g_array_new(false, false, sizeof(struct tw_profile_row));
    GHashTableIter iter;
    g_hash_table_iter_init(&iter, tallies->by_name);
    for (void *tally; g_hash_table_iter_next(&iter, NULL, &tally);) {
        g_array_append_val(rows, ((struct tally *)tally)->row);
    }
    g_array_sort(rows, compare_rows);
    g_hash_table_unref(tallies->by_name);
    g_hash_table_unref(tallies->by_site);
    *count = rows->len;
    return (struct tw_profile_row *)(void *)g_array_free(rows, false);
}

static void list_nodes(struct counter *counter)
{
    struct tw_profile *profile = counter->profile;
    profile->nodes = g_new(struct tw_profile_node, g_hash_table_size(counter->nodes));
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_ptr_array_add(waiting, &counter->root);
    while (waiting->len > 0) {
        struct node *node = g_ptr_array_steal_index(waiting, waiting->len - 1);
        if (node != &counter->root) {
            profile->nodes[profile->node_count++] = node->counts;
        }
        if (node->children != NULL) {
            g_ptr_array_sort(node->children, compare_nodes);
            for (guint i = node->children->len; i-- > 0;) {
                g_ptr_array_add(waiting, g_ptr_array_index(node->children, i));
            }
        }
    }
}

bool tw_query_profile(const struct tw_query *query, const tw_id *tracks, size_t track_count,
                      struct tw_profile *profile, struct tw_error *err)
{
    *profile = (struct tw_profile){0};
    struct counter counter = {
        .snapshot = query->snapshot,
        .profile = profile,
        .functions = new_tallies(false),
        .lines = new_tallies(true),
        .nodes = g_hash_table_new_full(hash_node, is_same_node, free_node, NULL),
        .frames = g_array_new(false, false, sizeof(tw_id)),
    };
    bool is_done = true;
    for (size_t i = 0; is_done && i < MAX(track_count, 1); i++) {
        struct tw_event_filter filter = {.track = track_count > 0 ? tracks[i] : 0,
                                         .kinds = 1u << TW_EVENT_SAMPLE};
        is_done = tw_query_events(query, &filter, count_sample, &counter, err);
    }
    list_nodes(&counter);
    g_hash_table_unref(counter.nodes);
    g_clear_pointer(&counter.root.children, g_ptr_array_unref);
    g_array_unref(counter.frames);
    profile->functions = sorted_rows(&counter.functions, &profile->function_count);
    profile->lines = sorted_rows(&counter.lines, &profile->line_count);
    return is_done;
}

void tw_profile_clear(struct tw_profile *profile)
{
    g_free(profile->functions);
    g_free(profile->lines);
    g_free(profile->nodes);
    *profile = (struct tw_profile){0};
}

static json_t *add_row(json_t *rows, const struct tw_snapshot *snapshot, const struct tw_profile_row *row)
{
    const struct tw_site *site = site_of(snapshot, row->site);
    json_t *object = json_pack("{so so sI sI}", "name", tw_report_text(site->name, strlen(site->name)),
                               "file", tw_report_text(site->file, strlen(site->file)), "self",
                               (json_int_t)row->self, "total", (json_int_t)row->total);
    json_array_append_new(rows, object);
    return object;
}

json_t *tw_report_profile(const struct tw_snapshot *snapshot, const struct tw_profile *profile)
{
    json_t *functions = json_array(), *lines = json_array(), *tree = json_array();
    for (size_t i = 0; i < profile->function_count; i++) {
        add_row(functions, snapshot, &profile->functions[i]);
    }
    for (size_t i = 0; i < profile->line_count; i++) {
        json_object_set_new(add_row(lines, snapshot, &profile->lines[i]), "line",
                            json_integer(site_of(snapshot, profile->lines[i].site)->line));
    }
    for (size_t i = 0; i < profile->node_count; i++) {
        json_object_set_new(add_row(tree, snapshot, &profile->nodes[i].row), "depth",
                            json_integer(profile->nodes[i].depth));
    }
    return json_pack("{sI sb so so so}", "samples", (json_int_t)profile->samples, "has_stacks",
                     profile->has_stacks, "functions", functions, "lines", lines, "tree", tree);
}
