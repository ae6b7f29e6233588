/* Why the worst case of a broken budget was so bad. */
#pragma once

#include "analysis/series/series.h"

/* An array of sentences about the sample of the series at this spot. */
json_t *tw_explain_worst(const struct tw_query *query, const struct tw_series *series, struct tw_spot spot,
                         int64_t origin_ns);
