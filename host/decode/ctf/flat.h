/* A payload of only byte-aligned little-endian numbers and texts, as nearly all from microcontrollers are. It
 * gives the values that its program would, with one check of its size and no alignment. */
#pragma once

#include "decode/ctf/event.h"
#include "decode/ctf/program.h"
#include "decode/ctf/put.h"

#define TW_CTF_MAX_FLAT_TEXT 4096 /* a longer payload is left to its program */

enum tw_ctf_step_code {
    TW_STEP_WORD, /* unsigned, of at most 32 bits */
    TW_STEP_TEXT,
    TW_STEP_COUNTED_TEXT,
    TW_STEP_STRING,
    TW_STEP_NUMBER, /* any other */
};

struct tw_ctf_step {
    uint8_t code;
    uint8_t type;  /* an enum tw_value_type */
    uint16_t size; /* in bytes; for a counted text, the place of its length among the numbers */
    uint32_t mask;
};

struct tw_ctf_flat {
    const struct tw_ctf_step *end; /* of the steps; NULL if the payload is not flat */
    uint32_t least_size;
    bool has_spots;       /* it may be handed on raw */
    uint32_t length_at;   /* then, where the length of its counted text is */
    uint32_t length_mask; /* 0 if it has none */
    struct tw_ctf_step steps[TW_CTF_MAX_NUMBERS - TW_CTF_FIELD_NUMBERS];
};

/* If the program is flat, fill in `flat`, and the types and spots of the class's fields. */
void tw__ctf_flatten(struct tw_ctf_flat *flat, const struct tw_ctf_op *program, struct tw_ctf_field *fields,
                     uint32_t field_count);

uint8_t *tw__ctf_flat_number(uint8_t *out, const uint8_t *at, const struct tw_ctf_step *step,
                             uint64_t *number);

/* Read the payload at `at` into the places that the event's `values` and `numbers` point to. Returns its
 * end, or NULL if that is not within `size` bytes. */
static inline __attribute__((always_inline)) const uint8_t *
tw__ctf_flat_read(const struct tw_ctf_flat *flat, const uint8_t *at, size_t size, struct tw_ctf_event *event)
{
    if (size < flat->least_size) {
        return NULL;
    }
    size_t spare = size - flat->least_size;
    uint8_t *to = (uint8_t *)event->values;
    uint64_t *number = (uint64_t *)event->numbers + TW_CTF_FIELD_NUMBERS;
    for (const struct tw_ctf_step *step = flat->steps, *end = flat->end; step < end; step++, number++) {
        size_t taken = step->size;
        if (G_LIKELY(step->code == TW_STEP_WORD)) {
            uint64_t word = *number = tw__ctf_load(at) & step->mask;
            if (word < 0x80) {
                uint16_t both = (uint16_t)(word << 8 | step->type);
                to = (uint8_t *)memcpy(to, &both, sizeof both) + sizeof both;
            } else {
                to = tw__ctf_put_word(to, word, step->type);
            }
        } else if (step->code == TW_STEP_NUMBER) {
            to = tw__ctf_flat_number(to, at, step, number);
        } else {
            if (step->code != TW_STEP_TEXT) {
                size_t most = MIN(spare, TW_CTF_MAX_FLAT_TEXT);
                taken = step->code == TW_STEP_STRING ? strnlen((const char *)at, most) + 1
                                                     : event->numbers[taken];
                if (taken > most) {
                    return NULL;
                }
                spare -= taken;
            }
            size_t length;
            to = tw__ctf_put_text(to, at, taken, &length);
            *number = (uint64_t)(to - length - event->values) << 32 | length;
        }
        at += taken;
    }
    event->values_size = (uint32_t)(to - event->values);
    return at;
}
