#include "decode/tracy/state.h"

#define MAX_CPUS 256

/* As the client gives the state in which a thread left its CPU. */
#define LINUX_RUNNABLE 103
#define WINDOWS_READY 1
#define WINDOWS_DEFERRED_READY 7

struct pool {
    uint64_t number;  /* 0 is the one without a name */
    GHashTable *live; /* addresses, so that the pool can be discarded */
};

struct tw_tracy_system {
    GHashTable *locks;
    GHashTable *pools; /* by name */
    struct pool *last_pool;
    uint64_t last_pool_key;
    tw_id cpus[MAX_CPUS];
};

static void free_pool(void *item)
{
    g_hash_table_unref(((struct pool *)item)->live);
    g_free(item);
}

struct tw_tracy_system *tw_tracy_system_new(void)
{
    struct tw_tracy_system *system = g_new0(struct tw_tracy_system, 1);
    system->locks = tw_tracy_locks_new();
    system->pools = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_pool);
    return system;
}

void tw_tracy_system_free(struct tw_tracy_system *system)
{
    g_hash_table_unref(system->locks);
    g_hash_table_unref(system->pools);
    g_free(system);
}

static tw_id own_track(struct tw_tracy_run *run, const uint8_t *field)
{
    return tw_tracy_thread(run, tw_tracy_u32(field), true)->track;
}

/* ---- Memory ---- */

