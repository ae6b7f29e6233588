/* What a decoder says to the other end of its link, kept until the link takes it. */
#pragma once

#include <glib.h>

#include "decode/decoder.h"
#include "link/link.h"

struct tw_outbox {
    struct tw_peer peer;
    struct tw_link *link;
    GByteArray *unsent;
    char *hang_up_reason; /* NULL unless the decoder has asked for that */
    bool is_redialling;   /* while it hangs up with an empty reason, which the user need not hear of */
};

void tw__outbox_init(struct tw_outbox *outbox, struct tw_link *link);

/* Carry out what has been asked. Hanging up calls the link's handler, so no decoder may be running. */
void tw__outbox_flush(struct tw_outbox *outbox);

/* The connection that it was meant for is gone. */
void tw__outbox_clear(struct tw_outbox *outbox);

void tw__outbox_close(struct tw_outbox *outbox);
