#include "decode/black_box/contents.h"

#include "decode/native/frame.h"

#define COMMITTED 0x80000000u
#define PADDING 0xffffffffu
#define OPENING_WORDS (sizeof(struct tw_box_opening) / 4)
#define LAYOUT_FLAGS                                        \
    (TW_BOX_COUNTS_DOWN | 0xfu << TW_FLAG_LAST_LANE_SHIFT | \
     TW_FLAG_CLOCK_BITS_MASK << TW_FLAG_CLOCK_BITS_SHIFT)

struct reading {
    struct tw_box_contents *contents;
    const struct tw_box_image *image;
    bool is_at_rest;
    uint32_t block_words;
    uint32_t layout;       /* the flags that all blocks share */
    uint32_t bits;         /* of the clock */
    uint32_t oldest_count; /* of quarter wraps, which itself wraps */
    uint64_t floor, time;  /* in the lane: no record is older than either */
    uint64_t missed_ticks; /* the wraps that the target did not count */
};

static int32_t ahead(uint32_t value, uint32_t other)
{
    return (int32_t)(value - other);
}

/* ---- Time ---- */

static uint64_t ticks_at(const struct reading *in, uint32_t quarters)
{
    return (in->oldest_count + (uint64_t)MAX(ahead(quarters, in->oldest_count), 0)) << (in->bits - 2);
}

/* The first time from `earliest` on at which the clock had this reading. */
static uint64_t time_from(const struct reading *in, uint64_t earliest, uint32_t clock)
{
    return earliest + ((clock - earliest) & ((1ull << in->bits) - 1));
}

static void raise_floor(struct reading *in, uint32_t quarters)
{
    in->floor = MAX(in->floor, ticks_at(in, quarters) + in->missed_ticks);
    in->time = MAX(in->time, in->floor);
}

static uint64_t place(struct reading *in, uint32_t stamp)
{
    in->time = time_from(in, in->time, (in->layout & TW_BOX_COUNTS_DOWN) != 0 ? ~stamp : stamp);
    uint64_t missed = (in->time - in->floor) >> in->bits << in->bits;
    in->missed_ticks += missed;
    in->floor += missed;
    in->contents->has_lapsed |= missed != 0;
    return in->time;
}

/* ---- Records ---- */

static bool is_possible(const struct tw_box_record *record)
{
    if (record->tag == 0) {
        return record->word_count == 0 && (record->value == 1 || record->value >= TW_TAG_FIRST_ZONE);
    }
    if (record->tag == TW_BOX_TAG_QUARTERS || record->tag == TW_TAG_SWITCH) {
        return record->word_count == 1;
    }
    return (record->tag < TW_TAG_FIRST_ZONE || record->tag == TW_BOX_TAG_ABANDONED) &&
           record->word_count <= (record->tag < TW_TAG_FIRST_LONG ? 1 : TW_WIRE_MAX_WORDS);
}

/* A reader goes upwards, and so passes a record's arguments before the word that commits them. Each is
 * written once, over zero, so only a zero may be wrong, and only if nothing had been recorded below it yet.
 */
static bool may_be_torn(const struct tw_box_record *record, const uint32_t *bottom)
{
    bool has_zero = false;
    for (uint32_t i = 0; i < record->word_count; i++) {
        has_zero |= record->words[i] == 0;
    }
    return has_zero && (record->words == bottom || record->words[-1] == 0);
}

/* Returns whether the lane's next block goes on from it with nothing missing. At rest, the writer of an
 * unfinished record never came back, so nothing that follows depends on that record. */
