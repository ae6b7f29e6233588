/* Recently read chunks, within a budget of bytes. Any thread may use it. */
#pragma once

#include "store/chunk.h"

struct tw_cache;

struct tw_cache *tw_cache_new(const struct tw_file *file, size_t budget);
void tw_cache_free(struct tw_cache *cache);

/* As tw_chunk_read; the caller releases the chunk. */
const struct tw_chunk *tw_cache_read(struct tw_cache *cache, uint64_t offset);
