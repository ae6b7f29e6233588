/* A UART by Zephyr's asynchronous API, which most drivers serve with DMA. */
#include <tracewire/dma.h>
#include <zephyr/cache.h>

#include "uart.h"

#define RECEIVE_PAUSE_US 1000 /* after which a command that does not fill its buffer is handed over */

static void start(void *context, const uint8_t *bytes, size_t size);

/* For a cache on a CPU that has no uncached region. */
static void clean(const uint8_t *bytes, size_t size)
{
    sys_cache_data_flush_range((void *)bytes, size);
}

static __nocache uint8_t sending[CONFIG_TRACEWIRE_TRANSPORT_BUFFER_SIZE], receiving[2][16];
static struct tw_dma dma = {.start = start, .clean = clean, .buffer = sending, .size = sizeof sending};
static volatile bool is_receiving;
static size_t next_buffer;

/* Bytes that the driver refuses are lost, and the host sees the gap. */
static void start(void *context, const uint8_t *bytes, size_t size)
{
    ARG_UNUSED(context);
    if (uart_tx(uart, bytes, size, SYS_FOREVER_US) != 0) {
        tw__report(TW_PROBLEM_TRANSPORT_FAILED);
        tw_dma_done(&dma);
    }
}

static void on_event(const struct device *device, struct uart_event *event, void *context)
{
    ARG_UNUSED(context);
    switch (event->type) {
    case UART_TX_DONE:
    case UART_TX_ABORTED:
        tw_dma_done(&dma);
        break;
    case UART_RX_RDY:
        for (size_t i = 0; i < event->data.rx.len; i++) {
            tw_inbox_put(&dma.inbox, event->data.rx.buf[event->data.rx.offset + i]);
        }
        break;
    case UART_RX_BUF_REQUEST:
        uart_rx_buf_rsp(device, receiving[next_buffer++ % 2], sizeof receiving[0]);
        break;
    case UART_RX_DISABLED: /* as after a framing error */
        is_receiving = false;
        break;
    default:
        break;
    }
}

static bool is_up(void)
{
    static bool has_callback;
    has_callback = has_callback || (device_is_ready(uart) && uart_callback_set(uart, on_event, NULL) == 0);
    return has_callback;
}

static size_t write_bytes(void *context, const uint8_t *bytes, size_t size)
{
    return is_up() ? tw_dma_write(context, bytes, size) : SIZE_MAX;
}

static size_t read_bytes(void *context, uint8_t *bytes, size_t size)
{
    if (!is_receiving && is_up()) {
        is_receiving = true; /* a port that cannot receive is not asked again */
        uart_rx_enable(uart, receiving[next_buffer++ % 2], sizeof receiving[0], RECEIVE_PAUSE_US);
    }
    return tw_dma_read(context, bytes, size);
}

void tw__zephyr_transport(struct tw_setup *setup)
{
    setup->write = write_bytes;
    setup->context = &dma;
    TW__SET_READ(setup, read_bytes);
}
