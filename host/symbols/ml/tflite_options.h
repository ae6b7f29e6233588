/* The builtin options of a TFLite operator. */
#pragma once

#include "symbols/ml/flatbuffer.h"

/* A new object of the options that differ from their defaults, as {"stride_w": {"value": 2, "type":
 * "INT32"}}. `kind` is the member of the schema's union BuiltinOptions. `*size` gets the bytes of those
 * types. */
json_t *tw__tflite_options(unsigned kind, struct tw_flat_table options, int *size);
