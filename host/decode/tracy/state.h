/* The inside of a run. Its ticks are the nanoseconds that Tracy's own tools show: each time is truncated by
 * itself, so no rate could make durations equal theirs from the client's ticks. */
#pragma once

#include <xxhash.h>

#include "decode/kernel/kernel.h"
#include "decode/tracy/names.h"
#include "decode/tracy/run.h"

#define TW_TRACY_CACHE_BITS 12

/* Where zones nest: a thread or a fiber. */
struct tw_tracy_lane {
    uint64_t key;
    tw_id track, sample_track, untimed_track;
    uint64_t time;        /* of its last event */
    uint32_t depth;       /* of its open zones */
    uint32_t noted_depth; /* of the innermost that has notes, or 0 */
    GArray *notes;
    uint32_t next_id;            /* of the zone that the next item is about; 0 if the client does not say */
    GArray *stack;               /* sites, for its next zone or message */
    struct tw_tracy_lane *fiber; /* that a thread is running */
    bool is_own;                 /* a thread of the client's process */
};

struct tw_tracy_run {
    struct tw_tracy_dialect dialect;
    struct tw_tracy_welcome welcome;
    struct tw_batch batch;
    struct tw_tracy_names names;
    struct tw_tally tally;
    uint64_t offset;  /* of the last block */
    int64_t start_ns; /* of tick 0, on the timeline */

    uint64_t clocks[TW_TRACY_CLOCK_COUNT];
    uint64_t longest; /* client's ticks from its start; a later time is damage */

    /* Items that wait for a name, and all after them. */
    GQueue backlog;
    size_t backlog_size;
    unsigned ticks_stalled;
    bool is_terminated, is_leaving;

    /* What the next items take. */
    GString *string;
    tw_id described;
    GString *described_name; /* empty unless the site had to leave it out */
    GArray *stack, *serial_stack;
    uint64_t pool;

    GHashTable *threads, *fibers;
    uint32_t thread_id;
    struct tw_tracy_lane *thread; /* NULL until it has something to show */
    GByteArray *args;

    /* Source locations by tw_tracy_site_slot: some that have been asked for, and some that have a site. */
    uint64_t asked[1 << TW_TRACY_CACHE_BITS], locations[1 << TW_TRACY_CACHE_BITS];
    tw_id sites[1 << TW_TRACY_CACHE_BITS];
    struct {
        XXH128_hash_t hash;
        tw_id site;
    } descriptions[1 << TW_TRACY_CACHE_BITS];
    bool has_too_many_sites;
    tw_id newest_described;
    size_t described_size; /* of the texts of those sites */
    size_t notes_size;     /* of the open zones of all lanes */

    struct tw_tracy_marks *marks;
    struct tw_tracy_system *system;

    /* Switches come long after the other items of their time, so they have a model to themselves. */
    struct tw_kernel *kernel, *scheduler;

    uint64_t unshown[TW_TRACY_UNSHOWN_COUNT];
    uint64_t untimed_samples, moved_events, crossed_zones;
};

static inline uint64_t tw_tracy_ns(const struct tw_tracy_run *run, uint64_t tick)
{
    int64_t since = (int64_t)(tick - run->welcome.start);
    return since > 0 ? (uint64_t)((double)MIN(since, (int64_t)run->longest) * run->welcome.ns_per_tick) : 0;
}

static inline size_t tw_tracy_site_slot(uint64_t location)
{
    return (uint32_t)location * 0x9e3779b1U >> (32 - TW_TRACY_CACHE_BITS);
}

/* ---- run.c ---- */

void tw_tracy_notice(struct tw_tracy_run *run, enum tw_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* ---- backlog.c ---- */

/* Show the items, or hold them back until their names have come. False at bytes that are no item. */
bool tw_tracy_backlog_take(struct tw_tracy_run *run, const struct tw_tracy_block *block);

/* Show what has its names and, with stand-ins, as much more as leaves at most `limit` bytes. */
void tw_tracy_backlog_drain(struct tw_tracy_run *run, size_t limit);

/* ---- show.c ---- */

void tw_tracy_show(struct tw_tracy_run *run, const struct tw_tracy_item *item);

/* Add an event with the arguments in `run->args`, and empty those. */
void tw_tracy_emit(struct tw_tracy_run *run, struct tw_event event);
void tw_tracy_put_text(struct tw_tracy_run *run, const char *text, size_t size);

/* Add a map's key and value to the arguments, and empty the stack. */
void tw_tracy_put_stack(struct tw_tracy_run *run, GArray *stack);

/* ---- lanes.c ---- */

void tw_tracy_lanes_init(struct tw_tracy_run *run);
void tw_tracy_lanes_clear(struct tw_tracy_run *run);

/* Made on first use. A thread that is not known to be the client's may be of any process. */
struct tw_tracy_lane *tw_tracy_thread(struct tw_tracy_run *run, uint32_t id, bool is_own);
struct tw_tracy_lane *tw_tracy_fiber(struct tw_tracy_run *run, uint64_t address);

/* That of the items which name no thread. */
struct tw_tracy_lane *tw_tracy_lane(struct tw_tracy_run *run);

/* The time of the lane's next event. A thread that moves to another CPU can see its clock go back a little.
 */
uint64_t tw_tracy_lane_time(struct tw_tracy_run *run, struct tw_tracy_lane *lane, uint64_t time);

/* Samples come long after the zones of their time, so they have a track of their own under the thread. */
tw_id tw_tracy_sample_track(struct tw_tracy_run *run, struct tw_tracy_lane *thread, bool is_timed);

void tw_tracy_lanes_named(struct tw_tracy_run *run, enum tw_tracy_query query, uint64_t key);

/* ---- plain.c: each returns the first item that it has left ---- */

const uint8_t *tw_tracy_show_plain(struct tw_tracy_run *run, const uint8_t *at, const uint8_t *end);

/* Pass over zones that have nothing to ask. */
const uint8_t *tw_tracy_skip_plain(const struct tw_tracy_run *run, const uint8_t *at, const uint8_t *end);

/* ---- zones.c ---- */

void tw_tracy_zones_show(struct tw_tracy_run *run, const struct tw_tracy_item *item, uint64_t time);
void tw_tracy_zones_describe(struct tw_tracy_run *run, const struct tw_tracy_item *item);
void tw_tracy_zones_clear(struct tw_tracy_lane *lane);

/* ---- marks.c: messages, frames, plots and sections ---- */

struct tw_tracy_marks *tw_tracy_marks_new(void);
void tw_tracy_marks_free(struct tw_tracy_marks *marks);
void tw_tracy_marks_show(struct tw_tracy_run *run, const struct tw_tracy_item *item, uint64_t time);
void tw_tracy_marks_named(struct tw_tracy_run *run, enum tw_tracy_query query, uint64_t key,
                          const char *text);

/* ---- system.c: locks, memory, samples and context switches ---- */

struct tw_tracy_system *tw_tracy_system_new(void);
void tw_tracy_system_free(struct tw_tracy_system *system);
void tw_tracy_system_show(struct tw_tracy_run *run, const struct tw_tracy_item *item, uint64_t time);

/* ---- locks.c ---- */

GHashTable *tw_tracy_locks_new(void);
void tw_tracy_locks_show(struct tw_tracy_run *run, GHashTable *locks, const struct tw_tracy_item *item,
                         uint64_t time);
