#include "capture/relay.h"

#include <glib.h>

#define RETRY_MS 5

struct tw_relay {
    struct tw_relay_observer observer;
    struct tw_link *link;
    uv_timer_t timer; /* runs while a connection has more to take */

    uint8_t *ring; /* of TW_RELAY_MAX_BACKLOG bytes */
    size_t first, waiting;
    bool is_crowded, is_overflowing;
    uint64_t forwarded_at_connect;
    struct tw_relay_totals totals;
};

static void set_crowded(struct tw_relay *relay, bool is_crowded)
{
    if (relay->is_crowded != is_crowded) {
        relay->is_crowded = is_crowded;
        relay->observer.crowded(relay->observer.context, is_crowded);
    }
}

static void advance(struct tw_relay *relay, size_t size)
{
    relay->waiting -= size;
    relay->first =
        relay->waiting > 0 ? (relay->first + size) % TW_RELAY_MAX_BACKLOG : 0; /* reuse the same pages */
}

static void on_timer(uv_timer_t *timer);

static void pump(struct tw_relay *relay)
{
    for (size_t sent = 1; relay->waiting > 0 && sent > 0;) {
        sent = tw_link_send(relay->link, relay->ring + relay->first,
                            MIN(relay->waiting, TW_RELAY_MAX_BACKLOG - relay->first));
        advance(relay, sent);
        relay->totals.forwarded += sent;
    }
    if (relay->waiting == 0) {
        relay->is_overflowing = false;
        set_crowded(relay, false);
    } else if (relay->link->state == TW_LINK_CONNECTED && !uv_is_active((uv_handle_t *)&relay->timer)) {
        uv_timer_start(&relay->timer, on_timer, RETRY_MS, 0);
    }
}

static void on_timer(uv_timer_t *timer)
{
    pump(timer->data);
}

static void ignore_answer(void *context, const uint8_t *bytes, size_t size)
{
    (void)context, (void)bytes, (void)size;
}

static void on_link_changed(void *context, enum tw_link_state previous)
{
    struct tw_relay *relay = context;
    relay->totals.breaks +=
        previous == TW_LINK_CONNECTED && relay->totals.forwarded > relay->forwarded_at_connect;
    relay->forwarded_at_connect = relay->totals.forwarded;
    relay->observer.say(relay->observer.context, relay->link->detail);
    if (relay->link->state == TW_LINK_CONNECTED) {
        pump(relay);
    }
}

struct tw_relay *tw_relay_open(uv_loop_t *loop, const char *address, const struct tw_relay_observer *observer,
                               struct tw_error *err)
{
    struct tw_link *link = tw_link_open_server(loop, address, err);
    if (link == NULL) {
        return NULL;
    }
    struct tw_relay *relay = g_new(struct tw_relay, 1);
    *relay = (struct tw_relay){*observer, link, .ring = g_malloc(TW_RELAY_MAX_BACKLOG)};
    uv_timer_init(loop, &relay->timer);
    relay->timer.data = relay;
    tw_link_start(link, &(struct tw_link_handler){relay, ignore_answer, on_link_changed, NULL});
    return relay;
}

/* The bytes of one connection always continue each other, as a server cannot see a hole in them. */
static void give_up(struct tw_relay *relay, size_t size)
{
    advance(relay, size);
    relay->totals.missed += size;
    if (!relay->is_overflowing) {
        relay->is_overflowing = true;
        relay->observer.say(relay->observer.context, "too many bytes are waiting; the oldest are given up");
    }
    if (relay->link->state == TW_LINK_CONNECTED && relay->totals.forwarded > relay->forwarded_at_connect) {
        tw_link_hang_up(relay->link, "the server is too slow");
    }
}

void tw_relay_send(struct tw_relay *relay, const uint8_t *bytes, size_t size)
{
    while (size > 0) {
        size_t end = (relay->first + relay->waiting) % TW_RELAY_MAX_BACKLOG;
        size_t piece = MIN(size, TW_RELAY_MAX_BACKLOG - end);
        size_t excess = MAX(relay->waiting + piece, TW_RELAY_MAX_BACKLOG) - TW_RELAY_MAX_BACKLOG;
        memcpy(relay->ring + end, bytes, piece);
        relay->waiting += piece;
        if (excess > 0) {
            give_up(relay, excess);
        }
        bytes += piece;
        size -= piece;
    }
    pump(relay);
    if (relay->waiting > TW_RELAY_MAX_BACKLOG / 2) {
        set_crowded(relay, true);
    }
}

struct tw_relay_totals tw_relay_drain(struct tw_relay *relay, const bool *stop)
{
    uv_loop_t *loop = relay->timer.loop;
    uv_timer_start(&relay->timer, on_timer, RETRY_MS, RETRY_MS);
    uv_update_time(loop);
    uint64_t least = UINT64_MAX;
    uint64_t progress_ms = 0;
    for (uint64_t left; !*stop && (left = relay->waiting + tw_link_unsent(relay->link)) > 0;) {
        if (left < least) {
            least = left;
            progress_ms = uv_now(loop);
        } else if (uv_now(loop) - progress_ms >= TW_RELAY_PATIENCE_MS) {
            break;
        }
        uv_run(loop, UV_RUN_ONCE);
    }
    uv_timer_stop(&relay->timer);
    uint64_t unsent = tw_link_unsent(relay->link);
    return (struct tw_relay_totals){relay->totals.forwarded - unsent,
                                    relay->totals.missed + relay->waiting + unsent, relay->totals.breaks};
}

static void free_relay(uv_handle_t *timer)
{
    g_free(timer->data);
}

void tw_relay_close(struct tw_relay *relay)
{
    tw_link_close(relay->link);
    g_free(relay->ring);
    uv_close((uv_handle_t *)&relay->timer, free_relay);
}
