/* The program's own counters: their samples in the range. */
#include <math.h>

#include "analysis/kernel/sheet.h"

struct samples {
    uint64_t count;
    double min, max, last;
};

static bool add_sample(void *context, const struct tw_event_item *item)
{
    struct samples *samples = context;
    struct tw_value value;
    tw_event_args(&item->event, &value, 1);
    samples->count++;
    samples->last = tw_value_number(&value);
    samples->min = fmin(samples->min, samples->last);
    samples->max = fmax(samples->max, samples->last);
    return true;
}

static void set_real(json_t *row, const char *key, double value)
{
    json_object_set_new(row, key, isfinite(value) ? json_real(value) : json_null());
}

json_t *tw_report_counters(const struct tw_query *query, struct tw_error *err)
{
    struct tw_sheet sheet;
    tw_sheet_open(&sheet, query, err);
    json_t *list = tw_sheet_list(&sheet, "counters");
    for (tw_id id = 1; id <= sheet.track_count; id++) {
        struct samples samples = {0, NAN, NAN, NAN};
        if (sheet.tracks[id].kind == TW_TRACK_COUNTER && sheet.tracks[id].role == TW_AS_NONE) {
            tw_sheet_events(&sheet, id, TW_EVENT_COUNTER, add_sample, &samples);
        }
        if (samples.count > 0) {
            json_t *row = tw_sheet_row(&sheet, list, id);
            tw_row_count(row, "count", samples.count);
            set_real(row, "min", samples.min);
            set_real(row, "max", samples.max);
            set_real(row, "last", samples.last);
        }
    }
    return tw_sheet_close(&sheet);
}
