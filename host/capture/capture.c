#include "capture/capture.h"

#include <errno.h>
#include <string.h>

#include "capture/output.h"
#include "capture/source.h"

enum {
    PUBLISH_MS = 15,
    SLOWEST_PUBLISH_MS = 2000,
    FLUSH_MS = 400,
    LEAVE_POLL_MS = 5,
};

struct tw_capture {
    struct tw_capture_setup setup;
    struct tw_source *sources;
    struct tw_trace *written; /* what the decoders feed */
    struct tw_trace *opened;  /* a source that is a .twt */
    struct tw_sink *sink;     /* that leads to `written` */
    struct tw_rotation *rotation;
    struct tw_output output, raw_output;
    FILE *raw;
    uv_timer_t publish_timer, flush_timer, tick_timer; /* each runs only while it has something to do */
    uint64_t leave_by;                                 /* the loop's time */
    unsigned added_count, timers_closed;
    bool is_running;
    struct tw_error error;
};

static bool failed(const struct tw_capture *capture)
{
    return capture->error.status != TW_OK;
}

/* ---- Opening ---- */

static bool check_trace_source(const struct tw_capture *capture, const struct tw_source *source,
                               struct tw_error *err)
{
    const struct tw_capture_setup *setup = &capture->setup;
    if (source->content != TW_CONTENT_TRACE) {
        return true;
    }
    if (setup->source_count > 1 || setup->awaits_more) {
        return tw_fail(err, TW_ERR_USAGE, "%s: is a .twt, which cannot be combined with other sources",
                       source->link->name);
    }
    if (setup->output != NULL || setup->raw_output != NULL) {
        return tw_fail(err, TW_ERR_USAGE, "%s: is a .twt already; copy it if you need it under another name",
                       source->link->name);
    }
    return true;
}

static bool open_sources(struct tw_capture *capture, struct tw_error *err)
{
    const struct tw_capture_setup *setup = &capture->setup;
    if (setup->raw_output != NULL && setup->source_count > 1) {
        return tw_fail(err, TW_ERR_USAGE, "--raw takes the bytes of one source, but there are %zu",
                       setup->source_count);
    }
    for (size_t i = 0; i < setup->source_count; i++) {
        struct tw_source *source = &capture->sources[i];
        const char *name = setup->sources[i].name;
        for (size_t before = 0; before < i; before++) {
            if (strcmp(name, setup->sources[before].name) == 0) {
                return tw_fail(err, TW_ERR_USAGE, "%s: is given twice", name);
            }
        }
        source->capture = capture;
        if (!tw__source_open(source, setup->loop, &setup->sources[i], err) ||
            !check_trace_source(capture, source, err)) {
            return false;
        }
        for (size_t before = 0; before < i; before++) { /* the name is what tells runs apart */
            if (strcmp(source->link->name, capture->sources[before].link->name) == 0) {
                return tw_fail(err, TW_ERR_USAGE, "%s: is the name of two sources", source->link->name);
            }
        }
        if (setup->raw_output != NULL && source->link->is_folder) {
            return tw_fail(err, TW_ERR_USAGE, "%s: is a folder, but --raw takes the bytes of one stream",
                           name);
        }
        if (setup->must_end && source->link->endless) {
            return tw_fail(err, TW_ERR_USAGE, "%s: never ends; save it with `tracewire record` first", name);
        }
    }
    return true;
}

static bool create_output(struct tw_capture *capture, struct tw_output *output, const char *name,
                          struct tw_error *err)
{
    if (name == NULL) {
        return true;
    }
    for (size_t i = 0; i < capture->setup.source_count; i++) {
        const struct tw_source *source = &capture->sources[i];
        if (tw__same_file(name, source->link->path) || tw__same_file(name, source->setup->elf_path)) {
            return tw_fail(err, TW_ERR_USAGE, "%s: is also an input; write to another file", name);
        }
    }
    if (tw__same_file(name, capture->output.name)) {
        return tw_fail(err, TW_ERR_USAGE, "%s: the trace and the raw bytes need a file each", name);
    }
    return tw__output_create(output, name, capture->setup.overwrite, err);
}

