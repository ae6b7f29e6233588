/* The model options, for inputs whose decoders do not take them. */
#pragma once

#include "cli/options.h"

bool tw_models_are_named(const struct tw_args *args);

/* Let a .twt that was opened show the models of the command line in place of its own. The file stays as it
 * is. */
TW_MUST_CHECK bool tw_models_show(const struct tw_args *args, struct tw_trace *trace, struct tw_error *err);
