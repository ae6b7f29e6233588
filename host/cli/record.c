#include "analysis/report.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/forwarding.h"
#include "cli/progress.h"
#include "cli/text.h"

#include <string.h>

#define FILES_IN_BUDGET 8 /* unless their size is given */

static json_t *summary(const struct tw_forwarding *forwarding)
{
    const struct tw_session *session = &forwarding->session;
    struct tw_overview overview;
    tw_session_overview(session, &overview);
    uint64_t bytes = tw_session_bytes(session);
    const char *output = tw_capture_output(session->capture);
    json_t *json = json_pack("{so? sI sI sI sI sI sI sI sf}", "output",
                             output != NULL ? tw_report_text(output, strlen(output)) : NULL, "events",
                             (json_int_t)overview.events, "lost", (json_int_t)overview.lost, "gaps",
                             (json_int_t)overview.gap_count, "runs", (json_int_t)overview.run_count,
                             "duration_ns", (json_int_t)(overview.end_ns - overview.start_ns), "input_bytes",
                             (json_int_t)bytes, "file_bytes", (json_int_t)overview.file_bytes,
                             "compression_ratio", tw_compression_ratio(bytes, overview.file_bytes));
    const struct tw_rotation_totals *earlier = tw_capture_earlier_files(session->capture);
    if (earlier != NULL) {
        json_object_set_new(json, "files", json_integer((json_int_t)earlier->files + 1));
        json_object_set_new(json, "deleted_files", json_integer((json_int_t)earlier->deleted_files));
    }
    if (session->args->remote != NULL) {
        json_object_set_new(json, "forwarded_bytes", json_integer((json_int_t)forwarding->totals.forwarded));
        json_object_set_new(json, "unforwarded_bytes", json_integer((json_int_t)forwarding->totals.missed));
    }
    return json;
}

/* Without a trace there is only the bytes' fate to tell. */
static bool check_bytes(struct tw_forwarding *forwarding, struct tw_error *err)
{
    struct tw_session *session = &forwarding->session;
    const char *raw_output = session->args->raw_output;
    uint64_t bytes = tw_session_bytes(session);
    if (bytes == 0) {
        return tw_fail(err, TW_ERR_IO, "no bytes arrived");
    }
    if (raw_output != NULL) {
        tw_say("saved %s: %s", raw_output, tw_count_of(bytes, "byte").text);
    } else if (forwarding->totals.missed > 0) {
        return tw_fail(err, TW_ERR_IO, "what could not be forwarded is lost; --raw FILE would have kept it");
    }
    return tw_session_check_files(session, err);
}

struct recording {
    struct tw_forwarding forwarding; /* first, as its session is in it */
    size_t connection_bytes;
};

static void on_time_up(uv_timer_t *deadline)
{
    tw_capture_stop(((struct tw_session *)deadline->data)->capture);
}

/* As tracy-capture does: count the seconds from the client's welcome, and end with its connection. A refused
 * handshake brings one byte. */
static void follow_one_connection(struct tw_session *session, const uint8_t *bytes, size_t size)
{
    struct recording *recording = (struct recording *)session;
    bool was_welcomed = recording->connection_bytes > 1;
    recording->connection_bytes = bytes != NULL ? recording->connection_bytes + size : 0;
    if (was_welcomed && bytes == NULL) {
        tw_capture_stop(session->capture);
    } else if (!was_welcomed && recording->connection_bytes > 1 && session->args->duration_ms > 0) {
        uv_timer_start(&session->deadline, on_time_up, session->args->duration_ms, 0);
    }
}

/* A Tracy client sends nothing to one who does not speak its protocol. */
static bool has_tracy_client(const struct tw_args *args)
{
    for (size_t i = 0; i < args->source_count; i++) {
        if (g_ascii_strncasecmp(args->sources[i].name, "tracy:", strlen("tracy:")) == 0) {
            return true;
        }
    }
    return false;
}

