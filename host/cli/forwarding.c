#include "cli/forwarding.h"

#include "cli/console.h"
#include "cli/text.h"

static void say(void *context, const char *text)
{
    struct tw_forwarding *forwarding = context;
    if (tw_throttle_pass(&forwarding->lines, uv_now(&forwarding->session.loop))) {
        tw_say("forwarding to %s: %s", forwarding->session.args->remote, text);
    }
}

static void on_crowded(void *context, bool is_crowded)
{
    tw_capture_hold_files(((struct tw_forwarding *)context)->session.capture, is_crowded);
}

static void on_received(struct tw_session *session, const uint8_t *bytes, size_t size)
{
    tw_relay_send(((struct tw_forwarding *)session)->relay, bytes, size);
}

bool tw_forwarding_start(struct tw_forwarding *forwarding, struct tw_error *err)
{
    const struct tw_args *args = forwarding->session.args;
    if (args->remote == NULL) {
        return true;
    }
    if (args->source_count > 1) {
        return tw_fail(err, TW_ERR_USAGE, "--send-to-remote takes the bytes of one source, but there are %zu",
                       args->source_count);
    }
    forwarding->session.received = on_received;
    forwarding->relay = tw_relay_open(&forwarding->session.loop, args->remote,
                                      &(struct tw_relay_observer){forwarding, say, on_crowded}, err);
    return forwarding->relay != NULL;
}

void tw_forwarding_finish(struct tw_forwarding *forwarding)
{
    if (forwarding->relay == NULL) {
        return;
    }
    struct tw_session *session = &forwarding->session;
    bool was_interrupted = session->interrupted;
    session->interrupted = false; /* a second signal ends the wait */
    forwarding->totals = tw_relay_drain(forwarding->relay, &session->interrupted);
    session->interrupted = was_interrupted;
    forwarding->totals.missed =
        tw_session_bytes(session) - forwarding->totals.forwarded; /* those that a failure kept back too */
    g_clear_pointer(&forwarding->relay, tw_relay_close);

    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "forwarded %s to %s", tw_count_of(forwarding->totals.forwarded, "byte").text,
                    session->args->remote);
    if (forwarding->totals.missed > 0) {
        g_string_append_printf(line, "; %s could not be forwarded",
                               tw_count_of(forwarding->totals.missed, "byte").text);
    }
    if (forwarding->totals.breaks > 0) {
        g_string_append_printf(line, "; %s ended early, and the last bytes of each may be lost",
                               tw_count_of(forwarding->totals.breaks, "connection").text);
    }
    tw_say("%s", line->str);
}
