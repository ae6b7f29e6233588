/* Kernel objects: their lives, levels, owners and waiters. */
#include <inttypes.h>

#include "decode/kernel/model.h"

/* ---- Names and tracks ---- */

static enum tw_track_role role_of(const struct tw_object *object)
{
    return tw_class_words[object->class].role;
}

static char *name_of(struct tw_kernel *kernel, const struct tw_object *object)
{
    const struct tw_kernel_setup *setup = &kernel->setup;
    const char *noun = tw_class_words[object->class].noun;
    uint64_t handle = object->key.number;
    if (object->name != NULL) {
        return g_strdup(object->name);
    }
    if (object->class == TW_CLASS_NOTIFICATION) {
        const struct tw_kernel_thread *thread = tw__kernel_thread_at(kernel, handle);
        if (thread != NULL) {
            return g_strdup_printf("%s: %s", thread->name, noun);
        }
    }
    if (handle == 0) {
        return g_strdup(noun);
    }
    const char *symbol = setup->symbol != NULL ? setup->symbol(setup->context, handle) : NULL;
    return symbol != NULL ? g_strdup(symbol) : g_strdup_printf("%s 0x%08" PRIx64, noun, handle);
}

static void name_meter(struct tw_kernel *kernel, struct tw_object *object, struct tw_meter *meter,
                       const char *name)
{
    struct tw_track track = {.kind = TW_TRACK_COUNTER, .parent = object->track, .role = TW_AS_FILL_LEVEL};
    const char *suffix = ": level";
    if (meter == &object->growth) {
        track.role = TW_AS_HEAP_GROWTH;
        suffix = ": bytes added";
    } else if (object->class == TW_CLASS_HEAP) {
        track.role = TW_AS_HEAP_USE;
        suffix = ": bytes in use";
    }
    tw__kernel_track(kernel, &meter->track, track, name, suffix);
}

/* Define the object's track, or rename all that bears its name. */
static void name_all(struct tw_kernel *kernel, struct tw_object *object)
{
    g_autofree char *name = name_of(kernel, object);
    struct tw_track track = {
        .kind = TW_TRACK_OBJECT,
        .handle = object->key.number,
        .generation = object->generation,
        .role = role_of(object),
    };
    tw__kernel_track(kernel, &object->track, track, name, "");
    if (object->fill.track != 0) {
        name_meter(kernel, object, &object->fill, name);
    }
    if (object->growth.track != 0) {
        name_meter(kernel, object, &object->growth, name);
    }
    if (object->blocked_site != 0) {
        tw__kernel_state_site(kernel, &object->blocked_site, TW_STATE_BLOCKED, object->track, name);
    }
    if (object->contending_site != 0) {
        tw__kernel_state_site(kernel, &object->contending_site, TW_STATE_CONTENDING, object->track, name);
    }
}

/* ---- Lives ---- */

void tw__object_forget(struct tw_object *object)
{
    object->has_level = object->is_overrun = object->fill.is_shown = object->growth.is_shown = false;
    object->level = 0;
    object->takers = object->handed = object->sharers = 0;
    object->owner = object->last_owner = object->interrupt = 0;
    g_clear_pointer(&object->blocks, g_hash_table_unref);
}

void tw__object_free(void *data)
{
    struct tw_object *object = data;
    tw__object_forget(object);
    g_free(object->name);
    g_free(object);
}

/* The handle is now another object's. */
static void renew(struct tw_kernel *kernel, struct tw_object *object, uint64_t time)
{
    object->time = time;
    tw__object_cut_hold(kernel, object);
    tw__object_forget(object);
    if (!object->is_named_anew) {
        g_clear_pointer(&object->name, g_free);
    }
    *object = (struct tw_object){.key = object->key,
                                 .is_listed = object->is_listed,
                                 .next_listed = object->next_listed,
                                 .class = TW_CLASS_DECLARED,
                                 .generation = object->generation + 1,
                                 .name = object->name,
                                 .time = time};
}

