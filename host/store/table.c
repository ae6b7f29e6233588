#include "store/table.h"

#include <glib.h>

#include "store/shared.h"

static uint32_t pages_for(uint32_t count)
{
    return (count + TW_TABLE_PAGE - 1) / TW_TABLE_PAGE;
}

static void clear_page(void *object)
{
    void **page = object;
    for (size_t i = 0; i < TW_TABLE_PAGE; i++) {
        tw_shared_release(page[i]);
    }
}

static void **copy_page(void **page)
{
    void **copy = tw_shared_new(TW_TABLE_PAGE * sizeof *copy, clear_page);
    for (size_t i = 0; i < TW_TABLE_PAGE; i++) {
        copy[i] = page != NULL ? tw_shared_acquire(page[i]) : NULL;
    }
    return copy;
}

void tw_table_set(struct tw_table *table, uint32_t index, void *object)
{
    uint32_t had = pages_for(table->count);
    table->count = MAX(table->count, index + 1);
    uint32_t needed = pages_for(table->count);
    if (needed > had) {
        table->pages = g_renew(void **, table->pages, needed);
        memset(table->pages + had, 0, (needed - had) * sizeof *table->pages);
    }

    void **page = table->pages[index / TW_TABLE_PAGE];
    if (page == NULL || !tw_shared_is_sole(page)) {
        void **copy = copy_page(page);
        tw_shared_release(page);
        page = table->pages[index / TW_TABLE_PAGE] = copy;
    }
    tw_shared_release(page[index % TW_TABLE_PAGE]);
    page[index % TW_TABLE_PAGE] = object;
}

struct tw_table tw_table_copy(const struct tw_table *table)
{
    uint32_t page_count = pages_for(table->count);
    struct tw_table copy = {g_new(void **, page_count), table->count};
    for (uint32_t i = 0; i < page_count; i++) {
        copy.pages[i] = tw_shared_acquire(table->pages[i]);
    }
    return copy;
}

void tw_table_clear(struct tw_table *table)
{
    for (uint32_t i = 0; i < pages_for(table->count); i++) {
        tw_shared_release(table->pages[i]);
    }
    g_free(table->pages);
    *table = (struct tw_table){0};
}
