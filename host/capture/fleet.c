#include "capture/fleet.h"

#include <string.h>

#define LOOPBACK "127.0.0.1"

enum {
    POLL_MS = 50,
    SETTLE_MS = 100, /* in which a service is heard at all its addresses */
    LOOK_MS = 10000,
    MISSED_MS = 2500,  /* two of our questions */
    SILENCE_MS = 7000, /* two of Tracy's announcements */
    MAX_DEVICES = 256,
};

struct added {
    struct tw_source_setup setup;
    struct tw_error refusal;
    bool is_told;
    size_t source; /* its number in the capture */
};

struct tw_fleet {
    struct tw_capture *capture;
    uv_loop_t *loop;
    struct tw_source_setup model;
    void (*warn)(const char *text);
    struct tw_discovery discovery;
    bool is_started, is_full;
    uv_timer_t timer;
    uint64_t looked_at;
    GPtrArray *devices;    /* the addresses and names that are followed */
    GHashTable *addresses; /* of the devices that were given by a host name */
    GPtrArray *added;
};

static void free_added(void *object)
{
    struct added *added = object;
    g_free((char *)added->setup.name);
    g_free(added);
}

struct tw_fleet *tw_fleet_new(struct tw_capture *capture, uv_loop_t *loop,
                              const struct tw_source_setup *model, void (*warn)(const char *text))
{
    struct tw_fleet *fleet = g_new(struct tw_fleet, 1);
    *fleet = (struct tw_fleet){capture,
                               loop,
                               *model,
                               warn,
                               .devices = g_ptr_array_new_with_free_func(g_free),
                               .addresses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                               .added = g_ptr_array_new_with_free_func(free_added)};
    uv_timer_init(loop, &fleet->timer);
    fleet->timer.data = fleet;
    return fleet;
}

void tw_fleet_free(struct tw_fleet *fleet)
{
    tw_discovery_clear(&fleet->discovery);
    g_ptr_array_unref(fleet->devices);
    g_hash_table_unref(fleet->addresses);
    g_ptr_array_unref(fleet->added);
    g_free(fleet);
}

/* ---- The list ---- */

static const struct tw_found *found_at(const struct tw_fleet *fleet, guint index)
{
    return &g_array_index(fleet->discovery.found, struct tw_found, index);
}

static const struct tw_link *link_to(const struct tw_fleet *fleet, const struct tw_found *found)
{
    g_autofree char *source = tw_found_source(found);
    for (size_t i = 0; i < tw_capture_source_count(fleet->capture); i++) {
        if (strcmp(tw_capture_link(fleet->capture, i)->name, source) == 0) {
            return tw_capture_link(fleet->capture, i);
        }
    }
    return NULL;
}

static const char *device_of(const struct tw_fleet *fleet, const struct tw_found *found)
{
    const struct tw_found *named = found;
    for (guint i = 0; named->device[0] == '\0' && i < fleet->discovery.found->len; i++) {
        named = strcmp(found_at(fleet, i)->address, found->address) == 0 ? found_at(fleet, i) : named;
    }
    return named->device;
}

static bool is_on(const struct tw_fleet *fleet, const struct tw_found *found, const char *device)
{
    return strcmp(device, found->address) == 0 || (found->is_local && strcmp(device, LOOPBACK) == 0) ||
           g_ascii_strcasecmp(device, device_of(fleet, found)) == 0;
}

static bool is_followed(const struct tw_fleet *fleet, const struct tw_found *found)
{
    for (guint i = 0; i < fleet->devices->len; i++) {
        if (is_on(fleet, found, fleet->devices->pdata[i])) {
            return true;
        }
    }
    return false;
}

bool tw_fleet_has_heard(const struct tw_fleet *fleet, const char *device)
{
    const char *address = g_hash_table_lookup(fleet->addresses, device);
    for (guint i = 0; fleet->is_started && i < fleet->discovery.found->len; i++) {
        const struct tw_found *found = found_at(fleet, i);
        if (is_on(fleet, found, device) || (address != NULL && is_on(fleet, found, address))) {
            return true;
        }
    }
    return false;
}

