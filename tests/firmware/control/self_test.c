/* The self-test, on a port with each fault in turn. */
#include <tracewire/control.h>

#include "board.h"

uint32_t faulty_clock(void);

static enum {
    SOUND,
    STOPPED,
    BACKWARDS,
    SHORT_PERIOD,
} clock_fault;

uint32_t faulty_clock(void)
{
    uint32_t now = board_now();
    return clock_fault == STOPPED        ? 7
           : clock_fault == BACKWARDS    ? ~now
           : clock_fault == SHORT_PERIOD ? now % 25000
                                         : now;
}

static void wait_ms(uint32_t milliseconds)
{
    for (uint32_t start = board_now(); board_now() - start < milliseconds * (BOARD_CLOCK_HZ / 1000);) {
        board_work_us(5);
    }
}

/* As the delay of STM32's HAL does. */
static void wait_one_more(uint32_t milliseconds)
{
    wait_ms(milliseconds + 1);
}

static size_t take_nothing(void *context, const uint8_t *bytes, size_t size)
{
    (void)context, (void)bytes, (void)size;
    return 0;
}

static size_t claim_too_much(void *context, const uint8_t *bytes, size_t size)
{
    (void)context, (void)bytes;
    return size + 1;
}

static void test(const char *name, uint32_t clock_hz, tw_write_function *write, void (*wait)(uint32_t))
{
    board_print(
        name,
        tw_self_test(&(struct tw_setup){.clock_hz = clock_hz, .write = write, .context = &board_uart}, wait));
}

int main(void)
{
    test("sound", BOARD_CLOCK_HZ, tw_uart_write, wait_ms);
    test("sound", BOARD_CLOCK_HZ, tw_uart_write, wait_one_more);
    test("NO_CLOCK_RATE", 0, tw_uart_write, NULL);
    test("CLOCK_RATE", BOARD_CLOCK_HZ + BOARD_CLOCK_HZ / 10, tw_uart_write, wait_ms);
    test("NO_TRANSPORT", BOARD_CLOCK_HZ, NULL, NULL);
    test("TRANSPORT_STALLED", BOARD_CLOCK_HZ, take_nothing, NULL);
    test("TRANSPORT_FAILED", BOARD_CLOCK_HZ, claim_too_much, NULL);
    clock_fault = STOPPED;
    test("CLOCK_STOPPED", BOARD_CLOCK_HZ, tw_uart_write, NULL);
    clock_fault = BACKWARDS;
    test("CLOCK_DIRECTION", BOARD_CLOCK_HZ, tw_uart_write, NULL);
    clock_fault = SHORT_PERIOD;
    test("CLOCK_WIDTH", BOARD_CLOCK_HZ, tw_uart_write, NULL);
    return 0;
}
