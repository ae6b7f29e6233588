/* Comparing the trace with a baseline, and with budgets. */
#include "analysis/check/check.h"
#include "analysis/diff/diff.h"
#include "server/routes.h"
#include "server/server.h"

bool tw_route_references(struct tw_request *request)
{
    const struct tw_server_actions *given = request->actions;
    return tw_request_answer(request,
                             json_pack("{so so}", "baseline", tw_request_string(given->baseline_title),
                                       "budgets", tw_request_string(given->budgets)));
}

bool tw_route_diff(struct tw_request *request)
{
    const char *text = tw_request_text(request, "threshold");
    double threshold = TW_DIFF_THRESHOLD;
    if (text != NULL && !tw_diff_parse_threshold(text, &threshold, &request->err)) {
        return false;
    }
    if (request->actions->baseline == NULL) {
        return tw_fail(&request->err, TW_ERR_USAGE,
                       "there is no baseline; run tracewire diff BEFORE AFTER --view");
    }
    json_t *report = tw_report_diff(request->actions->baseline, &request->query, threshold, &request->err);
    return report != NULL && tw_request_answer(request, report);
}

bool tw_route_check(struct tw_request *request)
{
    const char *text = tw_request_text(request, "budgets");
    text = text != NULL ? text : request->actions->budgets;
    if (text == NULL) {
        return tw_request_require(request, "budgets");
    }
    g_autoptr(GPtrArray) budgets = tw_budgets_parse("budgets", text, strlen(text), &request->err);
    json_t *report = budgets != NULL ? tw_report_check(&request->query, request->actions->baseline, budgets,
                                                       request->origin_ns, &request->err)
                                     : NULL;
    return report != NULL && tw_request_answer(request, report);
}
