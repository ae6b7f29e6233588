/* Things that should come at a steady pace: missed periods, and interrupt storms. */
#include "analysis/explain/finding.h"
#include "analysis/explain/rests.h"
#include "analysis/zones/executor.h"

#define LEARNED 256 /* the period is learnt from the first so many instances */
#define MIN_PERIODS 10
#define STEADY_PERCENT 80 /* of which so many are within a tenth of it */
#define PAUSE_PERIODS 10  /* a longer silence is taken as meant */
#define STORM_ENTRIES 100
#define MIN_ZONE_PERIOD_NS 100000 /* a zone that comes more often is taken as an inner loop */

struct rhythm {
    struct tw_survey *survey;
    const struct tw_subject *subject;
    GArray *first;     /* struct tw_sample; NULL once the period is decided */
    int64_t period_ns; /* 0 if it has none */
    uint64_t count, overruns, skips;
    tw_id track;
    struct tw_sample previous, overrun, skip;
    struct tw_rests rests;         /* the skips, if they should prove to be meant */
    struct tw_sample burst, storm; /* their `ns` is the time in the handler */
};

static void check_period(struct rhythm *rhythm, const struct tw_sample *sample)
{
    const struct tw_sample *previous = &rhythm->previous;
    int64_t period = rhythm->period_ns;
    int64_t interval = sample->start_ns - previous->start_ns;
    int64_t limit = rhythm->subject->kind == TW_SUBJECT_FRAME ? period + period / 2 : period;
    bool is_in_step = previous->track == sample->track && interval / PAUSE_PERIODS <= period;
    if (is_in_step && sample->ns > limit) {
        rhythm->overruns++;
        rhythm->overrun = sample->ns > rhythm->overrun.ns ? *sample : rhythm->overrun;
    }
    /* A zone starts somewhere in its thread's turn, so it is late only if a whole turn is missing. */
    int64_t late = rhythm->subject->kind == TW_SUBJECT_ZONE ? 2 * period - period / 10 : period + period / 2;
    if (is_in_step && previous->ns <= limit && interval >= late &&
        !tw_survey_has_gap(rhythm->survey, sample->track, previous->start_ns, sample->start_ns)) {
        rhythm->skips++;
        tw_rests_add(&rhythm->rests, previous->start_ns, sample->start_ns);
        if (interval > rhythm->skip.ns) {
            rhythm->skip = tw_stretch(sample->track, previous->start_ns, sample->start_ns);
        }
    }
    rhythm->rests.first_ns = previous->track == 0 ? sample->start_ns : rhythm->rests.first_ns;
    rhythm->rests.last_ns = sample->start_ns;
    rhythm->previous = *sample;
}

