/* Intervals, which may overlap, and state machines. */
#include "decode/kernel/model.h"

/* Intervals that lose their ends would each take a track. */
#define MAX_OPEN 64

struct row {
    tw_id track;
    bool is_open;
    uint64_t instance, time;
};

struct intervals {
    struct tw_key key;
    uint32_t row_count;
    struct row *rows;
};

struct machine {
    struct tw_key key;
    tw_id track;
    uint64_t time;
};

static void free_intervals(void *data)
{
    struct intervals *intervals = data;
    g_free(intervals->rows);
    g_free(intervals);
}

void tw__intervals_init(struct tw_kernel *kernel)
{
    tw_known_init(&kernel->intervals, free_intervals);
    tw_known_init(&kernel->machines, NULL);
}

void tw__intervals_forget(struct tw_kernel *kernel)
{
    struct intervals *intervals;
    TW_EACH_KNOWN(intervals, &kernel->intervals)
    {
        for (uint32_t i = 0; i < intervals->row_count; i++) {
            intervals->rows[i].is_open = false;
        }
    }
}

static struct row *add_row(struct tw_kernel *kernel, struct intervals *intervals, const char *name)
{
    uint32_t index = intervals->row_count++;
    intervals->rows = g_renew(struct row, intervals->rows, intervals->row_count);
    intervals->rows[index] = (struct row){0};
    struct tw_track track = {
        .kind = TW_TRACK_OBJECT,
        .handle = intervals->key.number,
        .generation = index,
        .parent = intervals->rows[0].track,
        .role = TW_AS_INTERVAL,
    };
    tw__kernel_track(kernel, &intervals->rows[index].track, track, name, "");
    return &intervals->rows[index];
}

static struct intervals *intervals_of(struct tw_kernel *kernel, uint64_t number, const char *name)
{
    struct tw_key key = {.number = number};
    struct intervals *intervals = tw_known_find(&kernel->intervals, key);
    if (intervals == NULL) {
        intervals = tw_known_add(&kernel->intervals, key, sizeof *intervals);
        add_row(kernel, intervals, name);
    }
    return intervals;
}

static void put(struct tw_kernel *kernel, struct row *row, enum tw_event_kind kind,
                const struct tw_event *given)
{
    struct tw_event event = *given;
    event.kind = kind;
    event.track = row->track;
    event.time = row->time = MAX(row->time, given->time);
    row->is_open = kind == TW_EVENT_ZONE_BEGIN;
    if (event.args_size > TW_BATCH_BYTES) {
        tw_batch_add(kernel->batch, event);
        tw_batch_flush(kernel->batch);
        return;
    }
    if (event.args_size > 0) {
        event.args = memcpy(tw_batch_room(kernel->batch, event.args_size), given->args, event.args_size);
    }
    tw_batch_add(kernel->batch, event);
}

/* Of the open rows, the one that began first; with `instance`, only among those that have it. */
static struct row *oldest(struct intervals *intervals, const uint64_t *instance, uint32_t *count)
{
    struct row *found = NULL;
    *count = 0;
    for (struct row *row = intervals->rows; row < intervals->rows + intervals->row_count; row++) {
        if (row->is_open && (instance == NULL || row->instance == *instance)) {
            found = found == NULL || row->time < found->time ? row : found;
            ++*count;
        }
    }
    return found;
}

void tw_kernel_interval_begin(struct tw_kernel *kernel, uint64_t key, const char *name, uint64_t instance,
                              const struct tw_event *event)
{
    struct intervals *intervals = intervals_of(kernel, key, name);
    uint32_t open_count = 0;
    struct row *row = oldest(intervals, NULL, &open_count);
    if (open_count == MAX_OPEN) {
        put(kernel, row, TW_EVENT_CUT, &(struct tw_event){.time = event->time});
    } else if (open_count == intervals->row_count) {
        row = add_row(kernel, intervals, name);
    } else {
        for (row = intervals->rows; row->is_open;) {
            row++;
        }
    }
    row->instance = instance;
    put(kernel, row, TW_EVENT_ZONE_BEGIN, event);
}

void tw_kernel_interval_end(struct tw_kernel *kernel, uint64_t key, const char *name, uint64_t instance,
                            const struct tw_event *event)
{
    struct intervals *intervals = intervals_of(kernel, key, name);
    uint32_t count = 0;
    struct row *row = oldest(intervals, &instance, &count);
    if (row != NULL) {
        put(kernel, row, TW_EVENT_ZONE_END, event);
    } else {
        row = intervals->rows;
        tw__kernel_put(kernel, row->track, MAX(row->time, event->time), TW_EVENT_STRAY_END, 0);
    }
}

void tw_kernel_state(struct tw_kernel *kernel, uint64_t key, const char *name, uint64_t time, tw_id site)
{
    struct tw_key wanted = {.number = key};
    struct machine *machine = tw_known_find(&kernel->machines, wanted);
    if (machine == NULL) {
        machine = tw_known_add(&kernel->machines, wanted, sizeof *machine);
        struct tw_track track = {.kind = TW_TRACK_STATE, .handle = key, .role = TW_AS_STATE_MACHINE};
        tw__kernel_track(kernel, &machine->track, track, name, "");
    }
    machine->time = MAX(machine->time, time);
    tw__kernel_put(kernel, machine->track, machine->time, TW_EVENT_STATE, site);
}
