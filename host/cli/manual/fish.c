/* Completion for fish. */
#include "cli/manual/shells.h"

static void end_with_description(GString *out, const char *text)
{
    g_string_append(out, " -d '");
    for (const char *at = text; *at != '\0'; at++) {
        g_string_append(out, *at == '\\' || *at == '\'' ? "\\" : "");
        g_string_append_c(out, *at);
    }
    g_string_append(out, "'\n");
}

static void add_offer(GString *out, struct tw_offer offer)
{
    bool has_files = offer.kind == TW_OFFER_FILES || offer.kind == TW_OFFER_SOURCES;
    g_string_append_printf(out, " %s -a '%s'", has_files ? "-F" : "-f",
                           offer.kind == TW_OFFER_FOLDERS ? "(__fish_complete_directories)" : offer.words);
}

static void add_command(GString *out, const struct tw_command *command)
{
    g_string_append_printf(out, "\ncomplete -c tracewire -n '__tracewire_wants_command' -a %s",
                           command->name);
    end_with_description(out, command->summary);
    g_autofree char *start = g_strdup_printf("complete -c tracewire -n '__tracewire_runs %s'", command->name);
    g_string_append(out, start);
    add_offer(out, tw_offer_for_operands(command));
    g_string_append_c(out, '\n');

    g_autoptr(GArray) entries = tw_command_entries(command);
    for (guint i = 0; i < entries->len; i++) {
        const struct tw_entry *entry = &g_array_index(entries, struct tw_entry, i);
        g_string_append_printf(out, "%s -l %s", start, entry->name);
        if (entry->letter != 0) {
            g_string_append_printf(out, " -s %c", entry->letter);
        }
        if (entry->value != NULL) {
            g_string_append(out, " -r");
            add_offer(out, tw_offer_for_value(entry));
        }
        end_with_description(out, entry->help);
    }
}

void tw_complete_fish(GString *out)
{
    g_string_append(out, "# Made by `tracewire completion fish`.\n"
                         "function __tracewire_runs\n"
                         "    set -l words (commandline -opc)\n"
                         "    test \"$words[2]\" = \"$argv[1]\"\n"
                         "end\n"
                         "function __tracewire_wants_command\n"
                         "    set -l words (commandline -opc)\n"
                         "    contains -- \"$words[2..-1]\" '' help\n"
                         "end\n"
                         "complete -c tracewire -f\n"
                         "complete -c tracewire -n __fish_use_subcommand -a help -d 'describe a command'\n"
                         "complete -c tracewire -n __fish_use_subcommand -l help\n"
                         "complete -c tracewire -n __fish_use_subcommand -l version\n");
    for (size_t i = 0; tw_commands[i] != NULL; i++) {
        add_command(out, tw_commands[i]);
    }
}