static int by_value(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static void learn_period(struct rhythm *rhythm)
{
    g_autoptr(GArray) first = g_steal_pointer(&rhythm->first);
    const struct tw_sample *samples = (const void *)first->data;
    int64_t intervals[LEARNED];
    size_t count = 0;
    for (guint i = 1; i < first->len; i++) {
        intervals[count++] = samples[i].start_ns - samples[i - 1].start_ns;
    }
    if (count < MIN_PERIODS) {
        return;
    }
    qsort(intervals, count, sizeof *intervals, by_value);
    int64_t median = intervals[count / 2];
    size_t steady = 0;
    for (size_t i = 0; i < count; i++) {
        steady += ABS(intervals[i] - median) <= median / 10;
    }
    /* What runs back to back has no period to miss. */
    size_t filling = 0;
    for (guint i = 0; rhythm->subject->kind != TW_SUBJECT_FRAME && i < first->len; i++) {
        filling += samples[i].ns >= median - median / 20;
    }
    rhythm->period_ns = steady * 100 >= count * STEADY_PERCENT && filling < count / 2 ? median : 0;
    for (guint i = 0; rhythm->period_ns > 0 && i < first->len; i++) {
        check_period(rhythm, &samples[i]);
    }
}

static double load_of(const struct tw_sample *burst)
{
    return (double)burst->ns / (double)MAX(burst->end_ns - burst->start_ns, 1);
}

static void watch_storm(struct rhythm *rhythm, const struct tw_sample *sample)
{
    if (rhythm->count % STORM_ENTRIES == 0) {
        rhythm->burst = tw_stretch(sample->track, sample->start_ns, sample->start_ns);
    }
    rhythm->burst.ns += sample->ns;
    rhythm->burst.end_ns = sample->end_ns;
    if (rhythm->count % STORM_ENTRIES == STORM_ENTRIES - 1 &&
        load_of(&rhythm->burst) > load_of(&rhythm->storm)) {
        rhythm->storm = rhythm->burst;
    }
}

static void take(struct rhythm *rhythm, const struct tw_sample *sample)
{
    if (rhythm->subject->kind == TW_SUBJECT_INTERRUPT) {
        watch_storm(rhythm, sample);
    }
    rhythm->count++;
    if (rhythm->first != NULL && g_array_append_vals(rhythm->first, sample, 1)->len == LEARNED) {
        learn_period(rhythm);
    } else if (rhythm->period_ns > 0) {
        check_period(rhythm, sample);
    }
}

static void report_storm(const struct rhythm *rhythm)
{
    struct tw_survey *survey = rhythm->survey;
    struct tw_sample storm = tw_stretch(rhythm->storm.track, rhythm->storm.start_ns, rhythm->storm.end_ns);
    struct tw_period run = tw_sheet_period(&survey->sheet, survey->sheet.tracks[storm.track].run);
    double load = MIN(load_of(&rhythm->storm), 1); /* times are held at the end of the timeline */
    double usual_ns = (double)(run.end_ns - run.start_ns) / (double)MAX(rhythm->count, 1) * STORM_ENTRIES;
    if (load >= 0.9 || (load >= 0.25 && (double)storm.ns <= usual_ns / 2)) {
        json_t *finding = tw_finding_add(survey, TW_FOUND_STORM, (int64_t)(load * 1e6), storm,
                                         "Interrupt storm: %s came %d times in %s", rhythm->subject->name,
                                         STORM_ENTRIES, tw_duration(storm.ns).text);
        tw_finding_about(finding, "interrupt", rhythm->subject->name);
        tw_finding_say(finding, "From %s, its handler took %.0f%% of the CPU.",
                       tw_moment_in(survey, storm.start_ns).text, load * 100);
    }
}

static void report(struct rhythm *rhythm)
{
    const char *name = rhythm->subject->name;
    if (rhythm->first != NULL) {
        learn_period(rhythm);
    }
    if (rhythm->overruns > 0 && !tw_survey_has_told(rhythm->survey, TW_FOUND_MISSED_PERIOD + 1,
                                                    &rhythm->overrun, rhythm->overrun.ns)) {
        json_t *finding = tw_finding_add(
            rhythm->survey, TW_FOUND_MISSED_PERIOD, rhythm->overrun.ns, rhythm->overrun,
            "Missed period: %s overran its period of %s %s in %s", name, tw_duration(rhythm->period_ns).text,
            tw_how_often(rhythm->overruns).text, tw_count(rhythm->count).text);
        tw_finding_explain(finding, rhythm->subject);
    } else if (rhythm->overruns == 0 && rhythm->skips > 0 &&
               !tw_survey_has_told(rhythm->survey, TW_FOUND_MISSED_PERIOD + 1, &rhythm->skip,
                                   rhythm->skip.ns) &&
               !tw_rests_excuse(rhythm->survey, &rhythm->rests, rhythm->subject, rhythm->period_ns,
                                &rhythm->skip)) {
        json_t *finding = tw_finding_add(rhythm->survey, TW_FOUND_MISSED_PERIOD, rhythm->skip.ns,
                                         rhythm->skip, "Missed period: %s, due every %s, came late %s in %s",
                                         name, tw_duration(rhythm->period_ns).text,
                                         tw_how_often(rhythm->skips).text, tw_count(rhythm->count).text);
        tw_finding_say(finding, "After the one at %s, the next took %s to come.",
                       tw_moment_in(rhythm->survey, rhythm->skip.start_ns).text,
                       tw_duration(rhythm->skip.ns).text);
        tw_finding_about(finding, tw_subject_kind_name(rhythm->subject->kind), name);
        if (rhythm->subject->kind == TW_SUBJECT_JOB || rhythm->subject->kind == TW_SUBJECT_ZONE) {
            tw_finding_explain(finding, NULL);
        }
    }
    report_storm(rhythm);
}

static struct rhythm new_rhythm(struct tw_survey *survey, const struct tw_subject *subject)
{
    return (struct rhythm){survey, subject, .first = g_array_new(FALSE, FALSE, sizeof(struct tw_sample))};
}

/* The instances come track by track, and each track has a rhythm of its own. */
static bool take_span(void *context, const struct tw_instance *instance)
{
    struct rhythm *rhythm = context;
    struct tw_sample sample = tw_sample_of(instance, instance->total_ns);
    if (rhythm->count > 0 && rhythm->track != instance->track) {
        report(rhythm);
        *rhythm = new_rhythm(rhythm->survey, rhythm->subject);
    }
    rhythm->track = instance->track;
    take(rhythm, &sample);
    return true;
}

static void take_job(void *by_thread, const struct tw_job *job)
{
    struct rhythm *rhythm = &((struct rhythm *)by_thread)[job->thread];
    struct tw_sample sample = tw_stretch(job->thread, job->start_ns, job->end_ns);
    if (rhythm->subject != NULL) {
        take(rhythm, &sample);
    }
}

/* A thread that has no jobs may still run a loop, whose body is an outermost zone. */
struct loops {
    const struct tw_sheet *sheet;
    GHashTable *rhythms; /* by site */
    GHashTable *common;  /* the sites that repeat: a zone inside one of them is no loop's body */
    bool *has_cpus;      /* by run */
};

static bool take_loop(void *context, const struct tw_instance *instance)
{
    const struct loops *loops = context;
    tw_id executor = tw_executor_of(loops->sheet, instance->track);
    const struct tw_track *track = &loops->sheet->tracks[executor];
    bool has_jobs =
        loops->has_cpus[track->run] && tw_sheet_child(loops->sheet, executor, TW_AS_THREAD_STATE) != 0;
    return track->kind != TW_TRACK_THREAD || has_jobs ||
           g_hash_table_contains(loops->common, GUINT_TO_POINTER(instance->parent)) ||
           take_span(g_hash_table_lookup(loops->rhythms, GUINT_TO_POINTER(instance->site)), instance);
}

/* The index tells which zones are rare enough, and one pass reads them all. */
static void find_loops(struct tw_survey *survey)
{
    struct tw_sheet *sheet = &survey->sheet;
    struct tw_overview overview;
    tw_query_overview(sheet->query.snapshot, &overview);
    g_autoptr(GHashTable) by_site = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) common = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) rhythms = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(tw_id));
    bool *has_cpus = g_new0(bool, overview.run_count + 1);
    for (tw_id id = 1; id <= sheet->track_count; id++) {
        has_cpus[sheet->tracks[id].run] |= sheet->tracks[id].kind == TW_TRACK_CPU;
    }
    for (guint i = 0; i < survey->subjects->len; i++) {
        const struct tw_subject *subject = survey->subjects->pdata[i];
        bool repeats = subject->kind == TW_SUBJECT_ZONE && subject->count > MIN_PERIODS;
        for (guint k = 0; repeats && k < subject->ids->len; k++) {
            tw_id site = g_array_index(subject->ids, tw_id, k);
            g_hash_table_add(common, GUINT_TO_POINTER(site));
            if (subject->count <= (uint64_t)(overview.end_ns - overview.start_ns) / MIN_ZONE_PERIOD_NS) {
                struct rhythm rhythm = new_rhythm(survey, subject);
                g_ptr_array_add(rhythms, g_memdup2(&rhythm, sizeof rhythm));
                g_hash_table_insert(by_site, GUINT_TO_POINTER(site), rhythms->pdata[rhythms->len - 1]);
                g_array_append_val(sites, site);
            }
        }
    }
    sheet->ok =
        sheet->ok &&
        (sites->len == 0 ||
         tw_query_instances(&sheet->query, &(struct tw_subject){TW_SUBJECT_ZONE, .ids = sites}, 0, take_loop,
                            &(struct loops){sheet, by_site, common, has_cpus}, NULL, sheet->err));
    g_free(has_cpus);
    for (guint i = 0; i < rhythms->len; i++) {
        report(rhythms->pdata[i]);
    }
}

