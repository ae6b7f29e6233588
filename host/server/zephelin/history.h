/* The present run of the target as TEF, for any number of viewers.
 *
 * The capture only spools its bytes. They are converted when a viewer's thread asks, once for all viewers,
 * into a second spool, in which each viewer has a cursor. So memory depends on neither the length of the
 * capture nor the pace of a viewer. Every call is safe from any thread. */
#pragma once

#include "export/zephelin.h"
#include "server/zephelin/log.h"

struct tw_history;

/* A viewer's place. The caller owns it, and the history writes it. */
struct tw_cursor {
    uint64_t offset;
    bool stale;        /* what the viewer has is void, and it has not heard so */
    json_t *described; /* the names that the viewer was given for what it has */
};

/* The spools are made in `folder`. The metadata and the build must outlive the history. */
struct tw_history *tw_history_new(const struct tw_ctf_metadata *metadata, const struct tw_build *build,
                                  const char *folder, struct tw_log log, struct tw_error *err);
void tw_history_free(struct tw_history *history);

/* Never waits for a viewer. No bytes at all say that the link dropped. */
TW_MUST_CHECK bool tw_history_feed(struct tw_history *history, const uint8_t *bytes, size_t size,
                                   struct tw_error *err);

/* ---- Converting ---- */

/* A mark after all that was fed so far. */
uint64_t tw_history_mark(struct tw_history *history);

/* Do a few milliseconds of work towards the mark. True once it is reached. */
bool tw_history_convert(struct tw_history *history, uint64_t mark);

/* Let go of events that were held back for bytes which have not come. Returns when to call again. */
int64_t tw_history_settle(struct tw_history *history);

/* What went wrong with a spool; NULL if nothing has. After a failure, nothing more is converted. */
const char *tw_history_failure(struct tw_history *history);

/* ---- What all viewers share ---- */

/* The events since the last reset, sent or not, without `thread_name` events. */
uint64_t tw_history_count(struct tw_history *history);

/* A new array, as tw_zephelin_metadata. Zephelin's viewer keeps the first names that it hears until a reset,
 * so the cursor goes back to the beginning if more become known. */
json_t *tw_history_describe(struct tw_history *history, struct tw_cursor *cursor);

/* While streaming, every event is due to the viewers as soon as it is converted. */
void tw_history_stream(struct tw_history *history, const struct tw_cursor *asker, bool on);

/* Whether a viewer that is still there has started streaming. */
bool tw_history_is_streaming(struct tw_history *history);

/* Make all converted events due. */
void tw_history_collect(struct tw_history *history);

/* Forget the events. All viewers but `untold`, which may be NULL, hear of it. */
void tw_history_reset(struct tw_history *history, struct tw_cursor *untold);

/* ---- Reading ---- */

/* A newcomer is due all that was due to anyone. */
void tw_history_join(struct tw_history *history, struct tw_cursor *cursor);
void tw_history_leave(struct tw_history *history, struct tw_cursor *cursor);

struct tw_batch {
    bool reset; /* the viewer must forget what it has before it takes these */
    bool any;   /* there are events */
    bool more;  /* and others are due */
    uint64_t total_count;
};

/* Append to `out` the next events that are due, each followed by a comma. */
struct tw_batch tw_history_read(struct tw_history *history, struct tw_cursor *cursor, GString *out);
