/* Two harts that truly run at once overwrite their lanes, and tick for each other, until the box freezes.
 * The host may hold either up for any time, and the count starts only when the trigger returns, so the other
 * hart waits while one triggers. */
#include <tracewire/black_box.h>

#include "../dump.h"

#define TURNS 20000
#define EVENTS_AFTER 20

static const struct tw_setup setup = {.clock_hz = BOARD_CLOCK_HZ};
static volatile uint32_t turns[2], arrivals;

static void meet(uint32_t nth)
{
    __atomic_add_fetch(&arrivals, 1, __ATOMIC_SEQ_CST);
    while (__atomic_load_n(&arrivals, __ATOMIC_SEQ_CST) < 2 * nth) {
    }
}

static void take_turn(unsigned hart)
{
    unsigned number = ++turns[hart];
    TW_LOG_INFO("hart %u: %u %u", hart, number, ~number);
    tw_tick();
}

static void work(unsigned hart)
{
    meet(1);
    while (turns[0] < TURNS || turns[1] < TURNS) {
        take_turn(hart);
    }
    meet(2);
    if (hart == 1) {
        board_print("turns", turns[0]);
        board_print("turns", turns[1]);
        TW_TRIGGER("both", EVENTS_AFTER);
    }
    meet(3);
    while (!tw_black_box_is_waiting(&setup)) {
        take_turn(hart);
    }
    for (unsigned i = 0; i < EVENTS_AFTER; i++) {
        take_turn(hart);
    }
    meet(4);
}

void second_hart(void)
{
    work(1);
    for (;;) {
    }
}

int main(void)
{
    tw_init(&setup);
    work(0);
    dump();
    return 0;
}
