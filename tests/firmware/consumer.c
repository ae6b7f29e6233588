/* Firmware that is built against the recorder in each of the ways that docs/install.md gives. */
#include "board.h"

int main(void)
{
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = tw_uart_write, .context = &board_uart});
    for (int i = 0; i < 3; i++) {
        TW_ZONE("turn");
        TW_LOG_INFO("turn %d", i);
    }
    while (tw_flush()) {
    }
    return 0;
}
