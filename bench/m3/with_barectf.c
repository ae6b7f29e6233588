/* barectf's platform: packets the size of Tracewire's blocks, one after another in the same buffer size. */
#include "board.h"
#include "tracer.h"

struct barectf_default_ctx peer;

static uint8_t packets[TW_BUFFER_SIZE / TW_BLOCK_SIZE][TW_BLOCK_SIZE] __attribute__((aligned(4)));
static uint32_t filled;

static uint32_t read_clock(void *unused)
{
    (void)unused;
    return board_now();
}

static int is_full(void *unused)
{
    (void)unused;
    return filled == sizeof packets / sizeof packets[0];
}

static void open_packet(void *unused)
{
    (void)unused;
    barectf_packet_set_buf(&peer, packets[filled], TW_BLOCK_SIZE);
    barectf_default_open_packet(&peer);
}

static void close_packet(void *unused)
{
    (void)unused;
    barectf_default_close_packet(&peer);
    filled++;
}

void tracer_start(void)
{
    struct barectf_platform_callbacks callbacks = {
        .counter_clock_get_value = read_clock,
        .is_backend_full = is_full,
        .open_packet = open_packet,
        .close_packet = close_packet,
    };
    barectf_init(&peer, packets[0], TW_BLOCK_SIZE, callbacks, NULL);
    open_packet(NULL);
}

void tracer_tick(void)
{
}

void tracer_flush(void)
{
    close_packet(NULL);
    workload_send(NULL, packets[0], filled * TW_BLOCK_SIZE);
    filled = 0;
    open_packet(NULL);
}
