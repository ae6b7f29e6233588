/* Firmware that puts interrupts on chosen instructions of the recorder. tests/e2e/test_lanes.py runs it with
 * an instruction lasting longer than a timer's tick, and checks what it sends. */
#ifndef SWEEP_H
#define SWEEP_H

#include "board.h"

typedef void action(void);

/* ---- intruders.c ---- */

/* In rising priority. */
enum source {
    SYSTICK,
    TIMER,
    NMI
};

struct intrusion {
    enum source source;
    uint32_t delay; /* in ticks: from the start, or from the start of the previous one's action */
    action *act;
};

void intruders_start(void);

/* Run `work`, in thread 0 or in a handler, under the intrusions of a plan that ends with an empty one.
 * Returns how many came before the work was done. */
uint32_t run_under(action *work, bool in_handler, const struct intrusion *plan);

/* Actions that switch threads, suspending the running one wherever it is. The first gives thread 1 a job. */
void start_other_thread(action *job);
void switch_threads(void);
void wait_for_other_thread(void);

extern uint32_t running_thread;

/* Its exception number, or 0 in a thread. */
uint32_t running_handler(void);

/* Print every address that an interrupt landed on. */
void report_landings(void);

/* ---- workload.c ---- */

void workload_start(void);

/* Count events that the running context is about to record without the help of the actions below. */
void count_attempts(uint32_t events);

/* The lane's head when the last intruder came. */
extern volatile uint32_t head_at_intrusion;
uint32_t lane_head(void);

/* Whether, when the last intruder came, the first record since note_head() was reserved but not committed. */
void note_head(void);
bool first_record_unfinished(void);

action record_zone, record_one_word, record_two_words, record_three_words, record_texts, record_far_sites;
action rename_thread, drain_once, drain_all, beat, overflow, give_up_waiting, run_out_of_blocks, lap_the_ring;
action stop_recording, start_recording, stop_and_start, record_while_stopped;

/* A state, which first checks that the last trial left every lane stopped or none. */
action with_lanes_alike;

/* States of the lane to start from. */
action with_room, with_exact_room, with_no_room, with_some_room, with_last_block_spent, with_lane_full,
    after_a_drop, with_records_waiting, with_slow_transport;

void workload_finish(void);

#endif
