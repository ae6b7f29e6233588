#include "capture/discovery.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>

#include "decode/service/discovery.h"
#include "decode/tracy/welcome.h"

#define ASK_EVERY_MS 1000

static void lend_buffer(uv_handle_t *handle, size_t wanted G_GNUC_UNUSED, uv_buf_t *buffer)
{
    struct tw_discovery *discovery = handle->data;
    *buffer = uv_buf_init(discovery->datagram, sizeof discovery->datagram);
}

static void note(struct tw_discovery *discovery, struct tw_found *found, const struct sockaddr *sender,
                 bool is_withdrawn)
{
    uv_ip4_name((const struct sockaddr_in *)sender, found->address, sizeof found->address);
    for (guint i = 0; i < discovery->found->len; i++) {
        const struct tw_found *known = &g_array_index(discovery->found, struct tw_found, i);
        if (known->is_tracy == found->is_tracy && known->port == found->port &&
            strcmp(known->address, found->address) == 0) {
            g_array_remove_index_fast(discovery->found, i);
            break;
        }
    }
    if (is_withdrawn || found->port == 0) {
        return;
    }
    if (discovery->found->len == TW_DISCOVERY_MAX_SERVICES) {
        discovery->is_full = true;
    } else {
        g_array_append_val(discovery->found, *found);
    }
}

static void hear(uv_udp_t *udp, ssize_t size, const uv_buf_t *buffer, const struct sockaddr *sender,
                 unsigned flags G_GNUC_UNUSED)
{
    struct tw_discovery *discovery = udp->data;
    const uint8_t *bytes = (const uint8_t *)buffer->base;
    struct tw_lx_here here;
    struct tw_tracy_announcement tracy;
    if (size <= 0) {
        return;
    }
    if (udp == &discovery->listener && tw_tracy_announcement_parse(bytes, (size_t)size, &tracy)) {
        struct tw_found found = {.is_tracy = true, .port = tracy.port, .pid = tracy.pid};
        g_strlcpy(found.name, tracy.program, sizeof found.name);
        note(discovery, &found, sender, tracy.uptime_s == -1);
    } else if (tw_service_read_here(bytes, (size_t)size, &here) && here.time.token == discovery->token) {
        struct tw_found found = {.port = here.hello.port,
                                 .pid = here.hello.pid,
                                 .is_busy = (here.hello.flags & TW_LX_HAS_HOST) != 0};
        g_strlcpy(found.device, here.hello.device, sizeof found.device);
        g_strlcpy(found.name, here.hello.name, sizeof found.name);
        note(discovery, &found, sender, false);
    }
}

/* A question that cannot be sent now is asked again in the next round. */
static void ask_at(struct tw_discovery *discovery, struct sockaddr_in to)
{
    uint8_t packet[TW_SERVICE_QUESTION_SIZE];
    uv_buf_t question = uv_buf_init((char *)packet, (unsigned)tw_service_ask_who(packet, discovery->token));
    for (uint16_t port = TW_LX_FIRST_PORT; port <= TW_LX_LAST_PORT; port++) {
        to.sin_port = htons(port);
        uv_udp_try_send(&discovery->asker, &question, 1, (const struct sockaddr *)&to);
    }
}

static void ask(uv_timer_t *timer)
{
    struct tw_discovery *discovery = timer->data;
    ask_at(discovery, (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}});
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0) {
        return;
    }
    for (const struct ifaddrs *at = all; at != NULL; at = at->ifa_next) {
        if ((at->ifa_flags & IFF_BROADCAST) != 0 && at->ifa_addr != NULL &&
            at->ifa_addr->sa_family == AF_INET) {
            struct sockaddr_in to, mask;
            memcpy(&to, at->ifa_addr, sizeof to);
            memcpy(&mask, at->ifa_netmask, sizeof mask);
            to.sin_addr.s_addr |= ~mask.sin_addr.s_addr;
            ask_at(discovery, to);
        }
    }
    freeifaddrs(all);
}

static int listen_on(struct tw_discovery *discovery, uv_loop_t *loop, uv_udp_t *udp, uint16_t port)
{
    const struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons(port)};
    uv_udp_init(loop, udp);
    udp->data = discovery;
    int error = uv_udp_bind(udp, (const struct sockaddr *)&any, port != 0 ? UV_UDP_REUSEADDR : 0);
    return error != 0 ? error : uv_udp_recv_start(udp, lend_buffer, hear);
}

bool tw_discovery_start(struct tw_discovery *discovery, uv_loop_t *loop, struct tw_error *err)
{
    *discovery = (struct tw_discovery){.token = (uint64_t)g_random_int() << 32 | g_random_int(),
                                       .found = g_array_new(FALSE, FALSE, sizeof(struct tw_found))};
    discovery->tracy_error = listen_on(discovery, loop, &discovery->listener, TW_TRACY_ANNOUNCEMENT_PORT);
    int error = listen_on(discovery, loop, &discovery->asker, 0);
    error = error != 0 ? error : uv_udp_set_broadcast(&discovery->asker, 1);
    if (error != 0) {
        return tw_fail(err, TW_ERR_IO, "cannot ask for services: %s", uv_strerror(error));
    }
    uv_timer_init(loop, &discovery->timer);
    discovery->timer.data = discovery;
    uv_timer_start(&discovery->timer, ask, 0, ASK_EVERY_MS);
    return true;
}
