/* Writes TEF events to a spool, a line each, so that on each thread time never goes back: Zephelin's viewer
 * drops an event that is older than the newest on its thread.
 *
 * Firmware with delayed emission sends an inference's layers after its end. So what follows the beginning of
 * an inference is held back until the layers have come or are no longer expected. If an event comes too late
 * even so, the end of the spool is written again. */
#pragma once

#include "export/zephelin.h"
#include "server/zephelin/spool.h"

struct tw_order;

struct tw_order *tw_order_new(void);
void tw_order_free(struct tw_order *order);

void tw_order_add(struct tw_order *order, const struct tw_zephelin_event *event);

/* Whether some events are not written yet. */
bool tw_order_is_holding(const struct tw_order *order);

/* Whether an inference is running whose layers will come late, as an earlier one's did. */
bool tw_order_expects_layers(const struct tw_order *order);

struct tw_order_outcome {
    uint64_t unchanged; /* how much of the spool is as it was; less than all if its end was written again */
    bool misplaced;     /* an event was too late even for that */
};

/* Write what need not be held back, or with `all`, everything. New thread names go first. */
TW_MUST_CHECK bool tw_order_write(struct tw_order *order, bool all, struct tw_zephelin *converter,
                                  struct tw_spool *spool, struct tw_order_outcome *outcome,
                                  struct tw_error *err);
