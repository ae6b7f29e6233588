/* Makes the instr:: events of a file nest. The instrumentation starts and stops inside functions, and the
 * functions that open Zephelin's own spans return before those spans end. Other events pass unchanged. */
#pragma once

#include "export/zephelin.h"

struct tw_tef_repair;

/* Without `functions`, they pass unchanged too, and only tw__tef_repair_end_run has an effect. */
struct tw_tef_repair *tw__tef_repair_new(bool functions,
                                         void (*emit)(void *context, const struct tw_zephelin_event *event),
                                         void *context);
void tw__tef_repair_free(struct tw_tef_repair *repair);

/* Drops a function's E that has no B, and delays one until the spans that began inside it have ended. */
void tw__tef_repair_pass(struct tw_tef_repair *repair, const struct tw_zephelin_event *event);

/* Close the open functions 0.1 microseconds after their thread's last event. If another run follows, close
 * the other spans too, or all of that run would seem to lie inside them. */
void tw__tef_repair_end_run(struct tw_tef_repair *repair, bool another_follows);
