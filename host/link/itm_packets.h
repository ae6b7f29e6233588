/* Takes the packets of an SWO stream apart, and keeps the bytes of one stimulus port. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TW_ITM_PORTS 256

enum tw_itm_break {
    TW_ITM_WHOLE,
    TW_ITM_OVERFLOW, /* the target dropped packets */
    TW_ITM_DAMAGE,   /* bytes that no packet has */
};

/* Zero-initialise it, but for the port. */
struct tw_itm_parser {
    unsigned port;
    uint64_t bytes_of_port[TW_ITM_PORTS];

    unsigned page;         /* of 32 ports */
    unsigned diverted;     /* writes on this page that on the first would be the port's */
    unsigned payload_left; /* bytes of the packet under way */
    bool may_end_early;    /* its bytes have a continuation bit */
    int payload_port;      /* negative if the packet is no write to a port */
    unsigned zeros;        /* in a row, whatever they were taken for */
    unsigned idle_zeros;   /* those of them that stood in the place of a header */
};

/* Parse from `*bytes` to `end`, or to the first break, and move `*bytes` there. The port's bytes are appended
 * at
 * `*out`, which needs room for as many as the input has. */
enum tw_itm_break tw_itm_parse(struct tw_itm_parser *parser, const uint8_t **bytes, const uint8_t *end,
                               uint8_t **out);

/* The port's bytes of a whole input, passing over breaks. Returns their number. */
size_t tw_itm_extract(struct tw_itm_parser *parser, const uint8_t *bytes, size_t size, uint8_t *out);

/* The port that has had the most bytes; negative if none has had any. */
int tw_itm_busiest_port(const struct tw_itm_parser *parser);
