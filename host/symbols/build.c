#include "symbols/build.h"

#include <inttypes.h>
#include <string.h>

#include "symbols/addresses.h"
#include "symbols/input_file.h"
#include "symbols/ml/placement.h"
#include "symbols/ml/tflite.h"
#include "symbols/ml/tvm_graph.h"
#include "symbols/ml/tvm_metadata.h"
#include "symbols/ram_report.h"

struct tw_build {
    struct tw_tvm_names tvm_names;
    struct tw_addresses *addresses;
    struct tw_ram_report *ram_report;
    GArray *models;
    size_t tflm_file_count;
    GPtrArray *warnings;
};

/* What is needed only while opening. */
struct firmware {
    struct tw_elf *elf;
    char *image_path; /* NULL if there is no firmware to search */
};

#define WARN(build, ...) g_ptr_array_add((build)->warnings, g_strdup_printf(__VA_ARGS__))

static guint length(const GPtrArray *list)
{
    return list != NULL ? list->len : 0;
}

/* ---- The firmware ---- */

static bool open_firmware(struct tw_build *build, const char *build_dir, const char *elf_path,
                          struct firmware *firmware, struct tw_error *err)
{
    if (elf_path == NULL && build_dir == NULL) {
        return true;
    }
    g_autofree char *path =
        elf_path != NULL ? g_strdup(elf_path) : g_build_filename(build_dir, "zephyr", "zephyr.elf", NULL);
    struct tw_error problem = {0};
    if (elf_path != NULL || g_file_test(path, G_FILE_TEST_EXISTS)) {
        firmware->elf = tw_elf_open(path, elf_path != NULL ? err : &problem);
    }
    if (problem.status != TW_OK) {
        WARN(build, "%s; addresses will have no names", problem.text);
    }
    if (firmware->elf != NULL) {
        build->addresses = tw_addresses_load(firmware->elf);
    }

    int stem = (int)(strlen(path) - (g_str_has_suffix(path, ".elf") ? strlen(".elf") : 0));
    firmware->image_path = g_strdup_printf("%.*s.bin", stem, path);
    if (build_dir != NULL && !g_file_test(firmware->image_path, G_FILE_TEST_EXISTS)) {
        g_free(firmware->image_path);
        firmware->image_path = g_build_filename(build_dir, "zephyr", "zephyr.bin", NULL);
    }
    if (firmware->elf == NULL && !g_file_test(firmware->image_path, G_FILE_TEST_EXISTS)) {
        g_clear_pointer(&firmware->image_path, g_free);
    }
    return elf_path == NULL || firmware->elf != NULL;
}

static void load_ram_report(struct tw_build *build, const char *build_dir)
{
    g_autofree char *path = g_build_filename(build_dir, "ram.json", NULL);
    struct tw_error problem = {0};
    if (g_file_test(path, G_FILE_TEST_EXISTS)) {
        build->ram_report = tw_ram_report_load(path, &problem);
    }
    if (problem.status != TW_OK) {
        WARN(build, "%s; the static memory will not be known", problem.text);
    }
}

/* ---- TFLite ---- */

static bool parse_id(const char *text, GArray *ids, struct tw_error *err)
{
    guint64 id;
    const char *digits = g_ascii_strncasecmp(text, "0x", 2) == 0 ? text + 2 : text;
    if (!g_ascii_string_to_unsigned(digits, 16, 0, INT64_MAX, &id, NULL)) {
        return tw_fail(err, TW_ERR_USAGE, "--tflm-model-ids %s: must be hexadecimal, such as 0x1001025c",
                       text);
    }
    g_array_append_val(ids, id);
    return true;
}

static bool load_tflite(struct tw_build *build, const char *path, const char *id,
                        const struct firmware *firmware, struct tw_error *err)
{
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GBytes) file = tw__input_file_read(path, err);
    json_auto_t *description = file != NULL ? tw_tflite_describe(path, file, err) : NULL;
    if (description == NULL || (id != NULL && !parse_id(id, ids, err))) {
        return false;
    }

    struct tw_error problem = {0};
    if (id == NULL && firmware->image_path != NULL &&
        !tw__placement_find(file, firmware->elf, firmware->image_path, ids, &problem)) {
        WARN(build, "%s: has no id, as %s; check the model, or add --tflm-model-ids", path, problem.text);
    } else if (ids->len == 0 && build->tflm_file_count > 1) {
        WARN(build, "%s: has no id to tell its inferences by; add --build-dir or --tflm-model-ids", path);
    }
    for (guint i = 0; i < MAX(ids->len, 1); i++) {
        struct tw_model model = {json_copy(description), NULL};
        if (i < ids->len) {
            json_object_set_new(model.description, "id",
                                json_integer((json_int_t)g_array_index(ids, uint64_t, i)));
        }
        g_array_append_val(build->models, model);
    }
    return true;
}

