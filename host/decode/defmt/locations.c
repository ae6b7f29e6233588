/* Each log statement is a static variable, which DWARF declares in the namespace of its function. */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "decode/defmt/table.h"
#include "symbols/elf.h"

#define MAX_NESTING 128

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static void locate(Dwarf_Die *variable, const char *folder, GHashTable *statements)
{
    const char *symbol = string_of(variable, DW_AT_linkage_name);
    struct tw_defmt_entry *entry = symbol != NULL ? g_hash_table_lookup(statements, symbol) : NULL;
    if (entry == NULL || !entry->is_statement || entry->file != NULL) {
        return;
    }
    const char *file = dwarf_decl_file(variable);
    int line = 0;
    if (file != NULL && dwarf_decl_line(variable, &line) == 0) {
        entry->file = g_build_filename(folder == NULL || g_path_is_absolute(file) ? "" : folder, file, NULL);
        entry->line = (uint32_t)line;
    }
}

static void search(Dwarf_Die *parent, const char *folder, GHashTable *statements, unsigned nesting)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); end == 0; end = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_variable) {
            locate(&die, folder, statements);
        } else if (tag == DW_TAG_namespace && nesting < MAX_NESTING) {
            search(&die, folder, statements, nesting + 1);
        }
    }
}

void tw__defmt_locate(Elf *elf, GHashTable *statements)
{
    Dwarf *dwarf = tw_elf_dwarf(elf);
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    while (dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0) {
        search(&root, string_of(&root, DW_AT_comp_dir), statements, 0);
    }
    dwarf_end(dwarf);
}
