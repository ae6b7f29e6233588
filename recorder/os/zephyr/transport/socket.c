/* A TCP server for one host at a time, on every interface. */
#include <errno.h>
#include <tracewire/tcp.h>
#include <zephyr/net/socket.h>

#include "../port.h"

#ifdef CONFIG_NET_IPV6 /* which serves IPv4 too, with CONFIG_NET_IPV4_MAPPING_TO_IPV6 */
#define IS_IPV6 (!IS_ENABLED(CONFIG_NET_IPV4) || IS_ENABLED(CONFIG_NET_IPV4_MAPPING_TO_IPV6))
#else
#define IS_IPV6 0
#endif

static int listener = -1, connection = -1;

static bool is_listening(void)
{
    if (listener >= 0) {
        return true;
    }
#if IS_IPV6
    const struct sockaddr_in6 any = {.sin6_family = AF_INET6, .sin6_port = htons(CONFIG_TRACEWIRE_TCP_PORT)};
#else
    const struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons(CONFIG_TRACEWIRE_TCP_PORT)};
#endif
    listener = zsock_socket(IS_IPV6 ? AF_INET6 : AF_INET, SOCK_STREAM, IPPROTO_TCP);
    if (listener >= 0 && (zsock_bind(listener, (const struct sockaddr *)&any, sizeof any) != 0 ||
                          zsock_listen(listener, 1) != 0)) {
        zsock_close(listener);
        listener = -1;
    }
    return listener >= 0;
}

static bool accept_host(void *context)
{
    ARG_UNUSED(context);
    if (is_listening() && zsock_poll(&(struct zsock_pollfd){listener, ZSOCK_POLLIN, 0}, 1, 0) > 0) {
        connection = zsock_accept(listener, NULL, NULL);
    }
    return connection >= 0;
}

static int32_t unless_lost(ssize_t result)
{
    return result < 0 && (errno == EAGAIN || errno == ENOBUFS || errno == ENOMEM) ? 0 : (int32_t)result;
}

static int32_t send_bytes(void *context, const uint8_t *bytes, size_t size)
{
    ARG_UNUSED(context);
    return unless_lost(zsock_send(connection, bytes, size, ZSOCK_MSG_DONTWAIT));
}

static int32_t receive_bytes(void *context, uint8_t *bytes, size_t size)
{
    ARG_UNUSED(context);
    ssize_t got = zsock_recv(connection, bytes, size, ZSOCK_MSG_DONTWAIT);
    return got == 0 ? -1 : unless_lost(got);
}

static void hang_up(void *context)
{
    ARG_UNUSED(context);
    zsock_close(connection);
    connection = -1;
}

void tw__zephyr_transport(struct tw_setup *setup)
{
    static struct tw_tcp tcp = {
        .connect = accept_host, .send = send_bytes, .receive = receive_bytes, .close = hang_up};
    setup->write = tw_tcp_write;
    setup->context = &tcp;
    TW__SET_READ(setup, tw_tcp_read);
}
