/* The GDB remote protocol, in the all-stop form that every server has: memory is reached only while the
 * target is halted. */
#include "link/probe/server.h"

enum {
    PACKET_OVERHEAD = 32, /* of a write: the command, the address, the size and the framing */
    DEFAULT_PACKET_SIZE = 256,
    MAX_AT_ONCE = 2048,
    MAX_STRAY_PACKETS = 1000,
    RUN_LENGTH_BIAS = 29,
};

static uint8_t checksum(const char *text, size_t size)
{
    uint8_t sum = 0;
    for (size_t i = 0; i < size; i++) {
        sum += (uint8_t)text[i];
    }
    return sum;
}

static bool send_packet(struct tw_debug_server *server, const char *body)
{
    g_autofree char *packet = g_strdup_printf("$%s#%02x", body, checksum(body, strlen(body)));
    return tw__server_send(server, packet);
}

/* "a*" and a count stand for more of the same. */
static void expand_runs(GString *reply)
{
    g_autofree char *packed = g_strdup(reply->str);
    g_string_truncate(reply, 0);
    for (const char *at = packed; *at != '\0'; at++) {
        if (*at == '*' && reply->len > 0 && at[1] != '\0') {
            for (int more = *++at - RUN_LENGTH_BIAS; more > 0; more--) {
                g_string_append_c(reply, reply->str[reply->len - 1]);
            }
        } else {
            g_string_append_c(reply, *at);
        }
    }
}

/* A letter alone does not tell: the first of a server's features may begin with it too. */
static bool has_status(const char *packet, const char *letters)
{
    return packet[0] != '\0' && strchr(letters, packet[0]) != NULL && g_ascii_isxdigit(packet[1]);
}

/* TCP damages nothing, so a wrong checksum is not worth asking again. */
static bool receive_packet(struct tw_debug_server *server)
{
    if (!tw__server_receive_until(server, '$') || !tw__server_receive_until(server, '#')) {
        return false;
    }
    int high = g_ascii_xdigit_value((char)tw__server_next_byte(server));
    int low = g_ascii_xdigit_value((char)tw__server_next_byte(server));
    if (high < 0 || low < 0 || high * 16 + low != checksum(server->reply->str, server->reply->len)) {
        return tw__server_lose(server, "this port does not speak the GDB protocol");
    }
    expand_runs(server->reply);
    if (has_status(server->reply->str, "WX")) {
        return tw__server_lose(server, "the target has exited");
    }
    return tw__server_send(server, "+");
}

static bool is_stop(const char *packet)
{
    return has_status(packet, "TS");
}

static bool is_console_output(const char *packet)
{
    return packet[0] == 'O' && packet[1] != 'K';
}

/* Semihosting that the server passes on to its debugger. No reply to our requests has both an F and a comma.
 */
static bool is_file_request(const char *packet)
{
    return packet[0] == 'F' && g_ascii_islower(packet[1]) && strchr(packet, ',') != NULL;
}

/* Wait for a stop, or for anything else, passing over what a server may say unasked. */
static bool await(struct tw_debug_server *server, bool wants_stop)
{
    for (unsigned count = 0; count < MAX_STRAY_PACKETS && receive_packet(server); count++) {
        const char *packet = server->reply->str;
        if (is_file_request(packet)) {
            send_packet(server, "F-1,4,C"); /* it was interrupted, and the target is to stop */
        } else if (!is_console_output(packet) && is_stop(packet) == wants_stop) {
            return true;
        }
    }
    return tw__server_lose(server, "the server does not answer what it is asked");
}

static bool ask(struct tw_debug_server *server, const char *request)
{
    if (!server->is_halted) {
        server->is_halted = true;
        if (!tw__server_send(server, "\3") || !await(server, true)) {
            return false;
        }
    }
    return send_packet(server, request) && await(server, false);
}

static bool refused(struct tw_debug_server *server)
{
    g_strlcpy(server->refusal, server->reply->str, sizeof server->refusal);
    return false;
}

/* Servers halt the target for a debugger that connects. */
static bool greet(struct tw_debug_server *server)
{
    server->is_halted = true;
    if (!tw__server_send(server, "+") || !ask(server, "qSupported")) {
        return false;
    }
    const char *told = strstr(server->reply->str, "PacketSize=");
    uint64_t size = told != NULL ? g_ascii_strtoull(strchr(told, '=') + 1, NULL, 16) : DEFAULT_PACKET_SIZE;
    server->most_at_once =
        MIN((MAX(size, 2 * (uint64_t)PACKET_OVERHEAD) - PACKET_OVERHEAD) / 8 * 4, MAX_AT_ONCE);
    return send_packet(server, "?") && await(server, true);
}

/* A server may answer with less than it was asked for. An error has an odd length, or is no number. */
static bool read_memory(struct tw_debug_server *server, uint32_t address, void *bytes, size_t size)
{
    for (size_t got = 0; got < size;) {
        g_autofree char *request = g_strdup_printf("m%x,%zx", address + (uint32_t)got, size - got);
        if (!ask(server, request)) {
            return false;
        }
        const char *hex = server->reply->str;
        size_t length = server->reply->len;
        if (length == 0 || length % 2 != 0 || length / 2 > size - got ||
            strspn(hex, "0123456789abcdefABCDEF") < length) {
            return refused(server);
        }
        for (size_t i = 0; i < length; i += 2) {
            ((uint8_t *)bytes)[got++] =
                (uint8_t)(g_ascii_xdigit_value(hex[i]) * 16 + g_ascii_xdigit_value(hex[i + 1]));
        }
    }
    return true;
}

static bool write_memory(struct tw_debug_server *server, uint32_t address, const void *bytes, size_t size)
{
    g_autoptr(GString) request = g_string_new(NULL);
    g_string_printf(request, "M%x,%zx:", address, size);
    for (size_t i = 0; i < size; i++) {
        g_string_append_printf(request, "%02x", ((const uint8_t *)bytes)[i]);
    }
    return ask(server, request->str) && (strcmp(server->reply->str, "OK") == 0 || refused(server));
}

/* This also takes the place of a detach, after which some servers leave the target halted. A server that is
 * only late finds the request waiting, behind the acknowledgement of its answer. */
static void release(struct tw_debug_server *server)
{
    server->is_halted = false;
    if ((!tw__server_is_lost(server) || tw__server_send(server, "+")) && send_packet(server, "c")) {
        tw__server_receive_until(server, '+');
    }
}

const struct tw_debug_protocol tw__gdb_protocol = {
    .halts = true, .greet = greet, .read = read_memory, .write = write_memory, .release = release};
