/* What SIGINT, SIGTERM and SIGHUP do while no event loop can hear them. */
#pragma once

#include "base/staged.h"

/* Let them end the program at once, with a word in place of any line of progress. */
void tw_guard_signals(void);

/* As tw_staged_open, and a signal removes this output before it ends the program. */
TW_MUST_CHECK bool tw_guard_open(struct tw_staged *staged, const char *name, const char *const *files,
                                 bool overwrite, struct tw_error *err);

/* Remove it unless it was committed, and give any error the name that the user knows. */
void tw_guard_close(struct tw_staged *staged, struct tw_error *err);

/* After libuv has been given them: let them call tw_work_interrupt as well. */
void tw_guard_work(void);