static struct tw_object *find(struct tw_kernel *kernel, enum tw_kernel_class class, uint64_t handle)
{
    /* These two have handles that are not their own addresses. */
    bool is_apart = class == TW_CLASS_NOTIFICATION || class == TW_CLASS_HEAP;
    struct tw_key key = {.number = handle, .group = is_apart ? class : 0};
    struct tw_object *object = tw_known_find(&kernel->objects, key);
    if (object == NULL) {
        object = tw_known_add(&kernel->objects, key, sizeof *object);
        object->class = TW_CLASS_DECLARED;
    }
    if (!object->is_listed) {
        object->is_listed = true;
        object->next_listed = kernel->listed_objects;
        kernel->listed_objects = object;
    }
    return object;
}

void tw_kernel_name_object(struct tw_kernel *kernel, enum tw_kernel_class class, uint64_t handle,
                           const char *name)
{
    if (class >= TW_CLASS_COUNT || tw_class_words[class].role == TW_AS_NONE) {
        return;
    }
    struct tw_object *object = find(kernel, class, handle);
    bool learns_class = object->class == TW_CLASS_DECLARED && class != TW_CLASS_DECLARED;
    bool learns_name = name != NULL && name[0] != '\0' && g_strcmp0(name, object->name) != 0;
    if (learns_class) {
        object->class = class;
    }
    if (learns_name) {
        g_free(object->name);
        object->name = g_strdup(name);
        object->is_named_anew = true;
    }
    if (object->track != 0 && (learns_class || learns_name)) {
        name_all(kernel, object);
    }
}

void tw_kernel_restate_object(struct tw_kernel *kernel, uint64_t time, uint64_t handle, const char *name)
{
    struct tw_object *object = find(kernel, TW_CLASS_DECLARED, handle);
    bool is_known = object->name != NULL && tw_kernel_name_fits(name, object->name);
    if (object->is_name_stale && object->track != 0 && object->name != NULL && !is_known &&
        !tw_kernel_name_fits(object->name, name)) {
        if (object->is_used_since_break && !kernel->told_of_reuse) {
            struct tw_sink *sink = kernel->batch->sink;
            g_autofree char *text = tw_kernel_reuse_text(name, object->name);
            sink->notice(sink, &(struct tw_notice){kernel->batch->run, TW_LEVEL_WARN, 0, text});
            kernel->told_of_reuse = true;
        }
        renew(kernel, object, MAX(time, object->time));
    }
    object->is_name_stale = false;
    if (!is_known) {
        tw_kernel_name_object(kernel, TW_CLASS_DECLARED, handle, name);
    }
}

void tw__object_end_notification(struct tw_kernel *kernel, uint64_t handle, uint64_t time)
{
    struct tw_key key = {.number = handle, .group = TW_CLASS_NOTIFICATION};
    struct tw_object *object = tw_known_find(&kernel->objects, key);
    if (object != NULL && object->track != 0) {
        renew(kernel, object, MAX(time, object->time));
    }
}

/* The call is the first of an object, or of its class. */
static __attribute__((noinline)) void meet(struct tw_kernel *kernel, struct tw_object *object,
                                           const struct tw_call *call)
{
    bool creates = call->operation == TW_CALL_CREATE && call->outcome == TW_OUTCOME_DONE;
    bool is_other = call->class != TW_CLASS_DECLARED && object->class != TW_CLASS_DECLARED &&
                    tw_class_words[call->class].role != role_of(object);
    if (object->track != 0 && (is_other || (creates && object->is_used))) {
        renew(kernel, object, MAX(call->time, object->time));
    }
    bool takes_class =
        call->class != TW_CLASS_DECLARED && (creates || is_other || object->class == TW_CLASS_DECLARED);
    if (takes_class) {
        object->class = call->class;
    }
    if (object->track == 0 && kernel->setup.is_from_start) {
        /* A static semaphore may start at any count. */
        object->has_level = role_of(object) != TW_AS_SEMAPHORE && object->class != TW_CLASS_DECLARED;
    }
    if (object->track == 0 || takes_class) {
        name_all(kernel, object);
    }
}

struct tw_object *tw__object_of(struct tw_kernel *kernel, struct tw_call *call)
{
    struct tw_object *object = find(kernel, call->class, call->handle);
    if (object->track == 0 || call->operation == TW_CALL_CREATE ||
        (call->class != object->class && call->class != TW_CLASS_DECLARED)) {
        meet(kernel, object, call);
    }
    object->is_used |= call->operation != TW_CALL_CREATE && call->operation != TW_CALL_LEVEL;
    object->is_named_anew = false;
    object->is_used_since_break = true;
    call->class = object->class;
    call->time = object->time = MAX(object->time, call->time);
    return object;
}

