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

#if defined(TW_CONTROL) && TW_CONTROL
#include <tracewire/control.h>

/* Rejected by its category, which is the dearest test. */
#undef TW_CATEGORY
#define TW_CATEGORY TW_MAX_CATEGORY
SITE filtered_log(uint32_t a, uint32_t b)
{
    LOG2(a, b);
}

SITE filtered_zone(UNUSED uint32_t a, UNUSED uint32_t b)
{
    TW_ZONE_AT(TW_INFO, "filtered");
}
#endif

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
#if defined(TW_CONTROL) && TW_CONTROL
    tw_disable_categories(1u << TW_MAX_CATEGORY);
    time_calls("filtered_log", filtered_log);
    time_calls("filtered_zone", filtered_zone);
#endif
    return 0;
}
