/* Takes a printf format apart. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define TW_PRINTF_NONE (-1)

/* A width or a precision: a number, the index of the argument that holds it, or neither. */
struct tw_printf_amount {
    int value, arg;
};

/* A stretch of plain text, and the conversion after it. */
struct tw_printf_piece {
    const char *text;
    size_t text_size;
    const char *spelling; /* of the conversion, from its % */
    size_t spelling_size;
    char conversion; /* 0 if there is none */
    char flags[8];
    struct tw_printf_amount width, precision;
    unsigned bits; /* of an integer: 8, 16, 32, or 64 for any length that may be as wide */
    int arg;       /* the index of the argument, or TW_PRINTF_NONE */
};

struct tw_printf_reader {
    const char *at;
    int next_arg;
};

/* False at the end of the format. */
bool tw_printf_next(struct tw_printf_reader *in, struct tw_printf_piece *piece);
