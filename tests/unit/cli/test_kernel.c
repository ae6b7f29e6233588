/* A simulated kernel of two CPUs drives the model, and the tables are compared, for any range, with a count
 * of what the simulation did in each tick. */
#include "analysis/kernel/tables.h"
#include "decode/kernel/kernel.h"
#include "unit.h"

#define CPUS 2
#define THREADS 5
#define TICKS 3000
#define RANGES 8
#define BUCKETS 7
#define MUTEX 0x100
#define K TW_KERNEL_CODE

enum state {
    RUNNING,
    READY,
    PREEMPTED,
    BLOCKED,
    SLEEPING,
    STATE_COUNT
};

static const char *const state_keys[STATE_COUNT] = {"running_ns", "ready_ns", "preempted_ns", "blocked_ns",
                                                    "sleeping_ns"};

struct thread {
    tw_id track;
    enum state state;
    bool wants_mutex;
    struct tw_job job; /* with no thread, there is none yet */
};

struct world {
    struct tw_trace *trace;
    struct tw_batch batch;
    struct tw_kernel *kernel;
    GRand *random;
    uint64_t now;
    tw_id cpus[CPUS], interrupts[CPUS];
    struct thread threads[THREADS], *on[CPUS], *owner;
    bool in_isr[CPUS];

    tw_id executing[TICKS][CPUS];
    enum state states[TICKS][THREADS];
    int handovers[TICKS];
    GArray *jobs;
    struct tw_snapshot *snapshot;
};

static tw_id track_of(void *context, uint64_t handle)
{
    (void)context;
    return (tw_id)handle;
}

static tw_id add_track(struct world *world, enum tw_track_kind kind, tw_id parent)
{
    struct tw_track track = {world->batch.run, kind, .name = "track", .parent = parent};
    return world->batch.sink->track(world->batch.sink, 0, &track);
}

