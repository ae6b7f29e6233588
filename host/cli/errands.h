/* Lets the server's threads have something done on the capture's loop. */
#pragma once

#include <glib.h>
#include <uv.h>

#include "base/error.h"

struct tw_errands {
    uv_async_t bell;
    uv_mutex_t lock;
    uv_cond_t done;
    GQueue waiting;
    bool is_closed;
};

typedef bool tw_errand_function(void *context, struct tw_error *err);

/* The loop's owner closes the bell with its other handles. */
void tw_errands_init(struct tw_errands *errands, uv_loop_t *loop);

/* From another thread: wait until the loop has called `function`, and return what that did. */
TW_MUST_CHECK bool tw_errands_run(struct tw_errands *errands, tw_errand_function *function, void *context,
                                  struct tw_error *err);

/* Fail the errands that wait, and all later ones. */
void tw_errands_close(struct tw_errands *errands);
