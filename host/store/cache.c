#include "store/cache.h"

#include <glib.h>
#include <uv.h>
#include <xxhash.h>

#include "store/shared.h"

struct entry {
    struct tw_cache_key key; /* first, so that an entry is its own key in the table */
    const void *object;
    size_t size;
    GList link;
};

struct tw_cache {
    uv_mutex_t lock;
    size_t budget, held;
    GHashTable *entries;
    GQueue by_use; /* the least recently used first */
};

static guint hash_key(const void *key)
{
    return (guint)XXH3_64bits(key, sizeof(struct tw_cache_key));
}

static gboolean same_key(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct tw_cache_key)) == 0;
}

static void free_entry(void *entry)
{
    tw_shared_release(((struct entry *)entry)->object);
    g_free(entry);
}

struct tw_cache *tw_cache_new(size_t budget)
{
    struct tw_cache *cache = g_new0(struct tw_cache, 1);
    cache->budget = budget;
    cache->entries = g_hash_table_new_full(hash_key, same_key, free_entry, NULL);
    uv_mutex_init(&cache->lock);
    return cache;
}

void tw_cache_free(struct tw_cache *cache)
{
    g_hash_table_unref(cache->entries);
    uv_mutex_destroy(&cache->lock);
    g_free(cache);
}

const void *tw_cache_find(struct tw_cache *cache, struct tw_cache_key key)
{
    const void *object = NULL;
    uv_mutex_lock(&cache->lock);
    struct entry *entry = g_hash_table_lookup(cache->entries, &key);
    if (entry != NULL) {
        g_queue_unlink(&cache->by_use, &entry->link);
        g_queue_push_tail_link(&cache->by_use, &entry->link);
        object = tw_shared_acquire(entry->object);
    }
    uv_mutex_unlock(&cache->lock);
    return object;
}

void tw_cache_keep(struct tw_cache *cache, struct tw_cache_key key, const void *object, size_t size)
{
    size += sizeof(struct entry);
    uv_mutex_lock(&cache->lock);
    if (!g_hash_table_contains(cache->entries, &key)) {
        while (cache->held > 0 && cache->held + size > cache->budget) {
            struct entry *oldest = g_queue_pop_head_link(&cache->by_use)->data;
            cache->held -= oldest->size;
            g_hash_table_remove(cache->entries, oldest);
        }
        struct entry *entry = g_new(struct entry, 1);
        *entry = (struct entry){key, tw_shared_acquire(object), size, {.data = entry}};
        g_hash_table_add(cache->entries, entry);
        g_queue_push_tail_link(&cache->by_use, &entry->link);
        cache->held += size;
    }
    uv_mutex_unlock(&cache->lock);
}
