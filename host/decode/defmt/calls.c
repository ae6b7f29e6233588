#include "decode/defmt/calls.h"

#define MAX_DEPTH 1024

struct call {
    struct tw_defmt_function *function;
    uint64_t place;
    uint32_t epoch, depth;
};

struct level {
    uint8_t priority;
    struct call stack[MAX_DEPTH];
    unsigned depth;
    unsigned cut_depth; /* the calls below it were cut by a gap, and are kept only to explain their exits */
    bool follows_gap;   /* so an exit with no enter is no news */
    bool is_overtaken;  /* a lower priority ran at `overtaken_time`, while calls were open here */
    int64_t last_time, overtaken_time;
    uint64_t last_place;
};

struct tw_defmt_calls {
    struct tw_defmt_window *window;
    enum tw_gap_cause cause;
    struct level *by_priority[UINT8_MAX + 1], *levels[UINT8_MAX + 1];
    unsigned level_count;
    uint64_t first_place;
};

static struct tw_defmt_record *record_at(const struct tw_defmt_calls *calls, uint64_t place)
{
    return *tw_defmt_slot(calls->window, place);
}

static void note_gap(struct level *level)
{
    level->cut_depth = level->depth;
    level->follows_gap = true;
}

/* Messages are missing between the record before `place` and the present one. */
static void mark_gap(struct tw_defmt_calls *calls, struct level *level, uint64_t place)
{
    struct tw_defmt_record *record = record_at(calls, MAX(place, calls->window->first));
    if (!record->has_gap) {
        record->has_gap = true;
        record->gap_cause = (uint8_t)calls->cause;
        record->gap_end = record_at(calls, calls->window->unpaired)->time;
    }
    note_gap(level);
}

/* In a recursive function, one lost message shifts the pairs around it, which shows only at the end. So doubt
 * the calls since `place` of the functions that are suspected now. */
static void doubt_since(struct tw_defmt_calls *calls, struct level *level, uint64_t place)
{
    uint64_t now = calls->window->unpaired;
    for (place = MAX(place, calls->window->first); place < now; place++) {
        struct tw_defmt_record *record = record_at(calls, place);
        if (record->is_call && record->pairing == TW_DEFMT_PAIRED && record->priority == level->priority &&
            record->statement->function->suspected_at == now) {
            record->pairing = TW_DEFMT_DOUBTED;
        }
    }
}

/* The calls from `depth` inwards have lost their exits. */
static void abandon(struct tw_defmt_calls *calls, struct level *level, unsigned depth)
{
    for (unsigned i = depth; i < level->depth; i++) {
        level->stack[i].function->suspected_at = calls->window->unpaired;
    }
    if (level->depth > MAX(depth, level->cut_depth)) {
        doubt_since(calls, level, level->stack[MAX(depth, level->cut_depth)].place);
        mark_gap(calls, level, level->last_place + 1);
    }
    level->depth = depth;
    level->cut_depth = MIN(level->cut_depth, depth);
}

/* A priority runs to completion before a lower one goes on. Equal times prove nothing. */
static void check_overtaking(struct tw_defmt_calls *calls, const struct tw_defmt_record *record)
{
    for (unsigned i = 0; i < calls->level_count; i++) {
        struct level *level = calls->levels[i];
        if (level->depth == 0) {
            continue;
        }
        if (level->is_overtaken && record->time > level->overtaken_time) {
            abandon(calls, level, 0);
        } else if (level->priority > record->priority && record->time > level->last_time) {
            level->is_overtaken = true;
            level->overtaken_time = record->time;
        }
    }
}

/* How many of the open calls can still be open, now that this one begins. */
static unsigned depth_before(const struct level *level, const struct tw_defmt_record *record)
{
    unsigned depth = level->depth < MAX_DEPTH ? level->depth : 0;
    while (record->depth > 0 && depth > 0 && level->stack[depth - 1].depth >= record->depth) {
        depth--;
    }
    bool is_task = record->depth == 0 && record->statement->function->task != NULL;
    for (unsigned i = 0; is_task && i < depth; i++) {
        if (level->stack[i].function->task != NULL) {
            return i;
        }
    }
    return depth;
}

