/* Finds a number in a program's static memory by the way that its source names it. */
#pragma once

#include "symbols/code.h"

struct tw_variable {
    uint64_t address;
    uint32_t size; /* 1, 2, 4 or 8 */
    bool is_signed, is_float;
};

/* `expression` is [FILE:]NAME and any number of .MEMBER and [INDEX]. NAME may have C++ scopes. */
TW_MUST_CHECK bool tw_variable_find(struct tw_code *code, const char *expression,
                                    struct tw_variable *variable, struct tw_error *err);
