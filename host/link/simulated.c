/* The time of the simulated target (decode/simulated): a zero byte for each millisecond. `simulated:` keeps
 * pace with the clock and never ends; `simulated:SECONDS` brings that many at once, as a file would. */
#include "link/type.h"

#define MAX_SECONDS 3600
#define PACE_MS 20

static const uint8_t milliseconds[250];

struct simulated_link {
    struct tw_link link;
    uv_timer_t *timer;
    uint64_t started_ms, length_ms;
};

static void on_timer(uv_timer_t *timer)
{
    struct simulated_link *self = timer->data;
    struct tw_link *link = &self->link;
    uint64_t due_ms = link->live ? uv_now(link->loop) - self->started_ms : self->length_ms;
    if (due_ms > link->bytes) {
        tw__link_deliver(link, milliseconds, MIN(due_ms - link->bytes, sizeof milliseconds));
    } else if (!link->live) {
        uv_timer_stop(timer);
        tw__link_set_state(link, TW_LINK_ENDED, "simulated to its end");
    }
}

static bool open_simulated(struct tw_link *link, const char *address, struct tw_error *err)
{
    struct simulated_link *self = (struct simulated_link *)link;
    uint32_t seconds = 0;
    if (address[0] != '\0' && !tw__number_in(address, 1, MAX_SECONDS, &seconds)) {
        return tw_fail(err, TW_ERR_USAGE, "%s: the seconds must be a whole number from 1 to %d", link->name,
                       MAX_SECONDS);
    }
    if (seconds == 0) {
        tw__link_rename(link, "simulated motor controller");
    }
    self->length_ms = (uint64_t)seconds * 1000;
    self->timer = tw__link_timer(link);
    link->live = link->endless = seconds == 0;
    link->format = link->type->scheme;
    return true;
}

static bool peek(struct tw_link *link, uint8_t *bytes, size_t *size, struct tw_error *err)
{
    (void)link, (void)err;
    *size = MIN(*size, sizeof milliseconds);
    memcpy(bytes, milliseconds, *size);
    return true;
}

static void hold(struct tw_link *link, bool is_held)
{
    uv_timer_t *timer = ((struct simulated_link *)link)->timer;
    if (is_held) {
        uv_timer_stop(timer);
    } else {
        uv_timer_start(timer, on_timer, 0, link->live ? PACE_MS : 1);
    }
}

static void start(struct tw_link *link)
{
    ((struct simulated_link *)link)->started_ms = uv_now(link->loop);
    hold(link, false);
    tw__link_set_state(link, TW_LINK_CONNECTED, "running");
}

static void close_simulated(struct tw_link *link)
{
    tw__link_release(((struct simulated_link *)link)->timer);
}

static int descriptor(const struct tw_link *link)
{
    (void)link;
    return -1; /* nothing can be sent */
}

const struct tw_link_type tw__link_simulated = {
    .scheme = "simulated",
    .syntax = "simulated:[SECONDS]",
    .size = sizeof(struct simulated_link),
    .open = open_simulated,
    .peek = peek,
    .start = start,
    .close = close_simulated,
    .descriptor = descriptor,
    .hold = hold,
};
