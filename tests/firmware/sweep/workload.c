/* What is recorded. Each context numbers its logs, and every word of a log follows from its first, so the
 * test can tell a missing, moved or altered one. */
#include <inttypes.h>
#include <tracewire/control.h>

#include "../../../recorder/src/lane.h"
#include "../file_transport.h"
#include "sweep.h"

#define CONTEXT_SHIFT 26
#define CONTEXTS 32
#define BLOCKS (TW_BUFFER_SIZE / TW_LANES / TW_BLOCK_SIZE)
#define SMALLEST_RECORD 8
#define LARGE_RECORD 72

volatile uint32_t head_at_intrusion;

static uint32_t attempts[CONTEXTS], numbers[CONTEXTS];
static size_t transport_limit = SIZE_MAX;

/* The exception's number, or the thread's. No exception has number 0 or 1 once the program runs. */
static uint32_t context(void)
{
    uint32_t exception = running_handler();
    return exception != 0 ? exception : running_thread;
}

void count_attempts(uint32_t events)
{
#if TW_CONTROL
    if ((lane_head() & TW__CLOSED_BITS) == TW__STOPPED) {
        return;
    }
#endif
    attempts[context()] += events;
}

static uint32_t next_number(void)
{
    uint32_t who = context();
    count_attempts(1);
    return who << CONTEXT_SHIFT | numbers[who]++;
}

uint32_t sweep_clock(void);
uint32_t sweep_clock(void)
{
    return board_now();
}

uint32_t lane_head(void)
{
    return tw__head_address(tw__lane_now()->head);
}

/* ---- Actions ---- */

void record_zone(void)
{
    count_attempts(2);
    TW_ZONE("zone");
}

void record_one_word(void)
{
    TW_LOG_INFO("%" PRIu32, next_number());
}

void record_two_words(void)
{
    uint32_t number = next_number();
    TW_LOG_INFO("%" PRIu32 " %" PRIu32, number, ~number);
}

void record_three_words(void)
{
    uint32_t number = next_number();
    TW_LOG_INFO("%" PRIu32 " %llu", number, (unsigned long long)~number << 32 | number * 3);
}

void record_texts(void)
{
    static const char *volatile none;
    TW_LOG_INFO("%" PRIu32 " %s %s %s", next_number(), "short", "a text that is too long to be kept whole",
                none);
}

/* Much of the buffer for little of the stream. */
static void record_large(void)
{
    count_attempts(1);
    TW_LOG_TRACE("%llu%llu%llu%llu%llu%llu%llu%llu", 0ull, 0ull, 0ull, 0ull, 0ull, 0ull, 0ull, 0ull);
}

void rename_thread(void)
{
    tw_thread_name(7, NULL);
    tw_thread_name(7, "never runs");
}

void drain_once(void)
{
    tw_drain();
}

/* Bounded, as it never ends while it has interrupted a writer. */
void drain_all(void)
{
    for (int i = 0; i < 2 * BLOCKS && tw_flush(); i++) {
    }
}

void beat(void)
{
    tw__lane_now()->last_heartbeat -= BOARD_CLOCK_HZ;
    tw_tick();
}

void stop_and_start(void)
{
#if TW_CONTROL
    tw_stop();
    tw_start();
#endif
}

void stop_recording(void)
{
#if TW_CONTROL
    tw_stop();
#endif
}

void start_recording(void)
{
#if TW_CONTROL
    tw_start();
#endif
}

void record_while_stopped(void)
{
#if TW_CONTROL
    tw_stop();
    record_two_words();
    tw_start();
#endif
}

static uint32_t room(void)
{
    return lane_head() & TW__OFFSET_MASK;
}

/* Record until this much of a block is left, or until a drop. */
static void fill_to(uint32_t wanted)
{
    uint32_t lost = tw__lane_now()->context.lost;
    while (room() != wanted && tw__lane_now()->context.lost == lost) {
        uint32_t excess = room() - wanted;
        if (excess >= LARGE_RECORD + SMALLEST_RECORD) {
            record_large();
        } else if (excess % SMALLEST_RECORD == 4 && excess > 4) {
            record_one_word();
        } else if (excess > SMALLEST_RECORD) {
            record_zone();
        } else {
            count_attempts(1);
            TW_FRAME_MARK("filler");
        }
    }
}

static void fill_block(void)
{
    record_two_words();
    fill_to(0);
}

