/* The sweeps. */
#include "../random.h"
#include "sweep.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

static action *const records[] = {record_zone, record_one_word, record_two_words, record_three_words};
static action *const record_states[] = {with_room,      with_exact_room,       with_no_room, with_some_room,
                                        with_lane_full, with_last_block_spent, after_a_drop};

/* An interrupt over a thread, an interrupt over a handler, and NMI. */
static const struct way {
    enum source source;
    bool in_handler;
} ways[] = {{TIMER, false}, {TIMER, true}, {NMI, false}};

#define SHORTEST_WINDOW 6 /* ticks */
#define RANDOM_TRIALS 20000

static uint32_t trials;

/* A bit for each part to run, in a file that the test writes. */
extern const uint32_t chosen_parts;

/* Try each delay three times. A state leaves the head in varying places, so paths differ between trials. */
#define THRICE (1u << 31)

/* Move the plan's intrusion `index` over every instruction that is left when its turn comes. */
static void sweep(action *state, action *work, bool in_handler, struct intrusion *plan, uint32_t index)
{
    uint32_t tries = (chosen_parts & THRICE) != 0 ? 3 : 1;
    for (uint32_t trial = 0;; trial++) {
        plan[index].delay = trial / tries;
        state();
        trials++;
        if (run_under(work, in_handler, plan) <= index) {
            return;
        }
    }
}

static void sweep_every_way(action *state, action *work, action *act)
{
    for (const struct way *way = ways; way < ways + COUNT(ways); way++) {
        sweep(state, work, way->in_handler, (struct intrusion[]){{way->source, 0, act}, {0}}, 0);
    }
}

/* The same for a second intrusion, after a first in each exclusive window from `from` to `to`. */
static void sweep_twice(action *state, action *work, action *first, uint32_t from, uint32_t to,
                        action *second, const struct way *way)
{
    for (uint32_t delay = from; delay <= to; delay += SHORTEST_WINDOW) {
        struct intrusion plan[] = {{SYSTICK, delay, first}, {way->source, 0, second}, {0}};
        sweep(state, work, way->in_handler, plan, 1);
    }
}

static void nothing(void)
{
}

/* The hooks, which otherwise run only in handlers. */
static void call_hooks(void)
{
    count_attempts(3);
    tw_irq_enter();
    tw_irq_exit();
    tw_thread_switch(running_thread);
}

static void record_thrice(void)
{
    for (int i = 0; i < 3; i++) {
        record_two_words();
    }
}

static void other_thread_records(void)
{
    start_other_thread(record_two_words);
}

static void other_thread_laps(void)
{
    start_other_thread(lap_the_ring);
}

static void other_thread_gives_up(void)
{
    start_other_thread(give_up_waiting);
}

static void with_young_frame(void)
{
    with_room();
    record_zone();
}

static void with_room_noted(void)
{
    with_room();
    note_head();
}

/* The delays at which an interrupt finds record_two_words() between reserving and committing. */
static uint32_t hole_first, hole_last;
static bool hole_seen;

static void look_for_hole(void)
{
    hole_seen = first_record_unfinished();
}

static void find_hole(void)
{
    struct intrusion plan[] = {{SYSTICK, 0, look_for_hole}, {0}};
    for (with_room_noted(); run_under(record_two_words, false, plan) == 1; with_room_noted(), plan->delay++) {
        if (hole_seen) {
            hole_first = hole_first == 0 ? plan->delay : hole_first;
            hole_last = plan->delay;
        }
    }
}

static void with_pinned_block_written(void)
{
    with_room();
    run_under(record_two_words, false, (struct intrusion[]){{SYSTICK, hole_first, give_up_waiting}, {0}});
}

/* An interrupt that records, on every instruction of recording, in every state of the lane. */
static void record_path(void)
{
    for (uint32_t s = 0; s < COUNT(record_states); s++) {
        for (uint32_t r = 0; r < COUNT(records); r++) {
            sweep_every_way(record_states[s], records[r], record_two_words);
        }
    }
    sweep_every_way(with_room, record_texts, record_two_words);
    sweep_every_way(with_room, rename_thread, beat);
    sweep(with_room, call_hooks, false, (struct intrusion[]){{TIMER, 0, record_two_words}, {0}}, 0);
    sweep_every_way(with_room, beat, rename_thread);
    sweep_every_way(with_room, beat, beat);
    sweep_every_way(with_lane_full, beat, record_two_words);
    sweep_every_way(with_room, switch_threads, record_two_words);
    for (uint32_t r = 0; r < COUNT(records); r++) {
        sweep_every_way(with_room, records[r], drain_all);
    }
    sweep_every_way(with_no_room, record_three_words, drain_all);
    sweep_every_way(with_last_block_spent, record_two_words, record_zone);
}

/* A second interrupt on every instruction of the retries that a first has forced. */
static void retries(void)
{
    for (const struct way *way = ways; way < ways + COUNT(ways); way++) {
        for (uint32_t r = 0; r < COUNT(records); r++) {
            sweep_twice(with_room, records[r], nothing, hole_first - 20, hole_first + 16, record_one_word,
                        way);
        }
    }

    /* The general path is longer, and any intruder between its look at the head and its swap will do. */
    for (uint32_t delay = hole_first; delay < hole_first + 240; delay += 30) {
        sweep_twice(with_no_room, record_two_words, nothing, delay, delay, record_one_word, ways);
    }
}

