/* One source of a capture: its link, and the decoder that its content calls for. */
#pragma once

#include <glib.h>
#include <stdio.h>

#include "capture/content.h"
#include "capture/outbox.h"
#include "capture/tap.h"

struct tw_source {
    struct tw_capture *capture;
    const struct tw_source_setup *setup;
    struct tw_link *link;
    enum tw_content content;
    const struct tw_format *format;
    struct tw_tap tap;
    struct tw_outbox outbox;
    struct tw_decoder *decoder; /* NULL again once it has finished or failed */
    GByteArray *first_bytes;    /* of a pipe, until its content is known */
    GByteArray *unclaimed;      /* the first bytes of a live link, while its format is only the default */
    FILE *spool;                /* a .twt that is coming through a pipe */

    uint64_t bytes_at_connect;
    uint64_t fed_at;     /* the loop's time */
    bool is_fresh;       /* live bytes have come since the decoder last heard of a silence */
    bool fruitless;      /* the last connection brought no bytes */
    bool is_redialling;  /* the decoder hung up to try again, and the observer has not heard of it */
    bool told_connected; /* the observer has heard of the present connection */
};

/* Open the link, and tell a file's content. Close the source after a failure too. */
TW_MUST_CHECK bool tw__source_open(struct tw_source *source, uv_loop_t *loop,
                                   const struct tw_source_setup *setup, struct tw_error *err);

/* Give the source somewhere to decode to. What follows needs it. */
TW_MUST_CHECK bool tw__source_attach(struct tw_source *source, struct tw_sink *sink,
                                     const struct tw_capture_observer *observer, struct tw_error *err);

TW_MUST_CHECK bool tw__source_feed(struct tw_source *source, const uint8_t *bytes, size_t size,
                                   struct tw_error *err);
TW_MUST_CHECK bool tw__source_link_changed(struct tw_source *source, enum tw_link_state previous,
                                           struct tw_error *err);

TW_MUST_CHECK bool tw__source_remark(struct tw_source *source, const char *text, bool is_break,
                                     struct tw_error *err);

/* Tell the decoder if the link has gone quiet. Returns whether to call again soon. */
bool tw__source_tick(struct tw_source *source);

/* Whether tw__source_converse has anything to do, every TW_DECODER_TICK_MS. */
bool tw__source_is_conversing(const struct tw_source *source);
TW_MUST_CHECK bool tw__source_converse(struct tw_source *source, struct tw_error *err);

/* The capture is stopping. Returns whether the source has more to send or to wait for. */
bool tw__source_leave(struct tw_source *source);

/* No more bytes will be fed. Calling it again does nothing. */
TW_MUST_CHECK bool tw__source_finish(struct tw_source *source, struct tw_error *err);

/* Open a source whose content is a .twt. A pipe must have ended. */
struct tw_trace *tw__source_open_trace(struct tw_source *source, struct tw_error *err);

void tw__source_close(struct tw_source *source);
