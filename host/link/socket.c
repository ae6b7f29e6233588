#include "link/socket.h"

#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>

/* A peer that lost power sends no FIN. These find it out after ten seconds of silence. */
enum {
    KEEPALIVE_IDLE_S = 4,
    KEEPALIVE_INTERVAL_S = 2,
    KEEPALIVE_PROBES = 3,
    SILENCE_MS = 1000 * (KEEPALIVE_IDLE_S + KEEPALIVE_PROBES * KEEPALIVE_INTERVAL_S),
};

bool tw__endpoint_parse(const struct tw_link *link, const char *address, struct tw_endpoint *endpoint,
                        struct tw_error *err)
{
    if (g_str_has_prefix(address, "//")) {
        address += 2;
    }
    const char *colon = strrchr(address, ':');
    const char *port = colon != NULL ? colon + 1 : address;
    size_t length = colon != NULL ? (size_t)(colon - address) : 0;

    guint64 number;
    if (!g_ascii_string_to_unsigned(port, 10, 0, UINT16_MAX, &number, NULL)) {
        return tw_fail(err, TW_ERR_USAGE, "%s: must end in a port number up to 65535; write %s", link->name,
                       link->type->syntax);
    }
    if (length >= 2 && address[0] == '[' && address[length - 1] == ']') {
        address++;
        length -= 2;
    } else if (memchr(address, ':', length) != NULL) {
        return tw_fail(err, TW_ERR_USAGE, "%s: an IPv6 address goes in brackets, as in %.*s[::1]:%s",
                       link->name, tw__link_prefix_size(link), link->type->syntax, port);
    }
    if (length >= sizeof endpoint->host || strcspn(address, "[]/ ") < length) {
        return tw_fail(err, TW_ERR_USAGE, "%s: that is no host name; write %s", link->name,
                       link->type->syntax);
    }
    g_strlcpy(endpoint->host, address, length + 1);
    snprintf(endpoint->port, sizeof endpoint->port, "%u", (uint16_t)number);
    return true;
}

bool tw__endpoint_parse_remote(const struct tw_link *link, const char *address, struct tw_endpoint *endpoint,
                               struct tw_error *err)
{
    if (!tw__endpoint_parse(link, address, endpoint, err)) {
        return false;
    }
    if (endpoint->host[0] == '\0') {
        return tw_fail(err, TW_ERR_USAGE, "%s: the host is missing, as in %.*slocalhost:%s", link->name,
                       tw__link_prefix_size(link), link->type->syntax, endpoint->port);
    }
    return strcmp(endpoint->port, "0") != 0 ||
           tw_fail(err, TW_ERR_USAGE, "%s: nothing can be reached at port 0", link->name);
}

void tw__socket_name(const uv_tcp_t *tcp, int (*get)(const uv_tcp_t *, struct sockaddr *, int *),
                     char name[TW_ADDRESS_SIZE])
{
    struct sockaddr_storage address;
    int size = sizeof address;
    char host[INET6_ADDRSTRLEN];
    char port[6];
    if (get(tcp, (struct sockaddr *)&address, &size) != 0 ||
        getnameinfo((struct sockaddr *)&address, (socklen_t)size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        g_strlcpy(name, "an unknown address", TW_ADDRESS_SIZE);
    } else {
        snprintf(name, TW_ADDRESS_SIZE, address.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    }
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)suggested;
    struct tw_connection *connection = handle->data;
    *buffer = uv_buf_init(connection->buffer, sizeof connection->buffer);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    struct tw_connection *connection = stream->data;
    if (size > 0 && !connection->has_spoken && connection->refuses != NULL &&
        connection->refuses(buffer->base, (size_t)size)) {
        tw__connection_close(connection);
        connection->dropped(connection->link, "refused a web browser: this port is for the target");
    } else if (size > 0) {
        connection->has_spoken = true;
        tw__link_deliver(connection->link, buffer->base, (size_t)size);
    } else if (size < 0) {
        tw__connection_close(connection);
        connection->dropped(connection->link, size == UV_EOF ? "closed by the peer" : uv_strerror((int)size));
    }
}

void tw__connection_open(struct tw_connection *connection)
{
    connection->tcp = g_new(uv_tcp_t, 1);
    uv_tcp_init(connection->link->loop, connection->tcp);
    connection->tcp->data = connection;
}

void tw__connection_read(struct tw_connection *connection)
{
    connection->has_spoken = false;
    uv_os_fd_t fd;
    if (uv_tcp_keepalive(connection->tcp, 1, KEEPALIVE_IDLE_S) == 0 &&
        uv_fileno((uv_handle_t *)connection->tcp, &fd) == 0) {
        setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){KEEPALIVE_INTERVAL_S}, sizeof(int));
        setsockopt(fd, IPPROTO_TCP, TCP_KEEPCNT, &(int){KEEPALIVE_PROBES}, sizeof(int));
        /* No probe goes out while a byte of ours is unacknowledged, and that is retried for a quarter of an
         * hour. The limit would also drop a relay's server for pausing, so that is spared. */
        if (connection->link->type != &tw__link_server) {
            setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){SILENCE_MS}, sizeof(int));
        }
    }
    uv_read_start((uv_stream_t *)connection->tcp, lend_buffer, on_read);
}

int tw__connection_descriptor(const struct tw_connection *connection)
{
    uv_os_fd_t fd = -1;
    uv_fileno((const uv_handle_t *)connection->tcp, &fd);
    return fd;
}

void tw__connection_close(struct tw_connection *connection)
{
    tw__link_release(g_steal_pointer(&connection->tcp));
}
