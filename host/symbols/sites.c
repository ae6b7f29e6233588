#include "symbols/sites.h"

#include <string.h>

#include "symbols/code.h"
#include "symbols/spelling.h"

struct tw_sites {
    uint32_t firmware_id;
    uint32_t tail_chain_ticks;
    GHashTable *by_key;
    struct tw_code *code;
};

static void free_site(void *data)
{
    struct tw_firmware_site *site = data;
    g_free((char *)site->site.name);
    g_free((char *)site->site.file);
    g_free((char *)site->arguments);
    g_strfreev((GStrv)site->site.arg_names);
    g_free(site);
}

/* The file, name and arguments of `entry`. False unless they are there and belong to it. */
static bool find_spellings(const struct tw_elf_section *text, const struct tw_wire_site *entry,
                           const char *spellings[3])
{
    uint32_t line = 0;
    size_t at = entry->text;
    if (at + sizeof line > text->size) {
        return false;
    }
    memcpy(&line, text->bytes + at, sizeof line);
    at += sizeof line;
    for (int i = 0; i < 3; i++) {
        const uint8_t *end = memchr(text->bytes + at, 0, text->size - at);
        if (end == NULL) {
            return false;
        }
        spellings[i] = (const char *)text->bytes + at;
        at = (size_t)(end - text->bytes) + 1;
    }
    return line == entry->line;
}

static GStrv argument_names(uint32_t kind, const char *spelling)
{
    g_autofree char *list = tw_spelling_text(spelling);
    g_auto(GStrv) names = tw_spelling_arguments(list);
    bool name_first = kind == TW_TAG_ZONE_BEGIN && names[0] != NULL;
    return g_strdupv(names + name_first);
}

/* People end a format with a newline out of habit. A message is a line already. */
static void drop_line_end(char *text)
{
    for (size_t size = strlen(text); size > 0 && strchr("\r\n", text[size - 1]) != NULL; size--) {
        text[size - 1] = '\0';
    }
}

