#include "symbols/ml/placement.h"

#include <string.h>

#include "symbols/input_file.h"

#define NO_ADDRESS UINT64_MAX

struct search {
    GBytes *model;
    GArray *ids;
    uint64_t image_address;
};

/* TFLite Micro reports the address of the model's root table. */
static void find_copies(const struct search *search, const uint8_t *bytes, size_t size, uint64_t address)
{
    gsize model_size;
    const void *model = g_bytes_get_data(search->model, &model_size);
    uint32_t root;
    memcpy(&root, model, sizeof root);
    for (size_t at = 0; size - at >= model_size; at += model_size) {
        const uint8_t *copy = memmem(bytes + at, size - at, model, model_size);
        if (copy == NULL) {
            break;
        }
        at = (size_t)(copy - bytes);
        uint64_t id = address + at + GUINT32_FROM_LE(root);
        g_array_append_val(search->ids, id);
    }
}

static void search_section(void *context, const struct tw_elf_section *section, uint64_t load_address)
{
    struct search *search = context;
    search->image_address = MIN(search->image_address, load_address);
    find_copies(search, section->bytes, section->size, section->address);
}

/* The first group of the first match in a file beside the image, or NULL. */
static char *capture(const char *image_path, const char *name, const char *pattern)
{
    g_autofree char *folder = g_path_get_dirname(image_path);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GBytes) file = tw__input_file_read(path, &(struct tw_error){0});
    if (file == NULL || g_bytes_get_size(file) == 0) {
        return NULL;
    }
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, g_bytes_get_data(file, NULL), 0, &match) ? g_match_info_fetch(match, 1)
                                                                         : NULL;
}

static uint64_t address_by_config(const char *image_path)
{
    g_autofree char *base = capture(image_path, ".config", "^CONFIG_FLASH_BASE_ADDRESS=(\\d\\w*)");
    g_autofree char *offset = capture(image_path, ".config", "^CONFIG_FLASH_LOAD_OFFSET=(\\d\\w*)");
    if (base == NULL) {
        return NO_ADDRESS;
    }
    return g_ascii_strtoull(base, NULL, 16) + (offset != NULL ? g_ascii_strtoull(offset, NULL, 16) : 0);
}

/* The address in a node's name is that of its first `reg`, however many cells it takes. */
static uint64_t address_by_devicetree(const char *image_path)
{
    g_autofree char *label = capture(image_path, "zephyr.dts", "zephyr,flash\\s*=\\s*&(\\w+)");
    g_autofree char *pattern = label != NULL ? g_strdup_printf("\\b%s:[^{;@]*@([[:xdigit:]]+)", label)
                                             : g_strdup("zephyr,flash\\s*=[^;]*@([[:xdigit:]]+)");
    g_autofree char *address = capture(image_path, "zephyr.dts", pattern);
    return address != NULL ? g_ascii_strtoull(address, NULL, 16) : NO_ADDRESS;
}

bool tw__placement_find(GBytes *model, struct tw_elf *elf, const char *image_path, GArray *ids,
                        struct tw_error *err)
{
    struct search search = {model, ids, NO_ADDRESS};
    if (elf != NULL) {
        tw_elf_each_loaded(elf, search_section, &search);
    }
    if (ids->len > 0) {
        return true;
    }
    if (elf != NULL && !g_file_test(image_path, G_FILE_TEST_EXISTS)) {
        return tw_fail(err, TW_ERR_MISMATCH, "the ELF does not hold this model");
    }

    g_autoptr(GBytes) image = tw__input_file_read(image_path, err);
    if (image == NULL) {
        return false;
    }
    uint64_t address = address_by_config(image_path);
    address = address != NO_ADDRESS ? address : address_by_devicetree(image_path);
    address = address != NO_ADDRESS ? address : search.image_address;
    if (address == NO_ADDRESS) {
        return tw_fail(err, TW_ERR_MISMATCH, "no .config, zephyr.dts or ELF gives the address of %s",
                       image_path);
    }
    find_copies(&search, g_bytes_get_data(image, NULL), g_bytes_get_size(image), address);
    return ids->len > 0 || tw_fail(err, TW_ERR_MISMATCH, "%s does not hold this model", image_path);
}
