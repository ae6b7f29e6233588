/* What a kind of link implements, and what it is given. A new kind is one file and a row in link.c. */
#pragma once

#include <glib.h>

#include "link/link.h"

struct tw_link_type {
    const char *scheme; /* what stands before the colon */
    const char *syntax; /* for messages */
    size_t size;        /* of the kind's own struct, which begins with a struct tw_link */

    /* `address` is what follows the colon. `close` is called after a failure too. */
    bool (*open)(struct tw_link *link, const char *address, struct tw_error *err);
    bool (*peek)(struct tw_link *link, uint8_t *bytes, size_t *size, struct tw_error *err);
    void (*start)(struct tw_link *link);
    void (*close)(struct tw_link *link);

    int (*descriptor)(const struct tw_link *link);    /* of an endless link that is connected; never blocks */
    void (*hold)(struct tw_link *link, bool is_held); /* may be NULL */
    void (*hang_up)(struct tw_link *link, const char *reason); /* may be NULL */
    void (*suspend)(struct tw_link *link, const char *reason); /* may be NULL; `start` undoes it */
    void (*stop)(struct tw_link *link);                        /* may be NULL */

    /* These stand in for `descriptor`. */
    size_t (*send)(struct tw_link *link, const void *bytes, size_t size);
    size_t (*unsent)(const struct tw_link *link);
};

extern const struct tw_link_type tw__link_file, tw__link_stdin, tw__link_tcp, tw__link_listen,
    tw__link_serial, tw__link_server, tw__link_tracy, tw__link_gdb, tw__link_openocd, tw__link_itm,
    tw__link_simulated;

/* The length of "scheme:" at the start of the kind's syntax; 0 if it has no scheme. */
static inline int tw__link_prefix_size(const struct tw_link *link)
{
    return link->type->scheme != NULL ? (int)strlen(link->type->scheme) + 1 : 0;
}

void tw__link_rename(struct tw_link *link, const char *name); /* while it opens */
void tw__link_deliver(struct tw_link *link, const void *bytes, size_t size);
void tw__link_remark(struct tw_link *link, const char *text, bool is_break);

/* Read the setting `name`, in decimal or with 0x. `*number` stays as it is if none was given. */
TW_MUST_CHECK bool tw__link_number(const struct tw_link *link, const char *name, uint32_t min, uint32_t max,
                                   uint32_t *number, struct tw_error *err);
bool tw__number_in(const char *text, uint32_t min, uint32_t max, uint32_t *number);

/* The handler hears of it unless both the state and its words are as they were. */
void tw__link_set_state(struct tw_link *link, enum tw_link_state state, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* libuv frees a handle after its owner is gone, so each has an allocation of its own. */
uv_timer_t *tw__link_timer(struct tw_link *link);
void tw__link_release(void *handle); /* NULL is ignored */
