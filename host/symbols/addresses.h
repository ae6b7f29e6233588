/* The names that an ELF gives to addresses. They are valid UTF-8. */
#pragma once

#include "symbols/elf.h"

struct tw_addresses;

/* Copies what it needs, so the ELF may be closed. */
struct tw_addresses *tw_addresses_load(struct tw_elf *elf);
void tw_addresses_free(struct tw_addresses *addresses);

/* The first function at exactly `address`, or else the first symbol, demangled; NULL if there is none. Free
 * it with g_free. */
char *tw_addresses_function(const struct tw_addresses *addresses, uint64_t address);

/* The last symbol at exactly `address`, or NULL. */
const char *tw_addresses_variable(const struct tw_addresses *addresses, uint64_t address);
