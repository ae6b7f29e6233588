#include "decode/zephyr/rules.h"

#include <string.h>

enum {
    ENTER,
    EXIT
};

/* The names of the fields, by role. An event is only what its name says if it has those without a '?'. */
typedef const char *const field_names[TW_ROLE_COUNT];

#define THREAD_ID [TW_ROLE_THREAD] = "thread_id"
static field_names no_fields = {0};
static field_names thread_fields = {THREAD_ID, [TW_ROLE_TEXT] = "?name"};
static field_names context_fields = {THREAD_ID, [TW_ROLE_TEXT] = "?thread_name"};
static field_names named_fields = {[TW_ROLE_TEXT] = "name"};
static field_names scope_fields = {THREAD_ID, [TW_ROLE_TEXT] = "scope_name"};
static field_names inference_fields = {THREAD_ID, [TW_ROLE_ID] = "?model_id"};
static field_names tvm_fields = {THREAD_ID, [TW_ROLE_ID] = "op_idx", [TW_ROLE_TEXT] = "tag"};
static field_names tflm_fields = {THREAD_ID,
                                  [TW_ROLE_ID] = "op_idx",
                                  [TW_ROLE_PART] = "?subgraph_idx",
                                  [TW_ROLE_TEXT] = "tag",
                                  [TW_ROLE_USED] = "?arena_used_bytes",
                                  [TW_ROLE_REST] = "?arena_tail_usage"};
static field_names function_fields = {THREAD_ID, [TW_ROLE_ID] = "callee", [TW_ROLE_TEXT] = "?thread_name"};
static field_names memory_fields = {[TW_ROLE_THREAD] = "?for_thread_id",
                                    [TW_ROLE_ID] = "memory_addr",
                                    [TW_ROLE_PART] = "memory_region",
                                    [TW_ROLE_USED] = "used",
                                    [TW_ROLE_REST] = "unused"};
static field_names load_fields = {[TW_ROLE_ID] = "cpu_load"};
static field_names temperature_fields = {[TW_ROLE_LIST] = "die_temp"};

static const struct meaning {
    const char *name;
    field_names *fields;
    enum tw_action action;
    int end;
} meanings[] = {
    {"thread_switched_in", &thread_fields, TW_DO_SWITCH_IN, ENTER},
    {"thread_switched_out", &thread_fields, TW_DO_SWITCH_OUT, EXIT},
    {"sched_switched_in", &context_fields, TW_DO_SWITCH_IN, ENTER},
    {"sched_switched_out", &context_fields, TW_DO_SWITCH_OUT, EXIT},
    {"thread_create", &thread_fields, TW_DO_THREAD_CREATE, ENTER},
    {"thread_abort", &thread_fields, TW_DO_THREAD_ABORT, ENTER},
    {"thread_sched_abort", &thread_fields, TW_DO_THREAD_ABORT, ENTER},
    {"user_mode_enter", &thread_fields, TW_DO_THREAD, ENTER},
    {"isr_enter", &no_fields, TW_DO_ISR_ENTER, ENTER},
    {"isr_exit", &no_fields, TW_DO_ISR_EXIT, EXIT},
    {"isr_exit_to_scheduler", &no_fields, TW_DO_ISR_EXIT, EXIT},
    {"idle", &no_fields, TW_DO_IDLE, ENTER},
    {"named_event", &named_fields, TW_DO_NAMED, ENTER},
    {"zpl_scope_enter", &scope_fields, TW_DO_SCOPE, ENTER},
    {"zpl_scope_exit", &scope_fields, TW_DO_SCOPE, EXIT},
    {"zpl_inference_enter", &inference_fields, TW_DO_INFERENCE, ENTER},
    {"zpl_inference_exit", &inference_fields, TW_DO_INFERENCE, EXIT},
    {"zpl_tflm_enter", &tflm_fields, TW_DO_TFLM, ENTER},
    {"zpl_tflm_exit", &tflm_fields, TW_DO_TFLM, EXIT},
    {"zpl_tvm_enter", &tvm_fields, TW_DO_TVM, ENTER},
    {"zpl_tvm_exit", &tvm_fields, TW_DO_TVM, EXIT},
    {"func_entry_with_context", &function_fields, TW_DO_FUNCTION, ENTER},
    {"func_exit_with_context", &function_fields, TW_DO_FUNCTION, EXIT},
    {"func_with_context_enter", &function_fields, TW_DO_FUNCTION, ENTER},
    {"func_with_context_exit", &function_fields, TW_DO_FUNCTION, EXIT},
    {"zpl_memory", &memory_fields, TW_DO_MEMORY, ENTER},
    {"zpl_cpu_load_event", &load_fields, TW_DO_CPU_LOAD, ENTER},
    {"zpl_die_temp_event", &temperature_fields, TW_DO_DIE_TEMP, ENTER},
};

