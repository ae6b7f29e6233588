/* What comes before the events of a Percepio trace: a header, the timer, and a table of known objects. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define TW_PSF_MAX_CORES 16
#define TW_PSF_MAGIC_SIZE 4
#define TW_PSF_HEADER_SIZE 32
#define TW_PSF_FIRST_VERSION 10
#define TW_PSF_LAST_VERSION 14

enum tw_psf_kernel {
    TW_PSF_FREERTOS = 0x1aa1,
    TW_PSF_ZEPHYR = 0x9aa9,
    TW_PSF_BARE_METAL = 0x1ff1,
    TW_PSF_THREADX = 0xeaae,
};

enum tw_psf_timer {
    TW_PSF_FREE_UP = 1,
    TW_PSF_FREE_DOWN,
    TW_PSF_OS_UP,
    TW_PSF_OS_DOWN,
    TW_PSF_CUSTOM_UP,
    TW_PSF_CUSTOM_DOWN,
};

struct tw_psf_header {
    bool is_big_endian;
    unsigned word_size, version, kernel, core_count;
    bool has_stream_per_core;
    uint32_t chaining_ticks;
    char platform[9];

    enum tw_psf_timer timer;
    uint32_t period, tick_hz, latest_stamp;
    uint64_t hz;

    size_t table_at, entry_count, entry_size, name_size, state_count;
    size_t size; /* of all three parts */
};

#define TW_PSF_IS_HEAP 0x80000000u
#define TW_PSF_IS_EXTENSION 0x40000000u
#define TW_PSF_IS_IDLE_NAME 0x01000000u
#define TW_PSF_IS_RUNNABLE 0x00800000u

struct tw_psf_entry {
    uint64_t handle; /* 0 in a free slot */
    uint64_t states[3];
    uint32_t options;
    const uint8_t *name; /* of the header's name_size, and terminated only if it is shorter */
};

static inline uint16_t tw_psf_u16(const struct tw_psf_header *header, const uint8_t *at)
{
    uint16_t value = 0;
    memcpy(&value, at, sizeof value);
    return header->is_big_endian ? __builtin_bswap16(value) : value;
}

static inline uint32_t tw_psf_u32(const struct tw_psf_header *header, const uint8_t *at)
{
    uint32_t value = 0;
    memcpy(&value, at, sizeof value);
    return header->is_big_endian ? __builtin_bswap32(value) : value;
}

static inline uint64_t tw_psf_word(const struct tw_psf_header *header, const uint8_t *at)
{
    if (header->word_size == 4) {
        return tw_psf_u32(header, at);
    }
    uint64_t value = 0;
    memcpy(&value, at, sizeof value);
    return header->is_big_endian ? __builtin_bswap64(value) : value;
}

static inline bool tw_psf_is_magic(const uint8_t *at)
{
    return memcmp(at, "\0FSP", TW_PSF_MAGIC_SIZE) == 0 || memcmp(at, "PSF\0", TW_PSF_MAGIC_SIZE) == 0;
}

/* The offset of the first magic number, in either byte order; `size` if there is none. */
size_t tw_psf_find_magic(const uint8_t *bytes, size_t size);

enum tw_psf_parse {
    TW_PSF_PARSED,
    TW_PSF_SHORT,   /* more bytes are needed */
    TW_PSF_INVALID, /* the magic number is there by chance, or what follows is damaged */
    TW_PSF_FOREIGN, /* a version or a kernel that is not read; the header has those two */
};

/* `bytes` start with the magic number. */
enum tw_psf_parse tw_psf_parse_preamble(const uint8_t *bytes, size_t size, struct tw_psf_header *header);

struct tw_psf_entry tw_psf_entry_at(const struct tw_psf_header *header, const uint8_t *preamble,
                                    size_t index);

/* The ticks after which timestamps repeat. */
uint64_t tw_psf_wrap(const struct tw_psf_header *header);

/* A timestamp as ticks that count up, from 0 to the wrap. */
static inline uint64_t tw_psf_phase(const struct tw_psf_header *header, uint64_t wrap, uint32_t stamp)
{
    switch (header->timer) {
    case TW_PSF_FREE_UP:
        return stamp;
    case TW_PSF_FREE_DOWN:
        return (uint32_t)~stamp;
    case TW_PSF_OS_UP:
        return ((uint64_t)(stamp >> 24) * header->period + (stamp & 0xffffff)) % wrap;
    case TW_PSF_OS_DOWN:
        return ((uint64_t)(stamp >> 24) * header->period + wrap - (stamp & 0xffffff) % wrap) % wrap;
    case TW_PSF_CUSTOM_UP:
        return stamp % wrap;
    default:
        return wrap - 1 - stamp % wrap;
    }
}