static bool plan_rotation(struct tw_capture *capture, const char **name, struct tw_error *err)
{
    const struct tw_capture_setup *setup = &capture->setup;
    capture->rotation = tw__rotation_new(*name, &setup->rotation, setup->overwrite, err);
    if (capture->rotation == NULL) {
        return false;
    }
    for (size_t i = 0; i < setup->source_count; i++) {
        if (tw__rotation_would_take(capture->rotation, capture->sources[i].link->path) ||
            tw__rotation_would_take(capture->rotation, setup->sources[i].elf_path)) {
            return tw_fail(err, TW_ERR_USAGE, "%s: one of its numbered files is also an input", *name);
        }
    }
    *name = tw__rotation_next_name(capture->rotation);
    return true;
}

static bool create_outputs(struct tw_capture *capture, struct tw_error *err)
{
    const struct tw_capture_setup *setup = &capture->setup;
    const char *name =
        setup->output == NULL && tw_capture_is_live(capture) ? setup->live_output : setup->output;
    if ((name != NULL || setup->raw_output != NULL) && setup->observer.creating != NULL) {
        setup->observer.creating(setup->observer.context);
    }
    if ((tw_rotates(&setup->rotation) && !plan_rotation(capture, &name, err)) ||
        !create_output(capture, &capture->output, name, err) ||
        !create_output(capture, &capture->raw_output, setup->raw_output, err)) {
        return false;
    }
    if (setup->raw_output != NULL) {
        capture->raw = fopen(capture->raw_output.path, "wbe");
        if (capture->raw == NULL) {
            return tw_fail(err, TW_ERR_IO, "%s: cannot create: %s", setup->raw_output, g_strerror(errno));
        }
    }
    capture->written = tw_trace_create(capture->output.path, true, err);
    if (capture->written == NULL) {
        return false;
    }
    if (setup->totals_only) {
        tw_trace_keep_only_totals(capture->written);
    }
    capture->sink = capture->rotation != NULL
                        ? tw__rotation_start(capture->rotation, &capture->written, &capture->output)
                        : tw_trace_sink(capture->written);
    return true;
}

static bool reads_trace(const struct tw_capture *capture)
{
    return capture->setup.source_count > 0 && capture->sources[0].content == TW_CONTENT_TRACE;
}

static bool prepare(struct tw_capture *capture, struct tw_error *err)
{
    if (!open_sources(capture, err)) {
        return false;
    }
    if (reads_trace(capture)) {
        capture->opened = tw__source_open_trace(&capture->sources[0], err);
        return capture->opened != NULL;
    }
    bool ok = create_outputs(capture, err);
    for (size_t i = 0; ok && i < capture->setup.source_count; i++) {
        ok = tw__source_attach(&capture->sources[i], capture->sink, &capture->setup.observer, err);
    }
    return ok;
}

struct tw_capture *tw_capture_open(const struct tw_capture_setup *setup, struct tw_error *err)
{
    struct tw_capture *capture = g_new0(struct tw_capture, 1);
    capture->setup = *setup;
    capture->sources =
        g_new0(struct tw_source, setup->source_count + TW_CAPTURE_MAX_ADDED); /* links point into it */
    uv_timer_init(setup->loop, &capture->publish_timer);
    uv_timer_init(setup->loop, &capture->flush_timer);
    uv_timer_init(setup->loop, &capture->tick_timer);
    capture->publish_timer.data = capture->flush_timer.data = capture->tick_timer.data = capture;
    if (!prepare(capture, err)) {
        tw_capture_close(capture);
        return NULL;
    }
    return capture;
}

/* ---- Running ---- */

/* A run without events is worth keeping too, unless it is all that a failure left. */
static bool keep_if_worthwhile(struct tw_capture *capture, bool complete)
{
    for (size_t i = 0; i < capture->setup.source_count; i++) {
        const struct tw_tap *tap = &capture->sources[i].tap;
        if (tap->has_events || (complete && tap->has_run)) {
            return tw__output_keep(&capture->output, &capture->error);
        }
    }
    return true;
}

static void schedule_writes(struct tw_capture *capture);

static void on_publish_due(uv_timer_t *timer)
{
    struct tw_capture *capture = timer->data;
    for (size_t i = 0; i < capture->setup.source_count; i++) {
        if (tw__source_tick(&capture->sources[i])) {
            schedule_writes(capture);
        }
    }
    if (!tw_trace_publish(capture->written, &capture->error)) {
        tw_capture_stop(capture);
        return;
    }
    capture->setup.observer.published(capture->setup.observer.context);
}

