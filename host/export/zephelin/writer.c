#include "export/zephelin/writer.h"

#include "export/json_text.h"
#include "symbols/numbering.h"

#define MAX_CACHED_TAGS 4096
#define MAX_CACHED_FUNCTIONS 65536
#define INSTANT_NS 1000
#define OPENING "{\"name\":\""

/* Both are escaped. */
struct tvm_name {
    GString *layer, *tag;
};

static void free_text(void *text)
{
    g_string_free(text, TRUE);
}

static void free_tvm_name(void *pointer)
{
    struct tvm_name *name = pointer;
    free_text(name->layer);
    free_text(name->tag);
    g_free(name);
}

void tw__tef_writer_init(struct tw_tef_writer *writer, const struct tw_zephelin_setup *setup)
{
    *writer = (struct tw_tef_writer){
        .setup = setup,
        .text = g_string_sized_new(1024),
        .key = g_string_new(NULL),
        .tvm_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_tvm_name),
        .function_names = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, free_text),
    };
}

void tw__tef_writer_clear(struct tw_tef_writer *writer)
{
    free_text(writer->text);
    free_text(writer->key);
    g_hash_table_unref(writer->tvm_names);
    g_hash_table_unref(writer->function_names);
}

/* ---- Names ---- */

static GString *take_escaped(char *text)
{
    GString *escaped = g_string_new(NULL);
    tw_json_escaped(escaped, text, strlen(text));
    g_free(text);
    return escaped;
}

static void remember(GHashTable *cache, guint limit, void *key, void *value)
{
    if (g_hash_table_size(cache) == limit) {
        g_hash_table_remove_all(cache);
    }
    g_hash_table_insert(cache, key, value);
}

static const struct tvm_name *tvm_name_of(struct tw_tef_writer *writer, struct tw_value tag)
{
    writer->key->len = 0;
    tw_json_raw(writer->key, tag.data, tag.size);
    const char *key = writer->key->str;
    struct tvm_name *name = g_hash_table_lookup(writer->tvm_names, key);
    if (name == NULL) {
        name = g_new(struct tvm_name, 1);
        name->layer = take_escaped(tw_build_tvm_name(writer->setup->build, key, false));
        name->tag = take_escaped(tw_build_tvm_name(writer->setup->build, key, true));
        remember(writer->tvm_names, MAX_CACHED_TAGS, g_strdup(key), name);
    }
    return name;
}

static const GString *function_name_of(struct tw_tef_writer *writer, uint64_t address)
{
    GString *name = g_hash_table_lookup(writer->function_names, &address);
    if (name == NULL) {
        name = take_escaped(tw_build_function(writer->setup->build, address));
        remember(writer->function_names, MAX_CACHED_FUNCTIONS, g_memdup2(&address, sizeof address), name);
    }
    return name;
}

static void append(GString *out, const GString *text)
{
    tw_json_raw(out, text->str, text->len);
}

static void append_index(GString *out, const struct tw_tef_fields *fields, enum tw_tef_slot slot)
{
    if (tw__tef_has(fields, slot)) {
        TW_JSON_LITERAL(out, "_");
        tw_json_uint(out, tw__tef_number(fields, slot));
    }
}

static void append_name(struct tw_tef_writer *writer, const struct tw_tef_fields *fields, int model,
                        const struct tvm_name *tvm)
{
    GString *out = writer->text;
    const struct tw_tef_rule *rule = fields->rule;
    struct tw_value text = tw__tef_text(fields);
    append(out, rule->name);
    if (model != TW_NO_MODEL_NUMBER) {
        tw_json_uint(out, (uint64_t)model);
    }
    if (rule->role == TW_TEF_TFLM_LAYER || rule->role == TW_TEF_TVM_LAYER) {
        TW_JSON_LITERAL(out, "::");
        if (tvm != NULL) {
            append(out, tvm->layer);
        } else {
            tw_json_escaped(out, text.data, text.size);
        }
        if (tvm == NULL || writer->setup->legacy) {
            append_index(out, fields, TW_SLOT_SUBGRAPH);
            append_index(out, fields, TW_SLOT_OPERATOR);
        }
    } else if (rule->role == TW_TEF_FUNCTION) {
        append(out, function_name_of(writer, tw__tef_number(fields, TW_SLOT_CALLEE)));
    } else if (rule->role == TW_TEF_SCOPE || rule->role == TW_TEF_FUNCTION_SWITCH || rule->name->len == 0) {
        tw_json_escaped(out, text.data, text.size);
    }
}

/* ---- Arguments ---- */

