/* What the CTF decoder hands on: events that are decoded, but not yet interpreted. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/event.h"

struct tw_ctf_label {
    const char *name;
    uint64_t low, high; /* inclusive; two's complement if the field is signed */
};

/* Where a field lies in a raw payload, which may have one text whose length varies. */
struct tw_ctf_spot {
    uint32_t at, size;         /* if that text is empty */
    uint32_t moves, stretches; /* all ones if it is after that text; if it is that text */
    uint64_t mask, sign;       /* the bits of an integer, and its sign bit or 0 */
};

struct tw_ctf_field {
    const char *name;                  /* less one leading underscore, as CTF prescribes */
    const struct tw_ctf_label *labels; /* of an enum */
    uint32_t label_count;
    bool is_signed;
    uint8_t flat_type; /* its enum tw_value_type, in a class whose events may have `numbers` */
    struct tw_ctf_spot spot;
};

/* A kind of event. It lives as long as its metadata. */
struct tw_ctf_class {
    uint32_t index; /* below tw_ctf_class_count, so that it can index a table of the visitor's */
    uint64_t stream_id, id;
    const char *name;

    /* The payload's fields in order, and after them those of the stream's and the event's context. */
    const struct tw_ctf_field *fields;
    const char *const *field_names; /* the same names, as a site takes them */
    uint32_t field_count;
    uint32_t payload_count; /* how many of them are the payload's */
    uint32_t least_size;    /* of a flat payload */
};

/* The first label that covers `value`; NULL if none does. */
const char *tw_ctf_label_of(const struct tw_ctf_field *field, uint64_t value);

/* The position of the first field of this name; -1 if there is none. */
int tw_ctf_field_index(const struct tw_ctf_class *cls, const char *name);

#define TW_CTF_NO_CPU (-1)
#define TW_CTF_MAX_NUMBERS 16
#define TW_CTF_CPU_NUMBER 1
#define TW_CTF_FIELD_NUMBERS 2

/* `values` holds one value of model/value.h for each field of the class:
 *   integer, enum     INT if signed; else UINT, or POINTER if the metadata asks for base 16
 *   floating point    FLOAT or DOUBLE
 *   string, text      STRING, up to the first NUL; text is an array or sequence of encoded bytes
 *   array, sequence   ARRAY
 *   struct            MAP from the members' names
 *   variant           the value of the chosen option */
struct tw_ctf_event {
    const struct tw_ctf_class *cls;
    uint64_t time; /* unwrapped nanoseconds from the clock's origin; delayed events keep their earlier time */
    uint64_t offset; /* of its first byte in the input, or in its file of a folder */
    const uint8_t *values;
    uint32_t values_size;
    int32_t cpu; /* the packet's cpu_id, or TW_CTF_NO_CPU; a cpu_id in the payload is an ordinary field */

    /* NULL, or the fields once more, which saves parsing the values: a 0, the CPU's number or 0, and then for
     * each field its integer, or its text's size with the text's offset in `values` above it, from bit 32. */
    const uint64_t *numbers;

    /* `values` is instead the payload as it came, for decode/ctf/raw.h. A word past its end may be read. */
    bool is_raw;
};

/* Hears all that a decoder finds, in the order of the input. Pointers are valid during the call only. Every
 * function must be set. The `run` of gaps and notices is 0, and their ticks are nanoseconds. */
struct tw_ctf_visitor {
    void *context;
    void (*events)(void *context, const struct tw_ctf_event *events, size_t count);

    /* The target has started, and time begins again: a start tag, or a reboot event after other events. A tag
     * before the first event is told too. Events may also come without any start. */
    void (*start)(void *context, uint64_t offset);

    /* Events are missing: discarded by the target (`lost` counts them) or damaged on the way. */
    void (*gap)(void *context, const struct tw_gap *gap);
    void (*notice)(void *context, const struct tw_notice *notice);

    bool takes_raw; /* see the event's `is_raw` */
};
