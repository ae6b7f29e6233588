/* One export under way: what the walk and the formats share. */
#pragma once

#include <glib.h>

#include "export/export.h"
#include "export/losses.h"

#define TW_EXPORT_SORT_MEMORY (8u << 20)
#define TW_EXPORT_MAX_TEXT 60000u /* within what the importers take */

struct tw_export {
    struct tw_export_setup setup;
    const struct tw_snapshot *snapshot;
    struct tw_overview overview;
    struct tw_export_output *output;
    struct tw_error *err; /* after a failure nothing more is written, and the walk stops */
    GString *out;         /* not yet given to the output */
    uint64_t events, bytes;
    bool has_rule_flows;
    uint64_t rate; /* of the ticks that an importer restores; 0 if it need not, or cannot */
    uint64_t losses[TW_LOSS_COUNT];

    char **site_names, **site_files, **track_names; /* by id, made when first asked for */
    GString *text;
    GByteArray *args;
};

extern const struct tw_export_format tw_export_firefox, tw_export_perfetto, tw_export_tef, tw_export_ctf,
    tw_export_csv;

static inline bool tw_export_ok(const struct tw_export *export)
{
    return export->err->status == TW_OK;
}

static inline bool tw_export_has_track(const struct tw_export *export, tw_id track)
{
    return export->setup.tracks == NULL || export->setup.tracks[track];
}

void tw_export_flush(struct tw_export *export);

/* Call after each event that was appended to `out`. */
static inline void tw_export_pass_on(struct tw_export *export)
{
    if (export->out->len >= 256u << 10) {
        tw_export_flush(export);
    }
}

void tw_export_begin_file(struct tw_export *export, const char *name, uint64_t size);

/* Make the text UTF-8 without a NUL, and no longer than the format allows. All text of a trace passes here.
 */
const char *tw_export_clean(struct tw_export *export, GString *text);

/* Clean, and valid until the export ends. Empty if there is no such thing. */
const char *tw_export_site_name(struct tw_export *export, tw_id site);
const char *tw_export_site_file(struct tw_export *export, tw_id site);
const char *tw_export_track_name(struct tw_export *export, tw_id track);
uint32_t tw_export_site_line(const struct tw_export *export, tw_id site); /* 0 without a file */

/* Clean, and to be freed. */
char *tw_export_run_name(struct tw_export *export, tw_id run);

/* For a format without negative times: what to add to each. */
int64_t tw_export_shift(struct tw_export *export);

/* For a format that is read back (model/exported.h): set `rate`. */
void tw_export_choose_rate(struct tw_export *export);

/* The rest of a run's tick that lies at `ns`. */
int8_t tw_export_rest(const struct tw_export *export, tw_id run, uint64_t tick, int64_t ns);
