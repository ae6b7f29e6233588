/* Changes a setting of a live source. */
#include "server/routes.h"
#include "server/server.h"

bool tw_route_control(struct tw_request *request)
{
    if (!tw_request_require(request, "source") || !tw_request_require(request, "name") ||
        !tw_request_require(request, "value")) {
        return false;
    }
    const struct tw_server_actions *actions = request->actions;
    if (actions->set == NULL) {
        return tw_fail(&request->err, TW_ERR_USAGE, "this server controls no source");
    }
    return actions->set(actions->context, tw_request_text(request, "source"),
                        tw_request_text(request, "name"), tw_request_text(request, "value"), &request->err) &&
           tw_request_answer(request, json_object());
}
