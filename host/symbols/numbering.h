/* The <n> of INFERENCE::MODEL<n> and MODEL<n>::LAYER. One numbering serves one run of the target. */
#pragma once

#include "symbols/build.h"

#define TW_NO_MODEL_NUMBER (-1) /* the name has no number */
#define TW_MAX_MODELS 1024      /* further ones get no number */

struct tw_numbering;

/* `tflm_models` is how many TFLite models the trace is known to run: tw_build_tflm_file_count, or the count
 * of an earlier pass over the file. TVM's numbers begin after them. The build must outlive the numbering. */
struct tw_numbering *tw_numbering_new(const struct tw_build *build, size_t tflm_models);
void tw_numbering_free(struct tw_numbering *numbering);

/* The number for an inference's `model_id`, counted as first seen. There is none for 0, which is what TVM
 * sends, and none for the first model unless two or more were known of. */
int tw_numbering_tflm(struct tw_numbering *numbering, uint64_t model_id);

/* The number for a TVM inference. `tags` is what its layers' raw tags have in common, or, for a caller that
 * cannot wait for them all, the tag of its first layer. */
int tw_numbering_tvm(struct tw_numbering *numbering, const char *tags, size_t size);

/* The "models" document: a new array of the build's descriptions, the last given first. A TFLite model's `id`
 * is its `model_id`. A TVM model's is its number, once it has run: ask again after a new number. */
json_t *tw_numbering_models(const struct tw_numbering *numbering);
