/* Transports on models that are slow, take parts and fail, and that check what they are asked to do. */
#include <string.h>
#include <tracewire/dma.h>
#include <tracewire/file.h>
#include <tracewire/tcp.h>

#include "../../../examples/callbacks/spi.h"
#include "../../../examples/callbacks/usb.h"
#include "transports.h"

/* Command 120, which no recorder knows. The problem that it causes shows that it has arrived whole. */
static const uint8_t unknown_command[] = {0x0, 0x79, 0x2, 0xd3, 0xf8, 0xef, 0xe2, 0x81, 0x0};

static uint32_t incidents; /* how often a model did the awkward thing that it is there for */

static void finish(void)
{
    board_print("incidents", incidents);
}

static void emit_all(const volatile uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        emit(bytes[i]);
    }
}

/* ---- DMA behind a write-back cache, moved by an interrupt that lands anywhere ---- */

static uint8_t cached[301], in_ram[sizeof cached];
static const uint8_t *volatile dma_at, *volatile dma_end;

static void clean(const uint8_t *bytes, size_t size)
{
    incidents += dma_at != NULL; /* one half is filled while the other is sent */
    memcpy(in_ram + (bytes - cached), bytes, size);
}

static void start_transfer(void *context, const uint8_t *bytes, size_t size)
{
    (void)context;
    require(dma_at == NULL && size > 0 && size <= (sizeof cached + 1) / 2, "one_half_at_a_time");
    dma_end = in_ram + (bytes - cached) + size;
    dma_at = in_ram + (bytes - cached);
}

static struct tw_dma dma = {.start = start_transfer, .clean = clean, .buffer = cached, .size = sizeof cached};

void timer0_handler(void)
{
    BOARD_TIMER0->clear = 1;
    for (uint32_t burst = random_below(20); dma_at != NULL && burst > 0; burst--) {
        emit(*dma_at++);
        if (dma_at == dma_end) {
            dma_at = NULL;
            tw_dma_done(&dma);
        }
    }
    BOARD_TIMER0->value = 20 + random_below(1500);
}

static void set_up_dma(struct tw_setup *setup)
{
    BOARD_TIMER0->reload = 2000;
    BOARD_TIMER0->control = BOARD_TIMER_RUN_WITH_IRQ;
    board_enable_irq(BOARD_TIMER0_IRQ, 0);
    setup->write = tw_dma_write;
    setup->context = &dma;

    uint8_t got[TW_INBOX_SIZE + 1];
    for (unsigned round = 0; round < 9; round++) { /* past the wrap of its counts */
        for (size_t i = 0; i < sizeof got; i++) {
            tw_inbox_put(&dma.inbox, (uint8_t)(i + round));
        }
        require(tw_dma_read(&dma, got, sizeof got) == TW_INBOX_SIZE && got[0] == round &&
                    got[TW_INBOX_SIZE - 1] == round + TW_INBOX_SIZE - 1,
                "inbox");
    }
}

static void finish_dma(void)
{
    while (tw_dma_is_busy(&dma)) {
    }
    finish();
}

/* ---- Files ---- */

static struct tw_semihost semihost = {.path = "semihosted.bin"};
static struct tw_file file = TW_SEMIHOST_FILE(&semihost);
static uint8_t sector[512];
static uint32_t file_size, mount_attempts;
static bool is_closing;

static void set_up_semihost(struct tw_setup *setup)
{
    setup->write = tw_file_write;
    setup->context = &file;
}

static bool mount(void *context)
{
    (void)context;
    return ++mount_attempts > 5;
}

static int32_t write_card(void *context, const uint8_t *bytes, size_t size)
{
    (void)context;
    require(mount_attempts == 6 && (is_closing || (file_size + size) % sizeof sector == 0), "whole_sectors");
    uint32_t luck = random_below(4);
    incidents += luck < 3;
    size = luck < 2 ? 0 : luck == 2 ? size / 2 : size;
    emit_all(bytes, size);
    file_size += size;
    return luck == 0 ? -1 : (int32_t)size;
}

static void set_up_card(struct tw_setup *setup)
{
    file = (struct tw_file){.open = mount, .write = write_card, .buffer = sector, .size = sizeof sector};
    set_up_semihost(setup);
}