static void open_world(struct world *world, uint32_t seed)
{
    world->trace = tw_trace_create(NULL, false, &(struct tw_error){0});
    struct tw_sink *sink = world->batch.sink = tw_trace_sink(world->trace);
    world->batch.run = sink->run(sink, &(struct tw_run){"world", "test", "", 1000000000, 0});
    world->kernel = tw_kernel_new(&(struct tw_kernel_setup){&world->batch, 1000000000, .thread = track_of});
    world->random = g_rand_new_with_seed(seed);
    world->jobs = g_array_new(false, false, sizeof(struct tw_job));
    for (int i = 0; i < CPUS; i++) {
        world->cpus[i] = add_track(world, TW_TRACK_CPU, 0);
        world->interrupts[i] = add_track(world, TW_TRACK_INTERRUPT, world->cpus[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        world->threads[i] = (struct thread){add_track(world, TW_TRACK_THREAD, 0), .state = SLEEPING};
        tw_kernel_name_thread(world->kernel, world->threads[i].track, "thread");
    }
}

static void finish_world(struct world *world)
{
    tw_kernel_break(world->kernel);
    world->batch.sink->tally(world->batch.sink, world->batch.run, &(struct tw_tally){.last_tick = TICKS});
    assert_true(tw_trace_finish(world->trace, &(struct tw_error){0}));
    world->snapshot = tw_trace_snapshot(world->trace);
}

static void free_world(struct world *world)
{
    tw_snapshot_release(world->snapshot);
    tw_trace_close(world->trace);
    tw_kernel_free(world->kernel);
    g_rand_free(world->random);
    g_array_unref(world->jobs);
    g_free(world);
}

static void call(struct world *world, int cpu, tw_id caller, uint32_t code, uint64_t handle)
{
    tw_kernel_event(world->kernel,
                    &(struct tw_kernel_event){world->now, code, (uint32_t)cpu, caller, 1, {handle}});
}

/* ---- The simulation ---- */

static void reschedule(struct world *world, int cpu, enum state left_as)
{
    struct thread *next = &world->threads[g_rand_int_range(world->random, 0, THREADS)];
    next = next->state == READY || next->state == PREEMPTED ? next : NULL;
    if (world->on[cpu] != NULL) {
        world->on[cpu]->state = left_as;
    }
    world->on[cpu] = next;
    struct tw_event event = {.time = world->now, .track = world->cpus[cpu], .kind = TW_EVENT_SWITCH};
    tw_kernel_switch(world->kernel, world->now, (uint32_t)cpu, next != NULL ? next->track : 0);
    if (next == NULL) {
        tw_batch_add(&world->batch, event);
        return;
    }
    tw_batch_add_number(&world->batch, event, TW_VALUE_UINT, next->track);
    next->state = RUNNING;
    next->job.running_ns = next->job.running_ns < 0 ? (int64_t)world->now : next->job.running_ns;
}

static void wake(struct world *world, int cpu, struct thread *thread)
{
    int64_t now = (int64_t)world->now;
    call(world, cpu, world->interrupts[cpu], K(THREAD, READY, DONE), thread->track);
    thread->state = READY;
    thread->job = (struct tw_job){thread->track, now, -1,
                                  .period_ns = thread->job.thread != 0 ? now - thread->job.start_ns : -1};
}

static void use_mutex(struct world *world, int cpu, struct thread *self)
{
    if (world->owner == self) {
        world->owner = NULL;
        call(world, cpu, self->track, K(MUTEX, PUT, DONE), MUTEX);
        for (struct thread *other = world->threads; other < world->threads + THREADS; other++) {
            if (other->state == BLOCKED) {
                other->state = READY;
                world->handovers[world->now]++;
                call(world, cpu, self->track, K(THREAD, READY, DONE), other->track);
            }
        }
        return;
    }
    self->wants_mutex = world->owner != NULL;
    call(world, cpu, self->track, self->wants_mutex ? K(MUTEX, GET, BLOCKS) : K(MUTEX, GET, DONE), MUTEX);
    if (self->wants_mutex) {
        reschedule(world, cpu, BLOCKED);
    } else {
        world->owner = self;
    }
}

static void step(struct world *world, int cpu)
{
    struct thread *self = world->on[cpu];
    struct thread *other = &world->threads[g_rand_int_range(world->random, 0, THREADS)];
    int choice = g_rand_int_range(world->random, 0, 16);
    if (choice < (world->in_isr[cpu] ? 8 : 2)) {
        world->in_isr[cpu] ^= true;
        tw_batch_add(&world->batch,
                     (struct tw_event){.time = world->now,
                                       .track = world->interrupts[cpu],
                                       .kind = world->in_isr[cpu] ? TW_EVENT_IRQ_ENTER : TW_EVENT_IRQ_EXIT});
    } else if (world->in_isr[cpu]) {
        if (other->state == SLEEPING) {
            wake(world, cpu, other);
        }
    } else if (self == NULL || choice == 2) {
        reschedule(world, cpu, PREEMPTED);
    } else if (self->wants_mutex || choice < 6) {
        use_mutex(world, cpu, self);
    } else if (choice < 8) {
        call(world, cpu, self->track, K(THREAD, SLEEP, DONE), 0);
        self->job.end_ns = (int64_t)world->now;
        g_array_append_val(world->jobs, self->job);
        reschedule(world, cpu, SLEEPING);
    }
}

static void simulate(struct world *world)
{
    for (int i = 0; i < THREADS; i++) {
        call(world, 0, world->threads[i].track, K(THREAD, SLEEP, DONE), 0);
    }
    for (int cpu = 0; cpu < CPUS; cpu++) {
        reschedule(world, cpu, PREEMPTED);
    }
    for (; world->now < TICKS; world->now++) {
        for (int cpu = 0; cpu < CPUS; cpu++) {
            step(world, cpu);
            struct thread *self = world->in_isr[cpu] ? NULL : world->on[cpu];
            world->executing[world->now][cpu] = world->in_isr[cpu] ? world->interrupts[cpu]
                                                : self != NULL     ? self->track
                                                                   : 0;
            if (self != NULL) {
                self->job.execution_ns++;
            }
        }
        for (int i = 0; i < THREADS; i++) {
            world->states[world->now][i] = world->threads[i].state;
        }
    }
}

/* ---- The comparisons ---- */

static int64_t number(const json_t *row, const char *key)
{
    assert_non_null(json_object_get(row, key));
    return json_integer_value(json_object_get(row, key));
}

static const json_t *row_at(const json_t *result, const char *list, size_t index)
{
    return json_array_get(json_object_get(result, list), index);
}

static void compare_load(const struct world *world, const struct tw_query *query)
{
    json_t *result = tw_report_load(query, BUCKETS, &(struct tw_error){0});
    int64_t width = number(result, "bucket_ns"), listed = 0, busy = 0;
    const json_t *row = NULL;
    for (int list = 0; list < 2; list++) {
        for (size_t i = 0; (row = row_at(result, list == 0 ? "threads" : "interrupts", i)) != NULL; i++) {
            int64_t buckets[BUCKETS] = {0};
            for (int64_t t = query->start_ns; t < query->end_ns; t++) {
                buckets[(t - query->start_ns) / width] +=
                    world->executing[t][number(row, "core_track") == world->cpus[1]] == number(row, "track");
            }
            for (size_t k = 0; k < BUCKETS; k++) {
                assert_int_equal(json_integer_value(row_at(row, "buckets", k)), buckets[k]);
            }
            listed += number(row, "cpu_ns");
        }
    }
    for (int64_t t = query->start_ns; t < query->end_ns; t++) {
        busy += (world->executing[t][0] != 0) + (world->executing[t][1] != 0);
    }
    assert_int_equal(listed, busy);
    assert_int_equal(number(row_at(result, "cores", 1), "unknown_ns"), 0);
    json_decref(result);
}

static void compare_states(const struct world *world, const struct tw_query *query)
{
    json_t *result = tw_report_threads(query, &(struct tw_error){0});
    json_t *mutex = NULL;
    int64_t blocked = 0;
    for (size_t i = 0; i < THREADS; i++) {
        const json_t *row = row_at(result, "threads", i);
        int64_t ticks[STATE_COUNT] = {0};
        for (int64_t t = query->start_ns; t < query->end_ns; t++) {
            ticks[world->states[t][number(row, "track") - world->threads[0].track]]++;
        }
        for (size_t k = 0; k < STATE_COUNT; k++) {
            assert_int_equal(number(row, state_keys[k]), ticks[k]);
        }
        blocked += ticks[BLOCKED];
    }
    if (blocked > 0) {
        mutex = tw_report_object(query, (tw_id)number(row_at(result, "blocked_on", 0), "object_track"), TICKS,
                                 &(struct tw_error){0});
        const json_t *wait = NULL;
        for (size_t i = 0; (wait = row_at(mutex, "waits", i)) != NULL; i++) {
            blocked -=
                MIN(number(wait, "end_ns"), query->end_ns) - MAX(number(wait, "start_ns"), query->start_ns);
        }
    }
    assert_int_equal(blocked, 0);
    json_decref(mutex);
    json_decref(result);
}

static void keep_job(void *context, const struct tw_job *job)
{
    g_array_append_vals(context, job, 1);
}

static void compare_jobs(const struct world *world, const struct tw_query *query)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(struct tw_job));
    uint64_t left_out = 0;
    assert_true(tw_query_jobs(query, keep_job, found, &left_out, &(struct tw_error){0}));
    guint count = 0;
    for (guint i = 0; i < world->jobs->len; i++) {
        const struct tw_job *want = &g_array_index(world->jobs, struct tw_job, i);
        if (want->start_ns >= query->start_ns && want->end_ns <= query->end_ns) {
            assert_true(count < found->len);
            const struct tw_job *got = &g_array_index(found, struct tw_job, count++);
            assert_int_equal(got->thread, want->thread);
            assert_int_equal(got->start_ns, want->start_ns);
            assert_int_equal(got->running_ns, want->running_ns);
            assert_int_equal(got->end_ns, want->end_ns);
            assert_int_equal(got->execution_ns, want->execution_ns);
            assert_int_equal(got->period_ns,
                             want->start_ns - want->period_ns >= query->start_ns ? want->period_ns : -1);
        }
    }
    assert_int_equal(found->len, count);
    assert_int_equal(left_out, 0);
}

