#include "decode/tef/zephelin.h"

#include <math.h>

#include "decode/tef/args.h"
#include "decode/zephyr/gauges.h"
#include "symbols/numbering.h"
#include "symbols/regions.h"

#define MAX_SENSORS 256u

struct tw_tef_zephelin {
    struct tw_tef_job *job;
    struct tw_tef_rows *rows;
    struct tw_build *build;
    struct tw_regions *regions;
    struct tw_gauges *gauges;               /* from the first sample on */
    GString *models;                        /* the document, without its "]" */
    json_t *memory_symbols, *static_memory; /* as the file gives them, or NULL */
};

struct tw_tef_zephelin *tw_tef_zephelin_new(struct tw_tef_job *job, struct tw_tef_rows *rows,
                                            const struct tw_decoder_setup *setup, struct tw_error *err)
{
    struct tw_build *build =
        tw_build_open(setup->options.models, setup->options.build_dir, setup->elf_path, err);
    if (build == NULL) {
        return NULL;
    }
    struct tw_tef_zephelin *zephelin = g_new(struct tw_tef_zephelin, 1);
    *zephelin =
        (struct tw_tef_zephelin){job, rows, build, tw_regions_new(build), .models = g_string_new(NULL)};
    return zephelin;
}

void tw_tef_zephelin_free(struct tw_tef_zephelin *zephelin)
{
    g_clear_pointer(&zephelin->gauges, tw_gauges_free);
    tw_regions_free(zephelin->regions);
    tw_build_close(zephelin->build);
    g_string_free(zephelin->models, true);
    json_decref(zephelin->memory_symbols);
    json_decref(zephelin->static_memory);
    g_free(zephelin);
}

/* ---- Samples ---- */

enum tw_tef_gauge tw_tef_gauge_of_metadata(const char *name)
{
    static const char *const names[] = {
        [TW_TEF_MEMORY] = "MEMORY", [TW_TEF_CPU_LOAD] = "CPU_LOAD", [TW_TEF_DIE_TEMP] = "DIE_TEMP"};
    for (unsigned gauge = TW_TEF_MEMORY; gauge < G_N_ELEMENTS(names); gauge++) {
        if (strcmp(name, names[gauge]) == 0) {
            return gauge;
        }
    }
    return TW_TEF_NO_GAUGE;
}

uint32_t tw_tef_gauge_of_span(const char *name, struct tw_value_reader args)
{
    if (!g_str_has_prefix(name, "MODEL") || isnan(tw_args_number(args, "arena_used_bytes"))) {
        return TW_TEF_NO_GAUGE;
    }
    guint64 model = g_ascii_strtoull(name + strlen("MODEL"), NULL, 10);
    return TW_TEF_ARENA + (uint32_t)MIN(model, TW_MAX_MODELS);
}

static bool sample_memory(struct tw_tef_zephelin *zephelin, uint64_t tick, struct tw_value_reader args)
{
    g_autofree char *region = tw_args_text(args, "memory_region");
    struct tw_memory_sample sample = {region, tw_args_unsigned(args, "memory_addr"),
                                      tw_args_unsigned(args, "used"), tw_args_unsigned(args, "unused"),
                                      tw_args_unsigned(args, "for_thread_id")};
    if (region == NULL || !(tw_args_number(args, "used") >= 0)) {
        return false;
    }
    if (tw_gauges_memory(zephelin->gauges, tick, &sample)) {
        tw_regions_note(zephelin->regions, sample.address, sample.used + sample.unused);
    }
    return true;
}

static bool sample_load(struct tw_tef_zephelin *zephelin, uint64_t tick, struct tw_value_reader args)
{
    double load = tw_args_number(args, "cpu_load");
    if (isfinite(load)) {
        tw_gauges_cpu_load(zephelin->gauges, tick, (uint32_t)tw_args_unsigned(args, "cpu_id"), load);
    }
    return isfinite(load);
}

static bool sample_temperatures(struct tw_tef_zephelin *zephelin, uint64_t tick, struct tw_value_reader args)
{
    struct tw_value_reader list = tw_args_find(args, "die_temp");
    uint64_t count = tw_args_enter(&list, TW_VALUE_ARRAY);
    if (count > MAX_SENSORS) {
        return false;
    }
    for (uint32_t sensor = 0; sensor < count; sensor++) {
        struct tw_value celsius = tw_args_scalar(tw_args_take(&list));
        tw_gauges_die_temp(zephelin->gauges, tick, sensor, tw_value_number(&celsius));
    }
    return count > 0;
}

void tw_tef_zephelin_sample(struct tw_tef_zephelin *zephelin, const struct tw_tef_item *item)
{
    static bool (*const samplers[])(struct tw_tef_zephelin *, uint64_t,
                                    struct tw_value_reader) = {[TW_TEF_MEMORY] = sample_memory,
                                                               [TW_TEF_CPU_LOAD] = sample_load,
                                                               [TW_TEF_DIE_TEMP] = sample_temperatures};
    if (zephelin->gauges == NULL) {
        zephelin->gauges = tw_gauges_new(zephelin->job->sink, zephelin->job->run);
    }
    uint64_t tick = tw_tef_tick(zephelin->job, item->start);
    if (item->label >= TW_TEF_ARENA) {
        tw_gauges_arena(zephelin->gauges, tick, item->label - TW_TEF_ARENA,
                        tw_args_unsigned(item->args, "arena_used_bytes"),
                        tw_args_unsigned(item->args, "arena_tail_usage"));
    } else if (!samplers[item->label](zephelin, tick, item->args)) {
        tw_tef_remark(zephelin->job, TW_LEVEL_WARN, item->offset,
                      "a sample of memory, load or temperature has no value, and is left out", NULL);
    }
}

