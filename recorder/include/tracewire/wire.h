/* The wire format and the ELF's site table, as the recorder writes them and the host reads them.
 * docs/wire-format.md gives every byte. */
#ifndef TRACEWIRE_WIRE_H
#define TRACEWIRE_WIRE_H

#include <stdint.h>

#define TW_WIRE_VERSION 1

/* The numbers that open a frame, in order. */
enum tw_wire_field {
    TW_FIELD_VERSION,
    TW_FIELD_FIRMWARE, /* tw_wire_firmware_id() */
    TW_FIELD_CLOCK_HZ, /* 0 if the clock does not count */
    TW_FIELD_SEQUENCE, /* frames before this one */
    TW_FIELD_EVENTS,   /* events in those frames */
    TW_FIELD_CLOCK,    /* its low bits are the reading that the first delta is added to */
    TW_FIELD_FLAGS,
    TW_FIELD_LOST,     /* events dropped so far */
    TW_FIELD_QUARTERS, /* quarter wraps of the clock, counted less than a wrap before TW_FIELD_CLOCK */
    TW_FIELD_THREAD,
    TW_FIELD_DEPTH, /* traced interrupts that are active */
    TW_FIELD_COUNT
};

/* The bits of TW_FIELD_FLAGS. */
#define TW_FLAG_GAP 1u /* events may be missing just before this frame */
#define TW_FLAG_CLOCK_BITS_SHIFT 1
#define TW_FLAG_CLOCK_BITS_MASK 0x1fu
#define TW_FLAG_LANE_SHIFT 6 /* two bits each: the lane, its core, the highest lane, the highest core */
#define TW_FLAG_CORE_SHIFT 8
#define TW_FLAG_LAST_LANE_SHIFT 10
#define TW_FLAG_LAST_CORE_SHIFT 12
#define TW_FLAG_STOPPED 0x4000u /* with TW_FLAG_GAP: recording was stopped in the gap */

/* The numbers of a status, a frame that belongs to no lane and has no records. Later ones may be added. */
enum tw_wire_status_field {
    TW_STATUS_VERSION,
    TW_STATUS_FIRMWARE, /* plus TW_STATUS_MARK, which no other frame has */
    TW_STATUS_CLOCK_HZ,
    TW_STATUS_TOKEN, /* of the last command */
    TW_STATUS_STATE,
    TW_STATUS_CLOCK, /* this, the flags and the quarters are where a header has them */
    TW_STATUS_FLAGS,
    TW_STATUS_FILTER,
    TW_STATUS_QUARTERS,
    TW_STATUS_PROBLEMS, /* bit n: problem n of problems.h has been seen since boot */
    TW_STATUS_FRAMES,   /* that all lanes have sent since boot */
    TW_STATUS_FIELD_COUNT
};

#define TW_STATUS_MARK (1u << 27)

/* The bits of TW_STATUS_STATE. */
#define TW_STATE_RECORDING 1u
#define TW_STATE_DRAINED 2u    /* stopped, and all that was recorded has been sent */
#define TW_STATE_LISTENS 4u    /* it reads commands */
#define TW_STATE_WANTS_HOST 8u /* a host should start it on attaching, and stop it on leaving */

/* The filter has a bit for each level and each category that it rejects. Linux has bit 7 for itself. */
#define TW_FILTER_LEVELS 0x1fu
#define TW_FILTER_CATEGORY_SHIFT 8

#define TW_UNKNOWN_THREAD 0xffffffffu

/* A tag's range gives the shape of its record, so a host can pass over a tag that it does not know. */
enum tw_wire_tag {
    /* One number follows. */
    TW_TAG_IRQ_ENTER = 1, /* level << TW_IRQ_LEVEL_SHIFT | exception number */
    TW_TAG_IRQ_EXIT,
    TW_TAG_SWITCH,     /* the thread */
    TW_TAG_FRAME_MARK, /* the site */
    TW_TAG_CALL,       /* half the function's offset in its window */
    TW_TAG_RETURN,     /* exception number << TW_RETURN_CHECK_BITS | tw_wire_return_check() */

    /* A count follows, then a site, then that many words. */
    TW_TAG_FIRST_LONG = 8,
    TW_TAG_ZONE_BEGIN = TW_TAG_FIRST_LONG,
    TW_TAG_ZONE_END,
    TW_TAG_LOG,
    TW_TAG_COUNTER,
    TW_TAG_KERNEL,
    TW_TAG_FUNCTION,
    TW_TAG_SAMPLE,
    TW_TAG_WATCH,
    TW_TAG_STATE,
    TW_TAG_INTERVAL_BEGIN,
    TW_TAG_INTERVAL_END,
    TW_TAG_FLOW,
    TW_TAG_MODEL, /* the site is an enum tw_wire_model */

    /* Likewise, but these are not events, and no total counts them. */
    TW_TAG_FIRST_UNCOUNTED = 28,
    TW_TAG_THREAD_NAME =
        TW_TAG_FIRST_UNCOUNTED, /* site 0; the thread, then its name, empty if it has ended */
    TW_TAG_OBJECT_NAME,
    TW_TAG_PROBLEM, /* the site is an enum tw_problem */
    TW_TAG_WATCH_REPLY,

    /* From here on, nothing follows: the tag is the site of a zone that begins without arguments. */
    TW_TAG_FIRST_ZONE = 32
};

/* What a record of TW_TAG_MODEL is, and its words. All but the last begin a zone, which ends as any does. */
enum tw_wire_model {
    TW_MODEL_TFLM_INFERENCE, /* the model's address */
    TW_MODEL_TFLM_LAYER,     /* the model's address, subgraph << 16 | operator, and the operator's name */
    TW_MODEL_TVM_INFERENCE,  /* 0, 0, and the name of any of its functions */
    TW_MODEL_TVM_LAYER,      /* 0, the operator, and its function's name */
    TW_MODEL_ARENA,          /* the model's address, the bytes used, and those of them at the tail */
};

