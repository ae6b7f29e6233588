/* The HTTP API, apart from the sockets: a path and its parameters in, a reply out. */
#pragma once

#include "server/hub.h"

/* It refers to no snapshot, so sending it may take as long as the browser likes. */
struct tw_reply {
    int status;
    const char *type;
    GBytes *body;
};

/* If `download` has begun by then, the reply is not to be sent. */
struct tw_reply tw_api_answer(struct tw_hub *hub, const char *method, const char *path, GHashTable *params,
                              struct tw_download *download);

/* {"error": TEXT} */
struct tw_reply tw_api_error(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
