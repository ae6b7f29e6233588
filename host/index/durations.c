#include "index/durations.h"

#include "store/shared.h"

#define BUCKETS (tw_bucket_of(UINT64_MAX) + 1)

struct tw_durations_entry tw_durations_none;

static uint32_t bucket_shift(uint32_t bucket)
{
    return bucket < 32 ? 0 : bucket / 16 - 1;
}

uint64_t tw_bucket_low(uint32_t bucket)
{
    return (uint64_t)(bucket - 16 * bucket_shift(bucket)) << bucket_shift(bucket);
}

uint64_t tw_bucket_high(uint32_t bucket)
{
    return tw_bucket_low(bucket) + ((UINT64_C(1) << bucket_shift(bucket)) - 1);
}

static size_t bucket_size(bool is_narrow)
{
    return is_narrow ? sizeof(uint16_t) : sizeof(uint64_t);
}

static inline void add_to_bucket(struct tw_durations_entry *entry, uint32_t at, uint64_t count)
{
    if (entry->is_narrow) {
        ((uint16_t *)entry->buckets)[at] += (uint16_t)count;
    } else {
        entry->buckets[at] += count;
    }
}

static void add_buckets(struct tw_durations_entry *entry, const struct tw_durations_entry *more)
{
    for (uint32_t i = 0; i < more->bucket_count; i++) {
        add_to_bucket(entry, more->first_bucket + i - entry->first_bucket, tw_durations_bucket(more, i));
    }
}

static bool has_room(const struct tw_durations_entry *entry, uint64_t more)
{
    return !entry->is_narrow || more <= UINT16_MAX - entry->count;
}

/* A changeable entry with the figures of `like` and empty buckets. */
static struct tw_durations_entry *new_entry(const struct tw_durations *durations,
                                            const struct tw_durations_entry *like, bool is_narrow,
                                            uint32_t first_bucket, uint32_t bucket_count)
{
    size_t size = bucket_count * bucket_size(is_narrow);
    struct tw_durations_entry *entry = tw_shared_new(sizeof *entry + size, NULL);
    *entry = *like;
    entry->is_narrow = is_narrow;
    entry->plain_rate = entry->kind == TW_EVENT_ZONE_BEGIN && !is_narrow ? entry->ticks_per_second : 0;
    entry->generation = durations->generation;
    entry->first_bucket = first_bucket;
    entry->bucket_count = bucket_count;
    memset(entry->buckets, 0, size);
    return entry;
}

static uint32_t append(struct tw_durations *durations, struct tw_durations_entry *entry)
{
    uint32_t had = durations->site_capacity;
    if (entry->site >= had) {
        durations->site_capacity = MAX(2 * had, entry->site + 1);
        durations->sites = g_renew(struct tw_durations_site, durations->sites, durations->site_capacity);
        for (uint32_t site = had; site < durations->site_capacity; site++) {
            durations->sites[site] = (struct tw_durations_site){0, &tw_durations_none};
        }
    }
    uint32_t index = durations->entries.count;
    entry->next = durations->sites[entry->site].first;
    durations->sites[entry->site].first = index + 1;
    tw_table_set(&durations->entries, index, entry);
    return index;
}

static void make_recent(struct tw_durations *durations, struct tw_durations_entry *entry)
{
    if (durations->recent_sites == NULL) {
        durations->recent_sites = g_array_new(false, false, sizeof(tw_id));
    }
    if (durations->sites[entry->site].recent == &tw_durations_none) {
        g_array_append_val(durations->recent_sites, entry->site);
    }
    durations->sites[entry->site].recent = entry;
}

static bool is_for(const struct tw_durations_entry *entry, const struct tw_open_span *opened,
                   uint64_t ticks_per_second)
{
    return entry->kind == opened->kind && entry->ticks_per_second == ticks_per_second;
}

/* The index of the span's entry, which is made if there is none. */
static uint32_t find(struct tw_durations *durations, const struct tw_open_span *opened,
                     uint64_t ticks_per_second)
{
    uint32_t number = opened->label < durations->site_capacity ? durations->sites[opened->label].first : 0;
    while (number != 0) {
        const struct tw_durations_entry *entry = tw_table_get(&durations->entries, number - 1);
        if (is_for(entry, opened, ticks_per_second)) {
            return number - 1;
        }
        number = entry->next;
    }
    struct tw_durations_entry like = {.ticks_per_second = ticks_per_second,
                                      .site = opened->label,
                                      .kind = (uint16_t)opened->kind,
                                      .min = UINT64_MAX};
    return append(durations, new_entry(durations, &like, durations->entries.count >= TW_WIDE_ENTRIES, 0, 0));
}

