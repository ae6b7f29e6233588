#include "symbols/code.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <glib.h>
#include <libiberty/demangle.h>
#include <stdlib.h>

#define MAX_INLINE_DEPTH 64

struct body {
    Dwarf_Die die;
    uint64_t size;

    /* The linker moves the lines of the functions that it drops to address 0, where they mix with those of
     * real code. In this body's unit, they reach up to here. */
    uint64_t muddled_until;
};

struct tw_code {
    struct tw_elf *elf;
    unsigned machine;
    GStringChunk *text;
    GArray *functions; /* by start */
    bool has_tried_dwarf;
    Dwarf *dwarf;
    GHashTable *bodies; /* by start */
};

struct tw_code *tw_code_new(struct tw_elf *elf)
{
    struct tw_code *code = g_new0(struct tw_code, 1);
    tw_elf_detach(elf);
    GElf_Ehdr header;
    code->elf = elf;
    code->machine = gelf_getehdr(tw_elf_handle(elf), &header) != NULL ? header.e_machine : EM_NONE;
    code->text = g_string_chunk_new(1 << 12);
    return code;
}

void tw_code_free(struct tw_code *code)
{
    g_clear_pointer(&code->bodies, g_hash_table_unref);
    g_clear_pointer(&code->functions, g_array_unref);
    dwarf_end(code->dwarf);
    g_string_chunk_free(code->text);
    tw_elf_close(code->elf);
    g_free(code);
}

struct tw_elf *tw_code_elf(struct tw_code *code)
{
    return code->elf;
}

Dwarf *tw_code_dwarf(struct tw_code *code)
{
    if (!code->has_tried_dwarf) {
        code->has_tried_dwarf = true;
        code->dwarf = tw_elf_dwarf(tw_elf_handle(code->elf));
    }
    return code->dwarf;
}

bool tw_code_is_riscv(const struct tw_code *code)
{
    return code->machine == EM_RISCV;
}

static uint64_t without_mode(const struct tw_code *code, uint64_t address)
{
    return code->machine == EM_ARM ? address & ~UINT64_C(1) : address;
}

/* ---- Symbols ---- */

struct symbols {
    Elf *elf;
    Elf_Data *data;
    size_t names;
    int next;
};

static struct symbols symbols_of(struct tw_code *code)
{
    Elf *elf = tw_elf_handle(code->elf);
    for (Elf_Scn *at = elf_nextscn(elf, NULL); at != NULL; at = elf_nextscn(elf, at)) {
        GElf_Shdr header;
        if (gelf_getshdr(at, &header) != NULL && header.sh_type == SHT_SYMTAB) {
            return (struct symbols){elf, elf_getdata(at, NULL), header.sh_link, 0};
        }
    }
    return (struct symbols){0};
}

/* The name of the next symbol that is defined; NULL after the last. */
static const char *next_symbol(struct symbols *symbols, GElf_Sym *symbol)
{
    while (gelf_getsym(symbols->data, symbols->next++, symbol) != NULL) {
        const char *name = elf_strptr(symbols->elf, symbols->names, symbol->st_name);
        if (name != NULL && symbol->st_shndx != SHN_UNDEF) {
            return name;
        }
    }
    return NULL;
}

bool tw_code_symbol(struct tw_code *code, const char *name, uint64_t *address, uint64_t *size)
{
    struct symbols symbols = symbols_of(code);
    GElf_Sym symbol;
    for (const char *found; (found = next_symbol(&symbols, &symbol)) != NULL;) {
        if (g_str_equal(found, name)) {
            *address = symbol.st_value;
            *size = symbol.st_size;
            return true;
        }
    }
    return false;
}

/* The best name for an address comes last. */
static int compare_functions(const void *left, const void *right)
{
    const struct tw_code_function *a = left, *b = right;
    if (a->start != b->start) {
        return a->start < b->start ? -1 : 1;
    }
    int by_size = (a->size != 0) - (b->size != 0);
    return by_size != 0 ? by_size : b->is_weak - a->is_weak;
}

const struct tw_code_function *tw_code_function(struct tw_code *code, uint64_t address)
{
    if (code->functions == NULL) {
        code->functions = g_array_new(false, false, sizeof(struct tw_code_function));
        struct symbols symbols = symbols_of(code);
        GElf_Sym symbol;
        for (const char *name; (name = next_symbol(&symbols, &symbol)) != NULL;) {
            struct tw_code_function function = {without_mode(code, symbol.st_value), symbol.st_size, name,
                                                GELF_ST_BIND(symbol.st_info) == STB_WEAK};
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC) {
                g_array_append_val(code->functions, function);
            }
        }
        g_array_sort(code->functions, compare_functions);
    }

    address = without_mode(code, address);
    guint low = 0, high = code->functions->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(code->functions, struct tw_code_function, middle).start <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    const struct tw_code_function *found =
        low > 0 ? &g_array_index(code->functions, struct tw_code_function, low - 1) : NULL;
    return found != NULL && address - found->start < MAX(found->size, 1) ? found : NULL;
}

static const char *readable(struct tw_code *code, const char *symbol)
{
    char *demangled = cplus_demangle(symbol, DMGL_PARAMS | DMGL_ANSI);
    const char *name = g_string_chunk_insert_const(code->text, demangled != NULL ? demangled : symbol);
    free(demangled);
    return name;
}

/* ---- DWARF ---- */

struct unit_reader {
    struct tw_code *code;
    GPtrArray *bodies;
    uint64_t muddled_until;
};

