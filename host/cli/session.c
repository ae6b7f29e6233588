#include "cli/session.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>

#include "analysis/flows/rules.h"
#include "analysis/report.h"
#include "analysis/zones/subject.h"
#include "base/defer.h"
#include "base/work.h"
#include "cli/console.h"
#include "cli/guard.h"
#include "cli/models.h"
#include "cli/services.h"
#include "cli/text.h"

#define CONSOLE_WATCH_MS 100

/* ---- What the capture tells ---- */

static bool may_tell(struct tw_session *session)
{
    return !session->reports_problems && tw_throttle_pass(&session->problems, uv_now(&session->loop));
}

static void on_link(void *context, const struct tw_link *link)
{
    if (!((struct tw_session *)context)->hides_links) {
        tw_say("%s: %s", link->name, link->detail);
    }
}

static void on_restart(void *context, tw_id run)
{
    struct tw_session *session = context;
    if (session->echoing) {
        tw_transcript_note_restart(session->transcript, run);
    }
}

static void on_events(void *context, const struct tw_event *events, size_t count)
{
    struct tw_session *session = context;
    if (session->echoing) {
        tw_transcript_note_events(session->transcript, events, count);
    }
}

static void on_gap(void *context, const char *source, const struct tw_gap *gap)
{
    struct tw_session *session = context;
    if (session->echoing) {
        tw_transcript_note_gap(session->transcript, gap);
    } else if (!session->prints_messages && may_tell(session)) {
        g_autofree char *text = tw_gap_text(gap->cause, gap->lost);
        tw_say("%s: byte %" PRIu64 ": gap: %s", source, gap->offset, text);
    }
}

static void on_notice(void *context, const char *source, const struct tw_notice *notice)
{
    if (may_tell(context)) {
        tw_say("%s: byte %" PRIu64 ": %s", source, notice->offset, notice->text);
    }
}

/* Only a write shows that the reader of stdout has left, and that is made on another thread. */
static void watch_console(uv_timer_t *timer)
{
    struct tw_session *session = timer->data;
    if (tw_console_is_idle()) {
        uv_timer_stop(timer);
    }
    if (tw_console_is_gone()) {
        tw_capture_stop(session->capture);
    }
}

static void on_published(void *context)
{
    struct tw_session *session = context;
    if (session->echoing) {
        struct tw_snapshot *snapshot = tw_trace_snapshot(tw_capture_trace(session->capture));
        tw_transcript_print_noted(session->transcript, snapshot);
        tw_snapshot_release(snapshot);
        if (!uv_is_active((uv_handle_t *)&session->console_watch)) {
            uv_timer_start(&session->console_watch, watch_console, CONSOLE_WATCH_MS, CONSOLE_WATCH_MS);
        }
    }
    if (session->published != NULL) {
        session->published(session);
    }
}

static void on_received(void *context, const uint8_t *bytes, size_t size)
{
    struct tw_session *session = context;
    if (session->input_size > 0) {
        tw_work_tell("reading", tw_session_bytes(session), session->input_size);
    }
    if (session->received != NULL) {
        session->received(session, bytes, size);
    }
}

/* ---- Stopping ---- */

static void on_signal(uv_signal_t *handle, int number)
{
    (void)number;
    struct tw_session *session = handle->data;
    session->interrupted = true;
    tw_capture_stop(session->capture);
}

static void on_deadline(uv_timer_t *timer)
{
    tw_capture_stop(((struct tw_session *)timer->data)->capture);
}

/* From here until the loop can hear it, a signal would leave the new files behind. */
static void on_creating(void *context)
{
    ((struct tw_session *)context)->defers_signals = true;
    tw_defer_signals();
}

static void resume_signals(struct tw_session *session)
{
    if (session->defers_signals) {
        session->defers_signals = false;
        tw_resume_signals();
    }
}

static void catch_signals(struct tw_session *session)
{
    static const int numbers[G_N_ELEMENTS(session->signals)] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction former;
        sigaction(numbers[i], NULL, &former);
        if (numbers[i] != SIGHUP || former.sa_handler != SIG_IGN) { /* nohup keeps its meaning */
            uv_signal_start(&session->signals[i], on_signal, numbers[i]);
        }
    }
    if (!tw_capture_is_live(session->capture)) { /* what came live is worth any wait */
        tw_guard_work();
    }
}

