/* Zones of known length while the clock wraps, and a transport that can stall. */
#include "board.h"

#define SYSTICK_CONTROL BOARD_REGISTER(0xe000e010u)
#define SYSTICK_RELOAD BOARD_REGISTER(0xe000e014u)

static bool stalled;

uint32_t narrow_clock(void);
uint32_t narrow_clock(void)
{
    return board_now() & 0xffff;
}

static size_t send(void *uart, const uint8_t *bytes, size_t size)
{
    return stalled ? 0 : tw_uart_write(uart, bytes, size);
}

static void pass_ms(uint32_t milliseconds, bool ticking)
{
    for (uint32_t start = board_now(); board_now() - start < milliseconds * 1000 * BOARD_TICKS_PER_US;) {
        board_work_us(100);
        if (ticking) {
            tw_drain();
        }
    }
}

static void mark_time(void)
{
    TW_LOG_INFO("%lu", (unsigned long)board_now());
}

int main(void)
{
#ifdef WITHOUT_RATE
    board_print("clock_works", tw_init(&(struct tw_setup){0, send, &board_uart}));
    for (int i = 0; i < 1000; i++) {
        TW_FRAME_MARK("flood");
    }
    return 0;
#endif
    SYSTICK_RELOAD = 0xffffff;
    SYSTICK_CONTROL = 5;
    BOARD_REGISTER(BOARD_COUNTER) = 0 - 20000 * BOARD_TICKS_PER_US;
    board_print("clock_works", tw_init(&(struct tw_setup){BOARD_CLOCK_HZ, send, &board_uart}));

    mark_time();
    TW_ZONE_BEGIN("over wraps");
    pass_ms(1500, true);
    TW_ZONE_END();
    mark_time();

    /* The buffer overflows, and more wraps pass before there is room again. */
    stalled = true;
    TW_ZONE_BEGIN("over a drop");
    for (int i = 0; i < 1000; i++) {
        TW_FRAME_MARK("flood");
    }
    pass_ms(1500, true);
    stalled = false;
    pass_ms(10, true);
    TW_ZONE_END();
    mark_time();

    /* Nothing drains or ticks, and the buffer is full from the start. Only the drops see the wraps. */
    for (int i = 0; i < 1000; i++) {
        TW_FRAME_MARK("flood");
        tw_tick();
    }
    for (int i = 0; i < 1500; i++) {
        pass_ms(1, false);
        TW_FRAME_MARK("flood");
    }
    pass_ms(10, true);
    mark_time();

#ifdef NEGLECT_MS
    TW_ZONE_BEGIN("neglected");
    for (int i = 0; i < NEGLECT_MS; i++) {
        pass_ms(1, false);
        TW_COUNTER("ms", i);
    }
    pass_ms(10, true);
    TW_ZONE_END();
    mark_time();
#endif

    while (tw_flush()) {
    }
    return 0;
}
