#include "decode/service/merge.h"

#include <string.h>

#include "decode/service/run.h"

#define OWN_KINDS                                                                                     \
    (1u << TW_LX_ZONE_END | 1u << TW_LX_ZONE_BEGIN | 1u << TW_LX_ZONE_NAMED | 1u << TW_LX_ZONE_NOTE | \
     1u << TW_LX_LOG | 1u << TW_LX_MESSAGE)

struct tw_service_record *tw_service_queue_room(struct tw_service_queue *queue, size_t count)
{
    if (queue->count + count >= queue->capacity) {
        queue->capacity = 2 * (queue->count + count) + 1;
        queue->records = g_renew(struct tw_service_record, queue->records, queue->capacity);
    }
    return queue->records + queue->count;
}

void tw_service_queue_add(struct tw_service_merge *merge, struct tw_service_queue *queue, size_t count,
                          const void *args, size_t args_size)
{
    if (queue->args == NULL) {
        queue->args = g_byte_array_sized_new(1);
    }
    g_byte_array_append(queue->args, args, (guint)args_size);
    queue->count += count;
    merge->waiting += count * sizeof *queue->records + args_size;
    if (count > 0 && !queue->is_listed) {
        queue->is_listed = true;
        g_ptr_array_add(merge->queues, queue);
    }
}

void tw_service_queue_clear(struct tw_service_queue *queue)
{
    g_free(queue->records);
    g_clear_pointer(&queue->args, g_byte_array_unref);
    *queue = (struct tw_service_queue){0};
}

static uint64_t next_time(const struct tw_service_queue *queue)
{
    return queue->next_time;
}

static void sift_down(void **heap, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && next_time(heap[child + 1]) < next_time(heap[child]);
        if (next_time(heap[at]) <= next_time(heap[child])) {
            return;
        }
        void *parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

/* A thread's first record keeps its turn, so that tracks are numbered in the order of time. So do those of a
 * thread that has been in two lanes. */
static bool needs_turn(const struct tw_service_record *record)
{
    return (OWN_KINDS >> TW_LX_KIND(record->word) & 1) == 0 || record->thread->track == 0 ||
           record->thread->has_moved;
}

/* No record of the queue is to be before `time`, or before one that it follows. */
static void find_next(struct tw_service_queue *queue, uint64_t time, uint64_t until)
{
    struct tw_service_record *record = queue->records + queue->taken;
    const struct tw_service_record *end = queue->records + queue->count;
    queue->next_time = UINT64_MAX;
    for (; record < end && record->time <= until; record++) {
        time = record->time = MAX(record->time, time);
        if (needs_turn(record)) {
            queue->next_time = time;
            break;
        }
    }
    queue->next = (size_t)(record - queue->records);
}

static void hand_on(struct tw_service_merge *merge, struct tw_service_queue *queue, size_t end)
{
    size_t count = end - queue->taken;
    if (count > 0) {
        const struct tw_service_record *records = queue->records + queue->taken;
        queue->taken = end;
        merge->time = MAX(merge->time, records[count - 1].time);
        const uint8_t *args = queue->args->data;
        queue->args_taken =
            (size_t)(merge->take(merge->context, records, count, args + queue->args_taken) - args);
    }
}

static void catch_up(struct tw_service_merge *merge, struct tw_service_queue *queue, uint64_t time)
{
    size_t end = queue->taken;
    while (end < queue->next && queue->records[end].time <= time) {
        end++;
    }
    hand_on(merge, queue, end);
}

void tw_service_catch_up(struct tw_service_merge *merge, struct tw_service_queue *queue, uint64_t time)
{
    if (queue != NULL) {
        catch_up(merge, queue, time);
    }
    for (guint i = 0; queue == NULL && i < merge->queues->len; i++) {
        catch_up(merge, merge->queues->pdata[i], time);
    }
}

void tw_service_release(struct tw_service_merge *merge, uint64_t until)
{
    void **heap = merge->queues->pdata;
    size_t count = merge->queues->len;
    for (size_t at = count; at-- > 0;) {
        find_next(heap[at], merge->time, until);
        sift_down(heap, count, at);
    }
    while (count > 0 && next_time(heap[0]) != UINT64_MAX) {
        struct tw_service_queue *queue = heap[0];
        hand_on(merge, queue, queue->next);
        hand_on(merge, queue, queue->next + 1);
        find_next(queue, queue->next_time, until);
        sift_down(heap, count, 0);
    }
    for (size_t at = 0; at < count; at++) {
        struct tw_service_queue *queue = heap[at];
        hand_on(merge, queue, queue->next);
    }
}

/* A queue keeps its memory until it has been idle for a whole release. */
void tw_service_tidy(struct tw_service_merge *merge)
{
    for (guint i = merge->queues->len; i-- > 0;) {
        struct tw_service_queue *queue = merge->queues->pdata[i];
        merge->waiting -= queue->taken * sizeof *queue->records + queue->args_taken;
        if (queue->count == 0) {
            tw_service_queue_clear(queue);
            g_ptr_array_remove_index_fast(merge->queues, i);
        } else if (queue->taken > 0) {
            queue->count -= queue->taken;
            memmove(queue->records, queue->records + queue->taken, queue->count * sizeof *queue->records);
            g_byte_array_remove_range(queue->args, 0, (guint)queue->args_taken);
            queue->taken = queue->next = queue->args_taken = 0;
        }
    }
}