/* With no file left to finish, a signal may as well end the process, in the midst of a long query too. */
static void release_signals(struct tw_session *session)
{
    for (size_t i = 0; i < G_N_ELEMENTS(session->signals); i++) {
        uv_signal_stop(&session->signals[i]);
    }
    tw_guard_signals();
    session->interrupted |= tw_work_is_interrupted();
}

/* ---- The session ---- */

/* Before the run, only a .twt has runs. */
static bool show_models(struct tw_session *session, struct tw_error *err)
{
    struct tw_overview overview;
    tw_session_overview(session, &overview);
    return overview.run_count == 0 || !tw_models_are_named(session->args) ||
           tw_models_show(session->args, tw_capture_trace(session->capture), err);
}

/* A trace that is being written keeps them. */
static bool show_flow_rules(struct tw_session *session, struct tw_error *err)
{
    const GPtrArray *rules = session->args->flow_rules;
    if (rules == NULL) {
        return true;
    }
    json_auto_t *list = json_array();
    for (guint i = 0; rules->pdata[i] != NULL; i++) {
        json_array_append_new(list, json_string(rules->pdata[i]));
    }
    g_autofree char *text = json_dumps(list, JSON_COMPACT);
    return tw_capture_document(session->capture, TW_FLOW_RULES_DOCUMENT, text, err);
}

static bool keep_order_of_sources(struct tw_session *session, struct tw_error *err)
{
    json_auto_t *list = json_array();
    for (size_t i = 0; i < tw_capture_source_count(session->capture); i++) {
        const char *name = tw_capture_link(session->capture, i)->name;
        json_array_append_new(list, tw_report_text(name, strlen(name)));
    }
    g_autofree char *text = json_dumps(list, JSON_COMPACT);
    return json_array_size(list) < 2 || tw_capture_document(session->capture, TW_SOURCES_DOCUMENT, text, err);
}

static uint64_t input_size(const struct tw_session *session)
{
    uint64_t size = 0;
    for (size_t i = 0; i < tw_capture_source_count(session->capture); i++) {
        const char *path = tw_capture_link(session->capture, i)->path;
        struct stat status;
        if (path == NULL || stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
            return 0;
        }
        size += (uint64_t)status.st_size;
    }
    return size;
}

static void warn(const char *text)
{
    tw_say("%s", text);
}

bool tw_session_open(struct tw_session *session, struct tw_error *err)
{
    int error = uv_loop_init(&session->loop);
    if (error != 0) {
        return tw_fail(err, TW_ERR_IO, "cannot start the event loop: %s", uv_strerror(error));
    }
    session->loop.data = session;
    uv_timer_init(&session->loop, &session->deadline);
    uv_timer_init(&session->loop, &session->console_watch);
    session->deadline.data = session->console_watch.data = session;
    for (size_t i = 0; i < G_N_ELEMENTS(session->signals); i++) {
        uv_signal_init(&session->loop, &session->signals[i]);
        session->signals[i].data = session;
    }

    const struct tw_args *args = session->args;
    const struct tw_capture_setup setup = {
        .loop = &session->loop,
        .sources = args->sources,
        .source_count = args->source_count,
        .output = args->output,
        .live_output = session->live_output,
        .raw_output = args->raw_output,
        .rotation = args->rotation,
        .overwrite = args->force,
        .awaits_more = session->awaits_more || args->all,
        .must_end = session->must_end,
        .totals_only = session->totals_only,
        .observer = {session, on_link, on_restart, on_events, on_gap, on_notice, on_published, on_received,
                     on_creating},
    };
    tw_guard_signals();
    tw_console_show_work(true);
    session->capture = tw_capture_open(&setup, err);
    tw_console_show_work(session->capture != NULL &&
                         (session->must_end || !tw_capture_is_live(session->capture)));
    if (session->capture == NULL || !show_models(session, err) || !show_flow_rules(session, err) ||
        !keep_order_of_sources(session, err)) {
        return false;
    }
    session->fleet = tw_fleet_new(session->capture, &session->loop, &args->later, warn);
    for (guint i = 0; args->all && i < args->devices->len; i++) {
        if (!tw_fleet_follow(session->fleet, args->devices->pdata[i], err)) {
            return false;
        }
    }
    session->input_size = input_size(session);
    catch_signals(session); /* not sooner: opening an unfinished .twt reads all of it */
    resume_signals(session);
    if (session->prints_messages) {
        session->transcript = tw_transcript_new(MAX(args->level, TW_LEVEL_TRACE), args->json);
        session->echoing = tw_capture_is_live(session->capture);
    }
    return true;
}

