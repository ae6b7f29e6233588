/* Find zone, search, explanations and findings. */
#include "analysis/explain/explain.h"
#include "analysis/zones/zones.h"
#include "model/names.h"
#include "server/routes.h"

#define MAX_MATCHES 1000

static bool answer(struct tw_request *request, json_t *json)
{
    return json != NULL && tw_request_answer(request, json);
}

/* The subject that `subject` names, that `site` belongs to, or the jobs of `thread`. */
static struct tw_subject *read_subject(struct tw_request *request)
{
    int64_t id = 0;
    bool is_job = tw_request_text(request, "thread") != NULL;
    if (!tw_request_range(request) ||
        !tw_request_integer(request, is_job ? "thread" : "site", 1, UINT32_MAX, &id)) {
        return NULL;
    }
    g_autoptr(GPtrArray) all = id != 0 ? tw_subject_list(request->query.snapshot) : NULL;
    for (guint i = 0; all != NULL && i < all->len; i++) {
        const struct tw_subject *subject = all->pdata[i];
        if ((subject->kind == TW_SUBJECT_JOB) == is_job && tw_subject_has(subject, (tw_id)id)) {
            return g_ptr_array_steal_index_fast(all, i);
        }
    }
    if (id != 0) {
        tw_fail(&request->err, TW_ERR_USAGE,
                is_job ? "that thread has no jobs" : "that is no zone, interrupt or frame");
        return NULL;
    }
    return tw_request_require(request, "subject")
               ? tw_subject_choose(request->query.snapshot, tw_request_text(request, "subject"),
                                   &request->err)
               : NULL;
}

bool tw_route_histogram(struct tw_request *request)
{
    enum tw_measure measure;
    struct tw_subject *subject = read_subject(request);
    bool ok = subject != NULL && tw_measure_parse(tw_request_text(request, "by"), &measure, &request->err) &&
              answer(request, tw_report_histogram(&request->query, subject, measure,
                                                  tw_request_text(request, "group"), &request->err));
    tw_subject_free(subject);
    return ok;
}

bool tw_route_search(struct tw_request *request)
{
    const char *text = tw_request_text(request, "text");
    const char *level_name = tw_request_text(request, "level");
    enum tw_level level = TW_LEVEL_TRACE;
    int64_t limit = 100;
    if (level_name != NULL && !tw_level_parse(level_name, &level)) {
        return tw_fail(&request->err, TW_ERR_USAGE, "level must be trace, debug, info, warn or error");
    }
    return tw_request_range(request) && tw_request_integer(request, "limit", 1, MAX_MATCHES, &limit) &&
           answer(request, tw_report_search(&request->query, text != NULL ? text : "", level, (uint32_t)limit,
                                            &request->err));
}

bool tw_route_explain(struct tw_request *request)
{
    struct tw_choice choice = {.time_ns = TW_SLOWEST};
    int64_t track = 0;
    struct tw_subject *subject = read_subject(request);
    bool ok = subject != NULL && tw_request_time(request, "time_ns", &choice.time_ns) &&
              tw_request_integer(request, "track", 0, UINT32_MAX, &track);
    choice.track = (tw_id)track;
    ok = ok && answer(request, tw_report_explanation(&request->query, subject, choice, request->origin_ns,
                                                     &request->err));
    tw_subject_free(subject);
    return ok;
}

bool tw_route_findings(struct tw_request *request)
{
    return tw_request_range(request) &&
           answer(request, tw_report_findings(&request->query, request->origin_ns, &request->err));
}
