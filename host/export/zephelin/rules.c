#include "export/zephelin/rules.h"

#include "export/json_text.h"

static const struct known_class {
    const char *ctf_name;
    enum tw_tef_role role;
    char phase;
    const char *name;
    const char *text_field;
} known_classes[] = {
    {"zpl_memory", TW_TEF_MEMORY, 'M', "MEMORY", NULL},
    {"zpl_cpu_load_event", TW_TEF_PLAIN, 'M', "CPU_LOAD", NULL},
    {"zpl_die_temp_event", TW_TEF_PLAIN, 'M', "DIE_TEMP", NULL},
    {"thread_info", TW_TEF_PLAIN, 'M', "THREAD", "name"},
    {"zpl_tflm_enter", TW_TEF_TFLM_LAYER, 'B', "MODEL", "tag"},
    {"zpl_tflm_exit", TW_TEF_TFLM_LAYER, 'E', "MODEL", "tag"},
    {"zpl_tvm_enter", TW_TEF_TVM_LAYER, 'B', "MODEL", "tag"},
    {"zpl_tvm_exit", TW_TEF_TVM_LAYER, 'E', "MODEL", "tag"},
    {"zpl_scope_enter", TW_TEF_SCOPE, 'B', "SCOPE::", "scope_name"},
    {"zpl_scope_exit", TW_TEF_SCOPE, 'E', "SCOPE::", "scope_name"},
    {"zpl_inference_enter", TW_TEF_INFERENCE, 'B', "INFERENCE::MODEL", NULL},
    {"zpl_inference_exit", TW_TEF_INFERENCE, 'E', "INFERENCE::MODEL", NULL},
    {"func_entry_with_context", TW_TEF_FUNCTION, 'B', "instr::", "thread_name"},
    {"func_exit_with_context", TW_TEF_FUNCTION, 'E', "instr::", "thread_name"},
    {"func_with_context_enter", TW_TEF_FUNCTION, 'B', "instr::", "thread_name"},
    {"func_with_context_exit", TW_TEF_FUNCTION, 'E', "instr::", "thread_name"},
    {"sched_switched_in", TW_TEF_FUNCTION_SWITCH, 'B', "instr_sched_switch", "thread_name"},
    {"sched_switched_out", TW_TEF_FUNCTION_SWITCH, 'E', "instr_sched_switch", "thread_name"},
};

static const char *const slot_names[TW_SLOT_COUNT] = {
    [TW_SLOT_THREAD] = "thread_id",      [TW_SLOT_CPU] = "cpu_id",          [TW_SLOT_MODEL] = "model_id",
    [TW_SLOT_SUBGRAPH] = "subgraph_idx", [TW_SLOT_OPERATOR] = "op_idx",     [TW_SLOT_CALLEE] = "callee",
    [TW_SLOT_REGION] = "memory_region",  [TW_SLOT_ADDRESS] = "memory_addr", [TW_SLOT_USED] = "used",
    [TW_SLOT_UNUSED] = "unused",
};

static int payload_index(const struct tw_ctf_class *cls, const char *name)
{
    int index = name != NULL ? tw_ctf_field_index(cls, name) : -1;
    return index < (int)cls->payload_count ? index : -1;
}

static const struct known_class *find_known(const char *name, bool legacy)
{
    for (size_t i = 0; i < G_N_ELEMENTS(known_classes); i++) {
        if (strcmp(name, known_classes[i].ctf_name) == 0) {
            return legacy && known_classes[i].role == TW_TEF_INFERENCE ? NULL : &known_classes[i];
        }
    }
    return NULL;
}

