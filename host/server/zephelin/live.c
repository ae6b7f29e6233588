#include "server/zephelin/live.h"

#include <string.h>

#include "analysis/report.h"
#include "server/zephelin/rpc.h"

enum {
    ROUND_MS = 250, /* between the updates of a viewer that keeps up */

    /* From the first bytes after a pause to the update, so that a short burst goes out in one. */
    GATHER_MS = TW_DECODER_IDLE_MS + 10,

    METHOD_NOT_FOUND = -32601,
    SERVER_ERROR = -32000,
};

/* A viewer is updated in rounds: convert all that has arrived, then send what is due. Each step of a round is
 * short, and requests are answered between the steps. */
struct viewer {
    const struct tw_live *live;
    struct tw_peer *peer;
    struct tw_cursor cursor;
    bool connected; /* by trace.connect */
    uint64_t told_count;

    enum {
        RESTING,
        CONVERTING,
        SENDING
    } phase;
    uint64_t mark;
    int64_t next_round_ms, last_round_ms;
};

/* ---- Notifications ---- */

/* Returns whether more events are due. `collected` events go out even if there are none. */
static bool send_batch(struct viewer *viewer, bool collected)
{
    GString *text = tw_rpc_begin_events();
    struct tw_batch batch = tw_history_read(viewer->live->history, &viewer->cursor, text);
    if (batch.reset) {
        tw_rpc_notify(viewer->peer, "trace.reset", json_object());
        viewer->told_count = 0;
    }
    if (!batch.any && !collected) {
        g_string_free(text, true);
        return false;
    }
    return tw_rpc_send_events(viewer->peer, text, batch.total_count, collected) && batch.more;
}

static void send_status(struct viewer *viewer)
{
    uint64_t count = tw_history_count(viewer->live->history);
    if (count != viewer->told_count) {
        tw_rpc_notify(viewer->peer, "trace.status", json_pack("{sI}", "total_count", (json_int_t)count));
        viewer->told_count = count;
    }
}

static void plan_round(struct viewer *viewer, int64_t time_ms)
{
    viewer->next_round_ms = MIN(viewer->next_round_ms, MAX(time_ms, viewer->last_round_ms + ROUND_MS));
}

static void take_step(struct viewer *viewer)
{
    struct tw_history *history = viewer->live->history;
    switch (viewer->phase) {
    case RESTING:
        viewer->mark = tw_history_mark(history);
        viewer->last_round_ms = tw_now_ms();
        viewer->next_round_ms = TW_NEVER;
        viewer->phase = CONVERTING;
        break;
    case CONVERTING:
        if (tw_history_convert(history, viewer->mark)) {
            plan_round(viewer, tw_history_settle(history));
            viewer->phase = SENDING;
        }
        break;
    case SENDING:
        /* Other viewers' threads may convert faster than this viewer reads, so the count must not wait. */
        viewer->phase = send_batch(viewer, false) ? SENDING : RESTING;
        send_status(viewer);
    }
}

/* ---- Methods. Each returns its result, or NULL and a reason. ---- */

/* A request applies to all that the target sent before it. */
static bool catch_up(struct viewer *viewer, const char **reason)
{
    struct tw_history *history = viewer->live->history;
    uint64_t mark = tw_history_mark(history);
    while (!tw_history_convert(history, mark) && tw_peer_is_there(viewer->peer)) {
    }
    int64_t wait_ms = tw_history_settle(history) - tw_now_ms();
    if (wait_ms <= TW_DECODER_IDLE_MS) { /* for the last events, which the decoder holds */
        uv_sleep((unsigned)MAX(wait_ms, 0));
        tw_history_settle(history);
    }
    *reason = tw_history_failure(history);
    return *reason == NULL;
}

static json_t *result(const char *status, const char *message)
{
    return json_pack("{ss ss*}", "status", status, "message", message);
}

static json_t *trace_connect(struct viewer *viewer, const char **reason)
{
    if (viewer->connected) {
        *reason = "Already listening for traces.";
        return NULL;
    }
    viewer->connected = true;
    g_autofree char *message =
        g_strdup_printf("Interceptor proxy ready on port %d. BT2 listening on port %d.",
                        viewer->live->ingest_port, viewer->live->bt_port);
    return result("success", message);
}

