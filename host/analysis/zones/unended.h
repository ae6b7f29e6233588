/* Zones that were still open when their run was last heard of. */
#pragma once

#include "analysis/kernel/sheet.h"
#include "analysis/zones/summary.h"

/* The length of a run's last stretch, in which some of its tracks may lack events that were on their way. */
int64_t tw_ragged_ns(const struct tw_run_info *run);

/* The time up to which a run's open spans are known not to have ended. */
int64_t tw_heard_until(struct tw_sheet *sheet, tw_id run);

/* Visit those that start in the sheet's range, track by track and outermost first, but not those of a thread
 * that was deleted. The sample ends where the run was last heard of. */
typedef void tw_unended_visitor(void *context, tw_id site, const struct tw_sample *sample);
void tw_sheet_unended(struct tw_sheet *sheet, tw_unended_visitor *visit, void *context);
