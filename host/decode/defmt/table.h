/* The strings that a defmt firmware leaves in the names of its ELF's symbols, by the index that it sends. */
#pragma once

#include <libelf.h>

#include "base/error.h"
#include "decode/defmt/template.h"
#include "model/event.h"

#define TW_DEFMT_INDEX_COUNT 65536

struct tw_defmt_entry {
    GString *text;
    bool is_statement; /* a frame may begin with it */
    enum tw_level level;
    char *file; /* NULL if not known */
    uint32_t line;
    struct tw_defmt_template *format; /* NULL if the text is no format */
    GPtrArray *variants;              /* formats, if the text read as a nested value is an enum; else NULL */
};

struct tw_defmt_flag {
    char *name;
    uint64_t order;
    tw_u128 value;
};

struct tw_defmt_table {
    bool is_raw;
    struct tw_defmt_entry *timestamp; /* may be NULL */
    GHashTable *flags;                /* from a hint's key to a GArray of struct tw_defmt_flag, in order */
    struct tw_defmt_entry *entries[TW_DEFMT_INDEX_COUNT];
};

/* Whether the file is an ELF that was linked with defmt, of any version, stripped or not. */
bool tw_defmt_table_is_in(const char *path);

struct tw_defmt_table *tw_defmt_table_read(const char *path, struct tw_error *err);
void tw_defmt_table_free(struct tw_defmt_table *table);

/* For table.c: give the entries, which are found by their symbols' names, the places that DWARF has. */
void tw__defmt_locate(Elf *elf, GHashTable *statements);
