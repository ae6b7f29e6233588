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

static void set_crowded(struct tw_relay *self, bool is_crowded)
{
    if (self->is_crowded != is_crowded) {
        self->is_crowded = is_crowded;
        self->observer.crowded(self->observer.context, is_crowded);
    }
}

static void advance(struct tw_relay *self, size_t size)
{
    self->waiting -= size;
    self->first =
        self->waiting > 0 ? (self->first + size) % TW_RELAY_MAX_BACKLOG : 0; /* reuse the same pages */
}

static void on_timer(uv_timer_t *timer);

static void pump(struct tw_relay *self)
{
    for (size_t sent = 1; self->waiting > 0 && sent > 0;) {
        sent = tw_link_send(self->link, self->ring + self->first,
                            MIN(self->waiting, TW_RELAY_MAX_BACKLOG - self->first));
        advance(self, sent);
        self->totals.forwarded += sent;
    }
    if (self->waiting == 0) {
        self->is_overflowing = false;
        set_crowded(self, false);
    } else if (self->link->state == TW_LINK_CONNECTED && !uv_is_active((uv_handle_t *)&self->timer)) {
        uv_timer_start(&self->timer, on_timer, RETRY_MS, 0);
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
    struct tw_relay *self = context;
    self->totals.breaks +=
        previous == TW_LINK_CONNECTED && self->totals.forwarded > self->forwarded_at_connect;
    self->forwarded_at_connect = self->totals.forwarded;
    self->observer.say(self->observer.context, self->link->detail);
    if (self->link->state == TW_LINK_CONNECTED) {
        pump(self);
    }
}

struct tw_relay *tw_relay_open(uv_loop_t *loop, const char *address, const struct tw_relay_observer *observer,
                               struct tw_error *err)
{
    struct tw_link *link = tw_link_open_server(loop, address, err);
    if (link == NULL) {
        return NULL;
    }
    struct tw_relay *self = g_new(struct tw_relay, 1);
    *self = (struct tw_relay){*observer, link, .ring = g_malloc(TW_RELAY_MAX_BACKLOG)};
    uv_timer_init(loop, &self->timer);
    self->timer.data = self;
    tw_link_start(link, &(struct tw_link_handler){self, ignore_answer, on_link_changed});
    return self;
}

/* The bytes of one connection always continue each other, as a server cannot see a hole in them. */
static void give_up(struct tw_relay *self, size_t size)
{
    advance(self, size);
    self->totals.missed += size;
    if (!self->is_overflowing) {
        self->is_overflowing = true;
        self->observer.say(self->observer.context, "too many bytes are waiting; the oldest are given up");
    }
    if (self->link->state == TW_LINK_CONNECTED && self->totals.forwarded > self->forwarded_at_connect) {
        tw_link_hang_up(self->link, "the server is too slow");
    }
}

void tw_relay_send(struct tw_relay *self, const uint8_t *bytes, size_t size)
{
    while (size > 0) {
        size_t end = (self->first + self->waiting) % TW_RELAY_MAX_BACKLOG;
        size_t piece = MIN(size, TW_RELAY_MAX_BACKLOG - end);
        size_t excess = MAX(self->waiting + piece, TW_RELAY_MAX_BACKLOG) - TW_RELAY_MAX_BACKLOG;
        memcpy(self->ring + end, bytes, piece);
        self->waiting += piece;
        if (excess > 0) {
            give_up(self, excess);
        }
        bytes += piece;
        size -= piece;
    }
    pump(self);
    if (self->waiting > TW_RELAY_MAX_BACKLOG / 2) {
        set_crowded(self, true);
    }
}

struct tw_relay_totals tw_relay_drain(struct tw_relay *self, const bool *stop)
{
    uv_loop_t *loop = self->timer.loop;
    uv_timer_start(&self->timer, on_timer, RETRY_MS, RETRY_MS);
    uv_update_time(loop);
    uint64_t least = UINT64_MAX;
    uint64_t progress_ms = 0;
    for (uint64_t left; !*stop && (left = self->waiting + tw_link_unsent(self->link)) > 0;) {
        if (left < least) {
            least = left;
            progress_ms = uv_now(loop);
        } else if (uv_now(loop) - progress_ms >= TW_RELAY_PATIENCE_MS) {
            break;
        }
        uv_run(loop, UV_RUN_ONCE);
    }
    uv_timer_stop(&self->timer);
    uint64_t unsent = tw_link_unsent(self->link);
    return (struct tw_relay_totals){self->totals.forwarded - unsent,
                                    self->totals.missed + self->waiting + unsent, self->totals.breaks};
}

static void free_relay(uv_handle_t *timer)
{
    g_free(timer->data);
}

void tw_relay_close(struct tw_relay *self)
{
    tw_link_close(self->link);
    g_free(self->ring);
    uv_close((uv_handle_t *)&self->timer, free_relay);
}
