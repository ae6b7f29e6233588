#include <string.h>
#include <tracewire/control.h>

#include "transports.h"

#define SEMIHOST_COMMAND_LINE 0x15
#define MESSAGE_COUNT 1000
#define SYSTICK_CONTROL BOARD_REGISTER(0xe000e010u)
#define SYSTICK_RELOAD BOARD_REGISTER(0xe000e014u)

void emit(uint8_t byte)
{
    while (tw_uart_write(&board_uart, &byte, 1) == 0) {
    }
}

void require(bool condition, const char *promise)
{
    if (!condition) {
        board_print(promise, 0);
        board_exit(1);
    }
}

void systick_handler(void)
{
}

static const struct transport *chosen(void)
{
    static char name[32];
    uint32_t request[] = {(uint32_t)name, sizeof name};
    board_semihost(SEMIHOST_COMMAND_LINE, request);
    const struct transport *const tables[] = {modelled, itm_model, probed};
    for (size_t i = 0; i < 3; i++) {
        for (const struct transport *at = tables[i]; at->name != NULL; at++) {
            if (strcmp(at->name, name) == 0) {
                return at;
            }
        }
    }
    board_exit(2);
}

/* Returns whether more is waiting, which only a live host can cause. */
static bool drain(const struct transport *transport, bool (*how)(void))
{
    bool is_behind;
    do {
        if (transport->step != NULL) {
            transport->step();
        }
        is_behind = how();
    } while (is_behind && transport->finish != NULL);
    return is_behind;
}

int main(void)
{
    const struct transport *transport = chosen();
    struct tw_setup setup = {.clock_hz = BOARD_CLOCK_HZ};
    transport->set_up(&setup);
    require(tw_init(&setup), "init");
    if (transport->finish == NULL) {
        SYSTICK_RELOAD = BOARD_CLOCK_HZ / 500;
        SYSTICK_CONTROL = 7;
    }
    bool is_behind = false; /* then the count waits, so that a host may pause without loss */
    for (unsigned count = 1; transport->finish == NULL || count <= MESSAGE_COUNT;) {
        if (tw_is_recording() && !is_behind) {
            TW_LOG_INFO("count %u", count++);
        }
        is_behind = drain(transport, tw_drain);
        if (transport->finish == NULL) {
            __asm__ volatile("wfi");
        }
    }
    drain(transport, tw_flush);
    board_print("last_error", tw_last_error());
    transport->finish();
    return 0;
}
