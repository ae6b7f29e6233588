/* A link brings the bytes of one source to a libuv loop. It knows nothing of what they mean. */
#pragma once

#include <stdint.h>
#include <uv.h>

#include "base/error.h"
#include "base/settings.h"

enum tw_link_state {
    TW_LINK_OPENING,   /* nothing has been tried yet */
    TW_LINK_WAITING,   /* the other end is not there, and the link keeps trying */
    TW_LINK_CONNECTED, /* bytes that arrive in one stay in this state continue each other */
    TW_LINK_ENDED,     /* every byte has been read */
    TW_LINK_FAILED,
};

/* Called from the loop. A handler must not close the link. */
struct tw_link_handler {
    void *context;
    void (*data)(void *context, const uint8_t *bytes, size_t size);
    void (*changed)(void *context, enum tw_link_state previous);

    /* A warning about the bytes, or NULL. With `is_break`, the next do not continue the last. May be NULL. */
    void (*remark)(void *context, const char *text, bool is_break);
};

/* What the user said of a source besides naming it. Any member may be NULL. What they point to outlives the
 * link. */
struct tw_link_options {
    const char *const *settings;
    const char *format;
    const char *elf_path;

    /* Look a variable up in the ELF, as that is now. Called from any thread. */
    bool (*find_symbol)(const char *elf_path, const char *name, uint64_t *address);
};

/* Only the link writes these fields, but for `greeting` and `expected_format`. */
struct tw_link {
    char *name;       /* the source as the user wrote it, unless that is no name, as `-` is not */
    const char *path; /* opens the same file or device; NULL if there is none */
    bool live;        /* the bytes come at their own pace, and cannot be read a second time */
    bool endless;     /* it reconnects, so it never ends or fails once it is open */
    bool is_folder;   /* it has no bytes: it calls `data` with none, once a turn, until tw_link_end */
    enum tw_link_state state;
    char detail[256]; /* the state in words, with its cause */
    uint64_t bytes;
    const char *format; /* the name of the only one that its bytes can have; NULL if they may have any */
    const char
        *likely_format; /* what this connection says of itself, as an RTT channel's name does; may be NULL */
    unsigned baud;      /* of a serial port; 0 for other links */
    int port;           /* on which it listens; 0 if it does not */

    const char *greeting;        /* sent on each new connection of an endless link; may be NULL */
    const char *expected_format; /* the one that will be decoded, if that is settled before the start */

    struct tw_link_options options;
    const struct tw_link_type *type;
    uv_loop_t *loop;
    struct tw_link_handler handler;
    bool is_stopped, is_suspended;
};

/* The options that links declare. */
extern const struct tw_setting tw_link_settings[];

/* Check a source and take hold of what it names, without reading. A source that can never work, such as a
 * bad port number, fails here; a peer that is not there yet does not. */
struct tw_link *tw_link_open(uv_loop_t *loop, const char *source, const struct tw_link_options *options,
                             struct tw_error *err);

/* As tw_link_open, for a TCP server at HOST:PORT that is to be sent to. */
struct tw_link *tw_link_open_server(uv_loop_t *loop, const char *address, struct tw_error *err);

/* Copy up to `*size` of the first bytes of a link that is not live, which still delivers them later. */
TW_MUST_CHECK bool tw_link_peek(struct tw_link *link, uint8_t *bytes, size_t *size, struct tw_error *err);

void tw_link_start(struct tw_link *link, const struct tw_link_handler *handler);

/* From now on no handler is called, and the fields stay as they are, although the loop may run on.
 * A link through a probe waits here until it has left its target running freely. */
void tw_link_stop(struct tw_link *link);

/* The folder has been read. */
void tw_link_end(struct tw_link *link);

/* Pause or go on reading a link that is not live. */
void tw_link_hold(struct tw_link *link, bool is_held);

/* Write to an endless link without waiting, and return how much it took: none unless it is connected. */
size_t tw_link_send(struct tw_link *link, const void *bytes, size_t size);

/* How much of what this connection took has not reached the other end yet. */
size_t tw_link_unsent(const struct tw_link *link);

/* End the connection of a link that dials, which then makes another: at once if `reason` is empty. Other
 * links ignore it. */
void tw_link_hang_up(struct tw_link *link, const char *reason);

/* Have a link that dials end its connection and make no other, or with a NULL `reason` dial again. Other
 * links ignore it. */
void tw_link_suspend(struct tw_link *link, const char *reason);

/* No handler is called after this. The loop must run once more, to free the link's handles. */
void tw_link_close(struct tw_link *link);

/* "waiting", "connected" or "ended". */
const char *tw_link_state_name(enum tw_link_state state);
