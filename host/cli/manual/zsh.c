/* Completion for zsh: the body of the function _tracewire, for a folder of $fpath. */
#include <string.h>

#include "cli/manual/shells.h"

static void add_escaped(GString *spec, const char *text)
{
    for (const char *at = text; *at != '\0'; at++) {
        g_string_append(spec, strchr("\\[]:", *at) != NULL ? "\\" : "");
        g_string_append_c(spec, *at);
    }
}

static void add_offer(GString *spec, const char *title, struct tw_offer offer)
{
    static const char *const actions[] = {[TW_OFFER_NOTHING] = " ",
                                          [TW_OFFER_FILES] = "_files",
                                          [TW_OFFER_FOLDERS] = "_files -/",
                                          [TW_OFFER_SOURCES] = " _tracewire_sources ",
                                          [TW_OFFER_WORDS] = "("};
    g_string_append_c(spec, ':');
    add_escaped(spec, title);
    g_string_append_printf(spec, ":%s", actions[offer.kind]);
    add_escaped(spec, offer.words);
    g_string_append(spec, offer.kind == TW_OFFER_WORDS ? ")" : "");
}

/* As the next argument of a continued line. It empties `spec`. */
static void add_spec(GString *out, GString *spec)
{
    g_autofree char *quoted = g_shell_quote(spec->str);
    g_string_append_printf(out, " \\\n        %s", quoted);
    g_string_truncate(spec, 0);
}

static void add_option(GString *out, const struct tw_entry *entry, bool by_letter)
{
    g_autoptr(GString) spec = g_string_new(NULL);
    if (by_letter) {
        g_string_printf(spec, "*-%c%s[", entry->letter, entry->value != NULL ? "+" : "");
    } else {
        g_string_printf(spec, "*--%s%s[", entry->name, entry->value != NULL ? "=" : "");
    }
    add_escaped(spec, entry->help);
    g_string_append_c(spec, ']');
    if (entry->value != NULL) {
        add_offer(spec, entry->value, tw_offer_for_value(entry));
    }
    add_spec(out, spec);
}

static void add_command(GString *out, const struct tw_command *command)
{
    g_string_append_printf(out, "%s)\n    _arguments -S", command->name);
    g_autoptr(GArray) entries = tw_command_entries(command);
    for (guint i = 0; i < entries->len; i++) {
        const struct tw_entry *entry = &g_array_index(entries, struct tw_entry, i);
        add_option(out, entry, false);
        if (entry->letter != 0) {
            add_option(out, entry, true);
        }
    }
    if (command->operands[0] != '\0') {
        g_autoptr(GString) spec = g_string_new("*");
        add_offer(spec, command->operands, tw_offer_for_operands(command));
        add_spec(out, spec);
    }
    g_string_append(out, " ;;\n");
}

void tw_complete_zsh(GString *out)
{
    g_string_append(out, "#compdef tracewire\n"
                         "# Made by `tracewire completion zsh`.\n"
                         "_tracewire_sources() {\n"
                         "    compset -P '*serial:' || compadd -S '' -- \"$@\"\n"
                         "    _files\n"
                         "}\n"
                         "if ((CURRENT == 2)) || [[ $CURRENT == 3 && $words[2] == help ]]; then\n"
                         "    local -a names\n"
                         "    set -A names 'help:describe a command' '--help' '--version'");
    g_autoptr(GString) spec = g_string_new(NULL);
    for (size_t i = 0; tw_commands[i] != NULL; i++) {
        g_string_printf(spec, "%s:%s", tw_commands[i]->name, tw_commands[i]->summary);
        add_spec(out, spec);
    }
    g_string_append(out, "\n    _describe command names\n    return\nfi\n"
                         "shift words\n((CURRENT--))\ncase $words[1] in\n");
    for (size_t i = 0; tw_commands[i] != NULL; i++) {
        add_command(out, tw_commands[i]);
    }
    g_string_append(out, "esac\n");
}
