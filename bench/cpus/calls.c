/* The ticks that CALLS calls of each site take, with the call site and the block switches, and then those
 * that draining CALLS zones and CALLS logs takes, with a transport that does nothing. */
#include <inttypes.h>

#include "../../recorder/src/state.h"
#include "board.h"

#define SITE __attribute__((noipa)) static void
#define UNUSED __attribute__((unused))
#define GAP_US 100 /* two bytes of delta, as in the Cortex-M3's stream */

SITE empty(UNUSED uint32_t a, UNUSED uint32_t b)
{
}

SITE ten_nops(UNUSED uint32_t a, UNUSED uint32_t b)
{
    __asm__ volatile(".rept 10\nnop\n.endr");
}

SITE zone(UNUSED uint32_t a, UNUSED uint32_t b)
{
    TW_ZONE_BEGIN("zone");
    TW_ZONE_END();
}

SITE logged(uint32_t a, uint32_t b)
{
    TW_LOG_INFO("%" PRIu32 " and %" PRIu32, a, b);
}

static size_t discard(UNUSED void *unused, UNUSED const uint8_t *bytes, size_t size)
{
    return size;
}

/* Returns the ticks that it took. */
static uint32_t drain(void)
{
    uint32_t start = board_now();
    while (tw_drain()) {
    }
    while (tw_flush()) {
    }
    return board_now() - start;
}

__attribute__((noipa)) static void time_calls(const char *name, void (*site)(uint32_t, uint32_t))
{
    uint32_t start = board_now();
    for (uint32_t i = 0; i < CALLS; i++) {
        site(i, ~i);
    }
    board_print(name, board_now() - start);
    drain();
}

int main(void)
{
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = discard});
    time_calls("empty", empty);
    time_calls("ten_nops", ten_nops);
    time_calls("zone", zone);
    time_calls("logged", logged);

    for (uint32_t i = 0; i < CALLS; i++) {
        TW_ZONE_BEGIN("spaced");
        board_work_us(GAP_US);
        TW_ZONE_END();
        board_work_us(GAP_US);
    }
    board_print("drain", drain());
    for (uint32_t i = 0; i < CALLS; i++) {
        logged(i, ~i);
        board_work_us(GAP_US);
    }
    board_print("log_drain", drain());
    board_print("lost", tw__lanes->context.lost);
    return 0;
}
