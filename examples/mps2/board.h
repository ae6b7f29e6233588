/* Arm's MPS2 boards as QEMU models them: AN385 (Cortex-M3), AN386 (M4), AN500 (M7) and AN505 (M33). */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>
#include <tracewire/uart.h>

#include "board_map.h"

#ifdef __cplusplus
extern "C" {
#endif

#define BOARD_REGISTER(address) (*(volatile uint32_t *)(address))
#define BOARD_TICKS_PER_US (BOARD_CLOCK_HZ / 1000000)

struct board_timer {
    volatile uint32_t control, value, reload, clear;
};
#define BOARD_TIMER0 ((struct board_timer *)BOARD_TIMER0_BASE)
#define BOARD_TIMER1 ((struct board_timer *)BOARD_TIMER1_BASE)
#define BOARD_TIMER_RUN_WITH_IRQ 9u

/* Handlers that a program may define. */
void nmi_handler(void);
void svc_handler(void);
void pendsv_handler(void);
void systick_handler(void);
void timer0_handler(void);
void timer1_handler(void);

/* UART 0, ready for tw_uart_write(). */
extern struct tw_uart board_uart;

static inline uint32_t board_now(void)
{
    return BOARD_REGISTER(BOARD_COUNTER);
}

/* A lower priority number preempts a higher. */
void board_enable_irq(int irq, uint8_t priority);

/* Keep the core busy for this long, not counting the time that interrupts take. */
void board_work_us(uint32_t microseconds);

/* These reach QEMU by semihosting. */
uint32_t board_semihost(uint32_t operation, const void *argument);
void board_print(const char *name, uint32_t value);
__attribute__((noreturn)) void board_exit(int status);

#ifdef __cplusplus
}
#endif

#endif
