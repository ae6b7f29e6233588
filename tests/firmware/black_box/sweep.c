/* Puts interrupts on every instruction of overwriting, with the intruders of tests/firmware/sweep, and dumps
 * the box after each trial or in the middle of it. tests/e2e/test_black_box_sweep.py decodes every dump. */
#include "../sweep/sweep.h"
#include "../random.h"

#include "dump.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CONTEXT_SHIFT 26
#define BLOCKS ((TW_BUFFER_SIZE - TW__HEADER_BYTES) / TW_BLOCK_SIZE)
#define LOG_BYTES 16
#define RANDOM_TRIALS 700

volatile uint32_t head_at_intrusion;

uint32_t lane_head(void)
{
    return tw__head_address(tw__lanes[0].head);
}

void count_attempts(uint32_t events)
{
    (void)events;
}

/* ---- Work ---- */

static uint32_t numbers[1 << (32 - CONTEXT_SHIFT)];

static void log_once(void)
{
    uint32_t who = running_handler() != 0 ? running_handler() : running_thread;
    unsigned word = who << CONTEXT_SHIFT | ++numbers[who];
    TW_LOG_INFO("%u %u", word, ~word);
}

static void zone(void)
{
    TW_ZONE("zone");
}

static uint32_t room(void)
{
    return lane_head() & TW__OFFSET_MASK;
}

/* Zones fill most of a block, which keeps the dumps' text short. */
static void fill_block(void)
{
    log_once();
    while (room() >= 4 * LOG_BYTES) {
        zone();
    }
    while (room() >= LOG_BYTES) {
        log_once();
    }
}

static void lap(void)
{
    for (uint32_t i = 0; i <= BLOCKS; i++) {
        fill_block();
    }
}

/* Come round to the very head that the interrupted code has read. Two turns of the ring make up for blocks
 * that it has claimed or pinned. */
static void lap_to_the_same_head(void)
{
    uint32_t goal = head_at_intrusion + 8; /* the handler's exit takes the rest */
    lap();
    for (uint32_t i = 0; i < 2 * BLOCKS * TW_BLOCK_SIZE / 8 && lane_head() != goal; i++) {
        uint32_t above = lane_head() - goal;
        if (above < TW_BLOCK_SIZE && above % 8 != 0) {
            TW_COUNTER("odd", 1);
        } else {
            TW_FRAME_MARK("filler");
        }
    }
}

static void other_thread_laps(void)
{
    start_other_thread(lap);
}

static unsigned jumps;

static void next_quarter(void)
{
    jumps++;
    BOARD_REGISTER(BOARD_COUNTER) += 1u << TW__QUARTER_SHIFT;
}

/* ---- States ---- */

/* Nor a spare block, which would make the work shorter from one trial to the next. */
void with_no_room(void)
{
    do {
        fill_block();
    } while (tw__rings[0].spare != 0);
}

/* Every block alike and full to its last word, so that each trial takes the same instructions. */
static void with_even_blocks(void)
{
    with_no_room();
    for (uint32_t i = 0; i < 2 * BLOCKS; i++) {
        fill_block();
        if (room() >= 8) {
            TW_FRAME_MARK("filler");
        }
    }
}

void with_room(void)
{
    fill_block();
    log_once();
}

/* The oldest block holds plain zones alone. */
static void with_no_room_after_zones(void)
{
    with_no_room();
    while (room() >= 8) {
        TW_FRAME_MARK("filler");
    }
    for (uint32_t i = 0; i < (TW_BLOCK_SIZE - sizeof(struct tw_box_opening)) / 8; i++) {
        TW_FRAME_MARK("filler");
    }
    for (uint32_t i = 1; i < BLOCKS; i++) {
        fill_block();
    }
}

static void with_a_quarter_due(void)
{
    with_room();
    next_quarter();
}

/* The newest record is the count already. */
static void with_another_quarter_due(void)
{
    with_a_quarter_due();
    tw_tick();
    next_quarter();
}

static void log_jumps(void)
{
    TW_LOG_INFO("end %u", jumps);
}

/* The newest record is where a count is in the block before. */
static void with_a_log_like_a_count(void)
{
    with_a_quarter_due();
    tw_tick();
    with_room();
    log_jumps();
    next_quarter();
}

/* The delay at which an interrupt finds log_once() zeroing a block. */
static uint32_t while_erasing;