static void compare_arrows(const struct world *world, const struct tw_query *query)
{
    json_t *result = tw_report_arrows(query, TICKS, &(struct tw_error){0});
    int handovers[TICKS] = {0};
    const json_t *arrow = NULL;
    for (size_t i = 0; (arrow = row_at(result, "arrows", i)) != NULL; i++) {
        bool is_handover = number(arrow, "object_track") != 0;
        assert_int_equal(number(arrow, "waker_track") >= world->threads[0].track, is_handover);
        handovers[number(arrow, "time_ns")] += is_handover;
    }
    assert_memory_equal(handovers + query->start_ns, world->handovers + query->start_ns,
                        (size_t)(query->end_ns - query->start_ns) * sizeof *handovers);
    json_decref(result);
}

static void tables_agree_with_a_count_of_every_tick(void **state)
{
    (void)state;
    for (uint32_t seed = 1; seed <= 12; seed++) {
        struct world *world = g_new0(struct world, 1);
        open_world(world, seed);
        simulate(world);
        finish_world(world);
        assert_true(world->jobs->len > 100);
        for (int i = 0; i < RANGES; i++) {
            int start = i > 0 ? g_rand_int_range(world->random, 0, TICKS - 1) : 0;
            int end = i > 0 ? g_rand_int_range(world->random, start + 1, TICKS) : TICKS;
            struct tw_query query = {world->snapshot, start, end, NULL};
            compare_load(world, &query);
            compare_states(world, &query);
            compare_jobs(world, &query);
            compare_arrows(world, &query);

            const struct tw_job *job = &g_array_index(world->jobs, struct tw_job, i);
            compare_jobs(world, &(struct tw_query){world->snapshot, job->start_ns, job->end_ns, NULL});
        }
        free_world(world);
    }
}

