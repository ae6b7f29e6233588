#include "decode/tef/parser.h"

#include <yajl/yajl_parse.h>

#include "base/varint.h"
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
    yajl_handle yajl;
    uint64_t offset;    /* of the bytes that YAJL is reading */
    uint64_t tokenless; /* bytes fed since the last piece in which a token ended */
    uint64_t trace_end; /* where a whole trace ended, until another event is read; else 0 */
    bool has_token, is_done;

    /* How many containers are open: now, and directly inside each of these. 0 is outside it. An object at
     * the top counts as an event too, as only its keys tell. */
    unsigned depth, list_depth, event_depth, args_depth;
    bool has_list, in_id2;
    unsigned key;

    uint64_t event_offset;
    bool has_field;
    GString *fields[TW_TEF_FIELD_COUNT], *text;
    GByteArray *args;
    struct container containers[TW_TEF_MAX_NESTING + 1]; /* by depth */
};

static uint64_t position(const struct tw_tef_parser *self)
{
    return self->offset + yajl_get_bytes_consumed(self->yajl);
}

static const char *terminated(GString *string, const void *text, size_t size)
{
    return g_string_append_len(g_string_truncate(string, 0), text, (gssize)size)->str;
}

static bool refuse_size(struct tw_tef_parser *self, uint64_t offset)
{
    return tw_tef_fail(self->job, TW_ERR_UNSUPPORTED, offset,
                       "a string, a blank stretch or an event's \"args\" is longer than the limit of %u MiB",
                       TW_TEF_MAX_VALUE_SIZE >> 20);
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
    return self->args->len <= TW_TEF_MAX_VALUE_SIZE || refuse_size(self, self->event_offset);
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

/* ---- YAJL's callbacks, which return 0 to stop it ---- */

static void pass_over(struct tw_tef_parser *self)
{
    if (self->list_depth > 0 && self->depth == self->list_depth && self->trace_end == 0) {
        tw_tef_remark(self->job, TW_LEVEL_WARN, position(self), "a value that is no event is left out", NULL);
    }
}

static int on_scalar(struct tw_tef_parser *self, struct tw_value value)
{
    self->has_token = true;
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

static int on_null(void *self)
{
    return on_scalar(self, (struct tw_value){.type = TW_VALUE_NULL});
}

static int on_boolean(void *self, int value)
{
    return on_scalar(self, (struct tw_value){TW_VALUE_BOOL, .u = value != 0});
}

static int on_string(void *self, const unsigned char *text, size_t size)
{
    return on_scalar(self, (struct tw_value){TW_VALUE_STRING, .data = (const char *)text, .size = size});
}

static int on_number(void *context, const char *text, size_t size)
{
    struct tw_tef_parser *self = context;
    return takes_args(self) ? on_scalar(self, tw_number_value(terminated(self->text, text, size)))
                            : on_string(self, (const unsigned char *)text, size);
}

static int on_key(void *context, const unsigned char *text, size_t size)
{
    struct tw_tef_parser *self = context;
    self->has_token = true;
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

static int on_open(struct tw_tef_parser *self, enum tw_value_type type)
{
    self->has_token = true;
    if (self->depth == TW_TEF_MAX_NESTING) {
        return tw_tef_fail(self->job, TW_ERR_UNSUPPORTED, position(self),
                           "the JSON nests deeper than the limit of %u levels", TW_TEF_MAX_NESTING);
    }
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

static int on_close(struct tw_tef_parser *self, enum tw_value_type type)
{
    self->has_token = true;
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

static int on_open_map(void *self)
{
    return on_open(self, TW_VALUE_MAP);
}

static int on_close_map(void *self)
{
    return on_close(self, TW_VALUE_MAP);
}

static int on_open_array(void *self)
{
    return on_open(self, TW_VALUE_ARRAY);
}

static int on_close_array(void *self)
{
    return on_close(self, TW_VALUE_ARRAY);
}

/* ---- Feeding ---- */

static void start_yajl(struct tw_tef_parser *self)
{
    static const yajl_callbacks callbacks = {on_null,      on_boolean,    NULL,          NULL,
                                             on_number,    on_string,     on_open_map,   on_key,
                                             on_close_map, on_open_array, on_close_array};
    g_clear_pointer(&self->yajl, yajl_free);
    self->yajl = yajl_alloc(&callbacks, NULL, self);
    yajl_config(self->yajl, yajl_dont_validate_strings, 1);
    yajl_config(self->yajl, yajl_allow_multiple_values, 1);
    self->depth = self->list_depth = self->event_depth = 0;
    self->key = KEY_OTHER;
}

struct tw_tef_parser *tw_tef_parser_new(struct tw_tef_job *job, uint64_t offset, tw_tef_event_handler *handle,
                                        void *context)
{
    struct tw_tef_parser *self = g_new(struct tw_tef_parser, 1);
    *self = (struct tw_tef_parser){
        job, handle, context, .offset = offset, .text = g_string_new(NULL), .args = g_byte_array_new()};
    for (size_t i = 0; i < TW_TEF_FIELD_COUNT; i++) {
        self->fields[i] = g_string_new(NULL);
    }
    start_yajl(self);
    return self;
}

void tw_tef_parser_free(struct tw_tef_parser *self)
{
    yajl_free(self->yajl);
    for (size_t i = 0; i < TW_TEF_FIELD_COUNT; i++) {
        g_string_free(self->fields[i], true);
    }
    g_string_free(self->text, true);
    g_byte_array_unref(self->args);
    g_free(self);
}

/* Programs that print a comma after every event leave one before the "]", or print no brackets at all. YAJL
 * cannot go on after either, so a new one is brought to the same place. */
static bool forgive_comma(struct tw_tef_parser *self, uint8_t refused)
{
    if (self->depth != self->list_depth || refused != (self->depth > 0 ? ']' : ',')) {
        return false;
    }
    static const char *const so_far[] = {"", "[]", "{\"traceEvents\":[]"};
    const char *text = so_far[self->list_depth];
    self->offset -= strlen(text);
    start_yajl(self);
    bool ok = yajl_parse(self->yajl, (const unsigned char *)text, strlen(text)) == yajl_status_ok;
    self->offset += strlen(text);
    return ok;
}

static void give_up(struct tw_tef_parser *self)
{
    self->is_done = true;
    if (self->trace_end != 0) {
        tw_tef_remark(self->job, TW_LEVEL_WARN, self->trace_end, "the text after the trace's end is not read",
                      NULL);
        return;
    }
    char *reason = (char *)yajl_get_error(self->yajl, 0, NULL, 0);
    tw_tef_fail(self->job, TW_ERR_CORRUPT, self->offset, "this is not JSON: %s", g_strchomp(reason));
    yajl_free_error(self->yajl, (unsigned char *)reason);
}

bool tw_tef_parser_feed(struct tw_tef_parser *self, const uint8_t *bytes, size_t size)
{
    /* YAJL gathers a token that spans pieces without any limit. */
    self->has_token = false;
    self->tokenless += size;
    while (size > 0 && !self->is_done) {
        yajl_status status = yajl_parse(self->yajl, bytes, size);
        size_t used = status == yajl_status_ok ? size : yajl_get_bytes_consumed(self->yajl);
        self->offset += used;
        if (status == yajl_status_client_canceled) {
            return false;
        }
        if (status == yajl_status_error && (used == 0 || !forgive_comma(self, bytes[used - 1]))) {
            give_up(self);
        }
        bytes += used;
        size -= used;
    }
    if (self->has_token || self->is_done) {
        self->tokenless = 0;
    } else if (self->tokenless > TW_TEF_MAX_VALUE_SIZE) {
        refuse_size(self, self->offset - self->tokenless);
    }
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
        tw_tef_remark(self->job, TW_LEVEL_WARN, self->offset,
                      "the text breaks off before its end, so later events may be missing", NULL);
    }
}
