#include "decode/native/merge.h"

/* Past this, a silent lane is no longer waited for, and what it then sends for the time passed is lost. */
#define MAX_WAITING_RECORDS (1u << 20)

struct waiting {
    struct tw_native_stretch stretch; /* its records and their words follow this struct */
    bool is_open;
    size_t next;
};

struct lane {
    GQueue waiting;
    uint64_t heard_until;
    bool is_overtaken;
    uint64_t lost; /* while it is */
};

struct tw_native_merge {
    struct tw_native_merge_output output;
    struct tw_native_run *run;
    uint64_t time; /* of the last thing passed on */
    size_t waiting_records;
    bool is_whole; /* the target has said that it has sent all */
    uint32_t lane_count;
    struct lane lanes[];
};

struct tw_native_merge *tw_native_merge_new(uint32_t lane_count, const struct tw_native_merge_output *output)
{
    struct tw_native_merge *merge = g_malloc0(sizeof *merge + lane_count * sizeof *merge->lanes);
    merge->output = *output;
    merge->lane_count = lane_count;
    return merge;
}

void tw_native_merge_free(struct tw_native_merge *merge)
{
    for (uint32_t i = 0; i < merge->lane_count; i++) {
        g_queue_clear_full(&merge->lanes[i].waiting, g_free);
    }
    g_free(merge);
}

static struct waiting *copy(const struct tw_native_stretch *stretch)
{
    size_t word_count = 0;
    for (size_t i = 0; i < stretch->record_count; i++) {
        word_count += stretch->records[i].word_count;
    }
    struct waiting *waiting = g_malloc(sizeof *waiting + stretch->record_count * sizeof *stretch->records +
                                       word_count * sizeof(uint32_t));
    struct tw_native_record *records = (struct tw_native_record *)(waiting + 1);
    uint32_t *words = (uint32_t *)(records + stretch->record_count);
    *waiting = (struct waiting){.stretch = *stretch};
    waiting->stretch.records = records;
    for (size_t i = 0; i < stretch->record_count; i++) {
        records[i] = stretch->records[i];
        records[i].words = memcpy(words, stretch->records[i].words, records[i].word_count * sizeof *words);
        words += records[i].word_count;
    }
    return waiting;
}

static bool begin(struct tw_native_merge *merge, const struct tw_native_stretch *first)
{
    if (merge->run == NULL) {
        merge->run = merge->output.begin(merge->output.context, first);
    }
    return merge->run != NULL;
}

static void open_stretch(struct tw_native_merge *merge, const struct tw_native_stretch *stretch)
{
    merge->output.count(merge->output.context, stretch);
    tw_native_run_open(merge->run, stretch);
}

/* A gap comes at its start, then the header, then the records. */
static uint64_t next_time(const struct waiting *waiting)
{
    const struct tw_native_stretch *stretch = &waiting->stretch;
    return stretch->has_gap   ? stretch->gap.start
           : waiting->is_open ? stretch->records[waiting->next].time
                              : stretch->start;
}

static bool must_wait(const struct tw_native_merge *merge, const struct waiting *waiting)
{
    return waiting->is_open && tw_native_run_is_early(merge->run, &waiting->stretch, waiting->next);
}

static struct lane *earliest(struct tw_native_merge *merge)
{
    struct lane *best = NULL;
    for (struct lane *lane = merge->lanes; lane < merge->lanes + merge->lane_count; lane++) {
        if (lane->waiting.head == NULL) {
            continue;
        }
        uint64_t time = next_time(lane->waiting.head->data);
        uint64_t rival = best != NULL ? next_time(best->waiting.head->data) : UINT64_MAX;
        if (best == NULL || time < rival || (time == rival && must_wait(merge, best->waiting.head->data))) {
            best = lane;
        }
    }
    return best;
}

