/* A simulated product: its threads, interrupts and kernel objects, and what each job of theirs does. */
#pragma once

#include <tracewire/kernel_events.h>

#include "model/event.h"
#include "model/value.h"

struct tw_sim_object {
    const char *name;
    enum tw_kernel_class class;
    uint32_t capacity;
};

enum tw_sim_action {
    TW_SIM_WORK,     /* for `value` microseconds, give or take a tenth */
    TW_SIM_BEGIN,    /* the zone `name` */
    TW_SIM_END,      /* of the innermost zone */
    TW_SIM_PUT,      /* give, send or unlock `object`; it never blocks */
    TW_SIM_GET,      /* take, receive or lock it */
    TW_SIM_COUNT,    /* the counter `name` has `value` */
    TW_SIM_FRAME,    /* of the set `name` */
    TW_SIM_LOG,      /* the format `name`, with `value` */
    TW_SIM_DEADLINE, /* if the job has taken over `value` microseconds, log the format `name` with how many */
};

struct tw_sim_step {
    enum tw_sim_action action;
    const char *name;
    double value;
    const struct tw_sim_object *object;
    enum tw_level level;
};

/* The product's variables. They start as zeros. */
struct tw_sim_state {
    GRand *random;
    double target_rpm, speed_rpm, integral, current_a, temperature_c;
};

/* One turn of a thread or an interrupt. Its steps are planned as it starts, and then take their time. */
struct tw_sim_job {
    uint64_t number; /* from 1 */
    struct tw_sim_state *state;
    GArray *steps;
};

struct tw_sim_task {
    const char *name;
    uint32_t priority;  /* higher is more urgent, and an interrupt is more urgent than any thread */
    uint32_t period_us; /* an interrupt's; 0 for a thread */
    void (*plan)(struct tw_sim_job *job);  /* NULL for the idle thread */
    const struct tw_sim_object *waits_for; /* a thread gets this before each job */
};

struct tw_sim_product {
    const char *name;
    const struct tw_sim_task *tasks;
    size_t task_count;
    const struct tw_sim_object *objects;
    size_t object_count;
};

extern const struct tw_sim_product tw_sim_motor;
