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

    uint64_t event_offset;
    bool has_field;
    GString *fields[TW_TEF_FIELD_COUNT], *text;
    GByteArray *args;
    struct container containers[TW_JSON_MAX_NESTING + 1]; /* by depth */
};

static uint64_t position(const struct tw_tef_parser *self)
{
    return tw_json_position(self->json);
}

static const char *terminated(GString *string, const void *text, size_t size)
{
    return g_string_append_len(g_string_truncate(string, 0), text, (gssize)size)->str;
}

/* ---- Arguments ---- */

static bool takes_args(const struct tw_tef_parser *self)
{
    return self->args_depth > 0 || (self->key == KEY_ARGS && self->depth == self->event_depth);
}

static bool add_arg(struct tw_tef_parser *self, struct tw_value value)
{
    self->containers[self->depth].values++;
    tw_value_append(self->args, value);
    return self->args->len <= TW_TEF_MAX_ARGS_SIZE ||
           tw_tef_fail(self->job, TW_ERR_UNSUPPORTED, self->event_offset,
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

static void begin_event(struct tw_tef_parser *self)
{
    self->event_depth = self->depth;
    self->event_offset = position(self) - 1;
    self->has_field = false;
    for (size_t i = 0; i < TW_TEF_FIELD_COUNT; i++) {
        g_string_truncate(self->fields[i], 0);
    }
    g_byte_array_set_size(self->args, 0);
}

static void end_event(struct tw_tef_parser *self)
{
    self->event_depth = 0;
    if (self->has_field && (self->list_depth > 0 || !self->has_list)) {
        struct tw_tef_event event = {self->event_offset,
                                     .args = tw_values(self->args->data, self->args->len)};
        for (size_t i = 0; i < TW_TEF_FIELD_COUNT; i++) {
            event.fields[i] = self->fields[i]->str;
        }
        self->trace_end = 0;
        self->handle(self->context, &event);
    }
}

static unsigned key_of(struct tw_tef_parser *self, const char *name)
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
    tw_tef_remark(self->job, TW_LEVEL_INFO, self->event_offset, "a field is not kept", name);
    return KEY_OTHER;
}

/* ---- The JSON's parts ---- */

static void pass_over(struct tw_tef_parser *self)
{
    if (self->list_depth > 0 && self->depth == self->list_depth && self->trace_end == 0) {
        tw_tef_remark(self->job, TW_LEVEL_WARN, position(self), "a value that is no event is left out", NULL);
    }
}

static bool on_scalar(void *context, struct tw_value value)
{
    struct tw_tef_parser *self = context;
    if (takes_args(self)) {
        return add_arg(self, value);
    }
    pass_over(self);
    bool is_field = self->key < TW_TEF_FIELD_COUNT && self->depth == self->event_depth + self->in_id2;
    if (!is_field || self->event_depth == 0 || value.type != TW_VALUE_STRING) {
        return true;
    }
    terminated(self->fields[self->key], value.data, value.size);
    self->has_field = true;
    return value.size <= TW_TEF_MAX_NAME_SIZE ||
           tw_tef_fail(self->job, TW_ERR_UNSUPPORTED, self->event_offset,
                       "an event's name or another of its fields is longer than the limit of %u KiB",
                       TW_TEF_MAX_NAME_SIZE >> 10);
}

static bool on_string(void *self, const char *text, size_t size)
{
    return on_scalar(self, (struct tw_value){TW_VALUE_STRING, .data = text, .size = size});
}

static bool on_number(void *context, const char *text, size_t size)
{
    struct tw_tef_parser *self = context;
    return takes_args(self) ? on_scalar(self, tw_number_value(terminated(self->text, text, size)))
                            : on_string(self, text, size);
}

static bool on_key(void *context, const char *text, size_t size)
{
    struct tw_tef_parser *self = context;
    if (self->args_depth > 0) {
        return on_string(self, text, size);
    }
    if (self->depth == self->event_depth) {
        self->key = key_of(self, terminated(self->text, text, size));
        if (self->key == KEY_ARGS) {
            g_byte_array_set_size(self->args, 0);
        }
    } else if (self->in_id2) {
        self->key = strcmp(terminated(self->text, text, size), "local") == 0 ? TW_TEF_LOCAL_ID : TW_TEF_ID;
    }
    return true;
}

static bool on_open(void *context, enum tw_value_type type)
{
    struct tw_tef_parser *self = context;
    if (takes_args(self)) {
        bool fits = add_arg(self, (struct tw_value){.type = type});
        self->containers[++self->depth] = (struct container){.count_at = self->args->len - 1};
        self->args_depth = self->args_depth > 0 ? self->args_depth : self->depth;
        return fits;
    }
    unsigned outer = self->depth;
    bool is_in_event = outer > 0 && outer == self->event_depth;
    if (type == TW_VALUE_ARRAY) {
        pass_over(self);
    }
    self->depth++;
    if (type == TW_VALUE_MAP && outer == self->list_depth) {
        begin_event(self);
    } else if (type == TW_VALUE_ARRAY &&
               (outer == 0 || (outer == 1 && is_in_event && self->key == KEY_EVENTS))) {
        self->list_depth = self->depth;
        self->event_depth = 0;
        self->has_list = true;
    } else if (is_in_event) {
        self->in_id2 = self->key == KEY_ID2;
    }
    self->key = KEY_OTHER;
    return true;
}

static bool on_close(void *context, enum tw_value_type type)
{
    struct tw_tef_parser *self = context;
    if (self->args_depth > 0) {
        const struct container *container = &self->containers[self->depth];
        set_count(self->args, container->count_at, container->values / (type == TW_VALUE_MAP ? 2 : 1));
        self->args_depth = self->args_depth < self->depth ? self->args_depth : 0;
    } else if (self->depth == self->event_depth) {
        end_event(self);
    } else if (self->depth == self->list_depth) {
        self->list_depth = 0;
        self->event_depth = self->depth - 1;
        self->event_offset = position(self);
    }
    self->key = KEY_OTHER;
    self->in_id2 &= --self->depth > self->event_depth;
    if (self->depth == 0 && self->has_list) {
        self->has_list = false;
        self->trace_end = self->trace_end != 0 ? self->trace_end : position(self);
    }
    return !tw_tef_failed(self->job);
}

static void on_malformed(void *context, const char *reason)
{
    struct tw_tef_parser *self = context;
    self->is_done = true;
    if (self->trace_end != 0) {
        tw_tef_remark(self->job, TW_LEVEL_WARN, self->trace_end, "the text after the trace's end is not read",
                      NULL);
    } else {
        tw_tef_fail(self->job, TW_ERR_CORRUPT, position(self), "this is not JSON: %s", reason);
    }
}

/* ---- Feeding ---- */

struct tw_tef_parser *tw_tef_parser_new(struct tw_tef_job *job, uint64_t offset, tw_tef_event_handler *handle,
                                        void *context)
{
    struct tw_tef_parser *self = g_new(struct tw_tef_parser, 1);
    *self = (struct tw_tef_parser){
        job, handle, context, .key = KEY_OTHER, .text = g_string_new(NULL), .args = g_byte_array_new()};
    for (size_t i = 0; i < TW_TEF_FIELD_COUNT; i++) {
        self->fields[i] = g_string_new(NULL);
    }
    self->json = tw_json_new(
        job, offset,
        &(struct tw_json_handler){self, on_scalar, on_number, on_key, on_open, on_close, on_malformed});
    return self;
}

void tw_tef_parser_free(struct tw_tef_parser *self)
{
    tw_json_free(self->json);
    for (size_t i = 0; i < TW_TEF_FIELD_COUNT; i++) {
        g_string_free(self->fields[i], true);
    }
    g_string_free(self->text, true);
    g_byte_array_unref(self->args);
    g_free(self);
}

bool tw_tef_parser_feed(struct tw_tef_parser *self, const uint8_t *bytes, size_t size)
{
    tw_json_feed(self->json, bytes, size);
    return !tw_tef_failed(self->job);
}

void tw_tef_parser_finish(struct tw_tef_parser *self)
{
    bool is_between_events = self->depth == self->list_depth;
    if (self->is_done || (is_between_events && self->depth < 2)) { /* an array needs no "]" */
        return;
    }
    if (self->event_depth > 0 && (self->list_depth > 0 || !self->has_list)) {
        tw_tef_remark(self->job, TW_LEVEL_WARN, self->event_offset,
                      "the text breaks off in an event, which is left out; later ones may be missing", NULL);
    } else {
        tw_tef_remark(self->job, TW_LEVEL_WARN, position(self),
                      "the text breaks off before its end, so later events may be missing", NULL);
    }
}