/* ---- Levels ---- */

void tw__object_measure(struct tw_kernel *kernel, struct tw_object *object, struct tw_meter *meter,
                        int64_t value)
{
    if (tw__meter_shows(meter, value)) {
        return;
    }
    if (meter->track == 0) {
        g_autofree char *name = name_of(kernel, object);
        name_meter(kernel, object, meter, name);
    }
    tw__meter_put(kernel, meter, object->time, value, meter == &object->fill ? object->capacity : 0);
}

static bool has_fill(const struct tw_object *object)
{
    enum tw_track_role role = role_of(object);
    return object->class != TW_CLASS_DECLARED &&
           (role == TW_AS_QUEUE || role == TW_AS_SEMAPHORE || role == TW_AS_BUFFER || role == TW_AS_SLAB ||
            role == TW_AS_HEAP);
}

/* A kernel that reports no level gives an item straight to a thread that waits for one. */
static void count_item(struct tw_object *object, bool puts, bool has_waited)
{
    int64_t step = role_of(object) == TW_AS_SLAB ? -1 : 1;
    if (role_of(object) == TW_AS_BUFFER || object->class == TW_CLASS_MAILBOX) {
        object->has_level = false;
    } else if (puts && object->takers > object->handed) {
        object->handed++;
    } else if (!puts && has_waited && object->handed > 0) {
        object->handed--;
    } else if (!puts) {
        object->level -= step;
    } else if (role_of(object) != TW_AS_SEMAPHORE || object->level < (int64_t)object->capacity ||
               object->capacity == 0) {
        object->level += step;
    }
}

static void change_level(struct tw_kernel *kernel, struct tw_object *object, const struct tw_call *call,
                         bool has_waited)
{
    enum tw_kernel_operation operation = call->operation;
    bool moves = operation == TW_CALL_PUT || operation == TW_CALL_PUT_FRONT || operation == TW_CALL_GET;
    bool tells =
        moves || operation == TW_CALL_PEEK || operation == TW_CALL_LEVEL || operation == TW_CALL_RESET;
    bool changes = call->outcome == TW_OUTCOME_DONE && operation != TW_CALL_PEEK &&
                   (tells || operation == TW_CALL_CREATE);
    if (!changes && !(tells && call->has_value)) {
        return;
    }
    if (tells && call->has_value) {
        object->level = (int64_t)MIN(call->value, INT64_MAX / 2);
        object->has_level = true;
        object->handed -= has_waited && object->handed > 0;
    } else if (moves) {
        count_item(object, operation != TW_CALL_GET, has_waited);
    } else if (operation == TW_CALL_LEVEL) {
        object->has_level = false;
    } else {
        object->level = 0;
        object->has_level = operation == TW_CALL_RESET || object->class != TW_CLASS_SEMAPHORE;
    }
    if (object->has_level) {
        uint64_t level = (uint64_t)MAX(object->level, 0);
        tw__object_measure(kernel, object, &object->fill,
                           (int64_t)(object->capacity != 0 ? MIN(level, object->capacity) : level));
    }
}

/* ---- Owners ---- */

static tw_id held_site(struct tw_kernel *kernel, struct tw_kernel_thread *thread)
{
    if (thread->held_site == 0) {
        tw__kernel_state_site(kernel, &thread->held_site, TW_STATE_HELD, thread->track, thread->name);
    }
    return thread->held_site;
}

void tw__object_cut_hold(struct tw_kernel *kernel, struct tw_object *object)
{
    if (object->owner != 0 || object->sharers > 0) {
        tw__kernel_put(kernel, object->track, object->time, TW_EVENT_CUT, 0);
    }
    object->owner = 0;
    object->sharers = 0;
}

