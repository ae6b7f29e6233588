/* Describes the graph of a microTVM model as Zephelin's MODEL event does. docs/models.md lists the keys. */
#pragma once

#include "symbols/build.h"
#include "symbols/ml/tvm_names.h"

/* `attributes` is what tw__tvm_metadata_load gathered. On success the caller owns `model`'s members. */
TW_MUST_CHECK bool tw__tvm_graph_load(const char *path, const struct tw_tvm_names *names,
                                      const json_t *attributes, struct tw_model *model, struct tw_error *err);
