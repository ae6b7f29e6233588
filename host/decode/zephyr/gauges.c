#include "decode/zephyr/gauges.h"

#include <inttypes.h>
#include <math.h>

#include "decode/batch.h"
#include "decode/known.h"

#define MAX_VALUES 4 /* of a sample */

enum group {
    REGION,
    ARENA,
    CPU_LOAD,
    DIE_TEMP,
    THREAD_NAME,
    SYMBOL
};

struct gauge {
    struct tw_key key; /* a region's is its address and kind */
    tw_id track, site;
    uint64_t thread, largest; /* of a region */
    uint64_t used, tail;      /* of an arena, as last sampled */
};

struct name {
    struct tw_key key;
    char *text;
    GSList *regions; /* those that it names */
};

struct tw_gauges {
    struct tw_sink *sink;
    tw_id run;
    struct tw_known gauges, names;
    struct gauge *last_arena; /* every layer samples its arena twice, and it seldom changes */
};

static void free_name(void *data)
{
    struct name *name = data;
    g_free(name->text);
    g_slist_free(name->regions);
    g_free(name);
}

struct tw_gauges *tw_gauges_new(struct tw_sink *sink, tw_id run)
{
    struct tw_gauges *gauges = g_new0(struct tw_gauges, 1);
    gauges->sink = sink;
    gauges->run = run;
    tw_known_init(&gauges->gauges, NULL);
    tw_known_init(&gauges->names, free_name);
    return gauges;
}

void tw_gauges_free(struct tw_gauges *gauges)
{
    if (gauges != NULL) {
        tw_known_clear(&gauges->gauges);
        tw_known_clear(&gauges->names);
        g_free(gauges);
    }
}

static void name_track(struct tw_gauges *gauges, struct gauge *gauge, const char *name)
{
    struct tw_track track = {gauges->run, TW_TRACK_COUNTER, gauge->key.number, 0, .name = name};
    gauge->track = gauges->sink->track(gauges->sink, gauge->track, &track);
}

/* `arg_names` ends in NULL. */
static struct gauge *add_gauge(struct tw_gauges *gauges, struct tw_key key, const char *site_name,
                               const char *const *arg_names)
{
    struct gauge *gauge = tw_known_add(&gauges->gauges, key, sizeof *gauge);
    struct tw_site site = {site_name, "", 0, TW_LEVEL_TRACE, g_strv_length((char **)arg_names), arg_names};
    gauge->site = gauges->sink->site(gauges->sink, 0, &site);
    return gauge;
}

static void sample(struct tw_gauges *gauges, const struct gauge *gauge, uint64_t time,
                   const struct tw_value *values, size_t count)
{
    uint8_t args[MAX_VALUES * TW_NUMBER_SIZE], *end = args;
    for (size_t i = 0; i < count; i++) {
        end = tw_value_put_head(end, values[i]);
    }
    struct tw_event event = {time, args, (uint32_t)(end - args), gauge->track, gauge->site, TW_EVENT_COUNTER};
    gauges->sink->events(gauges->sink, &event, 1);
}

/* ---- Memory ---- */

static struct name *name_of(struct tw_gauges *gauges, enum group group, uint64_t number)
{
    struct tw_key key = {.number = number, .group = group};
    struct name *name = tw_known_find(&gauges->names, key);
    return name != NULL ? name : tw_known_add(&gauges->names, key, sizeof *name);
}

static void name_region(struct tw_gauges *gauges, struct gauge *region)
{
    g_autofree char *lower = g_ascii_strdown(region->key.text, -1);
    const char *kind = g_str_equal(lower, "mem_slab") ? "slab" : lower;
    const char *thread = region->thread != 0 ? name_of(gauges, THREAD_NAME, region->thread)->text : NULL;
    const char *symbol = name_of(gauges, SYMBOL, region->key.number)->text;
    g_autofree char *name = thread != NULL   ? g_strdup_printf("%s of %s", kind, thread)
                            : symbol != NULL ? g_strdup_printf("%s %s", kind, symbol)
                                             : g_strdup_printf("%s 0x%08" PRIx64, kind, region->key.number);
    name_track(gauges, region, name);
}

static void watch_name(struct tw_gauges *gauges, enum group group, uint64_t number, struct gauge *region)
{
    struct name *name = name_of(gauges, group, number);
    if (g_slist_find(name->regions, region) == NULL) {
        name->regions = g_slist_prepend(name->regions, region);
    }
}

static void set_name(struct tw_gauges *gauges, enum group group, uint64_t number, const char *text)
{
    struct name *name = name_of(gauges, group, number);
    if (g_strcmp0(name->text, text) != 0) {
        g_free(name->text);
        name->text = g_strdup(text);
        for (GSList *region = name->regions; region != NULL; region = region->next) {
            name_region(gauges, region->data);
        }
    }
}