static struct added *added_for(const struct tw_fleet *fleet, const struct tw_found *found)
{
    g_autofree char *source = tw_found_source(found);
    for (guint i = 0; i < fleet->added->len; i++) {
        struct added *added = fleet->added->pdata[i];
        if (added->source < tw_capture_source_count(fleet->capture) &&
            strcmp(added->setup.name, source) == 0) {
            return added;
        }
    }
    return NULL;
}

/* A link that has no connection counts for less than an address at which the service still answers. */
static int merit(const struct tw_fleet *fleet, const struct tw_found *found)
{
    const struct tw_link *link = link_to(fleet, found);
    return 16 * (link != NULL && link->state == TW_LINK_CONNECTED) +
           8 * (uv_now(fleet->loop) - found->heard_ms < MISSED_MS) +
           4 * (link != NULL && !link->is_suspended) + 2 * is_followed(fleet, found) +
           (strcmp(found->address, LOOPBACK) == 0);
}

/* The entry of the address at which this service is best reached; of equals, the first. */
static const struct tw_found *best_for(const struct tw_fleet *fleet, const struct tw_found *found)
{
    const struct tw_found *best = NULL;
    for (guint i = 0; !found->is_tracy && i < fleet->discovery.found->len; i++) {
        const struct tw_found *other = found_at(fleet, i);
        if (!other->is_tracy && other->instance == found->instance && other->pid == found->pid &&
            (best == NULL || merit(fleet, other) > merit(fleet, best))) {
            best = other;
        }
    }
    return best != NULL ? best : found;
}

/* A Tracy client is silent while it has a server, so one that is ours stays listed. */
void tw_fleet_each(struct tw_fleet *fleet, tw_fleet_visitor *visit, void *context)
{
    if (!fleet->is_started) {
        return;
    }
    tw_discovery_sort(&fleet->discovery);
    for (guint i = 0; i < fleet->discovery.found->len; i++) {
        const struct tw_found *found = found_at(fleet, i);
        const struct tw_link *link = link_to(fleet, found);
        bool is_attached = link != NULL && link->state == TW_LINK_CONNECTED;
        bool is_there = !found->is_withdrawn && uv_now(fleet->loop) - found->heard_ms < SILENCE_MS;
        if ((is_attached || is_there) && best_for(fleet, found) == found) {
            g_autofree char *source = tw_found_source(found);
            visit(context, &(struct tw_fleet_entry){found, source, device_of(fleet, found), is_attached,
                                                    is_followed(fleet, found)});
        }
    }
}

/* ---- Attaching ---- */

static void attach(void *context, const struct tw_fleet_entry *entry)
{
    struct tw_fleet *fleet = context;
    if (!entry->is_followed || uv_now(fleet->loop) - entry->found->first_heard_ms < SETTLE_MS) {
        return;
    }
    struct added *added = added_for(fleet, entry->found);
    if (added != NULL && uv_now(fleet->loop) - entry->found->heard_ms < MISSED_MS) {
        tw_capture_suspend(fleet->capture, added->source, NULL);
    }
    if (fleet->is_full || link_to(fleet, entry->found) != NULL) {
        return;
    }
    added = g_new0(struct added, 1);
    added->source = tw_capture_source_count(fleet->capture);
    added->setup = fleet->model;
    added->setup.name = g_strdup(entry->source);
    added->setup.format = entry->found->is_tracy ? NULL : "tracewire-linux";
    added->setup.refusal = &added->refusal; /* one service must not end the capture of the others */
    g_ptr_array_add(fleet->added, added);
    fleet->is_full = !tw_capture_add(fleet->capture, &added->setup, &added->refusal);
}

