/* The texts of sites, modules and frames: a log that only grows, in the form in which it is sent. They are
 * copies, so a library may be unloaded while its events still wait. */
#include <pthread.h>

#include "internal.h"

#define MAX_TEXT 1000
#define TABLE_SIZE (2 * (TW_LX_MAX_ID + 1))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Alignas(8) uint8_t entries[TW_LX_DEFINITIONS_SIZE + sizeof(struct tw_lx_definition) + 4 * MAX_TEXT];
static size_t used;
static bool is_full;
static struct tw_lx_box *mirror;

static uint32_t site_count;
static uint32_t sites[TABLE_SIZE]; /* by content: 1 + the offset of the entry */

void tw__lock(sigset_t *saved)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, saved);
    pthread_mutex_lock(&lock);
}

void tw__unlock(const sigset_t *saved)
{
    pthread_mutex_unlock(&lock);
    pthread_sigmask(SIG_SETMASK, saved, NULL);
}

static struct tw_lx_definition *entry_at(size_t offset)
{
    return (struct tw_lx_definition *)(void *)(entries + offset);
}

/* Write an entry behind the last, where it does not count yet. */
static struct tw_lx_definition *draft(struct tw_lx_definition definition, const char *const texts[3])
{
    size_t at = used + sizeof definition;
    for (int i = 0; i < 3; i++) {
        const char *text = texts[i] != NULL ? texts[i] : "";
        size_t length = strnlen(text, MAX_TEXT);
        memcpy(entries + at, text, length);
        at += length;
        entries[at++] = 0;
    }
    while (at % 8 != 0) {
        entries[at++] = 0;
    }
    definition.size = (uint16_t)(at - used);
    *entry_at(used) = definition;
    return entry_at(used);
}

static void copy_to_mirror(void)
{
    if (mirror != NULL) {
        size_t from = mirror->definitions_size;
        memcpy((uint8_t *)mirror + TW_LX_BOX_HEAD_SIZE + from, entries + from, used - from);
        TW__STORE(&mirror->definitions_size, used);
    }
}

static bool commit(size_t limit)
{
    const struct tw_lx_definition *entry = entry_at(used);
    if (entry->id > TW_LX_MAX_ID || used + entry->size > limit) {
        TW__STORE(&is_full, true);
        return false;
    }
    TW__STORE(&used, used + entry->size);
    copy_to_mirror();
    return true;
}

static uint32_t *find_site(const struct tw_lx_definition *wanted)
{
    const size_t skipped = offsetof(struct tw_lx_definition, number);
    const uint8_t *content = (const uint8_t *)wanted + skipped;
    uint32_t hash = 0;
    for (size_t i = 0; i < wanted->size - skipped; i++) {
        hash = (hash ^ content[i]) * 16777619u;
    }
    for (;; hash++) {
        uint32_t *slot = &sites[hash % TABLE_SIZE];
        const struct tw_lx_definition *entry = *slot != 0 ? entry_at(*slot - 1) : NULL;
        if (entry == NULL ||
            (entry->size == wanted->size && entry->level == wanted->level &&
             memcmp((const uint8_t *)entry + skipped, content, entry->size - skipped) == 0)) {
            return slot;
        }
    }
}

uint32_t tw__site_id(const char *name, const char *file, const char *arguments, uint32_t line, unsigned level)
{
    sigset_t saved;
    tw__lock(&saved);
    const struct tw_lx_definition site = {0, TW_LX_SITE, (uint8_t)level, site_count + 1, line, 0};
    uint32_t offset = (uint32_t)used;
    uint32_t *slot = find_site(draft(site, (const char *const[]){name, file, arguments}));
    if (*slot == 0 && commit(TW_LX_DEFINITIONS_SIZE)) {
        site_count++;
        *slot = offset + 1;
    }
    uint32_t id = *slot != 0 ? entry_at(*slot - 1)->id : 0;
    tw__unlock(&saved);
    return id;
}

/* The last quarter is kept for sites. */
uint32_t tw__define(struct tw_lx_definition definition, const char *first, const char *second)
{
    sigset_t saved;
    tw__lock(&saved);
    draft(definition, (const char *const[]){first, second, NULL});
    bool fits = commit(TW_LX_DEFINITIONS_SIZE / 4 * 3);
    tw__unlock(&saved);
    return fits ? definition.id : 0;
}

const uint8_t *tw__definitions(size_t *size)
{
    *size = TW__LOAD(&used);
    return entries;
}

bool tw__definitions_are_full(void)
{
    return TW__LOAD(&is_full);
}

void tw__definitions_mirror(struct tw_lx_box *box)
{
    mirror = box;
    copy_to_mirror();
}
