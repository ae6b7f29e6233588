/* CALLS zones of 64 sites, in random order and with gaps uniform in 50..5,000 ticks, and then their drain. */
#include "board.h"
#include "tracer.h"

#define SHORTEST_GAP 50
#define LONGEST_GAP 5000

/* At 32 ns an instruction and 40 ns a tick. The overhead is what a turn of the loops below takes. */
#define INSTRUCTIONS(ticks) ((ticks)*5 / 4)
#define OVERHEAD_INSTRUCTIONS 50

/* clang-format off */
#define EIGHT(F, n) F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7)
#define SITES(F) EIGHT(F, 1) EIGHT(F, 2) EIGHT(F, 3) EIGHT(F, 4) EIGHT(F, 5) EIGHT(F, 6) EIGHT(F, 7) EIGHT(F, 8)
#define DEFINE(n) static void begin_##n(void) { ZONE_BEGIN(n); }
#define LIST(n) begin_##n,
/* clang-format on */

SITES(DEFINE)
static void (*const sites[64])(void) = {SITES(LIST)};

static uint32_t transport_ticks;

size_t workload_send(void *unused, const uint8_t *bytes, size_t size)
{
    (void)unused;
    uint32_t start = board_now();
    size_t sent = tw_uart_write(&board_uart, bytes, size);
    transport_ticks += board_now() - start;
    return sent;
}

static uint32_t random_below(uint32_t limit)
{
    static uint32_t seed = 1;
    seed = seed * 1664525u + 1013904223u;
    return (uint32_t)((uint64_t)seed * limit >> 32);
}

static void wait_a_gap(void)
{
    uint32_t ticks = SHORTEST_GAP + random_below(LONGEST_GAP - SHORTEST_GAP + 1);
    uint32_t turns = (INSTRUCTIONS(ticks) - OVERHEAD_INSTRUCTIONS) / 2;
    __asm__ volatile("1: subs %0, #1\nbhi 1b" : "+r"(turns) : : "cc");
}

int main(void)
{
    tracer_start();
    for (uint32_t i = 0; i < CALLS; i++) {
        if (i % 16 == 0) {
            tracer_tick();
        }
        sites[random_below(64)]();
        wait_a_gap();
        ZONE_END();
        wait_a_gap();
    }

    uint32_t start = board_now();
    tracer_flush();
    board_print("drain", board_now() - start - transport_ticks);
    return 0;
}
