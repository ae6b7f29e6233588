/* A frame's values as text, to the letter as the reference decoder prints them. */
#pragma once

#include "decode/defmt/frame.h"

#define TW_DEFMT_MAX_TEXT_SIZE (1 << 20)

/* A parameter with its value, and the hint of the parameter that it is nested in. */
struct tw_defmt_use {
    const struct tw_defmt_piece *piece;
    const union tw_defmt_node *node;
    const struct tw_defmt_hint *outer; /* may be NULL */
};

/* The use that a piece of a format makes of these arguments. */
static inline struct tw_defmt_use tw_defmt_use(const struct tw_defmt_frame *frame,
                                               const struct tw_defmt_piece *piece, uint32_t args,
                                               const struct tw_defmt_hint *outer)
{
    return (struct tw_defmt_use){piece, &frame->nodes[args + (uint32_t)piece->position], outer};
}

/* The hint that applies to the value, or that a nested value hands down. May be NULL. */
const struct tw_defmt_hint *tw_defmt_hint_of(const struct tw_defmt_use *use);

/* The number that the use prints: of a bitfield, only its own bits. */
tw_u128 tw_defmt_number_of(const struct tw_defmt_use *use);

/* A number that was printed in hexadecimal, octal or binary. Its digits alone do not tell that. */
struct tw_defmt_digits {
    size_t start, end; /* in the text, without a prefix */
    unsigned radix;
    bool is_negative;
    tw_u128 number; /* extended, if it is negative */
};

/* Text that would take `out` past TW_DEFMT_MAX_TEXT_SIZE, or an absurd time, ends early in "…". */
void tw_defmt_render_use(GString *out, const struct tw_defmt_frame *frame, const struct tw_defmt_use *use);
void tw_defmt_render(GString *out, const struct tw_defmt_frame *frame, const struct tw_defmt_template *format,
                     uint32_t args);

/* The same, which also appends a struct tw_defmt_digits to `digits` for each such number, in order. */
void tw_defmt_render_noting(GString *out, const struct tw_defmt_frame *frame,
                            const struct tw_defmt_template *format, uint32_t args, GArray *digits);
