/* Writes one run: sorted and paired records become messages, zones, switches, counters and gaps. */
#pragma once

#include "decode/defmt/counters.h"
#include "decode/defmt/window.h"

struct tw_defmt_timeline;

/* What it is given outlives it. `shift` is added to every record's time. */
struct tw_defmt_timeline *tw_defmt_timeline_new(struct tw_sink *sink, const struct tw_run *run, int64_t shift,
                                                const struct tw_defmt_statements *statements,
                                                const struct tw_defmt_counters *counters);
void tw_defmt_timeline_free(struct tw_defmt_timeline *timeline);

/* The record must last until the next flush. */
void tw_defmt_timeline_write(struct tw_defmt_timeline *timeline, const struct tw_defmt_record *record);
void tw_defmt_timeline_flush(struct tw_defmt_timeline *timeline);
