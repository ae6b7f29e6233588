/* A UART by Zephyr's interrupt-driven API, as CDC ACM needs. Each interrupt is itself traced, so it must take
 * many more bytes than its own events have. */
#include <tracewire/dma.h>

#include "uart.h"

static void start(void *context, const uint8_t *bytes, size_t size);

static uint8_t sending[CONFIG_TRACEWIRE_TRANSPORT_BUFFER_SIZE];
static struct tw_dma dma = {.start = start, .buffer = sending, .size = sizeof sending};

/* Of the transfer under way. */
static const uint8_t *volatile next;
static volatile size_t left;

static void start(void *context, const uint8_t *bytes, size_t size)
{
    ARG_UNUSED(context);
    next = bytes;
    left = size;
    uart_irq_tx_enable(uart);
}

static void on_interrupt(const struct device *device, void *context)
{
    ARG_UNUSED(context);
    uart_irq_update(device);
    for (uint8_t byte; uart_irq_rx_ready(device) > 0 && uart_fifo_read(device, &byte, 1) == 1;) {
        tw_inbox_put(&dma.inbox, byte);
    }
    if (left == 0 || uart_irq_tx_ready(device) <= 0) {
        return;
    }
    int taken = uart_fifo_fill(device, next, (int)left);
    if (taken > 0) {
        next += taken;
        left -= (size_t)taken;
    }
    if (left == 0) {
        uart_irq_tx_disable(device);
        tw_dma_done(&dma);
    }
}

static bool is_up(void)
{
    static bool has_callback;
    if (!has_callback && device_is_ready(uart)) {
        has_callback = uart_irq_callback_user_data_set(uart, on_interrupt, NULL) == 0;
        uart_irq_rx_enable(uart);
    }
    return has_callback;
}

/* Until a program opens the port, events wait in the recorder's buffer, where their loss is counted. */
static size_t write_bytes(void *context, const uint8_t *bytes, size_t size)
{
    uint32_t is_open = 1; /* unless the driver knows better */
    if (!is_up() || (uart_line_ctrl_get(uart, UART_LINE_CTRL_DTR, &is_open) == 0 && is_open == 0)) {
        return 0;
    }
    return tw_dma_write(context, bytes, size);
}

void tw__zephyr_transport(struct tw_setup *setup)
{
    setup->write = write_bytes;
    setup->context = &dma;
    TW__SET_READ(setup, tw_dma_read);
}
