/* The format: which inputs hold a black box, and what becomes of each one that is found. */
#include "decode/black_box/black_box.h"

#include <elf.h>
#include <inttypes.h>
#include <xxhash.h>

#include "decode/black_box/present.h"
#include "decode/black_box/search.h"
#include "symbols/elf.h"

#define TARGET_WAS "target-was"
#define MAX_COMPLAINTS 5
#define TYPE_END (EI_NIDENT + 2)

/* Only firmware with a black box has this, wherever its buffer comes from. */
#define RECORDER_SYMBOL "tw__box"

struct black_box {
    struct tw_decoder decoder;
    struct tw_decoder_setup setup;
    struct tw_box_search search;
    uint8_t first_bytes[TYPE_END];
    uint64_t size;
    bool was_halted;

    GHashTable *seen; /* hashes of images */
    unsigned shown, complaints;
    char *first_complaint;
    GPtrArray *refusals;     /* of boxes that were not shown, to be told if others are */
    struct tw_error refusal; /* the first of them */
    struct tw_error failure;
};

bool tw_is_core_file(const uint8_t *bytes, size_t size)
{
    return size >= TYPE_END && memcmp(bytes, ELFMAG, SELFMAG) == 0 && bytes[EI_NIDENT] == ET_CORE &&
           bytes[EI_NIDENT + 1] == 0;
}

static void warn(struct black_box *box, uint64_t offset, const char *text)
{
    box->setup.sink->notice(box->setup.sink, &(struct tw_notice){0, TW_LEVEL_WARN, offset, text});
}

static void complain(void *context, uint64_t offset, const char *why)
{
    struct black_box *box = context;
    if (box->complaints++ == 0) {
        box->first_complaint = g_strdup(why);
    }
    if (box->complaints <= MAX_COMPLAINTS) {
        g_autofree char *text =
            g_strconcat(why, box->complaints == MAX_COMPLAINTS ? "; more will not be reported" : "", NULL);
        warn(box, offset, text);
    }
}

/* A dump may hold a box twice, and one of other firmware too, such as a boot loader's. */
static void show(void *context, const struct tw_box_image *image)
{
    struct black_box *box = context;
    uint64_t hash = XXH3_64bits_withSeed(image->words, image->size, image->known_size);
    if (box->failure.status != TW_OK || !g_hash_table_add(box->seen, g_memdup2(&hash, sizeof hash))) {
        return;
    }
    bool was_halted = box->was_halted || tw_is_core_file(box->first_bytes, sizeof box->first_bytes);
    bool has_run = false;
    struct tw_error err = {0};
    if (tw_box_present(image, was_halted, &box->setup, &has_run, &err)) {
        box->shown++;
    } else if (has_run || box->setup.peer != NULL) {
        box->failure = err;
    } else if (box->refusals->len < MAX_COMPLAINTS) {
        tw_fail(&box->refusal, err.status, "%s", err.text);
        g_ptr_array_add(box->refusals, g_strconcat("a black box is left out: ", err.text, NULL));
    }
}

static bool check(const struct black_box *box, struct tw_error *err)
{
    return box->failure.status == TW_OK || tw_fail(err, box->failure.status, "%s", box->failure.text);
}

static bool feed(struct tw_decoder *decoder, const uint8_t *bytes, size_t size, struct tw_error *err)
{
    struct black_box *box = (struct black_box *)decoder;
    if (box->size < sizeof box->first_bytes) {
        memcpy(box->first_bytes + box->size, bytes, MIN(size, sizeof box->first_bytes - box->size));
    }
    box->size += size;
    tw_box_search_feed(&box->search, bytes, size);
    return check(box, err);
}

static void disconnect(struct tw_decoder *decoder)
{
    tw_box_search_end(&((struct black_box *)decoder)->search);
}

static bool finish(struct tw_decoder *decoder, struct tw_error *err)
{
    struct black_box *box = (struct black_box *)decoder;
    tw_box_search_end(&box->search);
    if (!check(box, err)) {
        return false;
    }
    if (box->shown == 0 && box->refusal.status != TW_OK) {
        return tw_fail(err, box->refusal.status, "%s", box->refusal.text);
    }
    for (guint i = 0; i < box->refusals->len; i++) {
        warn(box, box->size, box->refusals->pdata[i]);
    }
    return box->shown > 0 || box->size == 0 ||
           tw_fail(err, TW_ERR_CORRUPT, "%s: no black box in its %" PRIu64 " bytes; %s", box->setup.source,
                   box->size,
                   box->complaints > 0 ? box->first_complaint
                                       : "a dump must cover " TW_BOX_SYMBOL ", and be taken after tw_init()");
}

