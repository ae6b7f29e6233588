#include "symbols/vectors.h"

#include <gelf.h>
#include <glib.h>
#include <string.h>

#define SYSTEM_VECTORS 16
#define MAX_VECTORS 512
#define TABLE_ALIGNMENT 128

struct table {
    const uint8_t *bytes;
    size_t count, stride;
};

struct search {
    struct tw_code *code;
    uint64_t entry, zephyr_address, zephyr_size;
    struct table vectors, zephyr;
    bool starts_at_entry;
};

static uint32_t word_at(const struct table *table, size_t index)
{
    uint32_t word = 0;
    memcpy(&word, table->bytes + index * table->stride, sizeof word);
    return word;
}

static bool is_handler(struct tw_code *code, uint32_t word)
{
    const struct tw_code_function *function = word % 2 == 1 ? tw_code_function(code, word) : NULL;
    return function != NULL && function->start == word - 1;
}

/* A table begins with a stack pointer and the handlers of reset, NMI and HardFault. It has no end mark. */
static void search_section(void *context, const struct tw_elf_section *section, uint64_t load_address)
{
    (void)load_address;
    struct search *search = context;
    uint64_t offset = search->zephyr_address - section->address;
    if (search->zephyr_size >= 8 && offset < section->size && search->zephyr_size <= section->size - offset) {
        search->zephyr = (struct table){section->bytes + offset + 4, search->zephyr_size / 8, 8};
    }

    for (offset = -section->address % TABLE_ALIGNMENT;
         offset + 4 * (uint64_t)SYSTEM_VECTORS <= section->size && !search->starts_at_entry;
         offset += TABLE_ALIGNMENT) {
        struct table table = {section->bytes + offset, SYSTEM_VECTORS, 4};
        bool at_entry = word_at(&table, 1) == (search->entry | 1);
        if (word_at(&table, 0) == 0 || word_at(&table, 0) % 4 != 0 ||
            (!at_entry && search->vectors.count > 0) || !is_handler(search->code, word_at(&table, 1)) ||
            !is_handler(search->code, word_at(&table, 2)) || !is_handler(search->code, word_at(&table, 3))) {
            continue;
        }
        while (
            table.count < MIN(MAX_VECTORS, (section->size - offset) / 4) &&
            (word_at(&table, table.count) == 0 || is_handler(search->code, word_at(&table, table.count)))) {
            table.count++;
        }
        search->vectors = table;
        search->starts_at_entry = at_entry;
    }
}

/* 0 unless the entry is a handler that no other entry has. */
static uint32_t own_handler(struct tw_code *code, const struct table *table, size_t index)
{
    uint32_t handler = index < table->count ? word_at(table, index) : 0;
    for (size_t i = 0; i < table->count; i++) {
        if (i != index && word_at(table, i) == handler) {
            return 0;
        }
    }
    return is_handler(code, handler) ? handler : 0;
}

struct tw_code_place tw_vectors_handler(struct tw_code *code, uint32_t irq)
{
    struct search search = {.code = code};
    GElf_Ehdr header;
    if (gelf_getehdr(tw_elf_handle(tw_code_elf(code)), &header) != NULL && header.e_machine == EM_ARM) {
        search.entry = header.e_entry;
        tw_code_symbol(code, "_sw_isr_table", &search.zephyr_address, &search.zephyr_size);
        tw_elf_each_loaded(tw_code_elf(code), search_section, &search);
    }
    uint32_t handler = own_handler(code, &search.vectors, SYSTEM_VECTORS + (size_t)irq);
    if (handler == 0) {
        handler = own_handler(code, &search.zephyr, irq);
    }
    return handler != 0 ? tw_code_definition(code, handler) : (struct tw_code_place){NULL, "", 0};
}
