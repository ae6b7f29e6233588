/* A thread floods a slow link, while an urgent handler and an urgent thread record a little. */
#include <tracewire/lanes.h>

#include "board.h"

#define TICKS_PER_BYTE (BOARD_CLOCK_HZ / 92160)

enum {
    NOISY = 1,
    URGENT,
    ROUNDS = 300,
};

static volatile uint32_t interrupts, attempted;

static size_t write_paced(void *uart, const uint8_t *bytes, size_t size)
{
    static uint32_t last;
    size_t room = (board_now() - last) / TICKS_PER_BYTE;
    size = size < room ? size : room;
    last = size > 0 ? board_now() : last;
    return tw_uart_write(uart, bytes, size < 16 ? size : 16);
}

void timer0_handler(void)
{
    TW_IRQ_IN_LANE(1);
    TW_IRQ_NAME(BOARD_TIMER0_IRQ, "urgent handler");
    TW_ZONE("sample");
    BOARD_TIMER0->clear = 1;
    interrupts++;
}

static void flood(void)
{
    for (int i = 0; i < 40; i++) {
        TW_ZONE("noise");
        tw_drain();
    }
    attempted += 80;
}

int main(void)
{
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = write_paced, .context = &board_uart});
    tw_thread_name(NOISY, "noisy");
    tw_thread_name(URGENT, "urgent");
    BOARD_TIMER0->reload = BOARD_CLOCK_HZ / 500;
    BOARD_TIMER0->control = BOARD_TIMER_RUN_WITH_IRQ;
    board_enable_irq(BOARD_TIMER0_IRQ, 0x80);

    for (int round = 0; round < ROUNDS; round++) {
        tw_thread_switch_in_lane(URGENT, 9);
        TW_ZONE("job"); /* open while the other thread floods */
        TW_LOG_INFO("round %d", round);
        tw_thread_switch(NOISY);
        flood();
        flood();
        tw_thread_switch_in_lane(URGENT, 9);
    }
    BOARD_TIMER0->control = 0;
    while (tw_flush()) {
    }
    board_print("interrupts", interrupts);
    board_print("rounds", ROUNDS);
    board_print("noise", attempted);
    return 0;
}
