/* The catalog: the runs, tracks, sites, notices and documents of a trace, in memory. Definitions are shared
 * objects that never change, so a copy for a snapshot is cheap. Zero-initialise before use. */
#pragma once

#include <glib.h>

#include "model/event.h"
#include "store/block.h"
#include "store/table.h"

/* How far a run has come. */
struct tw_progress {
    struct tw_tally tally;
    uint64_t first, last; /* ticks */
    bool ended;
};

struct tw_run_entry {
    const struct tw_run *run; /* NULL if damage took the definition */
    tw_id previous;           /* the run of the same source before this one */
    struct tw_progress progress;
    struct tw_clock_point *points; /* copies share the array, and look only at their own count */
    uint32_t point_count;
    uint64_t error_ns; /* the greatest of theirs */
    int64_t start_ns;  /* where `progress.first` lies if there are no points; see tw_clock_place */
};

struct tw_catalog {
    struct tw_run_entry *runs; /* by id - 1 */
    uint32_t run_count;
    struct tw_table tracks, sites; /* by id - 1 */
    struct tw_table notices, documents;
    size_t texts_size; /* of the runs, tracks and sites */

    /* Messages by level. The level is the site's, so redefining a site moves its messages. */
    uint64_t message_counts[TW_LEVEL_COUNT];
    bool levels_changed;   /* that has happened, so summaries of messages are out of date */
    GArray *site_messages; /* uint64_t by site id; not in copies */
};

/* Each of these is NULL if there is none. */
static inline struct tw_run_entry *tw_catalog_run(const struct tw_catalog *catalog, tw_id id)
{
    return id - 1 < catalog->run_count && catalog->runs[id - 1].run != NULL ? &catalog->runs[id - 1] : NULL;
}

static inline const struct tw_track *tw_catalog_track(const struct tw_catalog *catalog, tw_id id)
{
    return tw_table_get(&catalog->tracks, id - 1);
}

static inline const struct tw_site *tw_catalog_site(const struct tw_catalog *catalog, tw_id id)
{
    return tw_table_get(&catalog->sites, id - 1);
}

/* A message without a site is at TW_LEVEL_INFO. */
static inline enum tw_level tw_catalog_level(const struct tw_catalog *catalog, tw_id site)
{
    const struct tw_site *found = tw_catalog_site(catalog, site);
    return found != NULL ? found->level : TW_LEVEL_INFO;
}

/* The id of a stream's run; 0 if the stream is not defined. */
tw_id tw_catalog_stream_run(const struct tw_catalog *catalog, tw_stream_id stream);

/* These copy what they are given. Doing any of them again changes nothing. */
void tw_catalog_set_run(struct tw_catalog *catalog, tw_id id, const struct tw_run *run);
void tw_catalog_set_track(struct tw_catalog *catalog, tw_id id, const struct tw_track *track);
void tw_catalog_set_site(struct tw_catalog *catalog, tw_id id, const struct tw_site *site);
void tw_catalog_set_notice(struct tw_catalog *catalog, uint32_t index, const struct tw_notice *notice);
void tw_catalog_set_document(struct tw_catalog *catalog, const struct tw_document *document);

/* NULL if there is none. */
const struct tw_document *tw_catalog_document(const struct tw_catalog *catalog, const char *name);

/* Whether the documents would be within their limits with this one set. */
bool tw_catalog_has_room_for(const struct tw_catalog *catalog, const struct tw_document *document);

/* False, and nothing is added, unless the point revises, or is later than the last in both ticks and
 * nanoseconds. */
bool tw_catalog_add_point(struct tw_run_entry *run, const struct tw_clock_point *point);

void tw_catalog_count_messages(struct tw_catalog *catalog, tw_id site, uint64_t count);

struct tw_catalog tw_catalog_copy(const struct tw_catalog *catalog);
void tw_catalog_clear(struct tw_catalog *catalog);
