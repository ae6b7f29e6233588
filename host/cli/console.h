/* Everything that the program prints. A thread writes it, in order, so that a pager or a paused terminal
 * does not hold up a capture. Call from one thread only. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "base/error.h"

#define TW_ERASE_LINE "\r\033[K"

enum tw_stream {
    TW_STDOUT = 1,
    TW_STDERR = 2,
};

void tw_console_open(void);
void tw_console_close(void); /* waits until all is written */

/* Takes `text`, which is already safe for a terminal. Waits only when 16 MiB are still unwritten. */
void tw_console_write(enum tw_stream stream, GString *text);

/* Print one line of JSON on stdout, and release the value. */
void tw_console_json(json_t *value);

/* Print one line on stderr. The arguments may hold any bytes. */
void tw_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Keep a line at the bottom of stderr, which must be a terminal, until the next call. NULL removes it. */
void tw_console_status(const char *line);

/* While this is set and stderr is a terminal, a second of silence there brings a line of progress. */
void tw_console_show_work(bool is_shown);

bool tw_console_is_terminal(enum tw_stream stream);
bool tw_console_has_colour(enum tw_stream stream);

/* Whether all has been written. */
bool tw_console_is_idle(void);

/* Whether a write to stdout has failed, so that there is no point in printing more. */
bool tw_console_is_gone(void);

/* Wait until all is written, and fail if stdout refused it. A reader that has left is no failure. */
bool tw_console_check(struct tw_error *err);
