/* Two series in the same bins. */
#pragma once

#include "analysis/series/series.h"

/* {edges, logarithmic, before, after}: the share of each one's samples in each bin. Either series may be
 * NULL, and then has no list. */
json_t *tw_report_histograms(const struct tw_series *before, const struct tw_series *after);