static bool read_records(struct reading *in, struct tw_box_block *block, bool may_be_growing)
{
    const uint32_t *end = (const uint32_t *)block->opening;
    const uint32_t *bottom = end + OPENING_WORDS - in->block_words;
    bool is_whole = true, has_start = false;
    while (end > bottom && end[-1] != PADDING) {
        uint32_t header = *--end;
        if (header == 0) {
            is_whole = in->is_at_rest;
            continue;
        }
        struct tw_box_record record = {
            .tag = header >> 16 & 0xff, .value = header & 0xffff, .word_count = header >> 24};
        if (!is_possible(&record) || end - bottom <= record.word_count) {
            in->contents->damaged_blocks++;
            return false;
        }
        uint32_t stamp = *--end;
        record.words = end -= record.word_count;
        if (record.tag == TW_BOX_TAG_ABANDONED) {
            continue;
        }
        if (stamp < COMMITTED) {
            is_whole = in->is_at_rest;
            continue;
        }

        record.time = place(in, stamp);
        block->start = has_start ? block->start : record.time;
        has_start = true;
        if (record.tag == TW_BOX_TAG_QUARTERS) {
            raise_floor(in, record.words[0]);
        } else if (may_be_growing && may_be_torn(&record, bottom)) {
            in->contents->doubtful_events += record.tag < TW_TAG_FIRST_UNCOUNTED;
            return false;
        } else {
            g_array_append_val(in->contents->records, record);
            block->count++;
        }
    }
    return is_whole;
}

static int by_tag(gconstpointer a, gconstpointer b, gpointer reference)
{
    int32_t left = ahead(((const struct tw_box_block *)a)->opening->tag, GPOINTER_TO_UINT(reference));
    int32_t right = ahead(((const struct tw_box_block *)b)->opening->tag, GPOINTER_TO_UINT(reference));
    return (left > right) - (left < right);
}

static void read_lane(struct reading *in, uint32_t lane)
{
    struct tw_box_contents *contents = in->contents;
    GArray *blocks = contents->blocks[lane];
    uint32_t reached = in->image->words[sizeof(struct tw_box_header) / 4 + lane];
    if (blocks->len > 0) {
        g_array_sort_with_data(blocks, by_tag,
                               GUINT_TO_POINTER(g_array_index(blocks, struct tw_box_block, 0).opening->tag));
    }

    in->floor = in->time = in->missed_ticks = 0;
    uint32_t next_tag = 1;
    bool goes_on = true;
    for (guint i = 0; i < blocks->len; i++) {
        struct tw_box_block *block = &g_array_index(blocks, struct tw_box_block, i);
        uint32_t tag = block->opening->tag;
        raise_floor(in, block->opening->quarters);
        block->follows_loss = !goes_on || tag != next_tag;
        block->start = in->time;
        block->first = contents->records->len;
        goes_on = read_records(in, block, !in->is_at_rest && (reached == 0 || ahead(tag, reached) >= 0));
        block->start -= i == 0 && block->follows_loss && block->start > 0; /* so that the gap comes first */
        block->end = in->time;
        next_tag = tag + 2;
        contents->start = MIN(contents->start, block->start);
        contents->end = MAX(contents->end, block->end);
    }

    /* The block that the lane has reached may still be empty. */
    bool is_cut = in->image->known_size < in->image->size;
    contents->ends_in_loss[lane] = reached != 0 && ahead(reached, next_tag) >= (is_cut ? 0 : 1);
}

/* ---- Blocks ---- */

static bool is_empty(const uint32_t *words, uint32_t count)
{
    return words[0] == 0 && memcmp(words, words + 1, 4 * (count - 1)) == 0;
}

/* An empty block may be one that a writer had prepared and then did not need. */
static void sort_into_lane(struct reading *in, const uint32_t *bottom)
{
    struct tw_box_contents *contents = in->contents;
    const struct tw_box_opening *opening = (const void *)(bottom + in->block_words - OPENING_WORDS);
    if (opening->tag % 2 == 0 || opening->tag != bottom[-1] ||
        is_empty(bottom, in->block_words - OPENING_WORDS)) {
        return;
    }
    const uint32_t field[TW_FIELD_COUNT] = {[TW_FIELD_FLAGS] = opening->flags};
    uint32_t per_core = tw_native_flag(field, TW_FLAG_LAST_LANE_SHIFT) + 1;
    uint32_t lane =
        tw_native_flag(field, TW_FLAG_CORE_SHIFT) * per_core + tw_native_flag(field, TW_FLAG_LANE_SHIFT);
    if (per_core * (tw_native_flag(field, TW_FLAG_LAST_CORE_SHIFT) + 1) != contents->lane_count ||
        lane >= contents->lane_count || tw_native_clock_bits(field) < 16 ||
        opening->flags >> TW_BOX_DEPTH_SHIFT > TW_IRQ_LEVEL_MASK ||
        (in->layout != 0 && in->layout != (opening->flags & LAYOUT_FLAGS))) {
        contents->damaged_blocks++;
        return;
    }
    if (in->layout == 0 || ahead(opening->quarters, in->oldest_count) < 0) {
        in->oldest_count = opening->quarters;
    }
    in->layout = opening->flags & LAYOUT_FLAGS;
    in->bits = tw_native_clock_bits(field);
    contents->lanes_per_core = per_core;
    g_array_append_val(contents->blocks[lane], ((struct tw_box_block){.opening = opening}));
}

