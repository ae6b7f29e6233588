/* Locks. A client reports a wait before every acquisition, and a release only after the lock is free, so
 * which waits were contended, and where a hold ended, follow from the order of the items. It begins to report
 * a lock only while nobody holds that. */
#include "decode/tracy/state.h"

#define MAX_THREADS 1024 /* that wait for one lock, or share it */

struct waiter {
    tw_id track;
    bool is_shared, is_blocked;
};

struct lock {
    uint64_t handle;
    tw_id owner;
    uint32_t depth;
    uint64_t overtaken; /* releases that are still to come, of holds that have ended */
    GArray *sharers;    /* of tw_id */
    GArray *waiters;
};

/* One item's worth of calls. */
struct step {
    struct tw_tracy_run *run;
    struct lock *lock;
    uint64_t time;
};

static void free_lock(void *object)
{
    struct lock *lock = object;
    g_array_unref(lock->sharers);
    g_array_unref(lock->waiters);
    g_free(lock);
}

GHashTable *tw_tracy_locks_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, free_lock);
}

static struct lock *lock_at(GHashTable *locks, const uint8_t *field)
{
    struct lock *lock = g_hash_table_lookup(locks, GUINT_TO_POINTER(tw_tracy_u32(field)));
    if (lock == NULL) {
        lock = g_new(struct lock, 1);
        *lock = (struct lock){.handle = tw_tracy_u32(field) + UINT64_C(1), /* 0 is no handle */
                              .sharers = g_array_new(FALSE, FALSE, sizeof(tw_id)),
                              .waiters = g_array_new(FALSE, FALSE, sizeof(struct waiter))};
        g_hash_table_insert(locks, GUINT_TO_POINTER(tw_tracy_u32(field)), lock);
    }
    return lock;
}

static void tell(const struct step *step, enum tw_kernel_operation operation, enum tw_kernel_outcome outcome,
                 tw_id caller)
{
    bool has_depth = outcome == TW_OUTCOME_DONE && (operation == TW_CALL_GET || operation == TW_CALL_PUT);
    const struct tw_kernel_event event = {.time = step->time,
                                          .code =
                                              TW_KERNEL_CODE_OF(TW_CLASS_RECURSIVE_MUTEX, operation, outcome),
                                          .caller = caller,
                                          .word_count = has_depth ? 2 : 1,
                                          .words = {step->lock->handle, step->lock->depth}};
    tw_kernel_event(step->run->kernel, &event);
}

/* A wait counts from the moment at which another thread has the lock. */
static void block_waiters(const struct step *step)
{
    const struct lock *lock = step->lock;
    for (guint i = 0; i < lock->waiters->len; i++) {
        struct waiter *waiter = &g_array_index(lock->waiters, struct waiter, i);
        bool is_kept_out =
            lock->owner != 0 ? lock->owner != waiter->track : lock->sharers->len > 0 && !waiter->is_shared;
        if (is_kept_out && !waiter->is_blocked) {
            waiter->is_blocked = true;
            tell(step, waiter->is_shared ? TW_CALL_LOCK_SHARED : TW_CALL_GET, TW_OUTCOME_BLOCKS,
                 waiter->track);
        }
    }
}

static void stop_waiting(struct lock *lock, tw_id track)
{
    for (guint i = lock->waiters->len; i-- > 0;) {
        if (g_array_index(lock->waiters, struct waiter, i).track == track) {
            g_array_remove_index(lock->waiters, i);
        }
    }
}

static void release(const struct step *step)
{
    struct lock *lock = step->lock;
    lock->depth--;
    tell(step, TW_CALL_PUT, TW_OUTCOME_DONE, lock->owner);
    lock->owner = lock->depth > 0 ? lock->owner : 0;
}

static void release_shared(const struct step *step, tw_id track)
{
    GArray *sharers = step->lock->sharers;
    for (guint i = sharers->len; i-- > 0;) {
        if (g_array_index(sharers, tw_id, i) == track) {
            g_array_remove_index(sharers, i);
            tell(step, TW_CALL_UNLOCK_SHARED, TW_OUTCOME_DONE, track);
            return;
        }
    }
}

static void obtain(const struct step *step, tw_id track, bool is_shared)
{
    struct lock *lock = step->lock;
    if (lock->owner != 0 && lock->owner != track) {
        lock->overtaken++;
        lock->depth = 1;
        release(step);
    }
    while (!is_shared && lock->sharers->len > 0) {
        release_shared(step, g_array_index(lock->sharers, tw_id, lock->sharers->len - 1));
    }
    stop_waiting(lock, track);
    if (!is_shared) {
        lock->owner = track;
        lock->depth++;
        tell(step, TW_CALL_GET, TW_OUTCOME_DONE, track);
    } else if (lock->sharers->len < MAX_THREADS) {
        g_array_append_val(lock->sharers, track);
        tell(step, TW_CALL_LOCK_SHARED, TW_OUTCOME_DONE, track);
    }
    block_waiters(step);
}

static tw_id track_at(struct tw_tracy_run *run, const uint8_t *field)
{
    return tw_tracy_thread(run, tw_tracy_u32(field), true)->track;
}

void tw_tracy_locks_show(struct tw_tracy_run *run, GHashTable *locks, const struct tw_tracy_item *item,
                         uint64_t time)
{
    const uint8_t *fields = item->bytes + 1;
    enum tw_tracy_op op = item->layout->op;
    bool is_shared = item->layout->flags & TW_TRACY_IS_SHARED;
    bool names_thread_first = op == TW_TRACY_LOCK_WAIT || op == TW_TRACY_LOCK_OBTAIN;
    struct lock *lock = lock_at(locks, names_thread_first ? fields + 4 : fields);
    const struct step step = {run, lock, time};
    if (op == TW_TRACY_LOCK_ANNOUNCE || op == TW_TRACY_LOCK_NAME) {
        tw_kernel_name_object(run->kernel, TW_CLASS_RECURSIVE_MUTEX, lock->handle,
                              op == TW_TRACY_LOCK_NAME
                                  ? run->string->str
                                  : tw_tracy_names_of_location(&run->names, tw_tracy_u64(fields + 12)));
    } else if (op == TW_TRACY_LOCK_WAIT) {
        const struct waiter waiter = {track_at(run, fields), is_shared, false};
        stop_waiting(lock, waiter.track);
        g_array_append_vals(lock->waiters, &waiter, lock->waiters->len < MAX_THREADS);
        block_waiters(&step);
    } else if (op == TW_TRACY_LOCK_OBTAIN) {
        obtain(&step, track_at(run, fields), is_shared);
    } else if (op != TW_TRACY_LOCK_RELEASE) {
        g_hash_table_remove(locks, GUINT_TO_POINTER(tw_tracy_u32(fields)));
    } else if (is_shared) {
        release_shared(&step, track_at(run, fields + 12));
    } else if (lock->overtaken > 0) {
        lock->overtaken--;
    } else if (lock->owner != 0) {
        release(&step);
    }
}
