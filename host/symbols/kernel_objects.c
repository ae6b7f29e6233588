#include "symbols/kernel_objects.h"

#include <dwarf.h>
#include <glib.h>
#include <inttypes.h>

#include "symbols/addresses.h"
#include "symbols/dies.h"

#define MAX_NESTING 32

struct variable {
    uint64_t address, size;
    Dwarf_Die die;
};

struct tw_kernel_objects {
    GArray *variables; /* by address */
    struct tw_addresses *symbols;
    GString *name;
};

/* NOLINTNEXTLINE(misc-no-recursion) */
static void collect(GArray *variables, Dwarf_Die *parent, int depth)
{
    Dwarf_Die die, type;
    for (int end = dwarf_child(parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable) {
            struct variable variable = {tw_die_address(&die), 0, die};
            if (variable.address != 0 && dwarf_diename(&die) != NULL && tw_die_type(&die, &type) &&
                dwarf_aggregate_size(&type, &variable.size) == 0 && variable.size > 0) {
                g_array_append_val(variables, variable);
            }
        } else if ((tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block) &&
                   depth < MAX_NESTING) {
            collect(variables, &die, depth + 1);
        }
    }
}

static int by_address(const void *a, const void *b)
{
    uint64_t left = ((const struct variable *)a)->address, right = ((const struct variable *)b)->address;
    return (left > right) - (left < right);
}

struct tw_kernel_objects *tw_kernel_objects_load(struct tw_code *code)
{
    struct tw_kernel_objects *objects = g_new(struct tw_kernel_objects, 1);
    objects->variables = g_array_new(false, false, sizeof(struct variable));
    objects->symbols = tw_addresses_load(tw_code_elf(code));
    objects->name = g_string_new(NULL);
    Dwarf *dwarf = tw_code_dwarf(code);
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL;
         dwarf != NULL && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;) {
        collect(objects->variables, &root, 0);
    }
    g_array_sort(objects->variables, by_address);
    return objects;
}

void tw_kernel_objects_free(struct tw_kernel_objects *objects)
{
    g_array_unref(objects->variables);
    tw_addresses_free(objects->symbols);
    g_string_free(objects->name, true);
    g_free(objects);
}

static bool is_kernel_object(Dwarf_Die *type)
{
    const char *name = dwarf_diename(type);
    return name != NULL && dwarf_tag(type) == DW_TAG_structure_type &&
           (g_str_has_prefix(name, "k_") || g_str_has_prefix(name, "xSTATIC_") ||
            g_str_equal(name, "sys_heap"));
}

/* These two go one step into `type`, to the part that holds `offset`, and add that step to the name. */
static bool step_to_element(Dwarf_Die *type, uint64_t *offset, GString *name)
{
    Dwarf_Word stride = 0;
    Dwarf_Die range;
    if (dwarf_aggregate_size(type, &stride) != 0) {
        return false;
    }
    for (int end = dwarf_child(type, &range); end == 0; end = dwarf_siblingof(&range, &range)) {
        uint64_t count = tw_die_count(&range);
        if (count == 0 || stride < count) {
            return false;
        }
        stride /= count;
        g_string_append_printf(name, "[%" PRIu64 "]", *offset / stride);
        *offset %= stride;
    }
    return tw_die_type(type, type);
}

/* Which member of a union is in use is not known, so none is entered. */
static bool step_to_member(Dwarf_Die *type, uint64_t *offset, GString *name)
{
    Dwarf_Die member, inner;
    for (int end = dwarf_child(type, &member); end == 0; end = dwarf_siblingof(&member, &member)) {
        Dwarf_Word start = 0, size = 0;
        if (tw_die_number(&member, DW_AT_data_member_location, &start) && start <= *offset &&
            tw_die_type(&member, &inner) && dwarf_aggregate_size(&inner, &size) == 0 &&
            *offset - start < size && (dwarf_tag(&member) != DW_TAG_inheritance || size > 1)) {
            if (dwarf_diename(&member) != NULL) {
                g_string_append_printf(name, ".%s", dwarf_diename(&member));
            }
            *offset -= start;
            *type = inner;
            return dwarf_tag(&inner) != DW_TAG_union_type;
        }
    }
    return false;
}

static struct variable *last_at_or_before(GArray *variables, uint64_t address)
{
    guint low = 0, high = variables->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(variables, struct variable, middle).address <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low > 0 ? &g_array_index(variables, struct variable, low - 1) : NULL;
}

static const char *name_in_source(struct tw_kernel_objects *objects, uint64_t address)
{
    struct variable *variable = last_at_or_before(objects->variables, address);
    Dwarf_Die type;
    if (variable == NULL || address - variable->address >= variable->size ||
        !tw_die_type(&variable->die, &type)) {
        return NULL;
    }
    GString *name = g_string_assign(objects->name, dwarf_diename(&variable->die));
    uint64_t offset = address - variable->address;
    for (int depth = 0; offset != 0 || !is_kernel_object(&type); depth++) {
        bool is_array = dwarf_tag(&type) == DW_TAG_array_type;
        if (depth == MAX_NESTING || !(is_array ? step_to_element : step_to_member)(&type, &offset, name)) {
            return NULL;
        }
    }
    g_autofree char *valid = g_utf8_make_valid(name->str, -1);
    return g_string_assign(name, valid)->str;
}

/* The DWARF comes first, as a linker's marks, such as _k_sem_list_start, share addresses with objects. */
const char *tw_kernel_objects_name(struct tw_kernel_objects *objects, uint64_t address)
{
    const char *name = name_in_source(objects, address);
    return name != NULL ? name : tw_addresses_variable(objects->symbols, address);
}
