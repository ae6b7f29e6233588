/* Any UART. The control thread spins while the bytes go, in time that no other thread wants. */
#include "uart.h"

static size_t write_bytes(void *context, const uint8_t *bytes, size_t size)
{
    ARG_UNUSED(context);
    if (!device_is_ready(uart)) {
        return 0;
    }
    for (size_t i = 0; i < size; i++) {
        uart_poll_out(uart, bytes[i]);
    }
    return size;
}

static size_t read_bytes(void *context, uint8_t *bytes, size_t size)
{
    ARG_UNUSED(context);
    size_t got = 0;
    while (got < size && device_is_ready(uart) && uart_poll_in(uart, &bytes[got]) == 0) {
        got++;
    }
    return got;
}

void tw__zephyr_transport(struct tw_setup *setup)
{
    setup->write = write_bytes;
    TW__SET_READ(setup, read_bytes);
}
