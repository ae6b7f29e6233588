/* What each class of CTF event means. Names are looked at here, once; an event then costs an index. */
#pragma once

#include <tracewire/kernel_events.h>

#include "decode/ctf/metadata.h"
#include "decode/ctf/raw.h"
#include "model/value.h"

enum tw_action {
    TW_DO_INSTANT, /* on whatever runs */
    TW_DO_FOREIGN, /* the same in a trace that is not Zephyr's, where nothing tells what runs */
    TW_DO_NAMED,
    TW_DO_IDLE,
    TW_DO_SWITCH_IN,
    TW_DO_SWITCH_OUT,
    TW_DO_THREAD, /* an instant on the thread that it is about */
    TW_DO_THREAD_CREATE,
    TW_DO_THREAD_ABORT,
    TW_DO_ISR_ENTER,
    TW_DO_ISR_EXIT,
    TW_DO_CALL_ENTER,
    TW_DO_CALL_EXIT,
    TW_DO_KERNEL, /* goes to the kernel model, and is also shown as another of these */
    TW_DO_SCOPE,
    TW_DO_INFERENCE,
    TW_DO_TFLM,
    TW_DO_TVM,
    TW_DO_FUNCTION,
    TW_DO_MEMORY,
    TW_DO_CPU_LOAD,
    TW_DO_DIE_TEMP,
    TW_DO_COUNT
};

/* The fields that actions read. TEXT is a string, LIST an array, and the rest are integers. */
enum tw_role {
    TW_ROLE_NONE,
    TW_ROLE_CPU,
    TW_ROLE_THREAD,
    TW_ROLE_ID,   /* the object, model, function, operator or region; the load */
    TW_ROLE_PART, /* the subgraph; the kind of region */
    TW_ROLE_USED,
    TW_ROLE_REST, /* unused bytes; the arena's tail */
    TW_ROLE_TEXT,
    TW_ROLE_LIST,
    TW_ROLE_COUNT
};

#define TW_MAX_ROLE_FIELDS 16 /* a later field has no role */

struct tw_rule {
    const struct tw_ctf_class *cls;
    enum tw_action action;
    bool is_exit;
    bool same_object;   /* a call's exit names the object that its entry did */
    uint8_t read_count; /* fields up to the last that has a role */
    uint8_t roles[TW_MAX_ROLE_FIELDS];
    uint8_t places[TW_ROLE_COUNT]; /* in an event's `numbers` */
    struct tw_raw_read {
        struct tw_ctf_spot spot;
        uint64_t place;
    } integers[TW_ROLE_TEXT], text; /* what to take from a raw event; a place of 0 stands for no more */
    uint32_t present;               /* bit (1 << role) for each role that a field has */
    const struct tw_rule *enter;    /* of a call, at either end */
    uint32_t object_group; /* one more than the class of the object that it names; 0 if it names none */
    enum tw_kernel_class object_class;
    uint32_t kernel_code;
    enum tw_action shown_as;
    const struct tw_ctf_field *part; /* the field with TW_ROLE_PART */
    tw_id instant_site, zone_site;   /* 0 until they are needed */
};

struct tw_rules {
    struct tw_rule *by_class;
    bool has_switches, has_tvm;
    bool has_flat_list;   /* a TW_ROLE_LIST is one number, which is read from the values all the same */
    bool functions_apart; /* there are other zones, which instrumented functions need not nest with */
};

void tw_rules_init(struct tw_rules *rules, const struct tw_ctf_metadata *metadata);
void tw_rules_clear(struct tw_rules *rules);

/* False if its class has no such field. */
bool tw_rule_give_role(struct tw_rule *rule, enum tw_role role, const char *name);

/* Make it TW_DO_KERNEL if it means something to the kernel model. */
void tw_kernel_find_rule(struct tw_rule *rule);

static inline bool tw_rule_has(const struct tw_rule *rule, enum tw_role role)
{
    return rule->present >> role & 1;
}

/* An event, with the fields that its rule reads. Those that it lacks are 0 or empty. Do not copy one. */
struct tw_fields {
    const struct tw_ctf_event *event;
    struct tw_rule *rule;
    const uint64_t *numbers; /* the event's, or else those below */
    uint64_t parsed[TW_CTF_FIELD_NUMBERS + TW_MAX_ROLE_FIELDS];
    const uint8_t *list; /* the elements, if the rule has TW_ROLE_LIST */
    uint64_t list_count;
};

/* Fill in the rule's places, once its fields have their roles. */
void tw_fields_find_places(struct tw_rule *rule);

void tw__fields_parse(struct tw_fields *fields);

static inline __attribute__((always_inline)) void
tw_fields_read(struct tw_fields *fields, const struct tw_rules *rules, const struct tw_ctf_event *event)
{
    fields->event = event;
    fields->rule = &rules->by_class[event->cls->index];
    fields->numbers = event->numbers;
    if (event->is_raw) {
        const struct tw_rule *rule = fields->rule;
        fields->numbers = fields->parsed;
        fields->parsed[0] = fields->parsed[TW_CTF_CPU_NUMBER] = 0;
        for (const struct tw_raw_read *read = rule->integers; read->place != 0; read++) {
            fields->parsed[read->place] = tw_ctf_raw_integer(event, &read->spot);
        }
        if (rule->text.place != 0) {
            fields->parsed[rule->text.place] = tw_ctf_raw_text(event, &rule->text.spot);
        }
    } else if (G_UNLIKELY(event->numbers == NULL || tw_rule_has(fields->rule, TW_ROLE_LIST))) {
        tw__fields_parse(fields);
    }
}

static inline uint64_t tw_field(const struct tw_fields *fields, enum tw_role role)
{
    return fields->numbers[fields->rule->places[role]];
}

/* It is not terminated. */
static inline const char *tw_field_text(const struct tw_fields *fields)
{
    return (const char *)fields->event->values + (tw_field(fields, TW_ROLE_TEXT) >> 32);
}

static inline size_t tw_field_text_size(const struct tw_fields *fields)
{
    return (uint32_t)tw_field(fields, TW_ROLE_TEXT);
}

static inline bool tw_fields_have_cpu(const struct tw_fields *fields)
{
    return tw_rule_has(fields->rule, TW_ROLE_CPU) || fields->event->cpu != TW_CTF_NO_CPU;
}
