#include "store/cache.h"

#include <glib.h>
#include <uv.h>
#include <xxhash.h>

#include "store/shared.h"

#define SLOTS 8192

struct slot {
    struct tw_cache_key key;
    const void *object;
    size_t size;
};

/* A key has one slot that it can be in, and a hand goes round the slots to make room. */
struct tw_cache {
    uv_mutex_t lock;
    size_t budget, held, hand;
    struct slot slots[SLOTS];
};

struct tw_cache *tw_cache_new(size_t budget)
{
    struct tw_cache *cache = g_new0(struct tw_cache, 1);
    cache->budget = budget;
    uv_mutex_init(&cache->lock);
    return cache;
}

static void evict(struct tw_cache *cache, struct slot *slot)
{
    if (slot->object != NULL) {
        cache->held -= slot->size;
        tw_shared_release(slot->object);
        slot->object = NULL;
    }
}

void tw_cache_free(struct tw_cache *cache)
{
    for (size_t i = 0; i < SLOTS; i++) {
        evict(cache, &cache->slots[i]);
    }
    uv_mutex_destroy(&cache->lock);
    g_free(cache);
}

static struct slot *slot_of(struct tw_cache *cache, struct tw_cache_key key)
{
    return &cache->slots[XXH3_64bits(&key, sizeof key) % SLOTS];
}

const void *tw_cache_find(struct tw_cache *cache, struct tw_cache_key key)
{
    const struct slot *slot = slot_of(cache, key);
    uv_mutex_lock(&cache->lock);
    const void *object = memcmp(&slot->key, &key, sizeof key) == 0 ? tw_shared_acquire(slot->object) : NULL;
    uv_mutex_unlock(&cache->lock);
    return object;
}

void tw_cache_keep(struct tw_cache *cache, struct tw_cache_key key, const void *object, size_t size)
{
    struct slot *slot = slot_of(cache, key);
    uv_mutex_lock(&cache->lock);
    evict(cache, slot);
    while (cache->held > 0 && cache->held + size > cache->budget) {
        evict(cache, &cache->slots[cache->hand++ % SLOTS]);
    }
    *slot = (struct slot){key, tw_shared_acquire(object), size};
    cache->held += size;
    uv_mutex_unlock(&cache->lock);
}