static void read_names(struct tw_box_contents *contents, const struct tw_box_image *image)
{
    const struct tw_box_label *label = &tw_box_header_of(image)->label;
    const uint32_t *slot = image->words + sizeof(struct tw_box_header) / 4 + label->lane_count;
    struct tw_box_name name = {.word_count = 1u + label->name_words};
    for (int i = 0; i < label->thread_slots + label->object_slots; i++, slot += name.word_count + 1) {
        if (slot[0] != 0 && slot[name.word_count] == tw_box_check(slot, name.word_count)) {
            name.tag = i < label->thread_slots ? TW_TAG_THREAD_NAME : TW_TAG_OBJECT_NAME;
            memcpy(name.words, slot, sizeof *slot * name.word_count);
            name.words[0] = ~slot[0];
            g_array_append_val(contents->names, name);
        }
    }
}

bool tw_box_contents_read(struct tw_box_contents *contents, const struct tw_box_image *image, bool is_at_rest)
{
    const struct tw_box_header *header = tw_box_header_of(image);
    const struct tw_box_label *label = &header->label;
    if (label->block_shift < 8 || label->block_shift > 10 || label->lane_count < 1 ||
        label->lane_count > TW_BOX_MAX_LANES || label->name_words < 1 ||
        label->name_words >= TW_WIRE_MAX_WORDS) {
        return false;
    }
    size_t block_size = (size_t)1 << label->block_shift;
    size_t first = TW_BOX_HEADER_SIZE(label->lane_count, (size_t)label->thread_slots + label->object_slots,
                                      label->name_words, block_size);
    if (first >= image->size || image->size % block_size != 0) {
        return false;
    }

    *contents = (struct tw_box_contents){
        .lane_count = label->lane_count,
        .records = g_array_new(false, false, sizeof(struct tw_box_record)),
        .names = g_array_new(false, false, sizeof(struct tw_box_name)),
        .start = UINT64_MAX,
    };
    for (uint32_t lane = 0; lane < contents->lane_count; lane++) {
        contents->blocks[lane] = g_array_new(false, false, sizeof(struct tw_box_block));
    }
    struct reading in = {.contents = contents,
                         .image = image,
                         .is_at_rest = is_at_rest,
                         .block_words = (uint32_t)block_size / 4};

    /* A block's top word belongs to the next. */
    for (size_t at = first; at < image->size; at += block_size) {
        if (tw_box_has(image, at - 4, block_size)) {
            sort_into_lane(&in, image->words + at / 4);
        }
    }
    for (uint32_t lane = 0; in.layout != 0 && lane < contents->lane_count; lane++) {
        read_lane(&in, lane);
    }
    if (in.layout != 0 && ahead(header->quarters, in.oldest_count) >= 0) {
        contents->trigger_time = time_from(&in, ticks_at(&in, header->quarters), header->clock);
    }
    read_names(contents, image);
    return true;
}

void tw_box_contents_free(struct tw_box_contents *contents)
{
    for (uint32_t lane = 0; lane < contents->lane_count; lane++) {
        g_array_unref(contents->blocks[lane]);
    }
    g_array_unref(contents->records);
    g_array_unref(contents->names);
}
