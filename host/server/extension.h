/* Another protocol on the server's port, behind the same rules of access. */
#pragma once

#include <civetweb.h>

#include "server/api.h"

/* Its clients cannot be made to put the token in their requests, so the server also keeps it in a cookie. */
struct tw_server_extension {
    void *context;
    const char *path;          /* which it answers, with or without a slash at the end */
    const char *origin_prefix; /* of further origins that may use that path */

    /* Before the first request. */
    void (*attach)(void *context, struct mg_context *http);

    /* A status of 0 leaves the request to the handlers that were attached. */
    struct tw_reply (*answer)(void *context, struct mg_connection *connection, GHashTable *params);

    /* After the last request, on any thread; also if the server could not start. */
    void (*release)(void *context);
};