/* Write the one value that is not as the target sent it, if this is the one. */
static bool append_replacement(GString *out, const struct tw_tef_fields *fields, int position, int model,
                               const struct tvm_name *tvm)
{
    const struct tw_tef_rule *rule = fields->rule;
    if (tvm != NULL && position == rule->slots[TW_SLOT_TEXT]) {
        TW_JSON_LITERAL(out, "\"");
        append(out, tvm->tag);
        TW_JSON_LITERAL(out, "\"");
        return true;
    }
    if (model != TW_NO_MODEL_NUMBER && position == rule->slots[TW_SLOT_MODEL] &&
        tw__tef_number(fields, TW_SLOT_MODEL) == 0) {
        tw_json_uint(out, (uint64_t)model);
        return true;
    }
    if (rule->role != TW_TEF_MEMORY || position != rule->slots[TW_SLOT_REGION]) {
        return false;
    }
    const char *label = tw_ctf_label_of(&rule->cls->fields[position], tw__tef_number(fields, TW_SLOT_REGION));
    if (label != NULL) {
        label += g_ascii_strncasecmp(label, "ZPL_", 4) == 0 ? 4 : 0;
        tw_json_value(out, &(struct tw_value){TW_VALUE_STRING, .data = label, .size = strlen(label)}, NULL);
    }
    return label != NULL;
}

static void append_args(GString *out, const struct tw_tef_fields *fields, int model,
                        const struct tvm_name *tvm)
{
    const struct tw_tef_rule *rule = fields->rule;
    int count = (int)rule->cls->payload_count;
    if (count == 0) {
        return;
    }
    for (int i = 0; i < count; i++) {
        append(out, rule->keys[i]);
        if (!append_replacement(out, fields, i, model, tvm)) {
            struct tw_value_reader rest = fields->at[i].rest;
            tw_json_value(out, &fields->at[i].value, &rest);
        }
    }
    if (rule->role == TW_TEF_TFLM_LAYER) {
        TW_JSON_LITERAL(out, ",\"runtime\":\"TFLite Micro\"");
    } else if (rule->role == TW_TEF_TVM_LAYER) {
        TW_JSON_LITERAL(out, ",\"runtime\":\"microTVM\"");
    }
    TW_JSON_LITERAL(out, "}");
}

/* ---- Events ---- */

/* From the end of the name to before the arguments. */
static void append_common(GString *out, struct tw_zephelin_event *event, bool has_category)
{
    event->name_size = out->len - strlen(OPENING);
    if (has_category) {
        TW_JSON_LITERAL(out, "\",\"cat\":\"zephyr");
    }
    TW_JSON_LITERAL(out, "\",\"ph\":\"?\",\"ts\":");
    out->str[out->len - strlen("?\",\"ts\":")] = event->phase;
    tw_json_microseconds(out, event->time_ns);
    TW_JSON_LITERAL(out, ",\"pid\":0,\"tid\":");
    tw_json_int(out, event->tid);
}

static void close_event(GString *out, struct tw_zephelin_event *event)
{
    TW_JSON_LITERAL(out, "}");
    event->text = out->str;
    event->size = out->len;
    event->name = out->str + strlen(OPENING);
}

struct tw_zephelin_event tw__tef_bare_event(GString *text, const char *name, char phase, uint64_t time_ns,
                                            int64_t tid, bool is_function)
{
    struct tw_zephelin_event event = {
        .time_ns = time_ns, .tid = tid, .phase = phase, .is_function = is_function};
    g_string_append(g_string_assign(text, OPENING), name);
    append_common(text, &event, !is_function);
    close_event(text, &event);
    return event;
}

static void write_one(struct tw_tef_writer *writer, const struct tw_tef_fields *fields,
                      const struct tw_tef_place *place, char phase, uint64_t time_ns)
{
    const struct tw_zephelin_setup *setup = writer->setup;
    enum tw_tef_role role = fields->rule->role;
    struct tw_zephelin_event event = {
        .time_ns = time_ns, .tid = place->tid, .phase = phase, .is_function = role == TW_TEF_FUNCTION};
    const struct tvm_name *tvm = role == TW_TEF_TVM_LAYER ? tvm_name_of(writer, tw__tef_text(fields)) : NULL;
    bool bare = event.is_function && setup->bare_functions;

    GString *out = writer->text;
    out->len = 0;
    TW_JSON_LITERAL(out, OPENING);
    append_name(writer, fields, place->model, tvm);
    append_common(out, &event, !bare);
    if (!bare) {
        append_args(out, fields, place->model, setup->legacy ? NULL : tvm);
    }
    close_event(out, &event);
    setup->emit(setup->context, &event);
}

void tw__tef_write(struct tw_tef_writer *writer, const struct tw_tef_fields *fields,
                   const struct tw_tef_place *place)
{
    write_one(writer, fields, place, fields->rule->phase, place->time_ns);
    if (fields->rule->role == TW_TEF_INSTANT) {
        write_one(writer, fields, place, 'E', place->time_ns + INSTANT_NS);
    }
}
