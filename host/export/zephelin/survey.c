#include "export/zephelin/survey.h"

#include <string.h>

#include "export/zephelin/rules.h"
#include "symbols/numbering.h"

struct pass {
    struct tw_tef_survey *survey;
    struct tw_tef_rules rules;
    struct tw_tef_fields fields;
    GHashTable *model_ids;
};

static void note_fields(struct pass *pass, const struct tw_ctf_event *event)
{
    const struct tw_tef_fields *fields = &pass->fields;
    tw__tef_fields_read(&pass->fields, &pass->rules, event);
    struct tw_value name = tw__tef_text(fields);
    if (fields->rule->names_thread && name.size == strlen("main") &&
        memcmp(name.data, "main", name.size) == 0) {
        pass->survey->main_thread = tw__tef_number(fields, TW_SLOT_THREAD);
    }
    uint64_t id = tw__tef_number(fields, TW_SLOT_MODEL);
    if (id != 0 && g_hash_table_size(pass->model_ids) < TW_MAX_MODELS &&
        !g_hash_table_contains(pass->model_ids, &id)) {
        g_hash_table_add(pass->model_ids, g_memdup2(&id, sizeof id));
    }
}

static void on_events(void *context, const struct tw_ctf_event *events, size_t count)
{
    struct pass *pass = context;
    struct tw_tef_survey *survey = pass->survey;
    survey->events += count;
    for (const struct tw_ctf_event *event = events; event < events + count; event++) {
        const struct tw_tef_rule *rule = &pass->rules.by_class[event->cls->index];
        uint64_t time = event->time;
        if (rule->role == TW_TEF_INFERENCE || rule->slots[TW_SLOT_TIME] >= 0 ||
            (rule->names_thread && survey->main_thread == 0)) {
            note_fields(pass, event);
            time = tw__tef_time(&pass->fields, event);
        }
        if (!survey->restarts && (rule->role != TW_TEF_DROPPED || time != 0)) {
            survey->first_ns = MIN(survey->first_ns, time);
        }
        survey->has_functions |= rule->role == TW_TEF_FUNCTION;
        survey->has_others |= rule->role != TW_TEF_FUNCTION && rule->role != TW_TEF_FUNCTION_SWITCH &&
                              rule->role != TW_TEF_DROPPED;
    }
}

static void on_start(void *context, uint64_t offset)
{
    (void)offset;
    struct tw_tef_survey *survey = ((struct pass *)context)->survey;
    survey->restarts |= survey->events > 0;
}

static void on_gap(void *context, const struct tw_gap *gap)
{
    (void)context, (void)gap;
}

static void on_notice(void *context, const struct tw_notice *notice)
{
    (void)context, (void)notice;
}

bool tw__tef_survey(struct tw_ctf_reader *reader, struct tw_tef_survey *survey, struct tw_error *err)
{
    const struct tw_ctf_metadata *metadata = tw_ctf_reader_metadata(reader);
    g_autoptr(GHashTable) model_ids = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    struct pass pass = {.survey = survey, .model_ids = model_ids};
    tw__tef_rules_init(&pass.rules, metadata, !tw_ctf_has_packets(metadata));
    pass.fields.at = g_new(struct tw_tef_field, pass.rules.max_fields);

    *survey = (struct tw_tef_survey){.first_ns = UINT64_MAX};
    const struct tw_ctf_visitor visitor = {
        .context = &pass, .events = on_events, .start = on_start, .gap = on_gap, .notice = on_notice};
    bool ok = tw_ctf_reader_run(reader, &visitor, err);
    survey->tflm_models = g_hash_table_size(model_ids);
    g_free(pass.fields.at);
    tw__tef_rules_clear(&pass.rules);
    return ok;
}
