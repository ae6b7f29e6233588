/* An ELF file, opened for its sections. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct tw_elf;

/* Valid until the file is closed. */
struct tw_elf_section {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
};

/* Refuses anything but a linked, little-endian program. */
struct tw_elf *tw_elf_open(const char *path, struct tw_error *err);
void tw_elf_close(struct tw_elf *elf);

/* False if there is no such section, or its bytes are not in the file. */
bool tw_elf_section(struct tw_elf *elf, const char *name, struct tw_elf_section *section);
