#include "decode/ctf/ctf.h"
#include "decode/decoder.h"
#include "decode/native/native.h"
#include "decode/tef/tef.h"

const struct tw_format *const tw_formats[] = {
    &tw_native_format,
    &tw_tef_format,
    &tw_ctf_format,
    NULL,
};
