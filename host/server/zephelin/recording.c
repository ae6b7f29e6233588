#include "server/zephelin/recording.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <yajl/yajl_parse.h>

struct loader {
    struct tw_recording *recording;
    yajl_handle parser;
    const char *text;
    unsigned depth;
    unsigned list_depth; /* inside the array of events; 0 elsewhere */
    bool found;
    enum {
        OTHER,
        TRACE_EVENTS,
        TS,
        PH
    } key;                    /* whose value comes next */
    struct tw_recorded event; /* its `ts` is NaN until it has one */
    bool is_metadata;
};

static bool is(const unsigned char *text, size_t size, const char *word)
{
    return size == strlen(word) && memcmp(text, word, size) == 0;
}

static bool in_event(const struct loader *loader)
{
    return loader->list_depth > 0 && loader->depth == loader->list_depth + 1;
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
    struct loader *loader = context;
    loader->key = is(text, size, "traceEvents") ? TRACE_EVENTS
                  : is(text, size, "ts")        ? TS
                  : is(text, size, "ph")        ? PH
                                                : OTHER;
    return true;
}

static int on_number(void *context, const char *text, size_t size)
{
    (void)size;
    struct loader *loader = context;
    if (loader->key == TS && in_event(loader)) {
        loader->event.ts = g_ascii_strtod(text, NULL); /* the file's text is terminated */
    }
    return true;
}

static int on_string(void *context, const unsigned char *text, size_t size)
{
    struct loader *loader = context;
    if (loader->key == PH && in_event(loader)) {
        loader->is_metadata = is(text, size, "M");
    } else if (loader->key == TS && in_event(loader)) {
        g_autofree char *digits = g_strndup((const char *)text, size);
        loader->event.ts = g_ascii_strtod(digits, NULL);
    }
    return true;
}

static int on_object(void *context)
{
    struct loader *loader = context;
    loader->depth++;
    if (in_event(loader)) {
        loader->event =
            (struct tw_recorded){NAN, loader->text + yajl_get_bytes_consumed(loader->parser) - 1, 0};
        loader->is_metadata = false;
    }
    return true;
}

static int on_object_end(void *context)
{
    struct loader *loader = context;
    if (in_event(loader)) {
        struct tw_recorded *event = &loader->event;
        event->size = (size_t)(loader->text + yajl_get_bytes_consumed(loader->parser) - event->text);
        if (isfinite(event->ts)) {
            g_array_append_vals(loader->recording->events, event, 1);
        } else if (loader->is_metadata) {
            g_array_append_vals(loader->recording->metadata, event, 1);
        }
    }
    loader->depth--;
    return true;
}

static int on_array(void *context)
{
    struct loader *loader = context;
    loader->depth++;
    if (!loader->found && (loader->depth == 1 || (loader->depth == 2 && loader->key == TRACE_EVENTS))) {
        loader->list_depth = loader->depth;
        loader->found = true;
    }
    loader->key = OTHER;
    return true;
}

static int on_array_end(void *context)
{
    struct loader *loader = context;
    if (loader->depth-- == loader->list_depth) {
        loader->list_depth = 0;
    }
    return true;
}

static bool parse(struct tw_recording *recording, const char *path, size_t size, struct tw_error *err)
{
    static const yajl_callbacks callbacks = {
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_object_end,
        .yajl_start_array = on_array,
        .yajl_end_array = on_array_end,
    };
    size_t mark = g_str_has_prefix(recording->content, "\xef\xbb\xbf") ? 3 : 0;
    struct loader loader = {.recording = recording, .text = recording->content + mark};
    loader.parser = yajl_alloc(&callbacks, NULL, &loader);
    bool ok = yajl_parse(loader.parser, (const unsigned char *)loader.text, size - mark) == yajl_status_ok;
    size_t offset = mark + yajl_get_bytes_consumed(loader.parser);
    if (!ok || yajl_complete_parse(loader.parser) != yajl_status_ok) {
        unsigned char *text = yajl_get_error(loader.parser, false, NULL, 0);
        ok = tw_fail(err, TW_ERR_CORRUPT, "%s: byte %zu: is not JSON: %s", path, offset,
                     g_strchomp((char *)text));
        yajl_free_error(loader.parser, text);
    }
    yajl_free(loader.parser);
    return ok && (loader.found || tw_fail(err, TW_ERR_CORRUPT,
                                          "%s: holds neither an array of events nor `traceEvents`", path));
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
