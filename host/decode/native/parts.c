#include "decode/native/parts.h"

extern const struct tw_native_part tw_native_kernel_part;

const struct tw_native_part *const tw_native_parts[] = {
    &tw_native_kernel_part,
    NULL,
};
