#include "decode/tef/tef.h"

#include "decode/tef/gunzip.h"
#include "decode/tef/import.h"

#define SORT_MEMORY (32u << 20)
#define PIECE_SIZE (256u << 10) /* the parser checks its limits between pieces */
#define GZIP_MAGIC "\x1f\x8b"

struct tef {
    struct tw_decoder decoder;
    struct tw_tef_import import;
    uint64_t input_bytes;
    struct tw_gunzip *gunzip;     /* if the input is gzipped */
    GByteArray *head;             /* the text, until the JSON is seen to start */
    struct tw_tef_parser *parser; /* from then on */
};

/* ---- Recognising ---- */

static bool starts_with(const uint8_t *bytes, size_t size, const char *prefix)
{
    return size >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

/* The offset of the first match, or -1. */
static int find(const char *pattern, const uint8_t *bytes, size_t size)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start = -1;
    if (size > 0 && g_regex_match_full(regex, (const char *)bytes, (gssize)size, 0, 0, &match, NULL)) {
        g_match_info_fetch_pos(match, 0, &start, NULL);
    }
    return start;
}

/* At the start of a line, so that a banner may stand before it: log lines start with a bracket too. */
static int find_json(const uint8_t *bytes, size_t size)
{
    return find("^(?:\\xEF\\xBB\\xBF)?[ \\t]*+\\K(?:\\[\\s*+\\{\\s*+[\"}]|\\{\\s*+\")", bytes, size);
}

static bool is_utf16(const uint8_t *bytes, size_t size)
{
    return find("\\A(?:\\xFF\\xFE[\\[{]\\x00|\\xFE\\xFF\\x00[\\[{])", bytes, size) == 0;
}

/* No other format is read gzipped. An empty list is claimed in order to say that it is empty. */
static bool recognise(const uint8_t *bytes, size_t size)
{
    if (starts_with(bytes, size, GZIP_MAGIC "\x08") || is_utf16(bytes, size) ||
        find("\\A\\s*+\\[\\s*+]\\s*+\\z", bytes, size) == 0) {
        return true;
    }
    int start = find_json(bytes, size);
    return start >= 0 && find("\"(?:ph|traceEvents)\"\\s*+:", bytes + start, size - start) >= 0;
}

/* ---- Decoding ---- */

static bool fail_without_json(struct tef *self)
{
    struct tw_tef_job *job = &self->import.job;
    if (is_utf16(self->head->data, self->head->len)) {
        return tw_fail(&job->error, TW_ERR_UNSUPPORTED, "%s: is UTF-16 text; save it as UTF-8", job->source);
    }
    return tw_fail(&job->error, TW_ERR_CORRUPT, "%s: holds no JSON event in %s %u bytes%s", job->source,
                   self->head->len < TW_FORMAT_PROBE_SIZE ? "its" : "the first",
                   MIN(self->head->len, TW_FORMAT_PROBE_SIZE),
                   self->gunzip != NULL
                       ? " once unpacked; only TEF is read gzipped, so pipe other traces through gunzip"
                       : "");
}

static bool take_text(void *context, const uint8_t *bytes, size_t size)
{
    struct tef *self = context;
    if (self->parser != NULL) {
        return tw_tef_parser_feed(self->parser, bytes, size);
    }
    GByteArray *head = g_byte_array_append(self->head, bytes, (guint)size);
    int start = find_json(head->data, MIN(head->len, TW_FORMAT_PROBE_SIZE));
    if (start < 0) {
        return head->len < TW_FORMAT_PROBE_SIZE || fail_without_json(self);
    }
    int event = find("\"ph\"\\s*+:", head->data, (size_t)start);
    if (event >= 0) {
        tw_tef_remark(&self->import.job, TW_LEVEL_WARN, (uint64_t)event,
                      "an event before the first line that starts with JSON is left out", NULL);
    }
    self->parser = tw_tef_parser_new(&self->import.job, (uint64_t)start, tw_tef_import_event, &self->import);
    return tw_tef_parser_feed(self->parser, head->data + start, head->len - start);
}

static bool report(const struct tef *self, struct tw_error *err)
{
    const struct tw_error *error = &self->import.job.error;
    return error->status == TW_OK || tw_fail(err, error->status, "%s", error->text);
}

static bool feed(struct tw_decoder *decoder, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    struct tef *self = (struct tef *)decoder;
    if (self->input_bytes == 0 && size > 0 && bytes[0] == (uint8_t)GZIP_MAGIC[0]) {
        self->gunzip = tw_gunzip_new(&self->import.job, take_text, self);
    }
    self->input_bytes += size;
    bool ok = true;
    for (size_t at = 0; ok && at < size; at += PIECE_SIZE) {
        size_t piece = MIN(size - at, PIECE_SIZE);
        ok = self->gunzip != NULL ? tw_gunzip_feed(self->gunzip, bytes + at, piece)
                                  : take_text(self, bytes + at, piece);
    }
    return report(self, err);
}

static void disconnect(struct tw_decoder *decoder)
{
    struct tef *self = (struct tef *)decoder;
    self->import.job.is_cut = true;
    tw_tef_remark(&self->import.job, TW_LEVEL_WARN, self->input_bytes,
                  "the link dropped here, so events may be missing", NULL);
}

static bool finish(struct tw_decoder *decoder, struct tw_error *err)
{
    struct tef *self = (struct tef *)decoder;
    if (self->parser != NULL) {
        if (self->gunzip != NULL) {
            tw_gunzip_finish(self->gunzip);
        }
        tw_tef_parser_finish(self->parser);
        tw_tef_import_finish(&self->import, self->input_bytes);
    } else if (self->input_bytes > 0) {
        fail_without_json(self);
    }
    return report(self, err);
}

static void free_tef(struct tw_decoder *decoder)
{
    struct tef *self = (struct tef *)decoder;
    g_clear_pointer(&self->parser, tw_tef_parser_free);
    g_clear_pointer(&self->gunzip, tw_gunzip_free);
    g_byte_array_unref(self->head);
    tw_tef_import_clear(&self->import);
    g_free(self);
}

struct tw_decoder *tw_tef_open(const struct tw_decoder_setup *setup, size_t sort_memory, struct tw_error *err)
{
    struct tef *self = g_new0(struct tef, 1);
    self->decoder =
        (struct tw_decoder){.feed = feed, .disconnect = disconnect, .finish = finish, .free = free_tef};
    self->head = g_byte_array_new();
    if (!tw_tef_import_init(&self->import, setup, sort_memory, err)) {
        free_tef(&self->decoder);
        return NULL;
    }
    return &self->decoder;
}

static struct tw_decoder *open_tef(const struct tw_decoder_setup *setup, struct tw_error *err)
{
    return tw_tef_open(setup, SORT_MEMORY, err);
}

const struct tw_format tw_tef_format = {.name = "tef", .recognise = recognise, .open = open_tef};
