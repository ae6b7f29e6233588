/* Things that events refer to by a number or a text, such as threads and scopes. Nearly every event asks for
 * one, and few are in use at a time, so a small cache stands in front of the hash table. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The first member of every entry. */
struct tw_key {
    uint64_t number;
    uint32_t group;
    uint32_t size;
    const char *text; /* not terminated in a lookup; an entry's own copy is */
};

#define TW_KNOWN_CACHE_BITS 8

struct tw_known {
    GHashTable *entries;
    struct tw_key *recent[1 << TW_KNOWN_CACHE_BITS];
};

/* `clear`, which may be NULL, frees what an entry owns and then the entry itself, with g_free. */
void tw_known_init(struct tw_known *known, GDestroyNotify clear);
void tw_known_clear(struct tw_known *known);

/* A new entry of `size` zeroed bytes, whose key must not be there yet. */
void *tw_known_add(struct tw_known *known, struct tw_key key, size_t size);

/* Names are short, and two comparisons that may overlap cover one without a call. */
static inline bool tw_same_text(const char *a, const char *b, size_t size)
{
    if (size >= 8 && size <= 16) {
        return memcmp(a, b, 8) == 0 && memcmp(a + size - 8, b + size - 8, 8) == 0;
    }
    if (size >= 4 && size < 8) {
        return memcmp(a, b, 4) == 0 && memcmp(a + size - 4, b + size - 4, 4) == 0;
    }
    return size == 0 || memcmp(a, b, size) == 0;
}

static inline bool tw_key_equal(const struct tw_key *a, const struct tw_key *b)
{
    return a->number == b->number && a->group == b->group && a->size == b->size &&
           tw_same_text(a->text, b->text, a->size);
}

/* Takes the key apart, so that the caller's can stay in registers. */
void *tw__known_find(struct tw_known *known, uint64_t number, uint32_t group, uint32_t size, const char *text,
                     struct tw_key **slot);

/* NULL if there is none. */
static inline __attribute__((always_inline)) void *tw_known_find(struct tw_known *known, struct tw_key key)
{
    uint64_t mixed = key.number + ((uint64_t)key.group << 24);
    if (key.size > 0) {
        const uint8_t *text = (const uint8_t *)key.text;
        mixed += key.size << 24 | (uint32_t)(text[0] << 16 | text[key.size / 2] << 8 | text[key.size - 1]);
    }
    struct tw_key **slot = &known->recent[mixed * 0x9e3779b97f4a7c15 >> (64 - TW_KNOWN_CACHE_BITS)];
    /* Spelt so that the compiler does not put the key in memory to compare two members at once. */
    struct tw_key *recent = *slot;
    return recent != NULL &&
                   ((recent->number ^ key.number) | (recent->group ^ key.group) |
                    (recent->size ^ key.size)) == 0 &&
                   tw_same_text(recent->text, key.text, key.size)
               ? recent
               : tw__known_find(known, key.number, key.group, key.size, key.text, slot);
}

/* Loop with the pointer `entry` at each entry in turn. */
#define TW_EACH_KNOWN(entry, known)                          \
    GHashTableIter entry##_iter;                             \
    g_hash_table_iter_init(&entry##_iter, (known)->entries); \
    while (g_hash_table_iter_next(&entry##_iter, (void **)&(entry), NULL))
