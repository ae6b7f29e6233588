/* Two harts that truly run at once overwrite their lanes, and tick for each other, until one has the box
 * frozen. */
#include <tracewire/black_box.h>

#include "../dump.h"

#define TURNS 20000

static const struct tw_setup setup = {.clock_hz = BOARD_CLOCK_HZ};
static volatile uint32_t has_started, turns[2];

static void work(unsigned hart)
{
    while (!tw_black_box_is_waiting(&setup)) {
        unsigned number = ++turns[hart];
        TW_LOG_INFO("hart %u: %u %u", hart, number, ~number);
        tw_tick();
        if (number > TURNS && turns[!hart] > TURNS) {
            TW_TRIGGER("both", 20);
        }
    }
}

void second_hart(void)
{
    while (!has_started) {
    }
    work(1);
    for (;;) {
    }
}

int main(void)
{
    tw_init(&setup);
    __sync_synchronize();
    has_started = 1;
    work(0);
    dump();
    return 0;
}
