#include "decode/ctf/lane.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/work.h"

#define PIECE_SIZE (64 << 10)

static void queue(struct tw_ctf_lane *lane, struct tw_ctf_item *item, const void *data, size_t size)
{
    item->run = lane->run;
    item->time = lane->time = MAX(lane->time, item->time);
    item->data = lane->bytes->len;
    g_byte_array_append(lane->bytes, data, (guint)size);
    g_array_append_vals(lane->items, item, 1);
}

static void on_events(void *context, const struct tw_ctf_event *events, size_t count)
{
    struct tw_ctf_lane *lane = context;
    lane->has_events = true;
    for (size_t i = 0; i < count; i++) {
        queue(lane, &(struct tw_ctf_item){.kind = TW_ITEM_EVENT, .time = events[i].time, .event = events[i]},
              events[i].values, events[i].values_size);
    }
}

static void on_start(void *context, uint64_t offset)
{
    struct tw_ctf_lane *lane = context;
    lane->run += lane->has_events;
    lane->time = 0;
    queue(lane, &(struct tw_ctf_item){.kind = TW_ITEM_START, .notice.offset = offset}, NULL, 0);
}

static void on_gap(void *context, const struct tw_gap *gap)
{
    queue(context, &(struct tw_ctf_item){.kind = TW_ITEM_GAP, .time = gap->start, .gap = *gap}, NULL, 0);
}

static void on_notice(void *context, const struct tw_notice *notice)
{
    struct tw_ctf_lane *lane = context;
    bool of_metadata = lane->stream == NULL; /* told while the stream is being made */
    if (!of_metadata || !lane->repeats_warnings) {
        g_autofree char *text =
            of_metadata ? g_strdup(notice->text) : g_strdup_printf("%s: %s", lane->path, notice->text);
        queue(lane, &(struct tw_ctf_item){.kind = TW_ITEM_NOTICE, .notice = *notice}, text, strlen(text) + 1);
    }
}

void tw__ctf_lane_start(struct tw_ctf_lane *lane, const struct tw_ctf_visitor *visitor)
{
    tw__ctf_lane_stop(lane);
    *lane = (struct tw_ctf_lane){
        .path = lane->path,
        .metadata = lane->metadata,
        .repeats_warnings = lane->repeats_warnings,
        .items = g_array_new(FALSE, FALSE, sizeof(struct tw_ctf_item)),
        .bytes = g_byte_array_sized_new(1),
    };
    const struct tw_ctf_visitor own = {lane, on_events, on_start, on_gap, on_notice, false};
    lane->stream = tw_ctf_stream_new(lane->metadata, visitor != NULL ? visitor : &own);
}

/* The file is opened for each piece: a trace may have more files than a process may hold open. */
bool tw__ctf_lane_read(struct tw_ctf_lane *lane, struct tw_error *err)
{
    uint8_t piece[PIECE_SIZE];
    int fd = open(lane->path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd >= 0 ? pread(fd, piece, sizeof piece, (off_t)lane->offset) : -1;
    int error = errno;
    if (fd >= 0) {
        close(fd);
    }
    if (size < 0) {
        return tw_fail(err, TW_ERR_IO, "%s: cannot read: %s", lane->path, g_strerror(error));
    }
    g_array_set_size(lane->items, 0);
    g_byte_array_set_size(lane->bytes, 0);
    lane->next = 0;
    lane->offset += (uint64_t)size;
    tw_work_count_bytes((uint64_t)size);
    if (size > 0) {
        tw_ctf_stream_feed(lane->stream, piece, (size_t)size);
        return true;
    }
    if (!tw_ctf_stream_finish(lane->stream, lane->path, &lane->failure)) {
        g_array_set_size(lane->items, 0);
        on_notice(lane, &(struct tw_notice){0, TW_LEVEL_WARN, 0, "holds no CTF event, and is left out"});
    }
    g_clear_pointer(&lane->stream, tw_ctf_stream_free);
    return true;
}

void tw__ctf_lane_stop(struct tw_ctf_lane *lane)
{
    g_clear_pointer(&lane->stream, tw_ctf_stream_free);
    g_clear_pointer(&lane->items, g_array_unref);
    g_clear_pointer(&lane->bytes, g_byte_array_unref);
}
