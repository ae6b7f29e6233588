#include "decode/service/catalog.h"

#include <inttypes.h>
#include <libiberty/demangle.h>
#include <tracewire/config.h>

#include "symbols/addresses.h"
#include "symbols/spelling.h"

#define BUILD_ID_OFFSET 16 /* in its note */

struct tw_service_elf {
    char *build_id;
    struct tw_addresses *addresses;
};

/* Its path is only ever a label: the host opens no file that a trace names. */
struct module {
    char *path;
    bool is_elf;
};

struct tw_service_catalog {
    struct tw_sink *sink;
    const struct tw_service_elf *elf;
    struct tw_service_site *sites[TW_LX_MAX_ID + 1];
    tw_id zone_sites[TW_LX_MAX_ID + 1];
    struct module modules[TW_LX_MAX_ID + 1];
    tw_id frames[TW_LX_MAX_ID + 1];
    char *categories[TW_MAX_CATEGORY + 1];
};

struct tw_service_elf *tw_service_elf_load(const char *path, struct tw_error *err)
{
    struct tw_elf *file = tw_elf_open(path, err);
    if (file == NULL) {
        return NULL;
    }
    struct tw_elf_section note = {0};
    tw_elf_section(file, ".note.gnu.build-id", &note);
    GString *id = g_string_new(NULL);
    for (size_t i = BUILD_ID_OFFSET; i < note.size; i++) {
        g_string_append_printf(id, "%02x", note.bytes[i]);
    }
    struct tw_service_elf *elf = g_new(struct tw_service_elf, 1);
    *elf = (struct tw_service_elf){g_string_free(id, FALSE), tw_addresses_load(file)};
    tw_elf_close(file);
    return elf;
}

void tw_service_elf_free(struct tw_service_elf *elf)
{
    tw_addresses_free(elf->addresses);
    g_free(elf->build_id);
    g_free(elf);
}

struct tw_service_catalog *tw_service_catalog_new(struct tw_sink *sink, const struct tw_service_elf *elf)
{
    struct tw_service_catalog *catalog = g_new0(struct tw_service_catalog, 1);
    catalog->sink = sink;
    catalog->elf = elf;
    return catalog;
}

static void free_site(struct tw_service_site *site)
{
    if (site != NULL) {
        g_free(site->name);
        g_free(site->file);
        g_free(site->spelling);
        g_free(site);
    }
}

void tw_service_catalog_free(struct tw_service_catalog *catalog)
{
    for (size_t id = 0; id <= TW_LX_MAX_ID; id++) {
        free_site(catalog->sites[id]);
        g_free(catalog->modules[id].path);
    }
    for (size_t number = 0; number <= TW_MAX_CATEGORY; number++) {
        g_free(catalog->categories[number]);
    }
    g_free(catalog);
}

static void define_site(struct tw_service_catalog *catalog, const struct tw_lx_definition *definition,
                        const char *const texts[3])
{
    free_site(catalog->sites[definition->id]);
    catalog->zone_sites[definition->id] = 0;
    struct tw_service_site *site = catalog->sites[definition->id] = g_new0(struct tw_service_site, 1);
    site->name = g_strdup(texts[0]);
    site->file = g_strdup(texts[1]);
    site->spelling = g_strdup(texts[2]);
    site->line = (uint32_t)definition->number;
    site->level = definition->level;
}

static char *frame_name(const struct tw_service_catalog *catalog, const struct module *module,
                        const char *symbol, uint64_t address)
{
    if (symbol[0] != '\0') {
        char *demangled = cplus_demangle(symbol, DMGL_PARAMS | DMGL_ANSI);
        char *name = g_strdup(demangled != NULL ? demangled : symbol);
        free(demangled);
        return name;
    }
    if (module->path == NULL) {
        return g_strdup_printf("0x%" PRIx64, address);
    }
    char *name = module->is_elf ? tw_addresses_function(catalog->elf->addresses, address) : NULL;
    g_autofree char *file = g_path_get_basename(module->path);
    return name != NULL ? name : g_strdup_printf("%s+0x%" PRIx64, file, address);
}

static void define_frame(struct tw_service_catalog *catalog, const struct tw_lx_definition *definition,
                         const char *symbol)
{
    const struct module *module =
        &catalog->modules[definition->number <= TW_LX_MAX_ID ? definition->number : 0];
    g_autofree char *name = frame_name(catalog, module, symbol, definition->address);
    const struct tw_site site = {.name = name, .file = module->path != NULL ? module->path : ""};
    catalog->frames[definition->id] = catalog->sink->site(catalog->sink, 0, &site);
}

