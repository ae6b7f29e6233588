/* Reads .eh_frame, which compilers emit for exceptions whatever the language, so that a stack can be walked
 * without frame pointers. It follows the three registers that ordinary code needs for that. */
#include "stacks.h"

#ifdef __x86_64__
enum {
    SP = 7,
    FP = 6
};
#else
enum {
    SP = 31,
    FP = 29
};
#endif

#define MAX_REMEMBERED 8

/* The encodings of a pointer. */
enum {
    FORM = 0x0f,
    UNSIGNED_4 = 0x03,
    SIGNED_4 = 0x0b,
    FROM_HERE = 0x10,
    FROM_TABLE = 0x30,
};

/* After a fault it stays at its end, and yields zeros. */
struct reader {
    const uint8_t *at, *end;
    uintptr_t to_address; /* added to `at`, it gives the address in the ELF */
    bool has_failed;
};

struct machine {
    uint64_t code_unit, return_register;
    int64_t data_unit;
    uint8_t encoding;
    bool has_extras;
    uint64_t location, target;
    struct tw__row row, first, remembered[MAX_REMEMBERED];
    unsigned depth;
};

static void fail(struct reader *in)
{
    in->has_failed = true;
    in->at = in->end;
}

static void skip(struct reader *in, uint64_t size)
{
    if (size > (uint64_t)(in->end - in->at)) {
        fail(in);
    } else {
        in->at += size;
    }
}

static uint64_t fixed(struct reader *in, size_t size)
{
    uint64_t value = 0;
    skip(in, size);
    if (!in->has_failed) {
        memcpy(&value, in->at - size, size);
    }
    return value;
}

static uint64_t leb(struct reader *in, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    unsigned shift = 0;
    for (; byte >= 0x80 && shift < 64; shift += 7) {
        byte = fixed(in, 1);
        value |= (byte & 0x7f) << shift;
    }
    return is_signed && shift < 64 && (byte & 0x40) != 0 ? value | UINT64_MAX << shift : value;
}

static uint64_t pointer(struct reader *in, uint8_t encoding)
{
    uint64_t base = (encoding & 0x70) == FROM_HERE ? (uintptr_t)in->at + in->to_address : 0;
    switch (encoding & FORM) {
    case UNSIGNED_4:
        return base + fixed(in, 4);
    case SIGNED_4:
        return base + (uint64_t)(int32_t)fixed(in, 4);
    case 0x00:
    case 0x04:
    case 0x0c:
        return base + fixed(in, 8);
    default:
        fail(in);
        return 0;
    }
}

static struct reader reader_at(const struct tw__module *module, uint64_t address)
{
    struct reader in = {0};
    in.at = tw__module_content(module, address, &in.end);
    in.to_address = address - (uintptr_t)in.at;
    in.has_failed = in.at == NULL;
    return in;
}

/* An entry begins with its length. */
static struct reader entry_at(const struct tw__module *module, uint64_t address)
{
    struct reader in = reader_at(module, address);
    uint64_t length = fixed(&in, 4);
    if (length > (uint64_t)(in.end - in.at)) {
        fail(&in);
    } else if (!in.has_failed) {
        in.end = in.at + length;
    }
    return in;
}

