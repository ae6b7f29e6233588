/* Every feature that needs no interrupt, for any CPU and any mix of options. It is also valid C++. */
#include <tracewire/black_box.h>
#include <tracewire/control.h>
#include <tracewire/file.h>
#include <tracewire/functions.h>
#include <tracewire/kernel.h>
#include <tracewire/lanes.h>
#include <tracewire/marks.h>
#include <tracewire/sampling.h>
#include <tracewire/watch.h>

#include "board.h"
#include "declarations.h"

#define TURNS 12
#define URGENT_THREAD 9

static uint8_t memory[TW_BUFFER_SIZE + TW_BLOCK_SIZE];
static int speed;
static struct tw_semihost semihost = {"stream.bin", 0};
static struct tw_file file = TW_SEMIHOST_FILE(&semihost);

void *allocate(size_t size)
{
    return size <= sizeof memory ? memory : NULL;
}

TW_UNTRACED uint32_t first_core(void)
{
    return 0;
}

__attribute__((noinline)) static void work(int turn)
{
    TW_ZONE_WITH_BUDGET("work", BOARD_CLOCK_HZ, 0);
    TW_STATE_VALUE("phase", turn % 2);
    TW_LOG_INFO("turn %d", turn);
    speed = turn;
    tw_watch_poll();
    tw_sample_at((uintptr_t)work);
}

static void take_a_turn(int turn)
{
    TW_INTERVAL_BEGIN("request", turn);
    work(turn);
    tw_thread_switch_in_lane(URGENT_THREAD, 1);
    TW_LOG_WARN("urgent %d", turn);
    TW_INTERVAL_END("request", turn);
    tw_thread_switch(0);
}

int main(void) __asm__("main"); /* which freestanding C++ would mangle */

TW_UNTRACED int main(void)
{
    static struct tw_setup setup;
    setup.clock_hz = BOARD_CLOCK_HZ;
    setup.write = tw_file_write;
    setup.context = &file;
#if TW_ALLOCATION == TW_SUPPLIED
    setup.buffer = memory;
    setup.buffer_size = sizeof memory;
#endif
    board_print("self_test", tw_self_test(&setup, NULL));
    board_print("started", tw_init(&setup));
    tw_thread_name(URGENT_THREAD, "urgent");
    TW_WATCH("speed", speed);

    for (int turn = 0; turn < TURNS; turn++) {
        take_a_turn(turn);
        tw_drain_turn();
#if TW_CONTROL
        if (turn == TURNS / 2) {
            tw_stop();
            take_a_turn(-1);
            tw_start();
        }
#endif
    }
#if !TW_ENABLED && !defined(__cplusplus)
    tw_self_test(&(struct tw_setup){.clock_hz = 1, .write = NULL}, NULL); /* a comma inside an argument */
#endif
    TW_TRIGGER("end", 0);
    while (tw_flush() || tw_black_box_send(&setup)) {
    }
    return !tw_file_close(&file);
}
