#include "cli/progress.h"

#include <inttypes.h>

#include "cli/console.h"
#include "cli/text.h"

enum {
    REDRAW_MS = 500,
    FIRST_LINE_MS = 1000,
    LINE_MS = 5000,
};

double tw_compression_ratio(uint64_t received, uint64_t file_bytes)
{
    return file_bytes > 0 ? (double)received / (double)file_bytes : 0;
}

static void on_tick(uv_timer_t *timer)
{
    struct tw_progress *progress = timer->data;
    uint64_t bytes = tw_session_bytes(progress->session);
    uint64_t now = uv_now(timer->loop);
    struct tw_overview overview;
    tw_session_overview(progress->session, &overview);

    uint64_t elapsed_ms = MAX(now - progress->last_ms, 1);
    uint64_t seconds = (now - progress->started_ms) / 1000;
    g_autofree char *line = g_strdup_printf(
        "%" PRIu64 ":%02" PRIu64 "  %s (%s/s, %s/s)  %s lost  %s saved, ratio %.2f", seconds / 60,
        seconds % 60, tw_count_of(overview.events, "event").text,
        tw_count((overview.events - progress->last_events) * 1000 / elapsed_ms).text,
        tw_size((bytes - progress->last_bytes) * 1000 / elapsed_ms).text, tw_count(overview.lost).text,
        tw_size(overview.file_bytes).text, tw_compression_ratio(bytes, overview.file_bytes));
    if (progress->session->args->sources[0].is_undecoded || (bytes > 0 && overview.run_count == 0)) {
        g_free(line);
        line = g_strdup_printf("%" PRIu64 ":%02" PRIu64 "  %s (%s/s)", seconds / 60, seconds % 60,
                               tw_size(bytes).text,
                               tw_size((bytes - progress->last_bytes) * 1000 / elapsed_ms).text);
    }
    if (progress->terminal) {
        tw_console_status(line);
    } else if (bytes != progress->last_bytes || overview.events != progress->last_events) {
        tw_say("%s", line);
    }
    progress->last_ms = now;
    progress->last_events = overview.events;
    progress->last_bytes = bytes;
}

void tw_progress_start(struct tw_progress *progress, struct tw_session *session)
{
    uint64_t now = uv_now(&session->loop);
    bool terminal = tw_console_is_terminal(TW_STDERR);
    *progress =
        (struct tw_progress){.session = session, .terminal = terminal, .started_ms = now, .last_ms = now};
    uv_timer_init(&session->loop, &progress->timer);
    progress->timer.data = progress;
    uv_timer_start(&progress->timer, on_tick, terminal ? REDRAW_MS : FIRST_LINE_MS,
                   terminal ? REDRAW_MS : LINE_MS);
}

void tw_progress_say_saved(const struct tw_session *session)
{
    const char *output = tw_capture_output(session->capture);
    if (output == NULL) {
        return;
    }
    struct tw_overview overview;
    tw_session_overview(session, &overview);
    uint64_t bytes = tw_session_bytes(session);
    const struct tw_rotation_totals *earlier = tw_capture_earlier_files(session->capture);
    g_autofree char *files =
        earlier != NULL && earlier->files > 0
            ? g_strdup_printf("%s up to %s", tw_count_of(earlier->files + 1, "file").text, output)
            : g_strdup(output);
    tw_say("saved %s: %s over %s, %s lost, %s; %s received, %s %s, ratio %.2f", files,
           tw_count_of(overview.events, "event").text, tw_duration(overview.end_ns - overview.start_ns).text,
           tw_count(overview.lost).text, tw_count_of(overview.gap_count, "gap").text, tw_size(bytes).text,
           tw_size(overview.file_bytes).text, earlier != NULL ? "written" : "on disk",
           tw_compression_ratio(bytes, overview.file_bytes));
    if (earlier != NULL && earlier->deleted_files > 0) {
        tw_say("to keep the disk budget, the oldest %s of them had to go",
               tw_count(earlier->deleted_files).text);
    }
}