static void define(struct tw_service_catalog *catalog, const struct tw_lx_definition *definition,
                   const char *const texts[3])
{
    if (definition->kind == TW_LX_SITE) {
        define_site(catalog, definition, texts);
    } else if (definition->kind == TW_LX_FRAME) {
        define_frame(catalog, definition, texts[0]);
    } else if (definition->kind == TW_LX_MODULE) {
        struct module *module = &catalog->modules[definition->id];
        g_free(module->path);
        module->path = g_strdup(texts[0]);
        module->is_elf =
            catalog->elf != NULL && texts[1][0] != '\0' && strcmp(texts[1], catalog->elf->build_id) == 0;
    } else if (definition->kind == TW_LX_CATEGORY && definition->id <= TW_MAX_CATEGORY) {
        g_free(catalog->categories[definition->id]);
        catalog->categories[definition->id] = g_strdup(texts[0]);
    }
}

bool tw_service_define(struct tw_service_catalog *catalog, const uint8_t *bytes, size_t size)
{
    struct tw_lx_definition definition;
    for (; size >= sizeof definition; bytes += definition.size, size -= definition.size) {
        memcpy(&definition, bytes, sizeof definition);
        if (definition.size < sizeof definition || definition.size > size || definition.id > TW_LX_MAX_ID) {
            return false;
        }
        const char *texts[3];
        const uint8_t *at = bytes + sizeof definition;
        for (size_t i = 0; i < G_N_ELEMENTS(texts); i++, at++) {
            texts[i] = (const char *)at;
            if ((at = memchr(at, 0, (size_t)(bytes + definition.size - at))) == NULL) {
                return false;
            }
        }
        if (definition.id != 0) {
            define(catalog, &definition, texts);
        }
    }
    return size == 0;
}

struct tw_service_site *tw_service_site(struct tw_service_catalog *catalog, uint32_t word)
{
    uint32_t id = word >> TW_LX_SITE_SHIFT & TW_LX_MAX_ID;
    if (catalog->sites[id] == NULL) {
        g_autofree char *name = g_strdup_printf("site %u", id);
        define_site(catalog, &(struct tw_lx_definition){.id = id, .level = TW_LEVEL_INFO},
                    (const char *const[]){id != 0 ? name : "", "", ""});
    }
    return catalog->sites[id];
}

static tw_id describe(struct tw_service_catalog *catalog, const struct tw_service_site *site, unsigned kind)
{
    g_autofree char *name = g_strdup(kind == TW_LX_MESSAGE ? "%s" : site->name);
    struct tw_site described = {.name = name, .file = site->file, .line = site->line};
    if (kind == TW_LX_LOG || kind == TW_LX_MESSAGE) {
        described.level = MIN(site->level, TW_LEVEL_ERROR);
        for (size_t size = strlen(name); size > 0 && strchr("\r\n", name[size - 1]) != NULL; size--) {
            name[size - 1] = '\0'; /* a message is a line already */
        }
    }
    g_auto(GStrv) arguments = tw_spelling_arguments(site->spelling);
    bool has_name_first = kind == TW_LX_ZONE_BEGIN && arguments[0] != NULL;
    described.arg_names = (const char *const *)arguments + has_name_first;
    described.arg_count = g_strv_length(arguments + has_name_first);
    return catalog->sink->site(catalog->sink, 0, &described);
}

tw_id tw_service_site_id(struct tw_service_catalog *catalog, uint32_t word)
{
    struct tw_service_site *site = tw_service_site(catalog, word);
    tw_id *id = &site->ids[TW_LX_KIND(word)];
    if (*id == 0) {
        *id = describe(catalog, site, TW_LX_KIND(word));
        uint32_t number = word >> TW_LX_SITE_SHIFT & TW_LX_MAX_ID;
        catalog->zone_sites[number] = number != 0 ? site->ids[TW_LX_ZONE_BEGIN] : 0;
    }
    return *id;
}

const tw_id *tw_service_zone_sites(const struct tw_service_catalog *catalog)
{
    return catalog->zone_sites;
}

tw_id tw_service_frame(struct tw_service_catalog *catalog, uint64_t id)
{
    tw_id *site = &catalog->frames[MIN(id, TW_LX_MAX_ID)];
    if (*site == 0) {
        const struct tw_site unknown = {.name = id == 0 ? "(unknown frames)" : "(unknown)", .file = ""};
        *site = catalog->sink->site(catalog->sink, 0, &unknown);
    }
    return *site;
}

const char *tw_service_category(const struct tw_service_catalog *catalog, unsigned number)
{
    return catalog->categories[number];
}