/* Two links to one service would compete for it once both addresses work. */
static void suspend_aliases(struct tw_fleet *fleet)
{
    for (guint i = 0; i < fleet->discovery.found->len; i++) {
        const struct tw_found *found = found_at(fleet, i), *best = best_for(fleet, found);
        const struct added *added = best != found ? added_for(fleet, found) : NULL;
        const struct tw_link *link = added != NULL ? link_to(fleet, best) : NULL;
        if (link != NULL && !link->is_suspended) {
            g_autofree char *reason = g_strdup_printf("the service is now reached at %s", best->address);
            tw_capture_suspend(fleet->capture, added->source, reason);
        }
    }
}

static void poll_services(uv_timer_t *timer)
{
    struct tw_fleet *fleet = timer->data;
    if (fleet->devices->len > 0) {
        tw_fleet_each(fleet, attach, fleet);
        suspend_aliases(fleet);
    } else if (uv_now(fleet->loop) - fleet->looked_at > LOOK_MS) {
        tw_fleet_stop(fleet);
    }
    for (guint i = 0; i < fleet->added->len; i++) {
        struct added *added = fleet->added->pdata[i];
        if (added->refusal.status != TW_OK && !added->is_told) {
            added->is_told = true;
            fleet->warn(added->refusal.text);
        }
    }
}

bool tw_fleet_look(struct tw_fleet *fleet, struct tw_error *err)
{
    if (!fleet->is_started && fleet->discovery.found != NULL) {
        return tw_fail(err, TW_ERR_IO, "cannot ask for services");
    }
    if (!fleet->is_started && !tw_discovery_start(&fleet->discovery, fleet->loop, err)) {
        return false;
    }
    if (!fleet->is_started && fleet->discovery.tracy_error != 0) {
        g_autofree char *text =
            g_strconcat(TW_DISCOVERY_NO_TRACY, uv_strerror(fleet->discovery.tracy_error), NULL);
        fleet->warn(text);
    }
    fleet->is_started = true;
    fleet->looked_at = uv_now(fleet->loop);
    if (!uv_is_active((uv_handle_t *)&fleet->timer)) {
        tw_discovery_ask(&fleet->discovery, true);
        uv_timer_start(&fleet->timer, poll_services, POLL_MS, POLL_MS);
    }
    return true;
}

void tw_fleet_stop(struct tw_fleet *fleet)
{
    uv_timer_stop(&fleet->timer);
    if (fleet->is_started) {
        tw_discovery_ask(&fleet->discovery, false);
    }
}

static void add_device(struct tw_fleet *fleet, const char *device)
{
    if (!g_ptr_array_find_with_equal_func(fleet->devices, device, g_str_equal, NULL)) {
        g_ptr_array_add(fleet->devices, g_strdup(device));
    }
}

bool tw_fleet_follow(struct tw_fleet *fleet, const char *device, struct tw_error *err)
{
    if (device[0] == '\0' || fleet->devices->len >= MAX_DEVICES) {
        return tw_fail(err, TW_ERR_USAGE, "a device needs a name, and at most %d are followed", MAX_DEVICES);
    }
    if (!tw_fleet_look(fleet, err)) {
        return false;
    }
    const char *given = device;
    device = g_ascii_strcasecmp(device, "localhost") == 0 ? LOOPBACK : device;
    add_device(fleet, device);

    uv_getaddrinfo_t lookup = {0};
    const struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_DGRAM};
    if (strchr(device, '.') != NULL &&
        uv_getaddrinfo(fleet->loop, &lookup, NULL, device, NULL, &hints) == 0) {
        struct sockaddr_in address;
        char text[INET_ADDRSTRLEN];
        memcpy(&address, lookup.addrinfo->ai_addr, sizeof address);
        uv_freeaddrinfo(lookup.addrinfo);
        uv_ip4_name(&address, text, sizeof text);
        add_device(fleet, text);
        g_hash_table_insert(fleet->addresses, g_strdup(given), g_strdup(text));
        tw_discovery_include(&fleet->discovery, address);
    }
    return true;
}