/* The address of the last entry that starts at or before `address`, from the linker's sorted table; or 0. */
static uint64_t find_entry(const struct tw__module *module, uint64_t address)
{
    const Elf64_Phdr *segment = tw__module_segment(module, PT_GNU_EH_FRAME);
    if (segment == NULL) {
        return 0;
    }
    struct reader in = reader_at(module, segment->p_vaddr);
    uint64_t head = fixed(&in, 4);
    pointer(&in, (uint8_t)(head >> 8));
    uint64_t low = 0, high = pointer(&in, (uint8_t)(head >> 16)), found = 0;
    int32_t pair[2];
    if ((head & 0xff) != 1 || head >> 24 != (FROM_TABLE | SIGNED_4) ||
        high > (uint64_t)(in.end - in.at) / sizeof pair) {
        return 0;
    }
    while (low < high && !in.has_failed) {
        uint64_t middle = low + (high - low) / 2;
        memcpy(pair, in.at + middle * sizeof pair, sizeof pair);
        if (segment->p_vaddr + (uint64_t)pair[0] <= address) {
            found = segment->p_vaddr + (uint64_t)pair[1];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static void set_rule(struct machine *machine, uint64_t number, struct tw__rule rule)
{
    if (number == FP) {
        machine->row.fp = rule;
    } else if (number == machine->return_register) {
        machine->row.pc = rule;
    }
}

static int64_t scaled(const struct machine *machine, struct reader *in, bool is_signed)
{
    return (int64_t)(leb(in, is_signed) * (uint64_t)machine->data_unit);
}

static void set_base(struct machine *machine, uint64_t number)
{
    machine->row.base = number == SP ? TW__FROM_SP : number == FP ? TW__FROM_FP : TW__FROM_ELSEWHERE;
}

/* DWARF's DW_CFA_ operations. The last three hold their operand in their low six bits. */
enum operation {
    NOP,
    ADVANCE_1 = 2,
    ADVANCE_2,
    ADVANCE_4,
    OFFSET_EXTENDED,
    RESTORE_EXTENDED,
    UNDEFINED,
    SAME_VALUE,
    REGISTER,
    REMEMBER_STATE,
    RESTORE_STATE,
    DEF_CFA,
    DEF_CFA_REGISTER,
    DEF_CFA_OFFSET,
    DEF_CFA_EXPRESSION,
    EXPRESSION,
    OFFSET_EXTENDED_SF,
    DEF_CFA_SF,
    DEF_CFA_OFFSET_SF,
    VAL_EXPRESSION = 0x16,
    NEGATE_RA_STATE = 0x2d,
    GNU_ARGS_SIZE,
    ADVANCE = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

static void execute(struct machine *machine, struct reader *in)
{
    uint64_t byte = fixed(in, 1), number = byte & 0x3f;
    enum operation operation = byte >= ADVANCE ? byte & 0xc0 : byte;
    switch (operation) {
    case ADVANCE_1:
    case ADVANCE_2:
    case ADVANCE_4:
    case ADVANCE:
        number = operation == ADVANCE ? number : fixed(in, 1u << (operation - ADVANCE_1));
        machine->location += number * machine->code_unit;
        break;
    case OFFSET_EXTENDED:
    case OFFSET_EXTENDED_SF:
    case OFFSET:
        number = operation == OFFSET ? number : leb(in, false);
        set_rule(machine, number,
                 (struct tw__rule){TW__SAVED, scaled(machine, in, operation == OFFSET_EXTENDED_SF)});
        break;
    case RESTORE_EXTENDED:
    case RESTORE:
        number = operation == RESTORE ? number : leb(in, false);
        set_rule(machine, number, number == FP ? machine->first.fp : machine->first.pc);
        break;
    case UNDEFINED:
    case SAME_VALUE:
        set_rule(machine, leb(in, false),
                 (struct tw__rule){operation == UNDEFINED ? TW__UNDEFINED : TW__SAME, 0});
        break;
    case REGISTER:
    case EXPRESSION:
    case VAL_EXPRESSION:
        set_rule(machine, leb(in, false), (struct tw__rule){TW__UNKNOWN, 0});
        number = leb(in, false);
        skip(in, operation == REGISTER ? 0 : number);
        break;
    case REMEMBER_STATE:
        if (machine->depth < MAX_REMEMBERED) {
            machine->remembered[machine->depth++] = machine->row;
        } else {
            fail(in);
        }
        break;
    case RESTORE_STATE:
        if (machine->depth > 0) {
            machine->row = machine->remembered[--machine->depth];
        } else {
            fail(in);
        }
        break;
    case DEF_CFA:
    case DEF_CFA_SF:
        set_base(machine, leb(in, false));
        machine->row.offset = operation == DEF_CFA ? (int64_t)leb(in, false) : scaled(machine, in, true);
        break;
    case DEF_CFA_REGISTER:
        set_base(machine, leb(in, false));
        break;
    case DEF_CFA_OFFSET:
    case DEF_CFA_OFFSET_SF:
        machine->row.offset =
            operation == DEF_CFA_OFFSET ? (int64_t)leb(in, false) : scaled(machine, in, true);
        break;
    case DEF_CFA_EXPRESSION:
        machine->row.base = TW__FROM_ELSEWHERE;
        skip(in, leb(in, false));
        break;
    case GNU_ARGS_SIZE:
        leb(in, false);
        break;
    case NOP:
    case NEGATE_RA_STATE:
        break;
    default:
        fail(in);
    }
}

static bool run(struct machine *machine, struct reader *in)
{
    while (in->at < in->end && machine->location <= machine->target) {
        execute(machine, in);
    }
    return !in->has_failed;
}

/* The part that many entries have in common. */
static bool run_common(struct machine *machine, struct reader in)
{
    skip(&in, 4);
    uint64_t version = fixed(&in, 1);
    const uint8_t *letter = in.at;
    while (fixed(&in, 1) != 0) {
    }
    machine->code_unit = leb(&in, false);
    machine->data_unit = (int64_t)leb(&in, true);
    machine->return_register = version == 1 ? fixed(&in, 1) : leb(&in, false);
    machine->has_extras = !in.has_failed && *letter == 'z';
    if (machine->has_extras) {
        uint64_t size = leb(&in, false);
        struct reader extras = in;
        skip(&in, size);
        while (*++letter != '\0') {
            uint8_t encoding = strchr("RPL", *letter) != NULL ? (uint8_t)fixed(&extras, 1) : 0;
            if (*letter == 'R') {
                machine->encoding = encoding;
            } else if (*letter == 'P') {
                pointer(&extras, encoding);
            }
        }
    }
    bool is_whole = run(machine, &in);
    machine->first = machine->row;
    return is_whole;
}

bool tw__cfi_row(const struct tw__module *module, uint64_t address, uint64_t *function, struct tw__row *row)
{
    uint64_t entry = find_entry(module, address);
    if (entry == 0) {
        return false;
    }
    struct machine machine = {.target = address};
    struct reader in = entry_at(module, entry);
    if (!run_common(&machine, entry_at(module, entry + 4 - fixed(&in, 4)))) {
        return false;
    }
    machine.location = pointer(&in, machine.encoding);
    if (address - machine.location >= pointer(&in, machine.encoding & FORM)) {
        return false;
    }
    *function = machine.location;
    skip(&in, machine.has_extras ? leb(&in, false) : 0);
    bool is_whole = run(&machine, &in);
    *row = machine.row;
    return is_whole;
}
