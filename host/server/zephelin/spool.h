/* A file without a name that grows at its end: for what would not fit in memory. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "base/error.h"

struct tw_spool {
    int fd;
    char *folder; /* NULL until it is open */
    uint64_t size;
};

TW_MUST_CHECK bool tw_spool_open(struct tw_spool *spool, const char *folder, struct tw_error *err);
void tw_spool_close(struct tw_spool *spool);

TW_MUST_CHECK bool tw_spool_append(struct tw_spool *spool, const void *bytes, size_t size,
                                   struct tw_error *err);

/* All of the range must have been appended. Another thread may append meanwhile. */
TW_MUST_CHECK bool tw_spool_read(const struct tw_spool *spool, uint64_t offset, void *bytes, size_t size,
                                 struct tw_error *err);

/* Append `size` bytes to `out`, and the rest of the line in which they end. */
TW_MUST_CHECK bool tw_spool_read_lines(const struct tw_spool *spool, uint64_t offset, size_t size,
                                       GString *out, struct tw_error *err);

/* Keep the first `size` bytes. */
TW_MUST_CHECK bool tw_spool_cut(struct tw_spool *spool, uint64_t size, struct tw_error *err);
