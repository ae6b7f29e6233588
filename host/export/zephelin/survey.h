/* A first pass over a file, for what the conversion must know before its first event. */
#pragma once

#include "decode/ctf/reader.h"

struct tw_tef_survey {
    uint64_t events;
    size_t tflm_models;   /* distinct ids other than 0 */
    uint64_t main_thread; /* 0 if no thread has that name */
    uint64_t first_ns;    /* the earliest time of the first run; UINT64_MAX if there is none */
    bool has_functions, has_others, restarts;
};

TW_MUST_CHECK bool tw__tef_survey(struct tw_ctf_reader *reader, struct tw_tef_survey *survey,
                                  struct tw_error *err);
