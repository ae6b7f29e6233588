/* The ticks that CALLS calls of each site take, with the call site and the block switches. */
#include "board.h"
#include "tracer.h"

#define SITE __attribute__((noipa)) static void
#define UNUSED __attribute__((unused))

SITE empty(UNUSED uint32_t a, UNUSED uint32_t b)
{
}

SITE ten_nops(UNUSED uint32_t a, UNUSED uint32_t b)
{
    __asm__ volatile(".rept 10\nnop\n.endr");
}

SITE zone(UNUSED uint32_t a, UNUSED uint32_t b)
{
    ZONE_BEGIN(0);
    ZONE_END();
}

SITE logged(uint32_t a, uint32_t b)
{
    LOG2(a, b);
}

size_t workload_send(UNUSED void *unused, const uint8_t *bytes, size_t size)
{
    return tw_uart_write(&board_uart, bytes, size);
}

__attribute__((noipa)) static void time_calls(const char *name, void (*site)(uint32_t, uint32_t))
{
    uint32_t start = board_now();
    for (uint32_t i = 0; i < CALLS; i++) {
        site(i, ~i);
    }
    board_print(name, board_now() - start);
    tracer_flush();
}

int main(void)
{
    tracer_start();
    time_calls("empty", empty);
    time_calls("ten_nops", ten_nops);
    time_calls("zone", zone);
    time_calls("logged", logged);
    return 0;
}
