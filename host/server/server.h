/* Serves the viewer and its API for one trace, on threads of its own. It reads only snapshots, so a slow
 * or absent browser never slows the capture. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "index/trace.h"

struct tw_server;
struct tw_server_extension;

/* What a viewer may have done to the capture. Each is called on a thread of the server, and may be NULL. */
struct tw_server_actions {
    void *context;
    bool (*set)(void *context, const char *source, const char *name, const char *value, struct tw_error *err);

    /* Search for services and list them, after attaching to those of `device` if that is not NULL. */
    json_t *(*services)(void *context, const char *device, struct tw_error *err);

    /* What it may compare the trace with, and the budgets to offer it. Each may be NULL. */
    const struct tw_snapshot *baseline;
    const char *baseline_title, *budgets;
};

struct tw_server_setup {
    struct tw_trace *trace;
    const char *title;                /* what is shown, such as the sources' names */
    const char *saving_to;            /* the file that live data goes to, or NULL */
    const char *host;                 /* the address to bind; anything but loopback needs a token */
    int port;                         /* 0 picks a free one */
    const char *token;                /* NULL: none on loopback, a random one elsewhere */
    const char *const *allow_origins; /* NULL-terminated, or NULL */
    const char *address_options;      /* with which the user can choose another address, for an error */
    const char *pages;                /* a folder to serve in place of the viewer, or NULL */
    const struct tw_server_extension *extension; /* may be NULL */
    struct tw_server_actions actions;
};

/* A live source, as the viewer shows it. */
struct tw_server_link {
    const char *source;
    const char *state;  /* "connected", "waiting" or "ended" */
    const char *detail; /* why it is waiting or has ended; may be empty */
    uint64_t bytes;
};

struct tw_server *tw_server_start(const struct tw_server_setup *setup, struct tw_error *err);

/* The address to open, with the token if there is one. */
const char *tw_server_url(const struct tw_server *server);

/* Tell the viewers that the trace was published or a link changed. Copies `links`, and never waits. */
void tw_server_update(struct tw_server *server, const struct tw_server_link *links, size_t count);

/* Cancel running queries, release every snapshot and free the server. */
void tw_server_stop(struct tw_server *server);
