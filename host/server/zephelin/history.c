#include "server/zephelin/history.h"

#include <string.h>

#include "decode/ctf/stream.h"
#include "server/zephelin/backlog.h"
#include "server/zephelin/open_spans.h"
#include "server/zephelin/order.h"

enum {
    SLICE = 1 << 17,     /* bytes of CTF for each turn at the lock */
    MAX_BATCH = 2 << 20, /* bytes of TEF; Zephelin's viewer copies its whole profile for each batch */

    /* After this much silence, the events of an inference are shown although its layers may yet come. */
    QUIET_MS = 400,
    LONG_QUIET_MS = 2000, /* if they are sure to come */
};

struct tw_history {
    struct tw_backlog backlog; /* has its own lock, so that the capture never waits for this one */
    struct tw_zephelin_setup setup;
    struct tw_log log;

    uv_mutex_t lock;
    struct tw_ctf_stream *decoder;
    struct tw_zephelin *converter;
    struct tw_open_spans *open;
    struct tw_order *order;
    struct tw_spool lines;
    struct tw_error error;
    bool undecoded; /* the decoder may be holding events back */
    bool told_of_misplaced;

    uint64_t count;
    uint64_t due; /* the end of the lines that viewers may be sent */
    bool streaming;
    const struct tw_cursor *streamer; /* who started it, until that viewer leaves */
    GPtrArray *cursors;
};

static bool failed(const struct tw_history *history)
{
    return history->error.status != TW_OK;
}

static bool check(struct tw_history *history, bool ok)
{
    if (!ok) {
        history->log.say(history->log.context, TW_LEVEL_ERROR, history->error.text);
    }
    return ok;
}

static void rewind_cursor(struct tw_cursor *cursor)
{
    json_decref(cursor->described);
    *cursor = (struct tw_cursor){.stale = true};
}

static void forget_events(struct tw_history *history)
{
    tw_order_free(history->order);
    history->order = tw_order_new();
    tw_open_spans_free(history->open);
    history->open = tw_open_spans_new();
    history->count = history->due = 0;
    for (guint i = 0; i < history->cursors->len; i++) {
        rewind_cursor(history->cursors->pdata[i]);
    }
    if (!failed(history)) {
        check(history, tw_spool_cut(&history->lines, 0, &history->error));
    }
}

static void write_lines(struct tw_history *history, bool all)
{
    struct tw_order_outcome outcome;
    if (failed(history) || !check(history, tw_order_write(history->order, all, history->converter,
                                                          &history->lines, &outcome, &history->error))) {
        return;
    }
    for (guint i = 0; i < history->cursors->len; i++) {
        struct tw_cursor *cursor = history->cursors->pdata[i];
        if (cursor->offset > outcome.unchanged) {
            rewind_cursor(cursor);
        }
    }
    if (history->streaming || history->due > outcome.unchanged) {
        history->due = history->lines.size;
    }
    if (outcome.misplaced && !history->told_of_misplaced) {
        history->told_of_misplaced = true;
        history->log.say(history->log.context, TW_LEVEL_WARN,
                         "events came too late to be put in order, and Zephelin's viewer may drop them; "
                         "the saved trace has them");
    }
}

/* ---- What the decoder and the converter tell. The capture's own decoder reports damage to the user. ---- */

static void add_event(void *context, const struct tw_zephelin_event *event)
{
    struct tw_history *history = context;
    history->count++;
    tw_order_add(history->order, event);
}

static void on_tef(void *context, const struct tw_zephelin_event *event)
{
    tw_open_spans_follow(((struct tw_history *)context)->open, event);
    add_event(context, event);
}

static void on_events(void *context, const struct tw_ctf_event *events, size_t count)
{
    tw_zephelin_convert(((struct tw_history *)context)->converter, events, count);
}

static void on_start(void *context, uint64_t offset)
{
    (void)offset;
    struct tw_history *history = context;
    tw_zephelin_free(history->converter);
    history->converter = tw_zephelin_new(&history->setup);
    forget_events(history);
}

static void on_gap(void *context, const struct tw_gap *gap)
{
    struct tw_history *history = context;
    tw_zephelin_gap(history->converter);
    if (!tw_ctf_stream_lacks_only_unknown(history->decoder)) { /* such events end no span that is known */
        tw_open_spans_cut(history->open, gap->start, add_event, history);
    }
}

static void on_notice(void *context, const struct tw_notice *notice)
{
    (void)context, (void)notice;
}

