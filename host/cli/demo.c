#include "cli/command.h"
#include "cli/console.h"

static bool run(const struct tw_args *args, struct tw_error *err)
{
    struct tw_args of_view = *args;
    of_view.sources = &(struct tw_source_setup){.name = "simulated:", .options.timeline = args->timeline};
    of_view.source_count = 1;
    of_view.saves_only_if_asked = true;
    tw_say("the control loop misses a deadline every few seconds; to see why, click the maximum of `control` "
           "in the statistics, or run `tracewire explain simulated:5 control`");
    return tw_command_view.run(&of_view, err);
}

const struct tw_command tw_command_demo = {
    .name = "demo",
    .operands = "",
    .takes_no_source = true,
    .summary = "show a live trace of a simulated motor controller",
    .description =
        "Simulate a motor controller with threads, interrupts and a deadline miss to find, and show\n"
        "it in the viewer until Ctrl-C. No firmware runs. Nothing is saved without -o.",
    .examples = "  tracewire demo\n"
                "  tracewire demo -o demo.twt\n",
    .options = (const struct tw_option *const[]){&tw_option_output, &tw_option_force, &tw_option_port,
                                                 &tw_option_host, &tw_option_token, &tw_option_no_open,
                                                 &tw_option_json, NULL},
    .run = run,
};
