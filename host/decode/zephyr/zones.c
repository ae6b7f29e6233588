/* Events whose names come from their fields: scopes, inferences, layers, functions and named events. The
 * names are those of Zephelin's TEF, so that a trace reads the same whichever way it came. */
#include <inttypes.h>

#include "decode/zephyr/run.h"

#define MAX_TEXT_SIZE 1024 /* of a name from the trace; the arguments keep all of it */

/* A model that the target has run. */
struct tw_model_run {
    struct tw_key key; /* its model_id, or for TVM its number */
    int number;
    uint32_t index; /* from 1 */
};

/* A name, and its sites. */
struct label {
    struct tw_key key; /* the group is the action, and above it the model's index */
    const struct tw_model_run *model;
    const struct tw_rule *rules[2]; /* by is_exit */
    tw_id sites[2];
    const struct tw_model_run *implies; /* the model that a TVM tag belongs to */
};

#define ACTION_BITS 8

void tw_zones_init(struct tw_firmware *firmware)
{
    tw_known_init(&firmware->labels, NULL);
    tw_known_init(&firmware->models, NULL);
}

static char *spell(const struct tw_firmware *firmware, const struct label *label)
{
    const struct tw_key *key = &label->key;
    bool numbered = label->model != NULL && label->model->number != TW_NO_MODEL_NUMBER;
    g_autofree char *model = numbered ? g_strdup_printf("MODEL%d", label->model->number) : g_strdup("MODEL");
    g_autofree char *part = NULL;
    switch (key->group & ((1u << ACTION_BITS) - 1)) {
    case TW_DO_SCOPE:
        return g_strconcat("SCOPE::", key->text, NULL);
    case TW_DO_INFERENCE:
        return g_strconcat("INFERENCE::", model, NULL);
    case TW_DO_TFLM:
        return g_strdup_printf("%s::%s_%" PRIu64 "_%" PRIu32, model, key->text, key->number >> 32,
                               (uint32_t)key->number);
    case TW_DO_TVM:
        part = tw_build_tvm_name(firmware->build, key->text, false);
        return g_strconcat(model, "::", part, NULL);
    case TW_DO_FUNCTION:
        part = tw_build_function(firmware->build, key->number);
        return g_strdup_printf("instr::%.*s", 16 * MAX_TEXT_SIZE, part);
    default:
        return g_strdup(key->size > 0 ? key->text : "named_event");
    }
}

static void define_site(struct tw_mapped_run *run, struct label *label, const struct tw_rule *rule, tw_id id)
{
    g_autofree char *name = spell(run->firmware, label);
    label->rules[rule->is_exit] = rule;
    label->sites[rule->is_exit] = tw_batch_site(&run->batch, id, name, rule->cls);
}

static inline __attribute__((always_inline)) struct label *label_of(struct tw_mapped_run *run,
                                                                    const struct tw_fields *fields,
                                                                    const struct tw_model_run *model,
                                                                    uint64_t number, bool has_text)
{
    const struct tw_rule *rule = fields->rule;
    struct tw_key key = {number, (model != NULL ? model->index << ACTION_BITS : 0) | rule->action,
                         has_text ? (uint32_t)MIN(tw_field_text_size(fields), MAX_TEXT_SIZE) : 0,
                         tw_field_text(fields)};
    struct label *label = tw_known_find(&run->firmware->labels, key);
    if (label == NULL) {
        label = tw_known_add(&run->firmware->labels, key, sizeof *label);
        label->model = model;
    }
    if (label->rules[rule->is_exit] != rule) {
        define_site(run, label, rule, 0);
    }
    return label;
}

static inline __attribute__((always_inline)) void put_zone(struct tw_mapped_run *run, struct tw_lane *lane,
                                                           const struct label *label, bool may_recur,
                                                           const struct tw_fields *fields)
{
    struct tw_zone_key key = {label, 0};
    if (fields->rule->is_exit) {
        tw_lane_end(&run->batch, lane, key, label->sites[true], fields);
    } else {
        tw_lane_begin(&run->batch, lane, key, may_recur, label->sites[false], fields->event);
    }
}

void tw_map_named(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    tw_id site = label_of(run, fields, NULL, 0, true)->sites[false];
    tw_lane_put(&run->batch, tw_calls_lane(run, fields), TW_EVENT_INSTANT, site, fields->event);
}

void tw_map_scope(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    struct tw_lane *lane = tw_thread_lane(run, tw_thread_of(run, fields), TW_LANE_OWN);
    put_zone(run, lane, label_of(run, fields, NULL, 0, true), true, fields);
}

void tw_map_function(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    enum tw_thread_lane which = run->firmware->rules.functions_apart ? TW_LANE_FUNCTIONS : TW_LANE_OWN;
    struct tw_lane *lane = tw_thread_lane(run, tw_thread_named_by(run, fields), which);
    put_zone(run, lane, label_of(run, fields, NULL, tw_field(fields, TW_ROLE_ID), false), true, fields);
}

/* ---- Models ---- */

/* A second model has run, so the first is not just "MODEL" any more. Its earlier spans are renamed too,
 * unless layers that may be another model's have the same sites. */
