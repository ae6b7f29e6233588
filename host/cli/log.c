#include "cli/command.h"
#include "cli/progress.h"

static bool run(const struct tw_args *args, struct tw_error *err)
{
    struct tw_session session = {.args = args, .prints_messages = true};
    bool ok = tw_session_open(&session, err) && tw_session_run(&session, err);
    if (ok) {
        tw_progress_say_saved(&session);
        ok = tw_session_check_result(&session, err);
    }
    tw_session_close(&session);
    return ok;
}

const struct tw_command tw_command_log = {
    .name = "log",
    .operands = "SOURCE",
    .summary = "print messages in time order",
    .description = "Print the messages of a file in time order, or those of a live source as they come.\n"
                   "Gaps and restarts stand between them. --level does not filter what -o saves.",
    .examples = "  tracewire log run.twt --level warn\n"
                "  tracewire log serial:/dev/ttyACM0 --elf firmware.elf -o run.twt\n",
    .options = (const struct tw_option *const[]){&tw_option_level, &tw_option_output, &tw_option_force,
                                                 &tw_option_seconds, &tw_option_elf, &tw_option_format,
                                                 &tw_option_send_enable, &tw_option_json, NULL},
    .run = run,
};
