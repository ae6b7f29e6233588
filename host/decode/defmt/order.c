#include "decode/defmt/order.h"

#include <string.h>

#include "decode/defmt/calls.h"
#include "decode/defmt/clock.h"
#include "decode/defmt/timeline.h"

#define MAX_SORTED 65536
#define MAX_HELD_SIZE (32 << 20)
#define HINDSIGHT 2048 /* paired records that a later one can still put in doubt */
#define WRITE_COUNT 512
#define SORT_MS 250
#define HINDSIGHT_MS 400
#define LONGEST_DELAY 30 /* times the clock's lateness: a frame from further back is from another run */

_Static_assert(MAX_SORTED + HINDSIGHT + WRITE_COUNT + 2 < TW_DEFMT_RING_SIZE, "the ring holds the window");

/* A record that has no time yet. */
struct newcomer {
    struct tw_defmt_record *record;
    uint64_t count;
    bool has_count, may_be_first;
};

struct tw_defmt_order {
    struct tw_defmt_order_setup setup;
    struct tw_defmt_clock clock;
    bool has_clock, has_told_of_lateness;
    struct tw_defmt_window window;
    size_t held_size;
    GByteArray *values;
    uint32_t epoch;
    struct tw_defmt_record *loss; /* its gap ends at the next frame */
    struct newcomer leap;         /* so far from the others in time that the next frame must confirm it */
    unsigned false_starts;        /* frames that might have been a run's first, but were not */

    /* Of the run. The timeline is made when the first record is written, since any may be the earliest. */
    struct tw_defmt_calls *calls;
    struct tw_defmt_timeline *timeline;
    const struct tw_defmt_statement
        *greeting; /* its first statement, for as long as that has not come again */
    uint64_t first_count, newest_count;
    int64_t newest, previous, paired_until;
    int64_t last_at_priority[UINT8_MAX + 1];
};

static void tell(struct tw_defmt_order *self, enum tw_level level, uint64_t offset, const char *text)
{
    self->setup.sink->notice(self->setup.sink, &(struct tw_notice){0, level, offset, text});
}

static size_t size_of(const struct tw_defmt_record *record)
{
    return sizeof *record + record->message_size + record->zone_size + record->counters_size;
}

/* ---- Leaving the window ---- */

void tw_defmt_order_begin(struct tw_defmt_order *order)
{
    if (order->timeline == NULL && order->window.first < order->window.end) {
        int64_t first = (*tw_defmt_slot(&order->window, order->window.first))->time;
        int64_t shift = first < 0 ? (int64_t)(order->clock.mask + 1) : 0;
        const struct tw_run run = {order->setup.source, "defmt", order->setup.firmware,
                                   order->clock.ticks_per_second, (uint64_t)MAX(first + shift, 0)};
        order->timeline = tw_defmt_timeline_new(order->setup.sink, &run, shift, order->setup.statements,
                                                order->setup.counters);
    }
}

static void pair_until(struct tw_defmt_order *self, uint64_t end)
{
    for (; self->window.unpaired < end; self->window.unpaired++) {
        self->paired_until =
            MAX(self->paired_until, (*tw_defmt_slot(&self->window, self->window.unpaired))->time);
        tw_defmt_calls_pair(self->calls);
    }
}

static void free_until(struct tw_defmt_order *self, uint64_t end)
{
    for (; self->window.first < end; self->window.first++) {
        struct tw_defmt_record *record = *tw_defmt_slot(&self->window, self->window.first);
        self->held_size -= size_of(record);
        g_free(record);
    }
}

static void write_until(struct tw_defmt_order *self, uint64_t end)
{
    if (self->window.first >= end) {
        return;
    }
    pair_until(self, end);
    tw_defmt_order_begin(self);
    for (uint64_t place = self->window.first; place < end; place++) {
        tw_defmt_timeline_write(self->timeline, *tw_defmt_slot(&self->window, place));
    }
    tw_defmt_timeline_flush(self->timeline);
    free_until(self, end);
}

