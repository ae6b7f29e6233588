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
#include "server/download.h"
#include "server/extension.h"
#include "server/folder.h"
#include "server/upload.h"

/* CivetWeb gives each open connection a thread, and a browser opens up to six. */
#define THREADS "48"
#define THREADS_WITH_EXTENSION "128"

#define TOKEN_COOKIE "tracewire-token"

#define OWN_POLICY                                                                                  \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

/* What the user's own pages load is not known. */
#define PAGES_POLICY "frame-ancestors 'none'"

#define SAFETY_HEADERS                              \
    "Cross-Origin-Resource-Policy: same-origin\r\n" \
    "X-Content-Type-Options: nosniff\r\n"           \
    "Referrer-Policy: same-origin\r\n"              \
    "Cache-Control: no-store\r\n"

struct tw_server {
    struct tw_access access;
    struct tw_hub *hub;
    struct tw_opened *opened;
    struct mg_context *http;
    int port;
    char *url;
    char *pages;
    const struct tw_server_extension *extension;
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

static bool is_for_extension(const struct tw_server *server, const struct mg_connection *connection)
{
    const char *path = mg_get_request_info(connection)->local_uri;
    if (server->extension == NULL || !g_str_has_prefix(path, server->extension->path)) {
        return false;
    }
    const char *rest = path + strlen(server->extension->path);
    return rest[0] == '\0' || strcmp(rest, "/") == 0;
}

static bool has_token(const struct tw_server *server, const struct mg_connection *connection,
                      GHashTable *params, GString *headers)
{
    const char *token = g_hash_table_lookup(params, "token");
    if (server->extension == NULL || server->access.token == NULL) {
        return tw_access_token(&server->access, token);
    }
    if (tw_access_token(&server->access, token)) {
        g_autofree char *escaped = g_uri_escape_string(token, NULL, false);
        g_string_append_printf(
            headers, "Set-Cookie: " TOKEN_COOKIE "=%s; Path=/; HttpOnly; SameSite=Strict\r\n", escaped);
        return true;
    }
    char cookie[4096];
    mg_get_cookie(mg_get_header(connection, "Cookie"), TOKEN_COOKIE, cookie, sizeof cookie);
    g_autofree char *kept = g_uri_unescape_string(cookie, NULL);
    return tw_access_token(&server->access, kept);
}

static bool is_reading(const struct mg_request_info *info)
{
    return strcmp(info->request_method, "GET") == 0 || strcmp(info->request_method, "HEAD") == 0;
}

/* For a request whose Host and Origin have passed. */
static struct tw_reply answer(struct tw_server *server, struct mg_connection *connection, GString *headers)
{
    const struct mg_request_info *info = mg_get_request_info(connection);
    const char *query = info->query_string != NULL ? info->query_string : "";
    g_autoptr(GHashTable) params = g_uri_parse_params(query, -1, "&", G_URI_PARAMS_WWW_FORM, NULL);
    if (params == NULL) {
        return tw_api_error(400, "the query must be NAME=VALUE pairs in percent-encoded UTF-8, joined by &");
    }

    /* The page's script, style and icon are the same in every copy of the program, and need no token. */
    const struct tw_asset *asset = server->pages == NULL ? find_asset(info->local_uri) : NULL;
    bool public = asset != NULL && !g_str_has_suffix(asset->path, ".html");
    if (!public && !has_token(server, connection, params, headers)) {
        return tw_api_error(401, "the token is missing or wrong; open the address that tracewire printed");
    }
    if (asset != NULL) {
        if (!is_reading(info)) {
            return tw_api_error(405, "%s takes GET", asset->path);
        }
        return (struct tw_reply){200, mg_get_builtin_mime_type(asset->path),
                                 g_bytes_new_static(asset->bytes, asset->size)};
    }
    bool extended = is_for_extension(server, connection);
    struct tw_reply page;
    if (server->pages != NULL && !extended && is_reading(info) &&
        tw_folder_answer(server->pages, info->local_uri, &page)) {
        return page;
    }

