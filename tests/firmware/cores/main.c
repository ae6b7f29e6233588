/* Five threads that two harts pass between them at random moments. Logs are numbered as in the sweep.
 * With FLOOD, every thread also drains, and sometimes records more than a lane holds. Without, all is kept
 * until the end. */
#include <inttypes.h>

#include "../file_transport.h"
#include "../random.h"

#define HARTS 2
#define THREADS 5
#define TURNS 3000
#define MIGRATIONS 40
#define CONTEXT_SHIFT 26
#define TIMER_IRQ 7

static struct thread {
    struct board_frame *frame;
    uint32_t stack[1024] __attribute__((aligned(16)));
} threads[THREADS];

/* A trap runs on its thread's stack, so a hart holds the thread that it leaves until its next trap. */
static struct hart {
    uint32_t running, held, seed;
} harts[HARTS] = {{0, 2, 1}, {1, 3, 2}};
static uint32_t shared = 4;

/* Of the threads, and then of each hart's handler. */
static struct context {
    uint32_t logs, zones;
} contexts[THREADS + HARTS];

static uint32_t started, finished, stopped_harts, migrations;

static uint32_t count(uint32_t *word, uint32_t more)
{
    return __atomic_add_fetch(word, more, __ATOMIC_SEQ_CST);
}

static void log_next(uint32_t who)
{
    uint32_t number = who << CONTEXT_SHIFT | contexts[who].logs++;
    TW_LOG_INFO("%" PRIu32 " %" PRIu32, number, ~number);
}

/* Ever more slowly, so that a hart fills no buffer while the host holds the other up. */
static void arm_timer(uint32_t hart)
{
    BOARD_COMPARE(hart) = board_now() + contexts[THREADS + hart].logs + random_from(&harts[hart].seed, 1000);
}

struct board_frame *trap_handler(struct board_frame *frame)
{
    uint32_t number = board_hart();
    struct hart *hart = &harts[number];
    if (count(&finished, 0) == THREADS) {
        BOARD_COMPARE(number) = BOARD_NEVER;
        count(&stopped_harts, 1);
        return frame;
    }
    {
        TW_IRQ();
        TW_IRQ_NAME(TIMER_IRQ, "tick");
        log_next(THREADS + number);
        uint32_t next = __atomic_exchange_n(&shared, hart->held, __ATOMIC_SEQ_CST);
        threads[hart->running].frame = frame;
        hart->held = hart->running;
        hart->running = next;
        tw_thread_switch(next);
    }
    arm_timer(number);
    return threads[hart->running].frame;
}

__attribute__((noreturn)) static void report(void)
{
    while (tw_flush()) {
    }
    uint32_t attempted = 0;
    for (uint32_t who = 0; who < THREADS + HARTS; who++) {
        attempted += contexts[who].logs * (who < THREADS ? 1 : 4) + 2 * contexts[who].zones;
        board_print("numbered", contexts[who].logs);
        board_print("zones", contexts[who].zones);
    }
    board_print("attempted", attempted);
    board_print("migrations", migrations);
    board_exit(0);
}

static void take_turn(uint32_t who, uint32_t *seed)
{
    contexts[who].zones++;
    TW_ZONE("turn");
    for (uint32_t burst = FLOOD && random_from(seed, 200) == 0 ? 200 : 1; burst > 0; burst--) {
        log_next(who);
    }
    tw_tick();
    for (uint32_t i = 0; FLOOD && i < 4 && tw_drain(); i++) {
    }
}

__attribute__((noreturn)) static void work(uint32_t who)
{
    uint32_t seed = who, hart = board_hart(), moves = 0;
    for (uint32_t turn = 0; turn < TURNS || moves < MIGRATIONS; turn++) {
        if (turn < TURNS) {
            take_turn(who, &seed);
        }
        uint32_t now = board_hart();
        moves += hart != now;
        hart = now;
    }
    count(&migrations, moves);
    count(&finished, 1);
    while (count(&stopped_harts, 0) < HARTS || board_hart() != 0) {
    }
    report();
}

void second_hart(void)
{
    while (count(&started, 0) == 0) {
    }
    arm_timer(1);
    board_enable_interrupts();
    work(1);
}

int main(void)
{
    for (uint32_t who = HARTS; who < THREADS; who++) {
        struct board_frame *frame = (struct board_frame *)(void *)(threads[who].stack + 1024) - 1;
        frame->pc = (uint32_t)work;
        frame->registers[9] = who; /* a0 */
        threads[who].frame = frame;
    }
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = write_stream, .context = open_stream()});
    count(&started, 1);
    arm_timer(0);
    board_enable_interrupts();
    work(0);
}
