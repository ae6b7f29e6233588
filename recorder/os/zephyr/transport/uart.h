/* The UART that the devicetree has chosen. */
#ifndef TRACEWIRE_ZEPHYR_UART_H
#define TRACEWIRE_ZEPHYR_UART_H

#include <zephyr/drivers/uart.h>

#include "../port.h"

#if DT_HAS_CHOSEN(tracewire_uart)
static const struct device *const uart = DEVICE_DT_GET(DT_CHOSEN(tracewire_uart));
#elif DT_HAS_CHOSEN(zephyr_tracing_uart)
static const struct device *const uart = DEVICE_DT_GET(DT_CHOSEN(zephyr_tracing_uart));
#else
#error "Tracewire: choose a UART in the devicetree, as in `/ { chosen { tracewire,uart = &uart1; }; };`"
#endif

#endif
