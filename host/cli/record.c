#include "analysis/report.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/progress.h"

#include <string.h>

static json_t *summary(const struct tw_session *session)
{
    struct tw_overview overview;
    tw_session_overview(session, &overview);
    uint64_t bytes = tw_session_bytes(session);
    const char *output = session->args->output;
    return json_pack("{so sI sI sI sI sI sI sI sf}", "output", tw_report_text(output, strlen(output)),
                     "events", (json_int_t)overview.events, "lost", (json_int_t)overview.lost, "gaps",
                     (json_int_t)overview.gap_count, "runs", (json_int_t)overview.run_count, "duration_ns",
                     (json_int_t)(overview.end_ns - overview.start_ns), "input_bytes", (json_int_t)bytes,
                     "file_bytes", (json_int_t)overview.file_bytes, "compression_ratio",
                     tw_compression_ratio(bytes, overview.file_bytes));
}

static bool run(const struct tw_args *args, struct tw_error *err)
{
    if (args->output == NULL) {
        return tw_fail(err, TW_ERR_USAGE, "record needs a file to write: add -o FILE.twt");
    }
    struct tw_session session = {.args = args, .prints_messages = args->level >= 0};
    struct tw_progress progress;
    bool ok = tw_session_open(&session, err);
    if (ok) {
        tw_progress_start(&progress, &session);
        ok = tw_session_run(&session, err);
    }
    if (ok) {
        tw_progress_say_saved(&session);
        ok = tw_session_check_result(&session, err);
    }
    if (ok && args->json) {
        tw_console_json(summary(&session));
    }
    tw_session_close(&session);
    return ok;
}

const struct tw_command tw_command_record = {
    .name = "record",
    .operands = "SOURCE... -o FILE",
    .several_sources = true,
    .summary = "save sources to a .twt file",
    .description = "Save the sources to a .twt file, until they end, the time is up or you press Ctrl-C.\n"
                   "With --level it also prints messages; the file gets every level regardless.",
    .examples = "  tracewire record serial:/dev/ttyACM0@921600 --elf firmware.elf -o run.twt -s 10\n"
                "  tracewire record tcp:left:7000 tcp:right:7000 --elf 1=l.elf --elf 2=r.elf -o both.twt\n",
    .options = (const struct tw_option *const[]){&tw_option_output, &tw_option_force, &tw_option_seconds,
                                                 &tw_option_raw, &tw_option_level, &tw_option_elf,
                                                 &tw_option_format, &tw_option_json, NULL},
    .run = run,
};
