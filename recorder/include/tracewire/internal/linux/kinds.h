/* The part of the Linux format (format.h) that the macros need: a record as a thread writes it. */
#ifndef TRACEWIRE_INTERNAL_LINUX_KINDS_H
#define TRACEWIRE_INTERNAL_LINUX_KINDS_H

#include <stdint.h>

#define TW_LX_BLOCK_SIZE 8192u

/* Its arguments follow, padded to a multiple of its size. */
struct tw_lx_record {
    uint64_t time;
    uint32_t word; /* written last */
    uint32_t size; /* of the arguments */
};

/* The comments give the arguments. Append, never renumber. */
enum tw_lx_kind {
    TW_LX_ZONE_END = 1,   /* any */
    TW_LX_ZONE_BEGIN,     /* any */
    TW_LX_ZONE_NAMED,     /* the name of a zone that begins */
    TW_LX_ZONE_NOTE,      /* a text or a number for the innermost zone */
    TW_LX_LOG,            /* those of the site's format */
    TW_LX_MESSAGE,        /* the text */
    TW_LX_COUNTER,        /* the value */
    TW_LX_FRAME_MARK,     /* none */
    TW_LX_FLOW,           /* the id, and the phase if the site's does not hold: step, begin, end */
    TW_LX_STATE,          /* the state, a text or a number, unless the site's third text is */
    TW_LX_INTERVAL_BEGIN, /* the instance, and any more */
    TW_LX_INTERVAL_END,   /* likewise */
    TW_LX_LOCK,           /* the lock, and an enum tw_lock_step (linux.h) */
    TW_LX_ALLOCATE,       /* the address, the size, and frames, innermost first */
    TW_LX_FREE,           /* the address */
    TW_LX_SAMPLE,         /* the tid, the tick at which it was taken, and frames */
    TW_LX_THREAD_NAME,    /* the tid, and the kernel's name for it */
    TW_LX_NOTICE,         /* a text from the recorder to the user */
    TW_LX_PAUSE,          /* none: a black box was stopped before this, and goes on */
};

#define TW_LX_HAS_ARGS 1u
#define TW_LX_SITE_SHIFT 6
#define TW_LX_WORD(site, kind) ((uint32_t)(site) << TW_LX_SITE_SHIFT | (uint32_t)(kind) << 1)
#define TW_LX_KIND(word) ((word) >> 1 & 31u)
#define TW_LX_PLAIN_END TW_LX_WORD(0, TW_LX_ZONE_END)

/* An argument is one of these bytes, then: nothing, a zigzag varint, a varint (twice), 4 or 8 bytes, or a
 * varint length and the text. */
enum tw_lx_value {
    TW_LX_NULL = 0,
    TW_LX_INT = 2,
    TW_LX_UINT,
    TW_LX_POINTER,
    TW_LX_FLOAT,
    TW_LX_DOUBLE,
    TW_LX_STRING,
};

#endif
