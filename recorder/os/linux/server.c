/* The service's sockets: it greets whoever connects, records for one host at a time, tells the time, and
 * answers discovery. It never wakes by itself. */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

#include "internal.h"

#define GUESTS (TW__SERVER_FDS - 2)
#define MAX_REQUEST 512
#define SILENCE_MS 30000 /* after which a host that takes nothing counts as gone */

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

struct guest {
    int fd;
    uint64_t number; /* in the order in which they came; 0 if the place is free */
    size_t size;
    uint8_t bytes[MAX_REQUEST];
};

static struct {
    bool is_open, is_leaving;
    int listener, datagrams;
    uint64_t guest_count;
    struct guest guests[GUESTS];
    struct guest *host;
    struct guest *parting; /* it has all, and is yet to hang up */
} server;

static bool is_declined; /* other threads read it */

/* ---- Opening and closing ---- */

static bool parse_address(const char *text, union address *address)
{
    char bare[sizeof tw__options.address];
    size_t length = strlen(text), bracket = text[0] == '[' && text[length - 1] == ']';
    *(char *)mempcpy(bare, text + bracket, length - 2 * bracket) = '\0';
    address->any.sa_family = strchr(bare, ':') != NULL ? AF_INET6 : AF_INET;
    return (address->any.sa_family == AF_INET6
                ? inet_pton(AF_INET6, bare, &address->v6.sin6_addr)
                : inet_pton(AF_INET, strcasecmp(bare, "localhost") == 0 ? "127.0.0.1" : bare,
                            &address->v4.sin_addr)) == 1;
}

static void close_sockets(void)
{
    int error = errno;
    close(server.listener);
    close(server.datagrams);
    errno = error;
}

