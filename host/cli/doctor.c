#include "cli/command.h"

static bool run(const struct tw_args *args, struct tw_error *err)
{
    (void)args;
    return tw_fail(err, TW_ERR_UNSUPPORTED, "not written yet");
}

static const struct tw_option *const options[] = {NULL};

const struct tw_command tw_command_doctor = {
    .name = "doctor",
    .operands = "SOURCE",
    .summary = "",
    .description = "",
    .examples = "",
    .options = options,
    .run = run,
};
