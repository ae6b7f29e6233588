/* Errors say where, what was found and what to do. The code that knows writes the text; main prints it. */
#pragma once

#include <stdbool.h>

#define TW_MUST_CHECK __attribute__((warn_unused_result))

enum tw_status {
    TW_OK,
    TW_ERR_USAGE,       /* the command line or request is wrong */
    TW_ERR_IO,          /* the operating system refused */
    TW_ERR_CORRUPT,     /* the input is not what its format allows */
    TW_ERR_UNSUPPORTED, /* valid input that this build cannot read, or that is past a stated limit */
    TW_ERR_MISMATCH,    /* two inputs do not belong together, such as a stream and an ELF */
    TW_ERR_CANCELLED,
};

/* Zero-initialise before use. */
struct tw_error {
    enum tw_status status;
    char text[1024];
};

/* Record a failure and return false. The first failure is kept: outer callers cannot overwrite it. */
bool tw_fail(struct tw_error *err, enum tw_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