static bool can_take(const struct tw_durations_entry *entry, uint32_t bucket)
{
    return bucket - entry->first_bucket < entry->bucket_count && has_room(entry, 1);
}

/* Replace an entry by one that no snapshot has, that has room for `more` spans, and that has this bucket
 * unless it is BUCKETS. */
static struct tw_durations_entry *renew(struct tw_durations *durations, uint32_t index, uint32_t bucket,
                                        uint64_t more)
{
    const struct tw_durations_entry *old = tw_table_get(&durations->entries, index);
    durations->copies += old->generation != durations->generation;
    uint32_t first = old->first_bucket;
    uint32_t end = first + old->bucket_count;
    if (bucket != BUCKETS) {
        first = old->bucket_count > 0 ? MIN(first, bucket) : bucket;
        end = MAX(end, bucket + 1);
    }
    struct tw_durations_entry *entry =
        new_entry(durations, old, old->is_narrow && has_room(old, more), first, end - first);
    if (entry->is_narrow != old->is_narrow) {
        add_buckets(entry, old);
    } else if (old->bucket_count > 0) {
        size_t size = bucket_size(old->is_narrow);
        memcpy((uint8_t *)entry->buckets + (old->first_bucket - first) * size, old->buckets,
               old->bucket_count * size);
    }
    tw_table_set(&durations->entries, index, entry);
    return entry;
}

static inline __attribute__((always_inline)) void take(struct tw_durations_entry *entry,
                                                       const struct tw_span *span, tw_id track)
{
    const struct tw_open_span *opened = span->opened;
    uint64_t ticks = span->end - opened->start;
    if (ticks >= entry->max &&
        (ticks > entry->max || entry->count == 0 || opened->serial < entry->slowest.serial)) {
        entry->max = ticks;
        entry->slowest.start = opened->start;
        entry->slowest.serial = opened->serial;
        entry->slowest.track = track;
        entry->slowest.depth = span->depth;
    }
    entry->count++;
    entry->total += ticks;
    entry->self += ticks - opened->nested;
    entry->min = MIN(entry->min, ticks);
    add_to_bucket(entry, tw_bucket_of(ticks) - entry->first_bucket, 1);
}

static __attribute__((noinline)) void add_slowly(struct tw_durations *durations, const struct tw_span *span,
                                                 tw_id track, uint64_t ticks_per_second)
{
    uint32_t index = find(durations, span->opened, ticks_per_second);
    uint32_t bucket = span->ending == TW_ENDED ? tw_bucket_of(span->end - span->opened->start) : BUCKETS;
    struct tw_durations_entry *entry = tw_table_get(&durations->entries, index);
    if (entry->generation != durations->generation || !can_take(entry, bucket)) {
        entry = renew(durations, index, bucket, 1);
    }
    make_recent(durations, entry);
    if (span->ending == TW_ENDED) {
        take(entry, span, track);
    } else {
        entry->incomplete++;
    }
}

void tw_durations_add(struct tw_durations *durations, const struct tw_span *span, tw_id track,
                      uint64_t ticks_per_second)
{
    const struct tw_open_span *opened = span->opened;
    struct tw_durations_entry *entry = opened->label < durations->site_capacity
                                           ? durations->sites[opened->label].recent
                                           : &tw_durations_none;
    if (span->ending == TW_ENDED && is_for(entry, opened, ticks_per_second) &&
        can_take(entry, tw_bucket_of(span->end - opened->start))) {
        take(entry, span, track);
    } else {
        add_slowly(durations, span, track, ticks_per_second);
    }
}

