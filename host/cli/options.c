#include "cli/options.h"

#include <math.h>
#include <string.h>

#include "cli/manual/entry.h"
#include "model/names.h"

#define MAX_SECONDS 1e9
#define MIN_SIZE 1e5
#define MAX_SIZE 1e18

static bool store_flag(const struct tw_option *option, const char *text, void *field, struct tw_error *err)
{
    (void)option, (void)text, (void)err;
    *(bool *)field = true;
    return true;
}

static bool store_text(const struct tw_option *option, const char *text, void *field, struct tw_error *err)
{
    const char **slot = field;
    if (*slot != NULL) {
        return tw_fail(err, TW_ERR_USAGE, "--%s is given twice", option->name);
    }
    *slot = text;
    return true;
}

static bool store_file(const struct tw_option *option, const char *text, void *field, struct tw_error *err)
{
    if (text[0] == '-') {
        return tw_fail(err, TW_ERR_USAGE, "--%s needs the name of a file; write ./%s if that is its name",
                       option->name, text);
    }
    return store_text(option, text, field, err);
}

static bool store_item(const struct tw_option *option, const char *text, void *field, struct tw_error *err)
{
    (void)option, (void)err;
    GPtrArray **list = field;
    if (*list == NULL) {
        *list = g_ptr_array_new();
    }
    g_ptr_array_add(*list, (char *)text);
    return true;
}

static bool store_setting(const struct tw_option *option, const char *text, void *field, struct tw_error *err)
{
    return store_item(option, option->name, field, err) && store_item(option, text, field, err);
}

static bool store_port(const struct tw_option *option, const char *text, void *field, struct tw_error *err)
{
    guint64 port;
    if (!g_ascii_string_to_unsigned(text, 10, 0, UINT16_MAX, &port, NULL)) {
        return tw_fail(err, TW_ERR_USAGE, "--%s %s: must be a number up to 65535", option->name, text);
    }
    *(int *)field = (int)port;
    return true;
}

static bool store_level(const struct tw_option *option, const char *text, void *field, struct tw_error *err)
{
    enum tw_level level;
    if (!tw_level_parse(text, &level)) {
        return tw_fail(err, TW_ERR_USAGE, "--%s %s: must be trace, debug, info, warn or error", option->name,
                       text);
    }
    *(int *)field = (int)level;
    return true;
}

static bool store_seconds(const struct tw_option *option, const char *text, void *field, struct tw_error *err)
{
    char *end;
    double seconds = g_ascii_strtod(text, &end);
    if (*end != '\0' || !(seconds > 0 && seconds <= MAX_SECONDS)) {
        return tw_fail(err, TW_ERR_USAGE, "--%s %s: must be a number of seconds above 0, such as 2.5",
                       option->name, text);
    }
    *(uint64_t *)field = (uint64_t)ceil(seconds * 1000);
    return true;
}

static bool store_size(const struct tw_option *option, const char *text, void *field, struct tw_error *err)
{
    char *end;
    double bytes = g_ascii_strtod(text, &end);
    g_autofree char *unit = g_strstrip(g_ascii_strup(end, -1));
    if (g_regex_match_simple("^[KMGT](I?B)?$", unit, 0, 0)) {
        bytes *= pow(unit[1] == 'I' ? 1024 : 1000, (double)strcspn("BKMGT", (char[]){unit[0], '\0'}));
    } else if (unit[0] != '\0' && strcmp(unit, "B") != 0) {
        bytes = 0;
    }
    if (!(bytes >= MIN_SIZE && bytes <= MAX_SIZE)) {
        return tw_fail(err, TW_ERR_USAGE, "--%s %s: must be a size of at least 100 kB, such as 500MB or 2GiB",
                       option->name, text);
    }
    *(uint64_t *)field = (uint64_t)bytes;
    return true;
}

#define OPTION(id, name, letter, value, field, store, help) \
    const struct tw_option id = {name, letter, value, help, offsetof(struct tw_args, field), store}

OPTION(tw_option_allow_origin, "allow-origin", 0, "ORIGIN", allow_origins, store_item,
       "let pages of this origin use the server; repeatable");
OPTION(tw_option_elf, "elf", 0, "[N=]FILE", elf_paths, store_item,
       "the firmware, which holds the names; N: of that source only");
OPTION(tw_option_force, "force", 'f', NULL, force, store_flag, "overwrite an existing file");
OPTION(tw_option_format, "format", 0, "[N=]NAME", formats, store_item,
       "the input's format; N: of that source only");