static void on_flush_due(uv_timer_t *timer)
{
    struct tw_capture *capture = timer->data;
    if (capture->rotation != NULL) {
        tw__rotation_settle(capture->rotation);
    }
    bool publishes_later = uv_is_active((uv_handle_t *)&capture->publish_timer);
    if (!(publishes_later ? tw_trace_save : tw_trace_flush)(capture->written, &capture->error) ||
        !keep_if_worthwhile(capture, false)) {
        tw_capture_stop(capture);
    }
}

static void on_tick_due(uv_timer_t *timer)
{
    struct tw_capture *capture = timer->data;
    for (size_t i = 0; i < capture->setup.source_count; i++) {
        if (!tw__source_is_conversing(&capture->sources[i])) {
            continue;
        }
        if (!tw__source_converse(&capture->sources[i], &capture->error)) {
            tw_capture_stop(capture);
            return;
        }
        schedule_writes(capture);
    }
}

/* Links read a bounded amount in each turn of the loop, so the timers are on time under any load. */
static void schedule_writes(struct tw_capture *capture)
{
    if (!uv_is_active((uv_handle_t *)&capture->publish_timer)) {
        unsigned pause_ms = tw_trace_pause_ms(capture->written);
        uv_timer_start(&capture->publish_timer, on_publish_due,
                       CLAMP(pause_ms, PUBLISH_MS, SLOWEST_PUBLISH_MS), 0);
    }
    if (capture->output.path != NULL && !uv_is_active((uv_handle_t *)&capture->flush_timer)) {
        uv_timer_start(&capture->flush_timer, on_flush_due, FLUSH_MS, 0);
    }
    for (size_t i = 0; !uv_is_active((uv_handle_t *)&capture->tick_timer) && i < capture->setup.source_count;
         i++) {
        if (tw__source_is_conversing(&capture->sources[i])) {
            uv_timer_start(&capture->tick_timer, on_tick_due, TW_DECODER_TICK_MS, 0);
        }
    }
}

static bool save_raw(struct tw_capture *capture, const uint8_t *bytes, size_t size)
{
    if (capture->raw == NULL) {
        return true;
    }
    if (fwrite(bytes, 1, size, capture->raw) != size || fflush(capture->raw) != 0) {
        return tw_fail(&capture->error, TW_ERR_IO, "%s: cannot write: %s", capture->setup.raw_output,
                       g_strerror(errno));
    }
    return tw__output_keep(&capture->raw_output, &capture->error);
}

static void tell_received(const struct tw_capture *capture, const uint8_t *bytes, size_t size)
{
    const struct tw_capture_observer *observer = &capture->setup.observer;
    if (observer->received != NULL) {
        observer->received(observer->context, bytes, size);
    }
}

/* The observer must have dealt with what it was told of the old file. The next flush settles the new one, so
 * that is put off until the tracks have had time to come. */
static bool rotate_if_due(struct tw_capture *capture)
{
    uint64_t now_ms = uv_now(capture->setup.loop);
    if (capture->rotation == NULL || !tw__rotation_is_due(capture->rotation, now_ms)) {
        return true;
    }
    if (!tw_trace_publish(capture->written, &capture->error)) {
        return false;
    }
    capture->setup.observer.published(capture->setup.observer.context);
    uv_timer_stop(&capture->flush_timer);
    return tw__rotation_turn(capture->rotation, now_ms, &capture->error);
}

static void on_data(void *context, const uint8_t *bytes, size_t size)
{
    struct tw_source *source = context;
    struct tw_capture *capture = source->capture;
    if (failed(capture) || !save_raw(capture, bytes, size) || !rotate_if_due(capture) ||
        !tw__source_feed(source, bytes, size, &capture->error) ||
        !check_trace_source(capture, source, &capture->error)) {
        tw_capture_stop(capture);
        return;
    }
    tell_received(capture, bytes, size);
    schedule_writes(capture);
}

static bool all_ended(const struct tw_capture *capture)
{
    for (size_t i = 0; i < capture->setup.source_count; i++) {
        if (capture->sources[i].link->state != TW_LINK_ENDED) {
            return false;
        }
    }
    return !capture->setup.awaits_more;
}

