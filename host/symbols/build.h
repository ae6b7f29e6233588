/* What the host knows of a Zephyr firmware besides its trace: symbols, the RAM report, and its ML models. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

#include "base/error.h"

/* Zero-initialised, it names no model. The arrays hold strings, and each may be NULL. */
struct tw_model_options {
    GPtrArray *tflm_paths;
    GPtrArray *tflm_ids; /* hexadecimal, one for each of tflm_paths; they replace the search of zephyr.bin */
    GPtrArray *tvm_paths;
    GPtrArray *tvm_metadata_paths; /* in any order: they are matched by the names of their functions */
    const char *prefix, *suffix;   /* patterns to remove from TVM's names; NULL for the defaults */
};

/* The function of a TVM node that only reshapes. It belongs to no model. */
#define TW_TVM_NO_OPERATION "__nop"

/* Does not change once it is open, so threads may share it. */
struct tw_build;

/* Each of the first three may be NULL; `elf_path` defaults to zephyr/zephyr.elf in `build_dir`. A model or an
 * ELF that was named must be readable. What the folder lacks, or the folder itself, is done without. */
struct tw_build *tw_build_open(const struct tw_model_options *options, const char *build_dir,
                               const char *elf_path, struct tw_error *err);
void tw_build_close(struct tw_build *build);

/* What the user should hear once, such as a model that the firmware does not hold. Ends in NULL. */
const char *const *tw_build_warnings(const struct tw_build *build);

/* The demangled name of the function at `address`, or else "0x" and the address. Slow: keep the result.
 * Free it with g_free. */
char *tw_build_function(const struct tw_build *build, uint64_t address);

/* The name of the variable at exactly `address`, or NULL. */
const char *tw_build_variable(const struct tw_build *build, uint64_t address);

/* A TVM layer's tag without the prefix, which names the layer; with `suffix` also without that, which is the
 * `op_name` of its operator. Slow: keep the result. Free it with g_free. */
char *tw_build_tvm_name(const struct tw_build *build, const char *tag, bool suffix);

/* ---- For numbering.h and regions.h ---- */

struct tw_model {
    json_t *description; /* the `args` of Zephelin's MODEL event; a TVM model's has no `id` yet */
    char *tvm_prefix;    /* what its functions' names have in common; NULL for a TFLite model */
};

/* In the order given, TFLite first. A model that the firmware holds twice is there twice. */
const struct tw_model *tw_build_models(const struct tw_build *build, size_t *count);

size_t tw_build_tflm_file_count(const struct tw_build *build);
bool tw_build_has_elf(const struct tw_build *build);
const struct tw_ram_report *tw_build_ram_report(const struct tw_build *build); /* NULL if there is none */
