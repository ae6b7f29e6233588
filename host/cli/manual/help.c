/* What --help prints. */
#include <string.h>

#include "cli/manual/manual.h"

#define TERM_WIDTH 23

static void add_row(GString *out, const char *term, const char *text)
{
    if (strlen(term) > TERM_WIDTH) {
        g_string_append_printf(out, "  %s\n", term);
        term = "";
    }
    g_string_append_printf(out, "  %-*s %s\n", TERM_WIDTH, term, text);
}

static void add_sources(GString *out)
{
    g_string_append(out, "\nSources:\n");
    for (const struct tw_source_kind *kind = tw_source_kinds; kind->syntax != NULL; kind++) {
        add_row(out, kind->syntax, kind->help);
    }
}

GString *tw_program_help(void)
{
    GString *out =
        g_string_new("Tracewire " TW_PURPOSE ".\n\nUsage: tracewire COMMAND [OPTION...]\n\nCommands:\n");
    for (size_t i = 0; tw_commands[i] != NULL; i++) {
        add_row(out, tw_commands[i]->name, tw_commands[i]->summary);
    }
    add_sources(out);
    return g_string_append(
        out, "\nExamples:\n"
             "  tracewire demo\n"
             "  tracewire view serial:/dev/ttyACM0@921600 --elf firmware.elf\n\n"
             "`tracewire COMMAND --help` describes a command; `--version` gives the version.\n");
}

GString *tw_command_help(const struct tw_command *command)
{
    GString *out = g_string_new(NULL);
    g_string_printf(out, "Usage: tracewire %s %s%s[OPTION...]\n\n%s\n\nOptions:\n", command->name,
                    command->operands, command->operands[0] != '\0' ? " " : "", command->description);
    g_autoptr(GArray) entries = tw_command_entries(command);
    const char *group = NULL;
    for (guint i = 0; i < entries->len; i++) {
        const struct tw_entry *entry = &g_array_index(entries, struct tw_entry, i);
        if (g_strcmp0(entry->group, group) != 0) {
            group = entry->group;
            g_string_append_printf(out, "\n%s:\n", group);
        }
        g_autofree char *usage = tw_entry_usage(entry);
        g_autofree char *text = tw_entry_text(entry);
        add_row(out, usage, text);
    }
    if (tw_command_takes_sources(command)) {
        add_sources(out);
    }
    g_string_append_printf(out, "\nExamples:\n%s", command->examples);
    return out;
}