static void lock(struct tw_kernel *kernel, struct tw_object *object, const struct tw_call *call)
{
    if (call->thread == NULL) {
        tw__object_cut_hold(kernel, object);
        object->has_level = false;
        object->last_owner = 0;
        return;
    }
    if (call->caller == object->owner) {
        object->has_nested = true;
        object->level = call->has_value ? (int64_t)MIN(call->value, INT32_MAX) : object->level + 1;
        return;
    }
    tw__object_cut_hold(kernel, object);

    /* Unless it is known to be the outermost, the lock may be inside one that was not seen. */
    bool is_recursive = object->class == TW_CLASS_RECURSIVE_MUTEX || object->has_nested;
    object->has_level = call->has_value ? call->value <= 1
                                        : object->has_level || !is_recursive ||
                                              (object->last_owner != 0 && object->last_owner != call->caller);
    object->level = call->has_value ? (int64_t)CLAMP(call->value, 1, INT32_MAX) : 1;
    object->owner = object->last_owner = call->caller;
    tw__kernel_put(kernel, object->track, call->time, TW_EVENT_STATE, held_site(kernel, call->thread));
}

/* A lock that was taken for a plain one is released once too often. */
static void doubt_holds(struct tw_kernel *kernel, struct tw_object *object)
{
    struct tw_sink *sink = kernel->batch->sink;
    g_autofree char *name = name_of(kernel, object);
    g_autofree char *text = g_strdup_printf("%s is released more often than it was seen to be taken; if it "
                                            "is recursive, its holds until then lay "
                                            "inside a longer one",
                                            name);
    sink->notice(sink, &(struct tw_notice){kernel->batch->run, TW_LEVEL_WARN, 0, text});
    object->has_nested = true;
    object->has_level = false;
}

static void unlock(struct tw_kernel *kernel, struct tw_object *object, const struct tw_call *call)
{
    if (object->owner == 0 && call->caller != 0 && call->caller == object->last_owner &&
        object->class == TW_CLASS_MUTEX && !call->has_value && !object->has_nested) {
        doubt_holds(kernel, object);
    }
    if (object->owner == 0 || (call->caller != object->owner && call->caller != 0)) {
        return; /* Zephyr may report it after the next owner's lock */
    }
    object->level = call->has_value ? (int64_t)MIN(call->value, INT32_MAX) : object->level - 1;
    if (object->level == 0) {
        bool is_whole = object->has_level && call->caller != 0;
        tw__kernel_put(kernel, object->track, call->time, is_whole ? TW_EVENT_STATE : TW_EVENT_CUT, 0);
        object->owner = 0;
    }
}

static void change_owner(struct tw_kernel *kernel, struct tw_object *object, const struct tw_call *call)
{
    if (call->operation == TW_CALL_GET) {
        lock(kernel, object, call);
    } else if (call->operation == TW_CALL_PUT) {
        unlock(kernel, object, call);
    } else if (call->operation == TW_CALL_CREATE) {
        object->has_level = true;
    } else if (call->operation == TW_CALL_LOCK_SHARED) {
        if (object->sharers == 0) {
            tw__object_cut_hold(kernel, object);
            tw__kernel_put(kernel, object->track, call->time, TW_EVENT_STATE,
                           tw__kernel_plain_site(kernel, TW_STATE_SHARED));
        }
        object->sharers++;
    } else if (call->operation == TW_CALL_UNLOCK_SHARED && object->sharers > 0 && --object->sharers == 0) {
        tw__kernel_put(kernel, object->track, call->time, TW_EVENT_STATE, 0);
    }
}

/* ---- Waits ---- */

struct tw_wait tw__wait_end(struct tw_kernel_thread *thread)
{
    struct tw_wait wait = thread->wait;
    if (wait.object != NULL && wait.is_taker && wait.object->generation == wait.generation) {
        wait.object->takers--;
    }
    thread->wait.object = NULL;
    return wait;
}

static bool waits_for(const struct tw_kernel_thread *thread, const struct tw_object *object)
{
    return thread != NULL && thread->wait.object == object && thread->wait.generation == object->generation;
}

static bool is_inverted(const struct tw_kernel *kernel, const struct tw_kernel_thread *waiter,
                        const struct tw_kernel_thread *holder)
{
    int64_t priority = waiter->priority.value;
    return holder != NULL && holder->has_base && waiter->priority.is_shown &&
           (kernel->setup.low_is_urgent ? priority < holder->base : priority > holder->base);
}

