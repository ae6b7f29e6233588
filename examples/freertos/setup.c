/* QEMU has no probe to read RTT, so the trace goes to the UART. */
#include "FreeRTOS.h"

void tw_freertos_setup(struct tw_setup *setup)
{
    setup->write = tw_uart_write;
    setup->context = &board_uart;
}
