/* Completion for bash. It does not need the bash-completion package. */
#include "cli/manual/shells.h"

/* Bash makes a word of each = and :, so `--elf=a` and `serial:/dev/a` are three. */
static const char opening[] =
    "# Made by `tracewire completion bash`.\n"
    "_tracewire() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} options= words= paths=\n"
    "    if [[ $word == = ]]; then\n"
    "        word=\n"
    "    elif [[ $before == = ]]; then\n"
    "        before=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    fi\n";

static const char closing[] =
    "    esac\n"
    "    if [[ $word == -* ]]; then\n"
    "        words=$options paths=\n"
    "    fi\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
    "    if [[ $paths ]]; then\n"
    "        mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen \"$paths\" -- \"$word\")\n"
    "        if [[ ${COMPREPLY[*]} == *: ]]; then compopt -o nospace; else compopt -o filenames; fi\n"
    "    fi\n"
    "}\n"
    "complete -F _tracewire tracewire\n";

static void add_offer(GString *out, struct tw_offer offer)
{
    bool has_files = offer.kind == TW_OFFER_FILES || offer.kind == TW_OFFER_SOURCES;
    g_string_append_printf(out, ") words='%s' paths=%s ;;\n", offer.words,
                           has_files                        ? "-f"
                           : offer.kind == TW_OFFER_FOLDERS ? "-d"
                                                            : "");
}

static void add_command(GString *out, const struct tw_command *command)
{
    g_autoptr(GArray) entries = tw_command_entries(command);
    g_string_append_printf(out, "    *:%s)\n        options='", command->name);
    for (guint i = 0; i < entries->len; i++) {
        g_string_append_printf(out, " --%s", g_array_index(entries, struct tw_entry, i).name);
    }
    g_string_append(out, "'\n        case $before in\n");
    for (guint i = 0; i < entries->len; i++) {
        const struct tw_entry *entry = &g_array_index(entries, struct tw_entry, i);
        if (entry->value != NULL) {
            g_string_append_printf(out, "        --%s", entry->name);
            if (entry->letter != 0) {
                g_string_append_printf(out, " | -%c", entry->letter);
            }
            add_offer(out, tw_offer_for_value(entry));
        }
    }
    g_string_append(out, "        *");
    add_offer(out, tw_offer_for_operands(command));
    g_string_append(out, "        esac ;;\n");
}

void tw_complete_bash(GString *out)
{
    g_string_append(out, opening);
    g_string_append(out, "    case $COMP_CWORD:${COMP_WORDS[1]} in\n"
                         "    1:* | 2:help) options='--help --version' words='help");
    for (size_t i = 0; tw_commands[i] != NULL; i++) {
        g_string_append_printf(out, " %s", tw_commands[i]->name);
    }
    g_string_append(out, "' ;;\n");
    for (size_t i = 0; tw_commands[i] != NULL; i++) {
        add_command(out, tw_commands[i]);
    }
    g_string_append(out, closing);
}