/* A header that is reached by two paths must still hold one site. */
static char *file_name(const char *spelling)
{
    g_autofree char *path = tw_spelling_text(spelling);
    g_auto(GStrv) parts = g_strsplit_set(path, "/\\", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    for (GStrv part = parts; *part != NULL; part++) {
        const char *last = kept->len > 0 ? g_ptr_array_index(kept, kept->len - 1) : "";
        if (g_str_equal(*part, "..") && last[0] != '\0' && !g_str_equal(last, "..")) {
            g_ptr_array_set_size(kept, (gint)kept->len - 1);
        } else if (!g_str_equal(*part, ".") && (**part != '\0' || part == parts)) {
            g_ptr_array_add(kept, *part);
        }
    }
    g_ptr_array_add(kept, NULL);
    return g_strjoinv("/", (GStrv)kept->pdata);
}

static struct tw_firmware_site *make_site(const struct tw_wire_site *entry, const char *const spellings[3])
{
    struct tw_firmware_site *site = g_new0(struct tw_firmware_site, 1);
    GStrv names = argument_names(entry->kind, spellings[2]);
    char *name = tw_spelling_text(spellings[1]);
    drop_line_end(name);
    site->kind = entry->kind;
    site->detail = entry->detail;
    site->arguments = tw_spelling_text(spellings[2]);
    site->site = (struct tw_site){
        .name = name,
        .file = file_name(spellings[0]),
        .line = entry->line,
        .level = entry->kind == TW_TAG_LOG ? MIN(entry->detail, TW_LEVEL_ERROR) : TW_LEVEL_TRACE,
        .arg_count = g_strv_length(names),
        .arg_names = (const char *const *)names,
    };

    uint64_t types = (uint64_t)entry->types[1] << 24 | entry->types[0];
    for (; (types & 0xf) != 0 && site->type_count < TW_WIRE_MAX_ARGS; types >>= 4) {
        site->types[site->type_count++] = types & 0xf;
    }
    if (site->site.arg_count != site->type_count) {
        site->site.arg_count = 0; /* a macro stood for several arguments, so the names would not line up */
    }
    return site;
}

static bool read_identity(struct tw_sites *sites, struct tw_elf *elf, const char *path, struct tw_error *err)
{
    struct tw_elf_section identity;
    if (!tw_elf_section(elf, TW_SECTION_IDENTITY, &identity)) {
        return tw_fail(err, TW_ERR_MISMATCH,
                       "%s has no section " TW_SECTION_IDENTITY
                       ": it is not built with the Tracewire recorder, "
                       "never calls tw_init(), or has had its sections discarded",
                       path);
    }
    uint32_t crc = TW_WIRE_CRC_START;
    for (size_t at = 0; at + 4 <= identity.size; at += 4) {
        uint32_t word = 0;
        memcpy(&word, identity.bytes + at, sizeof word);
        crc = tw_wire_crc(crc, word);
    }
    sites->firmware_id = tw_wire_firmware_id(crc);
    return true;
}

static bool read_table(struct tw_sites *sites, struct tw_elf *elf, const char *path, struct tw_error *err)
{
    struct tw_elf_section table, text;
    if (!tw_elf_section(elf, TW_SECTION_SITES, &table) || !tw_elf_section(elf, TW_SECTION_TEXT, &text) ||
        table.address != 0 || text.address != 0) {
        return tw_fail(err, TW_ERR_CORRUPT,
                       "%s: the sections " TW_SECTION_SITES " and " TW_SECTION_TEXT " are missing or were "
                       "given an address; the linker script must leave the tracewire_* sections alone",
                       path);
    }

    struct tw_wire_site entry;
    for (size_t at = 0; at + sizeof entry <= table.size; at += sizeof entry) {
        memcpy(&entry, table.bytes + at, sizeof entry);
        const char *spellings[3];
        if (!find_spellings(&text, &entry, spellings)) {
            return tw_fail(err, TW_ERR_CORRUPT, "%s: site %zu, of line %u, does not lead to its text", path,
                           at / sizeof entry, entry.line);
        }
        if (entry.kind == TW_SITE_TAIL_CHAIN) {
            sites->tail_chain_ticks = entry.detail;
        }
        bool is_name = entry.kind == TW_SITE_IRQ_NAME || entry.kind == TW_SITE_CATEGORY_NAME ||
                       entry.kind == TW_SITE_LOW_IS_URGENT;
        uint32_t number = is_name ? entry.detail : entry.number;
        if (number > TW_MAX_SITE_NUMBER) {
            return tw_fail(err, TW_ERR_UNSUPPORTED,
                           "%s: the site of line %u has number %u, and the limit is %u", path, entry.line,
                           number, TW_MAX_SITE_NUMBER);
        }
        g_hash_table_insert(sites->by_key, GUINT_TO_POINTER(tw_site_key(entry.kind, number)),
                            make_site(&entry, spellings));
    }
    return true;
}

struct tw_sites *tw_sites_load(const char *elf_path, struct tw_error *err)
{
    struct tw_elf *elf = tw_elf_open(elf_path, err);
    if (elf == NULL) {
        return NULL;
    }
    struct tw_sites *sites = g_new0(struct tw_sites, 1);
    sites->by_key = g_hash_table_new_full(NULL, NULL, NULL, free_site);
    sites->code = tw_code_new(elf);
    if (!read_identity(sites, elf, elf_path, err) || !read_table(sites, elf, elf_path, err)) {
        g_clear_pointer(&sites, tw_sites_free);
    }
    return sites;
}

void tw_sites_free(struct tw_sites *sites)
{
    g_hash_table_destroy(sites->by_key);
    tw_code_free(sites->code);
    g_free(sites);
}

uint32_t tw_sites_firmware_id(const struct tw_sites *sites)
{
    return sites->firmware_id;
}

struct tw_code *tw_sites_code(const struct tw_sites *sites)
{
    return sites->code;
}

uint32_t tw_sites_tail_chain_ticks(const struct tw_sites *sites)
{
    return sites->tail_chain_ticks;
}

const struct tw_firmware_site *tw_sites_find(const struct tw_sites *sites, uint32_t kind, uint32_t number)
{
    return g_hash_table_lookup(sites->by_key, GUINT_TO_POINTER(tw_site_key(kind, number)));
}
