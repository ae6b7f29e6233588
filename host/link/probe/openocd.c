/* OpenOCD's Tcl port, which reaches the memory of its current target while that runs. */
#include "link/probe/server.h"

#define END_OF_MESSAGE '\x1a'
#define MOST_AT_ONCE 4096
#define NOT_TCL "this is not OpenOCD's Tcl port"

/* The port does not tell an error from a result, so Tcl is asked to. The result follows two characters. */
static bool run(struct tw_debug_server *server, const char *command)
{
    g_autofree char *message =
        g_strdup_printf("format {%%d %%s} [catch {%s} tracewire] $tracewire%c", command, END_OF_MESSAGE);
    if (!tw__server_send(server, message) || !tw__server_receive_until(server, END_OF_MESSAGE)) {
        return false;
    }
    const char *result = server->reply->str;
    if (g_str_has_prefix(result, "0 ")) {
        return true;
    }
    if (!g_ascii_isdigit(result[result[0] == '-']) || strchr(result, ' ') == NULL) {
        return tw__server_lose(server, NOT_TCL);
    }
    g_strlcpy(server->refusal, strchr(result, ' ') + 1, sizeof server->refusal);
    g_strstrip(server->refusal);
    return false;
}

/* A GDB server halts the target for whoever connects, and passes over Tcl in silence. This script holds a
 * packet with a wrong checksum, so that it says something: a minus, if not first a plus or a stop reply.
 * OpenOCD then takes no packet that is longer than this one. */
static bool is_tcl_port(struct tw_debug_server *server)
{
    int first = tw__server_send(server, "string length {$tcl#ff}\x1a") ? tw__server_next_byte(server) : -1;
    if (first == '-' || first == '+' || first == '$') {
        tw__gdb_protocol.release(server);
        return tw__server_lose(server,
                               "this is a GDB port: use gdb:, or OpenOCD's Tcl port, which is usually 6666");
    }
    return (first == '7' && tw__server_receive_until(server, END_OF_MESSAGE)) ||
           tw__server_lose(server, NOT_TCL);
}

static bool greet(struct tw_debug_server *server)
{
    server->most_at_once = MOST_AT_ONCE;
    if (!is_tcl_port(server)) {
        return false;
    }
    return (run(server, "info commands read_memory") && strstr(server->reply->str, "read_memory") != NULL) ||
           tw__server_lose(server, "OpenOCD has no read_memory: it needs a target, and to be 0.12 or later");
}

/* Whole words are quickest, and an offset that the target is changing is never seen in halves. */
static bool read_memory(struct tw_debug_server *server, uint32_t address, void *bytes, size_t size)
{
    uint32_t words[MOST_AT_ONCE / 4 + 1];
    size_t count = (address % 4 + size + 3) / 4;
    g_autofree char *command = g_strdup_printf("read_memory 0x%x 32 %zu", address & ~3u, count);
    if (!run(server, command)) {
        return false;
    }
    char *at = server->reply->str + 2;
    for (size_t i = 0; i < count; i++) {
        const char *start = at;
        words[i] = GUINT32_TO_LE((uint32_t)g_ascii_strtoull(start, &at, 0));
        if (at == start) {
            return tw__server_lose(server, "OpenOCD's read_memory gave too few numbers");
        }
    }
    memcpy(bytes, (uint8_t *)words + address % 4, size);
    return true;
}

static bool write_memory(struct tw_debug_server *server, uint32_t address, const void *bytes, size_t size)
{
    size_t width = (address | size) % 4 == 0 ? 4 : 1;
    g_autoptr(GString) command = g_string_new(NULL);
    g_string_printf(command, "write_memory 0x%x %zu {", address, 8 * width);
    for (size_t at = 0; at < size; at += width) {
        uint32_t value = 0;
        memcpy(&value, (const uint8_t *)bytes + at, width);
        g_string_append_printf(command, " 0x%x", GUINT32_FROM_LE(value));
    }
    return run(server, g_string_append_c(command, '}')->str);
}

const struct tw_debug_protocol tw__openocd_protocol = {
    .greet = greet, .read = read_memory, .write = write_memory};
