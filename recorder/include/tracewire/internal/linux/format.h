/* The stream and the black box of a Linux service, as the recorder writes them and the host reads them.
 * docs/linux-format.md gives every byte. All is little-endian, and no struct here has padding. */
#ifndef TRACEWIRE_INTERNAL_LINUX_FORMAT_H
#define TRACEWIRE_INTERNAL_LINUX_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "../../wire.h"
#include "kinds.h"

#define TW_LX_VERSION 1

/* A service takes the first of these ports that is free for both TCP and UDP. */
#define TW_LX_FIRST_PORT 7340
#define TW_LX_LAST_PORT 7371

/* ---- Packets ---- */

#define TW_LX_MAGIC "\x89TWL"
#define TW_LX_MAX_PAYLOAD 0xffff

struct tw_lx_header {
    char magic[4];
    uint8_t version;
    uint8_t type;
    uint16_t size;     /* of the payload */
    uint32_t sequence; /* START has 1, and the packets of its recording count on; all others have 0 */
    uint32_t crc;
};

/* A reader passes over a type that it does not know, and over bytes after the struct that it expects. */
enum tw_lx_type {
    TW_LX_HELLO = 1,   /* struct tw_lx_hello */
    TW_LX_REFUSED,     /* a 32-bit enum tw_lx_refusal */
    TW_LX_START,       /* struct tw_lx_mark */
    TW_LX_DEFINITIONS, /* struct tw_lx_definition, any number of times */
    TW_LX_EVENTS,      /* struct tw_lx_events, the thread's name and a NUL, the bits, the arguments */
    TW_LX_DROPPED,     /* struct tw_lx_dropped */
    TW_LX_MARK,        /* struct tw_lx_mark */
    TW_LX_END,         /* struct tw_lx_mark */
    TW_LX_TIME,        /* struct tw_lx_time */
    TW_LX_HERE,        /* struct tw_lx_here, in a datagram */

    /* From the host. */
    TW_LX_ATTACH = 64, /* struct tw_lx_attach; sent again, it changes the filter */
    TW_LX_LEAVE,
    TW_LX_ASK_TIME, /* a 64-bit token */
    TW_LX_DISCOVER, /* a 64-bit token, padded to the size of its answer, in a datagram */
};

enum tw_lx_refusal {
    TW_LX_WRONG_TOKEN = 1,
    TW_LX_BUSY,
};

#define TW_LX_NEEDS_TOKEN 1u
#define TW_LX_HAS_HOST 2u

/* Its texts are padded with NULs. */
struct tw_lx_hello {
    uint64_t instance; /* with the boot and the pid, it tells one process from any other */
    uint32_t pid;
    uint16_t port, flags;
    char boot_id[40];
    char device[64];
    char name[64];
};

/* The CPU's counter and CLOCK_MONOTONIC_RAW at one moment. */
struct tw_lx_clock {
    uint64_t tick, ns;
};

struct tw_lx_moment {
    struct tw_lx_clock clock;
    uint64_t ticks_per_second;
    int64_t wall_ns; /* since 1970 */
};

/* No event from before this moment is still to come, but for one whose call had not returned by then. */
struct tw_lx_mark {
    struct tw_lx_moment moment;
    uint64_t events; /* sent since START */
    uint64_t filter; /* what is rejected now, in the bits of wire.h */
};

struct tw_lx_time {
    uint64_t token;
    struct tw_lx_clock clock;
};

struct tw_lx_here {
    struct tw_lx_time time;
    struct tw_lx_hello hello;
};

#define TW_LX_OWN_CHOICE 0xffffffffu
#define TW_LX_MAX_SAMPLE_HZ 2000

struct tw_lx_attach {
    uint32_t mask, filter; /* the bits of the filter that the host decides, and their values */
    uint32_t sample_hz;    /* or TW_LX_OWN_CHOICE */
    char token[128];
};

struct tw_lx_dropped {
    uint64_t start, end, count;
    uint64_t lane;
};

/* `step` does what tw_wire_crc does. */
static inline uint32_t tw_lx_crc_by(uint32_t (*step)(uint32_t, uint32_t), const struct tw_lx_header *header,
                                    const uint8_t *payload)
{
    uint32_t words[3], last = 0;
    memcpy(words, header, sizeof words);
    uint32_t crc = step(step(step(TW_WIRE_CRC_START, words[0]), words[1]), words[2]);
    size_t whole = header->size & ~3u;
    for (size_t at = 0; at < whole; at += 4) {
        uint32_t word;
        memcpy(&word, payload + at, 4);
        crc = step(crc, word);
    }
    memcpy(&last, payload + whole, header->size & 3u);
    return step(crc, last);
}

