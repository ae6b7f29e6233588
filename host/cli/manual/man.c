/* `tracewire man`: the man page, in roff. */
#include <string.h>

#include "cli/console.h"
#include "cli/manual/manual.h"

/* Lines that show each character as it is typed, so that an example can be pasted. */
static void add_text(GString *out, const char *text)
{
    static const char special[] = "\\-'`~^\"";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ti", "\\(ha", "\\(dq"};
    for (const char *at = text; *at != '\0'; at++) {
        const char *found = strchr(special, *at);
        if (*at == '.' && out->str[out->len - 1] == '\n') {
            g_string_append(out, "\\&");
        }
        if (found != NULL) {
            g_string_append(out, escapes[found - special]);
        } else {
            g_string_append_c(out, *at);
        }
    }
    if (out->str[out->len - 1] != '\n') {
        g_string_append_c(out, '\n');
    }
}

static void add_term(GString *out, const char *term, const char *text)
{
    g_string_append(out, ".TP\n.B ");
    add_text(out, term);
    add_text(out, text);
}

static void add_entry(GString *out, const struct tw_entry *entry)
{
    g_autofree char *usage = tw_entry_usage(entry);
    g_autofree char *text = tw_entry_text(entry);
    add_term(out, usage, text);
}

/* A description's paragraphs are filled, but for the indented ones, which are tables. */
static void add_description(GString *out, const char *description)
{
    g_auto(GStrv) paragraphs = g_strsplit(description, "\n\n", -1);
    for (size_t i = 0; paragraphs[i] != NULL; i++) {
        bool is_table = paragraphs[i][0] == ' ' || strstr(paragraphs[i], "\n ") != NULL;
        g_string_append(out, i > 0 ? ".PP\n" : "");
        g_string_append(out, is_table ? ".EX\n" : "");
        add_text(out, paragraphs[i]);
        g_string_append(out, is_table ? ".EE\n" : "");
    }
}

static void add_command(GString *out, const struct tw_command *command)
{
    g_autofree char *usage = g_strjoin(" ", "tracewire", command->name, command->operands, NULL);
    g_string_append(out, ".SS ");
    add_text(out, g_strchomp(usage));
    add_description(out, command->description);
    g_autoptr(GArray) entries = tw_command_entries(command);
    for (guint i = 0; i < entries->len; i++) {
        const struct tw_entry *entry = &g_array_index(entries, struct tw_entry, i);
        if (entry->group == NULL && entry->letter != 'h') {
            add_entry(out, entry);
        }
    }
    g_string_append(out, ".PP\n.EX\n");
    add_text(out, command->examples);
    g_string_append(out, ".EE\n");
}

static void add_input_options(GString *out)
{
    g_string_append(out, ".SH INPUT OPTIONS\nEvery command that reads a source or a trace takes these.\n");
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct tw_entry));
    tw_options_list(entries, (const struct tw_option *const[]){NULL}, true);
    const char *group = NULL;
    for (guint i = 0; i < entries->len; i++) {
        const struct tw_entry *entry = &g_array_index(entries, struct tw_entry, i);
        if (g_strcmp0(entry->group, group) != 0) {
            group = entry->group;
            g_string_append(out, ".SS ");
            add_text(out, group);
        }
        add_entry(out, entry);
    }
}

static bool run(char **argv, struct tw_error *err)
{
    if (argv[1] != NULL) {
        return tw_fail(err, TW_ERR_USAGE, "%s: man takes no argument", argv[1]);
    }
    GString *out =
        g_string_new(".TH TRACEWIRE 1 \"\" \"tracewire " TW_VERSION "\"\n.nh\n.ad l\n"
                     ".SH NAME\ntracewire \\- " TW_PURPOSE "\n"
                     ".SH SYNOPSIS\n.B tracewire\n.IR COMMAND \" [\" OPTION ...]\n"
                     ".br\n.B tracewire\n.RI [ COMMAND ]\n.B \\-\\-help\n.br\n.B tracewire \\-\\-version\n"
                     ".SH DESCRIPTION\n"
                     "Tracewire captures, shows and analyses traces of firmware and of Linux services.\n"
                     "Data goes to standard output; progress and diagnostics go to standard error.\n"
                     "Options may stand before or after the operands.\n"
                     ".SH SOURCES\nA TRACE is one of the first two, and a SOURCE any of them.\n");
    for (const struct tw_source_kind *kind = tw_source_kinds; kind->syntax != NULL; kind++) {
        add_term(out, kind->syntax, kind->help);
    }
    g_string_append(out, ".SH COMMANDS\n");
    for (size_t i = 0; tw_commands[i] != NULL; i++) {
        add_command(out, tw_commands[i]);
    }
    add_input_options(out);
    g_string_append(out, ".SH EXIT STATUS\n");
    add_term(out, "0", "success");
    add_term(out, "1", "a check failed, the input is unusable, or the system refused something");
    add_term(out, "2", "the command line is wrong");
    g_string_append(out, ".SH ENVIRONMENT\n");
    add_term(out, "NO_COLOR", "unless it is empty, print no colour");
    add_term(out, "DISPLAY, WAYLAND_DISPLAY", "with one of these, the viewer is opened through xdg-open");
    g_string_append(out,
                    ".SH SEE ALSO\nThe manual, in\n.I share/doc/tracewire\nunder the program's prefix.\n");
    tw_console_write(TW_STDOUT, out);
    return true;
}

const struct tw_command tw_command_man = {
    .name = "man",
    .operands = "",
    .summary = "print the man page",
    .description = "Print the man page in roff. An installation has it in place already.",
    .examples = "  tracewire man | man -l -\n",
    .run_words = run,
};
