/* States, overlapping intervals that end in an interrupt, and a flow. */
#include <tracewire/marks.h>

#include "board.h"

static int buffer;

void timer1_handler(void)
{
    TW_IRQ();
    TW_INTERVAL_END("request", 1u, buffer);
    TW_FLOW_STEP("packet", 0x100000002ull);
}

int main(void)
{
    tw_init(&(struct tw_setup){.clock_hz = BOARD_CLOCK_HZ, .write = tw_uart_write, .context = &board_uart});
    board_enable_irq(BOARD_TIMER1_IRQ, 0);
    TW_STATE("motor", "idle, \"warm\"");
    TW_FLOW_BEGIN("packet", 0x100000002ull);
    TW_INTERVAL_BEGIN("request", 1);
    board_work_us(1000);
    TW_INTERVAL_BEGIN("request", 0x100000001ull);
    TW_INTERVAL_BEGIN("transfer", &buffer);
    TW_STATE_VALUE("motor", -3);
    board_work_us(1000);
    BOARD_REGISTER(0xe000e200) = 1u << BOARD_TIMER1_IRQ;
    TW_STATE_VALUE("motor", buffer == 0 ? "running" : "never");
    board_work_us(4000);
    TW_INTERVAL_END("request", 0x100000001ull);
    TW_INTERVAL_END("transfer", &buffer);
    TW_FLOW_END("packet", 0x100000002ull);
    TW_STATE("motor", "stopped");
    board_work_us(1000);
    TW_LOG_INFO("done");
    while (tw_flush()) {
    }
    return 0;
}
