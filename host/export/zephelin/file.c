#include "export/zephelin_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "export/json_text.h"
#include "export/zephelin/input.h"
#include "export/zephelin/repair.h"
#include "export/zephelin/spool.h"

#define WRITE_SIZE (256u << 10)

struct job {
    const struct tw_zephelin_file_setup *setup;
    struct tw_build *build;
    struct tw_tef_input trace;
    struct tw_tef_input dump; /* of the instrumentation, if it is a second input */
    struct tw_zephelin *dump_converter;
    struct tw_tef_spool *spool;
    struct tw_tef_repair *repair; /* NULL if there is nothing to repair */

    FILE *out; /* NULL in the rehearsal */
    int write_error;
    GString *text;
    uint64_t written, timed;
    uint64_t last_span_ns; /* of any B or E */
};

/* ---- Output ---- */

static void flush_text(struct job *job)
{
    if (job->write_error == 0 && fwrite(job->text->str, 1, job->text->len, job->out) != job->text->len) {
        job->write_error = errno;
    }
    job->text->len = 0;
}

static void write_text(struct job *job, const char *text, size_t size)
{
    tw_json_raw(job->text, job->written++ == 0 ? "[\n" : ",\n", 2);
    tw_json_raw(job->text, text, size);
    if (job->text->len >= WRITE_SIZE) {
        flush_text(job);
    }
}

static void write_event(void *context, const struct tw_zephelin_event *event)
{
    struct job *job = context;
    if (event->phase != 'M') {
        job->last_span_ns = MAX(job->last_span_ns, event->time_ns);
    }
    if (job->out != NULL && (!job->setup->trim_metadata || event->time_ns <= job->last_span_ns)) {
        write_text(job, event->text, event->size);
        job->timed++;
    }
}

/* Either the MODEL events, which come first in the file, or the others, which come last. */
static void write_metadata(struct job *job, const struct tw_zephelin *converter, bool models)
{
    json_auto_t *events = tw_zephelin_metadata(converter);
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if ((strcmp(json_string_value(json_object_get(event, "name")), "MODEL") == 0) == models) {
            char *text = json_dumps(event, JSON_COMPACT);
            write_text(job, text, strlen(text));
            free(text);
        }
    }
}

static void write_thread_names(struct job *job, struct tw_zephelin *converter)
{
    if (job->dump_converter != NULL) {
        tw_zephelin_adopt_thread_names(converter, job->dump_converter);
    }
    g_autoptr(GString) names = g_string_new(NULL);
    size_t count = tw_zephelin_thread_names(converter, false, names);
    if (count > 0) {
        write_text(job, names->str, names->len - 1); /* less the last comma */
        job->written += count - 1;
    }
}

/* ---- One pass ---- */

static void pass_on(struct job *job, const struct tw_zephelin_event *event)
{
    if (job->repair != NULL) {
        tw__tef_repair_pass(job->repair, event);
    } else {
        write_event(job, event);
    }
}

static void merge_dump(struct job *job, uint64_t until_ns)
{
    const struct tw_zephelin_event *event;
    while (job->spool != NULL && (event = tw__tef_spool_next(job->spool, until_ns)) != NULL) {
        pass_on(job, event);
    }
}

static void on_event(void *context, const struct tw_zephelin_event *event)
{
    merge_dump(context, event->time_ns);
    pass_on(context, event);
}

static void on_run_ended(void *context)
{
    tw__tef_repair_end_run(((struct job *)context)->repair, true);
}

/* The legacy converter counts time from the first event; the instrumentation's own tool does not. */
static struct tw_zephelin_setup converter_setup(const struct job *job)
{
    const struct tw_tef_survey *survey = &job->trace.survey;
    uint64_t origin =
        job->dump.reader != NULL ? MIN(survey->first_ns, job->dump.survey.first_ns) : survey->first_ns;
    bool rebases = survey->has_others && !tw_ctf_has_packets(tw_ctf_reader_metadata(job->trace.reader));
    return (struct tw_zephelin_setup){.build = job->build,
                                      .bare_functions = !job->setup->no_repair,
                                      .shift_ns = rebases ? (int64_t)(0 - origin) : 0};
}

static struct tw_zephelin *run_pass(struct job *job, struct tw_error *err)
{
    if (job->spool != NULL && !tw__tef_spool_rewind(job->spool, err)) {
        return NULL;
    }
    struct tw_zephelin_setup setup = converter_setup(job);
    setup.emit = on_event;
    setup.context = job;
    struct tw_zephelin *converter =
        tw__tef_input_convert(&job->trace, setup, job->repair != NULL ? on_run_ended : NULL,
                              job->out != NULL ? job->setup : NULL, err);
    merge_dump(job, UINT64_MAX);
    if (job->repair != NULL) {
        tw__tef_repair_end_run(job->repair, false);
    }
    return converter;
}

/* ---- The job ---- */

