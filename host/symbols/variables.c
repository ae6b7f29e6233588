#include "symbols/variables.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <glib.h>
#include <string.h>

#include "symbols/dies.h"

#define MAX_NESTING 32

struct search {
    const char *file; /* NULL for any */
    const char *name;
    unsigned count; /* of different addresses that were found */
    uint64_t address;
    Dwarf_Die die;
};

/* Whether the scopes that `name` begins with, up to `end`, are the innermost ones around the declaration. */
static bool is_in_scopes(Dwarf_Die *die, const char *name, const char *end)
{
    Dwarf_Die declaration = *die, *scopes = NULL;
    Dwarf_Attribute attribute;
    dwarf_formref_die(dwarf_attr(&declaration, DW_AT_abstract_origin, &attribute), &declaration);
    dwarf_formref_die(dwarf_attr(&declaration, DW_AT_specification, &attribute), &declaration);
    g_autoptr(GString) path = g_string_new("::");
    for (int i = dwarf_getscopes_die(&declaration, &scopes) - 2; i > 0; i--) {
        if (dwarf_diename(&scopes[i]) != NULL) {
            g_string_append_printf(path, "%s::", dwarf_diename(&scopes[i]));
        }
    }
    free(scopes);
    g_autofree char *wanted = g_strdup_printf("::%.*s", (int)(end - name), name);
    return g_str_has_suffix(path->str, wanted);
}

static bool is_in_file(Dwarf_Die *die, const char *wanted)
{
    Dwarf_Die unit;
    const char *file = dwarf_decl_file(die);
    file = file != NULL ? file : dwarf_diename(dwarf_diecu(die, &unit, NULL, NULL));
    g_autofree char *tail = g_strconcat("/", wanted, NULL);
    return file != NULL && (g_str_equal(file, wanted) || g_str_has_suffix(file, tail));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void search_in(struct search *search, Dwarf_Die *parent, int depth)
{
    const char *last = strrchr(search->name, ':');
    last = last != NULL ? last + 1 : search->name;
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
        if (dwarf_tag(&die) != DW_TAG_variable) {
            if (depth < MAX_NESTING) {
                search_in(search, &die, depth + 1);
            }
            continue;
        }
        uint64_t address = g_strcmp0(dwarf_diename(&die), last) == 0 ? tw_die_address(&die) : 0;
        if (address != 0 && address != search->address &&
            (search->file == NULL || is_in_file(&die, search->file)) &&
            (last == search->name || is_in_scopes(&die, search->name, last))) {
            search->count++;
            search->address = address;
            search->die = die;
        }
    }
}

