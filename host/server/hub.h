/* All that the server's threads share: the capture's status, the requests being answered, and the snapshot
 * that each viewer has taken. Its lock is never held during a query or a write to a socket. */
#pragma once

#include "server/request.h"
#include "server/server.h"

struct tw_hub;
struct tw_hold;

/* A request while it is being answered. The caller owns it and fills in the first three. */
struct tw_job {
    const char *viewer; /* may be NULL */
    const char *slot; /* may be NULL; a job cancels its viewer's jobs of the same slot and a lower `serial` */
    int64_t serial;
    atomic_bool cancelled;
    struct tw_hold *hold;
};

struct tw_hub *tw_hub_new(const struct tw_server_setup *setup);
void tw_hub_free(struct tw_hub *hub);

const struct tw_server_actions *tw_hub_actions(const struct tw_hub *hub);

/* Cancel every job and wait for their end. After this the trace is not touched again. */
void tw_hub_close(struct tw_hub *hub);

/* Note the trace's revision and the links, and wake those who wait if anything differs. */
void tw_hub_update(struct tw_hub *hub, const struct tw_server_link *links, size_t count);

/* False once the hub is closed. Otherwise the calls below are allowed until tw_hub_end. */
TW_MUST_CHECK bool tw_hub_begin(struct tw_hub *hub, struct tw_job *job);
void tw_hub_end(struct tw_hub *hub, struct tw_job *job);

/* The status, once its `change` is other than `seen`, the job is cancelled, or a long wait has passed. */
json_t *tw_hub_status(struct tw_hub *hub, struct tw_job *job, int64_t seen);

/* Have the job's viewer hold the latest snapshot. */
void tw_hub_take(struct tw_hub *hub, const struct tw_job *job);

/* The snapshot that the job's viewer holds (NULL if none), or the latest for a job without a viewer. */
const struct tw_snapshot *tw_hub_snapshot(struct tw_hub *hub, struct tw_job *job);

/* Release what the job's viewer holds, and cancel its other jobs. */
void tw_hub_leave(struct tw_hub *hub, const struct tw_job *job);