static struct pool *pool_at(struct tw_tracy_run *run, uint64_t key)
{
    struct tw_tracy_system *system = run->system;
    if (system->last_pool != NULL && system->last_pool_key == key) {
        return system->last_pool;
    }
    const char *name = tw_tracy_names_text(&run->names, TW_TRACY_ASK_STRING, key);
    struct pool *pool = g_hash_table_lookup(system->pools, name);
    if (pool == NULL) {
        pool = g_new(struct pool, 1);
        *pool =
            (struct pool){key != 0 ? g_hash_table_size(system->pools) + 1 : 0, g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(system->pools, g_strdup(name), pool);
        tw_kernel_name_object(run->kernel, TW_CLASS_HEAP, pool->number, key != 0 ? name : "heap");
    }
    system->last_pool_key = key;
    return system->last_pool = pool;
}

static void show_memory(struct tw_tracy_run *run, const struct tw_tracy_item *item, uint64_t time)
{
    const uint8_t *fields = item->bytes + 1;
    enum tw_tracy_op op = item->layout->op;
    uint64_t address = tw_tracy_u64(fields + 12);
    uint64_t key = op == TW_TRACY_DISCARD ? address : item->layout->flags & TW_TRACY_HAS_POOL ? run->pool : 0;
    struct pool *pool = pool_at(run, key);
    struct tw_kernel_block block = {time, own_track(run, fields + 8), pool->number, address, 0, NULL, 0};
    if (item->layout->flags & TW_TRACY_HAS_STACK) {
        block.frames = (const tw_id *)run->serial_stack->data;
        block.frame_count = run->serial_stack->len;
    }

    if (op == TW_TRACY_ALLOCATE) {
        block.size = tw_tracy_u64(fields + 20) & ((UINT64_C(1) << 48) - 1);
        tw_kernel_allocate(run->kernel, &block);
        if (key != 0 && address != 0) {
            g_hash_table_add(pool->live, GSIZE_TO_POINTER(address));
        }
    } else if (op == TW_TRACY_FREE && address != 0) {
        tw_kernel_release(run->kernel, &block);
        g_hash_table_remove(pool->live, GSIZE_TO_POINTER(address));
    } else if (op == TW_TRACY_DISCARD) {
        GHashTableIter live;
        g_hash_table_iter_init(&live, pool->live);
        for (void *each; g_hash_table_iter_next(&live, &each, NULL);) {
            block.address = GPOINTER_TO_SIZE(each);
            tw_kernel_release(run->kernel, &block);
        }
        g_hash_table_remove_all(pool->live);
    }
}

/* ---- What the operating system tells ---- */

/* Some virtual machines give samples no time. Those stand at the start, so that a profile counts them. */
static void show_sample(struct tw_tracy_run *run, const struct tw_tracy_item *item, uint64_t time)
{
    GArray *stack = run->stack;
    if (stack->len == 0) {
        return;
    }
    bool is_timed = run->clocks[TW_TRACY_BY_KERNEL] != 0;
    run->untimed_samples += !is_timed;
    uint32_t id = tw_tracy_u32(item->bytes + (item->layout->time_at == 1 ? 9 : 1));
    if (stack->len > 1) {
        tw_value_append(run->args, (struct tw_value){TW_VALUE_ARRAY, .u = stack->len - 1});
    }
    for (guint i = 1; i < stack->len; i++) {
        tw_value_append(run->args, (struct tw_value){TW_VALUE_UINT, .u = g_array_index(stack, tw_id, i)});
    }
    tw_tracy_emit(run, (struct tw_event){
                           .time = is_timed ? time : tw_tracy_ns(run, run->welcome.joined),
                           .track = tw_tracy_sample_track(run, tw_tracy_thread(run, id, true), is_timed),
                           .site = g_array_index(stack, tw_id, 0),
                           .kind = TW_EVENT_SAMPLE,
                       });
    g_array_set_size(stack, 0);
}

/* Switches are of the whole machine, but only the client's own threads get states. */
static tw_id track_if_own(const struct tw_tracy_run *run, const uint8_t *field)
{
    const struct tw_tracy_lane *thread = g_hash_table_lookup(run->threads, &(uint64_t){tw_tracy_u32(field)});
    return thread != NULL && thread->is_own && thread->key != 0 ? thread->track : 0;
}

static void show_switch(struct tw_tracy_run *run, const uint8_t *fields, uint64_t time)
{
    uint8_t cpu = fields[16];
    uint8_t state = fields[18];
    tw_id *track = &run->system->cpus[cpu];
    if (*track == 0) {
        g_autofree char *name = g_strdup_printf("CPU %u", cpu);
        const struct tw_track definition = {
            .run = run->batch.run, .kind = TW_TRACK_CPU, .handle = cpu, .name = name};
        *track = run->batch.sink->track(run->batch.sink, 0, &definition);
    }
    uint32_t next = tw_tracy_u32(fields + 12);
    if (next != 0) {
        tw_id thread = tw_tracy_thread(run, next, next == run->welcome.pid)->track;
        tw_value_append(run->args, (struct tw_value){TW_VALUE_UINT, .u = thread});
    }
    tw_tracy_emit(run, (struct tw_event){.time = time, .track = *track, .kind = TW_EVENT_SWITCH});

    tw_id last = track_if_own(run, fields + 8);
    if (last != 0 && state != LINUX_RUNNABLE && state != WINDOWS_READY && state != WINDOWS_DEFERRED_READY) {
        tw_kernel_pend(run->scheduler, time, last);
    }
    tw_kernel_switch(run->scheduler, time, cpu, track_if_own(run, fields + 12));
}

static void show_wakeup(struct tw_tracy_run *run, const uint8_t *fields, uint64_t time)
{
    if (track_if_own(run, fields + 8) != 0) {
        const struct tw_kernel_event event = {.time = time,
                                              .code = TW_KERNEL_CODE(THREAD, READY, DONE),
                                              .word_count = 1,
                                              .words = {tw_tracy_u32(fields + 8)}};
        tw_kernel_event(run->scheduler, &event);
    }
}

void tw_tracy_system_show(struct tw_tracy_run *run, const struct tw_tracy_item *item, uint64_t time)
{
    bool is_timed = run->clocks[TW_TRACY_BY_KERNEL] != 0;
    switch (item->layout->op) {
    case TW_TRACY_POOL:
        run->pool = tw_tracy_last_u64(item);
        break;
    case TW_TRACY_ALLOCATE ... TW_TRACY_DISCARD:
        show_memory(run, item, time);
        break;
    case TW_TRACY_SAMPLE:
        show_sample(run, item, time);
        break;
    case TW_TRACY_SWITCH:
    case TW_TRACY_WAKEUP:
        if (!is_timed) {
            run->unshown[TW_TRACY_UNTIMED_SWITCHES]++;
        } else {
            (item->layout->op == TW_TRACY_SWITCH ? show_switch : show_wakeup)(run, item->bytes + 1, time);
        }
        break;
    default:
        tw_tracy_locks_show(run, run->system->locks, item, time);
        break;
    }
}