static void finish_file(void)
{
    is_closing = true;
    while (!tw_file_close(&file)) {
    }
    finish();
}

/* ---- TCP. A packet goes to the UART behind its size in two bytes; a size of 0 is a lost connection ---- */

static bool is_connected;
static uint32_t packets;

static bool dial(void *context)
{
    (void)context;
    require(!is_connected, "closed_before_dialling");
    return is_connected = random_below(8) == 0;
}

static int32_t send_packet(void *context, const uint8_t *bytes, size_t size)
{
    (void)context;
    require(is_connected, "connected_before_sending");
    if (++packets % 7 == 0) {
        return -1;
    }
    size = packets % 14 == 13 ? (size + 1) / 2 : size;
    emit_all((const uint8_t[]){(uint8_t)size, (uint8_t)(size >> 8)}, 2);
    emit_all(bytes, size);
    return (int32_t)size;
}

static int32_t receive_packet(void *context, uint8_t *bytes, size_t size)
{
    static size_t given;
    (void)context;
    require(is_connected, "connected_before_receiving");
    size = given < sizeof unknown_command ? 1 : 0;
    memcpy(bytes, unknown_command + given, size);
    given += size;
    return (int32_t)size;
}

static void hang_up(void *context)
{
    (void)context;
    require(is_connected, "closed_once");
    is_connected = false;
    incidents++;
    emit_all((const uint8_t[]){0, 0}, 2);
}

static struct tw_tcp tcp = {
    .connect = dial, .send = send_packet, .receive = receive_packet, .close = hang_up};

static void set_up_tcp(struct tw_setup *setup)
{
    setup->write = tw_tcp_write;
    setup->read = tw_tcp_read;
    setup->context = &tcp;
}

static void set_up_small_packets(struct tw_setup *setup)
{
    tcp.packet_size = 100;
    set_up_tcp(setup);
}

/* ---- The examples for USB and SPI ---- */

static const uint8_t *usb_packet;
static size_t usb_size;
static uint32_t usb_steps, spi_room;

bool usb_is_configured(void)
{
    return usb_steps > 10;
}

bool usb_is_busy(void)
{
    incidents += usb_packet != NULL;
    return usb_packet != NULL;
}

void usb_transmit(const uint8_t *packet, size_t size)
{
    require(usb_is_configured() && usb_packet == NULL && size <= USB_PACKET_SIZE, "one_packet_at_a_time");
    usb_packet = packet;
    usb_size = size;
}

static void step_usb(void)
{
    if (++usb_steps % 3 == 0 && usb_packet != NULL) {
        emit_all(usb_packet, usb_size);
        usb_packet = NULL;
    }
}

static void set_up_usb(struct tw_setup *setup)
{
    usb_trace_received(unknown_command, sizeof unknown_command);
    setup->write = usb_trace_write;
    setup->read = usb_trace_read;
}

static void finish_usb(void)
{
    while (usb_packet != NULL) {
        step_usb();
    }
    require(usb_size < USB_PACKET_SIZE, "a_short_packet_last");
    finish();
}

bool spi_bridge_is_ready(void)
{
    spi_room = random_below(2) * SPI_BURST_SIZE;
    incidents += spi_room == 0;
    return spi_room > 0;
}

void spi_select(bool is_selected)
{
    require(is_selected != is_connected, "selected_in_turn");
    is_connected = is_selected;
}

void spi_send(uint8_t byte)
{
    require(is_connected && spi_room-- > 0, "the_bridge_has_room");
    emit(byte);
}

static void set_up_spi(struct tw_setup *setup)
{
    setup->write = spi_trace_write;
}

const struct transport modelled[] = {
    {"dma", set_up_dma, NULL, finish_dma},
    {"semihost", set_up_semihost, NULL, finish_file},
    {"card", set_up_card, NULL, finish_file},
    {"tcp", set_up_tcp, NULL, finish},
    {"small-packets", set_up_small_packets, NULL, finish},
    {"usb", set_up_usb, step_usb, finish_usb},
    {"spi", set_up_spi, NULL, finish},
    {NULL, NULL, NULL, NULL},
};
