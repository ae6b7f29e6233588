/* Inferences and layers (tracewire/models.h), as zones with the names and arguments that Zephelin's have. */
#include "decode/known.h"
#include "decode/native/parts.h"
#include "decode/zephyr/gauges.h"
#include "symbols/numbering.h"

struct label {
    struct tw_key key;
    tw_id site;
    int number; /* of its model */
};

struct models {
    struct tw_native_scene *scene;

    /* NULL until the first record. */
    struct tw_build *build;
    struct tw_numbering *numbering;
    struct tw_gauges *gauges;

    struct tw_known labels;
};

static void *open_models(struct tw_native_scene *scene)
{
    struct models *models = g_new0(struct models, 1);
    models->scene = scene;
    tw_known_init(&models->labels, NULL);
    return models;
}

static void free_models(void *part)
{
    struct models *models = part;
    g_clear_pointer(&models->gauges, tw_gauges_free);
    g_clear_pointer(&models->numbering, tw_numbering_free);
    g_clear_pointer(&models->build, tw_build_close);
    tw_known_clear(&models->labels);
    g_free(models);
}

/* A model that cannot be read costs its description, and not the capture. */
static void open_build(struct models *models)
{
    struct tw_native_scene *scene = models->scene;
    struct tw_error err = {0};
    models->build = tw_build_open(scene->models, NULL, scene->elf_path, &err);
    if (models->build == NULL) {
        tw__native_tell_once(scene->run, &(bool){false}, err.text);
        models->build = tw_build_open(NULL, NULL, NULL, &(struct tw_error){0});
    }
    for (const char *const *warning = tw_build_warnings(models->build); *warning != NULL; warning++) {
        tw__native_tell_once(scene->run, &(bool){false}, *warning);
    }
    models->numbering = tw_numbering_new(models->build, tw_build_tflm_file_count(models->build));
    models->gauges = tw_gauges_new(scene->sink, scene->run_id);
}

static void save_descriptions(const struct models *models)
{
    json_auto_t *descriptions = tw_numbering_models(models->numbering);
    if (json_array_size(descriptions) > 0) {
        char *text = json_dumps(descriptions, JSON_COMPACT);
        models->scene->sink->document(models->scene->sink, "models", text);
        free(text);
    }
}

static bool is_tvm(const struct tw_native_record *record)
{
    return record->value == TW_MODEL_TVM_INFERENCE || record->value == TW_MODEL_TVM_LAYER;
}

static bool is_layer(const struct tw_native_record *record)
{
    return record->value == TW_MODEL_TFLM_LAYER || record->value == TW_MODEL_TVM_LAYER;
}

static void define(struct models *models, struct label *label, const struct tw_native_record *record)
{
    static const char *const of_inference[] = {"model_id"}, *const of_layer[] = {"op_idx", "subgraph_idx",
                                                                                 "tag"};
    const char *tag = label->key.text;
    uint32_t index = (uint32_t)label->key.number;
    label->number = is_tvm(record) ? tw_numbering_tvm(models->numbering, tag, label->key.size)
                                   : tw_numbering_tflm(models->numbering, record->words[0]);
    g_autofree char *model =
        label->number != TW_NO_MODEL_NUMBER ? g_strdup_printf("MODEL%d", label->number) : g_strdup("MODEL");
    g_autofree char *layer = !is_layer(record) ? NULL
                             : is_tvm(record)
                                 ? tw_build_tvm_name(models->build, tag, false)
                                 : g_strdup_printf("%s_%u_%u", tag, index >> 16, index & UINT16_MAX);
    g_autofree char *name =
        layer != NULL ? g_strconcat(model, "::", layer, NULL) : g_strconcat("INFERENCE::", model, NULL);
    struct tw_site site = {
        .name = name,
        .file = "",
        .arg_names = layer != NULL ? of_layer : of_inference,
        .arg_count = layer != NULL ? G_N_ELEMENTS(of_layer) : G_N_ELEMENTS(of_inference),
    };
    label->site = models->scene->sink->site(models->scene->sink, 0, &site);
    if (!is_layer(record) || g_hash_table_size(models->labels.entries) == 1) {
        save_descriptions(models);
    }
}

static void append_number(GByteArray *args, uint64_t number)
{
    tw_value_append(args, (struct tw_value){.type = TW_VALUE_UINT, .u = number});
}

static void begin(struct models *models, const struct tw_native_record *record, const char *tag)
{
    struct tw_native_scene *scene = models->scene;
    uint32_t index = is_layer(record) ? record->words[1] : 0;
    struct tw_key key = {(uint64_t)record->words[0] << 32 | index, record->value, (uint32_t)strlen(tag), tag};
    struct label *label = tw_known_find(&models->labels, key);
    if (label == NULL) {
        label = tw_known_add(&models->labels, key, sizeof *label);
        define(models, label, record);
    }
    tw_id track = tw_native_running_track(scene->run, record);
    if (is_layer(record)) {
        append_number(scene->args, is_tvm(record) ? index : index & UINT16_MAX);
        append_number(scene->args, is_tvm(record) ? 0 : index >> 16);
        g_autofree char *short_tag =
            is_tvm(record) ? tw_build_tvm_name(models->build, tag, true) : g_strdup(tag);
        tw_value_append(
            scene->args,
            (struct tw_value){.type = TW_VALUE_STRING, .data = short_tag, .size = strlen(short_tag)});
    } else {
        append_number(scene->args, is_tvm(record) ? (uint32_t)MAX(label->number, 0) : record->words[0]);
    }
    tw_native_emit(scene->run, TW_EVENT_ZONE_BEGIN, record->time, track, label->site);
}

static bool take(void *part, const struct tw_native_record *record)
{
    struct models *models = part;
    if (record->value > TW_MODEL_ARENA ||
        record->word_count < (record->value == TW_MODEL_TFLM_INFERENCE ? 1 : 3)) {
        return false;
    }
    if (models->build == NULL) {
        open_build(models);
    }
    if (record->value == TW_MODEL_ARENA) {
        int number = tw_numbering_tflm(models->numbering, record->words[0]);
        tw_gauges_arena(models->gauges, record->time, (uint32_t)MAX(number, 0), record->words[1],
                        record->words[2]);
        return true;
    }
    size_t used = 0;
    g_autofree char *tag = record->value == TW_MODEL_TFLM_INFERENCE
                               ? g_strdup("")
                               : tw_native_text(record->words + 2, record->word_count - 2, &used);
    if (tag != NULL) {
        begin(models, record, tag);
    }
    return tag != NULL;
}

static void gap(void *part, const struct tw_gap *unused)
{
    (void)unused;
    const struct models *models = part;
    if (models->gauges != NULL) {
        tw_gauges_gap(models->gauges);
    }
}

const struct tw_native_part tw_native_models_part = {
    .tags = 1u << TW_TAG_MODEL,
    .open = open_models,
    .free = free_models,
    .take = take,
    .gap = gap,
};
