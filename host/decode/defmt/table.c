#include "decode/defmt/table.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>

#define VERSION_PREFIX "_defmt_version_ = "
#define ENCODING_PREFIX "_defmt_encoding_ = "

static const struct {
    const char *name;
    bool is_statement;
    enum tw_level level;
} tags[] = {
    {"defmt_trace", true, TW_LEVEL_TRACE},
    {"defmt_debug", true, TW_LEVEL_DEBUG},
    {"defmt_info", true, TW_LEVEL_INFO},
    {"defmt_warn", true, TW_LEVEL_WARN},
    {"defmt_error", true, TW_LEVEL_ERROR},
    {"defmt_println", true, TW_LEVEL_INFO},
    {.name = "defmt_prim"},
    {.name = "defmt_derived"},
    {.name = "defmt_write"},
    {.name = "defmt_bitflags"},
    {.name = "defmt_str"},
};

struct reader {
    const char *path;
    struct tw_error *err;
    int fd;
    Elf *elf;
    struct tw_defmt_table *table;
    GHashTable *statements;
    char *version, *encoding;
};

static bool open_elf(struct reader *in)
{
    in->fd = open(in->path, O_RDONLY | O_CLOEXEC);
    if (in->fd < 0) {
        return tw_fail(in->err, TW_ERR_IO, "cannot open the ELF %s: %s", in->path, g_strerror(errno));
    }
    elf_version(EV_CURRENT);
    in->elf = elf_begin(in->fd, ELF_C_READ, NULL);
    return true;
}

static void close_elf(struct reader *in)
{
    if (in->fd >= 0) {
        elf_end(in->elf);
        close(in->fd);
    }
}

static bool is_table_section(Elf *elf, Elf_Scn *section)
{
    size_t names = 0;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &names) != 0 || gelf_getshdr(section, &header) == NULL) {
        return false;
    }
    const char *name = elf_strptr(elf, names, header.sh_name);
    return name != NULL && (strcmp(name, ".defmt") == 0 || g_str_has_prefix(name, ".defmt."));
}

static bool has_table_section(Elf *elf)
{
    Elf_Scn *at = elf_nextscn(elf, NULL);
    while (at != NULL && !is_table_section(elf, at)) {
        at = elf_nextscn(elf, at);
    }
    return at != NULL;
}

bool tw_defmt_table_is_in(const char *path)
{
    struct reader in = {.path = path, .err = &(struct tw_error){0}};
    bool is_in = open_elf(&in) && has_table_section(in.elf);
    close_elf(&in);
    return is_in;
}

static bool each_symbol(struct reader *in, bool (*visit)(struct reader *, const char *, const GElf_Sym *))
{
    for (Elf_Scn *at = elf_nextscn(in->elf, NULL); at != NULL; at = elf_nextscn(in->elf, at)) {
        GElf_Shdr header;
        Elf_Data *data =
            gelf_getshdr(at, &header) != NULL && header.sh_type == SHT_SYMTAB ? elf_getdata(at, NULL) : NULL;
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol) != NULL; i++) {
            const char *name = elf_strptr(in->elf, header.sh_link, symbol.st_name);
            if (name != NULL && !visit(in, name, &symbol)) {
                return false;
            }
        }
    }
    return true;
}

/* ---- What the stream is like ---- */

static bool note_property(struct reader *in, const char *name, const char *prefix, char **property)
{
    name += *name == '"'; /* old linkers keep the quotes of the script */
    if (!g_str_has_prefix(name, prefix)) {
        return true;
    }
    name += strlen(prefix);
    if (*property != NULL) {
        return tw_fail(in->err, TW_ERR_UNSUPPORTED, "%s: has both %s%s and %s; link one version of defmt",
                       in->path, prefix, *property, name);
    }
    *property = g_strndup(name, strcspn(name, "\""));
    return true;
}

