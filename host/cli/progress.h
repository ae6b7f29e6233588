/* How a capture is going, on stderr: one updating line on a terminal, otherwise a line now and then. */
#pragma once

#include "cli/session.h"

/* It must outlive the session, whose loop closes its timer. */
struct tw_progress {
    struct tw_session *session;
    uv_timer_t timer;
    bool terminal;
    uint64_t started_ms, last_ms, last_events, last_bytes;
};

void tw_progress_start(struct tw_progress *progress, struct tw_session *session);

/* Bytes received for each byte of the file. */
double tw_compression_ratio(uint64_t received, uint64_t file_bytes);

/* Say what the finished session has saved, if it has saved anything. */
void tw_progress_say_saved(const struct tw_session *session);
