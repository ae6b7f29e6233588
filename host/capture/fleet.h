/* Attaches a running capture to every service of some devices, now and as they start. A source redials its
 * port by itself, so only a service at a new port or address needs a new one. */
#pragma once

#include "capture/capture.h"
#include "capture/discovery.h"

struct tw_fleet;

/* `model` gives the options of the sources to come. It sends nothing until it is asked to look or follow. */
struct tw_fleet *tw_fleet_new(struct tw_capture *capture, uv_loop_t *loop,
                              const struct tw_source_setup *model, void (*warn)(const char *text));

/* Search for services, for the next few seconds. */
TW_MUST_CHECK bool tw_fleet_look(struct tw_fleet *fleet, struct tw_error *err);

/* `device` is an IPv4 address, a host name with a dot, "localhost", or the name that its services give. */
TW_MUST_CHECK bool tw_fleet_follow(struct tw_fleet *fleet, const char *device, struct tw_error *err);

/* Whether a service of a device, named as for tw_fleet_follow, has been heard at any time. */
bool tw_fleet_has_heard(const struct tw_fleet *fleet, const char *device);

struct tw_fleet_entry {
    const struct tw_found *found;
    const char *source;
    const char *device; /* as any service at its address names it; may be empty */
    bool is_attached, is_followed;
};

/* Each service once, by address and name. */
typedef void tw_fleet_visitor(void *context, const struct tw_fleet_entry *entry);
void tw_fleet_each(struct tw_fleet *fleet, tw_fleet_visitor *visit, void *context);

/* Stop searching. */
void tw_fleet_stop(struct tw_fleet *fleet);

/* After the capture and the loop's handles have been closed. */
void tw_fleet_free(struct tw_fleet *fleet);
