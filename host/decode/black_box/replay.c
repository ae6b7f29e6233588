#include "decode/black_box/replay.h"

#include "decode/native/frame.h"

/* The times are whole already, so the frames have the widest clock, whatever the target's. */
#define CLOCK_BITS 31
#define LONGEST_SILENCE (1ull << (CLOCK_BITS - 1))

/* After some weeks of silence in all, the rest is shown as a gap instead. */
#define MAX_HEARTBEATS (1u << 18)

#define MAX_NUMBERS ((TW_NATIVE_MAX_FRAME - TW_WIRE_CRC_SIZE) / TW_WIRE_NUMBER_SIZE)
#define RECORD_NUMBERS 4 /* besides its words */

struct frame {
    uint64_t start;
    size_t at, size; /* in `bytes` */
};

struct replay {
    const struct tw_box_contents *contents;
    GByteArray *bytes;
    GArray *frames;
    GHashTable *after; /* the names that hold only after a record, by that record */
    uint32_t heartbeats;

    /* Of the lane. */
    uint32_t field[TW_FIELD_COUNT]; /* the next frame's */
    uint64_t start, time;
    uint32_t numbers[MAX_NUMBERS];
    size_t count; /* 0 if no frame is open */
};

static void seal(struct replay *out)
{
    if (out->count > 0) {
        uint8_t bytes[TW_NATIVE_FRAME_SIZE(MAX_NUMBERS)];
        struct frame frame = {out->start, out->bytes->len,
                              tw_native_frame_write(bytes, out->numbers, out->count)};
        g_byte_array_append(out->bytes, bytes, (guint)frame.size);
        g_array_append_val(out->frames, frame);
        out->count = 0;
    }
}

/* Only the first frame and those after a gap need to say what is running. */
static void open_frame(struct replay *out, uint64_t time, const struct tw_box_opening *opening)
{
    seal(out);
    memcpy(out->numbers, out->field, sizeof out->field);
    out->numbers[TW_FIELD_CLOCK] = (uint32_t)time;
    out->numbers[TW_FIELD_QUARTERS] = (uint32_t)(time >> (CLOCK_BITS - 2));
    if (opening != NULL) {
        out->numbers[TW_FIELD_FLAGS] |= opening->flags & (TW_FLAG_GAP | TW_FLAG_STOPPED);
        out->numbers[TW_FIELD_THREAD] = opening->thread;
        out->numbers[TW_FIELD_DEPTH] = opening->flags >> TW_BOX_DEPTH_SHIFT;
    }
    out->field[TW_FIELD_SEQUENCE]++;
    out->count = TW_FIELD_COUNT;
    out->start = out->time = time;
}

/* Make room for so many numbers at this time. */
static void reach(struct replay *out, uint64_t time, size_t count)
{
    while (time - out->time > LONGEST_SILENCE) {
        open_frame(out, out->heartbeats++ < MAX_HEARTBEATS ? out->time + LONGEST_SILENCE : time, NULL);
    }
    if (count > MAX_NUMBERS - out->count) {
        open_frame(out, time, NULL);
    }
}

static void add(struct replay *out, const struct tw_box_record *record)
{
    reach(out, record->time, RECORD_NUMBERS + record->word_count);
    bool is_end = record->tag == 0 && record->value < TW_TAG_FIRST_ZONE;
    out->numbers[out->count++] = (uint32_t)(record->time - out->time) << 1 | is_end;
    out->time = record->time;
    out->field[TW_FIELD_EVENTS] += record->tag < TW_TAG_FIRST_UNCOUNTED;
    if (record->tag != 0) {
        out->numbers[out->count++] = record->tag;
    }
    if (record->tag >= TW_TAG_FIRST_LONG) {
        out->numbers[out->count++] = record->word_count;
    }
    if (!is_end && (record->tag >= TW_TAG_FIRST_LONG || record->word_count == 0)) {
        out->numbers[out->count++] = record->value;
    }
    memcpy(out->numbers + out->count, record->words, sizeof *record->words * record->word_count);
    out->count += record->word_count;
}

static void add_name(struct replay *out, const struct tw_box_name *name)
{
    add(out, &(struct tw_box_record){out->time, name->tag, 0, name->word_count, name->words});
}

/* The header's names hold from the start, unless an earlier owner of the handle ends among the records. */
static void add_first_names(struct replay *out)
{
    const struct tw_box_contents *contents = out->contents;
    g_autoptr(GHashTable) last_ends = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (guint i = 0; i < contents->records->len; i++) {
        struct tw_box_record *record = &g_array_index(contents->records, struct tw_box_record, i);
        if ((record->tag == TW_TAG_THREAD_NAME || record->tag == TW_TAG_OBJECT_NAME) &&
            record->word_count > 1 && record->words[1] == 0) {
            uint64_t key = (uint64_t)record->tag << 32 | record->words[0];
            const struct tw_box_record *other = g_hash_table_lookup(last_ends, &key);
            if (other == NULL || other->time <= record->time) {
                g_hash_table_insert(last_ends, g_memdup2(&key, sizeof key), record);
            }
        }
    }
    for (guint i = 0; i < contents->names->len; i++) {
        struct tw_box_name *name = &g_array_index(contents->names, struct tw_box_name, i);
        void *end = g_hash_table_lookup(last_ends, &(uint64_t){(uint64_t)name->tag << 32 | name->words[0]});
        if (end != NULL) {
            g_hash_table_insert(out->after, end, name);
        } else {
            add_name(out, name);
        }
    }
}

