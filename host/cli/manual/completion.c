/* `tracewire completion SHELL`, and what there is to offer after each command and option. */
#include <string.h>

#include "cli/console.h"
#include "cli/exporters.h"
#include "cli/manual/shells.h"
#include "cli/stats_tables.h"
#include "model/names.h"

static const struct {
    const char *name;
    void (*write)(GString *out);
} shells[] = {{"bash", tw_complete_bash}, {"zsh", tw_complete_zsh}, {"fish", tw_complete_fish}};

static void add_word(struct tw_offer *offer, const char *word)
{
    g_strlcat(offer->words, offer->words[0] != '\0' ? " " : "", sizeof offer->words);
    g_strlcat(offer->words, word, sizeof offer->words);
}

struct tw_offer tw_offer_for_value(const struct tw_entry *entry)
{
    struct tw_offer offer = {.kind = TW_OFFER_WORDS};
    if (strcmp(entry->name, "format") == 0) {
        for (size_t i = 0; tw_formats[i] != NULL; i++) {
            add_word(&offer, tw_formats[i]->name);
        }
    } else if (strcmp(entry->name, "level") == 0) {
        for (enum tw_level level = 0; level < TW_LEVEL_COUNT; level++) {
            add_word(&offer, tw_level_name(level));
        }
    } else if (strcmp(entry->name, "table") == 0) {
        for (size_t i = 0; tw_stats_table_name(i) != NULL; i++) {
            add_word(&offer, tw_stats_table_name(i));
        }
    } else if (strcmp(entry->name, "to") == 0) {
        for (size_t i = 0; tw_exporters[i] != NULL; i++) {
            add_word(&offer, tw_exporters[i]->name);
        }
        for (size_t i = 0; tw_export_formats[i] != NULL; i++) {
            add_word(&offer, tw_export_formats[i]->name);
        }
    } else if (strstr(entry->value, "FILE") != NULL || strstr(entry->value, "TRACE") != NULL) {
        offer.kind = TW_OFFER_FILES;
    } else {
        offer.kind = strstr(entry->value, "FOLDER") != NULL ? TW_OFFER_FOLDERS : TW_OFFER_NOTHING;
    }
    return offer;
}

struct tw_offer tw_offer_for_operands(const struct tw_command *command)
{
    struct tw_offer offer = {.kind = command->operands[0] != '\0' ? TW_OFFER_FILES : TW_OFFER_NOTHING};
    if (command == &tw_command_completion) {
        offer.kind = TW_OFFER_WORDS;
        for (size_t i = 0; i < G_N_ELEMENTS(shells); i++) {
            add_word(&offer, shells[i].name);
        }
    } else if (tw_command_takes_sources(command)) {
        offer.kind = TW_OFFER_SOURCES;
        for (const struct tw_source_kind *kind = tw_source_kinds; kind->syntax != NULL; kind++) {
            const char *colon = strchr(kind->syntax, ':');
            if (colon != NULL) {
                g_autofree char *scheme = g_strndup(kind->syntax, (size_t)(colon + 1 - kind->syntax));
                add_word(&offer, scheme);
            }
        }
    }
    return offer;
}

static bool run(char **argv, struct tw_error *err)
{
    for (size_t i = 0; g_strv_length(argv) == 2 && i < G_N_ELEMENTS(shells); i++) {
        if (g_ascii_strcasecmp(argv[1], shells[i].name) == 0) {
            GString *out = g_string_new(NULL);
            shells[i].write(out);
            tw_console_write(TW_STDOUT, out);
            return true;
        }
    }
    return tw_fail(err, TW_ERR_USAGE, "completion needs one of these shells: %s",
                   tw_offer_for_operands(&tw_command_completion).words);
}

const struct tw_command tw_command_completion = {
    .name = "completion",
    .operands = "SHELL",
    .summary = "print the completion script for bash, zsh or fish",
    .description =
        "Print a script that completes commands, options and their values. An installation has all\n"
        "three in place already.",
    .examples = "  tracewire completion bash > ~/.local/share/bash-completion/completions/tracewire\n"
                "  tracewire completion zsh > \"$fpath[1]/_tracewire\"\n"
                "  tracewire completion fish > ~/.config/fish/completions/tracewire.fish\n",
    .run_words = run,
};
