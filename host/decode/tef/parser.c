#include "decode/tef/parser.h"

#include "base/varint.h"
#include "decode/tef/json.h"
#include "decode/tef/number.h"

/* What the next value is, besides one of enum tw_tef_field. */
enum {
    KEY_ARGS = TW_TEF_FIELD_COUNT,
    KEY_ID2,
    KEY_EVENTS,
    KEY_OTHER
};

struct container {
    guint count_at; /* in the arguments */
    uint64_t values;
};

struct tw_tef_parser {
    struct tw_tef_job *job;
    tw_tef_event_handler *handle;
    void *context;
    struct tw_json *json;
    uint64_t trace_end; /* where a whole trace ended, until another event is read; else 0 */
    bool is_done;

    /* How many containers are open: now, and directly inside each of these. 0 is outside it. An object at
     * the top counts as an event too, as only its keys tell. */
    unsigned depth, list_depth, event_depth, args_depth;
    bool has_list, in_id2;
    unsigned key;

    uint64_t event_offset, earlier_liberties;
    bool has_field;
    GString *fields[TW_TEF_FIELD_COUNT], *text;
    GByteArray *args;
    struct container containers[TW_JSON_MAX_NESTING + 1]; /* by depth */
};

static uint64_t position(const struct tw_tef_parser *parser)
{
    return tw_json_position(parser->json);
}

static const char *terminated(GString *string, const void *text, size_t size)
{
    return g_string_append_len(g_string_truncate(string, 0), text, (gssize)size)->str;
}

/* ---- Arguments ---- */

static bool takes_args(const struct tw_tef_parser *parser)
{
    return parser->args_depth > 0 || (parser->key == KEY_ARGS && parser->depth == parser->event_depth);
}

static bool add_arg(struct tw_tef_parser *parser, struct tw_value value)
{
    parser->containers[parser->depth].values++;
    tw_value_append(parser->args, value);
    return parser->args->len <= TW_TEF_MAX_ARGS_SIZE ||
           tw_tef_fail(parser->job, TW_ERR_UNSUPPORTED, parser->event_offset,
                       "an event's \"args\" is longer than the limit of %u MiB", TW_TEF_MAX_ARGS_SIZE >> 20);
}

/* The count stands before the members, in the one byte that nearly all counts need. */
static void set_count(GByteArray *args, guint at, uint64_t count)
{
    uint8_t bytes[TW_VARINT_MAX];
    guint size = (guint)(tw_varint_put(bytes, count) - bytes);
    if (size > 1) {
        guint members = args->len - at - 1;
        g_byte_array_set_size(args, args->len + size - 1);
        memmove(args->data + at + size, args->data + at + 1, members);
    }
    memcpy(args->data + at, bytes, size);
}

/* ---- Events ---- */

static void begin_event(struct tw_tef_parser *parser)
{
    parser->event_depth = parser->depth;
    parser->event_offset = position(parser) - 1;
    parser->earlier_liberties = tw_json_liberties(parser->json);
    parser->has_field = false;
    for (size_t i = 0; i < TW_TEF_FIELD_COUNT; i++) {
        g_string_truncate(parser->fields[i], 0);
    }
    g_byte_array_set_size(parser->args, 0);
}

static void end_event(struct tw_tef_parser *parser)
{
    parser->event_depth = 0;
    if (parser->has_field && (parser->list_depth > 0 || !parser->has_list)) {
        struct tw_tef_event event = {.offset = parser->event_offset,
                                     .size = position(parser) - parser->event_offset,
                                     .is_standard =
                                         tw_json_liberties(parser->json) == parser->earlier_liberties,
                                     .args = tw_values(parser->args->data, parser->args->len)};
        for (size_t i = 0; i < TW_TEF_FIELD_COUNT; i++) {
            event.fields[i] = parser->fields[i]->str;
        }
        parser->trace_end = 0;
        parser->handle(parser->context, &event);
    }
}

