#include "cli/errands.h"

struct errand {
    tw_errand_function *function;
    void *context;
    struct tw_error *err;
    bool is_done, ok;
};

static void run_waiting(uv_async_t *bell)
{
    struct tw_errands *errands = bell->data;
    uv_mutex_lock(&errands->lock);
    for (struct errand *errand; (errand = g_queue_pop_head(&errands->waiting)) != NULL;) {
        errand->ok = errand->function(errand->context, errand->err);
        errand->is_done = true;
    }
    uv_cond_broadcast(&errands->done);
    uv_mutex_unlock(&errands->lock);
}

void tw_errands_init(struct tw_errands *errands, uv_loop_t *loop)
{
    *errands = (struct tw_errands){.bell.data = errands};
    if (uv_mutex_init(&errands->lock) != 0 || uv_cond_init(&errands->done) != 0 ||
        uv_async_init(loop, &errands->bell, run_waiting) != 0) {
        g_error("no memory for the server's locks");
    }
    uv_unref((uv_handle_t *)&errands->bell);
}

bool tw_errands_run(struct tw_errands *errands, tw_errand_function *function, void *context,
                    struct tw_error *err)
{
    struct errand errand = {function, context, err, false, false};
    uv_mutex_lock(&errands->lock);
    if (!errands->is_closed) {
        g_queue_push_tail(&errands->waiting, &errand);
        uv_async_send(&errands->bell);
    }
    while (!errand.is_done && !errands->is_closed) {
        uv_cond_wait(&errands->done, &errands->lock);
    }
    uv_mutex_unlock(&errands->lock);
    return errand.is_done ? errand.ok : tw_fail(err, TW_ERR_CANCELLED, "the capture has ended");
}

void tw_errands_close(struct tw_errands *errands)
{
    uv_mutex_lock(&errands->lock);
    errands->is_closed = true;
    g_queue_clear(&errands->waiting);
    uv_cond_broadcast(&errands->done);
    uv_mutex_unlock(&errands->lock);
}