static void on_link_changed(void *context, enum tw_link_state previous)
{
    struct tw_source *source = context;
    struct tw_capture *capture = source->capture;
    if (failed(capture) || !tw__source_link_changed(source, previous, &capture->error) ||
        !check_trace_source(capture, source, &capture->error) || all_ended(capture)) {
        tw_capture_stop(capture);
        return;
    }
    if (previous == TW_LINK_CONNECTED && source->link->state == TW_LINK_WAITING) {
        tell_received(capture, NULL, 0);
    }
    schedule_writes(capture);
}

static void on_remark(void *context, const char *text, bool is_break)
{
    struct tw_source *source = context;
    struct tw_capture *capture = source->capture;
    if (failed(capture) || !tw__source_remark(source, text, is_break, &capture->error)) {
        tw_capture_stop(capture);
        return;
    }
    schedule_writes(capture);
}

static bool is_leaving(struct tw_capture *capture)
{
    bool waits = false;
    for (size_t i = 0; i < capture->setup.source_count; i++) {
        waits |= tw__source_leave(&capture->sources[i]);
    }
    return waits && uv_now(capture->setup.loop) < capture->leave_by;
}

static void on_leave_due(uv_timer_t *timer)
{
    if (!is_leaving(timer->data)) {
        tw_capture_stop(timer->data);
    }
}

/* Let the decoders take their leave. Another tw_capture_stop, as by a second Ctrl-C, cuts it short. */
static void leave(struct tw_capture *capture)
{
    capture->leave_by = uv_now(capture->setup.loop) + TW_DECODER_LEAVE_MS;
    if (is_leaving(capture) && !failed(capture)) {
        uv_timer_start(&capture->tick_timer, on_leave_due, LEAVE_POLL_MS, LEAVE_POLL_MS);
        uv_run(capture->setup.loop, UV_RUN_DEFAULT);
    }
}

static void finish(struct tw_capture *capture)
{
    uv_timer_stop(&capture->tick_timer);
    uv_timer_stop(&capture->publish_timer);
    uv_timer_stop(&capture->flush_timer);
    bool ok = !failed(capture);
    for (size_t i = 0; i < capture->setup.source_count; i++) {
        tw_link_stop(capture->sources[i].link);
        ok &= tw__source_finish(&capture->sources[i], &capture->error);
    }
    if (capture->rotation != NULL) {
        tw__rotation_settle(capture->rotation);
    }
    ok &= tw_trace_finish(capture->written, &capture->error);
    ok &= keep_if_worthwhile(capture, ok);
    ok = ok && (capture->rotation == NULL || tw__rotation_end(capture->rotation, &capture->error));
    if (capture->raw != NULL && fclose(g_steal_pointer(&capture->raw)) != 0) { /* NFS tells only now */
        ok = tw_fail(&capture->error, TW_ERR_IO, "%s: cannot write: %s", capture->setup.raw_output,
                     g_strerror(errno));
    }
    tw__output_name_in(&capture->output, &capture->error);
    tw__output_close(&capture->output);
    tw__output_close(&capture->raw_output);
    if (ok && reads_trace(capture)) {
        capture->opened = tw__source_open_trace(&capture->sources[0], &capture->error);
    }
    capture->setup.observer.published(capture->setup.observer.context);
}

static void start_source(struct tw_source *source)
{
    tw_link_start(source->link, &(struct tw_link_handler){source, on_data, on_link_changed, on_remark});
}

bool tw_capture_run(struct tw_capture *capture, struct tw_error *err)
{
    if (capture->opened != NULL) {
        return true;
    }
    for (size_t i = 0; i < capture->setup.source_count; i++) {
        start_source(&capture->sources[i]);
    }
    capture->is_running = true;
    uv_run(capture->setup.loop, UV_RUN_DEFAULT);
    capture->is_running = false;
    leave(capture);
    finish(capture);
    return !failed(capture) || tw_fail(err, capture->error.status, "%s", capture->error.text);
}

