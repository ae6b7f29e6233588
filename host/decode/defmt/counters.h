/* The user's patterns, which turn numbers in messages into counters. */
#pragma once

#include <glib.h>

#include "base/error.h"
#include "decode/defmt/render.h"

#define TW_DEFMT_COUNTER_SETTING "counter"

struct tw_defmt_counters {
    GPtrArray *patterns;
    GPtrArray *names; /* of the counters that have had a value, by their numbers */
    GArray *origins;  /* likewise */
    unsigned renamed; /* how often a name has changed, because a later counter had the same */
    GString *text;    /* of the message that is being matched */
    GArray *digits;   /* struct tw_defmt_digits, in that text */
};

/* Clear them after a failure too. */
TW_MUST_CHECK bool tw_defmt_counters_init(struct tw_defmt_counters *counters, const char *const *settings,
                                          struct tw_error *err);
void tw_defmt_counters_clear(struct tw_defmt_counters *counters);

/* Append two values for each number that a pattern finds in the message: its counter's number, and itself. */
void tw_defmt_counters_match(struct tw_defmt_counters *counters, const struct tw_defmt_frame *frame,
                             const struct tw_defmt_template *format, GByteArray *out);

/* The text of the next pattern, from `*index` on, that has found no number; NULL if there is none. */
const char *tw_defmt_counters_next_unused(const struct tw_defmt_counters *counters, guint *index);
