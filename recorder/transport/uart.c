#include "../include/tracewire/uart.h"

#if TW_ENABLED

size_t tw_uart_write(void *uart, const uint8_t *bytes, size_t size)
{
    const struct tw_uart *port = uart;
    size_t sent = 0;
    while (sent < size && (*port->status & port->ready_mask) == port->ready_value) {
        *port->data = bytes[sent++];
    }
    return sent;
}

#endif