/* An event is about the object of the first row whose prefix it has, and whose field. A delayable work item
 * begins with its plain one, so they share an address. The calls of a FIFO or LIFO surround those of its
 * queue. */
static const struct object {
    const char *prefix, *field;
    enum tw_kernel_class class;
} objects[] = {
    {"semaphore_", "id", TW_CLASS_SEMAPHORE},
    {"mutex_", "id", TW_CLASS_RECURSIVE_MUTEX},
    {"timer_", "id", TW_CLASS_TIMER},
    {"mem_slab_", "id", TW_CLASS_SLAB},
    {"msgq_", "id", TW_CLASS_MESSAGE_QUEUE},
    {"condvar_", "id", TW_CLASS_CONDITION},
    {"work_", "work_id", TW_CLASS_WORK},
    {"work_", "dwork_id", TW_CLASS_WORK},
    {"work_queue_", "queue_id", TW_CLASS_WORK_QUEUE},
    {"poll_signal_", "signal_id", TW_CLASS_SIGNAL},
    {"mbox_", "mbox_id", TW_CLASS_MAILBOX},
    {"event_", "event_id", TW_CLASS_EVENT},
    {"queue_", "id", TW_CLASS_FIFO},
    {"stack_", "id", TW_CLASS_STACK},
    {"pipe_", "id", TW_CLASS_PIPE},
};

static int field_at(const struct tw_ctf_class *cls, const char *name)
{
    int index = tw_ctf_field_index(cls, name);
    return index < TW_MAX_ROLE_FIELDS ? index : -1;
}

bool tw_rule_give_role(struct tw_rule *rule, enum tw_role role, const char *name)
{
    int index = field_at(rule->cls, name);
    if (index >= 0) {
        rule->roles[index] = (uint8_t)role;
        rule->present |= 1u << role;
        rule->read_count = (uint8_t)MAX(rule->read_count, index + 1);
        rule->part = role == TW_ROLE_PART ? &rule->cls->fields[index] : rule->part;
    }
    return index >= 0;
}

/* Changes nothing if a field is missing. */
static bool give_roles(struct tw_rule *rule, enum tw_action action, field_names names)
{
    struct tw_rule given = *rule;
    for (enum tw_role role = 0; role < TW_ROLE_COUNT; role++) {
        bool optional = names[role] != NULL && names[role][0] == '?';
        if (names[role] != NULL && !tw_rule_give_role(&given, role, names[role] + optional) && !optional) {
            return false;
        }
    }
    given.action = action;
    *rule = given;
    return true;
}

static void find_meaning(struct tw_rule *rule)
{
    for (const struct meaning *row = meanings; row < meanings + G_N_ELEMENTS(meanings); row++) {
        if (g_str_equal(row->name, rule->cls->name) && give_roles(rule, row->action, *row->fields)) {
            rule->is_exit = row->end == EXIT;
        }
    }
}

static void find_object(struct tw_rule *rule)
{
    for (const struct object *row = objects; row < objects + G_N_ELEMENTS(objects); row++) {
        if (g_str_has_prefix(rule->cls->name, row->prefix) &&
            tw_rule_give_role(rule, TW_ROLE_ID, row->field)) {
            rule->object_class = row->class;
            rule->object_group = row->class + 1;
            return;
        }
    }
}

