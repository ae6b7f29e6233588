/* gdb:HOST:PORT and openocd:HOST:PORT poll RTT, or read a black box once. A thread talks to the server, and
 * posts what it learns to the loop. */
#include <signal.h>

#include "link/probe/black_box.h"
#include "link/probe/rtt.h"

enum {
    DEFAULT_POLL_MS = 10,
    MAX_POLL_MS = 60000,
    RETRY_MS = 200,
    MAX_OUTGOING = 4096,
    MAX_POSTED = 16 << 20, /* bytes that the loop has not taken; then polling pauses */
    LAST_SEND_ROUNDS = 20,
};

/* Bytes, or else a new state. */
struct post {
    GByteArray *bytes;
    enum tw_link_state state;
    char *words;
    const char *format;
};

struct probe_link {
    struct tw_link link;
    struct tw_endpoint endpoint;
    uint32_t poll_ms;
    GThread *thread;
    uv_async_t *bell;

    GMutex lock; /* for this group */
    GCond wake;
    atomic_bool is_stopping;
    GQueue posts;
    size_t posted_bytes;
    GByteArray *outgoing;

    /* The thread's own. */
    struct tw_debug_server server;
    struct tw_locator locator;
    struct tw_rtt_reader rtt;
};

/* ---- On the thread ---- */

static void post(struct probe_link *self, struct post message)
{
    g_mutex_lock(&self->lock);
    g_queue_push_tail(&self->posts, g_memdup2(&message, sizeof message));
    self->posted_bytes += message.bytes != NULL ? message.bytes->len : 0;
    g_mutex_unlock(&self->lock);
    uv_async_send(self->bell);
}

static void post_state(struct probe_link *self, enum tw_link_state state, const char *words)
{
    post(self, (struct post){.state = state, .words = g_strdup(words), .format = self->rtt.format});
}

/* The target runs meanwhile. */
static void pause_for(struct probe_link *self, uint32_t ms)
{
    tw__server_release(&self->server);
    int64_t end = g_get_monotonic_time() + ms * G_TIME_SPAN_MILLISECOND;
    g_mutex_lock(&self->lock);
    while (!self->is_stopping && g_cond_wait_until(&self->wake, &self->lock, end)) {
    }
    while (!self->is_stopping && self->posted_bytes > MAX_POSTED) {
        g_cond_wait(&self->wake, &self->lock);
    }
    g_mutex_unlock(&self->lock);
}

/* Returns whether some are left. */
static bool send_outgoing(struct probe_link *self)
{
    uint8_t bytes[MAX_OUTGOING];
    g_mutex_lock(&self->lock);
    size_t size = self->outgoing->len;
    memcpy(bytes, self->outgoing->data, size);
    g_mutex_unlock(&self->lock);

    size_t sent = tw__rtt_send(&self->rtt, &self->server, bytes, size);
    g_mutex_lock(&self->lock);
    g_byte_array_remove_range(self->outgoing, 0, MIN((guint)sent, self->outgoing->len));
    g_mutex_unlock(&self->lock);
    return sent < size;
}

/* Until the link stops, or the channel is gone. */
static void poll_channel(struct probe_link *self)
{
    while (!self->is_stopping) {
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        if (!tw__rtt_receive(&self->rtt, &self->server, bytes)) {
            return;
        }
        bool is_behind = bytes->len > self->rtt.up.size / 2;
        if (bytes->len > 0) {
            post(self, (struct post){.bytes = g_steal_pointer(&bytes)});
        }
        send_outgoing(self);
        pause_for(self, is_behind ? 1 : self->poll_ms);
    }
    for (unsigned round = 0; round < LAST_SEND_ROUNDS && send_outgoing(self); round++) {
        tw__server_release(&self->server);
        g_usleep(DEFAULT_POLL_MS * G_TIME_SPAN_MILLISECOND);
    }
}

/* Until the link stops, or the server is lost. */
static void follow_target(struct probe_link *self)
{
    g_autoptr(GString) words = g_string_new(NULL);
    while (!self->is_stopping && !tw__server_is_lost(&self->server)) {
        uint32_t address;
        bool is_attached = tw__locate(&self->locator, &self->server, &tw__rtt_quarry, &address, words) &&
                           tw__rtt_attach(&self->rtt, &self->server, address, words);
        if (is_attached) {
            post_state(self, TW_LINK_CONNECTED, words->str);
            poll_channel(self);
            g_string_assign(words, "the RTT channel has changed, as after a reset");
        }
        if (!self->is_stopping && !tw__server_is_lost(&self->server)) {
            post_state(self, TW_LINK_WAITING, g_string_append(words, "; looking again")->str);
            pause_for(self, is_attached ? self->poll_ms : RETRY_MS);
        }
    }
}

static void read_rtt(struct probe_link *self)
{
    self->rtt.wanted_format = self->link.expected_format;
    bool is_detached = false;
    while (!self->is_stopping) {
        if (tw__server_dial(&self->server, &self->endpoint)) {
            follow_target(self);
            tw__rtt_detach(&self->rtt, &self->server);
        }
        is_detached = !tw__server_is_lost(&self->server);
        tw__server_hang_up(&self->server);
        g_autofree char *words = g_strconcat(self->server.lost, "; waiting for the server", NULL);
        post_state(self, TW_LINK_WAITING, words);
        pause_for(self, RETRY_MS);
    }
    if (!is_detached && self->rtt.up_address != 0) { /* the server may be back */
        if (tw__server_dial(&self->server, &self->endpoint)) {
            tw__rtt_detach(&self->rtt, &self->server);
        }
        tw__server_hang_up(&self->server);
    }
}

