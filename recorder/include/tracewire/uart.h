/* A transport for any UART that has a data register and a "can take a byte" flag. It never waits. */
#ifndef TRACEWIRE_UART_H
#define TRACEWIRE_UART_H

#include "tracewire.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The UART can take a byte when (*status & ready_mask) == ready_value. Set it up for 8N1 yourself. */
struct tw_uart {
    volatile uint32_t *data;
    const volatile uint32_t *status;
    uint32_t ready_mask;
    uint32_t ready_value;
};

#if TW_ENABLED
/* A tw_write_function whose context is a `struct tw_uart`. */
size_t tw_uart_write(void *uart, const uint8_t *bytes, size_t size);
#else
#define tw_uart_write NULL
#endif

#ifdef __cplusplus
}
#endif

#endif
