#include "server/zephelin/mock.h"

#include "server/zephelin/rpc.h"

enum {
    LEAD_IN_MS = 500,
    BATCH_US = 16000,
    LAST_PAUSE_MS = 100, /* the viewer does not draw a batch that comes right after another */
    MAX_BATCH = 2 << 20, /* bytes */
};

#define MAX_WAIT_MS 1e15

struct playback {
    const struct tw_mock *mock;
    struct tw_peer *peer;
    guint next;
    int64_t start_ms, due_ms;
    bool has_played;
};

static void append(GString *text, const struct tw_recorded *event)
{
    g_string_append_c(g_string_append_len(text, event->text, (gssize)event->size), ',');
}

static void play_batch(struct playback *playback)
{
    const GArray *list = playback->mock->recording.events;
    const struct tw_recorded *events = (const void *)list->data;
    GString *text = tw_rpc_begin_events();
    double first_ts = events[playback->next].ts;
    do {
        append(text, &events[playback->next++]);
    } while (playback->next < list->len && events[playback->next].ts - first_ts < BATCH_US &&
             text->len < MAX_BATCH);
    tw_rpc_send_events(playback->peer, text, playback->next, true);
    playback->has_played = true;

    playback->due_ms = TW_NEVER;
    if (playback->next < list->len) { /* counted from the start, so that delays do not add up */
        double wait_ms = (events[playback->next].ts - events[0].ts) / 1000 / playback->mock->speed;
        playback->due_ms = playback->start_ms + (int64_t)MIN(wait_ms, MAX_WAIT_MS);
        if (events[list->len - 1].ts - events[playback->next].ts < BATCH_US) {
            playback->due_ms = MAX(playback->due_ms, tw_now_ms() + LAST_PAUSE_MS);
        }
    }
}

static void start(struct playback *playback)
{
    if (playback->has_played) { /* or the viewer would drop every event as too old */
        tw_rpc_notify(playback->peer, "trace.reset", json_object());
        playback->has_played = false;
    }
    playback->next = 0;
    playback->start_ms = tw_now_ms() + LEAD_IN_MS;
    playback->due_ms = playback->mock->recording.events->len > 0 ? playback->start_ms : TW_NEVER;
}

static void send_metadata(const struct playback *playback)
{
    const GArray *metadata = playback->mock->recording.metadata;
    GString *text = tw_rpc_begin_bare_events();
    for (guint i = 0; i < metadata->len; i++) {
        append(text, &g_array_index(metadata, struct tw_recorded, i));
    }
    tw_rpc_send_bare_events(playback->peer, text, metadata->len);
}

static void answer(struct playback *playback, const char *method)
{
    if (g_strcmp0(method, "trace.connect") == 0) {
        tw_rpc_bare_result(playback->peer, json_pack("{ss ss}", "status", "success", "message", "Connected"));
    } else if (g_strcmp0(method, "trace.metadata") == 0) {
        send_metadata(playback);
    } else if (g_strcmp0(method, "trace.stream_start") == 0) {
        start(playback);
        tw_rpc_bare_result(playback->peer, json_pack("{ss}", "status", "success"));
    } else if (g_strcmp0(method, "trace.stream_stop") == 0) {
        playback->due_ms = TW_NEVER;
        tw_rpc_bare_result(playback->peer, json_pack("{ss}", "status", "success"));
    }
}

void tw_mock_converse(void *context, struct tw_peer *peer)
{
    struct playback playback = {.mock = context, .peer = peer, .due_ms = TW_NEVER};
    for (bool there = tw_rpc_accept(peer); there;) {
        json_t *request;
        enum tw_peer_news news = tw_rpc_receive(peer, playback.due_ms, &request);
        if (news == TW_PEER_MESSAGE) {
            answer(&playback, json_string_value(json_object_get(request, "method")));
            json_decref(request);
        } else if (news == TW_PEER_DEADLINE) {
            play_batch(&playback);
        }
        there = news != TW_PEER_GONE;
    }
}
