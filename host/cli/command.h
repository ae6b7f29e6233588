/* A command is one file and a row in cli.c. */
#pragma once

#include "cli/options.h"

struct tw_command {
    const char *name;
    const char *operands; /* as the usage line shows them */
    bool several_sources, may_wait_for_sources, takes_no_source;
    const char *summary;
    const char *description;
    const char *examples;
    const struct tw_option *const *options; /* ends in NULL */
    bool (*run)(const struct tw_args *args, struct tw_error *err);

    /* A command with a command line of another kind has these in place of `options` and `run`. */
    bool (*run_words)(char **argv, struct tw_error *err);
    void (*list_options)(GArray *entries); /* appends a struct tw_entry for each; may be NULL */
};

/* Ends in NULL. */
extern const struct tw_command *const tw_commands[];

extern const struct tw_command tw_command_demo, tw_command_completion, tw_command_man;

extern const struct tw_command tw_command_zephelin, tw_command_view, tw_command_record, tw_command_convert,
    tw_command_info, tw_command_log, tw_command_stats, tw_command_explain, tw_command_profile,
    tw_command_flows, tw_command_diff, tw_command_check, tw_command_query, tw_command_control,
    tw_command_doctor, tw_command_discover;
