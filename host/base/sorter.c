#include "base/sorter.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/temporary.h"
#include "base/work.h"

#define TELL_EVERY 4096
#define MIN_READ_SIZE 256u
#define MAX_READ_SIZE (256u << 10)

/* In the file, each record is its entry and then its bytes. */
struct entry {
    struct tw_sort_key key;
    uint32_t order; /* in memory, where its bytes are; in a run that is being merged, the run's number */
    uint32_t size;
};

struct run {
    struct entry next;
    uint64_t offset, end; /* of what is not in the buffer yet */
    uint8_t *buffer;
    size_t at, filled;
};

struct tw_sorter {
    const char *subject;
    struct tw_error *err;
    size_t memory;
    GArray *entries;
    GByteArray *bytes; /* of the entries; during a merge, of the record last given */
    bool is_giving;
    guint given;
    uint64_t added, asked;

    FILE *file;
    uint64_t file_size;
    GArray *runs; /* during a merge, a heap of those that have a `next` */
    size_t read_size;
};

static void clear_run(void *run)
{
    g_free(((struct run *)run)->buffer);
}

struct tw_sorter *tw_sorter_new(const char *subject, size_t memory, struct tw_error *err)
{
    struct tw_sorter *sorter = g_new(struct tw_sorter, 1);
    *sorter = (struct tw_sorter){
        .subject = subject,
        .err = err,
        .memory = memory,
        .entries = g_array_new(false, false, sizeof(struct entry)),
        .bytes = g_byte_array_sized_new(1),
        .runs = g_array_new(false, false, sizeof(struct run)),
    };
    g_array_set_clear_func(sorter->runs, clear_run);
    return sorter;
}

void tw_sorter_free(struct tw_sorter *sorter)
{
    g_array_unref(sorter->entries);
    g_byte_array_unref(sorter->bytes);
    g_array_unref(sorter->runs);
    g_clear_pointer(&sorter->file, fclose);
    g_free(sorter);
}

static bool fail_file(struct tw_sorter *sorter)
{
    return tw_fail(sorter->err, TW_ERR_IO, "%s: cannot sort the events in %s: %s; TMPDIR names the folder",
                   sorter->subject, g_get_tmp_dir(), g_strerror(errno));
}

static int compare(const void *first, const void *second)
{
    const struct entry *a = first;
    const struct entry *b = second;
    if (a->key.group != b->key.group) {
        return a->key.group < b->key.group ? -1 : 1;
    }
    if (a->key.time != b->key.time) {
        return a->key.time < b->key.time ? -1 : 1;
    }
    if (a->key.rank != b->key.rank) {
        return a->key.rank < b->key.rank ? -1 : 1;
    }
    return (a->order > b->order) - (a->order < b->order);
}

/* ---- Writing runs ---- */

static bool open_file(struct tw_sorter *sorter)
{
    sorter->file = tw_temporary_stream();
    return sorter->file != NULL || fail_file(sorter);
}

static void write_run(struct tw_sorter *sorter)
{
    g_array_sort(sorter->entries, compare);
    struct run run = {.offset = sorter->file_size};
    for (guint i = 0; i < sorter->entries->len; i++) {
        const struct entry *entry = &g_array_index(sorter->entries, struct entry, i);
        fwrite_unlocked(entry, sizeof *entry, 1, sorter->file);
        fwrite_unlocked(sorter->bytes->data + entry->order, 1, entry->size, sorter->file);
        sorter->file_size += sizeof *entry + entry->size;
    }
    run.end = sorter->file_size;
    g_array_append_val(sorter->runs, run);
    if (fflush(sorter->file) != 0 || ferror(sorter->file)) {
        fail_file(sorter);
    }
}

static void spill(struct tw_sorter *sorter)
{
    if (sorter->entries->len > 0 && (sorter->file != NULL || open_file(sorter))) {
        write_run(sorter);
    }
    g_array_set_size(sorter->entries, 0);
    g_byte_array_set_size(sorter->bytes, 0);
}

