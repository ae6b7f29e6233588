/* Samples from counters: the program's own, and those of queues, stacks and heaps. */
#include <math.h>

#include "analysis/kernel/regions.h"
#include "analysis/series/gather.h"

#define STACK_OF "stack of " /* and a thread's name */

struct readings {
    struct tw_series_set *set;
    struct tw_series *value, *used, *usage; /* the last two may be NULL */
    bool is_use;                            /* the readings are not a stack's headroom, but its use */
};

/* The second argument, if there is one, is the capacity. */
static bool add_reading(void *context, const struct tw_event_item *item)
{
    const struct readings *readings = context;
    struct tw_value args[2];
    tw_event_args(&item->event, args, 2);
    double value = tw_value_number(&args[0]);
    double capacity = tw_value_number(&args[1]);
    struct tw_spot spot = {item->time_ns, item->time_ns, item->event.track, 0};
    value = !readings->is_use ? value : capacity > 0 ? capacity - value : NAN;
    tw_gather_add(readings->set, readings->value, value, 1, spot);
    if (readings->used != NULL && capacity > 0) {
        value = capacity - value;
        tw_gather_add(readings->set, readings->used, value, 1, spot);
    }
    if (readings->usage != NULL && capacity > 0) {
        tw_gather_add(readings->set, readings->usage, 100 * value / capacity, 1, spot);
    }
    return true;
}

static void read_counter(struct tw_series_set *set, tw_id id, enum tw_series_kind kind,
                         enum tw_measure measure)
{
    const struct tw_track *track = &set->sheet.tracks[id];
    bool is_own = kind == TW_OF_COUNTER;
    bool is_region = !is_own && track->role == TW_AS_NONE;
    const char *name =
        is_own || is_region || track->parent == 0 ? track->name : set->sheet.tracks[track->parent].name;
    name += is_region && g_str_has_prefix(name, STACK_OF) ? strlen(STACK_OF) : 0;
    struct readings readings = {set, .value = tw_gather_series(set, kind, measure, name, track->run)};
    readings.is_use = is_region && kind == TW_OF_STACK;
    readings.used =
        kind == TW_OF_STACK ? tw_gather_series(set, kind, TW_MEASURE_USED, name, track->run) : NULL;
    readings.usage = !is_own ? tw_gather_series(set, kind, TW_MEASURE_USAGE, name, track->run) : NULL;
    readings.value->is_lower_bound |= track->role == TW_AS_HEAP_GROWTH;
    if (readings.value->is_wanted || (readings.used != NULL && readings.used->is_wanted) ||
        (readings.usage != NULL && readings.usage->is_wanted)) {
        tw_sheet_events(&set->sheet, id, TW_EVENT_COUNTER, add_reading, &readings);
    }
}

static void read_heaps(struct tw_series_set *set)
{
    static const struct {
        enum tw_measure measure;
        const char *key;
    } figures[] = {{TW_MEASURE_UNFREED, "unfreed_bytes"}, {TW_MEASURE_FAILURES, "failures"}};
    struct tw_sheet *sheet = &set->sheet;
    json_auto_t *table = sheet->ok ? tw_report_heap(&sheet->query, sheet->err) : NULL;
    sheet->ok = table != NULL;
    const json_t *heaps = json_object_get(table, "heaps");
    for (size_t i = 0; i < json_array_size(heaps); i++) {
        const json_t *row = json_array_get(heaps, i);
        tw_id id = tw_sheet_track(sheet, (uint64_t)json_integer_value(json_object_get(row, "track")));
        const struct tw_track *heap = &sheet->tracks[id];
        int64_t end_ns = tw_sheet_period(sheet, heap->run).end_ns;
        for (size_t k = 0; id != 0 && k < G_N_ELEMENTS(figures); k++) {
            tw_gather_add(set, tw_gather_series(set, TW_OF_HEAP, figures[k].measure, heap->name, heap->run),
                          json_number_value(json_object_get(row, figures[k].key)), 1,
                          (struct tw_spot){end_ns, end_ns, id, 0});
        }
    }
}

void tw_gather_readings(struct tw_series_set *set)
{
    for (tw_id id = 1; id <= set->sheet.track_count; id++) {
        const struct tw_track *track = &set->sheet.tracks[id];
        if (track->kind != TW_TRACK_COUNTER) {
            continue;
        }
        enum tw_region region = tw_region_of(&set->sheet, id);
        if (track->role == TW_AS_NONE && region == TW_NO_REGION) {
            read_counter(set, id, TW_OF_COUNTER, TW_MEASURE_VALUE);
        } else if (track->role == TW_AS_FILL_LEVEL) {
            read_counter(set, id, TW_OF_QUEUE, TW_MEASURE_LEVEL);
        } else if (track->role == TW_AS_STACK_HEADROOM || region == TW_REGION_STACK) {
            read_counter(set, id, TW_OF_STACK, TW_MEASURE_HEADROOM);
        } else if (track->role == TW_AS_HEAP_USE || track->role == TW_AS_HEAP_GROWTH ||
                   region == TW_REGION_HEAP) {
            read_counter(set, id, TW_OF_HEAP, TW_MEASURE_USED);
        }
    }
    if (tw_gather_wants(set, TW_OF_HEAP, TW_MEASURE_UNFREED) ||
        tw_gather_wants(set, TW_OF_HEAP, TW_MEASURE_FAILURES)) {
        read_heaps(set);
    }
}