/* The dump has metadata of its own: in the build folder, or else beside it. */
static bool open_dump(const struct tw_zephelin_file_setup *setup, struct tw_tef_input *input,
                      struct tw_error *err)
{
    const char *build_dir = setup->options.build_dir;
    g_autofree char *path = build_dir != NULL ? g_build_filename(build_dir, "ctf_metadata", NULL) : NULL;
    g_autofree char *folder = g_file_test(setup->instrumentation, G_FILE_TEST_IS_DIR)
                                  ? g_strdup(setup->instrumentation)
                                  : g_path_get_dirname(setup->instrumentation);
    if (path == NULL || !g_file_test(path, G_FILE_TEST_EXISTS)) {
        g_free(path);
        path = g_build_filename(folder, "metadata", NULL);
    }
    struct tw_input_options options = {.metadata_paths = (const char *const[]){path, NULL}};
    if (setup->path == NULL && setup->options.metadata_paths != NULL &&
        setup->options.metadata_paths[0] != NULL) {
        options = setup->options;
    } else if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        return tw_fail(err, TW_ERR_IO,
                       "%s: has no metadata; name the build folder that holds ctf_metadata with --build-dir",
                       setup->instrumentation);
    }
    return tw__tef_input_open(input, setup->instrumentation, &options, err) &&
           (input->survey.has_functions ||
            tw_fail(err, TW_ERR_MISMATCH,
                    "%s: holds no function calls; is %s the instrumentation's metadata?",
                    setup->instrumentation, options.metadata_paths[0]));
}

static bool spool_dump(struct job *job, struct tw_error *err)
{
    job->spool = tw__tef_spool_new(err);
    if (job->spool == NULL) {
        return false;
    }
    struct tw_zephelin_setup setup = converter_setup(job);
    setup.emit = tw__tef_spool_add;
    setup.context = job->spool;
    job->dump_converter = tw__tef_input_convert(&job->dump, setup, NULL, job->setup, err);
    return job->dump_converter != NULL;
}

static bool open_job(struct job *job, struct tw_error *err)
{
    const struct tw_zephelin_file_setup *setup = job->setup;
    job->build = tw_build_open(setup->options.models, setup->options.build_dir, setup->elf_path, err);
    if (job->build == NULL) {
        return false;
    }
    for (const char *const *text = tw_build_warnings(job->build); *text != NULL; text++) {
        setup->warning(setup->context, *text);
    }
    bool ok = setup->path == NULL ? open_dump(setup, &job->trace, err)
                                  : tw__tef_input_open(&job->trace, setup->path, &setup->options, err) &&
                                        (setup->instrumentation == NULL ||
                                         (open_dump(setup, &job->dump, err) && spool_dump(job, err)));
    bool repairs = !setup->no_repair && (job->trace.survey.has_functions || job->dump.survey.has_functions);
    if (repairs || job->trace.survey.restarts) {
        job->repair = tw__tef_repair_new(repairs, write_event, job);
    }
    return ok;
}

/* The ids of TVM models and the time of the last span are known only at the end, and needed before. */
static bool write_head(struct job *job, FILE *out, struct tw_error *err)
{
    size_t count;
    const struct tw_model *models = tw_build_models(job->build, &count);
    bool rehearses = job->setup->trim_metadata || (count > 0 && models[count - 1].tvm_prefix != NULL);
    struct tw_zephelin_setup idle = {.metadata = tw_ctf_reader_metadata(job->trace.reader),
                                     .build = job->build};
    struct tw_zephelin *converter = rehearses ? run_pass(job, err) : tw_zephelin_new(&idle);
    if (converter == NULL) {
        return false;
    }
    job->out = out;
    write_metadata(job, converter, true);
    tw_zephelin_free(converter);
    return true;
}

static bool write_rest(struct job *job, struct tw_error *err)
{
    struct tw_zephelin *converter = run_pass(job, err);
    if (converter == NULL) {
        return false;
    }
    write_thread_names(job, converter);
    write_metadata(job, converter, false);
    tw_zephelin_free(converter);
    g_string_append(job->text, job->written > 0 ? "\n]\n" : "[]\n");
    flush_text(job);
    if (job->timed == 0) {
        job->setup->warning(job->setup->context, "none of the trace's events has a place in Zephelin's TEF");
    }
    return job->spool == NULL || tw__tef_spool_rewind(job->spool, err);
}

bool tw_zephelin_convert_file(const struct tw_zephelin_file_setup *setup, const char *output,
                              uint64_t *event_count, struct tw_error *err)
{
    FILE *out = fopen(output, "wbe");
    if (out == NULL) {
        return tw_fail(err, TW_ERR_IO, "%s: cannot create: %s", output, g_strerror(errno));
    }
    g_autoptr(GString) text = g_string_new(NULL);
    struct job job = {.setup = setup, .text = text};
    bool ok = open_job(&job, err) && write_head(&job, out, err) && write_rest(&job, err);
    if (fclose(out) != 0 || job.write_error != 0) {
        ok = tw_fail(err, TW_ERR_IO, "%s: cannot write: %s", output,
                     g_strerror(job.write_error != 0 ? job.write_error : errno));
    }
    *event_count = job.written;
    g_clear_pointer(&job.repair, tw__tef_repair_free);
    g_clear_pointer(&job.spool, tw__tef_spool_free);
    g_clear_pointer(&job.dump_converter, tw_zephelin_free);
    tw__tef_input_close(&job.dump);
    tw__tef_input_close(&job.trace);
    g_clear_pointer(&job.build, tw_build_close);
    return ok;
}
