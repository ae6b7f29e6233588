/* A defmt format string, taken apart: what it prints, and what it has on the wire. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

__extension__ typedef unsigned __int128 tw_u128;

enum tw_defmt_type {
    TW_DEFMT_UNSIGNED,
    TW_DEFMT_SIGNED,
    TW_DEFMT_BITS,
    TW_DEFMT_REAL,
    TW_DEFMT_BOOL,
    TW_DEFMT_CHAR,
    TW_DEFMT_STR,
    TW_DEFMT_INTERNED,
    TW_DEFMT_PRINTED, /* by core::fmt, on the target */
    TW_DEFMT_BYTES,
    TW_DEFMT_NESTED,
    TW_DEFMT_LIST,
    TW_DEFMT_SEQUENCE,
};

#define TW_DEFMT_COUNTED UINT32_MAX

struct tw_defmt_arg {
    enum tw_defmt_type type;
    uint32_t size;     /* bytes of a number; elements of an array, or TW_DEFMT_COUNTED */
    uint8_t low, high; /* of a bitfield */
};

enum tw_defmt_style {
    TW_DEFMT_INHERITED, /* no hint */
    TW_DEFMT_RADIX,
    TW_DEFMT_ASCII,
    TW_DEFMT_DEBUG,
    TW_DEFMT_SECONDS,
    TW_DEFMT_TIME_OF_DAY,
    TW_DEFMT_DATE,
    TW_DEFMT_FLAGS,
    TW_DEFMT_CBOR,
    TW_DEFMT_UNKNOWN,
};

struct tw_defmt_hint {
    enum tw_defmt_style style;
    uint8_t radix, decimals; /* a time counts units of 10^-decimals seconds */
    bool is_upper, has_prefix;
    uint16_t width;
    char *flags; /* the key of a bitflags type */
};

/* Plain text, and the parameter after it. */
struct tw_defmt_piece {
    GString *text;
    int position; /* negative if no parameter follows */
    struct tw_defmt_arg arg;
    struct tw_defmt_hint hint;
};

struct tw_defmt_template {
    struct tw_defmt_piece *pieces;
    struct tw_defmt_arg *args; /* in the order of the wire */
    uint32_t piece_count, arg_count;
    bool is_byte; /* exactly {=u8} */
};

/* NULL if the text is no format. */
struct tw_defmt_template *tw_defmt_template_parse(const char *text, size_t size);
void tw_defmt_template_free(struct tw_defmt_template *format);
