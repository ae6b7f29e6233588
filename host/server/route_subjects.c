#include "analysis/flows/rules.h"
#include "server/routes.h"
#include "server/subjects.h"

static bool note_one(void *context, const struct tw_event_item *item)
{
    (void)item;
    *(bool *)context = true;
    return false;
}

bool tw_route_subjects(struct tw_request *request)
{
    const struct tw_snapshot *snapshot = request->query.snapshot;
    struct tw_overview overview;
    tw_query_overview(snapshot, &overview);
    bool present[TW_SUBJECT_COUNT] = {0};
    for (tw_id site = 1; site <= overview.site_count; site++) {
        present[tw_subject_of(tw_query_site(snapshot, site))] = true;
    }
    present[TW_SUBJECT_MEMORY] |= tw_query_document(snapshot, "static_memory") != NULL;

    bool has_samples = false;
    bool has_flows = tw_query_document(snapshot, TW_FLOW_RULES_DOCUMENT) != NULL;
    if (!tw_has_samples(&request->query, 0, &has_samples, &request->err) ||
        !tw_query_events(&request->query, &(struct tw_event_filter){.kinds = 1u << TW_EVENT_FLOW}, note_one,
                         &has_flows, &request->err)) {
        return false;
    }

    json_auto_t *sampled = json_array();
    for (tw_id track = 1; has_samples && track <= overview.track_count; track++) {
        bool is_sampled = false;
        if (!tw_has_samples(&request->query, track, &is_sampled, &request->err)) {
            return false;
        }
        if (is_sampled) {
            json_array_append_new(sampled, json_integer(track));
        }
    }

    json_t *names = json_array();
    for (enum tw_subject subject = TW_SUBJECT_NONE + 1; subject < TW_SUBJECT_COUNT; subject++) {
        if (present[subject]) {
            json_array_append_new(names, json_string(tw_subject_name(subject)));
        }
    }
    if (has_samples) {
        json_array_append_new(names, json_string("samples"));
    }
    if (has_flows) {
        json_array_append_new(names, json_string("flows"));
    }
    return tw_request_answer(request, json_pack("{so sO}", "subjects", names, "sampled", sampled));
}
