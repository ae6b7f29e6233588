#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool tw_fail(struct tw_error *err, enum tw_status status, const char *format, ...)
{
    if (err->status == TW_OK) {
        va_list args;
        va_start(args, format);
        vsnprintf(err->text, sizeof err->text, format, args);
        va_end(args);
        err->status = status;
    }
    return false;
}