static void release_due(struct tw_defmt_order *self)
{
    struct tw_defmt_window *window = &self->window;
    while (window->unpaired < window->end &&
           (window->end - window->unpaired > MAX_SORTED ||
            (*tw_defmt_slot(window, window->unpaired))->time < self->newest - self->clock.lateness)) {
        pair_until(self, window->unpaired + 1);
        if (window->unpaired - window->first >= HINDSIGHT + WRITE_COUNT) {
            write_until(self, window->first + WRITE_COUNT);
        }
    }
    if (self->held_size > MAX_HELD_SIZE) {
        write_until(self, window->first + (window->end - window->first + 1) / 2);
    }
}

/* ---- Entering the window ---- */

/* After those of the same time, so that each priority keeps its order. */
static void insert(struct tw_defmt_order *self, struct tw_defmt_record *record, int64_t time)
{
    struct tw_defmt_window *window = &self->window;
    record->time = time;
    record->is_late = time < self->paired_until;
    if (record->is_late && record->statement != NULL && !self->has_told_of_lateness) {
        self->has_told_of_lateness = true;
        tell(self, TW_LEVEL_WARN, record->offset,
             "frames came too late to be sorted in; they keep their times, but may lack their calls");
    }
    uint64_t place = window->end++;
    for (; place > window->unpaired && (*tw_defmt_slot(window, place - 1))->time > time; place--) {
        *tw_defmt_slot(window, place) = *tw_defmt_slot(window, place - 1);
    }
    *tw_defmt_slot(window, place) = record;
    self->held_size += size_of(record);
}

static void insert_loss(struct tw_defmt_order *self, int64_t next_time)
{
    if (self->loss != NULL) {
        self->loss->gap_end = next_time;
        insert(self, g_steal_pointer(&self->loss), self->previous);
    }
}

static void place_at(struct tw_defmt_order *self, struct tw_defmt_record *record, int64_t time)
{
    insert_loss(self, time);
    if (record->statement == self->greeting) {
        self->greeting = NULL;
    }
    if (record->is_call) {
        self->epoch += time < self->last_at_priority[record->priority]; /* one of the two times is damaged */
        self->last_at_priority[record->priority] = time;
    }
    record->epoch = self->epoch;
    self->epoch += record->has_gap;
    record->gap_end = self->previous = time;
    insert(self, record, time);
    release_due(self);
}

static void place(struct tw_defmt_order *self, const struct newcomer *newcomer, int64_t step)
{
    int64_t time = self->newest + step;
    if (step > 0) {
        self->newest = time;
        self->newest_count = newcomer->count;
    }
    place_at(self, newcomer->record, time);
}

static void end_run(struct tw_defmt_order *self)
{
    g_clear_pointer(&self->timeline, tw_defmt_timeline_free);
    g_clear_pointer(&self->calls, tw_defmt_calls_free);
}

static void start_run(struct tw_defmt_order *self, const struct newcomer *first)
{
    if (self->calls != NULL) {
        insert_loss(self, self->previous);
        write_until(self, self->window.end);
        end_run(self);
    }
    self->calls = tw_defmt_calls_new(&self->window, self->setup.statements->reports_drops ? TW_GAP_DROPPED
                                                                                          : TW_GAP_UNPAIRED);
    self->first_count = self->newest_count = first->has_count ? first->count : 0;
    self->newest = self->previous = (int64_t)self->newest_count;
    self->paired_until = INT64_MIN;
    for (size_t i = 0; i < G_N_ELEMENTS(self->last_at_priority); i++) {
        self->last_at_priority[i] = INT64_MIN;
    }
    const struct tw_defmt_statement *greeting = first->record->statement;
    place(self, first, 0);
    self->greeting = greeting;
}

/* ---- Restarts, and times that leap ---- */

static int64_t step_to(const struct tw_defmt_order *self, uint64_t count)
{
    return tw_defmt_clock_step(&self->clock, self->newest_count, count);
}

/* Queues also make time step back, so a restart needs a second sign. */
static bool looks_like_restart(const struct tw_defmt_order *self, const struct newcomer *newcomer,
                               int64_t step)
{
    const struct tw_defmt_record *record = newcomer->record;
    if (step < -self->clock.lateness * LONGEST_DELAY) {
        return true;
    }
    if (newcomer->count >= self->newest_count) {
        return false;
    }
    if (newcomer->may_be_first) {
        return true;
    }
    bool is_out_of_turn = record->is_call ? self->newest + step < self->last_at_priority[record->priority]
                                          : record->statement == self->greeting &&
                                                newcomer->count >= self->first_count / 2 &&
                                                self->newest_count > self->first_count;
    return step < 0 && newcomer->count < self->newest_count / 2 &&
           (step < -self->clock.lateness || is_out_of_turn);
}

