/* Which of Zephelin's subjects a site belongs to. CTF and TEF input give these sites the same names. */
#pragma once

#include "analysis/query.h"

enum tw_subject {
    TW_SUBJECT_NONE,
    TW_SUBJECT_INFERENCE,
    TW_SUBJECT_LAYER,
    TW_SUBJECT_MEMORY,
    TW_SUBJECT_CPU_LOAD,
    TW_SUBJECT_DIE_TEMP,
    TW_SUBJECT_COUNT
};

/* `site` may be NULL. */
enum tw_subject tw_subject_of(const struct tw_site *site);

const char *tw_subject_name(enum tw_subject subject);

/* Whether this track, or with 0 any, has a sample in the range. */
TW_MUST_CHECK bool tw_has_samples(const struct tw_query *query, tw_id track, bool *has, struct tw_error *err);