static void read_black_box(struct probe_link *self)
{
    g_autoptr(GString) words = g_string_new(NULL);
    g_autoptr(GByteArray) image = g_byte_array_new();
    uint32_t address;
    bool ok = tw__server_dial(&self->server, &self->endpoint) &&
              tw__locate(&self->locator, &self->server, &tw__black_box_quarry, &address, words) &&
              tw__black_box_read(&self->server, address, image, words);
    if (!ok && tw__server_is_lost(&self->server)) {
        g_string_assign(words, self->server.lost);
    }
    tw__server_hang_up(&self->server);
    if (ok) {
        post_state(self, TW_LINK_CONNECTED, words->str);
        post(self, (struct post){.bytes = g_steal_pointer(&image)});
    }
    post_state(self, ok ? TW_LINK_ENDED : TW_LINK_FAILED, words->str);
}

static void *run(void *link)
{
    struct probe_link *self = link;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    (self->link.endless ? read_rtt : read_black_box)(self);
    return NULL;
}

/* ---- On the loop ---- */

static void free_post(void *data)
{
    struct post *message = data;
    g_clear_pointer(&message->bytes, g_byte_array_unref);
    g_free(message->words);
    g_free(message);
}

static void take_posts(uv_async_t *bell)
{
    struct probe_link *self = bell->data;
    g_mutex_lock(&self->lock);
    GQueue posts = self->posts;
    g_queue_init(&self->posts);
    self->posted_bytes = 0;
    g_cond_signal(&self->wake);
    g_mutex_unlock(&self->lock);

    for (struct post *message; (message = g_queue_pop_head(&posts)) != NULL; free_post(message)) {
        if (message->bytes != NULL) {
            tw__link_deliver(&self->link, message->bytes->data, message->bytes->len);
            continue;
        }
        g_mutex_lock(&self->lock);
        g_byte_array_set_size(self->outgoing, 0); /* they were meant for the last connection */
        g_mutex_unlock(&self->lock);
        self->link.likely_format = message->format;
        tw__link_set_state(&self->link, message->state, "%s", message->words);
    }
}

static size_t send_down(struct tw_link *link, const void *bytes, size_t size)
{
    struct probe_link *self = (struct probe_link *)link;
    g_mutex_lock(&self->lock);
    size = MIN(size, MAX_OUTGOING - self->outgoing->len);
    g_byte_array_append(self->outgoing, bytes, (guint)size);
    g_mutex_unlock(&self->lock);
    return size;
}

static size_t unsent(const struct tw_link *link)
{
    struct probe_link *self = (struct probe_link *)link;
    g_mutex_lock(&self->lock);
    size_t size = self->outgoing->len;
    g_mutex_unlock(&self->lock);
    return size;
}

/* A firmware with a black box may use RTT for its console, but not for our stream. */
static bool wants_black_box(const struct probe_link *self)
{
    const struct tw_link_options *options = &self->link.options;
    return options->format != NULL ? g_ascii_strcasecmp(options->format, "black-box") == 0
                                   : self->rtt.wanted_up == TW_RTT_UNSET &&
                                         tw__locator_has_symbol(&self->locator, &tw__black_box_quarry);
}

static bool open_probe(struct tw_link *link, const char *address, struct tw_error *err)
{
    struct probe_link *self = (struct probe_link *)link;
    self->server.protocol = link->type == &tw__link_gdb ? &tw__gdb_protocol : &tw__openocd_protocol;
    self->poll_ms = DEFAULT_POLL_MS;
    self->outgoing = g_byte_array_sized_new(MAX_OUTGOING);
    g_mutex_init(&self->lock);
    g_cond_init(&self->wake);
    if (!tw__endpoint_parse_remote(link, address, &self->endpoint, err) ||
        !tw__link_number(link, "poll-ms", 1, MAX_POLL_MS, &self->poll_ms, err) ||
        !tw__locator_init(&self->locator, link, &self->is_stopping, err) ||
        !tw__rtt_init(&self->rtt, link, err)) {
        return false;
    }
    link->live = true;
    link->endless = !wants_black_box(self);
    link->format = link->endless ? NULL : "black-box";
    return true;
}

static void start(struct tw_link *link)
{
    struct probe_link *self = (struct probe_link *)link;
    self->bell = g_new(uv_async_t, 1);
    uv_async_init(link->loop, self->bell, take_posts);
    self->bell->data = self;
    self->thread = g_thread_new("probe", run, self);
}

static void stop(struct tw_link *link)
{
    struct probe_link *self = (struct probe_link *)link;
    g_mutex_lock(&self->lock);
    self->is_stopping = true;
    g_cond_signal(&self->wake);
    g_mutex_unlock(&self->lock);
    if (self->thread != NULL) {
        g_thread_join(g_steal_pointer(&self->thread));
    }
    tw__link_release(g_steal_pointer(&self->bell));
}

static void close_probe(struct tw_link *link)
{
    struct probe_link *self = (struct probe_link *)link;
    stop(link);
    g_queue_clear_full(&self->posts, free_post);
    g_byte_array_unref(self->outgoing);
    g_cond_clear(&self->wake);
    g_mutex_clear(&self->lock);
}

#define PROBE_LINK(name)                                                                           \
    {                                                                                              \
        .scheme = (name), .syntax = name ":HOST:PORT", .size = sizeof(struct probe_link),          \
        .open = open_probe, .start = start, .close = close_probe, .stop = stop, .send = send_down, \
        .unsent = unsent                                                                           \
    }

const struct tw_link_type tw__link_gdb = PROBE_LINK("gdb");
const struct tw_link_type tw__link_openocd = PROBE_LINK("openocd");