static void accept_leap(struct tw_defmt_order *self)
{
    const struct newcomer leap = self->leap;
    self->leap.record = NULL;
    int64_t step = step_to(self, leap.count);
    if (looks_like_restart(self, &leap, step)) {
        start_run(self, &leap);
    } else {
        place(self, &leap, step);
    }
}

/* Frames have no checksum. If the next one goes on from where time was, the leap was a damaged timestamp. */
static void settle_leap(struct tw_defmt_order *self, const struct newcomer *next)
{
    int64_t from_before = step_to(self, next->count);
    int64_t from_leap = tw_defmt_clock_step(&self->clock, self->leap.count, next->count);
    bool is_ahead = step_to(self, self->leap.count) > 0;
    bool is_outlier = is_ahead ? from_leap < -self->clock.lateness && from_before >= -self->clock.lateness
                               : from_before >= 0 && from_before < from_leap / 16;
    if (!next->has_count || next->may_be_first || self->leap.may_be_first || !is_outlier ||
        (next->record->statement == self->greeting && from_before < 0) ||
        looks_like_restart(self, next, from_before)) {
        accept_leap(self);
        return;
    }
    struct tw_defmt_record *record = g_steal_pointer(&self->leap.record);
    tell(self, TW_LEVEL_WARN, record->offset,
         "a timestamp is far from those around it; its message is shown at the time of the one before");
    self->epoch += record->is_call;
    record->is_call = false;
    place_at(self, record, self->previous);
}

static void admit(struct tw_defmt_order *self, struct newcomer *newcomer)
{
    if (self->leap.record != NULL) {
        settle_leap(self, newcomer);
    }
    if (self->calls == NULL) {
        start_run(self, newcomer);
    } else if (self->clock.kind == TW_DEFMT_NO_CLOCK) {
        place(self, newcomer, 1);
    } else if (!newcomer->has_count) {
        self->epoch += newcomer->record->is_call;
        newcomer->record->is_call = false;
        place_at(self, newcomer->record, self->previous);
    } else {
        self->false_starts += newcomer->may_be_first && newcomer->count >= self->newest_count;
        newcomer->may_be_first &= self->false_starts < 2;
        int64_t step = step_to(self, newcomer->count);
        if (step > self->clock.lateness || looks_like_restart(self, newcomer, step)) {
            self->leap = *newcomer;
        } else {
            place(self, newcomer, step);
        }
    }
}

/* ---- Frames ---- */

static void find_clock(struct tw_defmt_order *self, const struct tw_defmt_frame *frame, uint64_t offset)
{
    self->has_clock = true;
    tw_defmt_clock_init(&self->clock, frame, self->setup.rate);
    self->setup.statements->keeps_timestamps = self->clock.says_more;
    if (self->clock.kind == TW_DEFMT_NO_CLOCK) {
        tell(self, TW_LEVEL_WARN, offset,
             "the firmware's defmt::timestamp! gives no time, so times only count frames, 1 µs for each");
    } else if (self->clock.is_guessed) {
        tell(self, TW_LEVEL_WARN, offset,
             "the timestamps have no unit, and are taken as microseconds; give their rate with "
             "--timestamp-hz");
    }
}

