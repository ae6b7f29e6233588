#include "board.h"
#include "tracer.h"

void tracer_start(void)
{
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = workload_send});
}

void tracer_tick(void)
{
    tw_tick();
}

void tracer_flush(void)
{
    while (tw_drain()) {
    }
    while (tw_flush()) {
    }
}
