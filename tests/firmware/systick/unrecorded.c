/* SysTick wraps many times while nothing is recorded: in the self-test, and in a stop. */
#include <tracewire/control.h>

#include "../file_transport.h"
#include "timer.h"

#define PERIOD (BOARD_CLOCK_HZ / 1000)

static volatile uint32_t ticks;

void systick_handler(void)
{
#ifdef ONLY_TICKS
    tw_tick();
#else
    TW_IRQ();
#endif
    ticks++;
}

static void wait_ms(uint32_t milliseconds)
{
    for (uint32_t start = ticks; ticks - start < milliseconds;) {
    }
}

int main(void)
{
    const struct tw_setup setup = {
        .clock_hz = BOARD_CLOCK_HZ, .write = write_stream, .context = open_stream()};
    start_ticking(PERIOD);
    board_print("problem", tw_self_test(&setup, wait_ms));
    tw_init(&setup);
    wait_ms(1);
    TW_LOG_INFO("before");
    tw_stop();
    wait_ms(50);
    tw_start();
    TW_LOG_INFO("after");
    while (tw_flush()) {
    }
    return 0;
}
