#include "decode/tracy/handshake.h"

#include "decode/timeline.h"
#include "decode/tracy/items.h"
#include "decode/tracy/welcome.h"

#define PAUSE_TICKS (500 / TW_DECODER_TICK_MS) /* a client waits two seconds for the offer */
#define PATIENCE_TICKS (3000 / TW_DECODER_TICK_MS)

static void offer(struct tw_tracy_handshake *handshake)
{
    uint8_t bytes[12] = "TracyPrf";
    handshake->protocol = handshake->only != 0 ? handshake->only : tw_tracy_protocols[handshake->next];
    handshake->offered_ns = tw_timeline_now();
    bytes[8] = (uint8_t)handshake->protocol;
    handshake->setup->peer->send(handshake->setup->peer, bytes, sizeof bytes);
    handshake->is_offered = true;
}

void tw_tracy_handshake_connect(struct tw_tracy_handshake *handshake)
{
    handshake->ticks = 0;
    handshake->is_offered = false;
    if (!handshake->is_hopeless || handshake->refusals > 0) {
        offer(handshake);
    }
}

static void warn(const struct tw_tracy_handshake *handshake, const char *text)
{
    struct tw_sink *sink = handshake->setup->sink;
    sink->notice(sink, &(struct tw_notice){0, TW_LEVEL_WARN, 0, text});
}

void tw_tracy_handshake_tick(struct tw_tracy_handshake *handshake)
{
    handshake->ticks++;
    if (!handshake->is_offered && handshake->ticks >= PAUSE_TICKS) {
        offer(handshake);
    } else if (handshake->ticks == PATIENCE_TICKS) {
        warn(handshake,
             "connected, but no answer: a Tracy client serves one server at a time, so another may "
             "be attached; still waiting");
    }
}

static bool give_up(struct tw_tracy_handshake *handshake, const char *why, struct tw_error *err)
{
    handshake->refusals = 0;
    if (!handshake->has_succeeded && !handshake->setup->options.has_company) {
        return tw_fail(err, TW_ERR_UNSUPPORTED, "%s: %s", handshake->setup->source, why);
    }
    if (!handshake->is_hopeless) {
        handshake->is_hopeless = true;
        warn(handshake, why);
    }
    return true;
}

bool tw_tracy_handshake_answer(struct tw_tracy_handshake *handshake, uint8_t status, struct tw_error *err)
{
    if (status == TW_TRACY_ACCEPTED && handshake->is_offered) {
        handshake->has_succeeded = true;
        handshake->is_hopeless = false;
        handshake->refusals = 0;
        return true;
    }
    bool is_tracy =
        handshake->is_offered && (status == TW_TRACY_OTHER_PROTOCOL || status == TW_TRACY_USED_UP);
    handshake->setup->peer->hang_up(handshake->setup->peer, is_tracy ? "" : "no Tracy client");
    if (!is_tracy) {
        return give_up(handshake, "what answers at this port is no Tracy client", err);
    }
    if (status == TW_TRACY_USED_UP) {
        return give_up(handshake,
                       "the client has had its one connection; restart it, or build it with TRACY_ON_DEMAND",
                       err);
    }
    if (handshake->only != 0) {
        g_autofree char *why =
            g_strdup_printf("the client refused protocol %u; leave out --tracy-protocol", handshake->only);
        return give_up(handshake, why, err);
    }
    handshake->next = (handshake->next + 1) % TW_TRACY_PROTOCOL_COUNT;
    return ++handshake->refusals < TW_TRACY_PROTOCOL_COUNT ||
           give_up(handshake,
                   "the client speaks an unknown version of Tracy's protocol: tried " TW_TRACY_PROTOCOL_LIST,
                   err);
}
