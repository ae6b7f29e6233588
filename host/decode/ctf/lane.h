/* One stream file of a trace, decoded a piece at a time into a queue, so that files can be merged. */
#pragma once

#include <glib.h>

#include "decode/ctf/stream.h"

enum tw_ctf_item_kind {
    TW_ITEM_EVENT,
    TW_ITEM_START,
    TW_ITEM_GAP,
    TW_ITEM_NOTICE
};

struct tw_ctf_item {
    enum tw_ctf_item_kind kind;
    uint32_t run;  /* how many restarts came before it in its file */
    uint64_t time; /* at which it is due; never earlier than the item before it in its run */
    size_t data;   /* where an event's values or a notice's text are in the lane's bytes */
    union {
        struct tw_ctf_event event;
        struct tw_gap gap;
        struct tw_notice notice; /* of a start, only the offset */
    };
};

struct tw_ctf_lane {
    char *path;
    const struct tw_ctf_metadata *metadata;
    bool repeats_warnings; /* another lane tells those of the same metadata */

    struct tw_ctf_stream *stream; /* NULL once the file has ended */
    uint64_t offset;
    struct tw_error failure; /* nothing in the file could be decoded */
    bool has_events;
    uint32_t run;
    uint64_t time;
    GArray *items;
    GByteArray *bytes;
    guint next;
};

/* Begin a pass over the file. With a visitor, that hears everything directly, and the queue stays empty. */
void tw__ctf_lane_start(struct tw_ctf_lane *lane, const struct tw_ctf_visitor *visitor);

/* Empty the queue, and decode the next piece. It may yield nothing. */
TW_MUST_CHECK bool tw__ctf_lane_read(struct tw_ctf_lane *lane, struct tw_error *err);

void tw__ctf_lane_stop(struct tw_ctf_lane *lane);
