/* An ELF file, opened for its sections and symbols. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct tw_elf;
struct Elf;
struct Dwarf;

/* Valid until the file is closed. */
struct tw_elf_section {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
};

/* Refuses anything but a linked, little-endian program. */
struct tw_elf *tw_elf_open(const char *path, struct tw_error *err);
void tw_elf_close(struct tw_elf *elf);

/* Read all of the file now, so that a build may replace it. */
void tw_elf_detach(struct tw_elf *elf);

/* libelf's handle, for libdw. */
struct Elf *tw_elf_handle(struct tw_elf *elf);

/* NULL if it has no DWARF, or has moved a part of it to another file: libdw would open any path that an ELF
 * names for that, be it a pipe or a device. */
struct Dwarf *tw_elf_dwarf(struct Elf *elf);

/* False if there is no such section, or its bytes are not in the file. */
bool tw_elf_section(struct tw_elf *elf, const char *name, struct tw_elf_section *section);

/* Visit each section that the program holds in memory, with its bytes. `load_address` is where the image has
 * it, which for initialised data is not where it is used. */
void tw_elf_each_loaded(struct tw_elf *elf,
                        void (*visit)(void *context, const struct tw_elf_section *section,
                                      uint64_t load_address),
                        void *context);

/* Visit, in the table's order, each symbol that names an address; ARM's and RISC-V's `$` marks do not. */
void tw_elf_each_symbol(struct tw_elf *elf,
                        void (*visit)(void *context, const char *name, uint64_t address, bool is_function),
                        void *context);
