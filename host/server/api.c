#include "server/api.h"

#include <stdlib.h>
#include <string.h>

#include "server/routes.h"

enum {
    MAX_NAME = 64
};

enum action {
    ASK,    /* ask the viewer's snapshot */
    TAKE,   /* replace it with the latest, then ask */
    STATUS, /* wait for a change */
    LEAVE,
    ACT, /* on the capture, with no snapshot */
};

static const struct route {
    const char *method, *path;
    enum action action;
    bool (*ask)(struct tw_request *request);
} routes[] = {
    {"GET", "/api/status", STATUS, NULL},
    {"POST", "/api/take", TAKE, tw_route_info},
    {"POST", "/api/leave", LEAVE, NULL},
    {"POST", "/api/control", ACT, tw_route_control},
    {"GET", "/api/info", ASK, tw_route_info},
    {"GET", "/api/timeline", ASK, tw_route_timeline},
    {"GET", "/api/span", ASK, tw_route_span},
    {"GET", "/api/stats", ASK, tw_route_stats},
    {"GET", "/api/histogram", ASK, tw_route_histogram},
    {"GET", "/api/search", ASK, tw_route_search},
    {"GET", "/api/explain", ASK, tw_route_explain},
    {"GET", "/api/findings", ASK, tw_route_findings},
    {"GET", "/api/table", ASK, tw_route_table},
    {"GET", "/api/load", ASK, tw_route_load},
    {"GET", "/api/object", ASK, tw_route_object},
    {"GET", "/api/arrows", ASK, tw_route_arrows},
    {"GET", "/api/lengths", ASK, tw_route_lengths},
    {"GET", "/api/jobs", ASK, tw_route_jobs},
    {"GET", "/api/flows", ASK, tw_route_flows},
    {"GET", "/api/hops", ASK, tw_route_hops},
    {"POST", "/api/services", ACT, tw_route_services},
    {"GET", "/api/flame", ASK, tw_route_flame},
    {"GET", "/api/profile", ASK, tw_route_profile},
    {"GET", "/api/messages", ASK, tw_route_messages},
    {"GET", "/api/instants", ASK, tw_route_instants},
    {"GET", "/api/subjects", ASK, tw_route_subjects},
    {"GET", "/api/query", ASK, tw_route_query},
    {"GET", "/api/references", ASK, tw_route_references},
    {"GET", "/api/diff", ASK, tw_route_diff},
    {"GET", "/api/check", ASK, tw_route_check},
    {"GET", "/api/models", ASK, tw_route_models},
    {"GET", "/api/export", ASK, tw_route_export},
    {"GET", "/api/export/preview", ASK, tw_route_export_preview},
    {"GET", "/api/gauges", ASK, tw_route_gauges},
};

/* With numbers, the JSON is one line, padded so that the doubles after it are aligned. */
static struct tw_reply encode(int status, const json_t *json, const GArray *numbers)
{
    _Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "the API's doubles are little-endian");
    GString *out = g_string_new(NULL);
    tw_report_append(out, json, JSON_COMPACT);
    while (numbers != NULL && (out->len + 1) % sizeof(double) != 0) {
        g_string_append_c(out, ' ');
    }
    g_string_append_c(out, '\n');
    if (numbers != NULL && numbers->len > 0) {
        g_string_append_len(out, numbers->data, (gssize)(numbers->len * sizeof(double)));
    }
    return (struct tw_reply){status, numbers != NULL ? "application/octet-stream" : "application/json",
                             g_string_free_to_bytes(out)};
}

struct tw_reply tw_api_error(int status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    json_auto_t *json = json_pack("{so}", "error", tw_request_string(text));
    return encode(status, json, NULL);
}

static struct tw_reply refuse(const struct tw_error *err)
{
    int status = err->status == TW_ERR_USAGE ? 400 : err->status == TW_ERR_CANCELLED ? 409 : 500;
    return tw_api_error(status, "%s", err->text);
}

static bool parse_name(struct tw_request *request, const char *name, const char **out)
{
    *out = tw_request_text(request, name);
    return *out == NULL || strlen(*out) <= MAX_NAME ||
           tw_fail(&request->err, TW_ERR_USAGE, "%s is longer than %d bytes", name, MAX_NAME);
}

static bool parse_job(struct tw_request *request, const struct route *route, struct tw_job *job)
{
    bool needs_viewer = route->action == TAKE || route->action == LEAVE;
    return (!needs_viewer || tw_request_require(request, "viewer")) &&
           parse_name(request, "viewer", &job->viewer) && parse_name(request, "slot", &job->slot) &&
           tw_request_integer(request, "serial", 0, INT64_MAX, &job->serial) &&
           tw_request_integer(request, "origin_ns", INT64_MIN, INT64_MAX, &request->origin_ns);
}

static struct tw_reply run(struct tw_hub *hub, const struct route *route, struct tw_job *job,
                           struct tw_request *request)
{
    if (route->action == STATUS) {
        int64_t seen = 0;
        if (!tw_request_integer(request, "after", 0, INT64_MAX, &seen)) {
            return refuse(&request->err);
        }
        request->json = tw_hub_status(hub, job, seen);
    } else if (route->action == LEAVE) {
        tw_hub_leave(hub, job);
        request->json = json_object();
    } else if (route->action == ACT) {
        if (!route->ask(request)) {
            return refuse(&request->err);
        }
    } else {
        if (route->action == TAKE) {
            tw_hub_take(hub, job);
        }
        request->query = (struct tw_query){tw_hub_snapshot(hub, job), INT64_MIN, INT64_MAX, &job->cancelled};
        if (request->query.snapshot == NULL) {
            return tw_api_error(410, "this viewer holds no snapshot; take one with POST /api/take");
        }
        if (!route->ask(request)) {
            return refuse(&request->err);
        }
    }
    if (atomic_load(&job->cancelled)) {
        return tw_api_error(409, "the request was cancelled");
    }
    if (request->text != NULL) {
        return (struct tw_reply){200, "application/json", g_bytes_ref(request->text)};
    }
    return encode(200, request->json, request->numbers);
}

static const struct route *find_route(const char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(routes); i++) {
        if (strcmp(path, routes[i].path) == 0) {
            return &routes[i];
        }
    }
    return NULL;
}

struct tw_reply tw_api_answer(struct tw_hub *hub, const char *method, const char *path, GHashTable *params,
                              struct tw_download *download)
{
    const struct route *route = find_route(path);
    if (route == NULL) {
        return tw_api_error(404, "there is nothing at %.80s", path);
    }
    if (strcmp(method, route->method) != 0) {
        return tw_api_error(405, "%s takes %s", path, route->method);
    }
    struct tw_request request = {.params = params, .actions = tw_hub_actions(hub), .download = download};
    struct tw_job job = {0};
    if (!parse_job(&request, route, &job)) {
        return refuse(&request.err);
    }
    if (!tw_hub_begin(hub, &job)) {
        return tw_api_error(503, "the server is stopping");
    }
    struct tw_reply reply = run(hub, route, &job, &request);
    tw_hub_end(hub, &job);

    json_decref(request.json);
    g_bytes_unref(request.text);
    if (request.numbers != NULL) {
        g_array_unref(request.numbers);
    }
    return reply;
}