static void number_first_model(struct tw_mapped_run *run)
{
    struct tw_firmware *firmware = run->firmware;
    struct tw_model_run *first = g_steal_pointer(&firmware->unnumbered);
    /* Unless a number was reserved for it, it has the one after those of the TVM models before it. */
    first->number = tw_build_tflm_file_count(firmware->build) > 0 ? 0 : (int)first->index - 1;
    struct label *label;
    TW_EACH_KNOWN(label, &firmware->labels)
    {
        for (size_t end = 0; end < 2 && label->model == first; end++) {
            if (label->rules[end] != NULL) {
                define_site(run, label, label->rules[end],
                            firmware->has_stray_layers ? 0 : label->sites[end]);
            }
        }
    }
}

static struct tw_model_run *add_model(struct tw_mapped_run *run, struct tw_key key, int number)
{
    struct tw_known *models = &run->firmware->models;
    struct tw_model_run *model = tw_known_add(models, key, sizeof *model);
    model->number = number;
    model->index = ++run->firmware->model_count;
    return model;
}

static const struct tw_model_run *tflm_model(struct tw_mapped_run *run, uint64_t id)
{
    struct tw_firmware *firmware = run->firmware;
    struct tw_key key = {.number = id, .group = TW_DO_TFLM};
    struct tw_model_run *model = tw_known_find(&firmware->models, key);
    if (model == NULL && firmware->model_count < TW_MAX_MODELS) {
        model = add_model(run, key, tw_numbering_tflm(firmware->numbering, id));
        if (firmware->unnumbered != NULL) {
            number_first_model(run);
        } else if (model->number == TW_NO_MODEL_NUMBER) {
            firmware->unnumbered = model;
        }
    }
    return model;
}

static const struct tw_model_run *tvm_model(struct tw_mapped_run *run, const struct tw_fields *layer)
{
    struct tw_firmware *firmware = run->firmware;
    struct tw_key key = {0, TW_DO_COUNT, (uint32_t)MIN(tw_field_text_size(layer), MAX_TEXT_SIZE),
                         tw_field_text(layer)};
    struct label *tag = tw_known_find(&firmware->labels, key);
    if (tag == NULL) {
        tag = tw_known_add(&firmware->labels, key, sizeof *tag);
        int number = tw_numbering_tvm(firmware->numbering, key.text, key.size);
        key = (struct tw_key){.number = (uint64_t)number, .group = TW_DO_TVM};
        tag->implies = tw_known_find(&firmware->models, key);
        if (tag->implies == NULL) {
            tag->implies = add_model(run, key, number);
            tw_samples_save_models(run);
        }
    }
    return tag->implies;
}

void tw_map_inference(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    struct tw_thread *thread = tw_thread_of(run, fields);
    struct tw_lane *lane = tw_thread_lane(run, thread, TW_LANE_OWN);
    uint64_t id = tw_field(fields, TW_ROLE_ID);
    const struct tw_model_run *model = NULL;
    if (id != 0) {
        model = tflm_model(run, id);
    } else if (run->first_layer != NULL && run->first_layer->rule->action == TW_DO_TVM) {
        model = tvm_model(run, run->first_layer);
    }
    const struct label *label = label_of(run, fields, model, 0, false);

    /* An exit need not tell its model, so inferences are matched by what both ends do tell. */
    struct tw_zone_key key = {thread, id};
    if (fields->rule->is_exit) {
        tw_lane_end(&run->batch, lane, key, label->sites[true], fields);
        thread->model = id != 0 ? model : thread->model;
        thread->inferring_until = fields->event->time;
    } else {
        tw_lane_begin(&run->batch, lane, key, false, label->sites[false], fields->event);
        thread->model = model;
        thread->inferring_until = UINT64_MAX;
    }
}

void tw_map_layer(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    struct tw_thread *thread = tw_thread_of(run, fields);
    const struct tw_rule *rule = fields->rule;
    uint64_t time = fields->event->time;
    bool is_delayed = time < thread->lanes[TW_LANE_OWN].time;
    const struct tw_model_run *model = thread->model;
    if (model == NULL || model->key.group != rule->action || time > thread->inferring_until) {
        model = rule->action == TW_DO_TVM ? tvm_model(run, fields) : NULL;
        run->firmware->has_stray_layers |= model == NULL;
    }
    uint64_t place = tw_field(fields, TW_ROLE_PART) << 32 | (uint32_t)tw_field(fields, TW_ROLE_ID);
    const struct label *label = label_of(run, fields, model, place, true);

    /* On the thread's own track a delayed layer would go back in time, and cut the zones that are open. */
    if (rule->is_exit && thread->lanes[TW_LANE_DELAYED].depth > 0) {
        is_delayed |= tw_lane_find(&thread->lanes[TW_LANE_DELAYED], (struct tw_zone_key){label, 0}) > 0;
    }
    put_zone(run, tw_thread_lane(run, thread, is_delayed ? TW_LANE_DELAYED : TW_LANE_OWN), label, false,
             fields);

    /* Among several models, there is no telling whose arena a stray layer reports. */
    if (tw_rule_has(rule, TW_ROLE_USED) && (model != NULL || run->firmware->model_count < 2)) {
        uint32_t number = model != NULL && model->number > 0 ? (uint32_t)model->number : 0;
        tw_gauges_arena(run->gauges, time, number, tw_field(fields, TW_ROLE_USED),
                        tw_field(fields, TW_ROLE_REST));
    }
}
