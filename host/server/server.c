/* The HTTP side, on CivetWeb. Every request is answered here, so CivetWeb itself serves nothing. */
#include "server/server.h"

#include <civetweb.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "server/access.h"
#include "server/api.h"
#include "server/assets.h"

/* CivetWeb gives each open connection a thread, and a browser opens up to six. */
#define THREADS "48"

#define SAFETY_HEADERS                                                                   \
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; " \
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "          \
    "frame-ancestors 'none'; require-trusted-types-for 'script'\r\n"                     \
    "Cross-Origin-Resource-Policy: same-origin\r\n"                                      \
    "X-Content-Type-Options: nosniff\r\n"                                                \
    "Referrer-Policy: same-origin\r\n"                                                   \
    "Cache-Control: no-store\r\n"

struct tw_server {
    struct tw_access access;
    struct tw_hub *hub;
    struct mg_context *http;
    int port;
    char *url;
};

/* CivetWeb tells why it cannot start only through its log, on the thread that starts it. */
static _Thread_local char first_logged[256];

static int on_log(const struct mg_connection *connection, const char *message)
{
    (void)connection;
    if (first_logged[0] == '\0') {
        g_strlcpy(first_logged, message, sizeof first_logged);
    }
    return 1;
}

static const struct tw_asset *find_asset(const char *path)
{
    for (const struct tw_asset *asset = tw_assets; asset->path != NULL; asset++) {
        if (strcmp(asset->path, strcmp(path, "/") == 0 ? "/index.html" : path) == 0) {
            return asset;
        }
    }
    return NULL;
}

/* For a request whose Host and Origin have passed. */
static struct tw_reply answer(struct tw_server *server, const struct mg_connection *connection)
{
    const struct mg_request_info *info = mg_get_request_info(connection);
    const char *query = info->query_string != NULL ? info->query_string : "";
    g_autoptr(GHashTable) params = g_uri_parse_params(query, -1, "&", G_URI_PARAMS_WWW_FORM, NULL);
    if (params == NULL) {
        return tw_api_error(400, "the query must be NAME=VALUE pairs in percent-encoded UTF-8, joined by &");
    }

    /* The page's script, style and icon are the same in every copy of the program, and need no token. */
    const struct tw_asset *asset = find_asset(info->local_uri);
    bool public = asset != NULL && !g_str_has_suffix(asset->path, ".html");
    if (!public && !tw_access_token(&server->access, g_hash_table_lookup(params, "token"))) {
        return tw_api_error(401, "the token is missing or wrong; open the address that tracewire printed");
    }
    if (asset != NULL) {
        if (strcmp(info->request_method, "GET") != 0 && strcmp(info->request_method, "HEAD") != 0) {
            return tw_api_error(405, "%s takes GET", asset->path);
        }
        return (struct tw_reply){200, mg_get_builtin_mime_type(asset->path),
                                 g_bytes_new_static(asset->bytes, asset->size)};
    }

    /* Another site's <img> or <script> sends no Origin. It could not read the answer, but could cause work.
     */
    const char *site = mg_get_header(connection, "Sec-Fetch-Site");
    if (site != NULL && g_str_has_suffix(site, "-site") && mg_get_header(connection, "Origin") == NULL) {
        return tw_api_error(403, "another site's page may not use the API");
    }
    return tw_api_answer(server->hub, info->request_method, info->local_uri, params);
}

static void send_reply(struct mg_connection *connection, struct tw_reply reply, const char *allowed_origin)
{
    size_t size;
    const void *body = g_bytes_get_data(reply.body, &size);
    g_autofree char *sharing = allowed_origin != NULL
                                   ? g_strdup_printf("Access-Control-Allow-Origin: %s\r\n", allowed_origin)
                                   : g_strdup("");
    mg_printf(connection,
              "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n%s" SAFETY_HEADERS "\r\n",
              reply.status, mg_get_response_code_text(connection, reply.status), reply.type, size, sharing);
    if (strcmp(mg_get_request_info(connection)->request_method, "HEAD") != 0) {
        mg_write(connection, body, size);
    }
    g_bytes_unref(reply.body);
}

