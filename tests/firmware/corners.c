/* Small programs for awkward moments. CORNER names the one to run. */
#include "board.h"

#define TICKS_PER_BYTE (BOARD_CLOCK_HZ / 92160) /* 921600 baud */

void flush_under_interrupts(void);
void failing_transport(void);
void wide_bit_fields(void);
void event_during_init(void);
uint32_t clock_that_records(void);

static void start(tw_write_function *write)
{
    tw_init(&(struct tw_setup){BOARD_CLOCK_HZ, write, &board_uart});
}

static size_t write_paced(void *uart, const uint8_t *bytes, size_t size)
{
    static uint32_t last;
    if (size == 0 || board_now() - last < TICKS_PER_BYTE) {
        return 0;
    }
    last = board_now();
    return tw_uart_write(uart, bytes, 1);
}

void timer0_handler(void)
{
    TW_IRQ();
    BOARD_TIMER0->clear = 1;
}

/* The interrupt comes more often than even the shortest frame takes to send. */
void flush_under_interrupts(void)
{
    start(write_paced);
    BOARD_TIMER0->reload = BOARD_CLOCK_HZ / 4000;
    BOARD_TIMER0->control = BOARD_TIMER_RUN_WITH_IRQ;
    board_enable_irq(BOARD_TIMER0_IRQ, 0x80);
    for (int i = 0; i < 20000; i++) {
        tw_drain();
    }
    TW_LOG_ERROR("last words");
}

static size_t write_failing(void *uart, const uint8_t *bytes, size_t size)
{
    static uint32_t calls;
    return calls++ % 2 == 0 ? (size_t)-1 : tw_uart_write(uart, bytes, size < 7 ? size : 7);
}

void failing_transport(void)
{
    start(write_failing);
    TW_LOG_INFO("once");
}

void wide_bit_fields(void)
{
    __extension__ struct {
        uint64_t high : 40;
        int64_t low : 36;
    } fields = {0x1234567890, -5};
    start(tw_uart_write);

    /* The form without the format check, which has no conversion for such a type. */
    TW__EVENT(TW_TAG_LOG, TW_WIRE_INFO, "", "%llx %lld", fields.high, fields.low);
}

/* The first reading of the clock is made just after the lane has opened. */
uint32_t clock_that_records(void)
{
    static bool recorded;
    if (!recorded) {
        recorded = true;
        TW_LOG_INFO("during");
    }
    return board_now() + 2000000000u;
}

void event_during_init(void)
{
    tw_thread_switch(5);
    start(tw_uart_write);
    TW_LOG_INFO("after");
}

int main(void)
{
    CORNER();
    while (tw_flush()) {
    }
    return 0;
}