static void merge_entry(struct tw_durations *durations, const struct tw_durations_entry *more)
{
    uint32_t index = find(durations, &(struct tw_open_span){.label = more->site, .kind = more->kind},
                          more->ticks_per_second);
    renew(durations, index, more->count > 0 ? more->first_bucket : BUCKETS, more->count);
    struct tw_durations_entry *entry =
        renew(durations, index, more->count > 0 ? more->first_bucket + more->bucket_count - 1 : BUCKETS,
              more->count);
    make_recent(durations, entry);
    if (more->count > 0 && (entry->count == 0 || more->max > entry->max ||
                            (more->max == entry->max && more->slowest.serial < entry->slowest.serial))) {
        entry->max = more->max;
        entry->slowest = more->slowest;
    }
    entry->count += more->count;
    entry->incomplete += more->incomplete;
    entry->total += more->total;
    entry->self += more->self;
    entry->min = MIN(entry->min, more->min);
    add_buckets(entry, more);
}

void tw_durations_merge(struct tw_durations *durations, const struct tw_durations *other)
{
    for (uint32_t i = 0; i < other->entries.count; i++) {
        merge_entry(durations, tw_table_get(&other->entries, i));
    }
}

struct tw_table tw_durations_share(struct tw_durations *durations)
{
    for (guint i = 0; durations->recent_sites != NULL && i < durations->recent_sites->len; i++) {
        durations->sites[g_array_index(durations->recent_sites, tw_id, i)].recent = &tw_durations_none;
    }
    g_clear_pointer(&durations->recent_sites, g_array_unref);
    durations->generation++;
    durations->copies = 0;
    return tw_table_copy(&durations->entries);
}

void tw_durations_put(GByteArray *out, const struct tw_durations *durations)
{
    tw_put(out, durations->entries.count);
    for (uint32_t i = 0; i < durations->entries.count; i++) {
        const struct tw_durations_entry *entry = tw_table_get(&durations->entries, i);
        const uint64_t fields[] = {
            entry->site,
            entry->kind,
            entry->ticks_per_second,
            entry->count,
            entry->incomplete,
            entry->total,
            entry->self,
            entry->min,
            entry->max,
            entry->slowest.start,
            entry->slowest.serial,
            entry->slowest.track,
            entry->slowest.depth,
            entry->first_bucket,
            entry->bucket_count,
        };
        for (size_t field = 0; field < G_N_ELEMENTS(fields); field++) {
            tw_put(out, fields[field]);
        }
        for (uint32_t bucket = 0; bucket < entry->bucket_count; bucket++) {
            tw_put(out, tw_durations_bucket(entry, bucket));
        }
    }
}

void tw_durations_get(struct tw_bytes *in, struct tw_durations *durations)
{
    for (uint64_t left = tw_get(in); left > 0 && !in->failed; left--) {
        struct tw_durations_entry like = {0};
        like.site = (tw_id)tw_get_up_to(in, TW_MAX_SITES);
        like.kind = (uint16_t)tw_get_up_to(in, TW_OP_KIND);
        like.ticks_per_second = tw_get(in);
        like.count = tw_get(in);
        like.incomplete = tw_get(in);
        like.total = tw_get(in);
        like.self = tw_get(in);
        like.min = tw_get(in);
        like.max = tw_get(in);
        like.slowest.start = tw_get(in);
        like.slowest.serial = tw_get(in);
        like.slowest.track = (tw_id)tw_get_up_to(in, TW_MAX_TRACKS);
        like.slowest.depth = (uint32_t)tw_get_up_to(in, TW_MAX_DEPTH);
        uint32_t first = (uint32_t)tw_get_up_to(in, BUCKETS - 1);
        uint32_t count = (uint32_t)tw_get_up_to(in, BUCKETS - first);
        if (like.ticks_per_second == 0) {
            tw_bytes_fail(in);
            return;
        }
        bool is_narrow = durations->entries.count >= TW_WIDE_ENTRIES && like.count <= UINT16_MAX;
        struct tw_durations_entry *entry = new_entry(durations, &like, is_narrow, first, count);
        for (uint32_t bucket = 0; bucket < count; bucket++) {
            add_to_bucket(entry, bucket, tw_get(in));
        }
        append(durations, entry);
    }
}

void tw_durations_clear(struct tw_durations *durations)
{
    tw_table_clear(&durations->entries);
    g_free(durations->sites);
    g_clear_pointer(&durations->recent_sites, g_array_unref);
    *durations = (struct tw_durations){0};
}
