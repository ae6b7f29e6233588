#include "decode/decoder.h"
#include "decode/native/native.h"

const struct tw_format *const tw_formats[] = {
    &tw_native_format,
    NULL,
};
