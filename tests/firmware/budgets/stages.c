/* Three stages whose work varies with SEED. `filter` has EXTRA percent more of it. */
#include <tracewire/tracewire.h>
#include <tracewire/uart.h>

#include "board.h"

#ifndef SEED
#define SEED 1
#define EXTRA 0
#endif

static void work(unsigned us)
{
    static uint32_t state = SEED;
    state = state * 1664525 + 1013904223;
    board_work_us(us * (85 + (state >> 16) % 31) / 100);
}

#define STAGE(name, us) \
    do {                \
        TW_ZONE(name);  \
        work(us);       \
    } while (0)

int main(void)
{
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = tw_uart_write, .context = &board_uart});
    for (int i = 0; i < 400; i++) {
        STAGE("sample", 50);
        STAGE("filter", 100 + EXTRA);
        STAGE("drive", 70);
        while (tw_flush()) {
        }
    }
    return 0;
}
