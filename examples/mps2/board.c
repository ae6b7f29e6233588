#include "board.h"

#include "../reporting.h"

#define NVIC_ENABLE 0xe000e100u
#define NVIC_PRIORITY 0xe000e400u
#define CPACR 0xe000ed88u

#define UART_DATA 0
#define UART_STATE 4
#define UART_STATE_TX_FULL 1u
#define UART_CONTROL 8
#define UART_DIVIDER 16

#define CALIBRATION_TURNS 10000u

extern uint32_t stack_top[], data_load[], data_start[], data_end[], bss_start[], bss_end[];
extern void (*init_array_start[])(void), (*init_array_end[])(void);
int main(void);
void reset_handler(void);

struct tw_uart board_uart = {
    .data = &BOARD_REGISTER(BOARD_UART_BASE + UART_DATA),
    .status = &BOARD_REGISTER(BOARD_UART_BASE + UART_STATE),
    .ready_mask = UART_STATE_TX_FULL,
    .ready_value = 0,
};

static uint32_t calibration_ticks;

uint32_t board_semihost(uint32_t operation, const void *argument)
{
    register uint32_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

void board_enable_irq(int irq, uint8_t priority)
{
    volatile uint32_t *four = (volatile uint32_t *)NVIC_PRIORITY + irq / 4; /* ARMv6-M takes only words */
    uint32_t shift = (uint32_t)irq % 4 * 8;
    *four = (*four & ~(0xffu << shift)) | (uint32_t)priority << shift;
    BOARD_REGISTER(NVIC_ENABLE) = 1u << irq;
}

static void spin(uint32_t turns)
{
    __asm__ volatile(".syntax unified\n1: subs %0, #1\nbhi 1b" : "+l"(turns) : : "cc");
}

void board_work_us(uint32_t microseconds)
{
    spin(microseconds * BOARD_TICKS_PER_US * CALIBRATION_TURNS / calibration_ticks + 1);
}

void reset_handler(void)
{
#ifdef __ARM_FP
    BOARD_REGISTER(CPACR) |= 0xfu << 20;
    __asm__ volatile("dsb\nisb" ::: "memory");
#endif
    const uint32_t *from = data_load;
    for (volatile uint32_t *to = data_start; (uintptr_t)to < (uintptr_t)data_end; to++) {
        *to = *from++;
    }
    for (volatile uint32_t *to = bss_start; (uintptr_t)to < (uintptr_t)bss_end; to++) {
        *to = 0;
    }
    __asm__ volatile("" ::: "memory");

    BOARD_REGISTER(BOARD_UART_BASE + UART_DIVIDER) = BOARD_CLOCK_HZ / 1000000;
    BOARD_REGISTER(BOARD_UART_BASE + UART_CONTROL) = 1;
    uint32_t start = board_now();
    spin(CALIBRATION_TURNS);
    calibration_ticks = board_now() - start;

    for (void (**init)(void) = init_array_start; (uintptr_t)init < (uintptr_t)init_array_end; init++) {
        (*init)();
    }
    board_exit(main());
}

static void unexpected(void)
{
    uint32_t exception;
    __asm__ volatile("mrs %0, ipsr" : "=r"(exception));
    board_print("unexpected_exception", exception);
    board_exit(1);
}

#define OPTIONAL __attribute__((weak, alias("unexpected")))
OPTIONAL void nmi_handler(void);
OPTIONAL void svc_handler(void);
OPTIONAL void pendsv_handler(void);
OPTIONAL void systick_handler(void);
OPTIONAL void timer0_handler(void);
OPTIONAL void timer1_handler(void);

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[31])(void); /* from exception 1 */
} vectors = {
    stack_top,
    {
        reset_handler,
        nmi_handler,
        unexpected, /* HardFault, which every other fault becomes */
        [10] = svc_handler,
        [13] = pendsv_handler,
        systick_handler,
        [15 + BOARD_TIMER0_IRQ] = timer0_handler,
        [15 + BOARD_TIMER1_IRQ] = timer1_handler,
    },
};
