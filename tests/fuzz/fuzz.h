/* What the fuzz targets share. docs/fuzzing.md lists them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/query.h"

/* Stands between the parts of an input that has several. Unlike a length, it survives an insertion. */
#define SEPARATOR "\xfe~~\xfd"

struct bytes {
    const uint8_t *at;
    size_t size;
};

typedef void fuzz_target(struct bytes input);

fuzz_target fuzz_native, fuzz_black_box, fuzz_linux, fuzz_linux_box, fuzz_psf, fuzz_tracy, fuzz_tef, fuzz_ctf,
    fuzz_defmt, fuzz_recognise, fuzz_twt, fuzz_sql, fuzz_budgets, fuzz_api, fuzz_tflite, fuzz_tvm,
    fuzz_settings, fuzz_itm, fuzz_gdb, fuzz_openocd, fuzz_discovery, fuzz_socketio, fuzz_commands,
    fuzz_ctf_folder, fuzz_requests;

#define CHECK(condition)                                                            \
    do {                                                                            \
        if (!(condition)) {                                                         \
            g_critical("%s:%d: does not hold: %s", __FILE__, __LINE__, #condition); \
            abort();                                                                \
        }                                                                           \
    } while (0)

/* A call fails if, and only if, it says why. */
#define CHECK_OUTCOME(ok, err) \
    CHECK((bool)(ok) == ((err)->status == TW_OK) && ((ok) || (err)->text[0] != '\0'))

/* The value of the program's option --NAME=, or NULL. */
const char *option(const char *name);

/* Tell libFuzzer of an outcome, so that it has something to steer by in a build without coverage. */
void note_outcome(uint64_t outcome);

/* Take from the front of `input`: a byte, or 0; and all up to the next separator, or the end. */
uint8_t take_byte(struct bytes *input);
struct bytes take_part(struct bytes *input);

/* A copy with nothing behind it, so that a read past its end is seen. Free it with g_free. */
void *exact_copy(struct bytes bytes);

/* The path of a file in memory with this content, until the next call for the same slot, 0 or 1. */
const char *file_of(unsigned slot, struct bytes content);

/* The path of a new folder. Each part of `content` is a file in it, whose first byte picks one of `names`. */
char *folder_of(struct bytes content, const char *const *names, size_t count);

/* Takes `path`. */
void remove_folder(char *path);

uint32_t next_random(uint64_t *seed);

/* The size of a piece of a random split, from 1 to `left`. */
size_t next_piece(uint64_t *seed, size_t left);

/* ---- seals.c: make the checks of an input right, and pack it as its format has it ---- */

typedef void sealer(GByteArray *input);
sealer seal_frames, seal_packets, seal_boxes, seal_linux_box, seal_lz4, seal_gzip, seal_chunks, seal_gdb;

/* ---- questions.c and traces.c ---- */

/* Ask what the viewer's first screen does, and a few more things, which `seed` picks, or all. */
void ask_questions(struct tw_trace *trace, uint64_t seed, bool all);

/* A small trace, open for as long as the program runs. */
struct tw_trace *golden_trace(void);