static void with_a_spare(void)
{
    with_even_blocks();
    run_under(log_once, false, (struct intrusion[]){{SYSTICK, while_erasing, log_once}, {0}});
    fill_block();
}

static void find_erasing(void)
{
    for (; tw__rings[0].spare == 0; while_erasing += 20) {
        with_even_blocks();
        run_under(log_once, false, (struct intrusion[]){{SYSTICK, while_erasing, log_once}, {0}});
    }
}

/* Take the commit from the first record of every other block, as if its writer were suspended; or give it
 * back. */
static void hold_blocks(bool holds)
{
    static uint32_t times[BLOCKS];
    for (uint32_t i = 0; i < BLOCKS; i++) {
        uint32_t block = tw__rings[0].first + i * TW_BLOCK_SIZE;
        volatile uint32_t *time = (volatile uint32_t *)tw__opening_of(block) - 2;
        uint32_t kept = holds && block != (lane_head() & ~TW__OFFSET_MASK) ? *time : 0;
        if (kept != 0 || times[i] != 0) {
            *time = times[i];
        }
        times[i] = kept;
    }
}

static void with_every_block_held(void)
{
    lap();
    hold_blocks(true);
}

static void start(void)
{
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ});
    fill_block();
}

/* What a reset does. */
static void with_free_blocks(void)
{
    tw__lanes[0].head = tw__box_has_fired = tw__rings[0].spare = 0;
    tw__box_events_left = TW_UNTIL_FULL;
    tw__box = NULL;
    start();
}

static void with_a_new_box(void)
{
    with_free_blocks();
    lap();
}

static void with_a_box_nearly_full(void)
{
    with_a_new_box();
    TW_TRIGGER("full", TW_UNTIL_FULL);
    for (uint32_t i = 0; i < 4 * BLOCKS * TW_BLOCK_SIZE / LOG_BYTES; i++) {
        uint32_t at = tw__head_address(tw__rings[0].head);
        if ((at & TW__OFFSET_MASK) < LOG_BYTES && tw__tag_at(at) == tw__rings[0].kept + 2 * (BLOCKS - 1)) {
            return;
        }
        log_once();
    }
}

/* ---- Trials ---- */

static uint32_t fewest_blocks = BLOCKS;

/* Those of the lane's newest tags. */
static uint32_t blocks_in_use(uint32_t newest)
{
    uint32_t count = 0;
    for (uint32_t block = tw__rings[0].first; block <= tw__rings[0].last; block += TW_BLOCK_SIZE) {
        uint32_t tag = tw__opening_of(block)->tag;
        count += tag % 2 == 1 && tw__tag_at(lane_head()) - tag < 2 * newest;
    }
    return count;
}

static void conclude(void)
{
    log_once();
    log_jumps();
    dump();
    uint32_t blocks = blocks_in_use(BLOCKS + 1);
    fewest_blocks = blocks < fewest_blocks ? blocks : fewest_blocks;
}

static void dump_and_log(void)
{
    log_once();
    dump();
}

/* A debugger that has read the start of the box, and reads the rest after the target has gone on. */
static uint32_t read_so_far, early[TW_BUFFER_SIZE / 4];

static void begin_reading(void)
{
    for (uint32_t i = 0; i < read_so_far / 4; i++) {
        early[i] = ((volatile uint32_t *)tw__box)[i];
    }
}

static void end_reading(void)
{
    dump_bytes(early, read_so_far);
    dump_bytes((volatile uint8_t *)tw__box + read_so_far, TW_BUFFER_SIZE - read_so_far);
}

static void sweep_from(action *state, action *work, bool in_handler, struct intrusion *plan, uint32_t index,
                       action *after)
{
    for (plan[index].delay = 0;; plan[index].delay++) {
        state();
        uint32_t landed = run_under(work, in_handler, plan);
        after();
        if (landed <= index) {
            return;
        }
    }
}

static void sweep(action *state, action *work, enum source source, bool in_handler, action *act,
                  action *after)
{
    sweep_from(state, work, in_handler, (struct intrusion[]){{source, 0, act}, {0}}, 0, after);
}

static void nothing(void)
{
}

static void release_and_conclude(void)
{
    hold_blocks(false);
    conclude();
}

static void contests(void)
{
    find_erasing();
    sweep(with_even_blocks, log_once, TIMER, false, log_once, conclude);
    sweep(with_a_spare, log_once, TIMER, false, log_once, conclude);
    sweep_from(with_even_blocks, log_once, false,
               (struct intrusion[]){{SYSTICK, while_erasing, log_once}, {TIMER, 0, log_once}, {0}}, 1,
               conclude);
}

