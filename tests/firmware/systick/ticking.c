/* A program with every option at its default, whose tick interrupts a thread that does nothing but record. */
#include "../file_transport.h"
#include "timer.h"

#define CLOCK_HZ 16000000
#define PERIOD 1600
#define TICKS 2000

static volatile uint32_t ticks;

void systick_handler(void)
{
    TW_IRQ();
    if (++ticks == TICKS) {
        SYSTICK_CONTROL = 5;
    }
    TW_LOG_INFO("%u", (unsigned)ticks);
}

int main(void)
{
    tw_init(&(struct tw_setup){.clock_hz = CLOCK_HZ, .write = write_stream, .context = open_stream()});
    start_ticking(PERIOD);
    uint32_t zones = 0;
    for (; ticks < TICKS; zones++) {
        TW_ZONE("turn");
        if (zones % 4 == 0) {
            tw_drain();
        }
    }
    while (tw_flush()) {
    }
    board_print("zones", zones);
    return 0;
}
