#include "cli/forwarding.h"

#include "cli/console.h"
#include "cli/text.h"

static void say(void *context, const char *text)
{
    struct tw_forwarding *self = context;
    if (tw_throttle_pass(&self->lines, uv_now(&self->session.loop))) {
        tw_say("forwarding to %s: %s", self->session.args->remote, text);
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

bool tw_forwarding_start(struct tw_forwarding *self, struct tw_error *err)
{
    const struct tw_args *args = self->session.args;
    if (args->remote == NULL) {
        return true;
    }
    if (args->source_count > 1) {
        return tw_fail(err, TW_ERR_USAGE, "--send-to-remote takes the bytes of one source, but there are %zu",
                       args->source_count);
    }
    self->session.received = on_received;
    self->relay = tw_relay_open(&self->session.loop, args->remote,
                                &(struct tw_relay_observer){self, say, on_crowded}, err);
    return self->relay != NULL;
}

void tw_forwarding_finish(struct tw_forwarding *self)
{
    if (self->relay == NULL) {
        return;
    }
    struct tw_session *session = &self->session;
    bool was_interrupted = session->interrupted;
    session->interrupted = false; /* a second signal ends the wait */
    self->totals = tw_relay_drain(self->relay, &session->interrupted);
    session->interrupted = was_interrupted;
    g_clear_pointer(&self->relay, tw_relay_close);

    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "forwarded %s to %s", tw_count_of(self->totals.forwarded, "byte").text,
                    session->args->remote);
    if (self->totals.missed > 0) {
        g_string_append_printf(line, "; %s could not be forwarded",
                               tw_count_of(self->totals.missed, "byte").text);
    }
    if (self->totals.breaks > 0) {
        g_string_append_printf(line, "; %s ended early, and the last bytes of each may be lost",
                               tw_count_of(self->totals.breaks, "connection").text);
    }
    tw_say("%s", line->str);
}