/* Go round at least once. If that is possible, end so that the handler's exit puts the head back exactly
 * where the interrupted writer last saw it. */
void lap_the_ring(void)
{
    uint32_t target = head_at_intrusion + SMALLEST_RECORD;
    for (int i = 0; i < 3 * BLOCKS && (i < BLOCKS || lane_head() != target); i++) {
        fill_block();
        drain_all();
        if (i >= BLOCKS - 1 && target % 4 == 0 && target % TW_BLOCK_SIZE < TW_BLOCK_SIZE - 40) {
            fill_to(target % TW_BLOCK_SIZE);
        }
    }
}

void overflow(void)
{
    for (uint32_t lost = tw__lane_now()->context.lost; tw__lane_now()->context.lost == lost;) {
        record_large();
    }
    record_one_word();
}

/* Have the drain wait for an unfinished record, give up on it, and pin its block. */
void give_up_waiting(void)
{
    tw_drain();
    beat();
    beat();
    tw_drain();
    record_one_word();
    fill_to(0);
    record_one_word();
    drain_all();
}

static void reach_last_block(void)
{
    while (*tw__link_of(tw__block_of(lane_head())) != 0) {
        record_large();
    }
}

/* Have it give up at once, with no heartbeat or drop to restate the context. */
void run_out_of_blocks(void)
{
    reach_last_block();
    drain_all();
}

static uint32_t head_at_start;

void note_head(void)
{
    head_at_start = lane_head();
}

bool first_record_unfinished(void)
{
    return head_at_intrusion != head_at_start && ((volatile uint32_t *)head_at_start)[-2] == 0;
}

/* ---- States ---- */

static void empty(void)
{
    transport_limit = SIZE_MAX;
    for (uint32_t turns = 0; tw_flush(); turns++) {
        if (turns == 100) {
            board_print("the_drain_is_stuck", 1);
            board_exit(1);
        }
    }
    TW__EACH_LANE(state) {
        state->last_heartbeat = board_now(); /* none is due, so each trial runs the same instructions */
    }
}

void with_room(void)
{
    empty();
    if (room() < 128) {
        fill_to(0);
        record_zone();
    }
}

void with_lanes_alike(void)
{
#if TW_CONTROL
    TW__EACH_LANE(state) {
        if (((tw__head_address(state->head) & TW__CLOSED_BITS) == TW__STOPPED) == tw_is_recording()) {
            board_print("the_lanes_differ", 1);
            board_exit(1);
        }
    }
#endif
    start_recording();
    with_room();
}

void with_exact_room(void)
{
    empty();
    fill_to(16);
}

void with_no_room(void)
{
    empty();
    fill_to(0);
}

void with_some_room(void)
{
    empty();
    fill_to(4);
}

void with_last_block_spent(void)
{
    empty();
    reach_last_block();
    fill_to(12);
}

void with_lane_full(void)
{
    empty();
    overflow();
}

void after_a_drop(void)
{
    with_lane_full();
    tw_drain();
    tw_drain();
}

/* One of every kind, on both sides of a block's padded end. */
void with_records_waiting(void)
{
    with_some_room();
    empty();
    record_zone();
    start_other_thread(record_two_words);
    record_texts();
    record_far_sites();
    rename_thread();
    board_work_us(700); /* a delta of three bytes */
    record_zone();
    record_one_word();
    beat();
    record_zone();
}

void with_slow_transport(void)
{
    with_room();
    record_zone();
    transport_limit = 20;
}

/* ---- The beginning and the end ---- */

static size_t write_some(void *stream, const uint8_t *bytes, size_t size)
{
    return write_stream(stream, bytes, size < transport_limit ? size : transport_limit);
}

void workload_start(void)
{
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = write_some, .context = open_stream()});
    tw_thread_name(0, "main");
}

void workload_finish(void)
{
    empty();
    tw_thread_name(1, "other");
    empty();
    uint32_t total = 0, chained = 0;
    for (uint32_t who = 0; who < CONTEXTS; who++) {
        total += attempts[who];
        board_print("numbered", numbers[who]);
    }
    TW__EACH_LANE(state) {
        uint32_t link = (uint32_t)tw__link_of(tw__block_of(tw__head_address(state->head)));
        for (; link != 0 && chained <= TW_LANES * BLOCKS; link = *(uint32_t *)link) {
            chained++;
        }
    }
    board_print("attempted", total);
    board_print("leaked_blocks", TW_LANES * BLOCKS - chained);
}
