#include "analysis/merge.h"

#define WINDOWS_BUDGET (16u << 20) /* bytes, shared by the loaded sources */
#define MIN_WINDOW_SIZE 4096u

/* Results lie end to end, each after one of these. */
struct result {
    struct tw_key key;
    size_t size; /* with this header, and padded to keep the next one aligned */
};

struct source {
    struct tw_key key; /* of its next result or, if none is loaded, not above that */
    const struct tw_scope *scope;
    struct tw_ref ref;
    uint8_t *window;
    size_t at, size;
    uint32_t taken; /* results that have been put in a window */
    bool has_more;  /* beyond the window */
};

struct tw_merge {
    const struct tw_query *query;
    tw_merge_loader *load;
    void *context;
    GPtrArray *heap;        /* of struct source */
    struct source *current; /* gave the last result, and is out of the heap */
    size_t window_count;
    GByteArray *added; /* the results of the source that is being loaded */
    bool reloading;
};

static int compare_keys(struct tw_key a, struct tw_key b)
{
    if (a.major != b.major) {
        return a.major < b.major ? -1 : 1;
    }
    return (a.minor > b.minor) - (a.minor < b.minor);
}

static bool is_before(const struct source *a, const struct source *b)
{
    return compare_keys(a->key, b->key) < 0;
}

static void heap_push(GPtrArray *heap, struct source *source)
{
    g_ptr_array_add(heap, source);
    guint at = heap->len - 1;
    for (; at > 0 && is_before(source, heap->pdata[(at - 1) / 2]); at = (at - 1) / 2) {
        heap->pdata[at] = heap->pdata[(at - 1) / 2];
    }
    heap->pdata[at] = source;
}

static struct source *heap_pop(GPtrArray *heap)
{
    struct source *first = heap->pdata[0];
    struct source *last = g_ptr_array_steal_index(heap, heap->len - 1);
    guint at = 0;
    for (guint child = 1; child < heap->len; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->len && is_before(heap->pdata[child + 1], heap->pdata[child]);
        if (!is_before(heap->pdata[child], last)) {
            break;
        }
        heap->pdata[at] = heap->pdata[child];
    }
    if (heap->len > 0) {
        heap->pdata[at] = last;
    }
    return first;
}

static void free_source(void *object)
{
    struct source *source = object;
    if (source != NULL) {
        g_free(source->window);
        g_free(source);
    }
}

struct tw_merge *tw_merge_new(const struct tw_query *query, tw_merge_loader *load, void *context)
{
    struct tw_merge *merge = g_new(struct tw_merge, 1);
    *merge = (struct tw_merge){query, load, context, g_ptr_array_new_with_free_func(free_source),
                               .added = g_byte_array_new()};
    return merge;
}

void tw_merge_free(struct tw_merge *merge)
{
    free_source(merge->current);
    g_ptr_array_unref(merge->heap);
    g_byte_array_unref(merge->added);
    g_free(merge);
}

void tw_merge_offer(struct tw_merge *merge, struct tw_key key, const struct tw_scope *scope,
                    const struct tw_ref *ref)
{
    if (!merge->reloading) {
        struct source *source = g_new(struct source, 1);
        *source = (struct source){.key = key, .scope = scope, .ref = *ref, .has_more = true};
        heap_push(merge->heap, source);
    }
}

static struct result *result_at(uint8_t *bytes, size_t at)
{
    return (struct result *)(void *)(bytes + at);
}

void *tw_merge_add(struct tw_merge *merge, struct tw_key key, size_t size)
{
    guint at = merge->added->len;
    size = sizeof(struct result) + (size + 7) / 8 * 8;
    g_byte_array_set_size(merge->added, (guint)(at + size));
    struct result *result = result_at(merge->added->data, at);
    *result = (struct result){key, size};
    return result + 1;
}

static int by_key(const void *a, const void *b)
{
    return compare_keys((*(struct result *const *)a)->key, (*(struct result *const *)b)->key);
}

static GPtrArray *sort_added(GByteArray *added)
{
    GPtrArray *results = g_ptr_array_new();
    bool is_sorted = true;
    const struct result *previous = NULL;
    for (size_t at = 0; at < added->len; at += previous->size) {
        struct result *result = result_at(added->data, at);
        is_sorted &= previous == NULL || compare_keys(previous->key, result->key) <= 0;
        g_ptr_array_add(results, result);
        previous = result;
    }
    if (!is_sorted) {
        g_ptr_array_sort(results, by_key);
    }
    return results;
}

/* Move the source's next results, about `budget` bytes of them, from `added` to its window. */
static void fill_window(struct tw_merge *merge, struct source *source, size_t budget)
{
    g_autoptr(GPtrArray) results = sort_added(merge->added);
    guint end = source->taken;
    for (source->size = 0; end < results->len && source->size < budget; end++) {
        source->size += ((const struct result *)results->pdata[end])->size;
    }
    source->window = g_malloc(source->size);
    for (size_t at = 0; source->taken < end; source->taken++) {
        const struct result *result = results->pdata[source->taken];
        memcpy(source->window + at, result, result->size);
        at += result->size;
    }
    source->at = 0;
    source->has_more = end < results->len;
    merge->window_count += source->window != NULL;
    g_byte_array_set_size(merge->added, 0);
}

/* Put a source back in its place, or free it if it has nothing left. */
static void requeue(struct tw_merge *merge, struct source *source)
{
    if (source->at < source->size) {
        source->key = result_at(source->window, source->at)->key;
    } else {
        merge->window_count -= source->window != NULL;
        g_clear_pointer(&source->window, g_free);
    }
    if (source->window != NULL || source->has_more) {
        heap_push(merge->heap, source);
    } else {
        free_source(source);
    }
}

static const void *take(struct source *source)
{
    const struct result *result = result_at(source->window, source->at);
    source->key = result->key;
    source->at += result->size;
    return result + 1;
}

static bool is_still_first(const struct tw_merge *merge, struct source *source)
{
    return source->at < source->size &&
           (merge->heap->len == 0 || compare_keys(result_at(source->window, source->at)->key,
                                                  ((const struct source *)merge->heap->pdata[0])->key) <= 0);
}

const void *tw_merge_next(struct tw_merge *merge)
{
    if (merge->current != NULL && is_still_first(merge, merge->current)) {
        return take(merge->current);
    }
    if (merge->current != NULL) {
        requeue(merge, g_steal_pointer(&merge->current));
    }
    if (merge->added->len > 0) {
        struct source *sourceless = g_new0(struct source, 1);
        fill_window(merge, sourceless, SIZE_MAX);
        requeue(merge, sourceless);
    }

    while (merge->heap->len > 0 && (merge->query->cancel == NULL || !*merge->query->cancel)) {
        struct source *source = heap_pop(merge->heap);
        if (source->window != NULL) {
            merge->current = source;
            return take(source);
        }
        merge->reloading = source->taken > 0;
        merge->load(merge->context, merge, source->scope, &source->ref);
        fill_window(merge, source, MAX(WINDOWS_BUDGET / (merge->window_count + 1), MIN_WINDOW_SIZE));
        requeue(merge, source);
    }
    return NULL;
}