/* Write the header of a packet whose payload is in place behind it. Returns the packet's size. */
static inline size_t tw_lx_seal_by(uint32_t (*step)(uint32_t, uint32_t), uint8_t *packet,
                                   enum tw_lx_type type, size_t size, uint32_t sequence)
{
    struct tw_lx_header header = {TW_LX_MAGIC, TW_LX_VERSION, (uint8_t)type, (uint16_t)size, sequence, 0};
    header.crc = tw_lx_crc_by(step, &header, packet + sizeof header);
    memcpy(packet, &header, sizeof header);
    return sizeof header + size;
}

static inline size_t tw_lx_seal(uint8_t *packet, enum tw_lx_type type, size_t size, uint32_t sequence)
{
    return tw_lx_seal_by(tw_wire_crc, packet, type, size, sequence);
}

enum tw_lx_finding {
    TW_LX_NO_PACKET,
    TW_LX_PART_OF_PACKET,
    TW_LX_WHOLE_PACKET,
};

/* What the bytes begin with. The header is the same in every version. */
static inline enum tw_lx_finding tw_lx_find(const uint8_t *bytes, size_t size, struct tw_lx_header *header)
{
    if (memcmp(bytes, TW_LX_MAGIC, size < 4 ? size : 4) != 0) {
        return TW_LX_NO_PACKET;
    }
    if (size < sizeof *header) {
        return TW_LX_PART_OF_PACKET;
    }
    memcpy(header, bytes, sizeof *header);
    if (size - sizeof *header < header->size) {
        return TW_LX_PART_OF_PACKET;
    }
    return tw_lx_crc_by(tw_wire_crc, header, bytes + sizeof *header) == header->crc ? TW_LX_WHOLE_PACKET
                                                                                    : TW_LX_NO_PACKET;
}

/* ---- Definitions ---- */

enum tw_lx_defined {
    TW_LX_SITE = 1, /* name, file, the macro's arguments as they are spelled; `number` is the line */
    TW_LX_MODULE,   /* path, build id in hexadecimal */
    TW_LX_FRAME,    /* the function's symbol; `number` is the module, and `address` is as in its ELF */
    TW_LX_CATEGORY, /* the name of the category whose number is the id */
};

/* Three texts follow, each with a NUL, and then padding to a multiple of 8. Each kind counts from 1. */
struct tw_lx_definition {
    uint16_t size; /* of all that */
    uint8_t kind;
    uint8_t level; /* of a message; a flow's phase */
    uint32_t id;
    uint64_t number, address;
};

#define TW_LX_MAX_ID 0xffff
#define TW_LX_DEFINITIONS_SIZE (4u << 20)

/* ---- Events ---- */

#define TW_LX_MAX_LANES 4096
#define TW_LX_MAX_DEPTH 64 /* of a call stack */

#define TW_LX_IN_SIGNAL 1u /* the lane of handlers that interrupted a call of the recorder */
#define TW_LX_OWN_NAME 2u  /* the name is from tw_thread_name(), and the kernel's does not replace it */

struct tw_lx_thread {
    uint32_t tid;
    uint32_t serial; /* tells threads with one tid apart */
    uint16_t lane, flags;
};

struct tw_lx_events {
    uint64_t time;   /* to which the first delta is added */
    uint64_t before; /* events sent since START */
    struct tw_lx_thread thread;
    uint32_t count;
    uint32_t bits_size; /* in bytes */
    uint32_t order;     /* of the exponential Golomb code of the deltas */
};

#define TW_LX_WORD_ORDER 10 /* of words */
#define TW_LX_SIZE_ORDER 3  /* of the sizes of arguments */
#define TW_LX_PREDICTIONS 128

/* The slot that holds the word that came after this one last time. */
static inline uint32_t tw_lx_prediction(uint32_t word)
{
    return (word >> TW_LX_SITE_SHIFT) % TW_LX_PREDICTIONS;
}

/* ---- Blocks, and the black box: its head, TW_LX_DEFINITIONS_SIZE bytes, and the blocks ---- */

/* Records (kinds.h) follow, up to one whose word is 0. */
struct tw_lx_block {
    uint64_t order; /* among all blocks, from 1; 0 while the block is not in use */
    uint64_t opened;
    uint64_t dropped, dropped_since; /* the lane's total, and when its latest drops began */
    uint32_t sequence;               /* blocks of this thread's lane before this one */
    struct tw_lx_thread thread;
    char name[48];
};

#define TW_LX_BOX_MAGIC "\x89TWLBOX\n"
#define TW_LX_BOX_HEAD_SIZE 65536
#define TW_LX_MAX_BLOCKS (1u << 15)

struct tw_lx_box {
    char magic[8];
    uint32_t version, block_count;
    struct tw_lx_hello hello;
    struct tw_lx_moment start;
    uint64_t definitions_size;
    uint64_t overwritten_until; /* events from before this tick may be missing; 0 if none is */
    uint64_t has_ended;         /* 1 if the process stopped recording by itself */
};

#endif
