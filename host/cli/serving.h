/* What the commands that serve a viewer share. */
#pragma once

#include "cli/session.h"
#include "server/server.h"

/* A time-stamped name for a .twt that no file in the current folder has. Free it with g_free. */
char *tw_serving_output_name(void);

/* Tell the viewers of the session's trace and links as they are now. */
void tw_serving_update(struct tw_server *server, const struct tw_session *session);

void tw_serving_print_url(const char *url);
