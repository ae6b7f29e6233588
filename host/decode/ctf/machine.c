#include "decode/ctf/program.h"
#include "decode/ctf/put.h"

/* A text that is cut for want of steps leaves none, so the next operation fails. */
#define TEXT_PER_STEP 16

/* Little-endian fields fill a byte from its lowest bit, and big-endian ones from its highest. */
static uint64_t load_bits(const uint8_t *bytes, unsigned skip, const struct tw_ctf_op *op)
{
    if (op->big_endian) {
        uint64_t word = GUINT64_SWAP_LE_BE(tw__ctf_load(bytes)) << skip | (uint64_t)bytes[8] >> (8 - skip);
        return word >> (64 - op->bits);
    }
    return (tw__ctf_load(bytes) >> skip | (uint64_t)bytes[8] << 1 << (63 - skip)) & op->number;
}

static uint8_t *put_number(uint8_t *out, uint64_t value, const struct tw_ctf_op *op, uint64_t *registers)
{
    *out++ = op->type;
    if (op->type == TW_VALUE_FLOAT || op->type == TW_VALUE_DOUBLE) {
        memcpy(out, &value, sizeof value);
        return out + op->bits / 8;
    }
    if (op->type == TW_VALUE_INT) {
        uint64_t sign = UINT64_C(1) << (op->bits - 1);
        value = (value ^ sign) - sign;
    }
    registers[op->reg] = value;
    if (op->reg == TW_REG_TIME) {
        registers[TW_REG_TIME_BITS] = op->bits;
    }
    return tw_varint_put(out, op->type == TW_VALUE_INT ? tw_zigzag((int64_t)value) : value);
}

static enum tw_ctf_outcome fall_short(struct tw_ctf_machine *machine, uint64_t needed)
{
    machine->at = needed;
    return TW_RAN_SHORT;
}

static inline bool fits(const struct tw_ctf_machine *machine, const uint8_t *out, uint64_t size)
{
    return out <= machine->out_limit && size <= (uint64_t)(machine->out_limit - out);
}

enum tw_ctf_outcome tw__ctf_run(struct tw_ctf_machine *machine, const struct tw_ctf_op *op)
{
    const uint8_t *const bytes = machine->bytes;
    const uint64_t bias = machine->bias, limit = machine->limit;
    uint64_t *const registers = machine->registers;
    uint64_t at = machine->at;
    uint8_t *out = machine->out;
    uint64_t remaining[TW_TSDL_MAX_DEPTH + 1];
    size_t depth = 0;

    for (;; op++) {
        uint64_t start = (at + op->align_mask) & ~(uint64_t)op->align_mask;
        at = start + op->bits;
        if (at > limit) {
            return fall_short(machine, at);
        }
        if (--machine->steps < 0) {
            return TW_RAN_TOO_LONG;
        }
        const uint8_t *field = bytes + (start / 8 + bias);
        uint64_t number;
        size_t length;

        switch ((enum tw_ctf_opcode)op->code) {
        case TW_OP_END:
            machine->at = at;
            machine->out = out;
            return TW_RAN;
        case TW_OP_UNSIGNED:
            number = registers[op->reg] = tw__ctf_load(field) & op->number;
            *out = op->type;
            out = tw_varint_put(out + 1, number);
            break;
        case TW_OP_WORD:
            number = registers[op->reg] = tw__ctf_load(field) & op->number;
            out = tw__ctf_put_word(out, number, op->type);
            break;
        case TW_OP_TIME:
            registers[TW_REG_TIME_BITS] = op->bits;
            G_GNUC_FALLTHROUGH;
        case TW_OP_QUIET:
            registers[op->reg] = tw__ctf_load(field) & op->number;
            break;
        case TW_OP_NUMBER:
            out = put_number(out, load_bits(field, start % 8, op), op, registers);
            break;
        case TW_OP_TEXT:
            number = op->reg != TW_REG_NONE ? registers[op->reg] : op->number;
            if (!fits(machine, out, number)) {
                return TW_RAN_TOO_BIG;
            }
            at += number * 8;
            if (at > limit) {
                return fall_short(machine, at);
            }
            number = MIN(number, TEXT_PER_STEP * ((uint64_t)machine->steps + 1));
            out = tw__ctf_put_text(out, field, number, &length);
            machine->steps -= (int64_t)(length / TEXT_PER_STEP);
            break;
        case TW_OP_STRING:
            number = MIN(TW_CTF_MAX_VALUES + 1, TEXT_PER_STEP * ((uint64_t)machine->steps + 1));
            number = strnlen((const char *)field, MIN((limit - at) / 8, number));
            machine->steps -= (int64_t)(number / TEXT_PER_STEP);
            if (!fits(machine, out, number)) {
                return TW_RAN_TOO_BIG;
            }
            at += (number + 1) * 8;
            if (at > limit) {
                return fall_short(machine, at);
            }
            out = tw__ctf_put_text(out, field, number, &length);
            break;
        case TW_OP_ALIGN:
            break;
        case TW_OP_LITERAL:
            out = mempcpy(out, op->data, op->number);
            break;
        case TW_OP_ARRAY:
            number = op->reg != TW_REG_NONE ? registers[op->reg] : op->number;
            if (!fits(machine, out, number)) {
                return TW_RAN_TOO_BIG;
            }
            *out = TW_VALUE_ARRAY;
            out = tw_varint_put(out + 1, number);
            if (number == 0) {
                op += op->jump;
            } else {
                remaining[depth++] = number;
            }
            break;
        case TW_OP_REPEAT:
            if (!fits(machine, out, 0)) {
                return TW_RAN_TOO_BIG;
            }
            /* NOLINTNEXTLINE(clang-analyzer-core.*): the compiler puts a TW_OP_ARRAY before each */
            if (--remaining[depth - 1] > 0) {
                op -= op->jump;
            } else {
                depth--;
            }
            break;
        case TW_OP_CASE:
            op += registers[op->reg] - op->number <= op->span ? 0 : op->jump;
            break;
        case TW_OP_JUMP:
            op += op->jump;
            break;
        case TW_OP_REJECT:
            return TW_RAN_BAD_TAG;
        default:
            __builtin_unreachable();
        }
    }
}
