#include "decode/tef/json.h"

#include <yajl/yajl_parse.h>

struct tw_json {
    struct tw_tef_job *job;
    struct tw_json_handler handler;
    yajl_handle yajl;
    uint64_t offset;    /* of the bytes that YAJL is reading, or will read next */
    uint64_t tokenless; /* bytes fed since the last piece in which a token ended */
    bool has_token, is_reading, is_resuming, is_done;

    unsigned depth;
    enum tw_value_type containers[TW_JSON_MAX_NESTING + 1]; /* by depth; the first is neither kind */
    bool is_after_key;
    const char *word, *word_left; /* a number that YAJL refused, and what of it is still to come */
};

uint64_t tw_json_position(const struct tw_json *self)
{
    return self->offset + (self->is_reading ? yajl_get_bytes_consumed(self->yajl) : 0);
}

/* ---- YAJL's callbacks, which return 0 to stop it ---- */

/* False for a token that is not from the input. */
static bool note_token(struct tw_json *self, bool is_key)
{
    self->has_token = true;
    self->is_after_key = is_key;
    return !self->is_resuming;
}

static int on_value(struct tw_json *self, struct tw_value value)
{
    return !note_token(self, false) || self->handler.value(self->handler.context, value);
}

static int on_null(void *self)
{
    return on_value(self, (struct tw_value){.type = TW_VALUE_NULL});
}

static int on_boolean(void *self, int value)
{
    return on_value(self, (struct tw_value){TW_VALUE_BOOL, .u = value != 0});
}

static int on_string(void *self, const unsigned char *text, size_t size)
{
    return on_value(self, (struct tw_value){TW_VALUE_STRING, .data = (const char *)text, .size = size});
}

static int on_number(void *context, const char *text, size_t size)
{
    struct tw_json *self = context;
    return !note_token(self, false) || self->handler.number(self->handler.context, text, size);
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
    struct tw_json *self = context;
    return !note_token(self, true) || self->handler.key(self->handler.context, (const char *)text, size);
}

static int on_open(struct tw_json *self, enum tw_value_type type)
{
    if (!note_token(self, false)) {
        return true;
    }
    if (self->depth == TW_JSON_MAX_NESTING) {
        return tw_tef_fail(self->job, TW_ERR_UNSUPPORTED, tw_json_position(self),
                           "the JSON nests deeper than the limit of %u levels", TW_JSON_MAX_NESTING);
    }
    self->containers[++self->depth] = type;
    return self->handler.open(self->handler.context, type);
}

static int on_open_map(void *self)
{
    return on_open(self, TW_VALUE_MAP);
}

static int on_open_array(void *self)
{
    return on_open(self, TW_VALUE_ARRAY);
}

static int on_close(void *context)
{
    struct tw_json *self = context;
    note_token(self, false);
    return self->handler.close(self->handler.context, self->containers[self->depth--]);
}

/* ---- Going on after what YAJL refuses ---- */

/* YAJL stops for good at an error, so a new one is led into the same containers: to the start of the
 * innermost, or with `has_member` to just after a member of it. */
static void resume(struct tw_json *self, bool has_member)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean,    NULL,        NULL,
                                             on_number, on_string,     on_open_map, on_key,
                                             on_close,  on_open_array, on_close};
    g_clear_pointer(&self->yajl, yajl_free);
    self->yajl = yajl_alloc(&callbacks, NULL, self);
    yajl_config(self->yajl, yajl_dont_validate_strings, 1);
    yajl_config(self->yajl, yajl_allow_multiple_values, 1);

    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned depth = 1; depth <= self->depth; depth++) {
        const char *map = depth < self->depth || has_member ? "{\"\":" : "{";
        g_string_append(text, self->containers[depth] == TW_VALUE_MAP ? map : "[");
    }
    g_string_append(text, has_member ? "null " : "");
    self->is_resuming = true;
    yajl_parse(self->yajl, (const unsigned char *)text->str, text->len);
    self->is_resuming = false;
}

