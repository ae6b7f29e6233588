/* The latency of flows. */
#include "analysis/flows/flows.h"

#include "analysis/series/gather.h"

static bool add_flow(void *context, const struct tw_flow *flow)
{
    struct tw_series_set *set = context;
    struct tw_series *series = NULL;
    for (uint32_t i = 0; i < flow->mark_count; i++) {
        series = tw_gather_series(set, TW_OF_FLOW, TW_MEASURE_LATENCY, flow->name, flow->marks[i].run);
        series->is_lower_bound |= flow->is_past_limit;
    }
    int64_t last_ns = set->sheet.query.end_ns - 1;
    struct tw_spot spot = {flow->start_ns,
                           flow->is_open || flow->awaited_ns == INT64_MAX ? last_ns : flow->awaited_ns,
                           flow->marks[0].track, flow->marks[0].depth};
    if (flow->is_whole) {
        tw_gather_add(set, series, (double)(spot.end_ns - spot.start_ns), 1, spot);
    } else {
        tw_gather_unended(set, series, spot);
    }
    return true;
}

void tw_gather_flows(struct tw_series_set *set)
{
    struct tw_sheet *sheet = &set->sheet;
    if (sheet->ok && tw_gather_wants(set, TW_OF_FLOW, TW_MEASURE_LATENCY)) {
        sheet->ok = tw_query_flows(&sheet->query, add_flow, set, sheet->err);
    }
}
