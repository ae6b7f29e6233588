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

#if TW_CONTROL && TW__ON_TARGET
size_t tw_uart_read(void *uart, uint8_t *bytes, size_t size)
{
    struct tw_uart *port = uart;
    if (port->received == NULL) {
        return tw_inbox_read(&port->inbox, bytes, size);
    }
    size_t got = 0;
    while (got < size && (*port->status & port->received_mask) == port->received_value) {
        bytes[got++] = (uint8_t)*port->received;
    }
    return got;
}
#endif

#endif
