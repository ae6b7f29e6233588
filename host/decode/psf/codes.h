/* What each event code means, for each kernel. */
#pragma once

#include <stdint.h>

#include "decode/psf/preamble.h"

#define TW_PSF_CODE_COUNT 4096

enum tw_psf_action {
    TW_PSF_UNKNOWN, /* an extension's, perhaps */
    TW_PSF_SKIP,    /* says nothing that another event does not */
    TW_PSF_INSTANT,
    TW_PSF_KERNEL, /* goes to the kernel model as it is */
    TW_PSF_START,
    TW_PSF_NAME,
    TW_PSF_DEFINE_ISR,
    TW_PSF_ISR_BEGIN,
    TW_PSF_ISR_RESUME,
    TW_PSF_ACTIVATE,
    TW_PSF_TASK_CREATE,
    TW_PSF_TASK_DELETE,
    TW_PSF_OBJECT_DELETE,
    TW_PSF_TICK,
    TW_PSF_STACK_WORDS,
    TW_PSF_HEAP_CREATE,
    TW_PSF_EXTENSION_CREATE,
    TW_PSF_PRINT,
    TW_PSF_PRINT_FIXED,
    TW_PSF_STATE,
    TW_PSF_INTERVAL_START,
    TW_PSF_INTERVAL_STOP,
    TW_PSF_COUNTER,
    TW_PSF_COUNTER_LIMIT,
    TW_PSF_RUNNABLE_START,
    TW_PSF_RUNNABLE_STOP,

    /* Zephyr's. */
    TW_PSF_SLEEP,          /* unless its time is 0 */
    TW_PSF_SEMAPHORE_INIT, /* the second parameter is the count */
    TW_PSF_SEMAPHORE_GIVE, /* the second parameter is the count before */
    TW_PSF_ALLOCATED,      /* nested calls each report it; of three parameters the second is the size */
    TW_PSF_MALLOCATED,     /* likewise; the block begins a word before the address */
};

#define TW_PSF_NONE 0xff

struct tw_psf_code {
    const char *name; /* NULL for a code that is not known, or has no name of its own */
    uint16_t code;
    uint8_t action;
    uint8_t least;         /* parameters that it must have */
    uint8_t step;          /* of a user event: its code less the first of its range */
    uint8_t handle, value; /* the parameters that are the kernel event's words, or TW_PSF_NONE */
    uint16_t kernel_code;
};

/* A row for each of TW_PSF_CODE_COUNT codes. Free it with g_free. */
struct tw_psf_code *tw_psf_codes(enum tw_psf_kernel kernel);
