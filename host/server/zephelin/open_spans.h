/* The spans that Zephelin's viewer has open, so that they can be ended at a gap.
 *
 * That viewer knows no gaps, and an E closes its innermost span whatever the name. So after one lost E, each
 * enclosing span would get another's end, and the outermost would hold all that follows. */
#pragma once

#include "export/zephelin.h"

struct tw_open_spans;

struct tw_open_spans *tw_open_spans_new(void);
void tw_open_spans_free(struct tw_open_spans *spans);

/* Note an event, in the order of the input. Memory is bounded: spans past a limit are not ended by a cut. */
void tw_open_spans_follow(struct tw_open_spans *spans, const struct tw_zephelin_event *event);

/* Emit an E with `"args":{"incomplete":true}` for each open span, innermost first, and forget them. `emit`
 * must not pass these back. */
void tw_open_spans_cut(struct tw_open_spans *spans, uint64_t time_ns,
                       void (*emit)(void *context, const struct tw_zephelin_event *event), void *context);
