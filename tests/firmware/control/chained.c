/* Two handlers that follow each other at once, and then with a pause between. */
#include "board.h"

#define NVIC_PEND BOARD_REGISTER(0xe000e200u)

void timer0_handler(void)
{
    TW_IRQ();
    board_work_us(10);
}

void timer1_handler(void)
{
    TW_IRQ();
    board_work_us(10);
}

static void pend(uint32_t mask)
{
    NVIC_PEND = mask;
    __asm__ volatile("dsb\nisb" ::: "memory");
    board_work_us(50);
}

int main(void)
{
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = tw_uart_write, .context = &board_uart});
    board_enable_irq(BOARD_TIMER0_IRQ, 0x80);
    board_enable_irq(BOARD_TIMER1_IRQ, 0x80);
    pend(1u << BOARD_TIMER0_IRQ | 1u << BOARD_TIMER1_IRQ);
    pend(1u << BOARD_TIMER0_IRQ);
    pend(1u << BOARD_TIMER1_IRQ);
    while (tw_flush()) {
    }
    return 0;
}
