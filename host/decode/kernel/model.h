/* What the parts of the kernel model share. */
#pragma once

#include "decode/kernel/kernel.h"
#include "decode/known.h"
#include "model/kernel.h"

/* A counter's track, which is defined by its first value. */
struct tw_meter {
    tw_id track;
    bool is_shown; /* `value` is the last that the track was given, and there has been no gap since */
    int64_t value;
};

struct tw_object {
    struct tw_key key;
    struct tw_object *next_listed;
    enum tw_kernel_class class;
    uint32_t generation;
    char *name;  /* NULL unless the decoder gave one */
    tw_id track; /* 0 until its first event */
    bool is_listed;
    bool is_used, is_named_anew; /* it has had a call but CREATE; it was named since its last call */
    bool is_name_stale, is_used_since_break; /* the former: there has been a break since it was restated */
    uint64_t time;
    tw_id blocked_site, contending_site;

    uint64_t capacity; /* 0 if it is not known */
    bool has_level;    /* for a mutex: it is known how often it is locked */
    int64_t level;     /* counting may take it out of range while a handover is under way */
    struct tw_meter fill, growth;
    uint32_t takers, handed; /* threads that wait to GET, and items that went straight to one of them */

    tw_id interrupt; /* the one that made its last call, until that has woken a thread */

    tw_id owner, last_owner;
    uint32_t sharers;
    bool has_nested; /* it has been locked by its owner, so it is recursive whatever its class */

    GHashTable *blocks; /* of a heap: sizes by address */
    bool is_overrun;    /* it has too many blocks to keep */
};

/* A call that has blocked, and has not returned. */
struct tw_wait {
    struct tw_object *object; /* NULL if there is none */
    uint32_t generation;
    tw_id track; /* this and the class are the object's in that generation */
    enum tw_kernel_class class;
    enum tw_kernel_operation operation;
    uint64_t since;
    tw_id holder;
    bool is_taker, is_inverted;
};

struct tw_kernel_thread {
    struct tw_key key;
    bool is_listed;
    struct tw_kernel_thread *next_listed;
    tw_id track, state_track, held_site;
    char *name;
    uint64_t time;             /* of the last event on its state track */
    struct tw_kernel_cpu *cpu; /* NULL unless it is known to run */
    bool is_idle, has_ended, is_resumed, ends_job;

    enum tw_state state;
    uint64_t since;
    tw_id intent_site; /* of the state that it will have when it leaves its CPU; 0 if it stays ready */
    enum tw_state intent;

    /* Two things are held back until the thread's next change. To leave the CPU without a reason is to be
     * preempted only if no READY follows. And a READY may only be part of a change of priority. */
    bool seems_preempted, seems_woken;
    uint64_t woken_at;
    tw_id waker;

    struct tw_wait wait;
    uint64_t requested; /* the size of the allocation that it has begun */

    struct tw_meter priority, headroom;
    uint64_t measured_at;
    bool has_base;
    int32_t base; /* its priority without inheritance */
    uint64_t stack_size;
};

struct tw_kernel_cpu {
    struct tw_kernel_thread *thread;
    bool is_in_isr; /* one that is not traced, and so wakes threads in the running one's stead */
    uint64_t requested;

    tw_id state_track, shown_site;
    uint64_t time;
    bool is_idle, is_tickless;
    uint32_t scheduler_locks;
};

struct tw_kernel {
    struct tw_kernel_setup setup;
    struct tw_batch *batch;

    struct tw_known threads; /* by track */
    struct tw_known objects, intervals, machines;
    struct tw_kernel_cpu *cpus[TW_KERNEL_MAX_CPUS];
    uint32_t cpu_count;

    bool sees_ready, sees_blocking; /* until either, the source may have nothing but switches */
    bool told_of_reuse;
    const struct tw_kernel_thread *just_readied, *just_prioritised; /* by the last event */

    /* Those that were looked up since the last break. The others have nothing to forget at the next. */
    struct tw_kernel_thread *listed_threads;
    struct tw_object *listed_objects;

    tw_id state_sites[TW_STATE_COUNT];
    tw_id *call_sites[TW_CALL_COUNT]; /* by the low byte of the code */
};

/* An event, taken apart. */
struct tw_call {
    uint64_t time;
    enum tw_kernel_class class;
    enum tw_kernel_operation operation;
    enum tw_kernel_outcome outcome;
    struct tw_kernel_cpu *cpu;
    tw_id caller;
    struct tw_kernel_thread *thread; /* the caller, if it is a thread */
    uint64_t handle, value;
    bool has_value;
};

/* ---- tracks.c ---- */

struct tw_class_words {
    enum tw_track_role role;
    const char *noun, *put, *get;
};

