#include "decode/ctf/reader.h"

#include "decode/ctf/folder.h"
#include "decode/ctf/layout.h"

#define BATCH 256
#define ITEMS_PER_STEP 4096

struct tw_ctf_reader {
    GArray *lanes;
    GPtrArray *parts;
    struct tw_ctf_metadata *whole;

    struct tw_ctf_visitor visitor;
    struct tw_ctf_lane **heap; /* the lanes that are not done; first the one whose item is due first */
    size_t heap_size;
    uint32_t run;
    bool has_events;
    struct tw_ctf_event batch[BATCH];
    size_t batch_size;
};

static struct tw_ctf_lane *lane_at(const struct tw_ctf_reader *reader, guint index)
{
    return &g_array_index(reader->lanes, struct tw_ctf_lane, index);
}

struct tw_ctf_reader *tw_ctf_reader_open(const char *path, const struct tw_input_options *options,
                                         struct tw_error *err)
{
    struct tw_ctf_reader *reader = g_new0(struct tw_ctf_reader, 1);
    reader->lanes = g_array_new(FALSE, FALSE, sizeof(struct tw_ctf_lane));
    reader->parts = g_ptr_array_new();
    reader->whole = tw__ctf_metadata_new();
    if (!tw__ctf_list(path, options, reader->lanes, reader->parts, err)) {
        tw_ctf_reader_close(reader);
        return NULL;
    }
    for (guint i = 0; i < reader->parts->len; i++) {
        tw__ctf_metadata_include(reader->whole, reader->parts->pdata[i]);
    }
    reader->heap = g_new(struct tw_ctf_lane *, reader->lanes->len);
    return reader;
}

void tw_ctf_reader_close(struct tw_ctf_reader *reader)
{
    if (reader == NULL) {
        return;
    }
    for (guint i = 0; i < reader->lanes->len; i++) {
        tw__ctf_lane_stop(lane_at(reader, i));
        g_free(lane_at(reader, i)->path);
    }
    for (guint i = 0; i < reader->parts->len; i++) {
        tw_ctf_metadata_free(reader->parts->pdata[i]);
    }
    g_array_unref(reader->lanes);
    g_ptr_array_unref(reader->parts);
    tw_ctf_metadata_free(reader->whole);
    g_free(reader->heap);
    g_free(reader);
}

const struct tw_ctf_metadata *tw_ctf_reader_metadata(const struct tw_ctf_reader *reader)
{
    return reader->whole;
}

uint64_t tw_ctf_reader_bytes(const struct tw_ctf_reader *reader)
{
    uint64_t bytes = 0;
    for (guint i = 0; i < reader->lanes->len; i++) {
        bytes += lane_at(reader, i)->offset;
    }
    return bytes;
}

/* ---- Merging ---- */

static const struct tw_ctf_item *next_item(const struct tw_ctf_lane *lane)
{
    return lane->next < lane->items->len ? &g_array_index(lane->items, struct tw_ctf_item, lane->next) : NULL;
}

/* A lane with nothing queued comes first, to be read. */
static bool precedes(const struct tw_ctf_lane *a, const struct tw_ctf_lane *b)
{
    const struct tw_ctf_item *x = next_item(a), *y = next_item(b);
    if (x == NULL || y == NULL) {
        return x == NULL && y != NULL;
    }
    return x->run != y->run ? x->run < y->run : x->time != y->time ? x->time < y->time : a < b;
}

static void sink_down(struct tw_ctf_reader *reader, size_t at)
{
    struct tw_ctf_lane **heap = reader->heap;
    for (size_t child = 2 * at + 1; child < reader->heap_size; at = child, child = 2 * at + 1) {
        child += child + 1 < reader->heap_size && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], heap[at])) {
            return;
        }
        struct tw_ctf_lane *lane = heap[at];
        heap[at] = heap[child];
        heap[child] = lane;
    }
}

static void send_batch(struct tw_ctf_reader *reader)
{
    if (reader->batch_size > 0) {
        reader->visitor.events(reader->visitor.context, reader->batch, reader->batch_size);
        reader->batch_size = 0;
    }
}

static void hand_on(struct tw_ctf_reader *reader, const struct tw_ctf_lane *lane, struct tw_ctf_item item)
{
    const struct tw_ctf_visitor *visitor = &reader->visitor;
    if (item.kind != TW_ITEM_EVENT || reader->batch_size == BATCH) {
        send_batch(reader);
    }
    if (item.kind == TW_ITEM_EVENT) {
        item.event.values = lane->bytes->data + item.data;
        item.event.numbers = NULL;
        reader->batch[reader->batch_size++] = item.event;
        reader->has_events = true;
    } else if (item.kind == TW_ITEM_GAP) {
        visitor->gap(visitor->context, &item.gap);
    } else if (item.kind == TW_ITEM_NOTICE) {
        item.notice.text = (const char *)lane->bytes->data + item.data;
        visitor->notice(visitor->context, &item.notice);
    } else if (item.run > reader->run || !reader->has_events) { /* each file may tell of the same restart */
        reader->run = item.run;
        visitor->start(visitor->context, item.notice.offset);
    }
}

void tw_ctf_reader_start(struct tw_ctf_reader *reader, const struct tw_ctf_visitor *visitor)
{
    reader->visitor = *visitor;
    reader->run = 0;
    reader->has_events = false;
    reader->batch_size = 0;
    reader->heap_size = reader->lanes->len;
    for (guint i = 0; i < reader->lanes->len; i++) {
        reader->heap[i] = lane_at(reader, i);
        tw__ctf_lane_start(reader->heap[i], reader->lanes->len == 1 ? visitor : NULL);
    }
    for (size_t i = reader->heap_size; i-- > 0;) {
        sink_down(reader, i);
    }
}

static bool check_any_decoded(const struct tw_ctf_reader *reader, struct tw_error *err)
{
    const struct tw_error *failure = NULL;
    for (guint i = reader->lanes->len; !reader->has_events && i-- > 0;) {
        failure = lane_at(reader, i)->failure.status != TW_OK ? &lane_at(reader, i)->failure : failure;
    }
    return failure == NULL || tw_fail(err, failure->status, "%s", failure->text);
}

bool tw_ctf_reader_step(struct tw_ctf_reader *reader, bool *done, struct tw_error *err)
{
    for (size_t work = 0; reader->heap_size > 0 && work < ITEMS_PER_STEP; work++) {
        struct tw_ctf_lane *lane = reader->heap[0];
        const struct tw_ctf_item *item = next_item(lane);
        if (item != NULL) {
            hand_on(reader, lane, *item);
            lane->next++;
        } else if (lane->stream == NULL) {
            reader->heap[0] = reader->heap[--reader->heap_size];
        } else {
            send_batch(reader); /* it points into the lane's bytes */
            if (!tw__ctf_lane_read(lane, err)) {
                return false;
            }
            work += ITEMS_PER_STEP / 2;
        }
        sink_down(reader, 0);
    }
    send_batch(reader);
    *done = reader->heap_size == 0;
    return !*done || check_any_decoded(reader, err);
}

bool tw_ctf_reader_run(struct tw_ctf_reader *reader, const struct tw_ctf_visitor *visitor,
                       struct tw_error *err)
{
    tw_ctf_reader_start(reader, visitor);
    for (bool done = false; !done;) {
        if (!tw_ctf_reader_step(reader, &done, err)) {
            return false;
        }
    }
    return true;
}