static void block(struct tw_kernel *kernel, struct tw_object *object, const struct tw_call *call)
{
    struct tw_kernel_thread *thread = call->thread;
    if (!waits_for(thread, object)) { /* a thread that is woken in vain blocks again in the same call */
        tw__wait_end(thread);
        thread->wait = (struct tw_wait){
            .object = object,
            .generation = object->generation,
            .track = object->track,
            .class = object->class,
            .operation = call->operation,
            .since = call->time,
            .holder = object->owner,
            .is_taker = call->operation == TW_CALL_GET,
            .is_inverted = is_inverted(kernel, thread, tw__kernel_thread(kernel, object->owner)),
        };
        object->takers += thread->wait.is_taker;
    }

    enum tw_track_role role = role_of(object);
    bool contends = role == TW_AS_MUTEX || role == TW_AS_HEAP || role == TW_AS_SLAB ||
                    call->operation == TW_CALL_PUT || call->operation == TW_CALL_PUT_FRONT;
    enum tw_state state = contends ? TW_STATE_CONTENDING : TW_STATE_BLOCKED;
    tw_id *site = contends ? &object->contending_site : &object->blocked_site;
    if (*site == 0) {
        g_autofree char *name = name_of(kernel, object);
        tw__kernel_state_site(kernel, site, state, object->track, name);
    }
    tw__thread_intend(kernel, thread, call->time, state, *site);
}

/* ---- Calls ---- */

/* Deleting an object may wake its waiters, whose calls then return from an object that is no more. */
static bool returns_from_the_dead(const struct tw_call *call)
{
    const struct tw_wait *wait = call->thread != NULL ? &call->thread->wait : NULL;
    return wait != NULL && wait->object != NULL && wait->object->generation != wait->generation &&
           wait->object->key.number == call->handle && wait->operation == call->operation &&
           (call->class == wait->class || call->class == TW_CLASS_DECLARED) &&
           (call->outcome == TW_OUTCOME_DONE || call->outcome == TW_OUTCOME_FAILED);
}

void tw__object_call(struct tw_kernel *kernel, struct tw_call *call)
{
    if (returns_from_the_dead(call)) {
        struct tw_wait wait = tw__wait_end(call->thread);
        call->class = wait.class;
        call->time = wait.object->time = MAX(MAX(call->time, wait.since), wait.object->time);
        tw__thread_go_on(kernel, call->thread, call->time);
        tw__kernel_put_call(kernel, wait.track, call, &wait);
        return;
    }
    struct tw_object *object = tw__object_of(kernel, call);
    bool is_done = call->outcome == TW_OUTCOME_DONE;
    bool ends_wait = (is_done || call->outcome == TW_OUTCOME_FAILED) && waits_for(call->thread, object);
    object->interrupt = is_done && call->thread == NULL ? call->caller : 0;
    struct tw_wait wait;
    if (ends_wait) {
        wait = tw__wait_end(call->thread);
        tw__thread_go_on(kernel, call->thread, call->time);
    }
    if (call->operation != TW_CALL_LEVEL) {
        tw__kernel_put_call(kernel, object->track, call, ends_wait ? &wait : NULL);
    }

    if (call->outcome == TW_OUTCOME_BLOCKS) {
        if (call->thread != NULL) {
            block(kernel, object, call);
        }
        return;
    }
    if (call->operation == TW_CALL_CREATE && is_done && has_fill(object)) {
        object->capacity = object->class == TW_CLASS_BINARY_SEMAPHORE ? 1 : MIN(call->value, INT64_MAX);
    }
    if (call->operation == TW_CALL_DELETE && is_done) {
        renew(kernel, object, call->time);
    } else if (call->operation == TW_CALL_RUN) {
        tw__kernel_put(kernel, object->track, call->time, TW_EVENT_STATE,
                       call->outcome == TW_OUTCOME_BEGINS ? tw__kernel_plain_site(kernel, TW_STATE_HANDLING)
                                                          : 0);
    } else if (role_of(object) == TW_AS_MUTEX && is_done) {
        change_owner(kernel, object, call);
    } else if (call->outcome != TW_OUTCOME_BEGINS && has_fill(object)) {
        change_level(kernel, object, call, ends_wait);
    }
}