/* ---- Its life ---- */

struct tw_history *tw_history_new(const struct tw_ctf_metadata *metadata, const struct tw_build *build,
                                  const char *folder, struct tw_log log, struct tw_error *err)
{
    struct tw_history *history = g_new0(struct tw_history, 1);
    history->setup =
        (struct tw_zephelin_setup){.metadata = metadata, .build = build, .emit = on_tef, .context = history};
    history->log = log;
    uv_mutex_init(&history->lock);
    history->converter = tw_zephelin_new(&history->setup);
    history->open = tw_open_spans_new();
    history->order = tw_order_new();
    history->cursors = g_ptr_array_new();
    history->decoder = tw_ctf_stream_new(
        metadata, &(struct tw_ctf_visitor){history, on_events, on_start, on_gap, on_notice, false});
    if (!tw_backlog_open(&history->backlog, folder, err) || !tw_spool_open(&history->lines, folder, err)) {
        tw_history_free(history);
        return NULL;
    }
    return history;
}

void tw_history_free(struct tw_history *history)
{
    tw_ctf_stream_free(history->decoder);
    tw_zephelin_free(history->converter);
    tw_open_spans_free(history->open);
    tw_order_free(history->order);
    g_ptr_array_unref(history->cursors);
    tw_spool_close(&history->lines);
    tw_backlog_close(&history->backlog);
    uv_mutex_destroy(&history->lock);
    g_free(history);
}

bool tw_history_feed(struct tw_history *history, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    return tw_backlog_put(&history->backlog, bytes, size, err);
}

/* ---- Converting ---- */

uint64_t tw_history_mark(struct tw_history *history)
{
    return tw_backlog_state(&history->backlog).put;
}

bool tw_history_convert(struct tw_history *history, uint64_t mark)
{
    g_autoptr(GByteArray) piece = g_byte_array_new();
    uv_mutex_lock(&history->lock);
    uint64_t taken = tw_backlog_state(&history->backlog).taken;
    uint64_t end = MIN(mark, taken + SLICE);
    while (taken < end && !failed(history) &&
           check(history, tw_backlog_take(&history->backlog, piece, &history->error))) {
        if (piece->len > 0) {
            tw_ctf_stream_feed(history->decoder, piece->data, piece->len);
        } else {
            tw_ctf_stream_disconnect(history->decoder);
        }
        history->undecoded = piece->len > 0;
        taken = tw_backlog_state(&history->backlog).taken;
    }
    write_lines(history, false);
    bool reached = taken >= mark || failed(history);
    uv_mutex_unlock(&history->lock);
    return reached;
}

/* With the lock held, when the link has been silent since `since_ms`. */
static int64_t settle(struct tw_history *history, int64_t since_ms)
{
    int64_t quiet_ms = tw_now_ms() - since_ms;
    if (history->undecoded) {
        if (quiet_ms < TW_DECODER_IDLE_MS) {
            return since_ms + TW_DECODER_IDLE_MS;
        }
        tw_ctf_stream_idle(history->decoder);
        history->undecoded = false;
    }
    if (quiet_ms >= LONG_QUIET_MS) {
        tw_zephelin_flush(history->converter);
    }
    int patience_ms = tw_order_expects_layers(history->order) ? LONG_QUIET_MS : QUIET_MS;
    write_lines(history, quiet_ms >= patience_ms);
    return failed(history)                              ? TW_NEVER
           : tw_order_is_holding(history->order)        ? since_ms + patience_ms
           : tw_zephelin_is_holding(history->converter) ? since_ms + LONG_QUIET_MS
                                                        : TW_NEVER;
}

int64_t tw_history_settle(struct tw_history *history)
{
    uv_mutex_lock(&history->lock);
    struct tw_backlog_state backlog = tw_backlog_state(&history->backlog);
    int64_t again_ms = failed(history)               ? TW_NEVER
                       : backlog.taken < backlog.put ? tw_now_ms()
                                                     : settle(history, backlog.last_put_ms);
    uv_mutex_unlock(&history->lock);
    return again_ms;
}

const char *tw_history_failure(struct tw_history *history)
{
    uv_mutex_lock(&history->lock);
    const char *text = failed(history) ? history->error.text : NULL;
    uv_mutex_unlock(&history->lock);
    return text;
}

/* ---- What all viewers share ---- */

