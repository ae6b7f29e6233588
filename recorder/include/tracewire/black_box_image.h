/* The image of a black box, as the recorder writes it and the host reads it. Everything is little-endian, and
 * nothing in it is an address. docs/black-box-format.md gives every byte. */
#ifndef TRACEWIRE_BLACK_BOX_IMAGE_H
#define TRACEWIRE_BLACK_BOX_IMAGE_H

#include <stdbool.h>

#include "wire.h"

#define TW_BOX_VERSION 1

/* A static box has this name in the ELF. Any box starts at a multiple of TW_BOX_ALIGNMENT. */
#define TW_BOX_SYMBOL "tw_black_box"
#define TW_BOX_ALIGNMENT 256
#define TW_BOX_MAX_SIZE (256u << 20)

/* The first eight bytes, and the same as two words. */
#define TW_BOX_MARKER "\x89TWBOX\r\n"
#define TW_BOX_MARKER_0 0x42575489u
#define TW_BOX_MARKER_1 0x0a0d584fu

/* What never changes while a box records. The marker, size, version and check are so in every version. */
struct tw_box_label {
    uint32_t marker[2];
    uint32_t size; /* of the whole image, in bytes */
    uint8_t version;
    uint8_t block_shift; /* a block has 2 to the power of this many bytes */
    uint8_t lane_count;  /* of all cores */
    uint8_t name_words;  /* of a name's text */
    uint32_t firmware;
    uint32_t clock_hz;
    uint16_t thread_slots, object_slots;
    uint32_t check; /* tw_box_check() of the words before it */
};

#define TW_BOX_LABEL_WORDS 8

enum tw_box_state {
    TW_BOX_RECORDING,
    TW_BOX_FROZEN, /* by its trigger */
    TW_BOX_FULL,
    TW_BOX_HALTED /* a reader that has halted the target puts this in its copy, in place of RECORDING */
};

enum tw_box_trigger {
    TW_BOX_NO_TRIGGER,
    TW_BOX_CALL,
    TW_BOX_FAULT,  /* the details are the program counter and the return address */
    TW_BOX_OVERRUN /* the details are the zone's ticks and its budget */
};

/* After it come a word for each lane, with the tag of a block that the lane has reached, and the names. The
 * blocks start at the first multiple of their size that leaves a word free below them. */
struct tw_box_header {
    struct tw_box_label label;
    uint8_t state;
    uint8_t trigger; /* the first that fired */
    uint16_t site;   /* of the trigger's message */
    uint32_t details[2];
    uint32_t quarters, clock; /* when it fired, as in a frame's header */
    uint32_t problems;        /* as in a status */
};

/* A name's words are its handle's complement, its text, and tw_box_check() of those. */
#define TW_BOX_HEADER_SIZE(lanes, slots, name_words, block_size)                                          \
    ((sizeof(struct tw_box_header) + 4 * ((lanes) + (slots) * ((name_words) + 2) + 1) + (block_size)-1) / \
     (block_size) * (block_size))

/* The top of a block. Its records fill the rest downwards, as in a lane (src/lane.h). */
struct tw_box_opening {
    uint32_t lost, quarters, thread;
    uint32_t flags; /* those of a frame, and the two below */
    uint32_t tag;   /* 1 for a lane's first block, and 2 more for each next one. An even one is not in use */
    uint32_t echo;  /* the tag of the block above, so that a block is read between two copies of its tag */
};

#define TW_BOX_COUNTS_DOWN 0x8000u
#define TW_BOX_DEPTH_SHIFT 16

/* A record of this tag has one word: no later record of the lane is older than this many quarter wraps. */
#define TW_BOX_TAG_QUARTERS 0xffu

/* One of this tag only fills the place that a deleted thread had reserved. Its time means nothing. */
#define TW_BOX_TAG_ABANDONED 0xfeu

/* A box is sent in these. */
#define TW_BOX_PIECE_MARKER "\x8aTWP"
#define TW_BOX_PIECE_MARKER_0 0x5057548au
#define TW_BOX_PIECE_WORDS 32

struct tw_box_piece {
    uint32_t marker;
    uint32_t sum;    /* tw_box_check() of the whole image, which tells its pieces from another's */
    uint32_t offset; /* in the image */
    uint32_t inverse[TW_BOX_PIECE_WORDS]; /* so that no marker shows inside a piece */
    uint32_t check;
};

static inline uint32_t tw_box_check(const volatile void *words, uint32_t count)
{
    typedef const volatile uint32_t __attribute__((may_alias)) word;
    uint32_t crc = TW_WIRE_CRC_START;
    for (word *at = (word *)words; count > 0; count--) {
        crc = tw_wire_crc(crc, *at++);
    }
    return crc;
}

/* Whether a box of some version starts here. */
static inline bool tw_box_is_label(const volatile struct tw_box_label *label)
{
    return label->marker[0] == TW_BOX_MARKER_0 && label->marker[1] == TW_BOX_MARKER_1 &&
           label->check == tw_box_check(label, TW_BOX_LABEL_WORDS - 1);
}

#endif
