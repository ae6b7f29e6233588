#include "server/access.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <string.h>
#include <uv.h>

static bool resolve(struct tw_access *access, const char *host, struct tw_error *err)
{
    if (strchr(host, ':') != NULL) {
        return tw_fail(err, TW_ERR_USAGE,
                       "cannot serve the viewer on '%s': give an IPv4 address or a name, without a port",
                       host);
    }
    struct addrinfo *found;
    int status = getaddrinfo(host, NULL, &(struct addrinfo){.ai_family = AF_INET}, &found);
    if (status != 0) {
        return tw_fail(err, TW_ERR_IO, "cannot serve the viewer on '%s': %s", host, gai_strerror(status));
    }
    struct in_addr address = ((const struct sockaddr_in *)found->ai_addr)->sin_addr;
    freeaddrinfo(found);
    inet_ntop(AF_INET, &address, access->address, sizeof access->address);
    access->loopback = ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return true;
}

/* People paste origins from the address bar: with a slash, in any case, with the scheme's own port. */
static bool allow_origin(struct tw_access *access, const char *text, struct tw_error *err)
{
    g_autofree char *lower = g_strstrip(g_ascii_strdown(text, -1));
    g_autoptr(GUri) uri = g_uri_parse(lower, G_URI_FLAGS_NONE, NULL);
    const char *host = uri != NULL ? g_uri_get_host(uri) : NULL;
    if (host == NULL || host[0] == '\0' || strchr(host, '*') != NULL || strlen(g_uri_get_path(uri)) > 1) {
        return tw_fail(err, TW_ERR_USAGE,
                       "'%s' is not an origin: give a scheme, one host and perhaps a port, "
                       "such as http://localhost:5173",
                       text);
    }
    const char *scheme = g_uri_get_scheme(uri);
    int port = g_uri_get_port(uri);
    if ((port == 80 && strcmp(scheme, "http") == 0) || (port == 443 && strcmp(scheme, "https") == 0)) {
        port = -1;
    }
    g_ptr_array_add(access->origins, g_uri_join(G_URI_FLAGS_NONE, scheme, NULL, host, port, "", NULL, NULL));
    g_ptr_array_add(access->hosts, g_strdup(host));
    return true;
}

static bool choose_token(struct tw_access *access, const char *given, struct tw_error *err)
{
    if (given != NULL) {
        access->token = g_strdup(given);
        return given[0] != '\0' || tw_fail(err, TW_ERR_USAGE, "the viewer's token is empty");
    }
    if (access->loopback) {
        return true;
    }
    uint64_t random[2];
    int status = uv_random(NULL, NULL, random, sizeof random, 0, NULL);
    if (status != 0) {
        return tw_fail(err, TW_ERR_IO, "cannot make a token for the viewer: %s", uv_strerror(status));
    }
    access->token =
        g_strdup_printf("%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x", random[0], random[1]);
    return true;
}

bool tw_access_init(struct tw_access *access, const struct tw_server_setup *setup, struct tw_error *err)
{
    *access = (struct tw_access){
        .hosts = g_ptr_array_new_with_free_func(g_free),
        .origins = g_ptr_array_new_with_free_func(g_free),
    };
    const char *host = setup->host != NULL ? setup->host : "127.0.0.1";
    if (!resolve(access, host, err) || !choose_token(access, setup->token, err)) {
        return false;
    }
    g_ptr_array_add(access->hosts, g_strdup("localhost"));
    g_ptr_array_add(access->hosts, g_ascii_strdown(host, -1));
    if (!access->loopback) {
        g_ptr_array_add(access->hosts, g_ascii_strdown(g_get_host_name(), -1));
    }
    for (const char *const *origin = setup->allow_origins; origin != NULL && *origin != NULL; origin++) {
        if (!allow_origin(access, *origin, err)) {
            return false;
        }
    }
    return true;
}

void tw_access_clear(struct tw_access *access)
{
    g_free(access->token);
    g_ptr_array_unref(access->hosts);
    g_ptr_array_unref(access->origins);
}

char *tw_access_url(const struct tw_access *access, int port)
{
    const char *host = strcmp(access->address, "0.0.0.0") == 0 ? "127.0.0.1" : access->address;
    if (access->token == NULL) {
        return g_strdup_printf("http://%s:%d/", host, port);
    }
    g_autofree char *token = g_uri_escape_string(access->token, NULL, false);
    return g_strdup_printf("http://%s:%d/?token=%s", host, port, token);
}

/* A page that rebinds its own name to this machine still sends that name, so names are checked and numeric
 * addresses need not be. Any port will do, because a tunnel changes it. */
bool tw_access_host(const struct tw_access *access, const char *host)
{
    g_autofree char *url = g_strconcat("http://", host, NULL);
    g_autofree char *name = NULL;
    if (host == NULL || strpbrk(host, "@/?#%") != NULL ||
        !g_uri_split_network(url, G_URI_FLAGS_NONE, NULL, &name, NULL, NULL)) {
        return false;
    }
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_hostname_is_ip_address(lower) ||
           g_ptr_array_find_with_equal_func(access->hosts, lower, g_str_equal, NULL);
}

bool tw_access_origin(const struct tw_access *access, const char *origin, const char *host)
{
    g_autofree char *own = g_strconcat("http://", host, NULL);
    return origin == NULL || g_ascii_strcasecmp(origin, own) == 0 ||
           g_ptr_array_find_with_equal_func(access->origins, origin, g_str_equal, NULL);
}

bool tw_access_token(const struct tw_access *access, const char *token)
{
    if (access->token == NULL) {
        return true;
    }
    if (token == NULL || strlen(token) != strlen(access->token)) {
        return false;
    }
    /* The time taken must not tell how much of a guess was right. */
    unsigned difference = 0;
    for (size_t i = 0; token[i] != '\0'; i++) {
        difference |= (unsigned char)(token[i] ^ access->token[i]);
    }
    return difference == 0;
}
