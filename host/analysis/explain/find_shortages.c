/* Things that run out: stacks, heaps and room in queues. */
#include <math.h>

#include "analysis/explain/finding.h"
#include "analysis/kernel/regions.h"

#define LOW_STACK_SHARE 10 /* under one in so many of its bytes are left */
#define LOW_STACK_BYTES 64 /* where its size is not known */
#define SLICES 16
#define MIN_RISES 3
#define MIN_SAMPLES 8 /* of a heap that is only sampled: fewer may rise by chance */
#define MIN_SAMPLES_WITH_FALLS 32

/* ---- Stacks ---- */

static void tell_stack(struct tw_survey *survey, tw_id track, const char *name, int64_t left, uint64_t size,
                       int64_t time_ns)
{
    if (size > 0 ? left < (int64_t)(size / LOW_STACK_SHARE) : left < LOW_STACK_BYTES) {
        json_t *finding =
            tw_finding_add(survey, TW_FOUND_LOW_STACK, -left, tw_stretch(track, time_ns, time_ns),
                           "Low stack: %s has %s left", name, tw_size(MAX(left, 0)).text);
        tw_finding_about(finding, "thread", name);
        tw_finding_say(finding, "That was seen at %s%s%s.", tw_moment_in(survey, time_ns).text,
                       size > 0 ? ", in a stack of " : "", size > 0 ? tw_size(size).text : "");
    }
}

/* The least that a sampled stack had left. */
struct region {
    int64_t left, time_ns;
    uint64_t size;
};

static bool take_region(void *context, const struct tw_event_item *item)
{
    struct region *region = context;
    struct tw_value args[2];
    tw_event_args(&item->event, args, 2);
    double size = tw_value_number(&args[1]);
    double left = size - tw_value_number(&args[0]);
    if (size > 0 && size < 1e15 && fabs(left) < 1e15 && (region->size == 0 || (int64_t)left < region->left)) {
        *region = (struct region){(int64_t)left, item->time_ns, (uint64_t)size};
    }
    return true;
}

/* ---- Heaps ---- */

/* The least and the greatest use in each slice of a stretch. */
struct floors {
    struct tw_period period;
    double least[SLICES], most[SLICES], level;
    int slice;
    uint64_t samples;
};

static void reach_slice(struct floors *floors, int slice)
{
    while (floors->slice < slice) {
        floors->slice++;
        floors->least[floors->slice] = floors->most[floors->slice] = floors->level;
    }
}

static bool take_level(void *context, const struct tw_event_item *item)
{
    struct floors *floors = context;
    struct tw_value value;
    tw_event_args(&item->event, &value, 1);
    int64_t width = (floors->period.end_ns - floors->period.start_ns) / SLICES + 1;
    reach_slice(floors, (int)CLAMP((item->time_ns - floors->period.start_ns) / width, 0, SLICES - 1));
    floors->samples++;
    floors->level = tw_value_number(&value);
    floors->least[floors->slice] = fmin(floors->least[floors->slice], floors->level);
    floors->most[floors->slice] = fmax(floors->most[floors->slice], floors->level);
    return true;
}

/* The first slice may hold the start-up, and the last an unfinished round or the shutdown. */
static bool keeps_growing(const struct floors *floors)
{
    int rises = 0;
    int last_rise = 0;
    bool falls = false;
    double early_peak = floors->most[1];
    for (int i = 2; i < SLICES; i++) {
        rises += floors->least[i] > floors->least[i - 1];
        last_rise = floors->least[i] > floors->least[i - 1] ? i : last_rise;
        falls |= floors->least[i] < floors->least[i - 1];
        early_peak = i < SLICES / 4 ? fmax(early_peak, floors->most[i]) : early_peak;
    }
    double quarters[4] = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (int i = 1; i < SLICES; i++) {
        quarters[i * 4 / SLICES] = fmin(quarters[i * 4 / SLICES], floors->least[i]);
    }
    bool climbs = quarters[0] < quarters[1] && quarters[1] < quarters[2] && quarters[2] < quarters[3];
    return (!falls && rises >= MIN_RISES && last_rise >= SLICES * 2 / 3) ||
           (climbs && floors->samples >= MIN_SAMPLES_WITH_FALLS && quarters[3] > early_peak);
}

struct calm {
    struct tw_period longest;
    int64_t since_ns;
};