uint8_t *tw_sorter_add(struct tw_sorter *sorter, struct tw_sort_key key, uint32_t size)
{
    if (sorter->bytes->len + size + sorter->entries->len * sizeof(struct entry) > sorter->memory) {
        spill(sorter);
    }
    sorter->added++;
    struct entry entry = {key, sorter->bytes->len, size};
    g_array_append_val(sorter->entries, entry);
    return g_byte_array_set_size(sorter->bytes, entry.order + size)->data + entry.order;
}

/* ---- Merging them ---- */

static bool read_run(struct tw_sorter *sorter, struct run *run, void *destination, size_t size)
{
    for (uint8_t *out = destination; size > 0;) {
        if (run->at == run->filled) {
            ssize_t got = pread(fileno(sorter->file), run->buffer,
                                MIN(sorter->read_size, run->end - run->offset), (off_t)run->offset);
            if (got <= 0) {
                return fail_file(sorter);
            }
            run->offset += (uint64_t)got;
            run->filled = (size_t)got;
            run->at = 0;
        }
        size_t piece = MIN(size, run->filled - run->at);
        out = mempcpy(out, run->buffer + run->at, piece);
        run->at += piece;
        size -= piece;
    }
    return true;
}

static void read_entry(struct tw_sorter *sorter, struct run *run, uint32_t number)
{
    read_run(sorter, run, &run->next, sizeof run->next);
    run->next.order = number;
}

static void sift_down(GArray *runs)
{
    struct run *heap = (struct run *)(void *)runs->data;
    for (guint at = 0, child = 1; child < runs->len; at = child, child = 2 * at + 1) {
        child += child + 1 < runs->len && compare(&heap[child + 1], &heap[child]) < 0;
        if (compare(&heap[at], &heap[child]) < 0) {
            break;
        }
        struct run parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

static void start_merge(struct tw_sorter *sorter)
{
    spill(sorter);
    g_free(g_array_steal(sorter->entries, NULL));
    g_free(g_byte_array_steal(sorter->bytes, NULL));
    sorter->read_size = CLAMP(sorter->memory / MAX(sorter->runs->len, 1), MIN_READ_SIZE, MAX_READ_SIZE);
    for (guint i = 0; i < sorter->runs->len; i++) {
        struct run *run = &g_array_index(sorter->runs, struct run, i);
        run->buffer = g_malloc(sorter->read_size);
        read_entry(sorter, run, i);
    }
    g_array_sort(sorter->runs, compare); /* a sorted array is a heap */
}

static bool merge_next(struct tw_sorter *sorter, struct tw_sorted *record)
{
    if (sorter->runs->len == 0) {
        return false;
    }
    struct run *least = &g_array_index(sorter->runs, struct run, 0);
    uint8_t *bytes = g_byte_array_set_size(sorter->bytes, least->next.size)->data;
    *record = (struct tw_sorted){least->next.key, bytes, least->next.size};
    read_run(sorter, least, bytes, record->size);
    if (least->at < least->filled || least->offset < least->end) {
        read_entry(sorter, least, least->next.order);
    } else {
        g_array_remove_index_fast(sorter->runs, 0);
    }
    sift_down(sorter->runs);
    return sorter->err->status == TW_OK;
}

bool tw_sorter_next(struct tw_sorter *sorter, struct tw_sorted *record)
{
    if (++sorter->asked % TELL_EVERY == 0) {
        tw_work_tell("sorting events", sorter->asked, sorter->added);
        if (tw_work_is_interrupted()) {
            tw_fail(sorter->err, TW_ERR_CANCELLED, "%s: interrupted while its events were sorted",
                    sorter->subject);
        }
    }
    if (!sorter->is_giving && sorter->file != NULL) {
        start_merge(sorter);
    } else if (!sorter->is_giving) {
        g_array_sort(sorter->entries, compare);
    }
    sorter->is_giving = true;
    if (sorter->err->status != TW_OK) {
        return false;
    }
    if (sorter->given == sorter->entries->len) {
        return merge_next(sorter, record);
    }
    const struct entry *entry = &g_array_index(sorter->entries, struct entry, sorter->given++);
    *record = (struct tw_sorted){entry->key, sorter->bytes->data + entry->order, entry->size};
    return true;
}
