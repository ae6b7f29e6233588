#include "symbols/dies.h"

#include <dwarf.h>

bool tw_die_number(Dwarf_Die *die, unsigned name, Dwarf_Word *number)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), number) == 0;
}

bool tw_die_type(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) != NULL &&
           dwarf_peel_type(type, type) == 0;
}

uint64_t tw_die_address(Dwarf_Die *die)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_getlocation(dwarf_attr(die, DW_AT_location, &location), &ops, &count) != 0 || count == 0 ||
        count > 2 || (count == 2 && ops[1].atom != DW_OP_plus_uconst)) {
        return 0;
    }
    Dwarf_Addr address = ops[0].atom == DW_OP_addr ? ops[0].number : 0;
    if (ops[0].atom == DW_OP_addrx &&
        (dwarf_getlocation_attr(&location, ops, &indexed) != 0 || dwarf_formaddr(&indexed, &address) != 0)) {
        return 0;
    }
    return address != 0 && count == 2 ? address + ops[1].number : address;
}

uint64_t tw_die_count(Dwarf_Die *range)
{
    Dwarf_Word count = 0;
    if (!tw_die_number(range, DW_AT_count, &count) && tw_die_number(range, DW_AT_upper_bound, &count)) {
        count++;
    }
    return count;
}