static json_t *trace_disconnect(struct viewer *viewer, const char **reason)
{
    if (!catch_up(viewer, reason)) {
        return NULL;
    }
    viewer->connected = false;
    viewer->told_count = 0;
    tw_history_stream(viewer->live->history, &viewer->cursor, false);
    tw_history_reset(viewer->live->history, &viewer->cursor);
    return result("success", "Trace stopping initiated.");
}

static json_t *trace_stream_start(struct viewer *viewer, const char **reason)
{
    (void)reason;
    tw_history_stream(viewer->live->history, &viewer->cursor, true);
    return result("success", NULL);
}

static json_t *trace_stream_stop(struct viewer *viewer, const char **reason)
{
    (void)reason;
    tw_history_stream(viewer->live->history, &viewer->cursor, false);
    return result("success", NULL);
}

static json_t *trace_metadata(struct viewer *viewer, const char **reason)
{
    if (!catch_up(viewer, reason)) {
        return NULL;
    }
    return json_pack("{ss s{so}}", "status", "success", "data", "events",
                     tw_history_describe(viewer->live->history, &viewer->cursor));
}

static json_t *trace_reset(struct viewer *viewer, const char **reason)
{
    if (!catch_up(viewer, reason)) {
        return NULL;
    }
    tw_history_reset(viewer->live->history, NULL);
    send_batch(viewer, false);
    return result("success", "Trace reset executed.");
}

static json_t *trace_collect(struct viewer *viewer, const char **reason)
{
    struct tw_history *history = viewer->live->history;
    if (!catch_up(viewer, reason)) {
        return NULL;
    }
    if (tw_history_count(history) == 0) {
        return result("error", "No trace data available to collect.");
    }
    if (tw_history_is_streaming(history)) {
        return result("error", "Can't collect data while streaming.");
    }
    tw_history_collect(history);
    while (send_batch(viewer, true)) {
    }
    return result("success", NULL);
}

static const struct method {
    const char *name;
    json_t *(*run)(struct viewer *viewer, const char **reason);
} methods[] = {
    {"trace.connect", trace_connect},           {"trace.disconnect", trace_disconnect},
    {"trace.stream_start", trace_stream_start}, {"trace.stream_stop", trace_stream_stop},
    {"trace.metadata", trace_metadata},         {"trace.reset", trace_reset},
    {"trace.collect", trace_collect},
};

static const struct method *find_method(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        if (strcmp(name, methods[i].name) == 0) {
            return &methods[i];
        }
    }
    return NULL;
}

static void answer(struct viewer *viewer, const json_t *request)
{
    const char *name = json_string_value(json_object_get(request, "method"));
    const struct method *method = name != NULL ? find_method(name) : NULL;
    if (name != NULL && method == NULL) {
        tw_rpc_error(viewer->peer, request, METHOD_NOT_FOUND, json_sprintf("Method '%s' not found", name));
        return;
    }
    const char *reason = tw_rpc_fault(request);
    json_t *outcome = NULL;
    if (reason == NULL && method != NULL) {
        viewer->live->log.say(viewer->live->log.context, TW_LEVEL_DEBUG, method->name);
        outcome = method->run(viewer, &reason);
        tw_engine_wake(viewer->live->engine);
    }
    if (outcome != NULL) {
        tw_rpc_result(viewer->peer, request, outcome);
    } else {
        g_autofree char *message = g_strconcat("Server Logic Error: ", reason, NULL);
        tw_rpc_error(viewer->peer, request, SERVER_ERROR, tw_report_text(message, strlen(message)));
    }
}

void tw_live_converse(void *context, struct tw_peer *peer)
{
    if (!tw_rpc_accept(peer)) {
        return;
    }
    struct viewer viewer = {.live = context, .peer = peer, .last_round_ms = -ROUND_MS};
    viewer.next_round_ms = tw_now_ms() + GATHER_MS;
    tw_history_join(viewer.live->history, &viewer.cursor);
    for (;;) {
        json_t *request;
        int64_t deadline_ms = viewer.phase == RESTING ? viewer.next_round_ms : 0;
        enum tw_peer_news news = tw_rpc_receive(peer, deadline_ms, &request);
        if (news == TW_PEER_GONE) {
            break;
        }
        if (news == TW_PEER_MESSAGE) {
            answer(&viewer, request);
            json_decref(request);
            continue;
        }
        if (news == TW_PEER_WOKEN) {
            plan_round(&viewer, tw_now_ms() + GATHER_MS);
        }
        if (tw_now_ms() >= deadline_ms) {
            take_step(&viewer);
        }
    }
    tw_history_leave(viewer.live->history, &viewer.cursor);
}
