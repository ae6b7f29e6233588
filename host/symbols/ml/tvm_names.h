/* Shortens the names that TVM generates, by the user's two patterns. */
#pragma once

#include <glib.h>

#include "base/error.h"

struct tw_tvm_names {
    GRegex *prefix, *suffix;
};

/* NULL stands for the default pattern. Clear the result after a failure too. */
TW_MUST_CHECK bool tw__tvm_names_init(struct tw_tvm_names *names, const char *prefix, const char *suffix,
                                      struct tw_error *err);
void tw__tvm_names_clear(struct tw_tvm_names *names);

/* Valid UTF-8, without every match of the prefix and, if asked, of the suffix. Free it with g_free. */
char *tw__tvm_name(const struct tw_tvm_names *names, const char *name, bool suffix);
