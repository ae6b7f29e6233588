/* Calls of known lengths under interrupts, one of which has no TW_IRQ(). SWITCHES adds a second thread. */
#include <tracewire/functions.h>

#include "board.h"

#define NOINLINE __attribute__((noinline))

static volatile bool nests;

TW_UNTRACED static void raise_irq(unsigned irq)
{
    BOARD_REGISTER(0xe000e200) = 1u << irq;
    __asm__ volatile("dsb\nisb" ::: "memory");
}

NOINLINE static void unmarked_work(void)
{
    board_work_us(2000);
}

void timer0_handler(void)
{
    unmarked_work();
}

NOINLINE static void marked_work(void)
{
    board_work_us(3000);
}

void timer1_handler(void)
{
    TW_IRQ();
    marked_work();
    if (nests) {
        raise_irq(BOARD_TIMER0_IRQ);
    }
}

NOINLINE static void compute(void)
{
    TW_ZONE("plain zone");
    board_work_us(2000);
    raise_irq(BOARD_TIMER1_IRQ);
#ifdef SWITCHES
    tw_thread_switch(7);
    board_work_us(1000);
    tw_thread_switch(0);
#endif
    board_work_us(2000);
}

NOINLINE static void misjudged(void)
{
    nests = true;
    raise_irq(BOARD_TIMER1_IRQ);
}

int main(void)
{
    board_enable_irq(BOARD_TIMER0_IRQ, 0);
    board_enable_irq(BOARD_TIMER1_IRQ, 0x80);
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = tw_uart_write, .context = &board_uart});
#ifdef SWITCHES
    tw_thread_name(7, "worker");
    tw_thread_switch(0);
#endif
    compute();
    misjudged();
    while (tw_flush()) {
    }
    return 0;
}
