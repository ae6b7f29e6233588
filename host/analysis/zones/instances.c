/* The instances of a subject: jobs from the schedule, flows, and spans from a reader for each track. */
#include "analysis/kernel/sweep.h"
#include "analysis/zones/executor.h"
#include "analysis/zones/flows.h"

static void take_job(void *context, const struct tw_job *job)
{
    struct tw_reading *reading = context;
    if (!reading->is_stopped && tw_subject_has(reading->subject, job->thread)) {
        int64_t ns = job->end_ns - job->start_ns;
        struct tw_instance instance = {.track = job->thread,
                                       .start_ns = job->start_ns,
                                       .end_ns = job->end_ns,
                                       .total_ns = ns,
                                       .self_ns = ns,
                                       .cpu_ns = job->execution_ns};
        reading->is_stopped = !reading->visit(reading->context, &instance);
    }
}

static bool may_have(const struct tw_subject *subject, const struct tw_track *track)
{
    static const uint32_t kinds[] = {
        [TW_SUBJECT_ZONE] = 1u << TW_TRACK_THREAD | 1u << TW_TRACK_INTERRUPT | 1u << TW_TRACK_OBJECT,
        [TW_SUBJECT_INTERRUPT] = 1u << TW_TRACK_INTERRUPT,
        [TW_SUBJECT_FRAME] = 1u << TW_TRACK_FRAMES,
    };
    uint32_t wanted =
        subject != NULL ? kinds[subject->kind] : kinds[TW_SUBJECT_ZONE] | kinds[TW_SUBJECT_FRAME];
    bool is_newer = track->kind >= TW_TRACK_KIND_COUNT; /* from a later release, so it may have any */
    return track->run != 0 && (subject == NULL || tw_subject_is_in(subject, track->run)) &&
           (is_newer || (wanted >> track->kind & 1));
}

struct drive {
    struct tw_sheet *sheet;
    struct tw_reader **readers; /* by track */
    tw_id *only_threads;        /* by core */
};

static void on_slice(void *context, const struct tw_core *core, tw_id actor, int64_t start_ns, int64_t end_ns)
{
    struct drive *drive = context;
    const struct tw_sheet *sheet = drive->sheet;
    actor = actor != 0 ? actor : drive->only_threads[core->index];
    if (drive->readers[actor] != NULL) {
        tw_reader_execute(drive->readers[actor], start_ns, end_ns);
    }
    for (tw_id lane = sheet->first_child[actor]; lane != 0; lane = sheet->next_sibling[lane]) {
        if (drive->readers[lane] != NULL && tw_executor_of(sheet, lane) == actor) {
            tw_reader_execute(drive->readers[lane], start_ns, end_ns);
        }
    }
}

static void note_end(void *reach_ns, const struct tw_span_item *span)
{
    *(int64_t *)reach_ns = MAX(*(int64_t *)reach_ns, span->end_ns + 1);
}

/* The schedule is followed for as long as a span that starts in the range may last. */
static void follow_schedule(struct drive *drive)
{
    struct tw_sheet *sheet = drive->sheet;
    struct tw_query edge = sheet->query;
    edge.start_ns = edge.end_ns - 1;
    for (tw_id id = 1; id <= sheet->track_count; id++) {
        sheet->ok =
            sheet->ok && (drive->readers[id] == NULL ||
                          tw_query_spans(&edge, id, 0, 0, note_end, &sheet->query.end_ns, sheet->err));
    }
    struct tw_sweep sweep;
    tw_sweep_open(&sweep, sheet, (struct tw_sweep_visitor){drive, .slice = on_slice});
    drive->only_threads = g_new0(tw_id, sweep.cores->len);
    for (guint i = 0; i < sweep.cores->len; i++) {
        const struct tw_core *core = sweep.cores->pdata[i];
        drive->only_threads[i] = core->track == 0 ? tw_only_thread(sheet, core->run) : 0;
    }
    if (sweep.cores->len > 0) {
        tw_sweep_run(&sweep);
    }
    tw_sweep_close(&sweep);
    g_free(drive->only_threads);
}

static bool read_spans(const struct tw_query *query, struct tw_reading *reading, struct tw_error *err)
{
    struct tw_sheet sheet;
    tw_sheet_open(&sheet, query, err);
    struct drive drive = {&sheet, g_new0(struct tw_reader *, sheet.track_count + 1), NULL};
    for (tw_id id = 1; id <= sheet.track_count; id++) {
        drive.readers[id] =
            may_have(reading->subject, &sheet.tracks[id]) ? tw_reader_new(reading, query, id) : NULL;
    }
    if (reading->with & TW_WITH_CPU) {
        follow_schedule(&drive);
    }
    for (tw_id id = 1; id <= sheet.track_count; id++) {
        g_clear_pointer(&drive.readers[id], tw_reader_finish);
    }
    g_free((void *)drive.readers);
    json_decref(tw_sheet_close(&sheet));
    return sheet.ok && tw_query_goes_on(query, err);
}

bool tw_query_instances(const struct tw_query *query, const struct tw_subject *subject, unsigned with,
                        tw_instance_visitor *visit, void *context, uint64_t *left_out, struct tw_error *err)
{
    struct tw_overview overview;
    tw_query_overview(query->snapshot, &overview);
    bool *is_wanted = g_new0(bool, overview.site_count + 1);
    struct tw_reading reading = {subject, is_wanted, overview.site_count, with, visit, .context = context};
    bool ok;
    if (subject != NULL && subject->kind == TW_SUBJECT_JOB) {
        ok = tw_query_jobs(query, take_job, &reading, &reading.left_out, err);
    } else if (subject != NULL && subject->kind == TW_SUBJECT_FLOW) {
        ok = tw_query_flow_instances(query, &reading, err);
    } else {
        for (guint i = 0; subject != NULL && i < subject->ids->len; i++) {
            tw_id site = g_array_index(subject->ids, tw_id, i);
            is_wanted[site <= overview.site_count ? site : 0] = true;
        }
        ok = read_spans(query, &reading, err);
    }
    g_free(is_wanted);
    if (left_out != NULL) {
        *left_out = reading.left_out;
    }
    return ok;
}
