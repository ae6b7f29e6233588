#include "decode/tef/json.h"

#include <yajl/yajl_parse.h>

struct tw_json {
    struct tw_tef_job *job;
    struct tw_json_handler handler;
    yajl_handle yajl;
    uint64_t offset;    /* of the bytes that YAJL is reading, or will read next */
    uint64_t tokenless; /* bytes fed since the last piece in which a token ended */
    uint64_t resumptions;
    bool has_token, is_reading, is_resuming, is_done;

    unsigned depth;
    enum tw_value_type containers[TW_JSON_MAX_NESTING + 1]; /* by depth; the first is neither kind */
    bool is_after_key;
    const char *word, *word_left; /* a number that YAJL refused, and what of it is still to come */
};

uint64_t tw_json_position(const struct tw_json *json)
{
    return json->offset + (json->is_reading ? yajl_get_bytes_consumed(json->yajl) : 0);
}

uint64_t tw_json_liberties(const struct tw_json *json)
{
    return json->resumptions;
}

/* ---- YAJL's callbacks, which return 0 to stop it ---- */

/* False for a token that is not from the input. */
static bool note_token(struct tw_json *json, bool is_key)
{
    json->has_token = true;
    json->is_after_key = is_key;
    return !json->is_resuming;
}

static int on_value(struct tw_json *json, struct tw_value value)
{
    return !note_token(json, false) || json->handler.value(json->handler.context, value);
}

static int on_null(void *json)
{
    return on_value(json, (struct tw_value){.type = TW_VALUE_NULL});
}

static int on_boolean(void *json, int value)
{
    return on_value(json, (struct tw_value){TW_VALUE_BOOL, .u = value != 0});
}

static int on_string(void *json, const unsigned char *text, size_t size)
{
    return on_value(json, (struct tw_value){TW_VALUE_STRING, .data = (const char *)text, .size = size});
}

static int on_number(void *context, const char *text, size_t size)
{
    struct tw_json *json = context;
    return !note_token(json, false) || json->handler.number(json->handler.context, text, size);
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
    struct tw_json *json = context;
    return !note_token(json, true) || json->handler.key(json->handler.context, (const char *)text, size);
}

static int on_open(struct tw_json *json, enum tw_value_type type)
{
    if (!note_token(json, false)) {
        return true;
    }
    if (json->depth == TW_JSON_MAX_NESTING) {
        return tw_tef_fail(json->job, TW_ERR_UNSUPPORTED, tw_json_position(json),
                           "the JSON nests deeper than the limit of %u levels", TW_JSON_MAX_NESTING);
    }
    json->containers[++json->depth] = type;
    return json->handler.open(json->handler.context, type);
}

static int on_open_map(void *json)
{
    return on_open(json, TW_VALUE_MAP);
}

static int on_open_array(void *json)
{
    return on_open(json, TW_VALUE_ARRAY);
}

static int on_close(void *context)
{
    struct tw_json *json = context;
    note_token(json, false);
    return json->handler.close(json->handler.context, json->containers[json->depth--]);
}

/* ---- Going on after what YAJL refuses ---- */

/* YAJL stops for good at an error, so a new one is led into the same containers: to the start of the
 * innermost, or with `has_member` to just after a member of it. */
static void resume(struct tw_json *json, bool has_member)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean,    NULL,        NULL,
                                             on_number, on_string,     on_open_map, on_key,
                                             on_close,  on_open_array, on_close};
    g_clear_pointer(&json->yajl, yajl_free);
    json->yajl = yajl_alloc(&callbacks, NULL, json);
    yajl_config(json->yajl, yajl_dont_validate_strings, 1);
    yajl_config(json->yajl, yajl_allow_multiple_values, 1);

    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned depth = 1; depth <= json->depth; depth++) {
        const char *map = depth < json->depth || has_member ? "{\"\":" : "{";
        g_string_append(text, json->containers[depth] == TW_VALUE_MAP ? map : "[");
    }
    g_string_append(text, has_member ? "null " : "");
    json->resumptions++;
    json->is_resuming = true;
    yajl_parse(json->yajl, (const unsigned char *)text->str, text->len);
    json->is_resuming = false;
}

