/* One process of a service: its records go in by lane, and come out as the trace's events. */
#pragma once

#include "decode/batch.h"
#include "decode/service/catalog.h"
#include "decode/service/merge.h"

/* More than the largest buffer of a service can hold. */
#define TW_SERVICE_MAX_WAITING (UINT64_C(1) << 30)

/* The model's lane of threads' tracks, so that one thread's loss spares the zones of the others. */
#define TW_SERVICE_THREAD_LANE 1

struct tw_service_thread {
    struct tw_lx_thread identity; /* its serial is 0 while it is known only by its tid */
    uint32_t generation;
    char *name;
    bool has_own_name;
    bool has_moved; /* from one of the service's lanes to another */
    uint64_t named_at;
    tw_id track;
    uint32_t depth;    /* of its open zones */
    GByteArray *notes; /* for those, as events.c keeps them */
    struct tw_service_queue samples;
};

struct tw_service_run {
    const struct tw_decoder_setup *setup;
    struct tw_lx_hello hello;
    struct tw_service_catalog *catalog;
    struct tw_service_merge merge;
    struct tw_service_queue lanes[TW_LX_MAX_LANES];
    GHashTable *by_tid;
    GPtrArray *threads;
    GHashTable *plots, *frame_sets; /* name -> track */
    GHashTable *keys;               /* name -> a number for the kernel model */
    uint64_t offset;                /* of the input, for gaps and notices */

    /* These are set once it has begun. */
    struct tw_kernel *kernel;
    struct tw_lx_moment start;
    int64_t start_ns;
    struct tw_tally tally;
    bool has_heap;
    uint64_t whole_from; /* before this tick, what one thread began, another may have ended unseen */
    struct tw_batch batch;
};

struct tw_service_run *tw_service_run_new(const struct tw_decoder_setup *setup,
                                          const struct tw_service_elf *elf, const struct tw_lx_hello *hello);
void tw_service_run_free(struct tw_service_run *run);

void tw_service_run_expect(const struct tw_decoder_setup *setup, const struct tw_lx_hello *hello,
                           const struct tw_lx_moment *moment);

/* Start it in the trace before the first release, at `first` or at its oldest record if that is earlier.
 * `previous_end_ns` is as for tw_timeline_place(). */
void tw_service_run_begin(struct tw_service_run *run, const struct tw_lx_moment *moment, uint64_t first,
                          int64_t previous_end_ns);
int64_t tw_service_run_end_ns(const struct tw_service_run *run);

/* `name` is what the thread was called at `time`, or empty. */
struct tw_service_thread *tw_service_thread(struct tw_service_run *run, struct tw_lx_thread identity,
                                            const char *name, uint64_t time);
tw_id tw_service_thread_track(struct tw_service_run *run, struct tw_service_thread *thread);

/* Add `count` records that were written in the lane's room, with their arguments. False, and none is added,
 * if the arguments are not well-formed. */
bool tw_service_run_add(struct tw_service_run *run, uint16_t lane, size_t count, const uint8_t *args,
                        size_t args_size);

/* A gap takes its turn in a lane, at its start. */
void tw_service_run_gap(struct tw_service_run *run, uint16_t lane, struct tw_gap gap);

/* For a record that is being released. The gap's lane is the service's whose events are missing; 0 for all.
 */
void tw_service_run_cut(struct tw_service_run *run, struct tw_gap gap);

void tw_service_run_release(struct tw_service_run *run, uint64_t until);

/* events.c: what records mean. Its context is the run. */
tw_service_taker tw_service_interpret;