OPTION(tw_option_host, "host", 0, "ADDRESS", host, store_text, "serve on this address, not on 127.0.0.1");
OPTION(tw_option_json, "json", 0, NULL, json, store_flag, "print JSON");
OPTION(tw_option_level, "level", 0, "LEVEL", level, store_level,
       "print messages from trace, debug, info, warn or error up");
OPTION(tw_option_no_open, "no-open", 0, NULL, no_open, store_flag, "do not open a browser");
OPTION(tw_option_output, "output", 'o', "FILE", output, store_file, "save the trace to this .twt file");
OPTION(tw_option_port, "port", 0, "N", port, store_port,
       "serve on this port, not on 8420; 0 picks a free one");
OPTION(tw_option_raw, "raw", 0, "FILE", raw_output, store_file, "also save the bytes as they came");
OPTION(tw_option_seconds, "seconds", 's', "SECONDS", duration_ms, store_seconds, "stop after this long");
OPTION(tw_option_send_enable, "send-enable", 0, NULL, send_enable, store_flag,
       "send \"enable\" to the target, to start Zephyr's tracing");
OPTION(tw_option_send_to_remote, "send-to-remote", 0, "HOST:PORT", remote, store_text,
       "forward the bytes as they come to this TCP server");
OPTION(tw_option_table, "table", 0, "NAME", table, store_text, "print this table, not the zones");
OPTION(tw_option_token, "token", 0, "TOKEN", token, store_text,
       "require this token; off loopback the default is a random one");
static OPTION(flow_option, "flow", 0, "NAME=KIND:REGEX", flow_rules, store_item,
              "find a flow's ids in each message, text, zone or value; repeatable");
OPTION(tw_option_help, "help", 'h', NULL, help, store_flag, "print this help");

OPTION(tw_option_disk_budget, "disk-budget", 0, "SIZE", rotation.budget_bytes, store_size,
       "rotate, and delete this capture's oldest files to stay under this size");
OPTION(tw_option_rotate_seconds, "rotate-seconds", 0, "SECONDS", rotation.file_ms, store_seconds,
       "begin a new, numbered file after this long");
OPTION(tw_option_rotate_size, "rotate-size", 0, "SIZE", rotation.file_bytes, store_size,
       "begin a new, numbered file at about this size, such as 100MB");

OPTION(tw_option_baseline, "baseline", 0, "TRACE", baseline, store_file,
       "what limits on change compare with; it is source 2");
OPTION(tw_option_budgets, "budgets", 0, "FILE", budgets, store_file, "the limits, in YAML");
OPTION(tw_option_csv, "csv", 0, NULL, csv, store_flag, "print CSV");
OPTION(tw_option_junit, "junit", 0, "FILE", junit, store_file, "also write the results as JUnit XML");
OPTION(tw_option_threshold, "threshold", 0, "PERCENT", threshold, store_text,
       "the least change that counts; 5 by default");
OPTION(tw_option_view, "view", 0, NULL, view, store_flag, "show the result in the viewer");

OPTION(tw_option_at, "at", 0, "TIME", at, store_text, "the instance at this time, not the slowest");
OPTION(tw_option_by, "by", 0, "TIME", by, store_text, "measure total, self or cpu time");
OPTION(tw_option_end, "end", 0, "TIME", end, store_text, "up to this time; +TIME counts from --start");
OPTION(tw_option_group, "group", 0, "KEY", group, store_text, "group a --zone by thread, parent or arg:NAME");
OPTION(tw_option_search, "search", 0, "TEXT", search, store_text,
       "list the zones and messages that hold this text");
OPTION(tw_option_start, "start", 0, "TIME", start, store_text, "from this time, such as 1.5, 20ms or +2s");
OPTION(tw_option_zone, "zone", 0, "NAME", zone, store_text,
       "the histogram of this zone, interrupt, frame set or thread's jobs");

OPTION(tw_option_all, "all", 0, NULL, all, store_flag,
       "attach to every service of each DEVICE among the sources, or else of this machine");
OPTION(tw_option_client_address, "client-address", 'a', "HOST", client_address, store_text,
       "record one connection of this Tracy client; 127.0.0.1 by default");
OPTION(tw_option_client_port, "client-port", 'p', "N", client_port, store_port,
       "and at this port; 8086 by default");

OPTION(tw_option_converted, "output", 'o', "FILE", output, store_file, "the file to write");
OPTION(tw_option_instrumentation, "instrumentation", 'i', "FILE", instrumentation, store_file,
       "zephelin: add this dump of Zephyr's instrumentation");
OPTION(tw_option_no_repair, "no-repair", 0, NULL, no_repair, store_flag,
       "zephelin: leave instr:: events as they came, with their arguments");
