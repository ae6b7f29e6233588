#include "capture/outbox.h"

#define MAX_UNSENT (16u << 20)

static void hang_up(struct tw_peer *peer, const char *reason)
{
    struct tw_outbox *outbox = (struct tw_outbox *)peer;
    g_free(outbox->hang_up_reason);
    outbox->hang_up_reason = g_strdup(reason);
}

static void queue(struct tw_peer *peer, const void *bytes, size_t size)
{
    struct tw_outbox *outbox = (struct tw_outbox *)peer;
    if (outbox->unsent->len + size > MAX_UNSENT) {
        hang_up(peer, "the other end reads nothing");
    } else if (outbox->link->state == TW_LINK_CONNECTED) {
        g_byte_array_append(outbox->unsent, bytes, (guint)size);
    }
}

void tw__outbox_init(struct tw_outbox *outbox, struct tw_link *link)
{
    *outbox = (struct tw_outbox){{queue, hang_up}, link, g_byte_array_new(), NULL, false};
}

void tw__outbox_flush(struct tw_outbox *outbox)
{
    if (outbox->unsent->len > 0) {
        size_t sent = tw_link_send(outbox->link, outbox->unsent->data, outbox->unsent->len);
        g_byte_array_remove_range(outbox->unsent, 0, (guint)sent);
    }
    g_autofree char *reason = g_steal_pointer(&outbox->hang_up_reason);
    if (reason != NULL && outbox->link->state == TW_LINK_CONNECTED) {
        outbox->is_redialling = reason[0] == '\0';
        tw_link_hang_up(outbox->link, reason);
        outbox->is_redialling = false;
    }
}

void tw__outbox_clear(struct tw_outbox *outbox)
{
    g_byte_array_set_size(outbox->unsent, 0);
    g_clear_pointer(&outbox->hang_up_reason, g_free);
}

void tw__outbox_close(struct tw_outbox *outbox)
{
    g_clear_pointer(&outbox->unsent, g_byte_array_unref);
    g_clear_pointer(&outbox->hang_up_reason, g_free);
}
