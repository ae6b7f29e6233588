#include "store/cache.h"

#include <uv.h>

#include "store/shared.h"

#define SLOT_BITS 12
#define SLOTS (1u << SLOT_BITS)

/* A chunk has one slot that it can be in, and a hand goes round the slots to make room. */
struct tw_cache {
    const struct tw_file *file;
    uv_mutex_t lock;
    size_t budget, held, hand;
    const struct tw_chunk *slots[SLOTS];
};

struct tw_cache *tw_cache_new(const struct tw_file *file, size_t budget)
{
    struct tw_cache *cache = g_new0(struct tw_cache, 1);
    cache->file = file;
    cache->budget = budget;
    uv_mutex_init(&cache->lock);
    return cache;
}

static void evict(struct tw_cache *cache, size_t slot)
{
    if (cache->slots[slot] != NULL) {
        cache->held -= cache->slots[slot]->size;
        tw_shared_release(cache->slots[slot]);
        cache->slots[slot] = NULL;
    }
}

void tw_cache_free(struct tw_cache *cache)
{
    for (size_t slot = 0; slot < SLOTS; slot++) {
        evict(cache, slot);
    }
    uv_mutex_destroy(&cache->lock);
    g_free(cache);
}

static void keep(struct tw_cache *cache, size_t slot, const struct tw_chunk *chunk)
{
    uv_mutex_lock(&cache->lock);
    evict(cache, slot);
    while (cache->held > 0 && cache->held + chunk->size > cache->budget) {
        evict(cache, cache->hand++ % SLOTS);
    }
    cache->slots[slot] = tw_shared_acquire(chunk);
    cache->held += chunk->size;
    uv_mutex_unlock(&cache->lock);
}

const struct tw_chunk *tw_cache_read(struct tw_cache *cache, uint64_t offset)
{
    size_t slot = (offset * 0x9e3779b97f4a7c15u) >> (64 - SLOT_BITS);

    uv_mutex_lock(&cache->lock);
    const struct tw_chunk *chunk = cache->slots[slot];
    chunk = chunk != NULL && chunk->offset == offset ? tw_shared_acquire(chunk) : NULL;
    uv_mutex_unlock(&cache->lock);

    if (chunk == NULL && (chunk = tw_chunk_read(cache->file, offset)) != NULL) {
        keep(cache, slot, chunk);
    }
    return chunk;
}