static void enter(struct tw_defmt_calls *calls, struct level *level, const struct tw_defmt_record *record)
{
    struct tw_defmt_function *function = record->statement->function;
    unsigned depth = depth_before(level, record);
    if (depth < level->depth) {
        abandon(calls, level, depth);
    }
    if (depth == level->cut_depth) {
        function->outermost_at = calls->window->unpaired;
    }
    level->stack[level->depth++] =
        (struct call){function, calls->window->unpaired, record->epoch, record->depth};
}

static void leave_unentered(struct tw_defmt_calls *calls, struct level *level,
                            struct tw_defmt_function *function)
{
    bool is_inside = level->depth > level->cut_depth;
    if (function->task == NULL && (is_inside || function->outermost_at >= calls->first_place)) {
        function->suspected_at = calls->window->unpaired;
        doubt_since(calls, level, is_inside ? level->stack[level->depth - 1].place : function->outermost_at);
    }
    if (is_inside || !level->follows_gap) {
        mark_gap(calls, level, is_inside ? level->last_place + 1 : calls->window->unpaired);
    }
}

static void leave(struct tw_defmt_calls *calls, struct level *level, struct tw_defmt_record *record)
{
    struct tw_defmt_function *function = record->statement->function;
    unsigned depth = level->depth;
    while (depth > 0 &&
           (level->stack[depth - 1].function != function || level->stack[depth - 1].depth != record->depth)) {
        depth--;
    }
    if (depth == 0) {
        leave_unentered(calls, level, function);
        return;
    }
    if (depth < level->depth) {
        abandon(calls, level, depth);
    }
    const struct call *call = &level->stack[--level->depth];
    if (level->depth < level->cut_depth) {
        level->cut_depth = level->depth;
    } else {
        record->pairing = call->epoch == record->epoch ? TW_DEFMT_PAIRED : TW_DEFMT_DOUBTED;
        level->follows_gap &= level->depth > level->cut_depth;
    }
}

static struct level *level_of(struct tw_defmt_calls *calls, uint8_t priority)
{
    if (calls->by_priority[priority] == NULL) {
        struct level *level = g_new0(struct level, 1);
        level->priority = priority;
        level->follows_gap = true; /* the capture may have begun within its calls */
        calls->by_priority[priority] = calls->levels[calls->level_count++] = level;
    }
    return calls->by_priority[priority];
}

void tw_defmt_calls_pair(struct tw_defmt_calls *calls)
{
    struct tw_defmt_record *record = record_at(calls, calls->window->unpaired);
    for (unsigned i = 0; record->has_gap && i < calls->level_count; i++) {
        note_gap(calls->levels[i]);
    }
    if (!record->is_call) {
        return;
    }
    struct level *level = level_of(calls, record->priority);
    if (!record->is_late) {
        check_overtaking(calls, record);
    }
    if (record->statement->meaning == TW_DEFMT_ENTER) {
        enter(calls, level, record);
    } else {
        leave(calls, level, record);
    }
    level->is_overtaken = false;
    level->last_time = record->time;
    level->last_place = calls->window->unpaired;
}

struct tw_defmt_calls *tw_defmt_calls_new(struct tw_defmt_window *window, enum tw_gap_cause cause)
{
    struct tw_defmt_calls *calls = g_new0(struct tw_defmt_calls, 1);
    calls->window = window;
    calls->cause = cause;
    calls->first_place = window->end;
    return calls;
}

void tw_defmt_calls_free(struct tw_defmt_calls *calls)
{
    for (unsigned i = 0; i < calls->level_count; i++) {
        g_free(calls->levels[i]);
    }
    g_free(calls);
}