static void drops(void)
{
    sweep(with_every_block_held, log_once, TIMER, false, log_once, release_and_conclude);
    sweep(with_free_blocks, log_once, TIMER, false, log_once, conclude);
}

static void trigger_and_log(void)
{
    TW_TRIGGER("count", 4);
    for (int i = 0; i < 5; i++) {
        log_once();
    }
}

static void go_on_and_dump(void)
{
    for (int i = 0; i < 8; i++) {
        log_once();
    }
    dump();
}

static void triggers(void)
{
    sweep(with_a_new_box, trigger_and_log, TIMER, false, log_once, go_on_and_dump);
    sweep(with_a_box_nearly_full, log_once, TIMER, false, log_once, go_on_and_dump);
    with_a_new_box();
}

static void interrupts(void)
{
    sweep(with_no_room, log_once, TIMER, false, log_once, conclude);
    sweep(with_no_room_after_zones, log_once, NMI, true, log_once, conclude);
}

static void suspended_writers(void)
{
    sweep(with_room, log_once, TIMER, false, lap, conclude);
    sweep(with_no_room, log_once, SYSTICK, false, other_thread_laps, conclude);
}

static void same_head(void)
{
    sweep(with_no_room, log_once, TIMER, false, lap_to_the_same_head, conclude);
}

static void halts(void)
{
    sweep(with_no_room, log_once, NMI, false, dump_and_log, nothing);
}

static void running_reads(void)
{
    static action *const meanwhile[] = {log_once, fill_block, lap};
    for (uint32_t i = 0; i < COUNT(meanwhile); i++) {
        for (read_so_far = 0; read_so_far < TW_BUFFER_SIZE; read_so_far += 4) {
            /* Have the head in the block where the reader pauses, or just before it, and near that word. */
            uint32_t pause = (uint32_t)tw__box + read_so_far;
            for (uint32_t turn = 0; turn < BLOCKS * TW_BLOCK_SIZE / 8 && lane_head() - pause >= LOG_BYTES;
                 turn++) {
                (turn % 8 == 0 ? log_once : zone)();
            }
            if (i > 0 && read_so_far % 8 == 0) {
                fill_block();
            }
            begin_reading();
            meanwhile[i]();
            end_reading();
        }
    }
}

static void log_after_a_quarter(void)
{
    log_once();
    next_quarter();
    tw_tick();
    lap_to_the_same_head();
}

static void ticks(void)
{
    sweep(with_a_quarter_due, tw_tick, TIMER, false, log_once, conclude);
    sweep(with_another_quarter_due, tw_tick, TIMER, false, log_once, conclude);
    sweep(with_another_quarter_due, tw_tick, TIMER, false, log_after_a_quarter, conclude);
    sweep(with_a_log_like_a_count, tw_tick, TIMER, false, log_once, conclude);
}

/* Four writers at once can hold every block, so that events are dropped. */
static void at_random(void)
{
    static action *const states[] = {with_room, with_no_room, with_no_room, with_no_room_after_zones};
    static action *const actions[] = {log_once, log_once,       log_once,         fill_block,
                                      lap,      switch_threads, other_thread_laps};
    static const uint32_t spans[] = {60, 400, 700};
    for (uint32_t i = 0; i < RANDOM_TRIALS; i++) {
        struct intrusion plan[4] = {0};
        for (uint32_t k = 0; k < 3; k++) {
            plan[k] = (struct intrusion){(enum source)(i % 2 ? k : random_below(3)), random_below(ANY(spans)),
                                         ANY(actions)};
        }
        ANY(states)();
        run_under(ANY(actions), random_below(4) == 0, plan);
        conclude();
    }
}

int main(void)
{
    static action *const parts[] = {interrupts, suspended_writers, same_head, halts, running_reads,
                                    ticks,      at_random,         contests,  drops, triggers};
    intruders_start();
    sweep(nothing, tw_tick, TIMER, false, nothing, nothing); /* before there is a box */
    tw_thread_name(0, "main");
    tw_thread_name(1, "other");
    start();
    lap();
    parts[CHOICE]();
    lap();
    lap();
    board_print("leaked_blocks", BLOCKS - blocks_in_use(BLOCKS));
    board_print("most_unused_blocks", BLOCKS - fewest_blocks);
    report_landings();
    return 0;
}