void tw_find_rhythms(struct tw_survey *survey)
{
    struct tw_sheet *sheet = &survey->sheet;
    struct rhythm *by_thread = g_new0(struct rhythm, sheet->track_count + 1);
    bool has_jobs = false;
    for (guint i = 0; i < survey->subjects->len; i++) {
        const struct tw_subject *subject = survey->subjects->pdata[i];
        bool may_be_due = subject->kind == TW_SUBJECT_JOB && !tw_is_recorders_task(subject->name);
        for (guint k = 0; may_be_due && k < subject->ids->len; k++) {
            by_thread[g_array_index(subject->ids, tw_id, k)] = new_rhythm(survey, subject);
            has_jobs = true;
        }
        if (subject->kind == TW_SUBJECT_INTERRUPT || subject->kind == TW_SUBJECT_FRAME) {
            struct rhythm rhythm = new_rhythm(survey, subject);
            sheet->ok = sheet->ok &&
                        tw_query_instances(&sheet->query, subject, 0, take_span, &rhythm, NULL, sheet->err);
            report(&rhythm);
        }
    }
    uint64_t left_out;
    sheet->ok =
        sheet->ok && (!has_jobs || tw_query_jobs(&sheet->query, take_job, by_thread, &left_out, sheet->err));
    for (tw_id id = 1; id <= sheet->track_count; id++) {
        if (by_thread[id].subject != NULL) {
            report(&by_thread[id]);
        }
    }
    g_free(by_thread);
    find_loops(survey);
}