/* ---- Documents ---- */

static void add_model(struct tw_tef_zephelin *zephelin, const struct tw_tef_event *event)
{
    size_t size = zephelin->models->len;
    tw_args_append_json(g_string_append_c(zephelin->models, size == 0 ? '[' : ','), event->args);
    tw_tef_charge_name(zephelin->job, event->offset, zephelin->models->len - size);
}

/* Zephelin writes null where it had no ELF. */
static void keep(json_t **document, struct tw_value_reader args)
{
    g_autoptr(GString) text = g_string_new(NULL);
    tw_args_append_json(text, args);
    g_autofree char *valid = g_utf8_make_valid(text->str, -1);
    json_t *value = json_loads(valid, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (value != NULL && !json_is_null(value)) {
        json_decref(*document);
        *document = value;
    }
}

bool tw_tef_zephelin_describe(struct tw_tef_zephelin *zephelin, const struct tw_tef_event *event)
{
    const char *name = event->fields[TW_TEF_NAME];
    if (strcmp(name, "MODEL") == 0) {
        add_model(zephelin, event);
    } else if (strcmp(name, "MEMORY::SYMBOLS") == 0) {
        keep(&zephelin->memory_symbols, event->args);
    } else if (strcmp(name, "MEMORY::STATICALLY_ASSIGNED_MEM") == 0) {
        keep(&zephelin->static_memory, event->args);
    } else if (strcmp(name, "THREAD") == 0) {
        g_autofree char *id = tw_args_text(event->args, "thread_id");
        g_autofree char *thread_name = tw_args_text(event->args, "name");
        uint32_t row =
            tw_tef_row(zephelin->rows, event->offset, TW_TEF_ROW_THREAD, event->fields[TW_TEF_PROCESS],
                       id != NULL ? id : event->fields[TW_TEF_THREAD]);
        tw_tef_row_set_name(zephelin->rows, event->offset, row, thread_name);
    } else {
        return false;
    }
    return true;
}

/* What the user names on the command line takes the place of what the file holds. */
static void prefer(json_t **document, json_t *from_build)
{
    if (from_build != NULL) {
        json_decref(*document);
        *document = from_build;
    }
}

static void save(const struct tw_tef_zephelin *zephelin, const char *name, const json_t *document)
{
    char *text = document != NULL ? json_dumps(document, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    if (text != NULL) {
        zephelin->job->sink->document(zephelin->job->sink, name, text);
    }
    free(text);
}

static void save_models(struct tw_tef_zephelin *zephelin)
{
    size_t count = 0;
    tw_build_models(zephelin->build, &count);
    if (count > 0) {
        struct tw_numbering *numbering =
            tw_numbering_new(zephelin->build, tw_build_tflm_file_count(zephelin->build));
        json_t *models = tw_numbering_models(numbering);
        save(zephelin, "models", models);
        json_decref(models);
        tw_numbering_free(numbering);
    } else if (zephelin->models->len > 0) {
        zephelin->job->sink->document(zephelin->job->sink, "models",
                                      g_string_append_c(zephelin->models, ']')->str);
    }
}

static void name_thread(void *gauges, uint64_t handle, const char *name)
{
    tw_gauges_name_thread(gauges, handle, name);
}

static void name_regions(struct tw_tef_zephelin *zephelin)
{
    const char *key;
    json_t *symbol;
    json_object_foreach(zephelin->memory_symbols, key, symbol)
    {
        guint64 address;
        if (json_is_string(symbol) && g_ascii_string_to_unsigned(key, 10, 0, UINT64_MAX, &address, NULL)) {
            tw_gauges_name_address(zephelin->gauges, address, json_string_value(symbol));
        }
    }
    tw_tef_rows_visit_named_threads(zephelin->rows, name_thread, zephelin->gauges);
}

void tw_tef_zephelin_finish(struct tw_tef_zephelin *zephelin)
{
    for (const char *const *warning = tw_build_warnings(zephelin->build); *warning != NULL; warning++) {
        zephelin->job->sink->notice(zephelin->job->sink,
                                    &(struct tw_notice){zephelin->job->run, TW_LEVEL_WARN, 0, *warning});
    }
    prefer(&zephelin->memory_symbols, tw_regions_symbols(zephelin->regions));
    prefer(&zephelin->static_memory, tw_regions_static_memory(zephelin->regions));
    if (zephelin->gauges != NULL) {
        name_regions(zephelin);
    }
    save_models(zephelin);
    save(zephelin, "memory_symbols", zephelin->memory_symbols);
    save(zephelin, "static_memory", zephelin->static_memory);
}
