/* --send-to-remote: a relay beside a session, with what it does told on stderr. */
#pragma once

#include "capture/relay.h"
#include "cli/session.h"

struct tw_forwarding {
    struct tw_session session; /* first, so that its callbacks can find the rest */
    struct tw_relay *relay;    /* NULL if nothing is forwarded */
    struct tw_throttle lines;
    struct tw_relay_totals totals;
};

/* Between opening and running the session. Without the option, these do nothing. */
TW_MUST_CHECK bool tw_forwarding_start(struct tw_forwarding *forwarding, struct tw_error *err);

/* After the run, or its failure: send what still waits, say how much went, and close the relay. */
void tw_forwarding_finish(struct tw_forwarding *forwarding);