#define TW_IRQ_LEVEL_SHIFT 9
#define TW_IRQ_LEVEL_MASK 0x7fu
#define TW_WIRE_MAX_WORDS 30
#define TW_WIRE_MAX_ARGS 12
#define TW_WIRE_NUMBER_SIZE 5 /* at most */
#define TW_WIRE_CRC_SIZE 5
#define TW_WIRE_CUT 0xffu /* the last byte of a text that was cut short */

/* A TW_TAG_CALL is a thread's, of a function in the aligned window that holds __cyg_profile_func_enter. */
#define TW_CALL_WINDOW_BITS 17
#define TW_RETURN_CHECK_BITS 6

static inline __attribute__((always_inline, no_instrument_function)) uint32_t
tw_wire_return_check(uint32_t function)
{
    return function >> 2 & ((1u << TW_RETURN_CHECK_BITS) - 1);
}

/* The site of a TW_TAG_FUNCTION is one of these << TW_IRQ_LEVEL_SHIFT | exception number. The first word is
 * the function. Firmware that can jump out of functions adds the stack pointer and the hook's return address,
 * and to a call perhaps the frame pointer. */
enum tw_wire_function {
    TW_FUNCTION_CALL,
    TW_FUNCTION_RETURN,
    TW_FUNCTION_RETURN_AFTER_POP, /* the function had left its frame before it called the hook */
    TW_FUNCTION_GAVE_UP,          /* no words: TW_FUNCTION_CONTEXTS ran out, and no more calls follow */
};

/* The site of a TW_TAG_WATCH is a declared watch's number plus this, before the value; or else the size of a
 * requested one, before its address and the value. */
#define TW_WATCH_FIRST_SITE 9

/* The detail of a declared watch's site is its size, plus these. */
#define TW_WATCH_SIZE_MASK 0xfu
#define TW_WATCH_SIGNED 0x10u
#define TW_WATCH_FLOAT 0x20u

/* The site of a TW_TAG_WATCH_REPLY, whose words are those of the command: the address and the size. */
enum tw_wire_watch_reply {
    TW_WATCH_ACCEPTED,
    TW_WATCH_NOT_ALLOWED,
    TW_WATCH_MISALIGNED,
    TW_WATCH_NO_SLOT,
};

/* What a host may ask. A command is a frame of numbers: one of these, a token that the next status
 * repeats, and its words. They start far above any version, so that no frame of a target is a command. */
enum tw_wire_command {
    TW_COMMAND_STATUS = 64,
    TW_COMMAND_START,
    TW_COMMAND_STOP,
    TW_COMMAND_FILTER, /* the bits of the filter to change, and their values */
    TW_COMMAND_NAMES,  /* send every name again */
    TW_COMMAND_WATCH,  /* an address and a size; a size of 0 removes every requested watch */
};

#define TW_WIRE_MAX_COMMAND_WORDS 6

/* An argument's type. A site has four bits for each argument, the first lowest; 0 ends the list. */
enum tw_arg_type {
    TW_ARG_I32 = 1,
    TW_ARG_U32,
    TW_ARG_I64,
    TW_ARG_U64,
    TW_ARG_F32,
    TW_ARG_F64,
    TW_ARG_POINTER,
    TW_ARG_STRING /* the pointer, then the text and a NUL, padded to whole words */
};

/* A site's kind is the tag of its records, or one of these, which have none. */
#define TW_SITE_IRQ_NAME 64
#define TW_SITE_CATEGORY_NAME 65
#define TW_SITE_TAIL_CHAIN 66    /* its detail is TW_TAIL_CHAIN_TICKS */
#define TW_SITE_LOW_IS_URGENT 67 /* the RTOS's most urgent threads have the lowest numbers */

enum tw_wire_level {
    TW_WIRE_TRACE,
    TW_WIRE_DEBUG,
    TW_WIRE_INFO,
    TW_WIRE_WARN,
    TW_WIRE_ERROR
};

/* The ELF sections. None is loaded. Their names are C identifiers so that linkers define __stop_NAME. */
#define TW_SECTION_SITES "tracewire_sites"
#define TW_SECTION_TEXT "tracewire_text"
#define TW_SECTION_IDENTITY "tracewire_identity"

/* An entry of TW_SECTION_SITES. */
struct tw_wire_site {
    uint32_t text;   /* offset in TW_SECTION_TEXT of the line again, the file, the name and the arguments */
    uint32_t number; /* plain zones are numbered apart from other sites, to keep their tags short */
    uint32_t line;
    uint32_t kind;
    uint32_t detail;   /* a log's level, or a named interrupt's exception number */
    uint32_t types[2]; /* of six arguments each */
};

/* Add a little-endian word to a reflected CRC-32 with the polynomial x^32 + x^15 + x^6 + x^4 + x^3 + 1.
 * So few terms need no table, and it finds every error of up to five bits in a frame of 512 bytes. */
#define TW_WIRE_CRC_START 0xffffffffu

static inline uint32_t tw_wire_crc(uint32_t crc, uint32_t word)
{
    uint32_t t = crc ^ word;
    uint32_t u = t ^ ((t ^ ((t ^ ((t ^ (t << 1)) << 2)) << 9)) << 17);
    return u ^ ((u ^ ((u ^ ((u ^ (u >> 9)) >> 2)) >> 1)) >> 3);
}

/* From the CRC of the words of TW_SECTION_IDENTITY. 27 bits take four bytes on the wire. */
static inline uint32_t tw_wire_firmware_id(uint32_t crc)
{
    return crc >> 5;
}

#endif
