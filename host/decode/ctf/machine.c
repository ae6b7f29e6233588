#include <string.h>

#include "base/varint.h"
#include "decode/ctf/program.h"
#include "model/value.h"

static inline uint64_t load(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Little-endian fields fill a byte from its lowest bit, and big-endian ones from its highest. */
static uint64_t load_bits(const uint8_t *bytes, unsigned skip, const struct tw_ctf_op *op)
{
    if (op->big_endian) {
        uint64_t word = GUINT64_SWAP_LE_BE(load(bytes)) << skip | (uint64_t)bytes[8] >> (8 - skip);
        return word >> (64 - op->bits);
    }
    return (load(bytes) >> skip | (uint64_t)bytes[8] << 1 << (63 - skip)) & op->number;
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

/* A varint with no branch on its length, which the processor could not predict. */
static inline uint8_t *put_word(uint8_t *out, uint64_t value, uint8_t type)
{
    unsigned more = (unsigned)(63 - __builtin_clzll(value | 1)) * 37 >> 8; /* bytes after the first */
    uint64_t spread = (value & 0x3fff) | (value & 0xfffc000) << 2 | (value & 0xf0000000) << 4;
    spread += spread & 0x3f803f80;
    uint64_t word = (spread | (UINT64_C(0x80808080) >> (32 - 8 * more))) << 8 | type;
    memcpy(out, &word, sizeof word);
    return out + 2 + more;
}

static inline uint8_t *put_text(uint8_t *out, const uint8_t *text, size_t room)
{
    *out++ = TW_VALUE_STRING;
    if (room >= 0x80) {
        size_t size = strnlen((const char *)text, room);
        return mempcpy(tw_varint_put(out, size), text, size);
    }
    /* Names are short: copying by the word while looking for the NUL beats two library calls. */
    size_t size = 0;
    for (; size < room; size += 8) {
        uint64_t word = load(text + size);
        memcpy(out + 1 + size, &word, sizeof word);
        uint64_t zeros = (word - 0x0101010101010101) & ~word & 0x8080808080808080;
        if (zeros != 0) {
            size += (size_t)__builtin_ctzll(zeros) / 8;
            break;
        }
    }
    size = MIN(size, room);
    *out = (uint8_t)size;
    return out + 1 + size;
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
        const uint8_t *field = bytes + (start / 8 + bias);
        uint64_t number;

        switch ((enum tw_ctf_opcode)op->code) {
        case TW_OP_END:
            machine->at = at;
            machine->out = out;
            return TW_RAN;
        case TW_OP_UNSIGNED:
            number = registers[op->reg] = load(field) & op->number;
            *out = op->type;
            out = tw_varint_put(out + 1, number);
            break;
        case TW_OP_WORD:
            number = registers[op->reg] = load(field) & op->number;
            out = put_word(out, number, op->type);
            break;
        case TW_OP_TIME:
            registers[TW_REG_TIME_BITS] = op->bits;
            G_GNUC_FALLTHROUGH;
        case TW_OP_QUIET:
            registers[op->reg] = load(field) & op->number;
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
            out = put_text(out, field, number);
            break;
        case TW_OP_STRING:
            number = strnlen((const char *)field, MIN((limit - at) / 8, TW_CTF_MAX_VALUES + 1));
            if (!fits(machine, out, number)) {
                return TW_RAN_TOO_BIG;
            }
            at += (number + 1) * 8;
            if (at > limit) {
                return fall_short(machine, at);
            }
            out = put_text(out, field, number);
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
