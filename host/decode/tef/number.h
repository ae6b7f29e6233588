/* JSON's numbers, read from their text: a double holds neither 64 bits nor the nanoseconds of a date. */
#pragma once

#include "model/value.h"

/* Billionths of a nanosecond. A start and a duration are added before they are rounded, so that a span that
 * ends with its parent in the file still does afterwards. */
typedef __int128 tw_fine_time;

/* False unless `text` is a decimal number that the timeline can hold. */
bool tw_fine_time_parse(const char *microseconds, tw_fine_time *time);

/* To the nearest nanosecond. False if the timeline cannot hold it. */
bool tw_fine_time_round(tw_fine_time time, int64_t *ns);

/* An integer or a double. Anything else, and an integer past 64 bits, is a string that points to `text`. */
struct tw_value tw_number_value(const char *text);
