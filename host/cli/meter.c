#include "cli/meter.h"

#include <glib.h>
#include <inttypes.h>

#include "base/number.h"

void tw_meter_start(struct tw_meter *meter)
{
    struct tw_work work = tw_work_now();
    *meter = (struct tw_meter){g_get_monotonic_time(), work, work.events};
}

/* A query does not know how many passes its caller will make, so it has a count and no share. */
char *tw_meter_read(struct tw_meter *meter)
{
    struct tw_work work = tw_work_now();
    bool has_told = work.doing != meter->last.doing || work.done != meter->last.done;
    meter->last = work;
    int64_t seconds = (g_get_monotonic_time() - meter->started_us) / G_USEC_PER_SEC;
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%" PRId64 ":%02" PRId64 "  ", seconds / 60, seconds % 60);
    if (has_told && work.total > 0) {
        g_string_append_printf(line, "%s: %.0f%%", work.doing,
                               100.0 * (double)MIN(work.done, work.total) / (double)work.total);
    } else if (has_told) {
        g_string_append_printf(line, "%s: %s", work.doing, tw_size(work.done).text);
    } else if (work.events > meter->earlier_events) {
        g_string_append_printf(line, "working: %s read",
                               tw_count_of(work.events - meter->earlier_events, "event").text);
    } else {
        g_string_append(line, "working");
    }
    meter->earlier_events = has_told ? work.events : meter->earlier_events;
    return g_string_free(line, FALSE);
}
