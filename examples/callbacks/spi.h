/* A trace over SPI, as the master of a bridge that passes the bytes on to the host. */
#ifndef SPI_H
#define SPI_H

#include <tracewire/tracewire.h>

/* How many bytes the bridge can take whenever its ready line is high. */
#define SPI_BURST_SIZE 32

/* Your board supplies these. */
bool spi_bridge_is_ready(void);
void spi_select(bool is_selected);
void spi_send(uint8_t byte);

/* The setup's `write`. */
size_t spi_trace_write(void *context, const uint8_t *bytes, size_t size);

#endif
