/* Running statistics of spans, in ticks: one entry for each site, kind of span and clock rate. */
#pragma once

#include "index/spans.h"
#include "store/table.h"

struct tw_durations_entry {
    uint64_t generation; /* the entry may be changed in place while this is the table's */
    uint64_t ticks_per_second;
    uint64_t plain_rate; /* the same for zones with wide buckets, else 0: one test for index/plain.c */
    tw_id site;
    uint16_t kind;      /* of the event that opens the spans */
    uint16_t is_narrow; /* see TW_WIDE_ENTRIES */
    uint32_t next;      /* index + 1 of the site's next entry */

    uint64_t count, incomplete, total, self, min, max;
    struct {
        uint64_t start, serial;
        tw_id track;
        uint32_t depth;
    } slowest; /* of equals, the first in the input */

    uint32_t first_bucket, bucket_count; /* only the buckets from `min` to `max` are kept */
    uint64_t buckets[];                  /* see tw_durations_bucket */
};

/* Histograms are most of the memory of a trace with very many names, and few of those can be frequent. So an
 * entry after this many has buckets of 16 bits, until its count would not fit one. */
#define TW_WIDE_ENTRIES 4096

/* The count in the bucket `first_bucket + at`. */
static inline uint64_t tw_durations_bucket(const struct tw_durations_entry *entry, uint32_t at)
{
    return entry->is_narrow ? ((const uint16_t *)entry->buckets)[at] : entry->buckets[at];
}

/* It takes no span, and is never changed. */
extern struct tw_durations_entry tw_durations_none;

struct tw_durations_site {
    uint32_t first; /* index + 1 of its first entry */
    /* The one that was used last, unless a snapshot has it; else tw_durations_none. */
    struct tw_durations_entry *recent;
};

/* Zero-initialise before use. */
struct tw_durations {
    struct tw_table entries;
    uint64_t generation;
    struct tw_durations_site *sites; /* by id */
    uint32_t site_capacity;
    GArray *recent_sites; /* the ids of those that have a `recent` */
    uint32_t copies;      /* of entries that a snapshot had, since the last sharing */
};

/* The histogram has 16 buckets to an octave, so a bucket's middle is within 3.2% of all that is in it. */
static inline uint32_t tw_bucket_of(uint64_t ticks)
{
    uint32_t shift = 59 - (uint32_t)__builtin_clzll(ticks | 16);
    return 16 * shift + (uint32_t)(ticks >> shift);
}

/* The least and the greatest duration that a bucket holds. */
uint64_t tw_bucket_low(uint32_t bucket);
uint64_t tw_bucket_high(uint32_t bucket);

/* Whether a span has a place in statistics, as complete or as incomplete. */
static inline bool tw_span_is_counted(const struct tw_span *span)
{
    return span->opened->kind != TW_EVENT_SWITCH && span->opened->kind != TW_EVENT_STATE &&
           span->ending != TW_OUTLASTED;
}

void tw_durations_add(struct tw_durations *durations, const struct tw_span *span, tw_id track,
                      uint64_t ticks_per_second);

/* Add the spans that another table has counted. */
void tw_durations_merge(struct tw_durations *durations, const struct tw_durations *other);

/* The entries as they are now. Later changes do not show in the copy. */
struct tw_table tw_durations_share(struct tw_durations *durations);

void tw_durations_put(GByteArray *out, const struct tw_durations *durations);

/* Fill an empty table. */
void tw_durations_get(struct tw_bytes *in, struct tw_durations *durations);

void tw_durations_clear(struct tw_durations *durations);
