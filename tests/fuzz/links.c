/* What links read for themselves: SWO packets, a debug server's replies, and discovery's datagrams. */
#include <sys/socket.h>
#include <unistd.h>

#include "decode/service/discovery.h"
#include "decode/tracy/welcome.h"
#include "fuzz.h"
#include "link/itm_packets.h"
#include "link/probe/black_box.h"
#include "link/probe/rtt.h"

/* The first byte is the port. */
void fuzz_itm(struct bytes input)
{
    struct tw_itm_parser whole = {.port = take_byte(&input)}, split = whole;
    g_autofree uint8_t *expected = exact_copy(input), *found = exact_copy(input);
    size_t size = tw_itm_extract(&whole, input.at, input.size, expected), found_size = 0;
    uint64_t seed = input.size;
    for (size_t at = 0, piece; at < input.size; at += piece) {
        piece = next_piece(&seed, input.size - at);
        found_size += tw_itm_extract(&split, input.at + at, piece, found + found_size);
    }
    CHECK(found_size == size && memcmp(found, expected, size) == 0);
    CHECK(size == whole.bytes_of_port[whole.port]);
    CHECK(tw_itm_busiest_port(&whole) == tw_itm_busiest_port(&split));
}

#define ADDRESS 0x20000000
#define POLLS 3

static void read_target(struct tw_debug_server *server, bool is_box)
{
    g_autoptr(GString) words = g_string_new(NULL);
    g_autoptr(GByteArray) data = g_byte_array_new();
    struct tw_rtt_reader rtt = {
        .wanted_up = TW_RTT_UNSET, .wanted_down = TW_RTT_UNSET, .wanted_mode = TW_RTT_UNSET};
    if (is_box) {
        note_outcome(1 + tw__black_box_read(server, ADDRESS, data, words));
    } else if (tw__rtt_attach(&rtt, server, ADDRESS, words)) {
        for (int poll = 0; poll < POLLS && tw__rtt_receive(&rtt, server, data); poll++) {
            note_outcome(3 + poll);
            CHECK(tw__rtt_send(&rtt, server, (const uint8_t *)"command", 7) <= 7);
        }
    }
    CHECK(words->len > 0);
}

/* The first byte says what is read, and the rest is all that the server says. Requests that it has no room
 * for end the connection. */
static void converse(const struct tw_debug_protocol *protocol, sealer *seal, struct bytes input)
{
    uint8_t choice = take_byte(&input);
    g_autoptr(GByteArray) said = g_byte_array_append(g_byte_array_sized_new(1), input.at, (guint)input.size);
    if (seal != NULL && choice < 0x80) {
        seal(said);
    }
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    CHECK(send(ends[1], said->data, said->len, 0) >= 0 && shutdown(ends[1], SHUT_WR) == 0);
    struct tw_debug_server server = {.protocol = protocol, .fd = ends[0], .reply = g_string_new(NULL)};
    if (protocol->greet(&server)) {
        read_target(&server, choice % 2);
    }
    tw__server_hang_up(&server);
    close(ends[1]);
}

void fuzz_gdb(struct bytes input)
{
    converse(&tw__gdb_protocol, seal_gdb, input);
}

void fuzz_openocd(struct bytes input)
{
    converse(&tw__openocd_protocol, NULL, input);
}

#define IS_TERMINATED(text) (memchr(text, '\0', sizeof(text)) != NULL)

static void read_datagram(struct bytes datagram)
{
    g_autofree uint8_t *bytes = exact_copy(datagram);
    struct tw_tracy_announcement announcement;
    struct tw_lx_here here;
    struct tw_lx_time time;
    if (tw_tracy_announcement_parse(bytes, datagram.size, &announcement)) {
        CHECK(IS_TERMINATED(announcement.program));
    }
    if (tw_service_read_here(bytes, datagram.size, &here)) {
        CHECK(IS_TERMINATED(here.hello.boot_id) && IS_TERMINATED(here.hello.device) &&
              IS_TERMINATED(here.hello.name));
    }
    note_outcome(1 + tw_service_read_time(bytes, datagram.size, &time));
}

void fuzz_discovery(struct bytes input)
{
    read_datagram(input);
    g_autoptr(GByteArray) sealed =
        g_byte_array_append(g_byte_array_sized_new(1), input.at, (guint)input.size);
    seal_packets(sealed);
    read_datagram((struct bytes){sealed->data, sealed->len});
}
