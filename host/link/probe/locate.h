/* Finds a structure in the target's memory by the marker that it begins with. */
#pragma once

#include <stdatomic.h>

#include "link/probe/server.h"

struct tw_quarry {
    const char *name;       /* for messages */
    const char *symbols[3]; /* ends in NULL */
    const void *marker;
    size_t marker_size; /* at most TW_MAX_MARKER_SIZE */
    uint32_t alignment;
};

#define TW_MAX_MARKER_SIZE 16

/* Where to look: at the user's address or in the user's range, else at the ELF's symbols, else in the RAM
 * that most Cortex-M chips have. */
struct tw_locator {
    const struct tw_link_options *options;
    uint32_t start, size; /* the user's; a size of 1 is an address, and 0 is none */
    const atomic_bool *is_cancelled;
};

TW_MUST_CHECK bool tw__locator_init(struct tw_locator *locator, const struct tw_link *link,
                                    const atomic_bool *is_cancelled, struct tw_error *err);

bool tw__locator_has_symbol(const struct tw_locator *locator, const struct tw_quarry *quarry);

/* After a failure, `why` says where it looked. */
bool tw__locate(const struct tw_locator *locator, struct tw_debug_server *server,
                const struct tw_quarry *quarry, uint32_t *address, GString *why);
