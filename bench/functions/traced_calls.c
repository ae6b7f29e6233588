/* The ticks that CALLS calls of an empty function take, with and without -finstrument-functions. */
#include <tracewire/functions.h>

#include "board.h"

__attribute__((noipa)) static void traced(void)
{
}

__attribute__((noipa)) TW_UNTRACED static void untraced(void)
{
}

__attribute__((noipa)) TW_UNTRACED static void time_calls(const char *name, void (*function)(void))
{
    uint32_t start = board_now();
    for (uint32_t i = 0; i < CALLS; i++) {
        function();
    }
    board_print(name, board_now() - start);
}

int main(void)
{
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = tw_uart_write, .context = &board_uart});
    time_calls("untraced", untraced);
    time_calls("traced", traced);
    while (tw_flush()) {
    }
    return 0;
}