static void choose_role(struct tw_tef_rule *rule, bool legacy)
{
    const char *name = rule->cls->name;
    const struct known_class *known = find_known(name, legacy);
    bool enters = g_str_has_suffix(name, "_enter");
    const char *text_field = NULL;
    if (known != NULL) {
        rule->role = known->role;
        rule->phase = known->phase;
        text_field = known->text_field;
        g_string_append(rule->name, known->name);
    } else if (enters || g_str_has_suffix(name, "_exit")) {
        rule->role = TW_TEF_PLAIN;
        rule->phase = enters ? 'B' : 'E';
        tw_json_escaped(rule->name, name, (size_t)(strrchr(name, '_') - name));
    } else if (legacy && strcmp(name, "profile") != 0) {
        rule->role = TW_TEF_INSTANT;
        rule->phase = 'B';
        if (strcmp(name, "named_event") == 0 && payload_index(rule->cls, "name") >= 0) {
            text_field = "name";
        } else {
            tw_json_escaped(rule->name, name, strlen(name));
        }
    }

    bool is_of_thread = g_str_has_prefix(name, "thread_") && rule->slots[TW_SLOT_THREAD] >= 0;
    bool is_instrumentation = rule->role == TW_TEF_FUNCTION || rule->role == TW_TEF_FUNCTION_SWITCH;
    rule->slots[TW_SLOT_TEXT] = payload_index(rule->cls, is_of_thread ? "name" : text_field);
    rule->slots[TW_SLOT_TIME] = payload_index(rule->cls, is_instrumentation ? "timestamp" : NULL);
    rule->names_thread = is_of_thread && rule->slots[TW_SLOT_TEXT] >= 0;
    rule->switches_thread = is_of_thread && strcmp(name, "thread_switched_in") == 0;
}

static void make_rule(struct tw_tef_rule *rule, const struct tw_ctf_class *cls, bool legacy)
{
    *rule = (struct tw_tef_rule){
        .cls = cls, .name = g_string_new(NULL), .keys = g_new(GString *, cls->payload_count)};
    for (size_t slot = 0; slot < TW_SLOT_COUNT; slot++) {
        rule->slots[slot] = payload_index(cls, slot_names[slot]);
    }
    choose_role(rule, legacy);
    for (uint32_t i = 0; i < cls->payload_count; i++) {
        rule->keys[i] = g_string_new(i == 0 ? ",\"args\":{\"" : ",\"");
        tw_json_escaped(rule->keys[i], cls->field_names[i], strlen(cls->field_names[i]));
        TW_JSON_LITERAL(rule->keys[i], "\":");
    }
}

void tw__tef_rules_init(struct tw_tef_rules *rules, const struct tw_ctf_metadata *metadata, bool legacy)
{
    uint32_t count = tw_ctf_class_count(metadata);
    *rules = (struct tw_tef_rules){g_new(struct tw_tef_rule, count), count, 0};
    for (uint32_t i = 0; i < count; i++) {
        const struct tw_ctf_class *cls = tw_ctf_class_at(metadata, i);
        make_rule(&rules->by_class[i], cls, legacy);
        rules->max_fields = MAX(rules->max_fields, cls->payload_count);
    }
}

void tw__tef_rules_clear(struct tw_tef_rules *rules)
{
    for (struct tw_tef_rule *rule = rules->by_class; rule != NULL && rule < rules->by_class + rules->count;
         rule++) {
        for (uint32_t i = 0; i < rule->cls->payload_count; i++) {
            g_string_free(rule->keys[i], TRUE);
        }
        g_free(rule->keys);
        g_string_free(rule->name, TRUE);
    }
    g_free(rules->by_class);
}

static uint64_t nested_count(const struct tw_value *value)
{
    return value->type == TW_VALUE_ARRAY ? value->u : value->type == TW_VALUE_MAP ? 2 * value->u : 0;
}

void tw__tef_fields_read(struct tw_tef_fields *fields, const struct tw_tef_rules *rules,
                         const struct tw_ctf_event *event)
{
    struct tw_value_reader in = tw_values(event->values, event->values_size);
    fields->rule = &rules->by_class[event->cls->index];
    for (uint32_t i = 0; i < event->cls->payload_count; i++) {
        struct tw_tef_field *field = &fields->at[i];
        if (!tw_value_next(&in, &field->value)) {
            field->value = (struct tw_value){.type = TW_VALUE_NULL};
        }
        field->rest = in;
        struct tw_value nested;
        for (uint64_t left = nested_count(&field->value); left > 0 && tw_value_next(&in, &nested); left--) {
            left += nested_count(&nested);
        }
    }
}