static void tell_what_is_missing(struct tw_session *session)
{
    if (session->problems.refused > 0) {
        tw_say("%s more gaps or notices were not shown; `tracewire info` counts them",
               tw_count(session->problems.refused).text);
    }
    struct tw_overview overview;
    tw_session_overview(session, &overview);
    struct tw_snapshot *snapshot = tw_trace_snapshot(tw_capture_trace(session->capture));
    if (overview.events > 0 && tw_models_are_named(session->args) &&
        tw_query_document(snapshot, "models") == NULL) {
        tw_say("the models were not used: they describe Zephelin's CTF and TEF, and .twt files on disk");
    }
    tw_snapshot_release(snapshot);
    if (overview.truncated && !session->reports_problems) {
        tw_say("%s: the file was not finished; reading what it holds",
               tw_capture_link(session->capture, 0)->name);
    }
}

/* A report on a .twt must say all that would have been said while it was captured, and what befell it since.
 */
static bool examine_opened_trace(struct tw_session *session, struct tw_error *err)
{
    struct tw_snapshot *snapshot = tw_trace_snapshot(tw_capture_trace(session->capture));
    bool ok = tw_query_verify(snapshot, err);
    const struct tw_notice *notice = NULL;
    for (uint32_t i = 0; (notice = tw_query_notice(snapshot, i)) != NULL; i++) {
        if (notice->level >= TW_LEVEL_WARN) {
            on_notice(session, tw_capture_link(session->capture, 0)->name, notice);
        }
    }
    tw_snapshot_release(snapshot);
    return ok;
}

static void tell_of_silent_devices(struct tw_session *session)
{
    bool has_added = tw_capture_source_count(session->capture) > session->args->source_count;
    bool is_any_silent = false;
    for (guint i = 0; i < session->args->devices->len; i++) {
        const char *device = session->args->devices->pdata[i];
        if (!has_added || !tw_fleet_has_heard(session->fleet, device)) {
            tw_say("--all found no service on %s; on another device, ours need TRACEWIRE_ADDRESS=0.0.0.0",
                   device);
            is_any_silent = true;
        }
    }
    if (is_any_silent) {
        tw_services_suggest(session->fleet);
    }
}

bool tw_session_run(struct tw_session *session, struct tw_error *err)
{
    if (session->args->duration_ms > 0 &&
        session->args->client_source == NULL) { /* that waits for its client */
        uv_update_time(&session->loop);
        uv_timer_start(&session->deadline, on_deadline, session->args->duration_ms, 0);
    }
    bool ok = tw_capture_run(session->capture, err);
    uv_timer_stop(&session->deadline);
    tw_fleet_stop(session->fleet);
    if (session->args->all) {
        tell_of_silent_devices(session);
    }
    tw_console_status(NULL);
    bool reads_on = session->must_end || (session->prints_messages && !tw_capture_is_live(session->capture));
    tw_console_show_work(reads_on);
    if (reads_on) {
        release_signals(session);
    }
    ok = ok && (tw_capture_is_live(session->capture) || show_flow_rules(session, err)); /* a piped .twt */
    if (ok && (session->must_end || session->prints_messages) && tw_session_bytes(session) == 0) {
        ok = examine_opened_trace(session, err);
    }
    tell_what_is_missing(session);

    /* What came before a failure is printed too, as it would have been from a live source. */
    if (session->prints_messages && !tw_capture_is_live(session->capture) && !session->interrupted) {
        struct tw_snapshot *snapshot = tw_trace_snapshot(tw_capture_trace(session->capture));
        ok &= tw_transcript_print_trace(session->transcript, snapshot, err);
        tw_snapshot_release(snapshot);
    }
    const char *output = tw_capture_output(session->capture);
    if (!ok && output != NULL && !session->discards_on_failure) {
        tw_say("what was captured until the failure is in %s", output);
    }
    return ok;
}

