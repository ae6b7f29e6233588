/* The decoders. Each input is decoded twice: whole into the real index, and in random pieces into one that
 * only counts, as `info` has it. Both must get the same calls.
 *
 * An input is a byte of `enum how`, a byte of choice, and the data. The choice picks the companion, which is
 * the ELF or the metadata: the file of that number in --companions, if there is one. */
#include <xxhash.h>
#include <zstd.h>

#include "decode/ctf/ctf.h"
#include "decode/decoder.h"
#include "decode/timeline.h"
#include "fuzz.h"
#include "witness.h"

enum how {
    UNSEALED = 1,
    LIVE = 2,          /* there is a peer, and time passes at a few places */
    RECONNECTS = 4,    /* at one of them */
    OWN_COMPANION = 8, /* it is the data's first part */
    QUESTIONS = 16,    /* are asked of the trace */
    ALL_QUESTIONS = 0xf0,
};

#define PAUSES 4

struct trial {
    const struct tw_format *format;
    const char *companion;
    const char *folder; /* in place of the data, or NULL */
    unsigned how;
    struct bytes data;
};

struct link {
    struct tw_peer peer;
    bool is_hung_up;
};

/* These take the place of the libraries'. A decoder's clocks move only at the pauses. A trace is not
 * compressed, which is quicker and makes it a seed whose every field can be mutated. */
static gint64 now_us;

gint64 g_get_monotonic_time(void)
{
    return now_us;
}

gint64 g_get_real_time(void)
{
    return now_us + INT64_C(1800000000) * G_USEC_PER_SEC;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time);

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    *time = (struct timespec){.tv_sec = now_us / G_USEC_PER_SEC};
    return 0;
}

size_t ZSTD_compress2(ZSTD_CCtx *cctx, void *dst, size_t dstCapacity, const void *src, size_t srcSize)
{
    (void)cctx, (void)dst, (void)dstCapacity, (void)src, (void)srcSize;
    return SIZE_MAX;
}

static void on_send(struct tw_peer *peer, const void *bytes, size_t size)
{
    (void)peer;
    g_free(exact_copy((struct bytes){bytes, size}));
}

static void on_hang_up(struct tw_peer *peer, const char *reason)
{
    (void)reason;
    ((struct link *)peer)->is_hung_up = true;
}

static bool feed(struct tw_decoder *decoder, struct bytes data, uint64_t *seed, struct tw_error *err)
{
    bool ok = true;
    for (size_t at = 0, size; ok && at < data.size; at += size) {
        size = seed != NULL ? next_piece(seed, data.size - at) : data.size;
        g_autofree uint8_t *piece = exact_copy((struct bytes){data.at + at, size});
        ok = decoder->feed(decoder, piece, size, err);
    }
    return ok;
}

static bool pull(struct tw_decoder *decoder, struct tw_error *err)
{
    bool ok = true;
    for (bool done = false; ok && !done;) {
        ok = decoder->pull(decoder, &done, err);
    }
    return ok;
}

static bool connect_to(struct tw_decoder *decoder, struct link *link, struct tw_error *err)
{
    link->is_hung_up = false;
    return decoder->connect == NULL || decoder->connect(decoder, err);
}

static bool feed_live(struct tw_decoder *decoder, const struct trial *trial, struct link *link,
                      uint64_t *seed, struct tw_error *err)
{
    bool ok = connect_to(decoder, link, err);
    for (size_t pause = 1, at = 0; ok && pause <= PAUSES; pause++) {
        size_t end = trial->data.size * pause / PAUSES;
        ok = feed(decoder, (struct bytes){trial->data.at + at, end - at}, seed, err);
        at = end;
        now_us += G_USEC_PER_SEC;
        if (ok && decoder->idle != NULL) {
            decoder->idle(decoder);
        }
        ok = ok && (decoder->tick == NULL || decoder->tick(decoder, err));
        if (ok && (link->is_hung_up || (pause == PAUSES / 2 && (trial->how & RECONNECTS) != 0))) {
            if (decoder->disconnect != NULL) {
                decoder->disconnect(decoder);
            }
            ok = connect_to(decoder, link, err);
        }
    }
    if (ok && decoder->leave != NULL) {
        decoder->leave(decoder);
    }
    return ok;
}

/* In one piece if there is no seed. Returns whether it was accepted. */
static bool decode(const struct trial *trial, struct witness *witness, uint64_t *seed)
{
    struct link link = {.peer = {on_send, on_hang_up}};
    struct tw_decoder_setup setup = {.source = "input",
                                     .path = trial->folder,
                                     .sink = &witness->sink,
                                     .peer = trial->how & LIVE ? &link.peer : NULL,
                                     .options.timeline = tw_timeline_new()};
    const char *const metadata[] = {trial->companion, NULL};
    if (strcmp(trial->format->name, "ctf") == 0) {
        setup.options.metadata_paths = metadata;
    } else {
        setup.elf_path = trial->companion;
    }

    now_us = G_USEC_PER_SEC;
    struct tw_error err = {0};
    struct tw_decoder *decoder = trial->format->open(&setup, &err);
    bool ok = decoder != NULL &&
              (trial->folder != NULL ? pull(decoder, &err)
               : setup.peer != NULL  ? feed_live(decoder, trial, &link, seed, &err)
                                     : feed(decoder, trial->data, seed, &err)) &&
              decoder->finish(decoder, &err);
    CHECK_OUTCOME(ok, &err);
    if (decoder != NULL) {
        decoder->free(decoder);
    }
    witness_end(witness);
    if (witness->transcript != NULL) {
        fprintf(witness->transcript, "%d end %s\n", GROUP_COUNT, err.text);
        fclose(witness->transcript);
    }
    tw_timeline_free(setup.options.timeline);
    return ok;
}

