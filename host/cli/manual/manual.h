/* What the program says about itself. All of it is made from the tables of commands and options. */
#pragma once

#include "cli/command.h"
#include "cli/manual/entry.h"

#define TW_PURPOSE "shows where time goes in an embedded product"

struct tw_source_kind {
    const char *syntax, *help;
};

/* Ends in a row of NULLs. */
extern const struct tw_source_kind tw_source_kinds[];

/* Every option of a command, as an array of struct tw_entry. */
GArray *tw_command_entries(const struct tw_command *command);

bool tw_command_takes_sources(const struct tw_command *command);

/* As "-o, --output FILE". Free it. */
char *tw_entry_usage(const struct tw_entry *entry);

/* Its help, with its variable and its default. Free it. */
char *tw_entry_text(const struct tw_entry *entry);

GString *tw_program_help(void);
GString *tw_command_help(const struct tw_command *command);