static struct tw_defmt_record *new_record(struct tw_defmt_order *self, const struct tw_defmt_frame *frame,
                                          const struct tw_defmt_arrival *arrival)
{
    struct tw_defmt_statements *statements = self->setup.statements;
    struct tw_defmt_statement *statement = &statements->by_index[frame->index];
    GByteArray *values = self->values;
    values->len = 0;
    tw_defmt_pack_message(statements, frame, values);
    uint32_t message_size = values->len;
    if (statement->function != NULL) {
        tw_defmt_pack_zone(statements, frame, values);
    }
    uint32_t zone_size = values->len - message_size;
    if (self->setup.counters->patterns->len > 0) {
        tw_defmt_counters_match(self->setup.counters, frame, statement->entry->format, values);
    }

    uint64_t number = statement->meaning != TW_DEFMT_PLAIN ? tw_defmt_first_number(frame) : 0;
    bool is_drops = statement->meaning == TW_DEFMT_DROPS;
    struct tw_defmt_record *record = g_malloc(sizeof *record + values->len);
    *record = (struct tw_defmt_record){
        .offset = arrival->offset,
        .statement = statement,
        .lost = is_drops ? (uint32_t)MIN(number, UINT32_MAX) : 0,
        .arrived_ms = arrival->ms,
        .depth = statement->has_depth ? (uint32_t)number + 1 : 0,
        .size = arrival->size,
        .message_size = message_size,
        .zone_size = zone_size,
        .counters_size = values->len - message_size - zone_size,
        .priority = statement->has_depth ? 0 : (uint8_t)number,
        .gap_cause = TW_GAP_DROPPED,
        .has_gap = is_drops && number > 0,
        .is_call = statement->function != NULL,
    };
    memcpy(record->values, values->data, values->len);
    return record;
}

void tw_defmt_order_add(struct tw_defmt_order *order, const struct tw_defmt_frame *frame,
                        const struct tw_defmt_arrival *arrival)
{
    if (!order->has_clock) {
        find_clock(order, frame, arrival->offset);
    }
    struct newcomer newcomer = {.record = new_record(order, frame, arrival),
                                .may_be_first = arrival->may_be_first};
    newcomer.has_count = tw_defmt_clock_read(&order->clock, frame, &newcomer.count);
    admit(order, &newcomer);
}

void tw_defmt_order_lose(struct tw_defmt_order *order, uint64_t offset, uint32_t count)
{
    if (order->leap.record != NULL) {
        accept_leap(order);
    }
    if (order->loss == NULL) {
        order->loss = g_new(struct tw_defmt_record, 1);
        *order->loss = (struct tw_defmt_record){.offset = offset, .gap_cause = TW_GAP_LINK, .has_gap = true};
        order->epoch++;
    }
    order->loss->lost += count;
}

/* The place after the last record that is as old as this. */
static uint64_t end_of_older(const struct tw_defmt_order *self, uint32_t now_ms, uint32_t age_ms)
{
    uint64_t end = self->window.end;
    for (; end > self->window.first; end--) {
        const struct tw_defmt_record *record = *tw_defmt_slot(&self->window, end - 1);
        if (record->statement != NULL && now_ms - record->arrived_ms >= age_ms) {
            break;
        }
    }
    return end;
}

void tw_defmt_order_expire(struct tw_defmt_order *order, uint32_t now_ms)
{
    uint32_t sort_ms = order->clock.kind != TW_DEFMT_NO_CLOCK ? SORT_MS : 0;
    if (order->leap.record != NULL && now_ms - order->leap.record->arrived_ms >= sort_ms) {
        accept_leap(order);
    }
    bool has_calls = g_hash_table_size(order->setup.statements->functions) > 0;
    pair_until(order, end_of_older(order, now_ms, sort_ms));
    write_until(order, end_of_older(order, now_ms, has_calls ? HINDSIGHT_MS : sort_ms));
}

void tw_defmt_order_flush(struct tw_defmt_order *order)
{
    if (order->leap.record != NULL) {
        accept_leap(order);
    }
    if (order->calls != NULL) {
        if (order->loss != NULL && order->loss->lost > 0) {
            insert_loss(order, order->previous);
        }
        write_until(order, order->window.end);
    }
}

struct tw_defmt_order *tw_defmt_order_new(const struct tw_defmt_order_setup *setup)
{
    struct tw_defmt_order *order = g_new0(struct tw_defmt_order, 1);
    order->setup = *setup;
    order->window = (struct tw_defmt_window){g_new(struct tw_defmt_record *, TW_DEFMT_RING_SIZE), 1, 1, 1};
    order->values = g_byte_array_sized_new(256);
    return order;
}

void tw_defmt_order_free(struct tw_defmt_order *order)
{
    end_run(order);
    free_until(order, order->window.end);
    g_free(order->window.ring);
    g_free(order->loss);
    g_free(order->leap.record);
    g_byte_array_unref(order->values);
    g_free(order);
}