static bool note_properties(struct reader *in, const char *name, const GElf_Sym *symbol)
{
    (void)symbol;
    return note_property(in, name, VERSION_PREFIX, &in->version) &&
           note_property(in, name, ENCODING_PREFIX, &in->encoding);
}

static bool check_properties(struct reader *in)
{
    if (!has_table_section(in->elf)) {
        return tw_fail(in->err, TW_ERR_MISMATCH,
                       "%s: has no defmt table; give the ELF of a firmware that is linked with -Tdefmt.x",
                       in->path);
    }
    if (in->version == NULL) {
        return tw_fail(
            in->err, TW_ERR_UNSUPPORTED,
            "%s: the symbols that hold the defmt table are missing; give an ELF that is not stripped",
            in->path);
    }
    if (strcmp(in->version, "3") != 0 && strcmp(in->version, "4") != 0) {
        return tw_fail(
            in->err, TW_ERR_UNSUPPORTED,
            "%s: has defmt wire version %s, but this build reads 3 and 4, those of defmt 0.3 and 1", in->path,
            in->version);
    }
    in->table->is_raw = g_strcmp0(in->encoding, "raw") == 0;
    return in->table->is_raw || g_strcmp0(in->encoding, "rzcobs") == 0 ||
           tw_fail(in->err, TW_ERR_UNSUPPORTED,
                   "%s: its defmt encoding is %s, but this build reads rzcobs and raw", in->path,
                   in->encoding != NULL ? in->encoding : "not stated");
}

/* ---- Entries ---- */

static struct tw_defmt_entry *new_entry(const json_t *data)
{
    struct tw_defmt_entry *entry = g_new0(struct tw_defmt_entry, 1);
    entry->text = g_string_new_len(json_string_value(data), (gssize)json_string_length(data));
    const char *at = entry->text->str;
    const char *end = at + entry->text->len;
    entry->format = tw_defmt_template_parse(at, entry->text->len);
    if (memchr(at, '|', entry->text->len) != NULL) {
        entry->variants = g_ptr_array_new_with_free_func((GDestroyNotify)tw_defmt_template_free);
        while (at <= end) {
            const char *bar = memchr(at, '|', (size_t)(end - at));
            bar = bar != NULL ? bar : end;
            g_ptr_array_add(entry->variants, tw_defmt_template_parse(at, (size_t)(bar - at)));
            at = bar + 1;
        }
    }
    return entry;
}

static void free_entry(struct tw_defmt_entry *entry)
{
    if (entry != NULL) {
        g_string_free(entry->text, TRUE);
        g_free(entry->file);
        tw_defmt_template_free(entry->format);
        g_clear_pointer(&entry->variants, g_ptr_array_unref);
        g_free(entry);
    }
}

static const char *member(const json_t *name, const char *key)
{
    return json_string_value(json_object_get(name, key));
}

static void clear_flag(void *flag)
{
    g_free(((struct tw_defmt_flag *)flag)->name);
}

static bool add_flag(struct reader *in, const json_t *name, const GElf_Sym *symbol)
{
    Elf_Scn *section = elf_getscn(in->elf, symbol->st_shndx);
    const Elf_Data *data = elf_rawdata(section, NULL);
    GElf_Shdr header;
    uint64_t offset = gelf_getshdr(section, &header) != NULL ? symbol->st_value - header.sh_addr : UINT64_MAX;
    g_auto(GStrv) parts = g_strsplit(member(name, "data"), "::", 3);
    if (g_strv_length(parts) != 3 || data == NULL || data->d_buf == NULL || offset > data->d_size ||
        data->d_size - offset < sizeof(tw_u128)) {
        return tw_fail(in->err, TW_ERR_CORRUPT, "%s: the defmt flag %s has no value", in->path,
                       member(name, "data"));
    }
    struct tw_defmt_flag flag = {.name = g_strdup(parts[2]), .order = g_ascii_strtoull(parts[1], NULL, 10)};
    memcpy(&flag.value, (const char *)data->d_buf + offset, sizeof flag.value);

    /* Version 3 has no crate name, which then ends the list. */
    g_autofree char *key = g_strjoin("@", parts[0], member(name, "package"), member(name, "disambiguator"),
                                     member(name, "crate_name"), NULL);
    GArray *flags = g_hash_table_lookup(in->table->flags, key);
    if (flags == NULL) {
        flags = g_array_new(FALSE, FALSE, sizeof flag);
        g_array_set_clear_func(flags, clear_flag);
        g_hash_table_insert(in->table->flags, g_steal_pointer(&key), flags);
    }
    guint place = flags->len;
    while (place > 0 && g_array_index(flags, struct tw_defmt_flag, place - 1).order > flag.order) {
        place--;
    }
    g_array_insert_val(flags, place, flag);
    return true;
}

