/* POST /api/open: files that a viewer sends, which become one of the opened traces. */
#pragma once

#include <civetweb.h>

#include "server/opened.h"

/* The work is a job of `hub`, so closing that ends it and removes its files. */
struct tw_reply tw_upload_answer(struct tw_hub *hub, struct tw_opened *opened,
                                 struct mg_connection *connection);
