#include <string.h>
#include <sys/stat.h>

#include "analysis/report.h"
#include "capture/output.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/exporters.h"
#include "cli/staged.h"
#include "cli/text.h"

static const struct tw_exporter *const exporters[] = {&tw_exporter_twt, &tw_exporter_zephelin};

static const struct tw_exporter *choose_exporter(const struct tw_args *args, struct tw_error *err)
{
    g_autofree char *output = g_ascii_strdown(args->output, -1);
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(exporters); i++) {
        const struct tw_exporter *exporter = exporters[i];
        if (args->to != NULL ? g_ascii_strcasecmp(args->to, exporter->name) == 0
                             : exporter->extension != NULL && g_str_has_suffix(output, exporter->extension)) {
            return exporter;
        }
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", exporter->name);
    }
    if (args->to != NULL) {
        tw_fail(err, TW_ERR_USAGE, "--to %s: no such format; this build writes %s", args->to, names->str);
    } else {
        tw_fail(err, TW_ERR_USAGE, "%s: the name does not tell the format; add --to with one of %s",
                args->output, names->str);
    }
    return NULL;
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

static bool is_an_input(const struct tw_args *args)
{
    const struct tw_source_setup *source = &args->sources[0];
    const char *output = args->output;
    for (const char *const *path = source->options.metadata_paths; path != NULL && *path != NULL; path++) {
        if (tw__same_file(output, *path)) {
            return true;
        }
    }
    return tw__same_file(output, source->name) || tw__same_file(output, source->elf_path) ||
           tw__same_file(output, args->instrumentation) || is_among(output, args->models.tflm_paths) ||
           is_among(output, args->models.tvm_paths) || is_among(output, args->models.tvm_metadata_paths);
}

static void report(const struct tw_args *args, const struct tw_exporter *exporter, uint64_t events)
{
    struct stat file = {0};
    stat(args->output, &file);
    tw_say("saved %s: %s, %s", args->output, tw_count_of(events, "event").text,
           tw_size((uint64_t)file.st_size).text);
    if (args->json) {
        tw_console_json(
            json_pack("{so ss sI sI}", "output", tw_report_text(args->output, strlen(args->output)), "format",
                      exporter->name, "events", (json_int_t)events, "file_bytes", (json_int_t)file.st_size));
    }
}

static bool run(const struct tw_args *args, struct tw_error *err)
{
    if (args->output == NULL) {
        return tw_fail(err, TW_ERR_USAGE, "convert needs a file to write: add -o FILE");
    }
    if (is_an_input(args)) {
        return tw_fail(err, TW_ERR_USAGE, "%s: is also an input; write to another file", args->output);
    }
    const struct tw_exporter *exporter = choose_exporter(args, err);
    struct tw_staged staged = {0};
    uint64_t events = 0;
    bool ok = exporter != NULL && tw_staged_open(&staged, args->output, args->force, err) &&
              exporter->write(args, staged.path, &events, err) && tw_staged_commit(&staged, err);
    tw_staged_close(&staged, err);
    if (ok) {
        report(args, exporter, events);
    }
    return ok;
}

const struct tw_command tw_command_convert = {
    .name = "convert",
    .operands = "TRACE -o FILE",
    .summary = "write a trace in another format",
    .description = "Save any trace as a .twt, or a CTF trace as the JSON that Zephelin's viewer opens.\n"
                   "The file gets its name only when it is whole.",
    .examples = "  tracewire convert channel0_0 --build-dir build -o run.twt\n"
                "  tracewire convert trace.ctf -o trace.json --to zephelin --tflm-model-paths model.tflite\n",
    .options =
        (const struct tw_option *const[]){&tw_option_converted, &tw_option_to, &tw_option_force,
                                          &tw_option_elf, &tw_option_format, &tw_option_zephyr_elf_path,
                                          &tw_option_instrumentation, &tw_option_trim_metadata,
                                          &tw_option_no_repair, &tw_option_json, NULL},
    .run = run,
};