static void drain_path(void)
{
    sweep_every_way(with_records_waiting, drain_all, record_two_words);
    sweep_every_way(with_room, drain_once, record_two_words);
    sweep_every_way(with_young_frame, drain_once, record_two_words);
    sweep_every_way(with_slow_transport, drain_all, drain_once);
    sweep_every_way(with_lane_full, drain_all, record_two_words);
    sweep_every_way(with_pinned_block_written, drain_once, record_two_words);
}

/* A writer stops on every instruction while the ring laps: under a handler, and under another thread. */
static void suspended_writers(void)
{
    const struct intrusion lap = {SYSTICK, 0, lap_the_ring}, lap_in_thread = {SYSTICK, 0, other_thread_laps};
    for (uint32_t s = 0; s < COUNT(record_states); s++) {
        for (uint32_t r = 0; r < COUNT(records); r++) {
            sweep(record_states[s], records[r], false, (struct intrusion[]){lap, {0}}, 0);
        }
        sweep(record_states[s], record_two_words, false, (struct intrusion[]){lap_in_thread, {0}}, 0);
    }
    sweep(with_room, record_thrice, false, (struct intrusion[]){{TIMER, 0, run_out_of_blocks}, {0}}, 0);
    sweep(with_room, other_thread_records, false, (struct intrusion[]){{TIMER, 0, run_out_of_blocks}, {0}},
          0);
}

/* The suspended writer wakes, or another records, on every instruction of the drain that gives up on it. */
static void waking_writers(void)
{
    action *const writer = record_two_words;
    sweep_twice(with_room, writer, other_thread_gives_up, hole_first, hole_first, switch_threads, &ways[0]);
    sweep_twice(with_room, writer, other_thread_gives_up, hole_last, hole_last, switch_threads, &ways[0]);
    for (const struct way *way = ways; way < ways + COUNT(ways); way += 2) {
        sweep_twice(with_room, writer, give_up_waiting, hole_first, hole_first, record_one_word, way);
        sweep_twice(with_room, writer, give_up_waiting, hole_last, hole_last, record_one_word, way);
        sweep_twice(with_room, writer, run_out_of_blocks, hole_first, hole_first, record_one_word, way);
    }
}

/* Stopping and starting on every instruction of a writer and of the drain, and the other way round. */
static void stops(void)
{
    for (uint32_t s = 0; s < COUNT(record_states); s++) {
        sweep_every_way(record_states[s], record_two_words, record_while_stopped);
        sweep_every_way(record_states[s], stop_and_start, record_two_words);
    }
    sweep_every_way(with_room, stop_and_start, record_while_stopped);
    sweep_every_way(with_young_frame, stop_and_start, drain_all);
    sweep_every_way(with_young_frame, drain_all, record_while_stopped);
}

/* Events are not counted here, as a handler may be recorded at one end only. */
static void starts_against_stops(void)
{
    sweep(with_lanes_alike, stop_recording, false, (struct intrusion[]){{TIMER, 0, start_recording}, {0}}, 0);
    sweep(with_lanes_alike, stop_and_start, false, (struct intrusion[]){{TIMER, 0, stop_recording}, {0}}, 0);
    with_lanes_alike();
}

/* A short choice from the parts above, of what a port's atomic steps must withstand. */
static void atomic_steps(void)
{
    sweep_every_way(with_room, record_zone, record_two_words);
    sweep_every_way(with_no_room, record_two_words, record_two_words);
    sweep_every_way(with_lane_full, record_two_words, record_two_words);
    sweep(with_exact_room, record_two_words, false, (struct intrusion[]){{SYSTICK, 0, lap_the_ring}, {0}}, 0);
    sweep(with_room, record_two_words, false, (struct intrusion[]){{SYSTICK, 0, other_thread_laps}, {0}}, 0);
}

/* What no sweep thought of: three intrusions at once, chosen by a seeded generator. */
static void at_random(void)
{
    static action *const states[] = {
        with_room,    with_exact_room, with_no_room,         with_last_block_spent,
        after_a_drop, with_lane_full,  with_records_waiting, with_slow_transport};
    static action *const actions[] = {
        record_zone,
        record_one_word,
        record_two_words,
        record_three_words,
        drain_once,
        drain_all,
        beat,
        overflow,
        give_up_waiting,
        rename_thread,
        switch_threads,
        other_thread_gives_up,
    };
    static const uint32_t spans[] = {40, 150, 1500};
    for (uint32_t i = 0; i < RANDOM_TRIALS; i++, trials++) {
        struct intrusion plan[4] = {0};
        for (uint32_t k = 0; k < 3; k++) {
            plan[k] =
                (struct intrusion){(enum source)random_below(3), random_below(ANY(spans)), ANY(actions)};
        }
        ANY(states)();
        run_under(ANY(actions), random_below(4) == 0, plan);
    }
}

int main(void)
{
    static action *const parts[] = {record_path, retries, drain_path,   suspended_writers,   waking_writers,
                                    at_random,   stops,   atomic_steps, starts_against_stops};
    intruders_start();
    sweep_every_way(nothing, record_two_words, record_two_words); /* before tw_init(), all are dropped */
    workload_start();
    find_hole();
    for (uint32_t i = 0; i < COUNT(parts); i++) {
        if ((chosen_parts >> i & 1) != 0) {
            parts[i]();
        }
    }
    workload_finish();
    report_landings();
    board_print("trials", trials);
    return 0;
}