static bool settle_rotation(struct tw_args *args, struct tw_error *err)
{
    struct tw_rotation_limits *limits = &args->rotation;
    if (limits->file_bytes == 0) {
        limits->file_bytes = limits->budget_bytes / FILES_IN_BUDGET;
    }
    if (tw_rotates(limits) && (args->output == NULL || args->raw_output != NULL)) {
        return tw_fail(err, TW_ERR_USAGE, "only a trace can rotate: give -o FILE.twt, and no --raw");
    }
    return limits->budget_bytes == 0 || limits->file_bytes <= limits->budget_bytes / 2 ||
           tw_fail(err, TW_ERR_USAGE, "--disk-budget must have room for two files of --rotate-size");
}

static bool run(const struct tw_args *given, struct tw_error *err)
{
    struct tw_args *args = &(struct tw_args){0};
    *args = *given;
    if (!settle_rotation(args, err)) {
        return false;
    }
    if (args->output == NULL && args->raw_output == NULL && args->remote == NULL) {
        return tw_fail(err, TW_ERR_USAGE, "record needs a file to write: add -o FILE.twt");
    }
    if (args->client_source != NULL && (args->source_count > 1 || args->remote != NULL)) {
        return tw_fail(err, TW_ERR_USAGE, "-a and -p record one Tracy client to a file; for more, write %s",
                       args->client_source);
    }
    if (args->all && (args->raw_output != NULL || args->remote != NULL || args->client_source != NULL)) {
        return tw_fail(err, TW_ERR_USAGE,
                       "--all has many sources, but --raw, --send-to-remote, -a and -p are for one");
    }
    bool decodes = args->output != NULL || args->level >= 0;
    for (size_t i = 0; i < args->source_count; i++) {
        args->sources[i].is_undecoded = !decodes && !has_tracy_client(args);
    }
    struct recording recording = {.forwarding.session = {.args = args, .prints_messages = args->level >= 0}};
    struct tw_forwarding *forwarding = &recording.forwarding;
    struct tw_session *session = &forwarding->session;
    session->received = args->client_source != NULL ? follow_one_connection : NULL;
    struct tw_progress progress;
    bool ok = tw_session_open(session, err) && tw_forwarding_start(forwarding, err);
    if (ok) {
        tw_progress_start(&progress, session);
        ok = tw_session_run(session, err);
        uv_timer_stop(&progress.timer);
    }
    tw_forwarding_finish(forwarding);
    if (ok) {
        tw_progress_say_saved(session);
        ok = decodes ? tw_session_check_result(session, err) : check_bytes(forwarding, err);
    }
    if (ok && args->json) {
        tw_console_json(summary(forwarding));
    }
    tw_session_close(session);
    return ok;
}

const struct tw_command tw_command_record = {
    .name = "record",
    .operands = "SOURCE... -o FILE",
    .several_sources = true,
    .summary = "save sources to a .twt file",
    .description = "Save the sources to a .twt file, until they end, the time is up or you press Ctrl-C.\n"
                   "With --level it also prints messages; the file gets every level regardless.\n"
                   "With --raw or --send-to-remote, -o may be left out; the bytes are then not decoded.",
    .examples = "  tracewire record serial:/dev/ttyACM0@921600 --elf firmware.elf -o run.twt -s 10\n"
                "  tracewire record tcp:left:7000 tcp:right:7000 --elf 1=l.elf --elf 2=r.elf -o both.twt\n"
                "  tracewire record --all rover -o services.twt\n"
                "  tracewire record tcp:rover:7000 -o night.twt --rotate-seconds 600 --disk-budget 2GB\n"
                "  tracewire record -a device.local -p 8086 -s 30 -f -o camera.twt\n"
                "  tracewire record serial:/dev/ttyACM0 --raw trace.ctf --send-to-remote localhost:5000\n",
    .options =
        (const struct tw_option *const[]){
            &tw_option_output, &tw_option_force, &tw_option_seconds, &tw_option_rotate_size,
            &tw_option_rotate_seconds, &tw_option_disk_budget, &tw_option_raw, &tw_option_send_to_remote,
            &tw_option_send_enable, &tw_option_level, &tw_option_elf, &tw_option_format, &tw_option_json,
            &tw_option_all, &tw_option_client_address, &tw_option_client_port, NULL},
    .run = run,
};
