/* What the searches for findings share. docs/explain.md gives their thresholds. */
#pragma once

#include "analysis/explain/wording.h"
#include "analysis/kernel/sheet.h"
#include "analysis/zones/summary.h"

/* Worst first. */
enum tw_finding_kind {
    TW_FOUND_DEADLOCK,
    TW_FOUND_LOW_STACK,
    TW_FOUND_MISSED_PERIOD,
    TW_FOUND_STARVATION,
    TW_FOUND_HANG,
    TW_FOUND_INVERSION,
    TW_FOUND_STORM,
    TW_FOUND_HEAP_GROWTH,
    TW_FOUND_FULL_QUEUE,
    TW_FOUND_LOST_EVENTS,
    TW_FOUND_OUTLIER,
    TW_FOUND_KIND_COUNT
};

#define TW_MAX_FINDINGS 10 /* of one kind; each may cost an explanation */

/* What has not ended hangs once it has lasted this long, and so many times as long as any like it that did.
 */
#define TW_HANG_NS 100000000
#define TW_HANG_FACTOR 10

struct tw_survey {
    struct tw_sheet sheet;
    int64_t origin_ns; /* of the times in sentences */
    GPtrArray *subjects;
    json_t *found[TW_FOUND_KIND_COUNT];
    uint32_t sampled_roles; /* bit (1 << role) for each that plain counters stand in for */
    bool *is_stuck;         /* by track: it is known why it stands still at its run's end */
    json_t *notes;          /* what the searches could not see */
};

/* `weight` orders those of one kind. Returns the finding, whose `sentences` are still to be added. */
json_t *tw_finding_add(struct tw_survey *survey, enum tw_finding_kind kind, int64_t weight,
                       struct tw_sample place, const char *format, ...) __attribute__((format(printf, 5, 6)));

#define tw_finding_say(finding, ...) tw_add_sentence(json_object_get(finding, "sentences"), __VA_ARGS__)

/* Name something that the finding concerns, for scripts. */
#define tw_finding_about(finding, key, name) tw_row_text(json_object_get(finding, "about"), key, name)

/* Have the finding, if it is among the worst, explain its place: as an instance of `subject`, or with NULL as
 * a stretch of its track. */
void tw_finding_explain(json_t *finding, const struct tw_subject *subject);

static inline struct tw_sample tw_stretch(tw_id track, int64_t start_ns, int64_t end_ns)
{
    return (struct tw_sample){end_ns - start_ns, start_ns, end_ns, track, 0};
}

static inline struct tw_number tw_moment_in(const struct tw_survey *survey, int64_t ns)
{
    return tw_moment(ns, survey->origin_ns);
}

static inline const char *tw_name_in(const struct tw_survey *survey, tw_id track)
{
    return survey->sheet.tracks[track].name != NULL ? survey->sheet.tracks[track].name : "an unknown thread";
}

/* Whether a finding of a kind before `until`, and that will be explained, covers half of this much of the
 * sample. */
bool tw_survey_has_told(const struct tw_survey *survey, enum tw_finding_kind until,
                        const struct tw_sample *sample, int64_t excess_ns);

bool tw_survey_has_gap(struct tw_survey *survey, tw_id track, int64_t start_ns, int64_t end_ns);

bool tw_survey_has_loss(struct tw_survey *survey, tw_id run);

/* The recorder's own task is meant to give way, so its lateness matters only where events were lost. */
bool tw_is_recorders_task(const char *name);

void tw_find_waits(struct tw_survey *survey);     /* deadlock, starvation, hangs on locks, and inversions */
void tw_find_hangs(struct tw_survey *survey);     /* of zones; after the waits */
void tw_find_rhythms(struct tw_survey *survey);   /* missed periods and interrupt storms */
void tw_find_shortages(struct tw_survey *survey); /* low stacks, heap growth and full queues */
void tw_find_outliers(struct tw_survey *survey);  /* after the others, which it does not repeat */