static bool advance(struct tw_native_merge *merge, struct lane *lane)
{
    struct waiting *waiting = lane->waiting.head->data;
    struct tw_native_stretch *stretch = &waiting->stretch;
    merge->time = MAX(merge->time, next_time(waiting));
    if (stretch->has_gap) {
        stretch->has_gap = false;
        stretch->gap.start = merge->time;
        stretch->gap.end = MAX(stretch->gap.end, merge->time);
        tw_native_run_gap(merge->run, stretch->lane, &stretch->gap);
        return true;
    }
    if (!waiting->is_open) {
        waiting->is_open = true;
        open_stretch(merge, stretch);
    } else if (!tw_native_run_records(merge->run, stretch, waiting->next++, 1)) {
        return false;
    }
    if (waiting->next == stretch->record_count) {
        merge->waiting_records -= stretch->record_count + 1;
        g_free(g_queue_pop_head(&lane->waiting));
    }
    return true;
}

enum patience {
    WAIT,
    IS_WHOLE,
    IS_CUT_OFF
};

/* Whether every lane is known up to `time`, or has been given up. */
static bool may_reach(struct tw_native_merge *merge, uint64_t time, enum patience patience)
{
    for (uint32_t i = 0; patience != IS_WHOLE && i < merge->lane_count; i++) {
        struct lane *lane = &merge->lanes[i];
        if (lane->waiting.head != NULL || lane->is_overtaken || time < lane->heard_until) {
            continue;
        }
        if (patience == WAIT && merge->waiting_records <= MAX_WAITING_RECORDS) {
            return false;
        }
        lane->is_overtaken = true;
        if (merge->run != NULL) {
            tw_native_run_lose_sight(merge->run, i, MAX(merge->time, lane->heard_until));
        }
    }
    return true;
}

static bool pass_on(struct tw_native_merge *merge, enum patience patience)
{
    bool ok = true;
    for (struct lane *lane; ok && (lane = earliest(merge)) != NULL;) {
        const struct waiting *waiting = lane->waiting.head->data;
        if (!may_reach(merge, next_time(waiting), patience)) {
            break;
        }
        ok = begin(merge, &waiting->stretch) && advance(merge, lane);
    }
    if (merge->run != NULL) {
        tw_native_run_flush(merge->run);
    }
    return ok;
}

static bool pass_on_alone(struct tw_native_merge *merge, const struct tw_native_stretch *stretch)
{
    if (!begin(merge, stretch)) {
        return false;
    }
    if (stretch->has_gap) {
        tw_native_run_gap(merge->run, 0, &stretch->gap);
    }
    open_stretch(merge, stretch);
    bool ok = tw_native_run_records(merge->run, stretch, 0, stretch->record_count);
    tw_native_run_flush(merge->run);
    return ok;
}

bool tw_native_merge_add(struct tw_native_merge *merge, const struct tw_native_stretch *stretch)
{
    if (merge->lane_count == 1) {
        return pass_on_alone(merge, stretch);
    }
    struct lane *lane = &merge->lanes[stretch->lane];
    merge->is_whole = false;
    if (stretch->start < merge->time) {
        lane->is_overtaken = true;
        lane->lost += stretch->gap.lost + stretch->event_count;
        return true;
    }
    struct waiting *waiting = copy(stretch);
    if (lane->is_overtaken) {
        waiting->stretch.has_gap = true;
        waiting->stretch.gap = (struct tw_gap){.cause = TW_GAP_LINK,
                                               .end = stretch->start,
                                               .lost = lane->lost + stretch->gap.lost,
                                               .offset = stretch->offset};
    }
    *lane = (struct lane){.waiting = lane->waiting, .heard_until = stretch->end};
    g_queue_push_tail(&lane->waiting, waiting);
    merge->waiting_records += stretch->record_count + 1;
    return pass_on(merge, WAIT);
}

bool tw_native_merge_flush(struct tw_native_merge *merge, bool is_whole)
{
    merge->is_whole |= is_whole;
    return pass_on(merge, is_whole ? IS_WHOLE : IS_CUT_OFF);
}

uint64_t tw_native_merge_lag(const struct tw_native_merge *merge, uint64_t time, uint64_t most)
{
    uint64_t longest = 0;
    for (uint32_t i = 0; !merge->is_whole && i < merge->lane_count; i++) {
        uint64_t heard_until = merge->lanes[i].heard_until;
        if (heard_until != 0 && heard_until < time && time - heard_until <= most) {
            longest = MAX(longest, time - heard_until);
        }
    }
    return longest;
}