bool tw_capture_add(struct tw_capture *capture, const struct tw_source_setup *setup, struct tw_error *err)
{
    if (!capture->is_running || capture->raw != NULL) {
        return tw_fail(err, TW_ERR_USAGE, "%s: this capture takes no more sources", setup->name);
    }
    if (capture->added_count == TW_CAPTURE_MAX_ADDED) {
        return tw_fail(err, TW_ERR_UNSUPPORTED, "%s: at most %d sources can be added to a capture",
                       setup->name, TW_CAPTURE_MAX_ADDED);
    }
    struct tw_source *source = &capture->sources[capture->setup.source_count];
    *source = (struct tw_source){.capture = capture};
    if (!tw__source_open(source, capture->setup.loop, setup, err) ||
        !tw__source_attach(source, capture->sink, &capture->setup.observer, err)) {
        tw__source_close(source);
        return false;
    }
    capture->setup.source_count++;
    capture->added_count++;
    start_source(source);
    return true;
}

void tw_capture_suspend(struct tw_capture *capture, size_t source, const char *reason)
{
    tw_link_suspend(capture->sources[source].link, reason);
}

size_t tw_capture_source_count(const struct tw_capture *capture)
{
    return capture->setup.source_count;
}

void tw_capture_hold_files(struct tw_capture *capture, bool is_held)
{
    for (size_t i = 0; i < capture->setup.source_count; i++) {
        tw_link_hold(capture->sources[i].link, is_held);
    }
}

void tw_capture_stop(struct tw_capture *capture)
{
    uv_stop(capture->setup.loop);
}

/* ---- Closing and looking ---- */

static void on_timer_closed(uv_handle_t *timer)
{
    struct tw_capture *capture = timer->data;
    if (++capture->timers_closed == 3) {
        g_free(capture);
    }
}

void tw_capture_close(struct tw_capture *capture)
{
    for (size_t i = 0; i < capture->setup.source_count; i++) {
        tw__source_close(&capture->sources[i]);
    }
    g_free(capture->sources);
    g_clear_pointer(&capture->written, tw_trace_close);
    g_clear_pointer(&capture->opened, tw_trace_close);
    g_clear_pointer(&capture->raw, fclose);
    tw__output_close(&capture->output);
    tw__output_close(&capture->raw_output);
    g_clear_pointer(&capture->rotation, tw__rotation_free);
    uv_close((uv_handle_t *)&capture->publish_timer, on_timer_closed);
    uv_close((uv_handle_t *)&capture->flush_timer, on_timer_closed);
    uv_close((uv_handle_t *)&capture->tick_timer, on_timer_closed);
}

struct tw_trace *tw_capture_trace(const struct tw_capture *capture)
{
    return capture->opened != NULL ? capture->opened : capture->written;
}

bool tw_capture_document(struct tw_capture *capture, const char *name, const char *json_text,
                         struct tw_error *err)
{
    if (capture->opened != NULL) {
        return tw_trace_show_document(capture->opened, name, json_text, err);
    }
    struct tw_sink *sink = tw_trace_sink(capture->written);
    sink->document(sink, name, json_text);
    return true;
}

const struct tw_link *tw_capture_link(const struct tw_capture *capture, size_t source)
{
    return capture->sources[source].link;
}

const struct tw_format *tw_capture_format(const struct tw_capture *capture, size_t source)
{
    return capture->sources[source].format;
}

bool tw_capture_is_live(const struct tw_capture *capture)
{
    for (size_t i = 0; capture->opened == NULL && i < capture->setup.source_count; i++) {
        if (capture->sources[i].link->live) {
            return true;
        }
    }
    return capture->setup.awaits_more;
}

const char *tw_capture_output(const struct tw_capture *capture)
{
    return capture->output.name;
}

const struct tw_rotation_totals *tw_capture_earlier_files(const struct tw_capture *capture)
{
    return capture->rotation != NULL ? tw__rotation_totals(capture->rotation) : NULL;
}

bool tw_capture_set(struct tw_capture *capture, const char *source, const char *name, const char *value,
                    struct tw_error *err)
{
    for (struct tw_source *at = capture->sources; at < capture->sources + capture->setup.source_count; at++) {
        if (strcmp(at->link->name, source) == 0 && at->link->endless && at->decoder != NULL &&
            at->decoder->set != NULL) {
            bool ok = at->decoder->set(at->decoder, name, value, err);
            tw__outbox_flush(&at->outbox);
            schedule_writes(capture);
            return ok;
        }
    }
    return tw_fail(err, TW_ERR_USAGE, "%s: is no source that can be controlled", source);
}