static void give_up(struct tw_json *json, const char *reason)
{
    json->is_done = true;
    json->handler.malformed(json->handler.context, reason);
}

/* YAJL has stopped after `used` bytes. Returns how many of them are dealt with. Its message is the only thing
 * that tells which rule it applied. */
static size_t forgive(struct tw_json *json, const uint8_t *bytes, size_t used, const char *reason)
{
    uint8_t last = used > 0 ? bytes[used - 1] : 0;
    enum tw_value_type container = json->containers[json->depth];
    bool is_misplaced = strstr(reason, "unallowed token") != NULL;
    bool wants_value = container != TW_VALUE_MAP || json->is_after_key;
    if ((last == ']' && container == TW_VALUE_ARRAY && is_misplaced) ||
        (last == '}' && container == TW_VALUE_MAP && strstr(reason, "invalid object key") != NULL)) {
        resume(json, false);
        return used - 1;
    }
    if (last == ',' && json->depth == 0 && is_misplaced) {
        resume(json, false);
    } else if (wants_value && (last == 'N' || last == 'I') &&
               strstr(reason, "invalid char in json") != NULL) {
        json->word = last == 'N' ? "NaN" : "Infinity";
        json->word_left = json->word + 1;
    } else if (wants_value && strstr(reason, "after the minus sign") != NULL) {
        json->word = "-Infinity";
        json->word_left = json->word + 1;
    } else {
        json->is_done = true;
    }
    return used;
}

static size_t read_word(struct tw_json *json, uint8_t byte)
{
    json->offset++;
    if (byte != (uint8_t)*json->word_left++) {
        give_up(json, "a word that is no number");
    } else if (*json->word_left == '\0') {
        on_number(json, json->word, strlen(json->word));
        json->word = NULL;
        resume(json, true);
    }
    return 1;
}

static size_t read_json(struct tw_json *json, const uint8_t *bytes, size_t size)
{
    json->is_reading = true;
    yajl_status status = yajl_parse(json->yajl, bytes, size);
    json->is_reading = false;
    if (status != yajl_status_error) {
        json->offset += size;
        return size;
    }
    unsigned char *message = yajl_get_error(json->yajl, 0, NULL, 0);
    g_autofree char *reason = g_strchomp(g_strdup((const char *)message));
    yajl_free_error(json->yajl, message);
    size_t used = forgive(json, bytes, yajl_get_bytes_consumed(json->yajl), reason);
    json->offset += used;
    if (json->is_done) {
        give_up(json, reason);
    }
    return used;
}

void tw_json_feed(struct tw_json *json, const uint8_t *bytes, size_t size)
{
    json->has_token = false;
    for (size_t at = 0; at < size && !json->is_done && !tw_tef_failed(json->job);) {
        at += json->word != NULL ? read_word(json, bytes[at]) : read_json(json, bytes + at, size - at);
    }
    /* YAJL gathers a token that spans pieces without any limit. */
    json->tokenless = json->has_token || json->is_done ? 0 : json->tokenless + size;
    if (json->tokenless > TW_JSON_MAX_TOKEN_SIZE) {
        tw_tef_fail(json->job, TW_ERR_UNSUPPORTED, json->offset - json->tokenless,
                    "a string or a blank stretch is longer than the limit of %u MiB",
                    TW_JSON_MAX_TOKEN_SIZE >> 20);
    }
}

struct tw_json *tw_json_new(struct tw_tef_job *job, uint64_t offset, const struct tw_json_handler *handler)
{
    struct tw_json *json = g_new(struct tw_json, 1);
    *json = (struct tw_json){job, *handler, .offset = offset};
    resume(json, false);
    return json;
}

void tw_json_free(struct tw_json *json)
{
    yajl_free(json->yajl);
    g_free(json);
}