static void add_block(struct replay *out, const struct tw_box_block *block)
{
    for (guint i = 0; i < block->count; i++) {
        const struct tw_box_record *record =
            &g_array_index(out->contents->records, struct tw_box_record, block->first + i);
        add(out, record);
        const struct tw_box_name *name =
            record->tag >= TW_TAG_FIRST_UNCOUNTED ? g_hash_table_lookup(out->after, record) : NULL;
        if (name != NULL) {
            add_name(out, name);
        }
    }
}

static void go_on_until(struct replay *out, uint64_t time)
{
    reach(out, time, 0);
    if (time > out->time) {
        open_frame(out, time, NULL);
    }
}

static void add_lane(struct replay *out, uint32_t lane, bool is_whole)
{
    const struct tw_box_contents *contents = out->contents;
    uint32_t per_core = contents->lanes_per_core;
    out->field[TW_FIELD_FLAGS] =
        CLOCK_BITS << TW_FLAG_CLOCK_BITS_SHIFT | lane % per_core << TW_FLAG_LANE_SHIFT |
        lane / per_core << TW_FLAG_CORE_SHIFT | (per_core - 1) << TW_FLAG_LAST_LANE_SHIFT |
        (contents->lane_count / per_core - 1) << TW_FLAG_LAST_CORE_SHIFT;
    out->field[TW_FIELD_SEQUENCE] = out->field[TW_FIELD_EVENTS] = out->field[TW_FIELD_LOST] = 0;

    /* Every lane starts with the earliest, so that what it has lost since then is a gap. */
    const struct tw_box_block *first = (const void *)contents->blocks[lane]->data;
    guint count = contents->blocks[lane]->len;
    bool is_from_boot = count > 0 && !first->follows_loss;
    uint32_t lost_unseen = count > 0 && !is_from_boot ? first->opening->lost : 0;
    out->field[TW_FIELD_LOST] = is_from_boot ? first->opening->lost : 0;
    open_frame(out, contents->start, is_from_boot ? first->opening : NULL);
    if (lane == 0) {
        add_first_names(out);
    }

    for (guint i = 0; i < count; i++) {
        const struct tw_box_block *block = &first[i];
        if (block->follows_loss || (i > 0 && (block->opening->flags & TW_FLAG_GAP) != 0)) {
            out->field[TW_FIELD_SEQUENCE] += block->follows_loss;
            uint32_t lost = block->opening->lost - lost_unseen;
            if ((int32_t)(lost - out->field[TW_FIELD_LOST]) > 0) {
                out->field[TW_FIELD_LOST] = lost;
            }
            open_frame(out, block->start, block->opening);
        }
        add_block(out, block);
        go_on_until(out, block->end);
    }
    if (contents->ends_in_loss[lane]) {
        out->field[TW_FIELD_SEQUENCE]++;
        open_frame(out, contents->end, NULL);
    } else if (is_whole) {
        go_on_until(out, contents->end);
    }
    seal(out);
}

static int by_start(gconstpointer a, gconstpointer b)
{
    const struct frame *left = a, *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

bool tw_box_replay(const struct tw_box_contents *contents, const struct tw_box_header *header, bool is_whole,
                   struct tw_decoder *native, struct tw_error *err)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
    g_autoptr(GHashTable) after = g_hash_table_new(NULL, NULL);
    struct replay out = {
        .contents = contents,
        .bytes = bytes,
        .frames = frames,
        .after = after,
        .field = {TW_WIRE_VERSION, header->label.firmware,
                  header->label.clock_hz, [TW_FIELD_THREAD] = TW_UNKNOWN_THREAD},
    };
    for (uint32_t lane = 0; contents->start <= contents->end && lane < contents->lane_count; lane++) {
        add_lane(&out, lane, is_whole);
    }
    g_array_sort(frames, by_start);
    for (guint i = 0; i < frames->len; i++) {
        const struct frame *frame = &g_array_index(frames, struct frame, i);
        if (!native->feed(native, bytes->data + frame->at, frame->size, err)) {
            return false;
        }
    }

    const uint32_t status[TW_STATUS_FIELD_COUNT] = {
        [TW_STATUS_VERSION] = TW_WIRE_VERSION,
        [TW_STATUS_FIRMWARE] = header->label.firmware | TW_STATUS_MARK,
        [TW_STATUS_CLOCK_HZ] = header->label.clock_hz,
        [TW_STATUS_STATE] = is_whole ? TW_STATE_DRAINED : TW_STATE_RECORDING,
        [TW_STATUS_FLAGS] = CLOCK_BITS << TW_FLAG_CLOCK_BITS_SHIFT,
        [TW_STATUS_PROBLEMS] = header->problems,
    };
    uint8_t frame[TW_NATIVE_FRAME_SIZE(TW_STATUS_FIELD_COUNT)];
    return native->feed(native, frame, tw_native_frame_write(frame, status, TW_STATUS_FIELD_COUNT), err) &&
           native->finish(native, err);
}
