/* CTF 1.8 metadata: found where users have it, parsed, and compiled for decoding. */
#pragma once

#include "base/error.h"
#include "decode/ctf/event.h"
#include "decode/decoder.h"

/* Immutable once loaded, so any number of decoders may share it, on any threads. */
struct tw_ctf_metadata;

/* Load the metadata for a trace. The first of these that exists is taken:
 *   the options' metadata paths, joined in their order;
 *   `metadata` in the folder `trace_path`, or in the folder of the file `trace_path`;
 *   what the options' build folder holds or points to;
 *   that of the Zephyr tree at the options' `zephyr_base` or $ZEPHYR_BASE, joined with Zephelin's.
 * `trace_path` is NULL for a live source, and `options` may be NULL. On failure the result is NULL, and the
 * error names the file and line, or the places that were tried. */
struct tw_ctf_metadata *tw_ctf_metadata_find(const struct tw_input_options *options, const char *trace_path,
                                             struct tw_error *err);

/* Load and join these files, text or packetised. The list ends in NULL. */
struct tw_ctf_metadata *tw_ctf_metadata_load(const char *const *paths, struct tw_error *err);

/* The same for one file's content. `name` is for messages. */
struct tw_ctf_metadata *tw_ctf_metadata_parse(const char *name, const void *bytes, size_t size,
                                              struct tw_error *err);

void tw_ctf_metadata_free(struct tw_ctf_metadata *metadata);

uint32_t tw_ctf_class_count(const struct tw_ctf_metadata *metadata);
const struct tw_ctf_class *tw_ctf_class_at(const struct tw_ctf_metadata *metadata, uint32_t index);

/* Whether packets state their size. Zephelin's 2026 layout does; its legacy one and stock Zephyr do not. */
bool tw_ctf_has_packets(const struct tw_ctf_metadata *metadata);
