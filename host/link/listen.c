/* listen:[HOST:]PORT reads the targets that connect to it, one at a time.
 *
 * A target that was reset connects again without having closed. So a newcomer takes over once the present
 * peer has ended or fallen silent; until then it waits, and no byte of either is lost. */
#include <string.h>
#include <sys/ioctl.h>

#include "link/socket.h"

enum {
    BACKLOG = 16,
    SILENCE_MS = 250,
};

struct listen_link {
    struct tw_link link;
    uv_tcp_t *server;
    bool newcomer;       /* libuv holds a connection for us to accept */
    uv_timer_t *silence; /* runs while the newcomer waits */
    uint64_t bytes_at_last_look;
    struct tw_connection connection;
};

/* Any web page can make the browser send HTTP, or the beginning of TLS, with bytes of its choice to any port.
 */
static bool is_browser(const char *bytes, size_t size)
{
    static const char *const openings[] = {"GET /", "HEAD /", "POST /", "OPTIONS /"};
    for (size_t i = 0; i < G_N_ELEMENTS(openings); i++) {
        if (size >= strlen(openings[i]) && memcmp(bytes, openings[i], strlen(openings[i])) == 0) {
            return true;
        }
    }
    return size > 5 && memcmp(bytes, "\x16\x03\x01", 3) == 0 && bytes[5] == 1;
}

/* Whether a newcomer has shown that it is no target: a browser, or a probe that left without a word. */
static bool is_stray(const uv_tcp_t *tcp)
{
    uv_os_fd_t fd = -1;
    uv_fileno((const uv_handle_t *)tcp, &fd);
    char first[16];
    ssize_t size = recv(fd, first, sizeof first, MSG_PEEK | MSG_DONTWAIT);
    return size == 0 || (size > 0 && is_browser(first, (size_t)size));
}

static void accept_newcomer(struct listen_link *self)
{
    self->newcomer = false;
    uv_timer_stop(self->silence);
    uv_tcp_t *former = self->connection.tcp;
    tw__connection_open(&self->connection);
    if (uv_accept((uv_stream_t *)self->server, (uv_stream_t *)self->connection.tcp) != 0 ||
        (former != NULL && is_stray(self->connection.tcp))) {
        tw__connection_close(&self->connection);
        self->connection.tcp = former;
        return;
    }
    if (former != NULL) {
        tw__link_release(former);
        tw__link_set_state(&self->link, TW_LINK_WAITING, "the peer is silent, and a new one takes its place");
    }
    char peer[TW_ADDRESS_SIZE];
    tw__socket_name(self->connection.tcp, uv_tcp_getpeername, peer);
    tw__connection_read(&self->connection);
    tw__link_set_state(&self->link, TW_LINK_CONNECTED, "connected from %s", peer);
}

static void on_dropped(struct tw_link *link, const char *reason)
{
    struct listen_link *self = (struct listen_link *)link;
    tw__link_set_state(link, TW_LINK_WAITING, "%s; waiting for the next connection", reason);
    if (self->newcomer) {
        accept_newcomer(self);
    }
}

/* Unread bytes count: it may be this program that has stood still. */
static void look_for_silence(uv_timer_t *timer)
{
    struct listen_link *self = timer->data;
    int unread = 0;
    ioctl(tw__connection_descriptor(&self->connection), FIONREAD, &unread);
    if (unread > 0 || self->link.bytes != self->bytes_at_last_look) {
        self->bytes_at_last_look = self->link.bytes;
        return;
    }
    accept_newcomer(self);
}

static void on_connection(uv_stream_t *server, int status)
{
    struct listen_link *self = server->data;
    if (status != 0) {
        return;
    }
    if (self->connection.tcp == NULL) {
        accept_newcomer(self);
        return;
    }
    self->newcomer = true;
    self->bytes_at_last_look = self->link.bytes;
    uv_timer_start(self->silence, look_for_silence, SILENCE_MS, SILENCE_MS);
}

static bool open_listener(struct tw_link *link, const char *address, struct tw_error *err)
{
    struct listen_link *self = (struct listen_link *)link;
    link->live = link->endless = true;
    self->connection.link = link;
    self->connection.dropped = on_dropped;
    self->connection.refuses = is_browser;
    self->silence = tw__link_timer(link);

    struct tw_endpoint endpoint;
    if (!tw__endpoint_parse(link, address, &endpoint, err)) {
        return false;
    }
    bool loopback = endpoint.host[0] == '\0' || g_ascii_strcasecmp(endpoint.host, "localhost") == 0;
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    uv_getaddrinfo_t lookup;
    int error = uv_getaddrinfo(link->loop, &lookup, NULL, loopback ? "127.0.0.1" : endpoint.host,
                               endpoint.port, &hints);
    if (error == 0) {
        self->server = g_new(uv_tcp_t, 1);
        uv_tcp_init(link->loop, self->server);
        self->server->data = self;
        error = uv_tcp_bind(self->server, lookup.addrinfo->ai_addr, 0);
        uv_freeaddrinfo(lookup.addrinfo);
    }
    if (error == 0) {
        error = uv_listen((uv_stream_t *)self->server, BACKLOG, on_connection);
    }
    if (error == 0) {
        char own[TW_ADDRESS_SIZE];
        tw__socket_name(self->server, uv_tcp_getsockname, own);
        const char *colon = strrchr(own, ':');
        link->port = colon != NULL ? (int)g_ascii_strtoll(colon + 1, NULL, 10) : 0;
    }
    return error == 0 || tw_fail(err, TW_ERR_IO, "%s: cannot listen: %s", link->name, uv_strerror(error));
}

static void start(struct tw_link *link)
{
    char own[TW_ADDRESS_SIZE];
    tw__socket_name(((struct listen_link *)link)->server, uv_tcp_getsockname, own);
    tw__link_set_state(link, TW_LINK_WAITING, "listening on %s", own);
}

static void close_listener(struct tw_link *link)
{
    struct listen_link *self = (struct listen_link *)link;
    tw__connection_close(&self->connection);
    tw__link_release(self->server);
    tw__link_release(self->silence);
}

static int descriptor(const struct tw_link *link)
{
    return tw__connection_descriptor(&((const struct listen_link *)link)->connection);
}

const struct tw_link_type tw__link_listen = {
    .scheme = "listen",
    .syntax = "listen:[HOST:]PORT",
    .size = sizeof(struct listen_link),
    .open = open_listener,
    .start = start,
    .close = close_listener,
    .descriptor = descriptor,
};
