/* What becomes of each class of CTF event. It is decided once, so that no name is compared for an event. */
#pragma once

#include "decode/ctf/metadata.h"
#include "model/value.h"

enum tw_tef_role {
    TW_TEF_DROPPED,
    TW_TEF_PLAIN,   /* its name is the rule's */
    TW_TEF_INSTANT, /* legacy: a B, and an E a microsecond later */
    TW_TEF_MEMORY,
    TW_TEF_SCOPE,
    TW_TEF_INFERENCE,
    TW_TEF_TFLM_LAYER,
    TW_TEF_TVM_LAYER,
    TW_TEF_FUNCTION,
    TW_TEF_FUNCTION_SWITCH,
};

/* The fields that mean something here. */
enum tw_tef_slot {
    TW_SLOT_THREAD,
    TW_SLOT_CPU,
    TW_SLOT_TEXT, /* the name or tag that the role uses */
    TW_SLOT_MODEL,
    TW_SLOT_SUBGRAPH,
    TW_SLOT_OPERATOR,
    TW_SLOT_CALLEE,
    TW_SLOT_TIME,
    TW_SLOT_REGION,
    TW_SLOT_ADDRESS,
    TW_SLOT_USED,
    TW_SLOT_UNUSED,
    TW_SLOT_COUNT,
};

struct tw_tef_rule {
    const struct tw_ctf_class *cls;
    enum tw_tef_role role;
    char phase;
    bool names_thread, switches_thread;
    int slots[TW_SLOT_COUNT]; /* positions in the payload; -1 if it has no such field */
    GString *name;            /* escaped: the event's name, or its start */
    GString **keys;           /* the text before each of the payload's values */
};

/* One event, with its payload read. */
struct tw_tef_fields {
    const struct tw_tef_rule *rule;
    struct tw_tef_field {
        struct tw_value value;
        struct tw_value_reader rest; /* after the value, at what is nested in it */
    } * at;
};

struct tw_tef_rules {
    struct tw_tef_rule *by_class;
    uint32_t count;
    uint32_t max_fields;
};

void tw__tef_rules_init(struct tw_tef_rules *rules, const struct tw_ctf_metadata *metadata, bool legacy);
void tw__tef_rules_clear(struct tw_tef_rules *rules);

/* `fields->at` has room for the rules' `max_fields`. */
void tw__tef_fields_read(struct tw_tef_fields *fields, const struct tw_tef_rules *rules,
                         const struct tw_ctf_event *event);

static inline bool tw__tef_has(const struct tw_tef_fields *fields, enum tw_tef_slot slot)
{
    return fields->rule->slots[slot] >= 0;
}

/* 0 if the field is absent or no integer. */
static inline uint64_t tw__tef_number(const struct tw_tef_fields *fields, enum tw_tef_slot slot)
{
    if (!tw__tef_has(fields, slot)) {
        return 0;
    }
    const struct tw_value *value = &fields->at[fields->rule->slots[slot]].value;
    return value->type >= TW_VALUE_INT && value->type <= TW_VALUE_POINTER ? value->u : 0;
}

/* Empty if the field is absent or no string. */
static inline struct tw_value tw__tef_text(const struct tw_tef_fields *fields)
{
    int position = fields->rule->slots[TW_SLOT_TEXT];
    if (position >= 0 && fields->at[position].value.type == TW_VALUE_STRING) {
        return fields->at[position].value;
    }
    return (struct tw_value){.type = TW_VALUE_STRING, .data = ""};
}

/* The UART backend of the instrumentation has its time in the payload. */
static inline uint64_t tw__tef_time(const struct tw_tef_fields *fields, const struct tw_ctf_event *event)
{
    return tw__tef_has(fields, TW_SLOT_TIME) ? tw__tef_number(fields, TW_SLOT_TIME) : event->time;
}