bool tw_session_check_files(struct tw_session *session, struct tw_error *err)
{
    for (size_t i = 0; i < tw_capture_source_count(session->capture); i++) {
        const struct tw_link *link = tw_capture_link(session->capture, i);
        if (!link->live && link->state == TW_LINK_CONNECTED && session->interrupted) {
            return tw_fail(err, TW_ERR_CANCELLED, "%s: interrupted after %s", link->name,
                           tw_size(link->bytes).text);
        }
        if (!link->live && link->state == TW_LINK_CONNECTED) {
            tw_say("%s: the time was up after %s, before its end", link->name, tw_size(link->bytes).text);
        }
    }
    return true;
}

bool tw_session_check_result(struct tw_session *session, struct tw_error *err)
{
    if (!tw_session_check_files(session, err)) {
        return false;
    }
    struct tw_overview overview;
    tw_session_overview(session, &overview);
    bool decoded = tw_session_bytes(session) > 0; /* as opposed to a .twt that was opened */
    for (size_t i = 0; i < tw_capture_source_count(session->capture); i++) {
        const struct tw_link *link = tw_capture_link(session->capture, i);
        if (link->live && link->bytes == 0 && overview.run_count > 0) {
            tw_say("%s: no bytes arrived", link->name);
        }
    }
    if (overview.run_count == 0 && tw_capture_is_live(session->capture)) {
        return tw_fail(err, TW_ERR_IO, "no %s arrived%s", decoded ? "trace" : "bytes",
                       session->args->output != NULL ? ", so nothing was saved" : "");
    }
    return true;
}

void tw_session_wait_for_signal(struct tw_session *session)
{
    while (!session->interrupted) {
        uv_run(&session->loop, UV_RUN_DEFAULT);
    }
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle)) {
        uv_close(handle, NULL);
    }
}

void tw_session_close(struct tw_session *session)
{
    if (session->loop.data == NULL) {
        return;
    }
    tw_console_show_work(false);
    g_clear_pointer(&session->transcript, tw_transcript_free);
    g_clear_pointer(&session->capture, tw_capture_close);
    resume_signals(session);
    uv_walk(&session->loop, close_handle, NULL);
    do {
        uv_run(&session->loop, UV_RUN_DEFAULT);
    } while (uv_loop_close(&session->loop) == UV_EBUSY); /* a late stop makes one run return at once */
    g_clear_pointer(&session->fleet, tw_fleet_free);
}

void tw_session_overview(const struct tw_session *session, struct tw_overview *out)
{
    struct tw_snapshot *snapshot = tw_trace_snapshot(tw_capture_trace(session->capture));
    tw_query_overview(snapshot, out);
    tw_snapshot_release(snapshot);
    const struct tw_rotation_totals *earlier = tw_capture_earlier_files(session->capture);
    if (earlier != NULL && earlier->files > 0) {
        out->start_ns = earlier->start_ns;
        out->events += earlier->events;
        out->lost += earlier->lost;
        out->gap_count += (uint64_t)earlier->gaps;
        out->file_bytes += earlier->file_bytes;
    }
}

uint64_t tw_session_bytes(const struct tw_session *session)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < tw_capture_source_count(session->capture); i++) {
        bytes += tw_capture_link(session->capture, i)->bytes;
    }
    return bytes;
}

bool tw_session_report(struct tw_session *session,
                       bool (*report)(const struct tw_args *args, const struct tw_snapshot *snapshot,
                                      struct tw_error *err),
                       struct tw_error *err)
{
    session->must_end = true;
    bool ok = tw_session_open(session, err) && tw_session_run(session, err) &&
              tw_session_check_result(session, err) &&
              (!tw_work_is_interrupted() || tw_fail(err, TW_ERR_CANCELLED, "interrupted"));
    if (ok) {
        struct tw_snapshot *snapshot = tw_trace_snapshot(tw_capture_trace(session->capture));
        ok = report(session->args, snapshot, err);
        tw_snapshot_release(snapshot);
    }
    tw_session_close(session);
    return ok;
}