OPTION(tw_option_to, "to", 0, "FORMAT", to, store_text, "twt, tef, perfetto, firefox, ctf, csv or zephelin");
OPTION(tw_option_track, "track", 0, "NAME", tracks, store_item,
       "only tracks of this name, with * and ?; repeatable");
OPTION(tw_option_csv_table, "table", 0, "NAME", table, store_text, "csv: write this table, not the zones");
OPTION(tw_option_trim_metadata, "trim-metadata", 0, NULL, trim_metadata, store_flag,
       "zephelin: drop the samples after the last span");
OPTION(tw_option_zephyr_elf_path, "zephyr-elf-path", 0, "FILE", elf_paths, store_item, "the same as --elf");

/* They are named as Zephelin names them. */
#define MODEL_OPTION(name, value, field, store, help)                       \
    {                                                                       \
        name, 0, value, help, offsetof(struct tw_args, models.field), store \
    }

static const struct tw_option model_options[] = {
    {"metadata", 0, "[N=]FILE", "CTF metadata; repeat it to join files; N: of that source only",
     offsetof(struct tw_args, metadata_paths), store_item},
    {"build-dir", 0, "FOLDER", "a Zephyr build, for its CTF metadata, symbols and memory",
     offsetof(struct tw_args, build_dir), store_file},
    {"zephyr-base", 0, "FOLDER", "the Zephyr tree with the CTF metadata, instead of $ZEPHYR_BASE",
     offsetof(struct tw_args, zephyr_base), store_file},
    MODEL_OPTION("tflm-model-paths", "FILE...", tflm_paths, store_item, "the firmware's TFLite Micro models"),
    MODEL_OPTION("tflm-model-ids", "HEX...", tflm_ids, store_item,
                 "their ids, if the build does not tell them"),
    MODEL_OPTION("tvm-model-paths", "FILE...", tvm_paths, store_item, "the graphs of its microTVM models"),
    MODEL_OPTION("tvm-model-metadata-paths", "FILE...", tvm_metadata_paths, store_item,
                 "their function metadata, for the operators' parameters"),
    MODEL_OPTION("tvm-model-op-remove-prefix", "REGEX", prefix, store_text,
                 "remove this from the names of layers; ^tvmgen_default_ by default"),
    MODEL_OPTION("tvm-model-op-remove-suffix", "REGEX", suffix, store_text,
                 "and this from the names of operators; _\\d*$ by default"),
};

static void add_settings(GArray *options, const struct tw_setting *settings)
{
    for (const struct tw_setting *at = settings; at != NULL && at->name != NULL; at++) {
        struct tw_option option = {at->name,     0, at->value, at->help, offsetof(struct tw_args, settings),
                                   store_setting};
        g_array_append_val(options, option);
    }
}

GArray *tw_source_options(void)
{
    GArray *options = g_array_new(FALSE, FALSE, sizeof(struct tw_option));
    g_array_append_vals(options, &flow_option, 1);
    add_settings(options, tw_link_settings);
    for (size_t i = 0; tw_formats[i] != NULL; i++) {
        add_settings(options, tw_formats[i]->settings);
    }
    return options;
}

GPtrArray *tw_options_with_implied(const struct tw_option *const *options, GArray *of_sources, bool has_input)
{
    GPtrArray *all = g_ptr_array_new();
    for (size_t i = 0; options[i] != NULL; i++) {
        g_ptr_array_add(all, (void *)options[i]);
    }
    for (size_t i = 0; has_input && i < G_N_ELEMENTS(model_options); i++) {
        g_ptr_array_add(all, (void *)&model_options[i]);
    }
    for (guint i = 0; has_input && i < of_sources->len; i++) {
        g_ptr_array_add(all, &g_array_index(of_sources, struct tw_option, i));
    }
    g_ptr_array_add(all, NULL);
    return all;
}

static void list(GArray *entries, const struct tw_option *option, const char *group)
{
    const struct tw_entry entry = {option->name, option->letter, option->value, option->help, .group = group};
    g_array_append_val(entries, entry);
}

void tw_options_list(GArray *entries, const struct tw_option *const *options, bool has_input)
{
    for (size_t i = 0; options[i] != NULL; i++) {
        list(entries, options[i], NULL);
    }
    g_autoptr(GArray) of_sources = tw_source_options();
    for (guint i = 0; has_input && i < of_sources->len; i++) {
        list(entries, &g_array_index(of_sources, struct tw_option, i),
             "Links and formats (N=VALUE is for the Nth source only)");
    }
    for (size_t i = 0; has_input && i < G_N_ELEMENTS(model_options); i++) {
        list(entries, &model_options[i], "Models");
    }
}
