/* Which of Zephelin's subjects a site belongs to. CTF and TEF input give these sites the same names. */
#pragma once

#include "model/event.h"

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
