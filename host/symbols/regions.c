#include "symbols/regions.h"

#include <inttypes.h>

#include "symbols/ram_report.h"

struct region {
    uint64_t address, size;
};

struct tw_regions {
    const struct tw_build *build;
    GPtrArray *in_order;
    GHashTable *by_address;
};

struct tw_regions *tw_regions_new(const struct tw_build *build)
{
    struct tw_regions *regions = g_new(struct tw_regions, 1);
    *regions = (struct tw_regions){build, g_ptr_array_new_with_free_func(g_free),
                                   g_hash_table_new(g_int64_hash, g_int64_equal)};
    return regions;
}

void tw_regions_free(struct tw_regions *regions)
{
    g_hash_table_unref(regions->by_address);
    g_ptr_array_unref(regions->in_order);
    g_free(regions);
}

bool tw_regions_note(struct tw_regions *regions, uint64_t address, uint64_t size)
{
    struct region *region = g_hash_table_lookup(regions->by_address, &address);
    if (region != NULL ? size <= region->size : regions->in_order->len == TW_MAX_REGIONS) {
        return false;
    }
    if (region == NULL) {
        region = g_new(struct region, 1);
        region->address = address;
        g_ptr_array_add(regions->in_order, region);
        g_hash_table_add(regions->by_address, region);
    }
    region->size = size;
    return true;
}

bool tw_regions_is_empty(const struct tw_regions *regions)
{
    return regions->in_order->len == 0;
}

json_t *tw_regions_symbols(const struct tw_regions *regions)
{
    if (tw_regions_is_empty(regions) || !tw_build_has_elf(regions->build)) {
        return NULL;
    }
    json_t *symbols = json_object();
    for (guint i = 0; i < regions->in_order->len; i++) {
        const struct region *region = regions->in_order->pdata[i];
        const char *name = tw_build_variable(regions->build, region->address);
        if (name != NULL) {
            g_autofree char *key = g_strdup_printf("%" PRIu64, region->address);
            json_object_set_new(symbols, key, json_string(name));
        }
    }
    return symbols;
}

json_t *tw_regions_static_memory(const struct tw_regions *regions)
{
    const struct tw_ram_report *report = tw_build_ram_report(regions->build);
    if (tw_regions_is_empty(regions) || !tw_build_has_elf(regions->build) || report == NULL) {
        return NULL;
    }
    uint64_t rest = (uint64_t)tw_ram_report_total(report);
    for (guint i = 0; i < regions->in_order->len; i++) {
        const struct region *region = regions->in_order->pdata[i];
        if (tw_ram_report_counts(report, region->address)) {
            rest -= MIN(rest, region->size);
        }
    }
    return json_integer((json_int_t)rest);
}
