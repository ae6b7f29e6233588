/* The inside of a run, which run.c, threads.c and handlers.c share. */
#pragma once

#include "decode/native/run.h"

/* A level can hold two handlers: the recorder leaves it just before it records the exit. */
#define TW_NATIVE_MAX_HANDLERS (2 * (TW_IRQ_LEVEL_MASK + 1))
#define TW_NATIVE_MAX_CORES 4

struct tw_native_handler {
    uint32_t level;
    uint32_t exception; /* UINT32_MAX if its entry was not seen */
    tw_id track;        /* 0 until it is needed */
};

struct tw_native_lane {
    uint32_t core, rank; /* the rank is its number within the core */
    const struct tw_native_stretch *stretch;
    bool is_unseen; /* before its first frame, and in a gap */
    bool is_in_gap;
    struct tw_gap gap;

    bool thread_known;
    uint32_t thread;
    tw_id thread_track; /* 0 until it is needed */
    uint64_t thread_since;

    struct tw_native_handler handlers[TW_NATIVE_MAX_HANDLERS];
    size_t handler_count;
    uint32_t leaked; /* levels that the target still counts for handlers that left out their exit */
    bool just_exited;
    uint64_t exited_at;
};

struct tw_native_core {
    tw_id track;                  /* 0 until the first switch: firmware without threads has no use for it */
    struct tw_native_lane *owner; /* whose thread the track shows; NULL if none */
};

struct tw_native_run {
    struct tw_native_scene scene;
    bool told_unbalanced, told_unknown_tag, told_malformed, told_of_lanes, told_of_reuse;
    bool counts_zones; /* a thread's may have to be cut: there are several cores, or there has been a gap */
    bool has_logged_slots;
    uint32_t tail_chain_ticks;
    void **parts;

    struct tw_native_lane *lanes, *lane; /* all, and that of the record being taken */
    uint32_t lane_count, lanes_per_core;
    struct tw_native_core cores[TW_NATIVE_MAX_CORES];
    GHashTable *open_zones; /* track -> how many, if `counts_zones` */
    GHashTable *ranks;      /* track -> the rank of its lane + 1, where a core has several */

    GArray *events; /* waiting for the sink; their arguments follow one another in the scene's `args` */
    size_t args_taken;
};

/* ---- threads.c: each is about the present lane ---- */

tw_id tw__native_thread_track(struct tw_native_run *run);

/* The firmware has threads, so its core gets a track, unless it has one. */
void tw__native_show_core(struct tw_native_run *run);

/* TW_UNKNOWN_THREAD: none of this lane's. */
void tw__native_set_thread(struct tw_native_run *run, uint32_t thread, uint64_t time);
void tw__native_switch(struct tw_native_run *run, const struct tw_native_record *record);
void tw__native_name_thread(struct tw_native_run *run, const struct tw_native_record *record);
void tw__native_create_thread(struct tw_native_run *run, const struct tw_native_record *record);

/* A gap has cut the span of every CPU: begin again those that are still known. */
void tw__native_show_cores(struct tw_native_run *run, uint64_t time);

/* ---- handlers.c: likewise ---- */

/* The target says that `depth` handlers are active. Stand in for those whose entry was not seen. */
void tw__native_reach_depth(struct tw_native_run *run, uint32_t depth);
void tw__native_enter(struct tw_native_run *run, const struct tw_native_record *record);
void tw__native_exit(struct tw_native_run *run, const struct tw_native_record *record);
