/* What every command does with its sources: one capture on a loop that signals and -s can stop, with the
 * links' changes, the gaps and the notices told on stderr. */
#pragma once

#include "capture/fleet.h"
#include "cli/options.h"
#include "cli/throttle.h"
#include "cli/transcript.h"

/* A command sets the first group of fields, with the rest zero, and then opens the session. */
struct tw_session {
    const struct tw_args *args;
    const char *live_output; /* these three are as in struct tw_capture_setup */
    bool must_end, totals_only;
    bool awaits_more;         /* --all implies it */
    bool reports_problems;    /* the command's own output has the gaps and notices, so stderr does not */
    bool prints_messages;     /* at --level: as they come from a live source, otherwise at the end */
    bool discards_on_failure; /* the command then removes the output */
    bool hides_links;         /* their changes are not told */

    /* As in struct tw_capture_observer. Either may be NULL. */
    void (*published)(struct tw_session *session);
    void (*received)(struct tw_session *session, const uint8_t *bytes, size_t size);

    struct tw_capture *capture;
    struct tw_fleet *fleet;
    bool interrupted; /* by a signal */
    bool defers_signals;
    uv_loop_t loop;
    uv_signal_t signals[3];
    uv_timer_t deadline, console_watch;
    struct tw_transcript *transcript;
    bool echoing; /* the transcript is printed as things come */
    struct tw_throttle problems;
    uint64_t input_size; /* of the sources, if all are files; else 0 */
};

/* Close the session after a failure too. */
TW_MUST_CHECK bool tw_session_open(struct tw_session *session, struct tw_error *err);

/* Capture until the sources end, the time is up or a signal comes, and finish the trace. */
TW_MUST_CHECK bool tw_session_run(struct tw_session *session, struct tw_error *err);

/* After a run: fail if nothing arrived, or if a file was not read to its end. */
TW_MUST_CHECK bool tw_session_check_result(struct tw_session *session, struct tw_error *err);

/* The second of those alone. */
TW_MUST_CHECK bool tw_session_check_files(struct tw_session *session, struct tw_error *err);

void tw_session_wait_for_signal(struct tw_session *session);
void tw_session_close(struct tw_session *session);

/* Its start and its counts of events, losses, gaps and bytes are over all files of a rotation. */
void tw_session_overview(const struct tw_session *session, struct tw_overview *out);
uint64_t tw_session_bytes(const struct tw_session *session); /* received, over all sources */

/* Read a whole TRACE and let `report` print it. */
TW_MUST_CHECK bool tw_session_report(struct tw_session *session,
                                     bool (*report)(const struct tw_args *args,
                                                    const struct tw_snapshot *snapshot, struct tw_error *err),
                                     struct tw_error *err);
