#include "cli/cli.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/manual/manual.h"

const struct tw_command *const tw_commands[] = {
    &tw_command_view,     &tw_command_demo,       &tw_command_record,  &tw_command_zephelin,
    &tw_command_convert,  &tw_command_info,       &tw_command_log,     &tw_command_stats,
    &tw_command_explain,  &tw_command_profile,    &tw_command_flows,   &tw_command_diff,
    &tw_command_check,    &tw_command_query,      &tw_command_control, &tw_command_doctor,
    &tw_command_discover, &tw_command_completion, &tw_command_man,     NULL,
};

static const struct tw_command *find_command(const char *name, struct tw_error *err)
{
    for (size_t i = 0; tw_commands[i] != NULL; i++) {
        if (g_ascii_strcasecmp(name, tw_commands[i]->name) == 0) {
            return tw_commands[i];
        }
    }
    tw_fail(err, TW_ERR_USAGE, "%s: no such command", name);
    return NULL;
}

static void run_command(const struct tw_command *command, int argc, char **argv, struct tw_error *err)
{
    struct tw_args args;
    if (tw_args_parse(&args, command->options, !command->takes_no_source, argc, argv, err)) {
        if (args.help) {
            tw_console_write(TW_STDOUT, tw_command_help(command));
        } else if (args.source_count > 0 && command->takes_no_source) {
            tw_fail(err, TW_ERR_USAGE, "%s takes no source", command->name);
        } else if (args.source_count == 0 && !command->takes_no_source && !args.all &&
                   !command->may_wait_for_sources) {
            tw_fail(err, TW_ERR_USAGE, "%s needs %s", command->name, command->operands);
        } else if (args.source_count > 1 && !command->several_sources) {
            tw_fail(err, TW_ERR_USAGE, "%s takes one %s, but there are %zu", command->name, command->operands,
                    args.source_count);
        } else {
            command->run(&args, err);
        }
    }
    tw_args_free(&args);
}

static void run_words(const struct tw_command *command, char **argv, struct tw_error *err)
{
    const char *const *words = (const char *const *)argv;
    if (g_strv_contains(words, "--help") || g_strv_contains(words, "-h")) {
        tw_console_write(TW_STDOUT, tw_command_help(command));
    } else {
        command->run_words(argv, err);
    }
}

/* Returns the command that the arguments name, if any. */
static const struct tw_command *dispatch(int argc, char **argv, struct tw_error *err)
{
    if (argc < 2) {
        tw_console_write(TW_STDERR, tw_program_help());
        tw_fail(err, TW_ERR_USAGE, "the command is missing");
        return NULL;
    }
    if (strcmp(argv[1], "--version") == 0) {
        tw_console_write(TW_STDOUT, g_string_new("tracewire " TW_VERSION "\n"));
        return NULL;
    }
    bool help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0;
    if (help && argc == 2) {
        tw_console_write(TW_STDOUT, tw_program_help());
        return NULL;
    }
    const struct tw_command *command = find_command(argv[help ? 2 : 1], err);
    if (command != NULL && help) {
        tw_console_write(TW_STDOUT, tw_command_help(command));
    } else if (command != NULL && command->run_words != NULL) {
        run_words(command, argv + 1, err);
    } else if (command != NULL) {
        run_command(command, argc - 1, argv + 1, err);
    }
    return command;
}

/* If one of them was closed, the next file to be opened would take its number, and get what is printed. */
static void occupy_standard_descriptors(void)
{
    int fd;
    do {
        fd = open("/dev/null", O_RDWR);
    } while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0) {
        close(fd);
    }
}

int tw_cli_main(int argc, char **argv)
{
    occupy_standard_descriptors();

    /* Both would end the process with its file unfinished; the write that caused them fails instead. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct tw_error err = {0};
    tw_console_open();
    const struct tw_command *command = dispatch(argc, argv, &err);
    tw_console_check(&err);
    if (err.status != TW_OK) {
        tw_say("%s", err.text);
    }
    if (err.status == TW_ERR_USAGE && argc >= 2) {
        tw_say("see `tracewire %s%s--help`", command != NULL ? command->name : "",
               command != NULL ? " " : "");
    }
    tw_console_close();
    return err.status == TW_OK ? 0 : err.status == TW_ERR_USAGE ? 2 : 1;
}
