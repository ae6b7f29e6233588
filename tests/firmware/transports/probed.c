/* The transports that a live host talks to. With RTT, the UART shows that the main loop turns, and a byte
 * sent to it resets the board. */
#include <string.h>
#include <tracewire/control.h>
#include <tracewire/rtt.h>

#include "transports.h"

#define UART_RECEIVED 2u
#define SHARED_RAM 0x21000000u /* which QEMU can keep in a file */

static uint8_t up[700], down[16];
static struct tw_rtt rtt = {
    .up_buffer = up, .up_size = sizeof up, .down_buffer = down, .down_size = sizeof down};

static void set_up_uart(struct tw_setup *setup)
{
    BOARD_REGISTER(BOARD_UART_BASE + 8) = 3;
    board_uart.received = board_uart.data;
    board_uart.received_mask = board_uart.received_value = UART_RECEIVED;
    setup->write = tw_uart_write;
    setup->read = tw_uart_read;
    setup->context = &board_uart;
    setup->start = TW_START_FROM_HOST;
}

static void use_rtt(struct tw_setup *setup)
{
    set_up_uart(setup);
    setup->write = tw_rtt_write;
    setup->read = tw_rtt_read;
    setup->context = &rtt;
}

static void set_up_rtt(struct tw_setup *setup)
{
    rtt.up_index = TW_RTT_CHANNELS;
    require(!tw_rtt_init(&rtt), "an_index_past_the_block_is_refused");
    rtt.up_index = 1;
    require(tw_rtt_init(&rtt), "rtt");
    use_rtt(setup);
}

static void set_up_blocking(struct tw_setup *setup)
{
    rtt.mode = TW_RTT_BLOCK;
    rtt.up_size = 100;
    set_up_rtt(setup);
    setup->start = TW_START_AT_BOOT;
}

/* Another's block, with three channels up and two down, of which the first are its console. */
static void set_up_beside(struct tw_setup *setup)
{
    uint32_t *block = (uint32_t *)(SHARED_RAM + 0x7f8);
    char *name =
        strcpy((char *)SHARED_RAM, "Terminal"); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
    const uint32_t console[] = {(uint32_t)name, SHARED_RAM + 16, 16, 5, 0, 0};
    memset(block, 0, 6 * sizeof console);
    block[4] = 3;
    block[5] = 2;
    memcpy(block + 6, console, sizeof console);
    memcpy(block + 24, console, sizeof console);
    rtt.up_buffer = (uint8_t *)SHARED_RAM + 0x1001;
    rtt.down_buffer = (uint8_t *)SHARED_RAM + 0x2003;
    rtt.up_index = 2;
    rtt.down_index = 1;
    require(!tw_rtt_init_beside(&rtt, block), "a_block_without_its_id_is_refused");
    memcpy(block, "SEGGER RTT", 11);
    rtt.down_index = 0;
    require(!tw_rtt_init_beside(&rtt, block), "a_channel_in_use_is_refused");
    rtt.down_index = 1;
    require(tw_rtt_init_beside(&rtt, block), "rtt");
    use_rtt(setup);
}

static void show_life(void)
{
    uint8_t byte;
    emit(tw_is_recording() ? 'R' : 's');
    if (tw_uart_read(&board_uart, &byte, 1) == 1) {
        BOARD_REGISTER(0xe000ed0cu) = 0x05fa0004u;
    }
}

const struct transport probed[] = {
    {"uart", set_up_uart, NULL, NULL},
    {"rtt", set_up_rtt, show_life, NULL},
    {"blocking", set_up_blocking, show_life, NULL},
    {"beside", set_up_beside, show_life, NULL},
    {NULL, NULL, NULL, NULL},
};
