#include "server/hub.h"

#include <inttypes.h>
#include <string.h>
#include <uv.h>

#include "model/control.h"

enum {
    MAX_VIEWERS = 32,
    WAIT_SECONDS = 20,
};

#define NS_PER_SECOND INT64_C(1000000000)

/* A snapshot shared by a viewer and its running jobs. */
struct tw_hold {
    struct tw_snapshot *snapshot;
    atomic_uint users;
};

struct viewer {
    char *id; /* NULL in a free entry */
    struct tw_hold *hold;
    uint64_t last_seen; /* 0 in a free entry */
};

struct tw_hub {
    struct tw_trace *trace;
    struct tw_server_actions actions;
    json_t *constants; /* the part of the status that never changes */

    uv_mutex_t lock;
    uv_cond_t changed; /* the status, or a job's `cancelled` */
    uv_cond_t idle;
    bool closed;
    json_t *status;
    int64_t change;
    GPtrArray *jobs;
    struct viewer viewers[MAX_VIEWERS];
};

static struct tw_hold *hold_latest(struct tw_hub *hub)
{
    struct tw_hold *hold = g_new(struct tw_hold, 1);
    hold->snapshot = tw_trace_snapshot(hub->trace);
    atomic_init(&hold->users, 1);
    return hold;
}

static void release(struct tw_hold *hold)
{
    if (hold != NULL && atomic_fetch_sub(&hold->users, 1) == 1) {
        tw_snapshot_release(hold->snapshot);
        g_free(hold);
    }
}

static struct viewer *find_viewer(struct tw_hub *hub, const char *id)
{
    for (size_t i = 0; id != NULL && i < MAX_VIEWERS; i++) {
        if (g_strcmp0(hub->viewers[i].id, id) == 0) {
            return &hub->viewers[i];
        }
    }
    return NULL;
}

/* Returns what the viewer held, for the caller to release. */
static struct tw_hold *forget(struct viewer *viewer)
{
    struct tw_hold *hold = viewer->hold;
    g_free(viewer->id);
    *viewer = (struct viewer){0};
    return hold;
}

static void cancel(struct tw_hub *hub, struct tw_job *job)
{
    atomic_store(&job->cancelled, true);
    uv_cond_broadcast(&hub->changed);
}

struct tw_hub *tw_hub_new(const struct tw_server_setup *setup)
{
    struct tw_hub *hub = g_new0(struct tw_hub, 1);
    if (uv_mutex_init(&hub->lock) != 0 || uv_cond_init(&hub->changed) != 0 || uv_cond_init(&hub->idle) != 0) {
        g_error("no memory for the server's locks");
    }
    hub->trace = setup->trace;
    hub->actions = setup->actions;
    hub->jobs = g_ptr_array_new();
    hub->constants = json_pack("{ss so so so}", "version", TW_VERSION, "instance",
                               json_sprintf("%" PRId64, (int64_t)g_get_real_time()), "title",
                               tw_request_string(setup->title != NULL ? setup->title : ""), "saving_to",
                               tw_request_string(setup->saving_to));
    tw_hub_update(hub, NULL, 0);
    return hub;
}

void tw_hub_free(struct tw_hub *hub)
{
    json_decref(hub->status);
    json_decref(hub->constants);
    g_ptr_array_unref(hub->jobs);
    uv_cond_destroy(&hub->idle);
    uv_cond_destroy(&hub->changed);
    uv_mutex_destroy(&hub->lock);
    g_free(hub);
}

const struct tw_server_actions *tw_hub_actions(const struct tw_hub *hub)
{
    return &hub->actions;
}

void tw_hub_close(struct tw_hub *hub)
{
    uv_mutex_lock(&hub->lock);
    hub->closed = true;
    for (size_t i = 0; i < hub->jobs->len; i++) {
        cancel(hub, hub->jobs->pdata[i]);
    }
    while (hub->jobs->len > 0) {
        uv_cond_wait(&hub->idle, &hub->lock);
    }
    for (size_t i = 0; i < MAX_VIEWERS; i++) {
        release(forget(&hub->viewers[i]));
    }
    uv_mutex_unlock(&hub->lock);
}

/* A double holds whole nanoseconds for only 104 days, so a trace that starts late, as one on the calendar's
 * clock does, is best asked for in times that count from its first second. */
static int64_t advised_origin(int64_t start_ns)
{
    const int64_t near_ns = INT64_C(1) << 50;
    return start_ns > -near_ns && start_ns < near_ns ? 0 : start_ns - start_ns % NS_PER_SECOND;
}