/* As a Linux service gives them. */
static void locks_and_stacks_need_no_switches(void **state)
{
    (void)state;
    struct world *world = g_new0(struct world, 1);
    open_world(world, 0);
    struct tw_sink *sink = world->batch.sink;
    tw_id a = world->threads[0].track, b = world->threads[1].track;
    const struct {
        tw_id caller;
        uint32_t code;
    } calls[] = {
        {a, K(MUTEX, LOCK_SHARED, DONE)},   {b, K(MUTEX, LOCK_SHARED, DONE)},
        {a, K(MUTEX, UNLOCK_SHARED, DONE)}, {a, K(MUTEX, GET, BLOCKS)},
        {b, K(MUTEX, UNLOCK_SHARED, DONE)}, {a, K(MUTEX, GET, DONE)},
        {a, K(MUTEX, PUT, DONE)},
    };
    tw_id frames[] = {sink->site(sink, 0, &(struct tw_site){.name = "inner"}),
                      sink->site(sink, 0, &(struct tw_site){.name = "outer"})};
    for (uint32_t i = 0; i < G_N_ELEMENTS(calls); i++, world->now += 10) {
        call(world, 0, calls[i].caller, calls[i].code, MUTEX);
        tw_kernel_allocate(world->kernel, &(struct tw_kernel_block){world->now, a, 0, 0x1000 + i, 1u << i,
                                                                    frames, 1 + i % 2});
    }
    tw_kernel_release(world->kernel, &(struct tw_kernel_block){world->now, b, .address = 0x1006});
    finish_world(world);

    struct tw_query query = {world->snapshot, INT64_MIN, INT64_MAX, NULL};
    json_t *objects = tw_report_objects(&query, &(struct tw_error){0});
    assert_int_equal(number(json_object_get(row_at(objects, "objects", 0), "waits"), "total_ns"), 20);
    assert_int_equal(number(json_object_get(row_at(objects, "objects", 0), "holds"), "total_ns"), 40 + 10);
    json_t *heap = tw_report_heap(&query, &(struct tw_error){0});
    assert_int_equal(number(row_at(heap, "heaps", 0), "peak_bytes"), 127);
    assert_int_equal(number(row_at(heap, "by_stack", 0), "bytes"), 2 + 8 + 32);
    assert_int_equal(number(row_at(heap, "by_stack", 1), "bytes"), 1 + 4 + 16);
    assert_string_equal(
        json_string_value(json_object_get(row_at(row_at(heap, "by_stack", 0), "stack", 1), "name")), "outer");
    json_decref(objects);
    json_decref(heap);
    free_world(world);
}

/* More jobs than the table keeps. */
static void percentiles_of_many_jobs_are_exact(void **state)
{
    (void)state;
    struct world *world = g_new0(struct world, 1);
    open_world(world, 0);
    tw_id thread = world->threads[0].track;
    call(world, 0, thread, K(THREAD, SLEEP, DONE), 0);
    for (uint64_t i = 0; i < 270000; i++) {
        call(world, 0, 0, K(THREAD, READY, DONE), thread);
        tw_kernel_switch(world->kernel, world->now += 1 + i % 1000, 0, thread);
        call(world, 0, thread, K(THREAD, SLEEP, DONE), 0);
        tw_kernel_switch(world->kernel, world->now += 5, 0, 0);
    }
    finish_world(world);
    json_t *jobs = tw_report_jobs(&(struct tw_query){world->snapshot, INT64_MIN, INT64_MAX, NULL},
                                  &(struct tw_error){0});
    const json_t *ready = json_object_get(row_at(jobs, "jobs", 0), "ready");
    assert_int_equal(number(ready, "count"), 270000);
    assert_int_equal(number(ready, "median_ns"), 500);
    assert_int_equal(number(ready, "p99_ns"), 990);
    json_decref(jobs);
    free_world(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_agree_with_a_count_of_every_tick),
        cmocka_unit_test(locks_and_stacks_need_no_switches),
        cmocka_unit_test(percentiles_of_many_jobs_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