static bool set_timestamp(struct reader *in, const json_t *data)
{
    if (in->table->timestamp != NULL) {
        return tw_fail(in->err, TW_ERR_CORRUPT, "%s: has two defmt timestamps", in->path);
    }
    in->table->timestamp = new_entry(data);
    return in->table->timestamp->format != NULL ||
           tw_fail(in->err, TW_ERR_UNSUPPORTED, "%s: cannot read the format of its defmt timestamp, %s",
                   in->path, json_string_value(data));
}

static bool add_symbol(struct reader *in, const char *text, const GElf_Sym *symbol)
{
    if (*text != '{' || !is_table_section(in->elf, elf_getscn(in->elf, symbol->st_shndx))) {
        return true;
    }
    json_auto_t *name = json_loads(text, JSON_ALLOW_NUL, NULL);
    const char *tag = member(name, "tag");
    const json_t *data = json_object_get(name, "data");
    if (tag == NULL || !json_is_string(data)) {
        return tw_fail(in->err, TW_ERR_CORRUPT, "%s: its defmt table has a damaged symbol: %.200s", in->path,
                       text);
    }
    if (strcmp(tag, "defmt_bitflags_value") == 0) {
        return add_flag(in, name, symbol);
    }
    if (strcmp(tag, "defmt_timestamp") == 0) {
        return set_timestamp(in, data);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++) {
        if (strcmp(tag, tags[i].name) != 0) {
            continue;
        }
        if (symbol->st_value >= TW_DEFMT_INDEX_COUNT || in->table->entries[symbol->st_value] != NULL) {
            return tw_fail(
                in->err, TW_ERR_CORRUPT,
                "%s: its defmt strings do not have 16-bit indices of their own; link it with -Tdefmt.x",
                in->path);
        }
        struct tw_defmt_entry *entry = in->table->entries[symbol->st_value] = new_entry(data);
        entry->is_statement = tags[i].is_statement;
        entry->level = tags[i].level;
        g_hash_table_insert(in->statements, (char *)text, entry);
    }
    return true;
}

struct tw_defmt_table *tw_defmt_table_read(const char *path, struct tw_error *err)
{
    struct reader in = {.path = path, .err = err, .table = g_new0(struct tw_defmt_table, 1)};
    in.table->flags = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    in.statements = g_hash_table_new(g_str_hash, g_str_equal);
    if (open_elf(&in) && each_symbol(&in, note_properties) && check_properties(&in) &&
        each_symbol(&in, add_symbol)) {
        tw__defmt_locate(in.elf, in.statements);
    } else {
        g_clear_pointer(&in.table, tw_defmt_table_free);
    }
    g_hash_table_unref(in.statements);
    g_free(in.version);
    g_free(in.encoding);
    close_elf(&in);
    return in.table;
}

void tw_defmt_table_free(struct tw_defmt_table *table)
{
    for (size_t i = 0; i < TW_DEFMT_INDEX_COUNT; i++) {
        free_entry(table->entries[i]);
    }
    free_entry(table->timestamp);
    g_hash_table_unref(table->flags);
    g_free(table);
}
