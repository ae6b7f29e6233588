/* What the entries of DWARF say of variables and their types. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

bool tw_die_number(Dwarf_Die *die, unsigned name, Dwarf_Word *number);

/* Without typedefs and qualifiers. */
bool tw_die_type(Dwarf_Die *die, Dwarf_Die *type);

/* 0 unless the variable has a fixed address and the linker kept it. */
uint64_t tw_die_address(Dwarf_Die *die);

/* The elements in one dimension of an array; 0 if that is not known. */
uint64_t tw_die_count(Dwarf_Die *range);
