/* The functions of a module: from .symtab, which has the static ones too, or else from .dynsym. */
#include <stdlib.h>

#include "stacks.h"

struct tw__symbol {
    uint64_t start, size;
    const char *name;
};

/* Of a function's names, the one with the fewest leading underscores sorts last, and is used. */
static int compare(const void *first, const void *second)
{
    const struct tw__symbol *a = first, *b = second;
    if (a->start != b->start) {
        return a->start < b->start ? -1 : 1;
    }
    int underscores = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
    return underscores != 0 ? underscores : strcmp(b->name, a->name);
}

static bool read_table(struct tw__module *module, uint32_t type)
{
    const Elf64_Ehdr *header = tw__module_bytes(module, 0, sizeof *header);
    const Elf64_Shdr *sections =
        header != NULL ? tw__module_bytes(module, header->e_shoff, header->e_shnum * sizeof *sections) : NULL;
    const Elf64_Shdr *table = NULL;
    for (size_t i = 0; sections != NULL && i < header->e_shnum; i++) {
        table = sections[i].sh_type == type && sections[i].sh_link < header->e_shnum ? &sections[i] : table;
    }
    if (table == NULL) {
        return false;
    }
    size_t count = table->sh_size / sizeof(Elf64_Sym), names_size = sections[table->sh_link].sh_size;
    const Elf64_Sym *entries = tw__module_bytes(module, table->sh_offset, table->sh_size);
    const char *names = tw__module_bytes(module, sections[table->sh_link].sh_offset, names_size);
    if (entries == NULL || count == 0 || names == NULL || names_size == 0 || names[names_size - 1] != '\0') {
        return false;
    }
    struct tw__symbol *symbols = malloc(count * sizeof *symbols);
    if (symbols == NULL) {
        return false;
    }
    size_t kept = 0;
    for (const Elf64_Sym *entry = entries; entry < entries + count; entry++) {
        if (ELF64_ST_TYPE(entry->st_info) == STT_FUNC && entry->st_size > 0 && entry->st_shndx != SHN_UNDEF &&
            entry->st_name < names_size) {
            symbols[kept++] = (struct tw__symbol){entry->st_value, entry->st_size, names + entry->st_name};
        }
    }
    qsort(symbols, kept, sizeof *symbols, compare);
    module->symbols = symbols;
    module->symbol_count = kept;
    return true;
}

const char *tw__symbol_at(struct tw__module *module, uint64_t address)
{
    if (!module->has_read_symbols) {
        module->has_read_symbols = true;
        (void)(read_table(module, SHT_SYMTAB) || read_table(module, SHT_DYNSYM));
    }
    size_t low = 0, high = module->symbol_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (module->symbols[middle].start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const struct tw__symbol *symbol = low > 0 ? &module->symbols[low - 1] : NULL;
    return symbol != NULL && address - symbol->start < symbol->size ? symbol->name : NULL;
}
