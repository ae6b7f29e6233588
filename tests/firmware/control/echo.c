/* Marks a flow for each byte on UART 1, and sends the byte back. It understates its clock by a twentieth. */
#include <tracewire/control.h>
#include <tracewire/marks.h>

#include "board.h"

#define UART1(word) BOARD_REGISTER(0x40005000 + 4 * (word))
#define UART_STATE_RX_FULL 2u
#define UART_CONTROL_TX_RX 3u

static size_t receive(void *context, uint8_t *bytes, size_t size)
{
    (void)context;
    size_t count = size > 0 && (*board_uart.status & UART_STATE_RX_FULL) != 0;
    if (count > 0) {
        *bytes = (uint8_t)*board_uart.data;
    }
    return count;
}

void systick_handler(void)
{
}

int main(void)
{
    board_uart.data[2] = UART1(2) = UART_CONTROL_TX_RX;
    BOARD_REGISTER(0xe000e014) = BOARD_CLOCK_HZ / 1000;
    BOARD_REGISTER(0xe000e010) = 7;
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ / 21 * 20,
                               .write = tw_uart_write,
                               .context = &board_uart,
                               .read = receive});
    for (;;) {
        if ((UART1(1) & UART_STATE_RX_FULL) != 0) {
            uint32_t byte = UART1(0);
            TW_FLOW_STEP("ping", byte);
            UART1(0) = byte;
        }
        tw_drain();
        __asm__ volatile("wfi");
    }
}
