/* One CTF file or folder, and its way through a converter. */
#pragma once

#include "export/zephelin.h"
#include "export/zephelin/survey.h"
#include "export/zephelin_file.h"

/* Zero-initialised, it may be closed. */
struct tw_tef_input {
    const char *path;
    struct tw_ctf_reader *reader;
    struct tw_tef_survey survey;
};

/* Open and survey it. Close it after a failure too. */
TW_MUST_CHECK bool tw__tef_input_open(struct tw_tef_input *input, const char *path,
                                      const struct tw_input_options *options, struct tw_error *err);
void tw__tef_input_close(struct tw_tef_input *input);

/* Convert all of it, with each run placed after the one before. `setup` is completed from the survey.
 * `end_run` is called between runs with its context, and may be NULL; so may `listener`, which hears of
 * problems. The caller frees the converter, which has emitted everything. NULL on failure. */
struct tw_zephelin *tw__tef_input_convert(const struct tw_tef_input *input, struct tw_zephelin_setup setup,
                                          void (*end_run)(void *context),
                                          const struct tw_zephelin_file_setup *listener,
                                          struct tw_error *err);