static int add_body(Dwarf_Die *die, void *context)
{
    struct unit_reader *reader = context;
    Dwarf_Addr base = 0, start = 0, end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        uint64_t size = end - start;
        start = without_mode(reader->code, start);
        if (start == 0) {
            reader->muddled_until = MAX(reader->muddled_until, size + 1);
        } else if (!g_hash_table_contains(reader->code->bodies, GSIZE_TO_POINTER(start))) {
            struct body *body = g_memdup2(&(struct body){*die, size, 0}, sizeof *body);
            g_hash_table_insert(reader->code->bodies, GSIZE_TO_POINTER(start), body);
            g_ptr_array_add(reader->bodies, body);
        }
    }
    return DWARF_CB_OK;
}

static struct body *body_of(struct tw_code *code, const struct tw_code_function *function)
{
    if (code->bodies == NULL) {
        code->bodies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        Dwarf_CU *unit = NULL;
        Dwarf_Die root;
        while (dwarf_get_units(tw_code_dwarf(code), unit, &unit, NULL, NULL, &root, NULL) == 0) {
            g_autoptr(GPtrArray) bodies = g_ptr_array_new();
            struct unit_reader reader = {code, bodies, 0};
            dwarf_getfuncs(&root, add_body, &reader, 0);
            for (guint i = 0; i < bodies->len; i++) {
                ((struct body *)g_ptr_array_index(bodies, i))->muddled_until = reader.muddled_until;
            }
        }
    }
    return g_hash_table_lookup(code->bodies, GSIZE_TO_POINTER(function->start));
}

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* Not dwarf_decl_file(), which takes DWARF 5's file 0, as Clang uses it, for none. */
static const char *file_of(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index = 0;
    Dwarf_Die unit;
    Dwarf_Files *files = NULL;
    bool is_known = dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &index) == 0 &&
                    dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) != NULL &&
                    dwarf_getsrcfiles(&unit, &files, NULL) == 0;
    return is_known ? dwarf_filesrc(files, index, NULL, NULL) : NULL;
}

/* DWARF knows the source's name for a clone such as filter.constprop.0. */
static struct tw_code_place describe(struct tw_code *code, Dwarf_Die *die, const char *symbol)
{
    const char *name = text_attribute(die, DW_AT_linkage_name);
    if (name == NULL && (symbol == NULL || !g_str_has_prefix(symbol, "_Z"))) {
        name = text_attribute(die, DW_AT_name);
    }
    name = name != NULL ? name : symbol;
    const char *file = file_of(die);
    int line = 0;
    if (file == NULL || dwarf_decl_line(die, &line) != 0) {
        line = 0;
    }
    return (struct tw_code_place){readable(code, name != NULL ? name : "(unnamed)"), file != NULL ? file : "",
                                  (uint32_t)line};
}

static Dwarf_Line *line_at(struct body *body, uint64_t address)
{
    Dwarf_Die unit;
    return address >= body->muddled_until && dwarf_diecu(&body->die, &unit, NULL, NULL) != NULL
               ? dwarf_getsrc_die(&unit, address)
               : NULL;
}

static void take_line(struct tw_code_place *place, Dwarf_Line *line)
{
    const char *file = line != NULL ? dwarf_linesrc(line, NULL, NULL) : NULL;
    int number = 0;
    place->file = file != NULL ? file : place->file;
    place->line = file != NULL && dwarf_lineno(line, &number) == 0 ? (uint32_t)number : 0;
}

struct tw_code_place tw_code_definition(struct tw_code *code, uint64_t address)
{
    const struct tw_code_function *function = tw_code_function(code, address);
    struct body *body = function != NULL ? body_of(code, function) : NULL;
    if (body == NULL) {
        return (struct tw_code_place){function != NULL ? readable(code, function->symbol) : NULL, "", 0};
    }
    return describe(code, &body->die, function->symbol);
}

/* Step to the block or inlined call directly inside `scope` that holds the address. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_haspc(&child, address) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

struct tw_code_place tw_code_place(struct tw_code *code, uint64_t address)
{
    address = without_mode(code, address);
    struct tw_code_place place = tw_code_definition(code, address);
    struct body *body = place.name != NULL ? body_of(code, tw_code_function(code, address)) : NULL;
    if (body != NULL) {
        Dwarf_Die scope = body->die;
        for (int depth = 0; depth < MAX_INLINE_DEPTH && descend(&scope, address); depth++) {
            if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
                place = describe(code, &scope, NULL);
            }
        }
        take_line(&place, line_at(body, address));
    }
    return place;
}

struct tw_code_frame tw_code_frame(struct tw_code *code, uint64_t address)
{
    address = without_mode(code, address);
    const struct tw_code_function *function = tw_code_function(code, address);
    Dwarf_CFI *table = dwarf_getcfi(tw_code_dwarf(code));
    Dwarf_Frame *frame = NULL;
    struct tw_code_frame found = {0};
    if (function != NULL && table != NULL && dwarf_cfi_addrframe(table, address, &frame) == 0) {

        Dwarf_Op *rule = NULL;
        size_t count = 0;
        Dwarf_Addr start = 0;
        if (dwarf_frame_info(frame, &start, NULL, NULL) >= 0 && start >= function->start &&
            dwarf_frame_cfa(frame, &rule, &count) == 0 && count == 1 && rule->atom == DW_OP_bregx) {
            found =
                (struct tw_code_frame){(uint32_t)rule->number2, code->machine == EM_ARM && rule->number == 7};
        }
        free(frame);
    }
    return found;
}
