/* Runs for ever, with variables of which a host may watch some. */
#include <tracewire/watch.h>

#include "board.h"

#define UART_STATE_RX_FULL 2u
#define UART_CONTROL_TX_RX 3u

static volatile struct {
    struct {
        uint8_t mode;
        int16_t current;
    } phases[2][3];
    union {
        float gain;
    };
    int64_t position;
    unsigned flag : 1;
    struct __attribute__((packed)) {
        uint8_t first;
        uint32_t odd;
    } wire;
    uint16_t turn;
    uint32_t last;
} motor = {.phases[1][2].current = -1234, .gain = 0.5F, .position = -5000000000};

static volatile uint32_t secret = 42;
static int8_t trim = -7;
static double ratio = 1.25;

static size_t receive(void *context, uint8_t *bytes, size_t size)
{
    const struct tw_uart *uart = context;
    if (size == 0 || (*uart->status & UART_STATE_RX_FULL) == 0) {
        return 0;
    }
    *bytes = (uint8_t)*uart->data;
    return 1;
}

void systick_handler(void)
{
}

int main(void)
{
    board_uart.data[2] = UART_CONTROL_TX_RX;
    BOARD_REGISTER(0xe000e014) = BOARD_CLOCK_HZ / 200;
    BOARD_REGISTER(0xe000e010) = 7;
    tw_init(&(struct tw_setup){
        .clock_hz = BOARD_CLOCK_HZ, .write = tw_uart_write, .context = &board_uart, .read = receive});
    tw_watch_allow(&motor, (uintptr_t)&motor.last - (uintptr_t)&motor + 3);
    TW_WATCH("trim", trim);
    TW_WATCH("ratio", ratio);
    for (;; motor.turn++) {
        (void)secret;
        tw_watch_poll();
        tw_drain();
        __asm__ volatile("wfi");
    }
}
