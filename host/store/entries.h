/* The entries of a catalog chunk: how changes to the catalog are written and read back. */
#pragma once

#include "base/error.h"
#include "store/catalog.h"

/* The times that an events chunk holds of one run. It is written after that chunk and apart from it, so
 * it can tell what was lost if the chunk is damaged. */
struct tw_extent {
    uint64_t chunk;
    tw_id run;
    uint64_t first, last;
};

void tw_entry_put_run(GByteArray *out, tw_id id, const struct tw_run *run);
void tw_entry_put_point(GByteArray *out, tw_id run, const struct tw_clock_point *point);
void tw_entry_put_track(GByteArray *out, tw_id id, const struct tw_track *track);
void tw_entry_put_site(GByteArray *out, tw_id id, const struct tw_site *site);
void tw_entry_put_notice(GByteArray *out, uint32_t index, const struct tw_notice *notice);
void tw_entry_put_document(GByteArray *out, const struct tw_document *document);
void tw_entry_put_progress(GByteArray *out, tw_id run, const struct tw_progress *progress);
void tw_entry_put_extent(GByteArray *out, const struct tw_extent *extent);

/* Says that every event received until now is in an earlier chunk. */
void tw_entry_put_flushed(GByteArray *out);

/* Entries that would make this catalog from an empty one. */
void tw_entries_put_catalog(GByteArray *out, const struct tw_catalog *catalog);

/* What entries say about the file, and not about the trace. */
struct tw_file_facts {
    GArray *extents; /* of struct tw_extent, appended to; may be NULL */
    bool flushed;
};

/* Apply entries to the catalog. One that is unknown, or is about an unknown run, is passed over.
 * False at one that is malformed. */
TW_MUST_CHECK bool tw_entries_apply(struct tw_bytes in, struct tw_catalog *catalog,
                                    struct tw_file_facts *facts);
