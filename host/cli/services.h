/* What the commands share that list services or attach to them. */
#pragma once

#include <jansson.h>

#include "capture/fleet.h"

/* {address, device, name, pid, kind, busy, source} */
json_t *tw_service_row(const struct tw_found *found, const char *device);

/* {services: [ROW]}, where each also has `attached` and `followed`. */
json_t *tw_services_report(struct tw_fleet *fleet);

/* After --all has attached to nothing: say on which devices there were services. */
void tw_services_suggest(struct tw_fleet *fleet);
