/* The words for the model's enums, as JSON, the command line and the viewer spell them. */
#pragma once

#include <stdbool.h>

#include "model/event.h"

/* Each gives "unknown" for a number that this build does not have. */
const char *tw_track_kind_name(enum tw_track_kind kind);
const char *tw_track_role_name(enum tw_track_role role);
const char *tw_level_name(enum tw_level level);
const char *tw_gap_cause_name(enum tw_gap_cause cause);

/* Letter case does not matter, and "warning" is "warn". */
bool tw_level_parse(const char *name, enum tw_level *level);