    /* Another site's <img> or <script> sends no Origin. It could not read the answer, but could cause work.
     */
    const char *site = mg_get_header(connection, "Sec-Fetch-Site");
    if (site != NULL && g_str_has_suffix(site, "-site") && mg_get_header(connection, "Origin") == NULL) {
        return tw_api_error(403, "another site's page may not use the API");
    }
    if (extended) {
        return server->extension->answer(server->extension->context, connection, params);
    }
    if (strcmp(info->local_uri, "/api/open") == 0) {
        return tw_upload_answer(server->hub, server->opened, connection);
    }
    const char *trace = g_hash_table_lookup(params, "trace");
    g_autofree char *all_headers = g_strconcat(headers->str, SAFETY_HEADERS, NULL);
    struct tw_download download = {.connection = connection, .headers = all_headers};
    struct tw_reply reply =
        trace != NULL ? tw_opened_answer(server->opened, trace, info->request_method, info->local_uri, params,
                                         &download)
                      : tw_api_answer(server->hub, info->request_method, info->local_uri, params, &download);
    if (download.has_begun) {
        g_clear_pointer(&reply.body, g_bytes_unref);
    }
    return reply;
}

static void send_reply(struct mg_connection *connection, struct tw_reply reply, const char *headers)
{
    size_t size;
    const void *body = g_bytes_get_data(reply.body, &size);
    mg_printf(connection,
              "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n%s" SAFETY_HEADERS "\r\n",
              reply.status, mg_get_response_code_text(connection, reply.status), reply.type, size, headers);
    if (strcmp(mg_get_request_info(connection)->request_method, "HEAD") != 0) {
        mg_write(connection, body, size);
    }
    g_bytes_unref(reply.body);
}

static bool allows_origin(const struct tw_server *server, const struct mg_connection *connection,
                          const char *origin, const char *host)
{
    return tw_access_origin(&server->access, origin, host) ||
           (is_for_extension(server, connection) &&
            g_str_has_prefix(origin, server->extension->origin_prefix));
}

static int on_request(struct mg_connection *connection)
{
    struct tw_server *server = mg_get_request_info(connection)->user_data;
    const char *host = mg_get_header(connection, "Host");
    const char *origin = mg_get_header(connection, "Origin");
    g_autoptr(GString) headers = g_string_new(NULL);
    g_string_printf(headers, "Content-Security-Policy: %s\r\n",
                    server->pages != NULL ? PAGES_POLICY : OWN_POLICY);

    struct tw_reply reply;
    if (!tw_access_host(&server->access, host)) {
        reply = tw_api_error(403,
                             "the Host '%.80s' is not allowed; use the address that tracewire printed, "
                             "or add this one with --allow-origin",
                             host != NULL ? host : "");
    } else if (!allows_origin(server, connection, origin, host)) {
        reply = tw_api_error(403, "the Origin '%.80s' is not allowed; add it with --allow-origin", origin);
    } else {
        if (origin != NULL) {
            g_string_append_printf(headers, "Access-Control-Allow-Origin: %s\r\n", origin);
        }
        reply = answer(server, connection, headers);
    }
    if (reply.body != NULL) {
        send_reply(connection, reply, headers->str);
    }
    return reply.status;
}

static void on_context(const struct mg_context *http)
{
    const struct tw_server *server = mg_get_user_data(http);
    if (server->extension != NULL) {
        server->extension->attach(server->extension->context, (struct mg_context *)http);
    }
}

static bool start_http(struct tw_server *server, const struct tw_server_setup *setup, struct tw_error *err)
{
    /* An extension's clients stay connected, and a busy one may not read for a long time. */
    bool extended = server->extension != NULL;
    g_autofree char *address = g_strdup_printf("%s:%d", server->access.address, setup->port);
    /* clang-format off */
    const char *options[] = {
        "listening_ports", address,
        "num_threads", extended ? THREADS_WITH_EXTENSION : THREADS,
        "tcp_nodelay", "1",
        "enable_keep_alive", "yes",
        "keep_alive_timeout_ms", "2000",
        "request_timeout_ms", extended ? "45000" : "10000",
        "websocket_timeout_ms", "2000",
        "enable_auth_domain_check", "no",
        NULL,
    };
    /* clang-format on */
    first_logged[0] = '\0';
    const struct mg_callbacks callbacks = {
        .begin_request = on_request, .log_message = on_log, .init_context = on_context};
    server->http = mg_start(&callbacks, server, options);
    struct mg_server_port bound;
    if (server->http == NULL || mg_get_server_ports(server->http, 1, &bound) != 1) {
        return tw_fail(err, TW_ERR_IO, "the viewer %s; choose another %s", first_logged,
                       setup->address_options);
    }
    server->port = bound.port;
    server->url = tw_access_url(&server->access, bound.port);
    return true;
}

static void *stop_http_and_free(void *context)
{
    struct tw_server *server = context;
    mg_stop(server->http);
    if (server->extension != NULL) {
        server->extension->release(server->extension->context);
    }
    tw_hub_free(server->hub);
    tw_opened_free(server->opened);
    free(server->pages);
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
    server->opened = tw_opened_new();
    server->extension = setup->extension;
    server->pages = setup->pages != NULL ? tw_folder_open(setup->pages, err) : NULL;
    if (!tw_access_init(&server->access, setup, err) || (setup->pages != NULL && server->pages == NULL) ||
        !start_http(server, setup, err)) {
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
    tw_opened_close(server->opened);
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
