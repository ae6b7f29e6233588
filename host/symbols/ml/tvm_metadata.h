/* The attributes of Relay operators, from a model's `function_metadata` as tvm.ir.save_json writes it. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* A new object that holds, for the name of each fused function, an object of its operators' attributes. */
json_t *tw__tvm_metadata_load(const char *path, struct tw_error *err);