static bool is_plain(const struct tw_rule *rule)
{
    return rule->action == TW_DO_INSTANT;
}

/* X_enter and X_exit are the ends of a call if the metadata has both. */
static void pair_calls(struct tw_rule *rules, uint32_t count)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < count; i++) {
        g_hash_table_insert(by_name, (void *)rules[i].cls->name, &rules[i]);
    }
    for (struct tw_rule *enter = rules; enter < rules + count; enter++) {
        const char *name = enter->cls->name;
        if (!is_plain(enter) || !g_str_has_suffix(name, "_enter")) {
            continue;
        }
        g_autofree char *exit_name =
            g_strdup_printf("%.*s_exit", (int)(strlen(name) - strlen("_enter")), name);
        struct tw_rule *leave = g_hash_table_lookup(by_name, exit_name);
        if (leave != NULL && is_plain(leave)) {
            enter->action = TW_DO_CALL_ENTER;
            leave->action = TW_DO_CALL_EXIT;
            leave->is_exit = true;
            enter->enter = leave->enter = enter;
            enter->same_object = enter->object_group != 0 && enter->object_group == leave->object_group;
        }
    }
}

void tw_rules_init(struct tw_rules *rules, const struct tw_ctf_metadata *metadata)
{
    uint32_t count = tw_ctf_class_count(metadata);
    struct tw_rule *all = g_new0(struct tw_rule, MAX(count, 1));
    uint32_t found = 0; /* bit (1 << action) */
    bool has_flat_list = false;
    for (uint32_t i = 0; i < count; i++) {
        all[i].cls = tw_ctf_class_at(metadata, i);
        find_meaning(&all[i]);
        found |= 1u << all[i].action;
    }

    /* Another producer may well have an "idle" or an "isr_enter", and mean something else by it. */
    const uint32_t zones = 1u << TW_DO_SCOPE | 1u << TW_DO_INFERENCE | 1u << TW_DO_TFLM | 1u << TW_DO_TVM;
    bool is_zephyr = found & (zones | 1u << TW_DO_SWITCH_IN | 1u << TW_DO_FUNCTION | 1u << TW_DO_MEMORY |
                              1u << TW_DO_CPU_LOAD | 1u << TW_DO_DIE_TEMP);
    for (struct tw_rule *rule = all; rule < all + count; rule++) {
        if (!is_zephyr) {
            *rule = (struct tw_rule){.cls = rule->cls, .action = TW_DO_FOREIGN};
            continue;
        }
        if (!tw_rule_give_role(rule, TW_ROLE_CPU, "cpu_id") && tw_rule_has(rule, TW_ROLE_THREAD)) {
            tw_rule_give_role(rule, TW_ROLE_CPU, "cpu");
        }
        if (rule->action == TW_DO_INSTANT) {
            find_object(rule);
        }
    }
    pair_calls(all, count);
    for (struct tw_rule *rule = all; rule < all + count; rule++) {
        /* In thread_join_blocking the thread is the one waited for, and it is the caller that blocks. */
        const char *name = rule->cls->name;
        if (rule->action == TW_DO_INSTANT && g_str_has_prefix(name, "thread_") &&
            !g_str_has_suffix(name, "_blocking")) {
            give_roles(rule, TW_DO_THREAD, thread_fields);
        }
        found |= 1u << rule->action;
        if (is_zephyr) {
            tw_kernel_find_rule(rule);
        }
        tw_fields_find_places(rule);
        has_flat_list |= tw_rule_has(rule, TW_ROLE_LIST) && rule->cls->fields[0].flat_type != TW_VALUE_NULL;
    }
    *rules = (struct tw_rules){
        .by_class = all,
        .has_switches = found & 1u << TW_DO_SWITCH_IN,
        .has_tvm = found & 1u << TW_DO_TVM,
        .has_flat_list = has_flat_list,
        .functions_apart = found & (zones | 1u << TW_DO_CALL_ENTER),
    };
}

void tw_rules_clear(struct tw_rules *rules)
{
    g_free(rules->by_class);
}
