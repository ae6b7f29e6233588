#include <inttypes.h>
#include <string.h>

#include "capture/content.h"
#include "cli/console.h"
#include "cli/exporters.h"
#include "cli/text.h"
#include "cli/transcript.h"
#include "export/zephelin_file.h"

#define DEFAULT_BUILD_DIR "build"
#define MAX_PROBLEMS_TOLD 20

static void on_notice(void *problems, const char *source, const struct tw_notice *notice)
{
    if (++*(uint64_t *)problems <= MAX_PROBLEMS_TOLD) {
        tw_say("%s: byte %" PRIu64 ": %s", source, notice->offset, notice->text);
    }
}

static void on_gap(void *problems, const char *source, const struct tw_gap *gap)
{
    g_autofree char *cause = tw_gap_text(gap->cause, gap->lost);
    g_autofree char *text =
        g_strdup_printf("gap: %s; TEF cannot mark it, so spans across it may be wrong", cause);
    on_notice(problems, source, &(struct tw_notice){.offset = gap->offset, .text = text});
}

static void on_warning(void *problems, const char *text)
{
    (void)problems;
    tw_say("%s", text);
}

/* CTF has no magic number, so another format beside a metadata file would be decoded as noise. */
static const char *other_format(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (file == NULL) {
        return NULL;
    }
    const struct tw_format *format = NULL;
    enum tw_content content = tw__content_recognise(
        &(struct tw_decoder_setup){.source = path}, (const uint8_t *)g_mapped_file_get_contents(file),
        g_mapped_file_get_length(file), true, &format, &(struct tw_error){0});
    return content == TW_CONTENT_TRACE                          ? "twt"
           : format != NULL && strcmp(format->name, "ctf") != 0 ? format->name
                                                                : NULL;
}

static bool check_source(const struct tw_source_setup *source, struct tw_error *err)
{
    bool is_file = g_file_test(source->name, G_FILE_TEST_IS_REGULAR);
    if (!is_file && !g_file_test(source->name, G_FILE_TEST_IS_DIR)) {
        return tw_fail(err, TW_ERR_IO,
                       "%s: is no file or folder, which --to zephelin needs, as it reads twice",
                       source->name);
    }
    const char *format = source->format != NULL ? source->format
                         : is_file              ? other_format(source->name)
                                                : NULL;
    return format == NULL || g_ascii_strcasecmp(format, "ctf") == 0 ||
           tw_fail(err, TW_ERR_UNSUPPORTED, "%s: its format is %s, but Zephelin's TEF is made from CTF",
                   source->name, format);
}

static bool write_zephelin(const struct tw_args *args, const char *path, uint64_t *events,
                           struct tw_error *err)
{
    const struct tw_source_setup *source = &args->sources[0];
    if (!check_source(source, err)) {
        return false;
    }
    uint64_t problems = 0;
    struct tw_zephelin_file_setup setup = {
        .path = source->name != args->instrumentation ? source->name : NULL,
        .instrumentation = args->instrumentation,
        .elf_path = source->elf_path,
        .options = source->options,
        .trim_metadata = args->trim_metadata,
        .no_repair = args->no_repair,
        .gap = on_gap,
        .notice = on_notice,
        .warning = on_warning,
        .context = &problems,
    };
    if (setup.options.build_dir == NULL && g_file_test(DEFAULT_BUILD_DIR, G_FILE_TEST_IS_DIR)) {
        setup.options.build_dir = DEFAULT_BUILD_DIR;
    }

    tw_console_show_work(true);
    bool ok = tw_zephelin_convert_file(&setup, path, events, err);
    tw_console_show_work(false);
    if (problems > MAX_PROBLEMS_TOLD) {
        tw_say("%s more gaps or notices were not shown; `tracewire info` counts them",
               tw_count(problems - MAX_PROBLEMS_TOLD).text);
    }
    return ok;
}

const struct tw_exporter tw_exporter_zephelin = {"zephelin", NULL, write_zephelin};