static void pass_gap(void *context, const struct tw_gap_item *gap)
{
    struct calm *calm = context;
    if (gap->start_ns - calm->since_ns > calm->longest.end_ns - calm->longest.start_ns) {
        calm->longest = (struct tw_period){calm->since_ns, gap->start_ns};
    }
    calm->since_ns = MAX(calm->since_ns, gap->end_ns);
}

static const json_t *row_of(const json_t *table, const char *list, tw_id heap)
{
    const json_t *rows = json_object_get(table, list);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        if (tw_int_in(json_array_get(rows, i), "track") == heap) {
            return json_array_get(rows, i);
        }
    }
    return NULL;
}

static void name_culprits(struct tw_survey *survey, json_t *finding, tw_id heap, struct tw_query query)
{
    struct tw_sheet *sheet = &survey->sheet;
    json_auto_t *table = tw_report_heap(&query, sheet->err);
    const json_t *thread = row_of(table, "by_thread", heap);
    const json_t *stack = row_of(table, "by_stack", heap);
    const json_t *frame = json_array_get(json_object_get(stack, "stack"), 0);
    sheet->ok = sheet->ok && table != NULL;
    if (*tw_text_in(thread, "thread")) {
        tw_finding_about(finding, "thread", tw_text_in(thread, "thread"));
        json_object_set_new(finding, "title",
                            json_sprintf("%s; %s leaked the most", tw_text_in(finding, "title"),
                                         tw_text_in(thread, "thread")));
        tw_finding_say(finding, "From %s on, %s allocated %s, %s in all, and never freed them.",
                       tw_moment_in(survey, query.start_ns).text, tw_text_in(thread, "thread"),
                       tw_count_of(tw_int_in(thread, "blocks"), "block").text,
                       tw_size(tw_int_in(thread, "bytes")).text);
    }
    if (frame != NULL) {
        tw_finding_say(finding, "%s came from %s.", tw_size(tw_int_in(stack, "bytes")).text,
                       tw_text_in(frame, "name"));
    }
}

/* Only the longest stretch without a gap is judged, since a gap may hide a free. */
static void check_heap(struct tw_survey *survey, tw_id track, tw_id heap)
{
    struct tw_sheet *sheet = &survey->sheet;
    struct tw_period run = tw_sheet_period(sheet, sheet->tracks[track].run);
    struct calm calm = {.since_ns = run.start_ns};
    tw_sheet_gaps(sheet, sheet->tracks[track].run, pass_gap, &calm);
    pass_gap(&calm, &(struct tw_gap_item){.start_ns = run.end_ns + 1});
    struct floors floors = {calm.longest, {NAN}, {NAN}, NAN, 0, 0};
    struct tw_query query = {sheet->query.snapshot, calm.longest.start_ns, calm.longest.end_ns,
                             sheet->query.cancel};
    struct tw_event_filter filter = {.track = track, .kinds = 1u << TW_EVENT_COUNTER};
    sheet->ok = sheet->ok && tw_query_events(&query, &filter, take_level, &floors, sheet->err);
    reach_slice(&floors, SLICES - 1);
    double low = floors.least[SLICES - 1];
    for (int i = 1; i < SLICES; i++) {
        low = fmin(low, floors.least[i]);
    }
    const char *name = tw_name_in(survey, heap != 0 ? heap : track);
    if (calm.longest.end_ns - calm.longest.start_ns < (run.end_ns - run.start_ns) / 10 * 9) {
        tw_add_sentence(survey->notes, "A gap may hide a free, so heap growth was judged only from %s to %s.",
                        tw_moment_in(survey, query.start_ns).text,
                        tw_moment_in(survey, query.end_ns - 1).text);
    }
    double growth = floors.least[SLICES - 1] - low;
    if ((heap != 0 || floors.samples >= MIN_SAMPLES) && keeps_growing(&floors) && growth > 0 &&
        growth < 1e18) {
        struct tw_sample place = tw_stretch(track, query.start_ns, query.end_ns - 1);
        json_t *finding = tw_finding_add(survey, TW_FOUND_HEAP_GROWTH, (int64_t)growth, place,
                                         "Heap growth: %s grew by %s in %s", name,
                                         tw_size((uint64_t)growth).text, tw_duration(place.ns).text);
        tw_finding_about(finding, "object", name);
        query.start_ns += place.ns / SLICES;
        if (heap == 0) {
            tw_finding_say(finding,
                           "The trace has only samples of its use, so it cannot tell who allocated.");
        } else if (json_array_size(survey->found[TW_FOUND_HEAP_GROWTH]) <= TW_MAX_FINDINGS) {
            name_culprits(survey, finding, heap, query);
        }
    }
}

