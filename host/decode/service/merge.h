/* Puts the records of a process in the order of their times. Threads share locks, heaps and plots, but their
 * records arrive in batches; so each queue waits here for a mark.
 *
 * Zones and messages concern only their own thread. They are handed on in runs, just before the next record
 * that has to see them: a track whose events come in runs takes less time and space to store. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct tw_service_thread;

struct tw_service_record {
    uint64_t time;
    struct tw_service_thread *thread;
    uint32_t word; /* 0 for a gap, whose arguments are its struct tw_gap */
    uint32_t args_size;
};

/* Zero-initialise it. Its records are taken in the order in which they were added. */
struct tw_service_queue {
    struct tw_service_record *records;
    size_t taken, count, capacity;
    GByteArray *args; /* those of the records, one after another */
    size_t args_taken;
    bool is_listed;

    /* During a release: the next record that has to wait for its turn, or else the first that is too late. */
    size_t next;
    uint64_t next_time; /* UINT64_MAX if it is too late */
};

/* Take records of one queue, and return the end of their arguments. */
typedef const uint8_t *tw_service_taker(void *context, const struct tw_service_record *records, size_t count,
                                        const uint8_t *args);

struct tw_service_merge {
    tw_service_taker *take;
    void *context;
    GPtrArray *queues; /* those that have records, or had some at the last release */
    uint64_t time;     /* of the latest that was released */
    uint64_t waiting;  /* bytes */
};

/* Room for `count` more records, which count once `tw_service_queue_add` is called. */
struct tw_service_record *tw_service_queue_room(struct tw_service_queue *queue, size_t count);
void tw_service_queue_add(struct tw_service_merge *merge, struct tw_service_queue *queue, size_t count,
                          const void *args, size_t args_size);
void tw_service_queue_clear(struct tw_service_queue *queue);

/* Hand on every record up to `until`. Their arguments stay where they are until the merge is tidied.
 *
 * A record that comes after its mark has the time of the one before it. Its thread was stopped between
 * reading the clock and finishing the record, so that time, too, lies within its call. */
void tw_service_release(struct tw_service_merge *merge, uint64_t until);

/* For a taker whose record affects the thread of another queue: first hand on that queue's run up to `time`.
 * NULL stands for all queues. */
void tw_service_catch_up(struct tw_service_merge *merge, struct tw_service_queue *queue, uint64_t time);

void tw_service_tidy(struct tw_service_merge *merge);