extern const struct tw_class_words tw_class_words[TW_CLASS_COUNT];

/* Define `*id`, or rename it. The name is `name` and `suffix` together. */
void tw__kernel_track(struct tw_kernel *kernel, tw_id *id, struct tw_track track, const char *name,
                      const char *suffix);

/* Likewise the site of a state. */
void tw__kernel_state_site(struct tw_kernel *kernel, tw_id *id, enum tw_state state, tw_id other,
                           const char *other_name);

static inline tw_id tw__kernel_plain_site(struct tw_kernel *kernel, enum tw_state state)
{
    if (kernel->state_sites[state] == 0 && state != TW_STATE_UNKNOWN) {
        tw__kernel_state_site(kernel, &kernel->state_sites[state], state, 0, NULL);
    }
    return kernel->state_sites[state];
}

tw_id tw__kernel_call_site(struct tw_kernel *kernel, const struct tw_call *call);

/* `wait` is the one that the call ends, or NULL. */
void tw__kernel_put_call(struct tw_kernel *kernel, tw_id track, const struct tw_call *call,
                         const struct tw_wait *wait);

static inline bool tw__meter_shows(const struct tw_meter *meter, int64_t value)
{
    return meter->is_shown && meter->value == value;
}

/* The meter has a track. A `limit` of 0 is not known. */
void tw__meter_put(struct tw_kernel *kernel, struct tw_meter *meter, uint64_t time, int64_t value,
                   uint64_t limit);

static inline void tw__kernel_put(struct tw_kernel *kernel, tw_id track, uint64_t time,
                                  enum tw_event_kind kind, tw_id site)
{
    tw_batch_add(kernel->batch, (struct tw_event){.time = time, .track = track, .site = site, .kind = kind});
}

/* ---- threads.c ---- */

static inline struct tw_kernel_thread *tw__kernel_thread(struct tw_kernel *kernel, tw_id track)
{
    struct tw_kernel_thread *thread =
        track != 0 ? tw_known_find(&kernel->threads, (struct tw_key){.number = track}) : NULL;
    if (thread != NULL && G_UNLIKELY(!thread->is_listed)) {
        thread->is_listed = true;
        thread->next_listed = kernel->listed_threads;
        kernel->listed_threads = thread;
    }
    return thread;
}

/* The thread with this handle; NULL if the decoder knows none. */
struct tw_kernel_thread *tw__kernel_thread_at(struct tw_kernel *kernel, uint64_t handle);

/* The thread is about to stop being ready; the site is that of the state. */
void tw__thread_intend(struct tw_kernel *kernel, struct tw_kernel_thread *thread, uint64_t time,
                       enum tw_state state, tw_id site);

/* The call in which it meant to stop has returned. */
void tw__thread_go_on(struct tw_kernel *kernel, struct tw_kernel_thread *thread, uint64_t time);

void tw__thread_call(struct tw_kernel *kernel, const struct tw_call *call);
void tw__thread_forget(struct tw_kernel *kernel, struct tw_kernel_thread *thread);
void tw__thread_free(void *data);

/* ---- kernel.c ---- */

struct tw_kernel_cpu *tw__kernel_add_cpu(struct tw_kernel *kernel, uint32_t number);

/* NULL if the number is past the limit. */
static inline struct tw_kernel_cpu *tw__kernel_cpu(struct tw_kernel *kernel, uint32_t number)
{
    return number < kernel->cpu_count ? kernel->cpus[number] : tw__kernel_add_cpu(kernel, number);
}

/* ---- objects.c ---- */

/* The object that the call is about, with a track. The call gets its class, and a time that suits it. */
struct tw_object *tw__object_of(struct tw_kernel *kernel, struct tw_call *call);

/* Show `value` on one of the object's meters. */
void tw__object_measure(struct tw_kernel *kernel, struct tw_object *object, struct tw_meter *meter,
                        int64_t value);

void tw__object_call(struct tw_kernel *kernel, struct tw_call *call);

/* The thread with this handle has ended, and its notification with it. */
void tw__object_end_notification(struct tw_kernel *kernel, uint64_t handle, uint64_t time);

/* End the thread's wait, and return it. */
struct tw_wait tw__wait_end(struct tw_kernel_thread *thread);

/* The hold, if there is one, has lost its end. */
void tw__object_cut_hold(struct tw_kernel *kernel, struct tw_object *object);

void tw__object_forget(struct tw_object *object);
void tw__object_free(void *data);

/* ---- heaps.c ---- */

/* For the operations that allocate and free. */
void tw__heap_call(struct tw_kernel *kernel, struct tw_call *call);

/* ---- intervals.c ---- */

void tw__intervals_init(struct tw_kernel *kernel);
void tw__intervals_forget(struct tw_kernel *kernel);
