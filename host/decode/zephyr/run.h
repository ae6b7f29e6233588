/* What the mapper knows during one run of the target, and the parts that share it. */
#pragma once

#include "decode/kernel/kernel.h"
#include "decode/known.h"
#include "decode/zephyr/gauges.h"
#include "decode/zephyr/lanes.h"
#include "decode/zephyr/overlap.h"
#include "symbols/numbering.h"
#include "symbols/regions.h"

#define TW_MAX_ISR_DEPTH 16
#define TW_CTF_TICKS_PER_SECOND 1000000000

struct tw_model_run;

enum tw_thread_lane {
    TW_LANE_OWN,
    TW_LANE_FUNCTIONS, /* a scope begins inside the function that marks it, and outlives it */
    TW_LANE_DELAYED,   /* layers that were sent after their inference had ended */
    TW_LANE_COUNT
};

struct tw_thread {
    struct tw_key key; /* the handle */
    uint32_t generation;
    char *name; /* NULL until it has one */
    size_t name_size;
    bool has_lived;     /* it was created, ran or ended, so to be created is to be another thread */
    struct tw_cpu *cpu; /* where it runs; NULL if it does not */
    struct tw_lane lanes[TW_LANE_COUNT];
    const struct tw_model_run *model; /* of its last inference; NULL if that is not known */
    uint64_t inferring_until;         /* when that inference ended */
};

/* Where CPUs have no numbers, each of these is a row for one of the threads that run at a time. */
struct tw_cpu {
    struct tw_key key; /* the number */
    struct tw_lane lane;
    struct tw_thread *thread; /* NULL if that is not known */
    uint32_t isr_depth;
    bool isrs_overlap; /* there is no telling which exit is whose until all have ended */
    struct tw_lane isrs[TW_MAX_ISR_DEPTH];
};

/* What outlasts a run, as sites and documents do. */
struct tw_firmware {
    struct tw_rules rules;
    struct tw_build *build;
    struct tw_numbering *numbering;
    struct tw_known labels, models;
    uint32_t model_count;
    struct tw_model_run *unnumbered; /* the first model, while it may be the only one */
    bool has_stray_layers;           /* layers of no known model share that one's names */
};

struct tw_mapped_run {
    struct tw_firmware *firmware;
    struct tw_known threads, cpus, streams;
    struct tw_kernel *kernel; /* NULL until an event needs it */
    bool has_scheduler; /* its events have come, without which switches would tell the model too little */
    struct tw_cpu *first_cpu;
    struct tw_lane unknown; /* for events whose thread is not known */
    struct tw_gauges *gauges;
    struct tw_regions *regions;
    bool regions_changed;

    struct tw_overlap overlap;
    bool cpus_unnumbered; /* there are several, and the events do not say which is theirs */
    bool told_lost_switch;

    /* The first layer of the inference that is being entered, if that has no model_id; else NULL. */
    const struct tw_fields *first_layer;
    struct tw_batch batch;
};

typedef void tw_handler(struct tw_mapped_run *run, const struct tw_fields *fields);

/* ---- threads.c ---- */

void tw_threads_init(struct tw_mapped_run *run);
struct tw_thread *tw__thread_add(struct tw_mapped_run *run, uint64_t handle);
void tw__thread_name_lane(struct tw_mapped_run *run, struct tw_thread *thread, enum tw_thread_lane lane);
void tw__thread_rename(struct tw_mapped_run *run, struct tw_thread *thread, const struct tw_fields *fields);

static inline struct tw_thread *tw_thread_at(struct tw_mapped_run *run, uint64_t handle)
{
    struct tw_thread *thread = tw_known_find(&run->threads, (struct tw_key){.number = handle});
    return thread != NULL ? thread : tw__thread_add(run, handle);
}

static inline struct tw_thread *tw_thread_of(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    return tw_thread_at(run, tw_field(fields, TW_ROLE_THREAD));
}

/* These two are for an event whose text is its thread's name. */
static inline void tw_thread_take_name(struct tw_mapped_run *run, struct tw_thread *thread,
                                       const struct tw_fields *fields)
{
    size_t size = tw_field_text_size(fields);
    if (size > 0 && (thread->name == NULL || size != thread->name_size ||
                     !tw_same_text(tw_field_text(fields), thread->name, size))) {
        tw__thread_rename(run, thread, fields);
    }
}

static inline struct tw_thread *tw_thread_named_by(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    struct tw_thread *thread = tw_thread_of(run, fields);
    tw_thread_take_name(run, thread, fields);
    return thread;
}

static inline struct tw_lane *tw_thread_lane(struct tw_mapped_run *run, struct tw_thread *thread,
                                             enum tw_thread_lane lane)
{
    if (thread->lanes[lane].track == 0) {
        tw__thread_name_lane(run, thread, lane);
    }
    return &thread->lanes[lane];
}

/* A gap has cut every span. */
void tw_threads_forget(struct tw_mapped_run *run);

tw_handler tw_map_thread, tw_map_thread_create, tw_map_thread_abort;

/* ---- cpus.c ---- */

void tw_cpus_init(struct tw_mapped_run *run);
void tw_cpus_forget(struct tw_mapped_run *run);

/* From here on there are known to be several CPUs, and the event, which shows it, has no number for them. */
void tw_cpus_unnumbered(struct tw_mapped_run *run, const struct tw_ctf_event *event);

/* The thread that `first_out` switches out has been running since `time`. */
void tw_cpus_preset(struct tw_mapped_run *run, const struct tw_fields *first_out, uint64_t time);

/* The lane of whoever made the event; NULL if that is not known. */
struct tw_lane *tw_cpus_caller(struct tw_mapped_run *run, const struct tw_fields *fields);

static inline uint32_t tw_cpu_number(const struct tw_cpu *cpu)
{
    return (uint32_t)MIN(cpu->key.number, TW_KERNEL_MAX_CPUS);
}

tw_handler tw_map_switch_in, tw_map_switch_out, tw_map_isr_enter, tw_map_isr_exit, tw_map_idle;

/* ---- calls.c ---- */

/* The lane of whoever made the event, or else that of the unknown thread. */
struct tw_lane *tw_calls_lane(struct tw_mapped_run *run, const struct tw_fields *fields);

tw_handler tw_map_instant, tw_map_foreign, tw_map_call;

/* ---- kernel.c ---- */

tw_handler tw_kernel_tell;

/* ---- zones.c ---- */

void tw_zones_init(struct tw_firmware *firmware);

tw_handler tw_map_named, tw_map_scope, tw_map_inference, tw_map_layer, tw_map_function;

/* ---- samples.c ---- */

void tw_samples_save_models(struct tw_mapped_run *run);
void tw_samples_save_regions(struct tw_mapped_run *run);

tw_handler tw_map_memory, tw_map_cpu_load, tw_map_die_temp;