static FILE *open_transcript(const char *name)
{
    return option(name) != NULL ? fopen(option(name), "we") : NULL;
}

static void try_both_ways(const struct trial *trial)
{
    struct tw_error err = {0};
    struct tw_trace *indexed = tw_trace_create(option("keep"), true, &err);
    struct tw_trace *counted = tw_trace_create(NULL, false, &err);
    CHECK(indexed != NULL && counted != NULL);
    tw_trace_keep_only_totals(counted);

    struct witness whole, split;
    witness_start(&whole, tw_trace_sink(indexed), open_transcript("whole"));
    witness_start(&split, tw_trace_sink(counted), open_transcript("split"));
    uint64_t seed = XXH3_64bits(trial->data.at, trial->data.size);
    whole.skips_args = split.skips_args = split.sink.ignores_args = seed % 4 == 0;
    bool is_accepted = decode(trial, &whole, NULL);
    CHECK(decode(trial, &split, &seed) == is_accepted);
    for (enum group group = 0; is_accepted && group < GROUP_COUNT; group++) {
        CHECK(whole.hashes[group] == split.hashes[group]);
    }

    /* What the index refuses is past a limit; anything else is the decoder's fault. */
    if (!tw_trace_finish(indexed, &err) && err.status != TW_ERR_UNSUPPORTED) {
        g_error("%s", err.text);
    }
    if (trial->how & QUESTIONS) {
        ask_questions(indexed, next_random(&seed), (trial->how & ALL_QUESTIONS) == ALL_QUESTIONS);
    }
    tw_trace_close(indexed);
    tw_trace_close(counted);
}

static void fuzz_format(const char *name, sealer *seal, struct bytes input)
{
    struct trial trial = {.how = take_byte(&input)};
    for (const struct tw_format *const *format = tw_formats; *format != NULL; format++) {
        trial.format = strcmp((*format)->name, name) == 0 ? *format : trial.format;
    }
    CHECK(trial.format != NULL);

    const char *folder = option("companions");
    g_autofree char *companion = g_strdup_printf("%s/%u", folder != NULL ? folder : "", take_byte(&input));
    trial.companion = trial.how & OWN_COMPANION                    ? file_of(0, take_part(&input))
                      : g_file_test(companion, G_FILE_TEST_EXISTS) ? companion
                                                                   : NULL;

    g_autoptr(GByteArray) data = g_byte_array_append(g_byte_array_sized_new(1), input.at, (guint)input.size);
    if (seal != NULL && !(trial.how & UNSEALED)) {
        seal(data);
    }
    trial.data = (struct bytes){data->data, data->len};
    try_both_ways(&trial);
}

#define TARGET(function, format, seal)    \
    void function(struct bytes input)     \
    {                                     \
        fuzz_format(format, seal, input); \
    }

TARGET(fuzz_native, "tracewire", seal_frames)
TARGET(fuzz_black_box, "black-box", seal_boxes)
TARGET(fuzz_linux, "tracewire-linux", seal_packets)
TARGET(fuzz_linux_box, "tracewire-linux", seal_linux_box)
TARGET(fuzz_psf, "psf", NULL)
TARGET(fuzz_tracy, "tracy", seal_lz4)
TARGET(fuzz_tef, "tef", seal_gzip)
TARGET(fuzz_ctf, "ctf", NULL)
TARGET(fuzz_defmt, "defmt", NULL)

/* A byte of `enum how`, and then the files. The order of the names is as in seeds.py. */
void fuzz_ctf_folder(struct bytes input)
{
    static const char *const names[] = {"metadata",     "a",       "b",        "zpl/metadata",
                                        "one/metadata", "one/a",   "one/b",    "two/deep/metadata",
                                        "two/deep/a",   "index/a", "notes.txt"};
    unsigned how = take_byte(&input) & ALL_QUESTIONS;
    char *folder = folder_of(input, names, G_N_ELEMENTS(names));
    try_both_ways(&(struct trial){.format = &tw_ctf_format, .folder = folder, .how = how, .data = input});
    remove_folder(folder);
}

void fuzz_recognise(struct bytes input)
{
    for (size_t i = 0; tw_formats[i] != NULL; i++) {
        if (tw_formats[i]->recognise != NULL) {
            note_outcome(2 * i + tw_formats[i]->recognise(input.at, input.size));
        }
    }
    note_outcome(tw_trace_recognise(input.at, input.size));
}
