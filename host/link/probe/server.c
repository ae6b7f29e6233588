#include "link/probe/server.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

enum {
    CONNECT_TIMEOUT_S = 2,
    ANSWER_TIMEOUT_S = 5,
    MAX_REPLY = 1 << 20,
};

bool tw__server_lose(struct tw_debug_server *server, const char *reason)
{
    if (!tw__server_is_lost(server)) {
        g_strlcpy(server->lost, reason, sizeof server->lost);
    }
    return false;
}

/* Returns a descriptor, or -1 and errno. */
static int connect_to(const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0) {
        return -1;
    }
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = CONNECT_TIMEOUT_S},
               sizeof(struct timeval));
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = ANSWER_TIMEOUT_S},
               sizeof(struct timeval));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connect(fd, address->ai_addr, address->ai_addrlen) != 0) {
        int error = errno == EINPROGRESS ? ETIMEDOUT : errno;
        close(fd);
        errno = error;
        return -1;
    }
    return fd;
}

bool tw__server_dial(struct tw_debug_server *server, const struct tw_endpoint *endpoint)
{
    *server = (struct tw_debug_server){.protocol = server->protocol, .fd = -1, .reply = g_string_new(NULL)};
    struct addrinfo *addresses;
    int error = getaddrinfo(endpoint->host, endpoint->port, &(struct addrinfo){.ai_socktype = SOCK_STREAM},
                            &addresses);
    if (error != 0) {
        return tw__server_lose(server, gai_strerror(error));
    }
    for (const struct addrinfo *address = addresses; address != NULL && server->fd < 0;
         address = address->ai_next) {
        server->fd = connect_to(address);
        error = errno;
    }
    freeaddrinfo(addresses);
    return server->fd >= 0 ? server->protocol->greet(server) : tw__server_lose(server, uv_strerror(-error));
}

void tw__server_hang_up(struct tw_debug_server *server)
{
    if (server->fd >= 0) {
        tw__server_release(server);
        close(server->fd);
        server->fd = -1;
    }
    g_string_free(g_steal_pointer(&server->reply), TRUE);
}

bool tw__server_send(struct tw_debug_server *server, const char *text)
{
    for (size_t left = strlen(text); left > 0;) {
        ssize_t sent = send(server->fd, text, left, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) {
            return tw__server_lose(server, uv_strerror(-errno));
        }
        text += MAX(sent, 0);
        left -= (size_t)MAX(sent, 0);
    }
    return true;
}

int tw__server_next_byte(struct tw_debug_server *server)
{
    while (server->received_at == server->received_size && !tw__server_is_lost(server)) {
        /* A server that sends a reply in two parts may hold the second back until the first is acknowledged.
         */
        setsockopt(server->fd, IPPROTO_TCP, TCP_QUICKACK, &(int){1}, sizeof(int));
        ssize_t size = recv(server->fd, server->received, sizeof server->received, 0);
        if (size > 0) {
            server->received_at = 0;
            server->received_size = (size_t)size;
        } else if (size == 0 || errno != EINTR) {
            tw__server_lose(server, size == 0 ? "closed by the server"
                                    : errno == EAGAIN
                                        ? "no answer: is it the right port, and free of other debuggers?"
                                        : uv_strerror(-errno));
        }
    }
    return tw__server_is_lost(server) ? -1 : (uint8_t)server->received[server->received_at++];
}

bool tw__server_receive_until(struct tw_debug_server *server, char end)
{
    g_string_truncate(server->reply, 0);
    for (int byte; (byte = tw__server_next_byte(server)) != end;) {
        if (byte < 0 || server->reply->len == MAX_REPLY) {
            return tw__server_lose(server, "this port speaks another protocol");
        }
        g_string_append_c(server->reply, (char)byte);
    }
    return true;
}

bool tw__server_read(struct tw_debug_server *server, uint32_t address, void *bytes, size_t size)
{
    bool ok = !tw__server_is_lost(server);
    for (size_t at = 0; ok && at < size; at += server->most_at_once) {
        ok = server->protocol->read(server, address + (uint32_t)at, (uint8_t *)bytes + at,
                                    MIN(size - at, server->most_at_once));
    }
    return ok;
}

bool tw__server_write(struct tw_debug_server *server, uint32_t address, const void *bytes, size_t size)
{
    bool ok = !tw__server_is_lost(server);
    for (size_t at = 0; ok && at < size; at += server->most_at_once) {
        ok = server->protocol->write(server, address + (uint32_t)at, (const uint8_t *)bytes + at,
                                     MIN(size - at, server->most_at_once));
    }
    return ok;
}

void tw__server_release(struct tw_debug_server *server)
{
    if (server->is_halted) {
        server->protocol->release(server);
    }
}
