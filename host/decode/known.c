#include "decode/known.h"

static guint hash_key(const void *data)
{
    const struct tw_key *key = data;
    guint hash = g_int64_hash(&key->number) * 31 + key->group;
    for (uint32_t i = 0; i < key->size; i++) {
        hash = hash * 33 + (uint8_t)key->text[i];
    }
    return hash;
}

static gboolean same_key(const void *a, const void *b)
{
    return tw_key_equal(a, b);
}

void tw_known_init(struct tw_known *known, GDestroyNotify clear)
{
    *known = (struct tw_known){
        .entries = g_hash_table_new_full(hash_key, same_key, clear != NULL ? clear : g_free, NULL)};
}

void tw_known_clear(struct tw_known *known)
{
    g_hash_table_destroy(known->entries);
}

void *tw_known_add(struct tw_known *known, struct tw_key key, size_t size)
{
    struct tw_key *entry = g_malloc0(size + key.size + 1);
    char *text = (char *)entry + size;
    if (key.size > 0) {
        memcpy(text, key.text, key.size);
    }
    *entry = key;
    entry->text = text;
    g_hash_table_add(known->entries, entry);
    return entry;
}

void *tw__known_find(struct tw_known *known, uint64_t number, uint32_t group, uint32_t size, const char *text,
                     struct tw_key **slot)
{
    struct tw_key *entry = g_hash_table_lookup(known->entries, &(struct tw_key){number, group, size, text});
    if (entry != NULL) {
        *slot = entry;
    }
    return entry;
}
