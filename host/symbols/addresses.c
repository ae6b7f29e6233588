#include "symbols/addresses.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <stdlib.h>

struct names {
    uint64_t address;
    const char *function, *variable;
    bool has_true_function;
};

struct tw_addresses {
    GHashTable *names; /* by address */
    GStringChunk *text;
};

static void add_symbol(void *context, const char *name, uint64_t address, bool is_function)
{
    struct tw_addresses *addresses = context;
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    const char *kept = g_string_chunk_insert(addresses->text, valid);
    struct names *names = g_hash_table_lookup(addresses->names, &address);
    if (names == NULL) {
        names = g_new(struct names, 1);
        *names = (struct names){.address = address, .function = kept};
        g_hash_table_add(addresses->names, names);
    }
    if (is_function && !names->has_true_function) {
        names->function = kept;
        names->has_true_function = true;
    }
    names->variable = kept;
}

struct tw_addresses *tw_addresses_load(struct tw_elf *elf)
{
    struct tw_addresses *addresses = g_new(struct tw_addresses, 1);
    addresses->names = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    addresses->text = g_string_chunk_new(1 << 16);
    tw_elf_each_symbol(elf, add_symbol, addresses);
    return addresses;
}

void tw_addresses_free(struct tw_addresses *addresses)
{
    g_hash_table_unref(addresses->names);
    g_string_chunk_free(addresses->text);
    g_free(addresses);
}

char *tw_addresses_function(const struct tw_addresses *addresses, uint64_t address)
{
    const struct names *names = g_hash_table_lookup(addresses->names, &address);
    if (names == NULL) {
        return NULL;
    }
    char *demangled =
        cplus_demangle(names->function, DMGL_PARAMS | DMGL_ANSI | DMGL_VERBOSE); /* as c++filt */
    char *name = g_utf8_make_valid(demangled != NULL ? demangled : names->function, -1);
    free(demangled);
    return name;
}

const char *tw_addresses_variable(const struct tw_addresses *addresses, uint64_t address)
{
    const struct names *names = g_hash_table_lookup(addresses->names, &address);
    return names != NULL ? names->variable : NULL;
}