/* ---- Queues ---- */

struct sends {
    const struct tw_sheet *sheet;
    uint64_t blocked, failed;
    int64_t first_ns;
    tw_id sender;
};

static bool take_call(void *context, const struct tw_event_item *item)
{
    struct sends *sends = context;
    uint32_t code = tw_sheet_code(sends->sheet, item->event.site);
    enum tw_kernel_outcome outcome = TW_KERNEL_OUTCOME(code);
    bool is_send = TW_KERNEL_OPERATION(code) == TW_CALL_PUT || TW_KERNEL_OPERATION(code) == TW_CALL_PUT_FRONT;
    /* A mailbox's sender waits for the receiver by design. */
    if (is_send && TW_KERNEL_CLASS(code) != TW_CLASS_MAILBOX &&
        (outcome == TW_OUTCOME_BLOCKS || outcome == TW_OUTCOME_FAILED)) {
        struct tw_value caller;
        tw_event_args(&item->event, &caller, 1);
        if (sends->blocked + sends->failed == 0) {
            sends->first_ns = item->time_ns;
            sends->sender = caller.type == TW_VALUE_UINT ? tw_sheet_track(sends->sheet, caller.u) : 0;
        }
        sends->blocked += outcome == TW_OUTCOME_BLOCKS;
        sends->failed += outcome == TW_OUTCOME_FAILED;
    }
    return true;
}

static void check_queue(struct tw_survey *survey, tw_id queue)
{
    struct sends sends = {.sheet = &survey->sheet};
    tw_sheet_events(&survey->sheet, queue, TW_EVENT_INSTANT, take_call, &sends);
    if (sends.blocked + sends.failed > 0) {
        json_t *finding =
            tw_finding_add(survey, TW_FOUND_FULL_QUEUE, (int64_t)(sends.blocked + sends.failed),
                           tw_stretch(queue, sends.first_ns, sends.first_ns), "Full queue: %s to %s %s",
                           tw_count_of(sends.failed > 0 ? sends.failed : sends.blocked, "send").text,
                           tw_name_in(survey, queue), sends.failed > 0 ? "failed" : "had to wait");
        tw_finding_about(finding, "object", tw_name_in(survey, queue));
        tw_finding_say(finding, "It was first found full at %s, by %s.",
                       tw_moment_in(survey, sends.first_ns).text, tw_name_in(survey, sends.sender));
        if (sends.failed > 0 && sends.blocked > 0) {
            tw_finding_say(finding, "%s had to wait.", tw_count_of(sends.blocked, "send").text);
        }
    }
}

void tw_find_shortages(struct tw_survey *survey)
{
    struct tw_sheet *sheet = &survey->sheet;
    for (tw_id id = 1; id <= sheet->track_count; id++) {
        const struct tw_track *track = &sheet->tracks[id];
        enum tw_region sampled = tw_region_of(sheet, id);
        if (track->role == TW_AS_STACK_HEADROOM) {
            struct tw_readings marks = tw_sheet_readings(sheet, id);
            if (marks.count > 0) {
                tell_stack(survey, id, tw_name_in(survey, track->parent), marks.min, marks.limit,
                           marks.min_ns);
            }
        } else if (track->role == TW_AS_HEAP_USE || track->role == TW_AS_HEAP_GROWTH) {
            check_heap(survey, id, track->parent);
        } else if (track->role == TW_AS_QUEUE || track->role == TW_AS_BUFFER) {
            check_queue(survey, id);
        } else if (sampled == TW_REGION_HEAP) {
            survey->sampled_roles |= 1u << TW_AS_HEAP_USE;
            check_heap(survey, id, 0);
        } else if (sampled == TW_REGION_STACK) {
            survey->sampled_roles |= 1u << TW_AS_STACK_HEADROOM;
            struct region region = {0};
            tw_sheet_events(sheet, id, TW_EVENT_COUNTER, take_region, &region);
            if (region.size > 0) {
                tell_stack(survey, id, track->name, region.left, region.size, region.time_ns);
            }
        }
    }
}
