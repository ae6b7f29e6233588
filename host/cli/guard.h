/* What SIGINT, SIGTERM and SIGHUP do while no event loop can hear them. */
#pragma once

#include "base/staged.h"

/* Let them end the program at once, with a word in place of any line of progress. */
void tw_guard_signals(void);

/* Likewise, and remove this output then. NULL ends that. */
void tw_guard_staged(const struct tw_staged *staged);

/* After libuv has been given them: let them call tw_work_interrupt as well. */
void tw_guard_work(void);