static int on_request(struct mg_connection *connection)
{
    struct tw_server *server = mg_get_request_info(connection)->user_data;
    const char *host = mg_get_header(connection, "Host");
    const char *origin = mg_get_header(connection, "Origin");
    const char *allowed_origin = NULL;

    struct tw_reply reply;
    if (!tw_access_host(&server->access, host)) {
        reply = tw_api_error(403,
                             "the Host '%.80s' is not allowed; use the address that tracewire printed, "
                             "or add this one with --allow-origin",
                             host != NULL ? host : "");
    } else if (!tw_access_origin(&server->access, origin, host)) {
        reply = tw_api_error(403, "the Origin '%.80s' is not allowed; add it with --allow-origin", origin);
    } else {
        reply = answer(server, connection);
        allowed_origin = origin;
    }
    send_reply(connection, reply, allowed_origin);
    return reply.status;
}

static bool start_http(struct tw_server *server, int port, struct tw_error *err)
{
    g_autofree char *address = g_strdup_printf("%s:%d", server->access.address, port);
    /* clang-format off */
    const char *options[] = {
        "listening_ports", address,
        "num_threads", THREADS,
        "tcp_nodelay", "1",
        "enable_keep_alive", "yes",
        "keep_alive_timeout_ms", "2000",
        "request_timeout_ms", "10000",
        "enable_auth_domain_check", "no",
        NULL,
    };
    /* clang-format on */
    first_logged[0] = '\0';
    server->http =
        mg_start(&(struct mg_callbacks){.begin_request = on_request, .log_message = on_log}, server, options);
    struct mg_server_port bound;
    if (server->http == NULL || mg_get_server_ports(server->http, 1, &bound) != 1) {
        return tw_fail(err, TW_ERR_IO, "the viewer %s; choose another --port or --host", first_logged);
    }
    server->port = bound.port;
    server->url = tw_access_url(&server->access, bound.port);
    return true;
}

static void *stop_http_and_free(void *context)
{
    struct tw_server *server = context;
    mg_stop(server->http);
    tw_hub_free(server->hub);
    tw_access_clear(&server->access);
    g_free(server->url);
    g_free(server);
    return NULL;
}

struct tw_server *tw_server_start(const struct tw_server_setup *setup, struct tw_error *err)
{
    json_object_seed(0); /* Jansson would otherwise do this on whichever thread comes first. */
    struct tw_server *server = g_new0(struct tw_server, 1);
    server->hub = tw_hub_new(setup);
    if (!tw_access_init(&server->access, setup, err) || !start_http(server, setup->port, err)) {
        stop_http_and_free(server);
        return NULL;
    }
    return server;
}

const char *tw_server_url(const struct tw_server *server)
{
    return server->url;
}

void tw_server_update(struct tw_server *server, const struct tw_server_link *links, size_t count)
{
    tw_hub_update(server->hub, links, count);
}

/* CivetWeb's listener sees a stop only when a connection wakes it, so knock until nobody answers. */
static void wait_for_port(struct sockaddr_in address)
{
    for (unsigned pause_ms = 1; pause_ms < 100; pause_ms++) {
        int fd = socket(AF_INET, SOCK_STREAM, 0);
        if (fd < 0) {
            return;
        }
        bool refused = connect(fd, (struct sockaddr *)&address, sizeof address) != 0 && errno == ECONNREFUSED;
        close(fd);
        if (refused) {
            return;
        }
        uv_sleep(pause_ms);
    }
}

void tw_server_stop(struct tw_server *server)
{
    tw_hub_close(server->hub);
    struct sockaddr_in address;
    uv_ip4_addr(server->access.address, server->port, &address);

    /* A thread that serves an idle or stalled browser takes up to two seconds to notice a stop. It no longer
     * touches the trace, so the caller waits only until the port is free. */
    pthread_t thread;
    if (pthread_create(&thread, NULL, stop_http_and_free, server) == 0) {
        pthread_detach(thread);
        wait_for_port(address);
    } else {
        stop_http_and_free(server);
    }
}

#ifdef __SANITIZE_THREAD__
/* So the program may end before CivetWeb has joined its threads. Races in them are still reported. */
const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void)
{
    return "thread:libcivetweb";
}
#endif
