#include "spi.h"

/* Frames delimit themselves, so a burst needs no header, and the bridge need not know where one ends. */
size_t spi_trace_write(void *context, const uint8_t *bytes, size_t size)
{
    (void)context;
    size_t sent = 0;
    while (sent < size && spi_bridge_is_ready()) {
        size_t end = size - sent < SPI_BURST_SIZE ? size : sent + SPI_BURST_SIZE;
        spi_select(true);
        while (sent < end) {
            spi_send(bytes[sent++]);
        }
        spi_select(false);
    }
    return sent;
}
