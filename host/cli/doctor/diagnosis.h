/* From what was seen of a source to its likely faults. */
#pragma once

#include <jansson.h>

#include "capture/capture.h"
#include "cli/doctor/load.h"
#include "cli/doctor/survey.h"

struct tw_evidence {
    const struct tw_source_setup *source;
    const struct tw_link *link;
    const char *format;             /* that it was read as; NULL if none */
    const struct tw_error *refusal; /* the decoder's, or the link's */
    const struct tw_survey *survey;
    const struct tw_snapshot *snapshot;
    const struct tw_load *load;
};

/* An array of {"cause", "fault", "text"}, the most basic cause first. */
json_t *tw_diagnose(const struct tw_evidence *evidence);
