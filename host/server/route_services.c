/* Lists the services that can be traced, and attaches to those of a device. */
#include "server/routes.h"
#include "server/server.h"

bool tw_route_services(struct tw_request *request)
{
    const struct tw_server_actions *actions = request->actions;
    if (actions->services == NULL) {
        return tw_fail(&request->err, TW_ERR_USAGE, "this server attaches to no service");
    }
    request->json = actions->services(actions->context, tw_request_text(request, "attach"), &request->err);
    return request->json != NULL;
}
