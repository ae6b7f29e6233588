/* The completion script of each shell, and what they all ask about a command. */
#pragma once

#include "cli/manual/manual.h"

/* What may follow a command, or an option that takes a value. */
struct tw_offer {
    enum {
        TW_OFFER_NOTHING, /* a number or a free text */
        TW_OFFER_FILES,
        TW_OFFER_FOLDERS,
        TW_OFFER_SOURCES, /* files, and the words, which are schemes */
        TW_OFFER_WORDS,
    } kind;
    char words[1024]; /* with spaces between; none needs quoting */
};

struct tw_offer tw_offer_for_value(const struct tw_entry *entry);
struct tw_offer tw_offer_for_operands(const struct tw_command *command);

void tw_complete_bash(GString *out);
void tw_complete_zsh(GString *out);
void tw_complete_fish(GString *out);
