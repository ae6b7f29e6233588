/* Looking for damage before any query happens to meet it. */
#include "analysis/query.h"
#include "base/work.h"
#include "index/snapshot.h"
#include "store/chunk.h"

static bool events_are_intact(const struct tw_file *file, uint64_t size)
{
    struct tw_chunk_place place = {.end = TW_FILE_HEADER_SIZE};
    while (tw_chunk_next(file, size, &place)) {
        tw_work_tell("checking the file", place.offset, size);
        if (place.found != TW_PLACE_CHUNK ||
            (place.kind.type == TW_CHUNK_EVENTS && !tw_chunk_is_intact(file, place.offset))) {
            return false;
        }
    }
    return true;
}

static bool pass_over(void *context, const struct tw_event_item *item)
{
    (void)context;
    (void)item;
    return true;
}

bool tw_query_verify(const struct tw_snapshot *snapshot, struct tw_error *err)
{
    /* Only the index knows which runs and times a damaged chunk held, and reading through it notes them. */
    const struct tw_query everything = {snapshot, INT64_MIN, INT64_MAX, NULL};
    return events_are_intact(snapshot->loader.file, snapshot->file_bytes) ||
           tw_query_events(&everything, &(struct tw_event_filter){.kinds = UINT32_MAX}, pass_over, NULL, err);
}
