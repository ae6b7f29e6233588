#include "server/zephelin/peer.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

enum {
    MAX_PACKETS = 16, /* in a queue, and in one body: python-engineio refuses more */
    BULKY = 1 << 19,  /* bytes; a queue that holds this much is full too */
};

enum packet_type {
    OPEN = '0',
    CLOSE = '1',
    PING = '2',
    PONG = '3',
    MESSAGE = '4',
    UPGRADE = '5',
    NOOP = '6',
};

struct queue {
    GQueue packets; /* of GString */
    size_t bytes;
};

struct tw_peer {
    atomic_uint references;
    char id[33];
    struct tw_heartbeat heartbeat;

    uv_mutex_t lock;
    uv_cond_t changed;
    struct queue inbox, outbox;
    bool woken, closed;
    bool left; /* the client closed the session, and need not be told */
    bool pinged;
    int64_t beat_due_ms; /* of the next ping, or of the answer to the last */

    struct tw_peer_socket socket; /* its context is NULL if there is none */
    bool polled;                  /* a long poll is waiting */
    bool posting;                 /* a POST is being read */
    bool probed;                  /* the client has tried the socket, and waits for its poll to end */
    bool upgraded;                /* packets go over the socket */
    bool writing;                 /* the socket is in use, without the lock */
};

static void push(struct tw_peer *peer, struct queue *queue, GString *packet)
{
    g_queue_push_tail(&queue->packets, packet);
    queue->bytes += packet->len;
    uv_cond_broadcast(&peer->changed);
}

static GString *pop(struct tw_peer *peer, struct queue *queue)
{
    GString *packet = g_queue_pop_head(&queue->packets);
    if (packet != NULL) {
        queue->bytes -= packet->len;
        uv_cond_broadcast(&peer->changed);
    }
    return packet;
}

static bool is_full(const struct queue *queue)
{
    return queue->packets.length >= MAX_PACKETS || queue->bytes >= BULKY;
}

static void free_packet(void *packet)
{
    g_string_free(packet, true);
}

static void set_flag(struct tw_peer *peer, bool *flag)
{
    if (!*flag) {
        *flag = true;
        uv_cond_broadcast(&peer->changed);
    }
}