/* Looks inside base classes and unnamed members too. NOLINTNEXTLINE(misc-no-recursion) */
static bool find_member(Dwarf_Die *type, const char *name, Dwarf_Die *member, uint64_t *address, int depth)
{
    Dwarf_Die die, inner;
    for (int pass = 0; pass < 2; pass++) {
        for (int end = dwarf_child(type, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
            Dwarf_Word offset = 0;
            if ((dwarf_tag(&die) != DW_TAG_member && dwarf_tag(&die) != DW_TAG_inheritance) ||
                dwarf_hasattr(&die, DW_AT_declaration) ||
                (dwarf_hasattr(&die, DW_AT_data_member_location) &&
                 !tw_die_number(&die, DW_AT_data_member_location, &offset))) {
                continue;
            }
            *member = die;
            if (pass == 0 ? g_strcmp0(dwarf_diename(&die), name) == 0
                          : dwarf_diename(&die) == NULL && depth < MAX_NESTING && tw_die_type(&die, &inner) &&
                                find_member(&inner, name, member, address, depth + 1)) {
                *address += offset;
                return true;
            }
        }
    }
    return false;
}

static bool step_to_member(const char **at, Dwarf_Die *type, uint64_t *address, struct tw_error *err)
{
    size_t length = strcspn(++*at, ".[");
    g_autofree char *name = g_strndup(*at, length);
    *at += length;
    Dwarf_Die member;
    if (!find_member(type, name, &member, address, 0) || !tw_die_type(&member, type)) {
        return tw_fail(err, TW_ERR_USAGE, "there is no member \"%s\"; pointers are not followed", name);
    }
    return !dwarf_hasattr(&member, DW_AT_bit_size) || tw_fail(err, TW_ERR_USAGE, "%s is a bit-field", name);
}

/* Takes an index for each of the array's dimensions. */
static bool step_to_element(const char **at, Dwarf_Die *type, uint64_t *address, struct tw_error *err)
{
    if (dwarf_tag(type) != DW_TAG_array_type) {
        return tw_fail(err, TW_ERR_USAGE, "%s follows something that is not an array", *at);
    }
    uint64_t element = 0;
    Dwarf_Die range;
    for (int end = dwarf_child(type, &range); end == 0; end = dwarf_siblingof(&range, &range)) {
        uint64_t count = tw_die_count(&range);
        char *after = NULL;
        uint64_t index =
            **at == '[' && g_ascii_isdigit((*at)[1]) ? g_ascii_strtoull(*at + 1, &after, 10) : count;
        if (index >= count || *after != ']') {
            return tw_fail(err, TW_ERR_USAGE,
                           "the array needs an index in brackets, below %" G_GUINT64_FORMAT, count);
        }
        *at = after + 1;
        element = element * count + index;
    }
    Dwarf_Word size = 0;
    if (!tw_die_type(type, type) || dwarf_aggregate_size(type, &size) != 0) {
        return tw_fail(err, TW_ERR_CORRUPT, "the size of the array's elements is not known");
    }
    *address += element * size;
    return true;
}

static bool describe(Dwarf_Die *type, struct tw_variable *variable, struct tw_error *err)
{
    int tag = dwarf_tag(type);
    Dwarf_Word size = 0, encoding = DW_ATE_unsigned;
    Dwarf_Die base;
    if (!tw_die_number(type, DW_AT_encoding, &encoding) && tag == DW_TAG_enumeration_type &&
        tw_die_type(type, &base)) {
        tw_die_number(&base, DW_AT_encoding, &encoding);
    }
    if ((tag != DW_TAG_base_type && tag != DW_TAG_enumeration_type && tag != DW_TAG_pointer_type) ||
        dwarf_aggregate_size(type, &size) != 0 || (size != 1 && size != 2 && size != 4 && size != 8) ||
        encoding == DW_ATE_complex_float || (encoding == DW_ATE_float && size < 4)) {
        return tw_fail(err, TW_ERR_USAGE,
                       "it is not a number of up to 64 bits; name a .member or an [element]");
    }
    variable->size = (uint32_t)size;
    variable->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    variable->is_float = encoding == DW_ATE_float;
    return true;
}

bool tw_variable_find(struct tw_code *code, const char *expression, struct tw_variable *variable,
                      struct tw_error *err)
{
    if (tw_code_dwarf(code) == NULL) {
        return tw_fail(err, TW_ERR_UNSUPPORTED, "the ELF has no types; compile with -g");
    }
    g_auto(GStrv) pieces = g_strsplit_set(expression, " \t", -1);
    g_autofree char *text = g_strjoinv("", pieces);
    struct search search = {0};
    const char *at = text;
    char *colon = strchr(text, ':');
    if (colon != NULL && colon[1] != ':') {
        *colon = '\0';
        search.file = text;
        at = colon + 1;
    }
    g_autofree char *name = g_strndup(at, strcspn(at, ".["));
    at += strlen(name);
    search.name = name;

    Dwarf_CU *unit = NULL;
    Dwarf_Die root, type;
    while (dwarf_get_units(tw_code_dwarf(code), unit, &unit, NULL, NULL, &root, NULL) == 0) {
        search_in(&search, &root, 0);
    }
    if (search.count > 1) {
        return tw_fail(err, TW_ERR_USAGE, "several variables are named %s; write FILE:%s or SCOPE::%s", name,
                       name, name);
    }
    if (search.count == 0 || !tw_die_type(&search.die, &type)) {
        return tw_fail(err, TW_ERR_USAGE,
                       "the ELF has no static variable \"%s\"; it may have been optimised away", name);
    }
    variable->address = search.address;
    while (*at != '\0') {
        if (!(*at == '.' ? step_to_member : step_to_element)(&at, &type, &variable->address, err)) {
            return false;
        }
    }
    return describe(&type, variable, err);
}
