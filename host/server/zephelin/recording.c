#include "server/zephelin/recording.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "decode/tef/parser.h"

struct loader {
    struct tw_recording *recording;
    struct tw_tef_job job;
};

static void take_event(void *context, const struct tw_tef_event *event)
{
    struct loader *loader = context;
    struct tw_recording *recording = loader->recording;
    const char *ts = event->fields[TW_TEF_TIME];
    struct tw_recorded recorded = {ts[0] != '\0' ? g_ascii_strtod(ts, NULL) : NAN,
                                   recording->content + event->offset, event->size};
    if (!event->is_standard) { /* its text goes to a browser as it is */
        tw_tef_fail(&loader->job, TW_ERR_CORRUPT, event->offset,
                    "this event is not JSON: it has NaN, Infinity or a comma before a bracket");
    } else if (isfinite(recorded.ts)) {
        g_array_append_val(recording->events, recorded);
    } else if (strcmp(event->fields[TW_TEF_PHASE], "M") == 0) {
        g_array_append_val(recording->metadata, recorded);
    }
}

/* Whatever the importer would warn of is refused, since a playback has no way to tell it. */
static bool parse(struct tw_recording *recording, const char *path, size_t size, struct tw_error *err)
{
    struct loader loader = {.recording = recording};
    tw_tef_job_init(&loader.job, path, NULL);
    size_t mark = g_str_has_prefix(recording->content, "\xef\xbb\xbf") ? 3 : 0;
    struct tw_tef_parser *parser = tw_tef_parser_new(&loader.job, mark, take_event, &loader);
    if (tw_tef_parser_feed(parser, (const uint8_t *)recording->content + mark, size - mark)) {
        tw_tef_parser_finish(parser);
    }
    tw_tef_parser_free(parser);

    g_autofree char *warning = tw_tef_gravest_remark(&loader.job);
    struct tw_error *error = &loader.job.error;
    if (warning != NULL) {
        tw_fail(error, TW_ERR_CORRUPT, "%s: cannot be played back: %s", path, warning);
    }
    bool ok = error->status == TW_OK || tw_fail(err, error->status, "%s", error->text);
    tw_tef_job_clear(&loader.job);
    return ok;
}

static int by_time(const void *one, const void *other)
{
    double a = ((const struct tw_recorded *)one)->ts, b = ((const struct tw_recorded *)other)->ts;
    return (a > b) - (a < b);
}

bool tw_recording_load(struct tw_recording *recording, const char *path, struct tw_error *err)
{
    *recording = (struct tw_recording){
        .events = g_array_new(false, false, sizeof(struct tw_recorded)),
        .metadata = g_array_new(false, false, sizeof(struct tw_recorded)),
    };
    if (path == NULL) {
        return true;
    }
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > TW_RECORDING_MAX_SIZE) {
        return tw_fail(err, TW_ERR_UNSUPPORTED,
                       "%s: is over 1 GiB, too much to play back; use `tracewire view`", path);
    }
    size_t size;
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(path, &recording->content, &size, &error)) {
        return tw_fail(err, TW_ERR_IO, "%s", error->message);
    }
    const char *end;
    if (!g_utf8_validate_len(recording->content, size, &end)) { /* a browser would close its WebSocket */
        return tw_fail(err, TW_ERR_CORRUPT, "%s: byte %td: is not JSON text in UTF-8", path,
                       end - recording->content);
    }
    if (!parse(recording, path, size, err)) {
        return false;
    }
    g_array_sort(recording->events, by_time); /* stable, so events of one time keep their order */
    return true;
}

void tw_recording_clear(struct tw_recording *recording)
{
    g_clear_pointer(&recording->content, g_free);
    g_clear_pointer(&recording->events, g_array_unref);
    g_clear_pointer(&recording->metadata, g_array_unref);
}
