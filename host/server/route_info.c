#include "server/routes.h"

bool tw_route_info(struct tw_request *request)
{
    struct tw_overview overview;
    tw_query_overview(request->query.snapshot, &overview);
    json_t *info = tw_report_info(request->query.snapshot);
    json_object_set_new(info, "revision", json_integer((json_int_t)overview.revision));
    json_object_set_new(info, "growing", json_boolean(overview.growing));
    return tw_request_answer(request, info);
}
