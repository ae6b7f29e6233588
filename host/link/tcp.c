/* tcp:HOST:PORT connects to a target, and again whenever the connection is lost. So do
 * tracy:HOST[:PORT], and a relay to its server. */
#include "link/socket.h"

#include <string.h>

#define TRACY_PORT "8086"

enum {
    RETRY_MS = 200,
    CONNECT_TIMEOUT_MS = 3000, /* the kernel's own retries grow to a minute apart */
};

struct tcp_link {
    struct tw_link link;
    struct tw_endpoint endpoint;
    uv_timer_t *timer;
    uv_getaddrinfo_t *lookup; /* while one is under way */
    struct addrinfo *addresses;
    const struct addrinfo *untried;
    struct tw_connection connection;
    bool is_redialling; /* nobody has been told that the last connection ended */
};

static void look_up(uv_timer_t *timer);
static void try_next_address(struct tcp_link *self, int last_error);

static void retry_later(struct tcp_link *self, int error)
{
    if (self->link.state == TW_LINK_OPENING || self->is_redialling) {
        self->is_redialling = false;
        tw__link_set_state(&self->link, TW_LINK_WAITING, "%s; waiting for the %s", uv_strerror(error),
                           self->link.type == &tw__link_server ? "server" : "target");
    }
    uv_timer_start(self->timer, look_up, RETRY_MS, 0);
}

static void on_dropped(struct tw_link *link, const char *reason)
{
    tw__link_set_state(link, TW_LINK_WAITING, "%s; reconnecting", reason);
    uv_timer_start(((struct tcp_link *)link)->timer, look_up, RETRY_MS, 0);
}

static void hang_up(struct tw_link *link, const char *reason)
{
    struct tcp_link *self = (struct tcp_link *)link;
    tw__connection_close(&self->connection);
    on_dropped(link, reason[0] != '\0' ? reason : "hung up");
    if (reason[0] == '\0') {
        self->is_redialling = true;
        uv_timer_start(self->timer, look_up, 0, 0);
    }
}

static void on_connect(uv_connect_t *request, int status)
{
    struct tcp_link *self = request->data;
    g_free(request);
    if (status == UV_ECANCELED) {
        return;
    }
    if (status != 0) {
        try_next_address(self, status);
        return;
    }

    /* A socket that keeps dialling a free local port is in the end given that port, and reaches itself. */
    char own[TW_ADDRESS_SIZE];
    char peer[TW_ADDRESS_SIZE];
    tw__socket_name(self->connection.tcp, uv_tcp_getsockname, own);
    tw__socket_name(self->connection.tcp, uv_tcp_getpeername, peer);
    if (strcmp(own, peer) == 0) {
        try_next_address(self, UV_ECONNREFUSED);
        return;
    }
    uv_timer_stop(self->timer);
    self->is_redialling = false;
    tw__connection_read(&self->connection);
    tw__link_set_state(&self->link, TW_LINK_CONNECTED, "connected to %s", peer);
}

static void on_timeout(uv_timer_t *timer)
{
    try_next_address(timer->data, UV_ETIMEDOUT);
}

static void try_next_address(struct tcp_link *self, int last_error)
{
    tw__connection_close(&self->connection);
    while (self->untried != NULL) {
        const struct sockaddr *address = self->untried->ai_addr;
        self->untried = self->untried->ai_next;

        uv_connect_t *request = g_new(uv_connect_t, 1);
        request->data = self;
        tw__connection_open(&self->connection);
        last_error = uv_tcp_connect(request, self->connection.tcp, address, on_connect);
        if (last_error == 0) {
            uv_timer_start(self->timer, on_timeout, CONNECT_TIMEOUT_MS, 0);
            return;
        }
        g_free(request);
        tw__connection_close(&self->connection);
    }
    retry_later(self, last_error);
}

static void on_addresses(uv_getaddrinfo_t *lookup, int status, struct addrinfo *addresses)
{
    struct tcp_link *self = lookup->data;
    g_free(lookup);
    if (self == NULL) {
        uv_freeaddrinfo(addresses);
        return;
    }
    self->lookup = NULL;
    uv_freeaddrinfo(self->addresses);
    self->untried = self->addresses = addresses;
    try_next_address(self, status);
}

/* The name is looked up for every attempt: a target that restarts may come back at another address. */
static void look_up(uv_timer_t *timer)
{
    struct tcp_link *self = timer->data;
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    self->lookup = g_new(uv_getaddrinfo_t, 1);
    self->lookup->data = self;
    int error = uv_getaddrinfo(self->link.loop, self->lookup, on_addresses, self->endpoint.host,
                               self->endpoint.port, &hints);
    if (error != 0) {
        g_free(g_steal_pointer(&self->lookup));
        retry_later(self, error);
    }
}

static bool open_tcp(struct tw_link *link, const char *address, struct tw_error *err)
{
    struct tcp_link *self = (struct tcp_link *)link;
    link->live = link->endless = true;
    self->connection.link = link;
    self->connection.dropped = on_dropped;
    self->timer = tw__link_timer(link);
    return tw__endpoint_parse_remote(link, address, &self->endpoint, err);
}

static bool open_tracy(struct tw_link *link, const char *address, struct tw_error *err)
{
    link->format = "tracy";
    bool has_port = strchr(address, ':') != NULL && !g_str_has_suffix(address, "]");
    g_autofree char *whole = g_strconcat(address, has_port ? "" : ":" TRACY_PORT, NULL);
    return open_tcp(link, whole, err);
}

static void start(struct tw_link *link)
{
    look_up(((struct tcp_link *)link)->timer);
}

static void break_off(struct tcp_link *self)
{
    if (self->lookup != NULL) {
        self->lookup->data = NULL;
        uv_cancel((uv_req_t *)g_steal_pointer(&self->lookup));
    }
    tw__connection_close(&self->connection);
}

static void suspend(struct tw_link *link, const char *reason)
{
    struct tcp_link *self = (struct tcp_link *)link;
    break_off(self);
    uv_timer_stop(self->timer);
    tw__link_set_state(link, TW_LINK_WAITING, "%s", reason);
}

static void close_tcp(struct tw_link *link)
{
    struct tcp_link *self = (struct tcp_link *)link;
    break_off(self);
    tw__link_release(self->timer);
    uv_freeaddrinfo(self->addresses);
}

static int descriptor(const struct tw_link *link)
{
    return tw__connection_descriptor(&((const struct tcp_link *)link)->connection);
}

#define DIALLING_LINK(its_scheme, its_syntax, its_open)                                                      \
    {                                                                                                        \
        .scheme = (its_scheme), .syntax = (its_syntax), .size = sizeof(struct tcp_link), .open = (its_open), \
        .start = start, .close = close_tcp, .descriptor = descriptor, .hang_up = hang_up, .suspend = suspend \
    }

const struct tw_link_type tw__link_tcp = DIALLING_LINK("tcp", "tcp:HOST:PORT", open_tcp);
const struct tw_link_type tw__link_server = DIALLING_LINK(NULL, "HOST:PORT", open_tcp);
const struct tw_link_type tw__link_tracy = DIALLING_LINK("tracy", "tracy:HOST[:PORT]", open_tracy);
