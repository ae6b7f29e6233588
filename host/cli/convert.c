#include <string.h>
#include <sys/stat.h>

#include "analysis/report.h"
#include "capture/output.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/exporters.h"
#include "cli/guard.h"
#include "cli/part.h"
#include "cli/text.h"

const struct tw_exporter *const tw_exporters[] = {&tw_exporter_twt, &tw_exporter_zephelin, NULL};

/* One of the two is set. */
struct target {
    const struct tw_exporter *exporter;
    const struct tw_export_format *format;
};

static bool has_ending(const char *output, const struct tw_export_format *format)
{
    size_t size =
        strlen(output) - (format->files == NULL && g_str_has_suffix(output, ".gz") ? strlen(".gz") : 0);
    g_autofree char *name = g_strndup(output, size);
    for (const char *const *ending = format->endings; *ending != NULL; ending++) {
        if (g_str_has_suffix(name, *ending)) {
            return true;
        }
    }
    return false;
}

static bool choose_target(const struct tw_args *args, struct target *target, struct tw_error *err)
{
    g_autofree char *output = g_ascii_strdown(args->output, -1);
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; tw_exporters[i] != NULL; i++) {
        const struct tw_exporter *exporter = tw_exporters[i];
        if (args->to != NULL ? g_ascii_strcasecmp(args->to, exporter->name) == 0
                             : exporter->extension != NULL && g_str_has_suffix(output, exporter->extension)) {
            target->exporter = exporter;
            return true;
        }
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", exporter->name);
    }
    for (size_t i = 0; tw_export_formats[i] != NULL; i++) {
        const struct tw_export_format *format = tw_export_formats[i];
        if (args->to != NULL ? format == tw_export_format_named(args->to) : has_ending(output, format)) {
            target->format = format;
            return true;
        }
        g_string_append_printf(names, ", %s", format->name);
    }
    if (args->to != NULL) {
        tw_fail(err, TW_ERR_USAGE, "--to %s: no such format; this build writes %s", args->to, names->str);
    } else {
        tw_fail(err, TW_ERR_USAGE, "%s: the name does not tell the format; add --to with one of %s",
                args->output, names->str);
    }
    return false;
}

static bool check_options(const struct tw_args *args, const struct tw_exporter *exporter,
                          struct tw_error *err)
{
    if (exporter != NULL && (tw_part_is_chosen(args) || args->table != NULL)) {
        return tw_fail(err, TW_ERR_USAGE,
                       "%s is always the whole trace, and takes no --start, --end, --track or --table",
                       exporter->name);
    }
    if (exporter == &tw_exporter_zephelin) {
        return args->source_count == 1 || tw_fail(err, TW_ERR_USAGE, "--to zephelin takes one source");
    }
    return (args->instrumentation == NULL && !args->trim_metadata && !args->no_repair) ||
           tw_fail(err, TW_ERR_USAGE, "-i, --trim-metadata and --no-repair are for --to zephelin only");
}

static bool is_among(const char *output, const GPtrArray *paths)
{
    for (guint i = 0; paths != NULL && i < paths->len; i++) {
        if (tw__same_file(output, paths->pdata[i])) {
            return true;
        }
    }
    return false;
}

static bool is_an_input(const struct tw_args *args, const struct tw_source_setup *source)
{
    const char *output = args->output;
    for (const char *const *path = source->options.metadata_paths; path != NULL && *path != NULL; path++) {
        if (tw__same_file(output, *path)) {
            return true;
        }
    }
    g_autofree char *folder = g_path_get_dirname(source->name);
    return tw__same_file(output, source->name) ||
           (g_file_test(source->name, G_FILE_TEST_IS_REGULAR) && tw__same_file(output, folder)) ||
           tw__same_file(output, source->elf_path) || tw__same_file(output, args->instrumentation) ||
           is_among(output, args->models.tflm_paths) || is_among(output, args->models.tvm_paths) ||
           is_among(output, args->models.tvm_metadata_paths);
}

