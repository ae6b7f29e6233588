/* Walks a copy of a stack. Where it cannot go on for certain, it stops and says so. */
#include "stacks.h"

#ifdef __aarch64__
#define ADDRESS_BITS ((UINT64_C(1) << 48) - 1) /* those above may hold a signature */
#else
#define ADDRESS_BITS UINT64_MAX
#endif

struct registers {
    uintptr_t pc, sp, fp; /* 0 if it is not known */
};

static uintptr_t saved_at(const struct tw__snapshot *snapshot, uintptr_t address)
{
    uintptr_t value = 0;
    if (snapshot->stack_size >= sizeof value &&
        address - snapshot->sp <= snapshot->stack_size - sizeof value) {
        memcpy(&value, snapshot->stack + (address - snapshot->sp), sizeof value);
    }
    return value;
}

static bool go_up(const struct tw__snapshot *snapshot, const struct tw__row *row, bool is_innermost,
                  struct registers *registers)
{
    uintptr_t base = row->base == TW__FROM_SP ? registers->sp : row->base == TW__FROM_FP ? registers->fp : 0;
    uintptr_t frame = base + (uintptr_t)row->offset;
    if (base == 0 || frame < registers->sp) {
        return false;
    }

    /* In an epilogue the table may still point at a register that has been popped. */
    uintptr_t fp_at = frame + (uintptr_t)row->fp.offset;
    if (row->fp.how != TW__SAME && !(row->fp.how == TW__SAVED && is_innermost && fp_at < registers->sp)) {
        registers->fp = row->fp.how == TW__SAVED ? saved_at(snapshot, fp_at) : 0;
    }
    registers->pc = row->pc.how == TW__SAVED ? saved_at(snapshot, frame + (uintptr_t)row->pc.offset)
                    : row->pc.how == TW__SAME && is_innermost ? snapshot->link
                                                              : 0;
    registers->pc &= ADDRESS_BITS;
    registers->sp = frame;
    return registers->pc != 0;
}

size_t tw__unwind(const struct tw__snapshot *snapshot, uintptr_t functions[TW_LX_MAX_DEPTH])
{
    struct registers registers = {snapshot->pc, snapshot->sp, snapshot->fp};
    size_t count = 0;
    while (count < TW_LX_MAX_DEPTH - 1) {
        uintptr_t address = registers.pc - (count > 0); /* a call may be its function's last instruction */
        const struct tw__module *module = tw__module_at(address);
        if (module == NULL) {
            break;
        }
        struct tw__row row;
        uint64_t function = address - module->bias;
        bool has_row = tw__cfi_row(module, function, &function, &row);
        functions[count++] = module->bias + function;
        if (has_row && row.pc.how == TW__UNDEFINED) {
            return count;
        }
        if (!has_row || !go_up(snapshot, &row, count == 1, &registers)) {
            break;
        }
    }
    functions[count++] = 0;
    return count;
}
