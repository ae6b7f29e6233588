/* A transport for any UART that has a data register and a "can take a byte" flag. It never waits. */
#ifndef TRACEWIRE_UART_H
#define TRACEWIRE_UART_H

#include "inbox.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The UART can take a byte when (*status & ready_mask) == ready_value. Set it up for 8N1 yourself. */
struct tw_uart {
    volatile uint32_t *data;
    const volatile uint32_t *status;
    uint32_t ready_mask;
    uint32_t ready_value;
#if TW_CONTROL
    /* A byte waits in *received when (*status & received_mask) == received_value. That needs a FIFO, or a
     * drain in every byte's time. Otherwise leave `received` NULL, and fill the inbox from the UART's
     * interrupt. */
    const volatile uint32_t *received;
    uint32_t received_mask;
    uint32_t received_value;
    struct tw_inbox inbox;
#endif
};

#if TW_ENABLED
/* A tw_write_function whose context is a `struct tw_uart`. */
size_t tw_uart_write(void *uart, const uint8_t *bytes, size_t size);

/* The tw_read_function to go with it. It needs TW_CONTROL. */
size_t tw_uart_read(void *uart, uint8_t *bytes, size_t size);
#else
#define tw_uart_write NULL
#define tw_uart_read NULL
#endif

#ifdef __cplusplus
}
#endif

#endif
