/* Finds the fields that a rule reads among an event's values. */
#include "decode/zephyr/rules.h"

static bool suits(enum tw_role role, enum tw_value_type type)
{
    return role == TW_ROLE_TEXT ? type == TW_VALUE_STRING
                                : role < TW_ROLE_TEXT && type >= TW_VALUE_INT && type <= TW_VALUE_POINTER;
}

void tw_fields_find_places(struct tw_rule *rule)
{
    rule->places[TW_ROLE_CPU] = TW_CTF_CPU_NUMBER;
    for (unsigned i = 0; i < rule->read_count; i++) {
        enum tw_value_type type = rule->cls->fields[i].flat_type;
        if (type == TW_VALUE_NULL || suits(rule->roles[i], type)) {
            rule->places[rule->roles[i]] = (uint8_t)(TW_CTF_FIELD_NUMBERS + i);
        }
    }
    struct tw_raw_read *integer = rule->integers;
    for (enum tw_role role = TW_ROLE_NONE + 1; role <= TW_ROLE_TEXT; role++) {
        unsigned place = rule->places[role];
        if (place >= TW_CTF_FIELD_NUMBERS) {
            *(role == TW_ROLE_TEXT ? &rule->text : integer++) =
                (struct tw_raw_read){rule->cls->fields[place - TW_CTF_FIELD_NUMBERS].spot, place};
        }
    }
}

void tw__fields_parse(struct tw_fields *fields)
{
    const struct tw_ctf_event *event = fields->event;
    fields->numbers = fields->parsed;
    fields->parsed[0] = 0;
    fields->parsed[TW_CTF_CPU_NUMBER] = event->cpu == TW_CTF_NO_CPU ? 0 : (uint64_t)event->cpu;

    struct tw_value_reader in = tw_values(event->values, event->values_size);
    for (unsigned i = 0; i < fields->rule->read_count; i++) {
        enum tw_role role = fields->rule->roles[i];
        const uint8_t *start = in.at;
        uint64_t *number = &fields->parsed[TW_CTF_FIELD_NUMBERS + i];
        struct tw_value value;
        if (!tw_value_next(&in, &value)) {
            value.type = TW_VALUE_NULL;
        }
        *number = 0;
        if (role == TW_ROLE_LIST) {
            fields->list = value.type == TW_VALUE_ARRAY ? in.at : start;
            fields->list_count = value.type == TW_VALUE_ARRAY ? value.u : 1;
        } else if (suits(role, value.type)) {
            *number = role != TW_ROLE_TEXT
                          ? value.u
                          : (uint64_t)((const uint8_t *)value.data - event->values) << 32 | value.size;
        }
        for (uint64_t left = 0;; left--) {
            left += value.type == TW_VALUE_ARRAY ? value.u : value.type == TW_VALUE_MAP ? 2 * value.u : 0;
            if (left == 0 || !tw_value_next(&in, &value)) {
                break;
            }
        }
    }
}
