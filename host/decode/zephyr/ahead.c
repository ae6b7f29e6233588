#include "decode/zephyr/ahead.h"

/* A live view waits while events are looked for, so the search ends soon. */
#define MAX_EVENTS 2048
#define MAX_NS 1000000000
#define ENOUGH_OPENING_NS 100000000 /* once there has been a switch */

#define MAX_PRESET_CPUS 64

static bool is_beyond(const struct tw_ctf_event *events, size_t index, uint64_t ns)
{
    return index >= MAX_EVENTS ||
           (events[index].time > events[0].time && events[index].time - events[0].time > ns);
}

static bool is_switch(const struct tw_rule *rule)
{
    return rule->action == TW_DO_SWITCH_IN || rule->action == TW_DO_SWITCH_OUT;
}

static bool shows_several_cpus(struct tw_overlap *overlap, const struct tw_fields *fields)
{
    enum tw_action action =
        fields->rule->action != TW_DO_KERNEL ? fields->rule->action : fields->rule->shown_as;
    bool names_thread = is_switch(fields->rule) || action == TW_DO_THREAD || action == TW_DO_THREAD_CREATE;
    return names_thread && !tw_fields_have_cpu(fields) &&
           (tw_overlap_named(overlap, fields) ||
            (is_switch(fields->rule) && tw_overlap_switched(overlap, fields)));
}

/* A thread that is created on the way was not running at the start. */
static bool is_created(const struct tw_rules *rules, const struct tw_ctf_event *events, size_t count,
                       uint64_t thread)
{
    struct tw_fields fields;
    for (size_t i = 0; i < count; i++) {
        tw_fields_read(&fields, rules, &events[i]);
        if (fields.rule->action == TW_DO_THREAD_CREATE && tw_field(&fields, TW_ROLE_THREAD) == thread) {
            return true;
        }
    }
    return false;
}

bool tw_ahead_open(struct tw_mapped_run *run, const struct tw_ctf_event *events, size_t count, bool is_all)
{
    const struct tw_rules *rules = &run->firmware->rules;
    if (!rules->has_switches || run->cpus_unnumbered) {
        return true;
    }
    struct tw_overlap overlap = run->overlap;
    struct tw_fields fields;
    uint64_t switched = 0; /* a bit for each CPU */
    size_t first_outs[MAX_PRESET_CPUS];
    size_t out_count = 0;
    size_t i = 0;
    for (; i < count && !is_beyond(events, i, switched != 0 ? ENOUGH_OPENING_NS : MAX_NS); i++) {
        tw_fields_read(&fields, rules, &events[i]);
        if (shows_several_cpus(&overlap, &fields)) {
            tw_cpus_unnumbered(run, &events[i]);
            return true;
        }
        uint64_t cpu = tw_field(&fields, TW_ROLE_CPU);
        if (is_switch(fields.rule) && cpu < MAX_PRESET_CPUS && !(switched >> cpu & 1)) {
            switched |= 1ull << cpu;
            if (fields.rule->is_exit) {
                first_outs[out_count++] = i;
            }
        }
    }
    if (i == count && !is_all) {
        return false;
    }
    for (size_t out = 0; out < out_count; out++) {
        tw_fields_read(&fields, rules, &events[first_outs[out]]);
        if (!is_created(rules, events, first_outs[out], tw_field(&fields, TW_ROLE_THREAD))) {
            tw_cpus_preset(run, &fields, events[0].time);
        }
    }
    return true;
}

bool tw_ahead_first_layer(const struct tw_rules *rules, const struct tw_ctf_event *events, size_t count,
                          bool is_all, struct tw_fields *layer)
{
    tw_fields_read(layer, rules, &events[0]);
    uint64_t thread = tw_field(layer, TW_ROLE_THREAD);
    size_t i = 1;
    for (; i < count && !is_beyond(events, i, MAX_NS); i++) {
        const struct tw_rule *rule = &rules->by_class[events[i].cls->index];
        bool is_layer = rule->action == TW_DO_TFLM || rule->action == TW_DO_TVM;
        if (!is_layer && (rule->action != TW_DO_INFERENCE || rule->is_exit)) {
            continue;
        }
        tw_fields_read(layer, rules, &events[i]);
        if (tw_field(layer, TW_ROLE_THREAD) == thread) {
            layer->rule = is_layer ? layer->rule : NULL;
            return true;
        }
    }
    layer->rule = NULL;
    return i < count || is_all;
}