static unsigned key_of(struct tw_tef_parser *parser, const char *name)
{
    static const struct {
        char name[16];
        unsigned key;
    } keys[] = {
        {"ph", TW_TEF_PHASE},
        {"name", TW_TEF_NAME},
        {"ts", TW_TEF_TIME},
        {"pid", TW_TEF_PROCESS},
        {"tid", TW_TEF_THREAD},
        {"cat", TW_TEF_CATEGORY},
        {"dur", TW_TEF_DURATION},
        {"args", KEY_ARGS},
        {"id", TW_TEF_ID},
        {"ts_rest", TW_TEF_TIME_REST},
        {"end_rest", TW_TEF_END_REST},
        {"id2", KEY_ID2},
        {"s", TW_TEF_INSTANT_SCOPE},
        {"scope", TW_TEF_ID_SCOPE},
        {"traceEvents", KEY_EVENTS},
        {"bp", KEY_OTHER},
        {"displayTimeUnit", KEY_OTHER},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (keys[i].name[0] == name[0] && strcmp(keys[i].name, name) == 0) {
            return keys[i].key;
        }
    }
    tw_tef_remark(parser->job, TW_LEVEL_INFO, parser->event_offset, "a field is not kept", name);
    return KEY_OTHER;
}

/* ---- The JSON's parts ---- */

static void pass_over(struct tw_tef_parser *parser)
{
    if (parser->list_depth > 0 && parser->depth == parser->list_depth && parser->trace_end == 0) {
        tw_tef_remark(parser->job, TW_LEVEL_WARN, position(parser), "a value that is no event is left out",
                      NULL);
    }
}

static bool on_scalar(void *context, struct tw_value value)
{
    struct tw_tef_parser *parser = context;
    if (takes_args(parser)) {
        return add_arg(parser, value);
    }
    pass_over(parser);
    bool is_field = parser->key < TW_TEF_FIELD_COUNT && parser->depth == parser->event_depth + parser->in_id2;
    if (!is_field || parser->event_depth == 0 || value.type != TW_VALUE_STRING) {
        return true;
    }
    terminated(parser->fields[parser->key], value.data, value.size);
    parser->has_field = true;
    return value.size <= TW_TEF_MAX_NAME_SIZE ||
           tw_tef_fail(parser->job, TW_ERR_UNSUPPORTED, parser->event_offset,
                       "an event's name or another of its fields is longer than the limit of %u KiB",
                       TW_TEF_MAX_NAME_SIZE >> 10);
}

static bool on_string(void *parser, const char *text, size_t size)
{
    return on_scalar(parser, (struct tw_value){TW_VALUE_STRING, .data = text, .size = size});
}

static bool on_number(void *context, const char *text, size_t size)
{
    struct tw_tef_parser *parser = context;
    return takes_args(parser) ? on_scalar(parser, tw_number_value(terminated(parser->text, text, size)))
                              : on_string(parser, text, size);
}

static bool on_key(void *context, const char *text, size_t size)
{
    struct tw_tef_parser *parser = context;
    if (parser->args_depth > 0) {
        return on_string(parser, text, size);
    }
    if (parser->depth == parser->event_depth) {
        parser->key = key_of(parser, terminated(parser->text, text, size));
        if (parser->key == KEY_ARGS) {
            g_byte_array_set_size(parser->args, 0);
        }
    } else if (parser->in_id2) {
        parser->key =
            strcmp(terminated(parser->text, text, size), "local") == 0 ? TW_TEF_LOCAL_ID : TW_TEF_ID;
    }
    return true;
}

static bool on_open(void *context, enum tw_value_type type)
{
    struct tw_tef_parser *parser = context;
    if (takes_args(parser)) {
        bool fits = add_arg(parser, (struct tw_value){.type = type});
        parser->containers[++parser->depth] = (struct container){.count_at = parser->args->len - 1};
        parser->args_depth = parser->args_depth > 0 ? parser->args_depth : parser->depth;
        return fits;
    }
    unsigned outer = parser->depth;
    bool is_in_event = outer > 0 && outer == parser->event_depth;
    if (type == TW_VALUE_ARRAY) {
        pass_over(parser);
    }
    parser->depth++;
    if (type == TW_VALUE_MAP && outer == parser->list_depth) {
        begin_event(parser);
    } else if (type == TW_VALUE_ARRAY &&
               (outer == 0 || (outer == 1 && is_in_event && parser->key == KEY_EVENTS))) {
        parser->list_depth = parser->depth;
        parser->event_depth = 0;
        parser->has_list = true;
    } else if (is_in_event) {
        parser->in_id2 = parser->key == KEY_ID2;
    }
    parser->key = KEY_OTHER;
    return true;
}

