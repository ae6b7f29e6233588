#include "export/rule_flows.h"

#include "analysis/flows/flows.h"
#include "analysis/flows/rules.h"
#include "base/sorter.h"

struct tw_rule_flows {
    struct tw_export *export;
    GArray *rules;
    struct tw_sorter *sorter; /* by track and time: the phase, then the name and the id, each terminated */
    struct tw_sorted next;
    bool has_next;
};

bool tw_rule_flows_include(const struct tw_rule_flows *flows, const char *name)
{
    for (guint i = 0; flows->rules != NULL && i < flows->rules->len; i++) {
        if (strcmp(g_array_index(flows->rules, struct tw_flow_rule, i).name, name) == 0) {
            return true;
        }
    }
    return false;
}

static bool on_flow(void *context, const struct tw_flow *flow)
{
    struct tw_rule_flows *self = context;
    const struct tw_query *query = &self->export->setup.query;
    uint32_t count = tw_rule_flows_include(self, flow->name) ? flow->mark_count : 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct tw_flow_mark *mark = &flow->marks[i];
        struct tw_sort_key key = {mark->track, MAX(mark->start_ns, query->start_ns), 0};
        uint32_t size = (uint32_t)(strlen(flow->name) + strlen(flow->id) + 3);
        char *record = (char *)tw_sorter_add(self->sorter, key, size);
        record[0] = (char)(i == 0 ? TW_FLOW_BEGIN : i == count - 1 ? TW_FLOW_END : TW_FLOW_STEP);
        g_stpcpy(g_stpcpy(record + 1, flow->name) + 1, flow->id);
    }
    return tw_export_ok(self->export);
}

struct tw_rule_flows *tw_rule_flows_find(struct tw_export *export)
{
    struct tw_rule_flows *self = g_new(struct tw_rule_flows, 1);
    *self = (struct tw_rule_flows){export, tw_flow_rules_of(export->snapshot, NULL, export->err),
                                   .sorter = tw_sorter_new("the export", TW_EXPORT_SORT_MEMORY, export->err)};
    if (self->rules != NULL && self->rules->len > 0) {
        export->has_rule_flows = true;
        self->has_next = tw_query_flows(&export->setup.query, on_flow, self, export->err) &&
                         tw_sorter_next(self->sorter, &self->next);
    }
    return self;
}

void tw_rule_flows_free(struct tw_rule_flows *flows)
{
    tw_sorter_free(flows->sorter);
    g_clear_pointer(&flows->rules, g_array_unref);
    g_free(flows);
}

void tw_rule_flows_visit(struct tw_rule_flows *flows, tw_id track,
                         void (*visit)(void *context, const struct tw_walk_point *point), void *context)
{
    struct tw_export *export = flows->export;
    const struct tw_event event = {.track = track, .kind = TW_EVENT_FLOW};
    for (; flows->has_next && flows->next.key.group <= track;
         flows->has_next = tw_sorter_next(flows->sorter, &flows->next)) {
        if (flows->next.key.group == track) {
            const char *record = (const char *)flows->next.bytes;
            g_autofree char *name =
                g_strdup(tw_export_clean(export, g_string_assign(export->text, record + 1)));
            g_string_assign(export->text, record + strlen(record + 1) + 2);
            export->events++;
            visit(context, &(struct tw_walk_point){&event, flows->next.key.time, .name = name,
                                                   .flow_id = tw_export_clean(export, export->text),
                                                   .phase = (enum tw_flow_phase)record[0]});
            tw_export_pass_on(export);
        }
    }
}