static void report(const struct tw_args *args, const char *format, json_t *result)
{
    struct stat file;
    if (stat(args->output, &file) == 0 && S_ISREG(file.st_mode)) {
        json_object_set_new(result, "file_bytes", json_integer(file.st_size));
    }
    tw_say("saved %s: %s, %s", args->output,
           tw_count_of((uint64_t)json_integer_value(json_object_get(result, "events")), "event").text,
           tw_size((uint64_t)json_integer_value(json_object_get(result, "file_bytes"))).text);
    const json_t *losses = json_object_get(result, "losses");
    for (size_t i = 0; i < json_array_size(losses); i++) {
        const json_t *loss = json_array_get(losses, i);
        tw_say("%s: %s (%s)", format, json_string_value(json_object_get(loss, "text")),
               tw_count((uint64_t)json_integer_value(json_object_get(loss, "count"))).text);
    }
    if (args->json) {
        json_t *all = json_pack("{so ss}", "output", tw_report_text(args->output, strlen(args->output)),
                                "format", format);
        json_object_update(all, result);
        tw_console_json(all);
    }
}

static json_t *write_target(const struct tw_args *args, struct target target, const struct tw_staged *staged,
                            struct tw_error *err)
{
    if (target.exporter == NULL) {
        return tw_convert_to_export(args, target.format, staged, err);
    }
    uint64_t events = 0;
    return target.exporter->write(args, staged->path, &events, err)
               ? json_pack("{sI}", "events", (json_int_t)events)
               : NULL;
}

static bool run(const struct tw_args *args, struct tw_error *err)
{
    if (args->output == NULL) {
        return tw_fail(err, TW_ERR_USAGE, "convert needs a file to write: add -o FILE");
    }
    for (size_t i = 0; i < args->source_count; i++) {
        if (is_an_input(args, &args->sources[i])) {
            return tw_fail(err, TW_ERR_USAGE, "%s: is also an input; write to another file", args->output);
        }
    }
    struct target target = {0};
    if (!choose_target(args, &target, err) || !check_options(args, target.exporter, err)) {
        return false;
    }
    struct tw_staged staged;
    if (!tw_guard_open(&staged, args->output, target.format != NULL ? target.format->files : NULL,
                       args->force, err)) {
        return false;
    }
    json_auto_t *result = write_target(args, target, &staged, err);
    bool ok = result != NULL && tw_staged_commit(&staged, err);
    tw_guard_close(&staged, err);
    if (ok) {
        report(args, target.format != NULL ? target.format->name : target.exporter->name, result);
    }
    return ok;
}

const struct tw_command tw_command_convert = {
    .name = "convert",
    .operands = "TRACE... -o FILE",
    .several_sources = true,
    .summary = "write a trace in another format",
    .description =
        "Write any trace in the format that --to names, or else the one that the name's ending tells:\n"
        ".twt, .json (tef), .pftrace (perfetto), .firefox.json, .ctf (a folder) or .csv. After those\n"
        "of files, .gz packs. `--to zephelin` writes a CTF trace as Zephelin's viewer opens it.\n"
        "The output gets its name only when it is whole. What it could not hold is said.\n"
        "\n"
        "A CSV file is one --table: zones, statistics, frames, counters, messages, states, instants\n"
        "or gaps.",
    .examples = "  tracewire convert channel0_0 --build-dir build -o run.twt\n"
                "  tracewire convert run.twt -o run.pftrace --start 1.5 --end +200ms --track 'worker*'\n"
                "  tracewire convert run.twt -o messages.csv --table messages\n"
                "  tracewire convert trace.ctf -o trace.json --to zephelin --tflm-model-paths model.tflite\n",
    .options = (const struct tw_option *const[]){&tw_option_converted, &tw_option_to, &tw_option_force,
                                                 &tw_option_start, &tw_option_end, &tw_option_track,
                                                 &tw_option_csv_table, &tw_option_elf, &tw_option_format,
                                                 &tw_option_zephyr_elf_path, &tw_option_instrumentation,
                                                 &tw_option_trim_metadata, &tw_option_no_repair,
                                                 &tw_option_json, NULL},
    .run = run,
};