uint64_t tw_history_count(struct tw_history *history)
{
    uv_mutex_lock(&history->lock);
    uint64_t count = history->count;
    uv_mutex_unlock(&history->lock);
    return count;
}

/* The metadata events that name things. Static memory may change with every report, and names nothing. */
static json_t *names_in(json_t *events)
{
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *args = json_object_get(json_array_get(events, i), "args");
        if (json_object_size(args) > 0) {
            json_array_append_new(names, json_deep_copy(args));
        }
    }
    return names;
}

json_t *tw_history_describe(struct tw_history *history, struct tw_cursor *cursor)
{
    uv_mutex_lock(&history->lock);
    json_t *shared = tw_zephelin_metadata(history->converter);
    json_t *events = json_deep_copy(shared); /* writing JSON out is not safe while other threads read it */
    json_decref(shared);
    if (cursor->offset > 0) {
        json_decref(cursor->described);
        cursor->described = names_in(events);
    }
    uv_mutex_unlock(&history->lock);
    return events;
}

void tw_history_stream(struct tw_history *history, const struct tw_cursor *asker, bool on)
{
    uv_mutex_lock(&history->lock);
    history->streaming = on;
    history->streamer = on ? asker : NULL;
    write_lines(history, false);
    uv_mutex_unlock(&history->lock);
}

bool tw_history_is_streaming(struct tw_history *history)
{
    uv_mutex_lock(&history->lock);
    bool streaming = history->streamer != NULL;
    uv_mutex_unlock(&history->lock);
    return streaming;
}

void tw_history_collect(struct tw_history *history)
{
    uv_mutex_lock(&history->lock);
    write_lines(history, true);
    history->due = history->lines.size;
    uv_mutex_unlock(&history->lock);
}

void tw_history_reset(struct tw_history *history, struct tw_cursor *untold)
{
    uv_mutex_lock(&history->lock);
    struct tw_zephelin *former = history->converter;
    history->converter = tw_zephelin_new(&history->setup);
    tw_zephelin_adopt_running(history->converter, former);
    tw_zephelin_free(former);
    forget_events(history);
    if (untold != NULL) {
        untold->stale = false;
    }
    uv_mutex_unlock(&history->lock);
}

/* ---- Reading ---- */

void tw_history_join(struct tw_history *history, struct tw_cursor *cursor)
{
    uv_mutex_lock(&history->lock);
    /* A page that has reconnected by itself still shows what it got before. */
    *cursor = (struct tw_cursor){.stale = history->due > 0};
    g_ptr_array_add(history->cursors, cursor);
    uv_mutex_unlock(&history->lock);
}

void tw_history_leave(struct tw_history *history, struct tw_cursor *cursor)
{
    uv_mutex_lock(&history->lock);
    g_ptr_array_remove_fast(history->cursors, cursor);
    json_decref(cursor->described);
    if (history->streamer == cursor) {
        history->streamer = NULL;
    }
    uv_mutex_unlock(&history->lock);
}

static bool has_old_names(const struct tw_history *history, const struct tw_cursor *cursor)
{
    json_t *events = tw_zephelin_metadata(history->converter);
    json_t *names = names_in(events);
    bool old = !json_equal(names, cursor->described);
    json_decref(names);
    json_decref(events);
    return old;
}

struct tw_batch tw_history_read(struct tw_history *history, struct tw_cursor *cursor, GString *out)
{
    uv_mutex_lock(&history->lock);
    if (cursor->described != NULL && cursor->offset < history->due && has_old_names(history, cursor)) {
        rewind_cursor(cursor);
    }
    struct tw_batch batch = {.reset = cursor->stale, .total_count = history->count};
    cursor->stale = false;

    /* The viewer does not draw a batch that it takes in right after another, so the last must not be small.
     */
    uint64_t left = failed(history) ? 0 : history->due - cursor->offset;
    size_t size = left <= MAX_BATCH ? left : MIN(MAX_BATCH, left / 2);
    size_t start = out->len;
    if (!check(history, tw_spool_read_lines(&history->lines, cursor->offset, size, out, &history->error))) {
        g_string_truncate(out, start);
    }
    cursor->offset += out->len - start;
    batch.any = out->len > start;
    batch.more = batch.any && cursor->offset < history->due;
    uv_mutex_unlock(&history->lock);

    for (char *at = out->str + start; (at = strchr(at, '\n')) != NULL;) {
        *at = ',';
    }
    return batch;
}