static json_t *describe(struct tw_trace *trace, const struct tw_server_link *links, size_t count)
{
    struct tw_snapshot *snapshot = tw_trace_snapshot(trace);
    struct tw_overview overview;
    tw_query_overview(snapshot, &overview);

    json_t *list = json_array();
    for (const struct tw_server_link *link = links; count-- > 0; link++) {
        g_autofree char *control = g_strconcat(TW_CONTROL_DOCUMENT, link->source, NULL);
        json_array_append_new(list, json_pack("{so ss so sI so}", "source", tw_request_string(link->source),
                                              "state", link->state, "detail", tw_request_string(link->detail),
                                              "bytes", (json_int_t)link->bytes, "control",
                                              tw_report_document(snapshot, control)));
    }
    tw_snapshot_release(snapshot);
    json_t *status =
        json_pack("{sI sb sI sI sI so}", "revision", (json_int_t)overview.revision, "growing",
                  overview.growing, "events", (json_int_t)overview.events, "lost", (json_int_t)overview.lost,
                  "gaps", (json_int_t)overview.gap_count, "links", list);
    json_object_set_new(status, "origin_ns",
                        overview.run_count > 0 ? json_sprintf("%" PRId64, advised_origin(overview.start_ns))
                                               : json_null());
    return status;
}

void tw_hub_update(struct tw_hub *hub, const struct tw_server_link *links, size_t count)
{
    json_t *status = describe(hub->trace, links, count);
    uv_mutex_lock(&hub->lock);
    if (!json_equal(status, hub->status)) {
        json_decref(hub->status);
        hub->status = g_steal_pointer(&status);
        hub->change++;
        uv_cond_broadcast(&hub->changed);
    }
    uv_mutex_unlock(&hub->lock);
    json_decref(status);
}

json_t *tw_hub_status(struct tw_hub *hub, struct tw_job *job, int64_t seen)
{
    uv_mutex_lock(&hub->lock);
    uint64_t deadline = uv_hrtime() + WAIT_SECONDS * NS_PER_SECOND, now;
    while (hub->change == seen && !atomic_load(&job->cancelled) && (now = uv_hrtime()) < deadline) {
        (void)uv_cond_timedwait(&hub->changed, &hub->lock, deadline - now);
    }
    json_t *status = json_deep_copy(hub->status);
    json_object_update_new(status, json_deep_copy(hub->constants));
    json_object_set_new(status, "change", json_integer(hub->change));
    uv_mutex_unlock(&hub->lock);
    return status;
}

static bool same_viewer(const struct tw_job *a, const struct tw_job *b)
{
    return a != b && a->viewer != NULL && g_strcmp0(a->viewer, b->viewer) == 0;
}

bool tw_hub_begin(struct tw_hub *hub, struct tw_job *job)
{
    uv_mutex_lock(&hub->lock);
    bool open = !hub->closed;
    for (size_t i = 0; job->slot != NULL && i < hub->jobs->len; i++) {
        struct tw_job *other = hub->jobs->pdata[i];
        if (same_viewer(job, other) && g_strcmp0(job->slot, other->slot) == 0 &&
            job->serial != other->serial) {
            /* Requests travel on separate connections, so the earlier one can be the second to arrive. */
            cancel(hub, other->serial < job->serial ? other : job);
        }
    }
    struct viewer *viewer = find_viewer(hub, job->viewer);
    if (viewer != NULL) {
        viewer->last_seen = uv_hrtime();
    }
    if (open) {
        g_ptr_array_add(hub->jobs, job);
    }
    uv_mutex_unlock(&hub->lock);
    return open;
}

void tw_hub_end(struct tw_hub *hub, struct tw_job *job)
{
    release(job->hold);
    uv_mutex_lock(&hub->lock);
    g_ptr_array_remove_fast(hub->jobs, job);
    uv_cond_signal(&hub->idle);
    uv_mutex_unlock(&hub->lock);
}

void tw_hub_take(struct tw_hub *hub, const struct tw_job *job)
{
    struct viewer fresh = {g_strdup(job->viewer), hold_latest(hub), uv_hrtime()};
    uv_mutex_lock(&hub->lock);
    struct viewer *entry = find_viewer(hub, job->viewer);
    if (entry == NULL) {
        entry = &hub->viewers[0];
        for (size_t i = 1; i < MAX_VIEWERS; i++) {
            if (hub->viewers[i].last_seen < entry->last_seen) {
                entry = &hub->viewers[i];
            }
        }
    }
    struct tw_hold *old = forget(entry);
    *entry = fresh;
    uv_mutex_unlock(&hub->lock);
    release(old);
}

const struct tw_snapshot *tw_hub_snapshot(struct tw_hub *hub, struct tw_job *job)
{
    if (job->viewer == NULL) {
        job->hold = hold_latest(hub);
        return job->hold->snapshot;
    }
    uv_mutex_lock(&hub->lock);
    const struct viewer *viewer = find_viewer(hub, job->viewer);
    if (viewer != NULL) {
        job->hold = viewer->hold;
        atomic_fetch_add(&job->hold->users, 1);
    }
    uv_mutex_unlock(&hub->lock);
    return job->hold != NULL ? job->hold->snapshot : NULL;
}

void tw_hub_leave(struct tw_hub *hub, const struct tw_job *job)
{
    uv_mutex_lock(&hub->lock);
    for (size_t i = 0; i < hub->jobs->len; i++) {
        if (same_viewer(job, hub->jobs->pdata[i])) {
            cancel(hub, hub->jobs->pdata[i]);
        }
    }
    struct viewer *viewer = find_viewer(hub, job->viewer);
    struct tw_hold *old = viewer != NULL ? forget(viewer) : NULL;
    uv_mutex_unlock(&hub->lock);
    release(old);
}
