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

static bool is_own(const struct tw_discovery *discovery, in_addr_t address)
{
    bool is_found = ntohl(address) >> 24 == IN_LOOPBACKNET;
    for (guint i = 0; i < discovery->own->len; i++) {
        is_found |= g_array_index(discovery->own, in_addr_t, i) == address;
    }
    return is_found;
}

/* A Tracy client of this machine announces itself from any of its addresses, and always listens on loopback.
 */
static void note(struct tw_discovery *discovery, struct tw_found *found, const struct sockaddr *sender)
{
    struct sockaddr_in from;
    memcpy(&from, sender, sizeof from);
    found->is_local = is_own(discovery, from.sin_addr.s_addr);
    if (found->is_local && found->is_tracy) {
        from.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    }
    uv_ip4_name(&from, found->address, sizeof found->address);
    found->first_heard_ms = found->heard_ms = uv_now(discovery->asker.loop);
    for (guint i = 0; i < discovery->found->len; i++) {
        struct tw_found *known = &g_array_index(discovery->found, struct tw_found, i);
        if (known->is_tracy == found->is_tracy && known->port == found->port &&
            strcmp(known->address, found->address) == 0) {
            found->first_heard_ms =
                known->instance == found->instance ? known->first_heard_ms : found->heard_ms;
            *known = *found;
            return;
        }
    }
    if (discovery->found->len == TW_DISCOVERY_MAX_SERVICES) {
        discovery->is_full = true;
    } else if (found->port != 0) {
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
        struct tw_found found = {
            .is_tracy = true, .port = tracy.port, .pid = tracy.pid, .is_withdrawn = tracy.uptime_s == -1};
        g_strlcpy(found.name, tracy.program, sizeof found.name);
        note(discovery, &found, sender);
    } else if (tw_service_read_here(bytes, (size_t)size, &here) && here.time.token == discovery->token) {
        struct tw_found found = {.port = here.hello.port,
                                 .pid = here.hello.pid,
                                 .instance = here.hello.instance,
                                 .is_busy = (here.hello.flags & TW_LX_HAS_HOST) != 0};
        g_strlcpy(found.device, here.hello.device, sizeof found.device);
        g_strlcpy(found.name, here.hello.name, sizeof found.name);
        note(discovery, &found, sender);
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
    for (guint i = 0; i < discovery->included->len; i++) {
        ask_at(discovery, g_array_index(discovery->included, struct sockaddr_in, i));
    }
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0) {
        return;
    }
    g_array_set_size(discovery->own, 0);
    for (const struct ifaddrs *at = all; at != NULL; at = at->ifa_next) {
        if (at->ifa_addr == NULL || at->ifa_addr->sa_family != AF_INET) {
            continue;
        }
        struct sockaddr_in to, mask;
        memcpy(&to, at->ifa_addr, sizeof to);
        g_array_append_val(discovery->own, to.sin_addr.s_addr);
        if ((at->ifa_flags & IFF_BROADCAST) != 0) {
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
    uv_unref((uv_handle_t *)udp);
    int error = uv_udp_bind(udp, (const struct sockaddr *)&any, port != 0 ? UV_UDP_REUSEADDR : 0);
    return error != 0 ? error : uv_udp_recv_start(udp, lend_buffer, hear);
}

bool tw_discovery_start(struct tw_discovery *discovery, uv_loop_t *loop, struct tw_error *err)
{
    *discovery = (struct tw_discovery){.token = (uint64_t)g_random_int() << 32 | g_random_int(),
                                       .found = g_array_new(FALSE, FALSE, sizeof(struct tw_found)),
                                       .own = g_array_new(FALSE, FALSE, sizeof(in_addr_t)),
                                       .included = g_array_new(FALSE, FALSE, sizeof(struct sockaddr_in))};
    discovery->tracy_error = listen_on(discovery, loop, &discovery->listener, TW_TRACY_ANNOUNCEMENT_PORT);
    int error = listen_on(discovery, loop, &discovery->asker, 0);
    error = error != 0 ? error : uv_udp_set_broadcast(&discovery->asker, 1);
    if (error != 0) {
        return tw_fail(err, TW_ERR_IO, "cannot ask for services: %s", uv_strerror(error));
    }
    uv_timer_init(loop, &discovery->timer);
    discovery->timer.data = discovery;
    tw_discovery_ask(discovery, true);
    return true;
}

void tw_discovery_clear(struct tw_discovery *discovery)
{
    g_clear_pointer(&discovery->found, g_array_unref);
    g_clear_pointer(&discovery->own, g_array_unref);
    g_clear_pointer(&discovery->included, g_array_unref);
}

void tw_discovery_ask(struct tw_discovery *discovery, bool asks)
{
    if (asks) {
        uv_timer_start(&discovery->timer, ask, 0, ASK_EVERY_MS);
    } else {
        uv_timer_stop(&discovery->timer);
    }
}

void tw_discovery_include(struct tw_discovery *discovery, struct sockaddr_in device)
{
    for (guint i = 0; i < discovery->included->len; i++) {
        if (g_array_index(discovery->included, struct sockaddr_in, i).sin_addr.s_addr ==
            device.sin_addr.s_addr) {
            return;
        }
    }
    g_array_append_val(discovery->included, device);
}

static int by_device_and_name(const void *left, const void *right)
{
    const struct tw_found *a = left, *b = right;
    int order = strcmp(a->address, b->address);
    order = order != 0 ? order : strcmp(a->name, b->name);
    return order != 0 ? order : a->port - b->port;
}

void tw_discovery_sort(struct tw_discovery *discovery)
{
    g_array_sort(discovery->found, by_device_and_name);
}

char *tw_found_source(const struct tw_found *found)
{
    return g_strdup_printf("%s:%s:%u", found->is_tracy ? "tracy" : "tcp", found->address, found->port);
}
