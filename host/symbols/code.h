/* A program's functions, from its symbols, and their source lines, from its DWARF. Each is read when it is
 * first needed. Addresses may have Thumb's bit set. Texts are valid until the code is freed. */
#pragma once

#include "symbols/elf.h"

struct tw_code;
struct Dwarf;

/* Takes the ELF over. */
struct tw_code *tw_code_new(struct tw_elf *elf);
void tw_code_free(struct tw_code *code);

struct tw_elf *tw_code_elf(struct tw_code *code);
struct Dwarf *tw_code_dwarf(struct tw_code *code); /* NULL if there is none */
bool tw_code_is_riscv(const struct tw_code *code);

struct tw_code_function {
    uint64_t start, size; /* the size is 0 if the symbol has none */
    const char *symbol;   /* of several, a strong one before a weak alias */
    bool is_weak;
};

/* The function that holds `address`, or NULL. */
const struct tw_code_function *tw_code_function(struct tw_code *code, uint64_t address);

/* The address and size of the first symbol with this name. False if there is none. */
bool tw_code_symbol(struct tw_code *code, const char *name, uint64_t *address, uint64_t *size);

struct tw_code_place {
    const char *name; /* demangled; NULL if no function holds the address */
    const char *file; /* empty if it is not known */
    uint32_t line;    /* 0 likewise */
};

/* Where the function that holds `address` is defined. */
struct tw_code_place tw_code_definition(struct tw_code *code, uint64_t address);

/* The line of an instruction, and the innermost function there, which may have been inlined. */
struct tw_code_place tw_code_place(struct tw_code *code, uint64_t address);

/* A function's frame ends `offset` bytes above the stack pointer, or above the frame pointer, which is no
 * lower. */
struct tw_code_frame {
    uint32_t offset; /* 0 if it is not known */
    bool is_from_r7; /* Thumb's frame pointer */
};

struct tw_code_frame tw_code_frame(struct tw_code *code, uint64_t address);
