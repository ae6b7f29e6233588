/* What the numbers in a TFLite model stand for. */
#pragma once

#include <stdint.h>

#define TW_TFLITE_CUSTOM_OPERATOR 32

struct tw_tflite_type {
    const char *name;  /* in the schema */
    const char *dtype; /* in NumPy */
    unsigned bits;     /* of an element; 0 if they differ */
};

/* Both give NULL for a number that is newer than this build. */
const char *tw__tflite_operator_name(int64_t code);
const struct tw_tflite_type *tw__tflite_type(int64_t code);