static void give_up(struct tw_json *self, const char *reason)
{
    self->is_done = true;
    self->handler.malformed(self->handler.context, reason);
}

/* YAJL has stopped after `used` bytes. Returns how many of them are dealt with. Its message is the only thing
 * that tells which rule it applied. */
static size_t forgive(struct tw_json *self, const uint8_t *bytes, size_t used, const char *reason)
{
    uint8_t last = used > 0 ? bytes[used - 1] : 0;
    enum tw_value_type container = self->containers[self->depth];
    bool is_misplaced = strstr(reason, "unallowed token") != NULL;
    bool wants_value = container != TW_VALUE_MAP || self->is_after_key;
    if ((last == ']' && container == TW_VALUE_ARRAY && is_misplaced) ||
        (last == '}' && container == TW_VALUE_MAP && strstr(reason, "invalid object key") != NULL)) {
        resume(self, false);
        return used - 1;
    }
    if (last == ',' && self->depth == 0 && is_misplaced) {
        resume(self, false);
    } else if (wants_value && (last == 'N' || last == 'I') &&
               strstr(reason, "invalid char in json") != NULL) {
        self->word = last == 'N' ? "NaN" : "Infinity";
        self->word_left = self->word + 1;
    } else if (wants_value && strstr(reason, "after the minus sign") != NULL) {
        self->word = "-Infinity";
        self->word_left = self->word + 1;
    } else {
        self->is_done = true;
    }
    return used;
}

static size_t read_word(struct tw_json *self, uint8_t byte)
{
    self->offset++;
    if (byte != (uint8_t)*self->word_left++) {
        give_up(self, "a word that is no number");
    } else if (*self->word_left == '\0') {
        on_number(self, self->word, strlen(self->word));
        self->word = NULL;
        resume(self, true);
    }
    return 1;
}

static size_t read_json(struct tw_json *self, const uint8_t *bytes, size_t size)
{
    self->is_reading = true;
    yajl_status status = yajl_parse(self->yajl, bytes, size);
    self->is_reading = false;
    if (status != yajl_status_error) {
        self->offset += size;
        return size;
    }
    unsigned char *message = yajl_get_error(self->yajl, 0, NULL, 0);
    g_autofree char *reason = g_strchomp(g_strdup((const char *)message));
    yajl_free_error(self->yajl, message);
    size_t used = forgive(self, bytes, yajl_get_bytes_consumed(self->yajl), reason);
    self->offset += used;
    if (self->is_done) {
        give_up(self, reason);
    }
    return used;
}

void tw_json_feed(struct tw_json *self, const uint8_t *bytes, size_t size)
{
    self->has_token = false;
    for (size_t at = 0; at < size && !self->is_done && !tw_tef_failed(self->job);) {
        at += self->word != NULL ? read_word(self, bytes[at]) : read_json(self, bytes + at, size - at);
    }
    /* YAJL gathers a token that spans pieces without any limit. */
    self->tokenless = self->has_token || self->is_done ? 0 : self->tokenless + size;
    if (self->tokenless > TW_JSON_MAX_TOKEN_SIZE) {
        tw_tef_fail(self->job, TW_ERR_UNSUPPORTED, self->offset - self->tokenless,
                    "a string or a blank stretch is longer than the limit of %u MiB",
                    TW_JSON_MAX_TOKEN_SIZE >> 20);
    }
}

struct tw_json *tw_json_new(struct tw_tef_job *job, uint64_t offset, const struct tw_json_handler *handler)
{
    struct tw_json *self = g_new(struct tw_json, 1);
    *self = (struct tw_json){job, *handler, .offset = offset};
    resume(self, false);
    return self;
}

void tw_json_free(struct tw_json *self)
{
    yajl_free(self->yajl);
    g_free(self);
}
