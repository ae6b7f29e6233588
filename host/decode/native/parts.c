#include "decode/native/parts.h"

const struct tw_native_part *const tw_native_parts[] = {
    NULL,
};
