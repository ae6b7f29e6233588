/* What a .twt file may hold. The writer refuses more, and the reader allocates no more. */
#pragma once

#define TW_MAX_RUNS (1u << 20)
#define TW_MAX_TRACKS (1u << 20)
#define TW_MAX_SITES (1u << 22)
#define TW_MAX_NOTICES 1000u /* later ones are not kept */
#define TW_MAX_DOCUMENTS 256u
#define TW_MAX_DEPTH 4096u /* opening one more span cuts those that are open */

#define TW_MAX_ARGS_SIZE (16u << 20)      /* of one event */
#define TW_MAX_DEFINITION_SIZE (1u << 20) /* of one run, track, site or notice */
#define TW_MAX_DOCUMENTS_SIZE (16u << 20) /* of all names and texts together */
#define TW_MAX_BLOCK_RECORDS 8192u

/* The texts of all runs, tracks and sites. The writer stops once past the first, so it never nears the
 * second. */
#define TW_MAX_TEXTS_WRITTEN (192u << 20)
#define TW_MAX_TEXTS_READ (224u << 20)

/* Payloads, before compression. */
#define TW_MAX_CHUNK_SIZE (32u << 20)
#define TW_MAX_STATE_SIZE (256u << 20)

/* Of a payload to its stored bytes. zstd packs up to 32,000 to 1, so that a megabyte could take minutes. */
#define TW_MAX_CHUNK_RATIO 256u
