#include "decode/black_box/black_box.h"
#include "decode/ctf/ctf.h"
#include "decode/decoder.h"
#include "decode/defmt/defmt.h"
#include "decode/native/native.h"
#include "decode/psf/psf.h"
#include "decode/service/service.h"
#include "decode/tef/tef.h"
#include "decode/tracy/tracy.h"

const struct tw_format *const tw_formats[] = {
    &tw_native_format, &tw_black_box_format, &tw_service_format, &tw_psf_format, &tw_tracy_format,
    &tw_tef_format,    &tw_ctf_format,       &tw_defmt_format,   NULL,
};
