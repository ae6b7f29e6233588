/* An array of shared objects (store/shared.h) that is cheap to copy: copies share their pages until one
 * of them sets an entry. Zero-initialise before use. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define TW_TABLE_PAGE 128

struct tw_table {
    void ***pages;
    uint32_t count; /* one more than the highest index that was set */
};

/* NULL if the entry was never set. */
static inline void *tw_table_get(const struct tw_table *table, uint32_t index)
{
    void **page = index < table->count ? table->pages[index / TW_TABLE_PAGE] : NULL;
    return page != NULL ? page[index % TW_TABLE_PAGE] : NULL;
}

/* Takes over the caller's reference to `object`, and releases the entry that it replaces. */
void tw_table_set(struct tw_table *table, uint32_t index, void *object);

struct tw_table tw_table_copy(const struct tw_table *table);
void tw_table_clear(struct tw_table *table);