static void free_box(struct tw_decoder *decoder)
{
    struct black_box *box = (struct black_box *)decoder;
    box->failure.status = TW_ERR_CANCELLED;
    box->complaints = MAX_COMPLAINTS + 1;
    tw_box_search_end(&box->search);
    g_hash_table_unref(box->seen);
    g_ptr_array_unref(box->refusals);
    g_free(box->first_complaint);
    g_free((char *)box->setup.source);
    g_free((char *)box->setup.elf_path);
    g_free(box);
}

static struct tw_decoder *open_box(const struct tw_decoder_setup *setup, struct tw_error *err)
{
    const char *was = tw_setting_value(setup->options.settings, TARGET_WAS);
    bool was_halted = was != NULL && g_ascii_strcasecmp(was, "halted") == 0;
    if (was != NULL && !was_halted && g_ascii_strcasecmp(was, "running") != 0) {
        tw_fail(err, TW_ERR_USAGE, "--" TARGET_WAS " %s: must be halted or running", was);
        return NULL;
    }
    struct black_box *box = g_new0(struct black_box, 1);
    box->decoder =
        (struct tw_decoder){.feed = feed, .disconnect = disconnect, .finish = finish, .free = free_box};
    box->setup = (struct tw_decoder_setup){.source = g_strdup(setup->source),
                                           .elf_path = g_strdup(setup->elf_path),
                                           .sink = setup->sink,
                                           .peer = setup->peer};
    box->was_halted = was_halted;
    box->seen = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    box->refusals = g_ptr_array_new_with_free_func(g_free);
    tw_box_search_start(&box->search,
                        &(struct tw_box_finder){.context = box, .found = show, .unreadable = complain});
    return &box->decoder;
}

/* ---- Telling whether an input has one ---- */

struct sighting {
    bool has_box, has_remains;
};

static void note_box(void *context, const struct tw_box_image *image)
{
    (void)image;
    ((struct sighting *)context)->has_box = true;
}

static void note_remains(void *context, uint64_t offset, const char *why)
{
    (void)offset, (void)why;
    ((struct sighting *)context)->has_remains = true;
}

static struct sighting look_through(const uint8_t *bytes, size_t size)
{
    struct sighting sighting = {0};
    struct tw_box_search search;
    tw_box_search_start(&search, &(struct tw_box_finder){
                                     .context = &sighting, .found = note_box, .unreadable = note_remains});
    bool may_be_hex = tw_hex_may_be_in(bytes, size);
    for (size_t at = 0; at < size && !sighting.has_box; at += TW_FORMAT_PROBE_SIZE) {
        size_t piece = MIN(size - at, TW_FORMAT_PROBE_SIZE);
        if (may_be_hex) {
            tw_box_search_feed(&search, bytes + at, piece);
        } else {
            tw_box_finder_feed(&search.in_bytes, bytes + at, piece);
        }
    }
    tw_box_search_end(&search);
    return sighting;
}

static bool recognise(const uint8_t *bytes, size_t size)
{
    return look_through(bytes, size).has_box;
}

static void note_symbol(void *context, const char *name, uint64_t address, bool is_function)
{
    (void)address, (void)is_function;
    *(bool *)context |= strcmp(name, RECORDER_SYMBOL) == 0;
}

static enum tw_claim claim(const struct tw_decoder_setup *setup)
{
    if (setup->path != NULL && !g_file_test(setup->path, G_FILE_TEST_IS_REGULAR)) {
        return TW_CLAIM_NONE;
    }
    bool has_recorder = false;
    struct tw_elf *elf = setup->elf_path != NULL ? tw_elf_open(setup->elf_path, &(struct tw_error){0}) : NULL;
    if (elf != NULL) {
        tw_elf_each_symbol(elf, note_symbol, &has_recorder);
        tw_elf_close(elf);
    }
    if (has_recorder) {
        return TW_CLAIM_LIKELY;
    }

    g_autoptr(GMappedFile) file = setup->path != NULL ? g_mapped_file_new(setup->path, false, NULL) : NULL;
    struct sighting sighting = {0};
    if (file != NULL) {
        sighting =
            look_through((const uint8_t *)g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    }
    return sighting.has_box || sighting.has_remains ? TW_CLAIM_POSSIBLE : TW_CLAIM_NONE;
}

static const struct tw_setting settings[] = {
    {TARGET_WAS, "STATE", "halted or running, while a dump with a black box was taken"},
    {0},
};

const struct tw_format tw_black_box_format = {
    .name = "black-box", .recognise = recognise, .open = open_box, .claim = claim, .settings = settings};
