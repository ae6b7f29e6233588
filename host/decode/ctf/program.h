/* A struct of the metadata, compiled to a flat list of operations, and the machine that runs one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "decode/ctf/tsdl/schema.h"

#define TW_CTF_MAX_VALUES (2 << 20) /* bytes of one event's decoded values */
#define TW_CTF_READ_AHEAD 16        /* bytes after the input that the machine may read and ignore */

/* An array of empty structs, or a search through bytes that hold no NUL, could take millions of steps for
 * each byte. So a stream earns steps by its size. A step is an operation, or 16 bytes of text. */
#define TW_CTF_FREE_STEPS 1024 /* of each reading of a record */
#define TW_CTF_FIRST_STEPS (64 << 20)
#define TW_CTF_STEPS_PER_BYTE 256

/* Integers that mean something to the decoder land in these. Lengths and tags get the ones after them. */
enum tw_ctf_register {
    TW_REG_NONE,
    TW_REG_MAGIC,
    TW_REG_STREAM_ID,
    TW_REG_INSTANCE,
    TW_REG_PACKET_SIZE,
    TW_REG_CONTENT_SIZE,
    TW_REG_BEGIN,
    TW_REG_END,
    TW_REG_DISCARDED,
    TW_REG_SEQUENCE,
    TW_REG_CPU,
    TW_REG_COMPRESSION,
    TW_REG_ENCRYPTION,
    TW_REG_EVENT_ID,
    TW_REG_EXTENDED_ID, /* a later `id` of the header, so that the first is still there as a variant's tag */
    TW_REG_TIME,
    TW_REG_TIME_BITS,
    TW_REG_ROLES
};

enum tw_ctf_opcode {
    TW_OP_END,
    TW_OP_UNSIGNED, /* little-endian and on a byte boundary, as nearly all are */
    TW_OP_WORD,     /* the same of at most 32 bits */
    TW_OP_QUIET,    /* the first in a header, where it makes no value */
    TW_OP_TIME,     /* a quiet one that also sets TW_REG_TIME_BITS */
    TW_OP_NUMBER,   /* any other integer, or a floating-point number */
    TW_OP_TEXT,     /* `number` bytes, or as many as the register says */
    TW_OP_STRING,
    TW_OP_ALIGN,
    TW_OP_LITERAL, /* copy `number` bytes of `data` to the values */
    TW_OP_ARRAY,   /* counted as text is; if it is empty, go on `jump` operations further */
    TW_OP_REPEAT,  /* while elements remain, go back by `jump` */
    TW_OP_CASE,    /* unless the register less `number` is at most `span`, go on `jump` further */
    TW_OP_JUMP,
    TW_OP_REJECT, /* no option of a variant fits its tag */
};

struct tw_ctf_op {
    uint8_t code;
    uint8_t type; /* an enum tw_value_type */
    uint8_t bits;
    bool big_endian;
    uint32_t align_mask;
    uint32_t reg;
    uint32_t jump;
    uint64_t number; /* for an integer, the mask of its bits */
    union {
        const uint8_t *data;
        uint64_t span;
    };
};

struct tw_ctf_machine {
    const uint8_t *bytes;
    uint64_t bias;      /* added to a position's byte, it gives the index in `bytes` */
    uint64_t at, limit; /* bits from the start of the packet */
    uint64_t *registers;
    uint8_t *out;
    int64_t steps; /* that it may still take */

    /* Checked only where the data decides the size, so there must be room for `slack` after it. */
    const uint8_t *out_limit;
};

enum tw_ctf_outcome {
    TW_RAN,
    TW_RAN_SHORT, /* `at` is now the least limit that would get further */
    TW_RAN_BAD_TAG,
    TW_RAN_TOO_BIG,
    TW_RAN_TOO_LONG,
};

enum tw_ctf_outcome tw__ctf_run(struct tw_ctf_machine *machine, const struct tw_ctf_op *op);

static inline uint64_t tw__ctf_mask(unsigned bits)
{
    return bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
}
