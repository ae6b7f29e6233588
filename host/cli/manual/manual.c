#include "cli/manual/manual.h"

#include <string.h>

const struct tw_source_kind tw_source_kinds[] = {
    {"FILE", "a .twt or a raw capture, recognised by its content"},
    {"-", "the same, from standard input"},
    {"serial:PATH[@BAUD]", "a serial port, 8N1, at 115200 baud by default"},
    {"tcp:HOST:PORT", "connect to the target"},
    {"listen:[HOST:]PORT", "let the target connect; on loopback by default"},
    {"gdb:HOST:PORT", "RTT or the black box, through a GDB server"},
    {"openocd:HOST:PORT", "RTT, through OpenOCD's Tcl port"},
    {"itm:SOURCE", "one ITM port of the SWO bytes that SOURCE brings"},
    {"tracy:HOST[:PORT]", "a program with Tracy's client"},
    {"simulated:[SECONDS]", "the motor controller of `demo`; with SECONDS, it is a TRACE"},
    {NULL, NULL},
};

GArray *tw_command_entries(const struct tw_command *command)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(struct tw_entry));
    if (command->list_options != NULL) {
        command->list_options(entries);
    } else if (command->options != NULL) {
        tw_options_list(entries, command->options, !command->takes_no_source);
    }
    const struct tw_entry help = {"help", 'h', .help = "print this help"};
    guint own = 0;
    while (own < entries->len && g_array_index(entries, struct tw_entry, own).group == NULL) {
        own++;
    }
    return g_array_insert_val(entries, own, help);
}

bool tw_command_takes_sources(const struct tw_command *command)
{
    return strstr(command->operands, "SOURCE") != NULL;
}

char *tw_entry_usage(const struct tw_entry *entry)
{
    GString *usage = g_string_new(NULL);
    if (entry->letter != 0) {
        g_string_printf(usage, "-%c, ", entry->letter);
    }
    g_string_append_printf(usage, "--%s", entry->name);
    if (entry->value != NULL) {
        g_string_append_printf(usage, " %s", entry->value);
    }
    return g_string_free(usage, FALSE);
}

char *tw_entry_text(const struct tw_entry *entry)
{
    GString *text = g_string_new(entry->help);
    if (entry->fallback != NULL) {
        g_string_append_printf(text, "; %s by default", entry->fallback);
    }
    if (entry->variable != NULL) {
        g_string_append_printf(text, " ($%s)", entry->variable);
    }
    return g_string_free(text, FALSE);
}
