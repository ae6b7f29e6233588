#include "decode/tracy/queries.h"

#define QUERY_SIZE 13
#define MAX_UNANSWERED 1024 /* of each lane */

void tw_tracy_queries_init(struct tw_tracy_queries *queries, struct tw_peer *peer, uint32_t protocol)
{
    *queries = (struct tw_tracy_queries){
        peer, protocol, {.waiting = g_byte_array_new()}, {.waiting = g_byte_array_new()}};
}

void tw_tracy_queries_clear(struct tw_tracy_queries *queries)
{
    g_byte_array_unref(queries->names.waiting);
    g_byte_array_unref(queries->symbols.waiting);
}

static struct tw_tracy_query_lane *lane_of(struct tw_tracy_queries *queries, enum tw_tracy_query query)
{
    return query == TW_TRACY_ASK_SYMBOL || query == TW_TRACY_ASK_FOREIGN ? &queries->symbols
                                                                         : &queries->names;
}

void tw_tracy_queries_add(struct tw_tracy_queries *queries, enum tw_tracy_query query, uint64_t key)
{
    if (queries->peer == NULL) {
        return;
    }
    uint8_t packet[QUERY_SIZE] = {query};
    if (queries->protocol == 64 && query >= TW_TRACY_ASK_FOREIGN) {
        packet[0] = query == TW_TRACY_ASK_SYMBOL ? 9 : 10;
    }
    key = GUINT64_TO_LE(key);
    memcpy(packet + 1, &key, sizeof key);
    g_byte_array_append(lane_of(queries, query)->waiting, packet, sizeof packet);
}

void tw_tracy_queries_answered(struct tw_tracy_queries *queries, enum tw_tracy_query query)
{
    struct tw_tracy_query_lane *lane = lane_of(queries, query);
    lane->unanswered -= lane->unanswered > 0;
}

static void send_lane(struct tw_peer *peer, struct tw_tracy_query_lane *lane)
{
    size_t count = MIN((lane->waiting->len - lane->sent) / QUERY_SIZE, MAX_UNANSWERED - lane->unanswered);
    if (count > 0) {
        peer->send(peer, lane->waiting->data + lane->sent, count * QUERY_SIZE);
        lane->unanswered += count;
        lane->sent += (guint)count * QUERY_SIZE;
    }
    if (lane->sent > lane->waiting->len / 2) {
        g_byte_array_remove_range(lane->waiting, 0, lane->sent);
        lane->sent = 0;
    }
}

void tw_tracy_queries_send(struct tw_tracy_queries *queries)
{
    if (queries->peer != NULL) {
        send_lane(queries->peer, &queries->names);
        send_lane(queries->peer, &queries->symbols);
    }
}

bool tw_tracy_queries_are_open(const struct tw_tracy_queries *queries)
{
    return queries->peer != NULL && (queries->names.unanswered > 0 || queries->names.waiting->len > 0 ||
                                     queries->symbols.unanswered > 0 || queries->symbols.waiting->len > 0);
}

void tw_tracy_queries_close(struct tw_tracy_queries *queries)
{
    static const uint8_t packet[QUERY_SIZE] = {TW_TRACY_ASK_TO_CLOSE};
    struct tw_peer *peer = g_steal_pointer(&queries->peer);
    if (peer != NULL) {
        peer->send(peer, packet, sizeof packet);
    }
}