static bool load_tflite_models(struct tw_build *build, const struct tw_model_options *options,
                               const struct firmware *firmware, struct tw_error *err)
{
    guint id_count = length(options->tflm_ids);
    build->tflm_file_count = length(options->tflm_paths);
    if (id_count > 0 && id_count != build->tflm_file_count) {
        return tw_fail(err, TW_ERR_USAGE,
                       "--tflm-model-ids needs one id for each of --tflm-model-paths, but has %u for %zu",
                       id_count, build->tflm_file_count);
    }
    for (guint i = 0; i < length(options->tflm_paths); i++) {
        const char *id = id_count > 0 ? options->tflm_ids->pdata[i] : NULL;
        if (!load_tflite(build, options->tflm_paths->pdata[i], id, firmware, err)) {
            return false;
        }
    }
    return true;
}

/* ---- TVM ---- */

static bool has_function_of_a_graph(const struct tw_build *build, json_t *functions)
{
    for (guint i = 0; i < build->models->len; i++) {
        const char *prefix = g_array_index(build->models, struct tw_model, i).tvm_prefix;
        for (void *at = json_object_iter(functions); prefix != NULL && at != NULL;
             at = json_object_iter_next(functions, at)) {
            if (g_str_has_prefix(json_object_iter_key(at), prefix)) {
                return true;
            }
        }
    }
    return false;
}

static bool load_tvm_models(struct tw_build *build, const struct tw_model_options *options,
                            struct tw_error *err)
{
    json_auto_t *files = json_array();
    json_auto_t *attributes = json_object();
    for (guint i = 0; i < length(options->tvm_metadata_paths); i++) {
        json_t *functions = tw__tvm_metadata_load(options->tvm_metadata_paths->pdata[i], err);
        if (functions == NULL) {
            return false;
        }
        json_object_update(attributes, functions);
        json_array_append_new(files, functions);
    }
    for (guint i = 0; i < length(options->tvm_paths); i++) {
        struct tw_model model;
        if (!tw__tvm_graph_load(options->tvm_paths->pdata[i], &build->tvm_names, attributes, &model, err)) {
            return false;
        }
        g_array_append_val(build->models, model);
    }
    for (guint i = 0; i < length(options->tvm_metadata_paths); i++) {
        if (!has_function_of_a_graph(build, json_array_get(files, i))) {
            WARN(build, "%s: belongs to none of --tvm-model-paths",
                 (char *)options->tvm_metadata_paths->pdata[i]);
        }
    }
    return true;
}

/* ---- The build ---- */

struct tw_build *tw_build_open(const struct tw_model_options *options, const char *build_dir,
                               const char *elf_path, struct tw_error *err)
{
    static const struct tw_model_options none;
    options = options != NULL ? options : &none;
    struct tw_build *build = g_new0(struct tw_build, 1);
    build->models = g_array_new(FALSE, FALSE, sizeof(struct tw_model));
    build->warnings = g_ptr_array_new_with_free_func(g_free);

    struct firmware firmware = {0};
    bool ok = tw__tvm_names_init(&build->tvm_names, options->prefix, options->suffix, err) &&
              open_firmware(build, build_dir, elf_path, &firmware, err) &&
              load_tflite_models(build, options, &firmware, err) && load_tvm_models(build, options, err);
    g_clear_pointer(&firmware.elf, tw_elf_close);
    g_free(firmware.image_path);
    if (!ok) {
        tw_build_close(build);
        return NULL;
    }
    if (build_dir != NULL) {
        load_ram_report(build, build_dir);
    }
    g_ptr_array_add(build->warnings, NULL);
    return build;
}

void tw_build_close(struct tw_build *build)
{
    for (guint i = 0; i < build->models->len; i++) {
        struct tw_model *model = &g_array_index(build->models, struct tw_model, i);
        json_decref(model->description);
        g_free(model->tvm_prefix);
    }
    g_array_unref(build->models);
    g_ptr_array_unref(build->warnings);
    g_clear_pointer(&build->addresses, tw_addresses_free);
    g_clear_pointer(&build->ram_report, tw_ram_report_free);
    tw__tvm_names_clear(&build->tvm_names);
    g_free(build);
}

const char *const *tw_build_warnings(const struct tw_build *build)
{
    return (const char *const *)build->warnings->pdata;
}

char *tw_build_function(const struct tw_build *build, uint64_t address)
{
    char *name = build->addresses != NULL ? tw_addresses_function(build->addresses, address) : NULL;
    return name != NULL ? name : g_strdup_printf("0x%" PRIx64, address);
}

const char *tw_build_variable(const struct tw_build *build, uint64_t address)
{
    return build->addresses != NULL ? tw_addresses_variable(build->addresses, address) : NULL;
}

char *tw_build_tvm_name(const struct tw_build *build, const char *tag, bool suffix)
{
    return tw__tvm_name(&build->tvm_names, tag, suffix);
}

const struct tw_model *tw_build_models(const struct tw_build *build, size_t *count)
{
    *count = build->models->len;
    return (const struct tw_model *)build->models->data;
}

size_t tw_build_tflm_file_count(const struct tw_build *build)
{
    return build->tflm_file_count;
}

bool tw_build_has_elf(const struct tw_build *build)
{
    return build->addresses != NULL;
}

const struct tw_ram_report *tw_build_ram_report(const struct tw_build *build)
{
    return build->ram_report;
}
