#include "capture/content.h"

#include <glib.h>
#include <string.h>

#include "decode/black_box/black_box.h"
#include "index/trace.h"

#define MAGIC_SIZE 18 /* enough to tell a .twt, or an ELF and its type */

static char *format_names(void)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; tw_formats[i] != NULL; i++) {
        g_string_append_printf(names, "%s%s", i > 0 ? ", " : "", tw_formats[i]->name);
    }
    return g_string_free(names, FALSE);
}

const struct tw_format *tw__format_named(const char *name, struct tw_error *err)
{
    for (size_t i = 0; tw_formats[i] != NULL; i++) {
        if (g_ascii_strcasecmp(name, tw_formats[i]->name) == 0) {
            return tw_formats[i];
        }
    }
    g_autofree char *names = format_names();
    tw_fail(err, TW_ERR_USAGE, "--format %s: no such format; this build reads %s", name, names);
    return NULL;
}

/* The black box is asked last, as it reads the whole file to answer. */
const struct tw_format *tw__format_claiming(const struct tw_decoder_setup *setup, enum tw_claim least)
{
    const struct tw_format *last = &tw_black_box_format;
    for (size_t i = 0; tw_formats[i] != NULL; i++) {
        if (tw_formats[i] != last && tw_formats[i]->claim != NULL && tw_formats[i]->claim(setup) >= least) {
            return tw_formats[i];
        }
    }
    return last->claim(setup) >= least ? last : NULL;
}

static bool is_ctf_metadata(const uint8_t *bytes, size_t size)
{
    return memmem(bytes, MIN(size, MAGIC_SIZE), "/* CTF 1.", 9) != NULL ||
           (size >= 4 && memcmp(bytes, "\x57\x1d\xd1\x75", 4) == 0);
}

enum tw_content tw__content_recognise(const struct tw_decoder_setup *setup, const uint8_t *bytes, size_t size,
                                      bool all, const struct tw_format **format, struct tw_error *err)
{
    const char *source = setup->source;
    if (size < MAGIC_SIZE && !all) {
        return TW_CONTENT_UNDECIDED;
    }
    if (size == 0) {
        tw_fail(err, TW_ERR_CORRUPT, "%s: is empty", source);
        return TW_CONTENT_UNUSABLE;
    }
    size = MIN(size, TW_FORMAT_PROBE_SIZE);
    if (tw_trace_recognise(bytes, size)) {
        return TW_CONTENT_TRACE;
    }
    if (size >= 4 && memcmp(bytes, "\177ELF", 4) == 0 && !tw_is_core_file(bytes, size)) {
        tw_fail(err, TW_ERR_UNSUPPORTED, "%s: is an ELF file, not a trace; give it with --elf", source);
        return TW_CONTENT_UNUSABLE;
    }
    if (is_ctf_metadata(bytes, size)) {
        tw_fail(err, TW_ERR_UNSUPPORTED,
                "%s: is CTF metadata, not a trace; name its folder, or give it with --metadata", source);
        return TW_CONTENT_UNUSABLE;
    }
    for (size_t i = 0; *format == NULL && tw_formats[i] != NULL; i++) {
        if (tw_formats[i]->recognise(bytes, size)) {
            *format = tw_formats[i];
        }
    }
    bool more_may_tell = !all && size < TW_FORMAT_PROBE_SIZE;
    if (*format == NULL) {
        *format = tw__format_claiming(setup, more_may_tell ? TW_CLAIM_LIKELY : TW_CLAIM_POSSIBLE);
    }
    if (*format != NULL) {
        return TW_CONTENT_STREAM;
    }
    if (more_may_tell) {
        return TW_CONTENT_UNDECIDED;
    }
    g_autofree char *names = format_names();
    tw_fail(err, TW_ERR_UNSUPPORTED,
            "%s: no trace in %s %zu bytes; this build reads .twt files and these formats: %s; CTF needs its "
            "metadata, from --metadata or --build-dir, and defmt its --elf%s",
            source, size < TW_FORMAT_PROBE_SIZE ? "its" : "the first", size, names,
            size < TW_FORMAT_PROBE_SIZE ? "" : "; if the data starts later, name one with --format");
    return TW_CONTENT_UNUSABLE;
}
