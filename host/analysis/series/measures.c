/* The kinds, measures and units of series, as people and JSON spell them. */
#include <math.h>

#include "analysis/series/series.h"

#define HAS(measure) (1u << TW_MEASURE_##measure)

const struct tw_kind_facts tw_kinds[TW_SERIES_KIND_COUNT] = {
    [TW_OF_ZONE] = {"zone", HAS(DURATION) | HAS(SELF) | HAS(PERIOD), TW_MEASURE_DURATION},
    [TW_OF_INTERRUPT] = {"interrupt", HAS(DURATION) | HAS(SELF) | HAS(PERIOD) | HAS(LOAD),
                         TW_MEASURE_DURATION},
    [TW_OF_FRAME] = {"frame", HAS(DURATION) | HAS(PERIOD), TW_MEASURE_DURATION},
    [TW_OF_INTERVAL] = {"interval", HAS(DURATION), TW_MEASURE_DURATION},
    [TW_OF_THREAD] = {"thread",
                      HAS(RESPONSE) | HAS(EXECUTION) | HAS(READY) | HAS(PERIOD) | HAS(LOAD) | HAS(BUSY),
                      TW_MEASURE_RESPONSE},
    [TW_OF_CPU] = {"cpu", HAS(LOAD), TW_MEASURE_LOAD},
    [TW_OF_FLOW] = {"flow", HAS(LATENCY), TW_MEASURE_LATENCY},
    [TW_OF_COUNTER] = {"counter", HAS(VALUE), TW_MEASURE_VALUE},
    [TW_OF_QUEUE] = {"queue", HAS(LEVEL) | HAS(USAGE), TW_MEASURE_LEVEL},
    [TW_OF_STACK] = {"stack", HAS(HEADROOM) | HAS(USED) | HAS(USAGE), TW_MEASURE_USED},
    [TW_OF_HEAP] = {"heap", HAS(USED) | HAS(USAGE) | HAS(UNFREED) | HAS(FAILURES), TW_MEASURE_USED},
    [TW_OF_LOSSES] = {"losses", HAS(EVENTS) | HAS(GAPS), TW_MEASURE_EVENTS},
};

const struct tw_measure_facts tw_measures[TW_MEASURE_COUNT] = {
    [TW_MEASURE_DURATION] = {"duration", TW_UNIT_NS, .worse = 1},
    [TW_MEASURE_SELF] = {"self", TW_UNIT_NS, .worse = 1},
    [TW_MEASURE_PERIOD] = {"period", TW_UNIT_NS, .worse = 0},
    [TW_MEASURE_RESPONSE] = {"response", TW_UNIT_NS, .worse = 1},
    [TW_MEASURE_EXECUTION] = {"execution", TW_UNIT_NS, .worse = 1},
    [TW_MEASURE_READY] = {"ready", TW_UNIT_NS, .worse = 1},
    [TW_MEASURE_LOAD] = {"load", TW_UNIT_PERCENT, .worse = 1, .is_share = true},
    [TW_MEASURE_BUSY] = {"busy", TW_UNIT_PERCENT, .worse = 0, .is_share = true},
    [TW_MEASURE_LATENCY] = {"latency", TW_UNIT_NS, .worse = 1},
    [TW_MEASURE_VALUE] = {"value", TW_UNIT_NONE, .worse = 0},
    [TW_MEASURE_LEVEL] = {"level", TW_UNIT_NONE, .worse = 0},
    [TW_MEASURE_HEADROOM] = {"headroom", TW_UNIT_BYTES, .worse = -1},
    [TW_MEASURE_USED] = {"used", TW_UNIT_BYTES, .worse = 1},
    [TW_MEASURE_USAGE] = {"usage", TW_UNIT_PERCENT, .worse = 1},
    [TW_MEASURE_UNFREED] = {"unfreed", TW_UNIT_BYTES, .worse = 1, .is_overall = true},
    [TW_MEASURE_FAILURES] = {"failures", TW_UNIT_NONE, .worse = 1, .is_overall = true},
    [TW_MEASURE_EVENTS] = {"events", TW_UNIT_NONE, .worse = 1, .is_overall = true},
    [TW_MEASURE_GAPS] = {"gaps", TW_UNIT_NONE, .worse = 1, .is_overall = true},
};

const char *tw_unit_name(enum tw_unit unit)
{
    static const char *const names[] = {"", "ns", "bytes", "percent"};
    return names[unit];
}

char *tw_unit_text(enum tw_unit unit, double value)
{
    static const char *const times[] = {"ns", "µs", "ms", "s"};
    if (unit == TW_UNIT_NS) {
        size_t step = 0;
        for (; fabs(value) >= 999.95 && step + 1 < G_N_ELEMENTS(times); step++) {
            value /= 1000;
        }
        return g_strdup_printf(fabs(value) < 1e4 ? "%.4g %s" : "%.0f %s", value, times[step]);
    }
    const char *suffix = unit == TW_UNIT_BYTES ? " B" : unit == TW_UNIT_PERCENT ? "%" : "";
    return g_strdup_printf(fabs(value) >= 1e3 && fabs(value) < 1e15 ? "%.0f%s" : "%.4g%s", value, suffix);
}

json_t *tw_report_spot(struct tw_spot place)
{
    return place.track == 0 ? json_null()
                            : json_pack("{sI sI sI sI}", "start_ns", (json_int_t)place.start_ns, "end_ns",
                                        (json_int_t)place.end_ns, "track", (json_int_t)place.track, "depth",
                                        (json_int_t)place.depth);
}

json_t *tw_report_figure(double value)
{
    if (!isfinite(value)) {
        return json_null();
    }
    return value == floor(value) && fabs(value) < 0x1p63 ? json_integer((json_int_t)value) : json_real(value);
}