void tw_gauges_name_thread(struct tw_gauges *gauges, uint64_t thread, const char *name)
{
    set_name(gauges, THREAD_NAME, thread, name);
}

void tw_gauges_name_address(struct tw_gauges *gauges, uint64_t address, const char *symbol)
{
    set_name(gauges, SYMBOL, address, symbol);
}

bool tw_gauges_memory(struct tw_gauges *gauges, uint64_t time, const struct tw_memory_sample *memory)
{
    struct tw_key key = {memory->address, REGION, (uint32_t)strlen(memory->region), memory->region};
    struct gauge *region = tw_known_find(&gauges->gauges, key);
    bool is_new = region == NULL;
    if (is_new) {
        g_autofree char *site_name = g_strconcat(TW_GAUGE_MEMORY, memory->region, NULL);
        region =
            add_gauge(gauges, key, site_name, (const char *[]){"used", "size", "address", "thread", NULL});
        watch_name(gauges, SYMBOL, memory->address, region);
    }
    if (is_new || region->thread != memory->thread) {
        region->track = 0; /* a stack that passes to another thread is not shown as that thread's past */
        region->thread = memory->thread;
        if (memory->thread != 0) {
            watch_name(gauges, THREAD_NAME, memory->thread, region);
        }
        name_region(gauges, region);
    }
    uint64_t size = memory->used + memory->unused;
    const struct tw_value values[] = {{TW_VALUE_UINT, .u = memory->used},
                                      {TW_VALUE_UINT, .u = size},
                                      {TW_VALUE_POINTER, .u = memory->address},
                                      {TW_VALUE_POINTER, .u = memory->thread}};
    sample(gauges, region, time, values, G_N_ELEMENTS(values));
    bool grew = is_new || size > region->largest;
    region->largest = MAX(region->largest, size);
    return grew;
}

static __attribute__((noinline)) void sample_arena(struct tw_gauges *gauges, uint64_t time, uint32_t model,
                                                   uint64_t used, uint64_t tail)
{
    struct tw_key key = {.number = model, .group = ARENA};
    struct gauge *arena = gauges->last_arena = tw_known_find(&gauges->gauges, key);
    if (arena == NULL) {
        arena = add_gauge(gauges, key, TW_GAUGE_ARENA, (const char *[]){"used", "tail", NULL});
        g_autofree char *name = g_strdup_printf("arena of MODEL%" PRIu32, model);
        name_track(gauges, arena, model != 0 ? name : "arena");
    } else if (arena->used == used && arena->tail == tail) {
        return;
    }
    arena->used = used;
    arena->tail = tail;
    sample(gauges, arena, time, (struct tw_value[]){{TW_VALUE_UINT, .u = used}, {TW_VALUE_UINT, .u = tail}},
           2);
}

void tw_gauges_arena(struct tw_gauges *gauges, uint64_t time, uint32_t model, uint64_t used, uint64_t tail)
{
    const struct gauge *last = gauges->last_arena;
    if (last == NULL || last->key.number != model || last->used != used || last->tail != tail) {
        sample_arena(gauges, time, model, used, tail);
    }
}

void tw_gauges_gap(struct tw_gauges *gauges)
{
    struct gauge *gauge;
    TW_EACH_KNOWN(gauge, &gauges->gauges)
    {
        gauge->used = UINT64_MAX;
    }
}

/* ---- Load and temperature ---- */

void tw_gauges_cpu_load(struct tw_gauges *gauges, uint64_t time, uint32_t cpu, double per_mille)
{
    struct tw_key key = {.number = cpu, .group = CPU_LOAD};
    struct gauge *load = tw_known_find(&gauges->gauges, key);
    if (load == NULL) {
        load = add_gauge(gauges, key, TW_GAUGE_CPU_LOAD, (const char *[]){"percent", NULL});
        g_autofree char *name = g_strdup_printf("CPU %" PRIu32 " load, %%", cpu);
        name_track(gauges, load, cpu != 0 ? name : "CPU load, %");
    }
    sample(gauges, load, time, &(struct tw_value){TW_VALUE_DOUBLE, .f = per_mille / 10}, 1);
}

void tw_gauges_die_temp(struct tw_gauges *gauges, uint64_t time, uint32_t sensor, double celsius)
{
    if (!isfinite(celsius)) {
        return;
    }
    struct tw_key key = {.number = sensor, .group = DIE_TEMP};
    struct gauge *gauge = tw_known_find(&gauges->gauges, key);
    if (gauge == NULL) {
        gauge = add_gauge(gauges, key, TW_GAUGE_DIE_TEMP, (const char *[]){"celsius", NULL});
        g_autofree char *name = g_strdup_printf("die temperature %" PRIu32 ", °C", sensor);
        name_track(gauges, gauge, name);
    }
    sample(gauges, gauge, time, &(struct tw_value){TW_VALUE_FLOAT, .f = celsius}, 1);
}
