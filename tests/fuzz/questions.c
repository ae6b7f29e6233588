/* What the viewer asks of a trace, through the HTTP API without its sockets. Whatever the trace holds, each
 * request gets an answer, or is told what is wrong with the request. */
#include <inttypes.h>

#include "fuzz.h"
#include "server/api.h"

#define MAX_TRACKS 24u
#define MAX_DEPTH 3u
#define PIXELS 50
#define REQUESTS_AT_ONCE 3u

static const char budgets[] = "zone: {p99: 1 us, period jitter: 1 us, self total: 1 us}\n"
                              "interrupt: {load: 1%}\nthread: {response: 1 us, busy: 1%}\nflow: {max: 1 us}\n"
                              "counter: {mean: 1}\nqueue: {usage: 1%}\nstack: {usage: 1%}\n"
                              "heap: {unfreed: 1}\nlosses: {events: 0}\n";

static struct tw_hub *open_hub(struct tw_trace *trace, const struct tw_snapshot *baseline)
{
    return tw_hub_new(&(struct tw_server_setup){
        .trace = trace,
        .title = "trace",
        .actions = {.baseline = baseline, .baseline_title = "itself", .budgets = budgets}});
}

static void close_hub(struct tw_hub *hub)
{
    tw_hub_close(hub);
    tw_hub_free(hub);
}

/* ROUTE?PARAMETERS */
static void ask(struct tw_hub *hub, const char *request)
{
    size_t size = strcspn(request, "?");
    g_autofree char *path = g_strdup_printf("/api/%.*s", (int)size, request);
    g_autoptr(GHashTable) params = g_uri_parse_params(request + size + (request[size] != '\0'), -1, "&",
                                                      G_URI_PARAMS_PARSE_RELAXED, NULL);
    if (params != NULL) {
        struct tw_reply reply = tw_api_answer(hub, "GET", path, params, NULL);
        const char *body = g_bytes_get_data(reply.body, &size);
        if (reply.status >= 500 || size == 0) {
            g_error("%s: status %d: %.*s", request, reply.status, (int)size, body);
        }
        note_outcome(g_str_hash(path) + reply.status);
        g_bytes_unref(reply.body);
    }
}

static void draw(struct tw_hub *hub, const struct tw_snapshot *snapshot, const char *range, int64_t width_ns)
{
    g_autoptr(GString) request = g_string_new(NULL);
    g_string_printf(request, "timeline?%s&resolution_ns=%" PRId64 "&rows=gaps.1", range,
                    width_ns / PIXELS + 1);
    struct tw_track_info info;
    for (tw_id id = 1; id <= MAX_TRACKS && tw_query_track(snapshot, id, &info); id++) {
        g_string_append_printf(request, info.track.kind == TW_TRACK_COUNTER ? ",counter.%u" : ",marks.%u",
                               id);
        for (uint32_t depth = 0; depth < MIN(info.depth_count, MAX_DEPTH); depth++) {
            g_string_append_printf(request, ",spans.%u.%u", id, depth);
        }
    }
    ask(hub, request->str);
}

/* In requests.txt, @ stands for the id of a track or a site. */
static char **requests(void)
{
    static char **all;
    g_autofree char *text = NULL;
    if (all == NULL) {
        CHECK(g_file_get_contents(TW_TESTS_DIR "/fuzz/requests.txt", &text, NULL, NULL));
        all = g_strsplit_set(g_strstrip(text), " \n", -1);
        CHECK(all != NULL);
    }
    return all;
}

void ask_questions(struct tw_trace *trace, uint64_t seed, bool all)
{
    struct tw_snapshot *snapshot = tw_trace_snapshot(trace);
    struct tw_hub *hub = open_hub(trace, snapshot);
    struct tw_overview overview;
    tw_query_overview(snapshot, &overview);
    CHECK(overview.start_ns <= overview.end_ns);
    ask(hub, "info");

    int64_t third_ns = overview.end_ns / 3 - overview.start_ns / 3, margin_ns = seed % 2 ? third_ns : 0;
    g_autofree char *range = g_strdup_printf("start_ns=%" PRId64 "&end_ns=%" PRId64,
                                             overview.start_ns + margin_ns, overview.end_ns - margin_ns + 1);
    draw(hub, snapshot, range, third_ns);
    guint count = g_strv_length(requests());
    for (guint i = 0; i < (all ? count : REQUESTS_AT_ONCE); i++) {
        g_autoptr(GString) request = g_string_new(requests()[all ? i : next_random(&seed) % count]);
        g_autofree char *id = g_strdup_printf("%u", 1 + next_random(&seed) % MAX(overview.track_count, 1));
        g_string_replace(request, "@", id, 0);
        g_string_append_printf(request, "%s%s", g_str_has_suffix(request->str, "?") ? "" : "&", range);
        ask(hub, request->str);
    }
    CHECK(tw_query_verify(snapshot, &(struct tw_error){0}));
    close_hub(hub);
    tw_snapshot_release(snapshot);
}

/* The input is a request. Left out are those that may wait or that need a socket, and SQL, which has a target
 * of its own. */
void fuzz_api(struct bytes input)
{
    g_autofree char *request = g_strndup((const char *)input.at, input.size);
    size_t size = strcspn(request, "?");
    if (strncmp(request, "status", size) != 0 && strncmp(request, "export", size) != 0 &&
        strncmp(request, "query", size) != 0) {
        struct tw_snapshot *snapshot = tw_trace_snapshot(golden_trace());
        struct tw_hub *hub = open_hub(golden_trace(), snapshot);
        ask(hub, request);
        close_hub(hub);
        tw_snapshot_release(snapshot);
    }
}
