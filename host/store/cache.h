/* Recently used shared objects (store/shared.h), within a budget of bytes. Any thread may use it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct tw_cache;

struct tw_cache_key {
    uint64_t parts[6];
};

struct tw_cache *tw_cache_new(size_t budget);
void tw_cache_free(struct tw_cache *cache);

/* A reference for the caller to release, or NULL. */
const void *tw_cache_find(struct tw_cache *cache, struct tw_cache_key key);

/* The cache takes a reference of its own. */
void tw_cache_keep(struct tw_cache *cache, struct tw_cache_key key, const void *object, size_t size);