static bool bind_both(union address address, uint32_t port)
{
    socklen_t size = sizeof address;
    address.v4.sin_port = htons((uint16_t)port); /* at the same place in both families */
    server.listener =
        tw__file_lift(socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    server.datagrams =
        tw__file_lift(socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (server.listener < 0 || server.datagrams < 0 ||
        setsockopt(server.listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(server.listener, &address.any, size) != 0 ||
        getsockname(server.listener, &address.any, &size) != 0 ||
        bind(server.datagrams, &address.any, size) != 0 || listen(server.listener, GUESTS) != 0) {
        close_sockets();
        return false;
    }
    tw__hello.port = ntohs(address.v4.sin_port);
    return true;
}

bool tw__server_open(void)
{
    union address address = {.v6 = {0}};
    if (!parse_address(tw__options.address, &address)) {
        return tw__complain("TRACEWIRE_ADDRESS=%s: give an IP address of this machine, or 0.0.0.0 for all",
                            tw__options.address);
    }
    memset(&server, 0, sizeof server);
    TW__STORE(&is_declined, false);
    uint32_t port = tw__options.first_port;
    while (!bind_both(address, port)) {
        if (errno != EADDRINUSE || (port != 0 && port++ == tw__options.last_port)) {
            return tw__complain(
                "cannot listen on %s, port %u%s: %s; see TRACEWIRE_ADDRESS and TRACEWIRE_PORT",
                tw__options.address, tw__options.first_port,
                tw__options.last_port > tw__options.first_port ? " or those after it" : "", strerror(errno));
        }
    }
    server.is_open = true;
    return true;
}

static void hang_up(struct guest *guest)
{
    if (guest == server.host) {
        tw__recording_end();
        server.host = NULL;
    }
    server.parting = guest != server.parting ? server.parting : NULL;
    if (guest->number != 0) {
        guest->number = 0;
        close(guest->fd);
    }
}

void tw__server_close(void)
{
    if (server.is_open) {
        for (int i = 0; i < GUESTS; i++) {
            hang_up(&server.guests[i]);
        }
        close_sockets();
        server.is_open = false;
    }
}

void tw__server_forget(void)
{
    server.host = NULL;
    tw__server_close();
}

/* ---- Requests ---- */

/* A guest's socket is all but empty, unless it asks without reading; then it loses the connection. */
static void tell(struct guest *guest, enum tw_lx_type type, const void *payload, size_t size)
{
    uint8_t packet[MAX_REQUEST];
    memcpy(packet + sizeof(struct tw_lx_header), payload, size);
    size = tw_lx_seal(packet, type, size, 0);
    if (send(guest->fd, packet, size, MSG_NOSIGNAL | MSG_DONTWAIT) != (ssize_t)size) {
        hang_up(guest);
    }
}

static struct tw_lx_hello hello(void)
{
    struct tw_lx_hello hello = tw__hello;
    hello.flags =
        (tw__options.token[0] != '\0' ? TW_LX_NEEDS_TOKEN : 0) | (server.host != NULL ? TW_LX_HAS_HOST : 0);
    return hello;
}

/* It takes as long wherever the difference is. */
static bool is_token(const struct tw_lx_attach *attach)
{
    unsigned difference = 0;
    for (size_t i = 0; i < sizeof attach->token; i++) {
        difference |= (unsigned)(attach->token[i] ^ tw__options.token[i]);
    }
    return tw__options.token[0] == '\0' || difference == 0;
}

static bool admit(struct guest *guest, const struct tw_lx_attach *request)
{
    if (!is_token(request)) {
        tell(guest, TW_LX_REFUSED, &(uint32_t){TW_LX_WRONG_TOKEN}, sizeof(uint32_t));
        hang_up(guest);
        return false;
    }
    return true;
}

static void attach(struct guest *guest, const struct tw_lx_attach *request)
{
    if (!admit(guest, request)) {
        return;
    }
    if (server.host != NULL && server.host != guest) {
        tell(guest, TW_LX_REFUSED, &(uint32_t){TW_LX_BUSY}, sizeof(uint32_t));
    } else if (!server.is_leaving) {
        tw__filter_override(request->mask, request->filter);
        if (server.host == NULL) {
            server.host = guest;
            tw__recording_begin(guest->fd, true,
                                request->sample_hz <= TW_LX_MAX_SAMPLE_HZ ? request->sample_hz
                                                                          : tw__options.sample_hz);
        }
    }
}

static void tell_time(struct guest *guest, const uint8_t *token)
{
    struct tw_lx_time time = {.clock = tw__clock_now()};
    memcpy(&time.token, token, sizeof time.token);
    if (guest != server.host) {
        tell(guest, TW_LX_TIME, &time, sizeof time);
    } else if (tw__outbox_room() != NULL) {
        tw__outbox_put(TW_LX_TIME, &time, sizeof time);
        tw__outbox_send();
    }
}

static void obey(struct guest *guest, const struct tw_lx_header *header, const uint8_t *payload)
{
    struct tw_lx_attach request;
    if (header->type == TW_LX_ATTACH && header->size >= sizeof request) {
        memcpy(&request, payload, sizeof request);
        attach(guest, &request);
    } else if (header->type == TW_LX_LEAVE && guest == server.host) {
        tw__recording_shut();
    } else if (header->type == TW_LX_LEAVE && header->size >= sizeof request) {
        memcpy(&request, payload, sizeof request);
        if (admit(guest, &request)) {
            TW__STORE(&is_declined, true);
        }
    } else if (header->type == TW_LX_ASK_TIME && header->size >= sizeof(uint64_t)) {
        tell_time(guest, payload);
    }
}

/* A host that does not yet know what it has reached may first send what is meant for a microcontroller. */
static void listen_to(struct guest *guest)
{
    ssize_t got = recv(guest->fd, guest->bytes + guest->size, MAX_REQUEST - guest->size, MSG_DONTWAIT);
    if (got <= 0) {
        if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
            hang_up(guest);
        }
        return;
    }
    size_t size = guest->size + (size_t)got, at = 0;
    while (at < size && guest->number != 0) {
        struct tw_lx_header header;
        enum tw_lx_finding finding = tw_lx_find(guest->bytes + at, size - at, &header);
        if (finding == TW_LX_WHOLE_PACKET) {
            obey(guest, &header, guest->bytes + at + sizeof header);
            at += sizeof header + header.size;
        } else if (finding == TW_LX_PART_OF_PACKET && size - at < MAX_REQUEST) {
            break;
        } else {
            at++;
        }
    }
    guest->size = size - at;
    memmove(guest->bytes, guest->bytes + at, guest->size);
}

/* If every place is taken, the guest that came first and is not the host makes room. */
static void welcome(void)
{
    int fd = tw__file_lift(accept4(server.listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (fd < 0) {
        if (errno != EAGAIN && errno != ECONNABORTED) {
            poll(NULL, 0, 10); /* out of descriptors, and the listener stays readable */
        }
        return;
    }
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){SILENCE_MS}, sizeof(int));
    struct guest *guest = &server.guests[server.host == server.guests];
    for (struct guest *other = server.guests; other < server.guests + GUESTS; other++) {
        guest = other != server.host && other->number < guest->number ? other : guest;
    }
    hang_up(guest);
    *guest = (struct guest){.fd = fd, .number = ++server.guest_count};
    const struct tw_lx_hello greeting = hello();
    tell(guest, TW_LX_HELLO, &greeting, sizeof greeting);
}

/* The answer is no larger than the question, so a forged sender gains nothing by it. */
static void answer_discovery(void)
{
    uint8_t packet[MAX_REQUEST];
    union address sender;
    socklen_t sender_size = sizeof sender;
    struct tw_lx_header header;
    ssize_t size = recvfrom(server.datagrams, packet, sizeof packet, MSG_DONTWAIT, &sender.any, &sender_size);
    if (size > 0 && tw_lx_find(packet, (size_t)size, &header) == TW_LX_WHOLE_PACKET &&
        header.type == TW_LX_DISCOVER && header.size >= sizeof(struct tw_lx_here)) {
        struct tw_lx_here here = {.time.clock = tw__clock_now(), .hello = hello()};
        memcpy(&here.time.token, packet + sizeof header, sizeof here.time.token);
        memcpy(packet + sizeof header, &here, sizeof here);
        sendto(server.datagrams, packet, tw_lx_seal(packet, TW_LX_HERE, sizeof here, 0), MSG_DONTWAIT,
               &sender.any, sender_size);
    }
}

/* ---- The loop ---- */

int tw__server_prepare(struct pollfd fds[TW__SERVER_FDS])
{
    for (int i = 0; i < GUESTS; i++) {
        const struct guest *guest = &server.guests[i];
        bool waits_to_send = guest == server.host && tw__outbox_is_blocked();
        fds[i] = (struct pollfd){guest->number != 0 ? guest->fd : -1,
                                 waits_to_send ? POLLIN | POLLOUT : POLLIN, 0};
    }
    fds[GUESTS] = (struct pollfd){server.is_leaving ? -1 : server.listener, POLLIN, 0};
    fds[GUESTS + 1] = (struct pollfd){server.is_leaving ? -1 : server.datagrams, POLLIN, 0};
    return server.host != NULL ? tw__recording_pause_ms() : -1;
}

/* Closing a socket with unread requests would reset it, and could cost the host the last events. */
static void see_off_host(void)
{
    tw__recording_end();
    if (server.is_leaving) {
        shutdown(server.host->fd, SHUT_WR);
        server.parting = server.host;
    }
    server.host = NULL;
}

void tw__server_work(const struct pollfd fds[TW__SERVER_FDS], bool has_rung)
{
    for (int i = 0; i < GUESTS; i++) {
        if ((fds[i].revents & ~POLLOUT) != 0) {
            listen_to(&server.guests[i]);
        }
    }
    if (fds[GUESTS + 1].revents != 0) {
        answer_discovery();
    }
    if (fds[GUESTS].revents != 0) {
        welcome();
    }
    enum tw__progress progress = server.host != NULL ? tw__recording_work(has_rung) : TW__GOING;
    if (progress == TW__FINISHED) {
        see_off_host();
    } else if (progress == TW__BROKEN) {
        hang_up(server.host);
    }
}

bool tw__server_is_declined(void)
{
    return TW__LOAD(&is_declined);
}

bool tw__server_take_leave(void)
{
    server.is_leaving = true;
    if (server.host != NULL) {
        tw__recording_shut();
    }
    return server.host == NULL && server.parting == NULL;
}
