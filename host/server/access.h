/* Who may ask: the rules for the Host and Origin headers and for the token. */
#pragma once

#include <glib.h>
#include <netinet/in.h>

#include "server/server.h"

struct tw_access {
    char address[INET_ADDRSTRLEN]; /* the one to bind */
    bool loopback;
    char *token;        /* NULL if none is needed */
    GPtrArray *hosts;   /* the names that a Host header may give, in lower case */
    GPtrArray *origins; /* spelled as a browser sends them */
};

/* Call tw_access_clear whether or not it succeeds. */
TW_MUST_CHECK bool tw_access_init(struct tw_access *access, const struct tw_server_setup *setup,
                                  struct tw_error *err);
void tw_access_clear(struct tw_access *access);

/* The address for a person to open; free it with g_free. */
char *tw_access_url(const struct tw_access *access, int port);

/* Each takes what the request gave, or NULL if it gave nothing. */
bool tw_access_host(const struct tw_access *access, const char *host);
bool tw_access_origin(const struct tw_access *access, const char *origin, const char *host);
bool tw_access_token(const struct tw_access *access, const char *token);
