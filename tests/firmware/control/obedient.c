/* Runs for ever under a host's control, with a zone and logs of two categories in every turn. */
#include <tracewire/control.h>

#include "board.h"

#define UART_STATE_RX_FULL 2u
#define UART_CONTROL_TX_RX 3u

static size_t receive(void *context, uint8_t *bytes, size_t size)
{
    const struct tw_uart *uart = context;
    if (size == 0 || (*uart->status & UART_STATE_RX_FULL) == 0) {
        return 0;
    }
    *bytes = (uint8_t)*uart->data;
    return 1;
}

#undef TW_CATEGORY
#define TW_CATEGORY 1
static void motor(int turn)
{
    TW_CATEGORY_NAME(1, "motor");
    TW_ZONE("motor");
    TW_LOG_DEBUG("motor debug %d", turn);
    TW_LOG_WARN("motor warn %d", turn);
    tw_drain(); /* so commands arrive inside a zone */
}

#undef TW_CATEGORY
#define TW_CATEGORY 23
static void radio(int turn)
{
    TW_CATEGORY_NAME(23, "<b>radio");
    TW_LOG_WARN("radio warn %d", turn);
}

#undef TW_CATEGORY
#define TW_CATEGORY 0

void systick_handler(void)
{
}

int main(void)
{
    board_uart.data[2] = UART_CONTROL_TX_RX;
    BOARD_REGISTER(0xe000e014) = BOARD_CLOCK_HZ / 200;
    BOARD_REGISTER(0xe000e010) = 7;
    tw_thread_name(0, "looper");
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ,
                               .write = tw_uart_write,
                               .context = &board_uart,
                               .read = receive,
                               .start = START});
    for (int turn = 0;; turn++) {
        TW_LOG_ERROR("turn %d", turn);
        motor(turn);
        radio(turn);
        __asm__ volatile("wfi");
    }
}
