/* Zephelin's samples of memory, load and temperature, and the documents that go with the trace. */
#include <math.h>

#include "decode/zephyr/run.h"

#define REGION_PREFIX "ZPL_"

/* Takes `value`, which may be NULL. */
static void save(struct tw_mapped_run *run, const char *name, json_t *value)
{
    char *text = value != NULL ? json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    if (text != NULL) {
        run->batch.sink->document(run->batch.sink, name, text);
    }
    free(text);
    json_decref(value);
}

void tw_samples_save_models(struct tw_mapped_run *run)
{
    size_t count = 0;
    tw_build_models(run->firmware->build, &count);
    if (count > 0) {
        save(run, "models", tw_numbering_models(run->firmware->numbering));
    }
}

void tw_samples_save_regions(struct tw_mapped_run *run)
{
    if (run->regions_changed) {
        run->regions_changed = false;
        save(run, "memory_symbols", tw_regions_symbols(run->regions));
        save(run, "static_memory", tw_regions_static_memory(run->regions));
    }
}

void tw_map_memory(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    const char *region = tw_ctf_label_of(fields->rule->part, tw_field(fields, TW_ROLE_PART));
    if (region == NULL) {
        region = "REGION";
    } else if (strncmp(region, REGION_PREFIX, strlen(REGION_PREFIX)) == 0) {
        region += strlen(REGION_PREFIX);
    }
    struct tw_memory_sample sample = {region, tw_field(fields, TW_ROLE_ID), tw_field(fields, TW_ROLE_USED),
                                      tw_field(fields, TW_ROLE_REST), tw_field(fields, TW_ROLE_THREAD)};
    if (tw_gauges_memory(run->gauges, fields->event->time, &sample)) {
        run->regions_changed |= tw_regions_note(run->regions, sample.address, sample.used + sample.unused);
        const char *symbol = tw_build_variable(run->firmware->build, sample.address);
        if (symbol != NULL) {
            tw_gauges_name_address(run->gauges, sample.address, symbol);
        }
    }
}

void tw_map_cpu_load(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    tw_gauges_cpu_load(run->gauges, fields->event->time, (uint32_t)tw_field(fields, TW_ROLE_CPU),
                       (double)tw_field(fields, TW_ROLE_ID));
}

void tw_map_die_temp(struct tw_mapped_run *run, const struct tw_fields *fields)
{
    const struct tw_ctf_event *event = fields->event;
    struct tw_value_reader in = {fields->list, event->values + event->values_size};
    struct tw_value value;
    bool any_read = false;
    for (uint32_t sensor = 0; sensor < fields->list_count && tw_value_next(&in, &value); sensor++) {
        double celsius = tw_value_number(&value);
        tw_gauges_die_temp(run->gauges, event->time, sensor, celsius);
        any_read |= isfinite(celsius);
    }
    if (!any_read) {
        tw_map_instant(run, fields);
    }
}