static bool on_close(void *context, enum tw_value_type type)
{
    struct tw_tef_parser *parser = context;
    if (parser->args_depth > 0) {
        const struct container *container = &parser->containers[parser->depth];
        set_count(parser->args, container->count_at, container->values / (type == TW_VALUE_MAP ? 2 : 1));
        parser->args_depth = parser->args_depth < parser->depth ? parser->args_depth : 0;
    } else if (parser->depth == parser->event_depth) {
        end_event(parser);
    } else if (parser->depth == parser->list_depth) {
        parser->list_depth = 0;
        parser->event_depth = parser->depth - 1;
        parser->event_offset = position(parser);
    }
    parser->key = KEY_OTHER;
    parser->in_id2 &= --parser->depth > parser->event_depth;
    if (parser->depth == 0 && parser->has_list) {
        parser->has_list = false;
        parser->trace_end = parser->trace_end != 0 ? parser->trace_end : position(parser);
    }
    return !tw_tef_failed(parser->job);
}

static void on_malformed(void *context, const char *reason)
{
    struct tw_tef_parser *parser = context;
    parser->is_done = true;
    if (parser->trace_end != 0) {
        tw_tef_remark(parser->job, TW_LEVEL_WARN, parser->trace_end,
                      "the text after the trace's end is not read", NULL);
    } else {
        tw_tef_fail(parser->job, TW_ERR_CORRUPT, position(parser), "this is not JSON: %s", reason);
    }
}

/* ---- Feeding ---- */

struct tw_tef_parser *tw_tef_parser_new(struct tw_tef_job *job, uint64_t offset, tw_tef_event_handler *handle,
                                        void *context)
{
    struct tw_tef_parser *parser = g_new(struct tw_tef_parser, 1);
    *parser = (struct tw_tef_parser){
        job, handle, context, .key = KEY_OTHER, .text = g_string_new(NULL), .args = g_byte_array_new()};
    for (size_t i = 0; i < TW_TEF_FIELD_COUNT; i++) {
        parser->fields[i] = g_string_new(NULL);
    }
    parser->json = tw_json_new(
        job, offset,
        &(struct tw_json_handler){parser, on_scalar, on_number, on_key, on_open, on_close, on_malformed});
    return parser;
}

void tw_tef_parser_free(struct tw_tef_parser *parser)
{
    tw_json_free(parser->json);
    for (size_t i = 0; i < TW_TEF_FIELD_COUNT; i++) {
        g_string_free(parser->fields[i], true);
    }
    g_string_free(parser->text, true);
    g_byte_array_unref(parser->args);
    g_free(parser);
}

bool tw_tef_parser_feed(struct tw_tef_parser *parser, const uint8_t *bytes, size_t size)
{
    tw_json_feed(parser->json, bytes, size);
    return !tw_tef_failed(parser->job);
}

void tw_tef_parser_finish(struct tw_tef_parser *parser)
{
    bool is_between_events = parser->depth == parser->list_depth;
    if (parser->is_done || (is_between_events && parser->depth < 2)) { /* an array needs no "]" */
        return;
    }
    parser->job->is_cut |= parser->list_depth > 0 || !parser->has_list;
    if (parser->event_depth > 0 && (parser->list_depth > 0 || !parser->has_list)) {
        tw_tef_remark(parser->job, TW_LEVEL_WARN, parser->event_offset,
                      "the text breaks off in an event, which is left out; later ones may be missing", NULL);
    } else {
        tw_tef_remark(parser->job, TW_LEVEL_WARN, position(parser),
                      "the text breaks off before its end, so later events may be missing", NULL);
    }
}