struct tw_peer *tw_peer_new(struct tw_heartbeat heartbeat, bool polling)
{
    uint64_t random[2];
    if (uv_random(NULL, NULL, random, sizeof random, 0, NULL) != 0) {
        return NULL;
    }
    struct tw_peer *peer = g_new0(struct tw_peer, 1);
    atomic_init(&peer->references, 1);
    g_snprintf(peer->id, sizeof peer->id, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    peer->heartbeat = heartbeat;
    peer->beat_due_ms = tw_now_ms() + heartbeat.interval_ms;
    peer->upgraded = !polling;
    uv_mutex_init(&peer->lock);
    uv_cond_init(&peer->changed);

    GString *open = g_string_new(NULL);
    g_string_printf(open,
                    "%c{\"sid\":\"%s\",\"upgrades\":[%s],\"pingTimeout\":%" PRId64
                    ",\"pingInterval\":%" PRId64 ",\"maxPayload\":%d}",
                    OPEN, peer->id, polling ? "\"websocket\"" : "", heartbeat.timeout_ms,
                    heartbeat.interval_ms, TW_PEER_MAX_MESSAGE);
    push(peer, &peer->outbox, open);
    return peer;
}

struct tw_peer *tw_peer_ref(struct tw_peer *peer)
{
    atomic_fetch_add(&peer->references, 1);
    return peer;
}

void tw_peer_unref(struct tw_peer *peer)
{
    if (atomic_fetch_sub(&peer->references, 1) == 1) {
        g_queue_clear_full(&peer->inbox.packets, free_packet);
        g_queue_clear_full(&peer->outbox.packets, free_packet);
        uv_cond_destroy(&peer->changed);
        uv_mutex_destroy(&peer->lock);
        g_free(peer);
    }
}

const char *tw_peer_id(const struct tw_peer *peer)
{
    return peer->id;
}

int64_t tw_peer_patience_ms(const struct tw_peer *peer)
{
    return peer->heartbeat.interval_ms + peer->heartbeat.timeout_ms;
}

void tw_peer_wake(struct tw_peer *peer)
{
    uv_mutex_lock(&peer->lock);
    set_flag(peer, &peer->woken);
    uv_mutex_unlock(&peer->lock);
}

void tw_peer_close(struct tw_peer *peer)
{
    uv_mutex_lock(&peer->lock);
    set_flag(peer, &peer->closed);
    uv_mutex_unlock(&peer->lock);
}

/* ---- The conversation ---- */

static void begin_writing(struct tw_peer *peer)
{
    peer->writing = true;
    uv_mutex_unlock(&peer->lock);
}

static void end_writing(struct tw_peer *peer)
{
    uv_mutex_lock(&peer->lock);
    peer->writing = false;
    uv_cond_broadcast(&peer->changed);
}

static void write_outbox(struct tw_peer *peer)
{
    while (!peer->closed && peer->upgraded && peer->socket.context != NULL && peer->outbox.bytes > 0) {
        g_autoptr(GString) packet = pop(peer, &peer->outbox);
        begin_writing(peer);
        bool written = peer->socket.write(peer->socket.context, packet->str, packet->len);
        end_writing(peer);
        if (!written) {
            set_flag(peer, &peer->closed);
        } else if (peer->pinged && packet->len >= BULKY) {
            /* The client is reading, and the ping stands in line behind the events before it. */
            peer->beat_due_ms = tw_now_ms() + peer->heartbeat.timeout_ms;
        }
    }
}

/* With the lock held. Returns whether the session is still open. */
static bool tend(struct tw_peer *peer)
{
    int64_t now = tw_now_ms();
    if (now >= peer->beat_due_ms && peer->pinged) {
        set_flag(peer, &peer->closed);
    } else if (now >= peer->beat_due_ms) {
        push(peer, &peer->outbox, g_string_append_c(g_string_new(NULL), PING));
        peer->pinged = true;
        peer->beat_due_ms = now + peer->heartbeat.timeout_ms;
    }
    write_outbox(peer);
    return !peer->closed;
}

static void wait_for_change(struct tw_peer *peer, int64_t deadline_ms)
{
    int64_t wait_ms = MIN(deadline_ms, peer->beat_due_ms) - tw_now_ms();
    if (wait_ms > 0) {
        uv_cond_timedwait(&peer->changed, &peer->lock, (uint64_t)wait_ms * 1000000);
    }
}

enum tw_peer_news tw_peer_receive(struct tw_peer *peer, int64_t deadline_ms, char **message)
{
    uv_mutex_lock(&peer->lock);
    while (tend(peer) && peer->inbox.packets.length == 0 && !peer->woken && tw_now_ms() < deadline_ms) {
        wait_for_change(peer, deadline_ms);
    }
    /* A request that was sent just before leaving is still carried out. */
    enum tw_peer_news news = peer->inbox.packets.length > 0 ? TW_PEER_MESSAGE
                             : peer->closed                 ? TW_PEER_GONE
                             : peer->woken                  ? TW_PEER_WOKEN
                                                            : TW_PEER_DEADLINE;
    if (news == TW_PEER_MESSAGE) {
        *message = g_string_free(pop(peer, &peer->inbox), false);
    } else {
        peer->woken = false;
    }
    uv_mutex_unlock(&peer->lock);
    return news;
}

bool tw_peer_send(struct tw_peer *peer, GString *message)
{
    uv_mutex_lock(&peer->lock);
    while (tend(peer) && is_full(&peer->outbox)) {
        wait_for_change(peer, TW_NEVER);
    }
    if (peer->closed) {
        free_packet(message);
    } else {
        push(peer, &peer->outbox, g_string_prepend_c(message, MESSAGE));
    }
    bool open = tend(peer);
    uv_mutex_unlock(&peer->lock);
    return open;
}

bool tw_peer_is_there(struct tw_peer *peer)
{
    uv_mutex_lock(&peer->lock);
    bool open = tend(peer);
    uv_mutex_unlock(&peer->lock);
    return open;
}

void tw_peer_hang_up(struct tw_peer *peer)
{
    uv_mutex_lock(&peer->lock);
    set_flag(peer, &peer->closed);
    if (peer->socket.context != NULL) {
        begin_writing(peer);
        peer->socket.close(peer->socket.context);
        end_writing(peer);
    }
    uv_mutex_unlock(&peer->lock);
}

/* ---- The transports ---- */

bool tw_peer_deliver(struct tw_peer *peer, const char *packet, size_t size)
{
    uv_mutex_lock(&peer->lock);
    switch (size > 0 ? packet[0] : CLOSE) {
    case MESSAGE:
        while (!peer->closed && is_full(&peer->inbox)) {
            uv_cond_wait(&peer->changed, &peer->lock);
        }
        if (!peer->closed) {
            push(peer, &peer->inbox, g_string_new_len(packet + 1, (gssize)size - 1));
        }
        break;
    case PONG:
        peer->pinged = false;
        peer->beat_due_ms = tw_now_ms() + peer->heartbeat.interval_ms;
        uv_cond_broadcast(&peer->changed);
        break;
    case NOOP:
    case 'b': /* a binary attachment, for which no method has a use */
        break;
    default:
        peer->left = size > 0 && packet[0] == CLOSE;
        set_flag(peer, &peer->closed);
    }
    bool open = !peer->closed;
    uv_mutex_unlock(&peer->lock);
    return open;
}

bool tw_peer_begin_post(struct tw_peer *peer)
{
    uv_mutex_lock(&peer->lock);
    if (peer->posting) { /* the packets of the two could mingle */
        set_flag(peer, &peer->closed);
    }
    bool may_post = !peer->closed && !peer->upgraded;
    peer->posting |= may_post;
    uv_mutex_unlock(&peer->lock);
    return may_post;
}

void tw_peer_end_post(struct tw_peer *peer)
{
    uv_mutex_lock(&peer->lock);
    peer->posting = false;
    uv_mutex_unlock(&peer->lock);
}

static GString *take_body(struct tw_peer *peer)
{
    GString *body = pop(peer, &peer->outbox);
    if (body == NULL) {
        return g_string_append_c(g_string_new(NULL), peer->left ? NOOP : CLOSE);
    }
    for (unsigned count = 1; count < MAX_PACKETS && peer->outbox.bytes > 0; count++) {
        g_autoptr(GString) packet = pop(peer, &peer->outbox);
        g_string_append_c(body, TW_PEER_SEPARATOR);
        g_string_append_len(body, packet->str, (gssize)packet->len);
    }
    return body;
}

GString *tw_peer_poll(struct tw_peer *peer)
{
    GString *body = NULL;
    uv_mutex_lock(&peer->lock);
    if (peer->polled) { /* the two answers could overtake each other */
        set_flag(peer, &peer->closed);
    } else if (!peer->upgraded && !peer->closed) {
        peer->polled = true;
        while (!peer->closed && !peer->probed && peer->outbox.bytes == 0) {
            uv_cond_wait(&peer->changed, &peer->lock);
        }
        peer->polled = false;
        body = peer->probed ? g_string_append_c(g_string_new(NULL), NOOP) : take_body(peer);
    }
    uv_mutex_unlock(&peer->lock);
    return body;
}

bool tw_peer_attach(struct tw_peer *peer, struct tw_peer_socket socket)
{
    uv_mutex_lock(&peer->lock);
    bool vacant = !peer->closed && peer->socket.context == NULL;
    if (vacant) {
        peer->socket = socket;
        uv_cond_broadcast(&peer->changed);
    }
    uv_mutex_unlock(&peer->lock);
    return vacant;
}

bool tw_peer_deliver_frame(struct tw_peer *peer, const char *packet, size_t size)
{
    if (peer->upgraded) { /* only this thread changes it */
        return tw_peer_deliver(peer, packet, size);
    }
    bool probe = size == strlen("2probe") && memcmp(packet, "2probe", size) == 0;
    bool upgrade = peer->probed && size == 1 && packet[0] == UPGRADE;
    if (!upgrade && !(probe && peer->socket.write(peer->socket.context, "3probe", size))) {
        return false;
    }
    uv_mutex_lock(&peer->lock);
    set_flag(peer, upgrade ? &peer->upgraded : &peer->probed);
    uv_mutex_unlock(&peer->lock);
    return true;
}

void tw_peer_detach(struct tw_peer *peer)
{
    uv_mutex_lock(&peer->lock);
    if (peer->upgraded) {
        set_flag(peer, &peer->closed);
    }
    peer->probed = false; /* after a failed upgrade, polling goes on */
    while (peer->writing) {
        uv_cond_wait(&peer->changed, &peer->lock);
    }
    peer->socket.context = NULL;
    uv_mutex_unlock(&peer->lock);
}
