#include "decode/ctf/flat.h"

/* The place among the numbers of the field that sets a register; 0 if none does. */
static uint16_t place_of(const struct tw_ctf_op *const *sources, uint32_t count, uint32_t reg)
{
    while (count > 0 && (sources[count - 1]->reg != reg || sources[count - 1]->bits == 0)) {
        count--;
    }
    return (uint16_t)(count > 0 ? TW_CTF_FIELD_NUMBERS + count - 1 : 0);
}

static bool make_step(struct tw_ctf_step *step, const struct tw_ctf_op *const *sources, uint32_t index)
{
    const struct tw_ctf_op *op = sources[index];
    bool has_role = op->reg != TW_REG_NONE && op->reg < TW_REG_ROLES;
    switch (op->code) {
    case TW_OP_WORD:
    case TW_OP_UNSIGNED:
    case TW_OP_NUMBER:
        *step = (struct tw_ctf_step){op->code == TW_OP_WORD ? TW_STEP_WORD : TW_STEP_NUMBER, op->type,
                                     op->bits / 8, (uint32_t)op->number};
        return !op->big_endian && op->bits % 8 == 0 && !has_role;
    case TW_OP_TEXT:
        if (op->reg == TW_REG_NONE) {
            *step = (struct tw_ctf_step){TW_STEP_TEXT, TW_VALUE_STRING, (uint16_t)op->number, 0};
            return op->number <= TW_CTF_MAX_FLAT_TEXT;
        }
        *step =
            (struct tw_ctf_step){TW_STEP_COUNTED_TEXT, TW_VALUE_STRING, place_of(sources, index, op->reg), 0};
        return step->size != 0;
    case TW_OP_STRING:
        *step = (struct tw_ctf_step){.code = TW_STEP_STRING, .type = TW_VALUE_STRING};
        return true;
    default:
        return false;
    }
}

/* False if more than one field's size varies, or if it takes a search to find. */
static bool find_spots(struct tw_ctf_flat *flat, struct tw_ctf_field *fields)
{
    uint32_t at = 0, moves = 0;
    for (size_t i = 0; flat->steps + i < flat->end; i++) {
        const struct tw_ctf_step *step = &flat->steps[i];
        struct tw_ctf_spot *spot = &fields[i].spot;
        *spot = (struct tw_ctf_spot){.at = at, .size = step->size, .moves = moves};
        if (step->code == TW_STEP_COUNTED_TEXT) {
            size_t length = step->size - TW_CTF_FIELD_NUMBERS;
            if (moves != 0 || flat->steps[length].code != TW_STEP_WORD) {
                return false;
            }
            flat->length_at = fields[length].spot.at;
            flat->length_mask = flat->steps[length].mask;
            spot->size = 0;
            spot->stretches = moves = UINT32_MAX;
        } else if (step->code == TW_STEP_STRING) {
            return false;
        } else if (step->code != TW_STEP_TEXT) {
            spot->mask = UINT64_MAX >> (64 - 8 * step->size);
            spot->sign = step->type == TW_VALUE_INT ? spot->mask / 2 + 1 : 0;
        }
        at += spot->size;
    }
    return true;
}

void tw__ctf_flatten(struct tw_ctf_flat *flat, const struct tw_ctf_op *program, struct tw_ctf_field *fields,
                     uint32_t field_count)
{
    const struct tw_ctf_op *sources[G_N_ELEMENTS(flat->steps)];
    uint32_t count = 0;
    for (const struct tw_ctf_op *op = program; op->code != TW_OP_END; op++) {
        if (op->align_mask > 7) {
            return;
        }
        if (op->code != TW_OP_ALIGN) {
            if (count == G_N_ELEMENTS(sources)) {
                return;
            }
            sources[count] = op;
            struct tw_ctf_step *step = &flat->steps[count];
            if (!make_step(step, sources, count++)) {
                return;
            }
            flat->least_size += step->code != TW_STEP_COUNTED_TEXT ? step->size : 0;
        }
    }
    if (count == field_count) {
        flat->end = flat->steps + count;
        for (uint32_t i = 0; i < count; i++) {
            fields[i].flat_type = flat->steps[i].type;
        }
        flat->has_spots = find_spots(flat, fields);
    }
}

uint8_t *tw__ctf_flat_number(uint8_t *out, const uint8_t *at, const struct tw_ctf_step *step,
                             uint64_t *number)
{
    unsigned unused = 64 - 8u * step->size;
    uint64_t high = tw__ctf_load(at) << unused;
    bool is_signed = step->type == TW_VALUE_INT;
    *number = is_signed ? (uint64_t)((int64_t)high >> unused) : high >> unused;
    *out++ = step->type;
    if (step->type == TW_VALUE_FLOAT || step->type == TW_VALUE_DOUBLE) {
        memcpy(out, number, sizeof *number);
        return out + step->size;
    }
    return tw_varint_put(out, is_signed ? tw_zigzag((int64_t)*number) : *number);
}
