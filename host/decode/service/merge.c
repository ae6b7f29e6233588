#include "decode/service/merge.h"

#include <string.h>

struct tw_service_record *tw_service_queue_room(struct tw_service_queue *queue, size_t count)
{
    if (queue->count + count > queue->capacity) {
        queue->capacity = 2 * (queue->count + count);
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
    return queue->taken < queue->count ? queue->records[queue->taken].time : UINT64_MAX;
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

void tw_service_release(struct tw_service_merge *merge, uint64_t until, tw_service_taker *take, void *context)
{
    void **heap = merge->queues->pdata;
    size_t count = merge->queues->len;
    until = MIN(until, UINT64_MAX - 1);
    for (size_t at = count / 2; at-- > 0;) {
        sift_down(heap, count, at);
    }
    while (count > 0 && next_time(heap[0]) <= until) {
        struct tw_service_queue *queue = heap[0];
        uint64_t limit = until;
        for (size_t child = 1; child < MIN(count, 3); child++) {
            limit = MIN(limit, next_time(heap[child]));
        }
        while (next_time(queue) <= limit) {
            struct tw_service_record *record = &queue->records[queue->taken++];
            merge->time = record->time = MAX(record->time, merge->time);
            take(context, record, queue->args->data + queue->args_taken);
            queue->args_taken += record->args_size;
        }
        sift_down(heap, count, 0);
    }
}

void tw_service_tidy(struct tw_service_merge *merge)
{
    for (guint i = merge->queues->len; i-- > 0;) {
        struct tw_service_queue *queue = merge->queues->pdata[i];
        merge->waiting -= queue->taken * sizeof *queue->records + queue->args_taken;
        if (queue->taken == queue->count) {
            tw_service_queue_clear(queue);
            g_ptr_array_remove_index_fast(merge->queues, i);
        } else if (queue->taken > 0) {
            queue->count -= queue->taken;
            memmove(queue->records, queue->records + queue->taken, queue->count * sizeof *queue->records);
            g_byte_array_remove_range(queue->args, 0, (guint)queue->args_taken);
            queue->taken = queue->args_taken = 0;
        }
    }
}
