#include "decode/tef/sorter.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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
    struct tw_tef_job *job;
    size_t memory;
    GArray *entries;
    GByteArray *bytes; /* of the entries; during a merge, of the record last given */
    bool is_giving;
    guint given;

    FILE *file;
    uint64_t file_size;
    GArray *runs; /* during a merge, a heap of those that have a `next` */
    size_t read_size;
};

static void clear_run(void *run)
{
    g_free(((struct run *)run)->buffer);
}

struct tw_sorter *tw_sorter_new(struct tw_tef_job *job, size_t memory)
{
    struct tw_sorter *self = g_new(struct tw_sorter, 1);
    *self = (struct tw_sorter){
        .job = job,
        .memory = memory,
        .entries = g_array_new(false, false, sizeof(struct entry)),
        .bytes = g_byte_array_new(),
        .runs = g_array_new(false, false, sizeof(struct run)),
    };
    g_array_set_clear_func(self->runs, clear_run);
    return self;
}

void tw_sorter_free(struct tw_sorter *self)
{
    g_array_unref(self->entries);
    g_byte_array_unref(self->bytes);
    g_array_unref(self->runs);
    g_clear_pointer(&self->file, fclose);
    g_free(self);
}

static bool fail_file(struct tw_sorter *self)
{
    return tw_fail(&self->job->error, TW_ERR_IO,
                   "%s: cannot sort the events in %s: %s; TMPDIR names the folder", self->job->source,
                   g_get_tmp_dir(), g_strerror(errno));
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

static bool open_file(struct tw_sorter *self)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "tracewire-sort-XXXXXX", NULL);
    int fd = g_mkstemp(path);
    if (fd >= 0) {
        unlink(path);
        self->file = fdopen(fd, "wb");
    }
    return self->file != NULL || fail_file(self);
}

static void write_run(struct tw_sorter *self)
{
    g_array_sort(self->entries, compare);
    struct run run = {.offset = self->file_size};
    for (guint i = 0; i < self->entries->len; i++) {
        const struct entry *entry = &g_array_index(self->entries, struct entry, i);
        fwrite_unlocked(entry, sizeof *entry, 1, self->file);
        fwrite_unlocked(self->bytes->data + entry->order, 1, entry->size, self->file);
        self->file_size += sizeof *entry + entry->size;
    }
    run.end = self->file_size;
    g_array_append_val(self->runs, run);
    if (fflush(self->file) != 0 || ferror(self->file)) {
        fail_file(self);
    }
}

static void spill(struct tw_sorter *self)
{
    if (self->entries->len > 0 && (self->file != NULL || open_file(self))) {
        write_run(self);
    }
    g_array_set_size(self->entries, 0);
    g_byte_array_set_size(self->bytes, 0);
}

uint8_t *tw_sorter_add(struct tw_sorter *self, struct tw_sort_key key, uint32_t size)
{
    if (self->bytes->len + size + self->entries->len * sizeof(struct entry) > self->memory) {
        spill(self);
    }
    struct entry entry = {key, self->bytes->len, size};
    g_array_append_val(self->entries, entry);
    return g_byte_array_set_size(self->bytes, entry.order + size)->data + entry.order;
}

/* ---- Merging them ---- */

static bool read_run(struct tw_sorter *self, struct run *run, void *destination, size_t size)
{
    for (uint8_t *out = destination; size > 0;) {
        if (run->at == run->filled) {
            ssize_t got = pread(fileno(self->file), run->buffer, MIN(self->read_size, run->end - run->offset),
                                (off_t)run->offset);
            if (got <= 0) {
                return fail_file(self);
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

static void read_entry(struct tw_sorter *self, struct run *run, uint32_t number)
{
    read_run(self, run, &run->next, sizeof run->next);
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

static void start_merge(struct tw_sorter *self)
{
    spill(self);
    g_free(g_array_steal(self->entries, NULL));
    g_free(g_byte_array_steal(self->bytes, NULL));
    self->read_size = CLAMP(self->memory / MAX(self->runs->len, 1), MIN_READ_SIZE, MAX_READ_SIZE);
    for (guint i = 0; i < self->runs->len; i++) {
        struct run *run = &g_array_index(self->runs, struct run, i);
        run->buffer = g_malloc(self->read_size);
        read_entry(self, run, i);
    }
    g_array_sort(self->runs, compare); /* a sorted array is a heap */
}

static bool merge_next(struct tw_sorter *self, struct tw_sorted *record)
{
    if (self->runs->len == 0) {
        return false;
    }
    struct run *least = &g_array_index(self->runs, struct run, 0);
    uint8_t *bytes = g_byte_array_set_size(self->bytes, least->next.size)->data;
    *record = (struct tw_sorted){least->next.key, bytes, least->next.size};
    read_run(self, least, bytes, record->size);
    if (least->at < least->filled || least->offset < least->end) {
        read_entry(self, least, least->next.order);
    } else {
        g_array_remove_index_fast(self->runs, 0);
    }
    sift_down(self->runs);
    return !tw_tef_failed(self->job);
}

bool tw_sorter_next(struct tw_sorter *self, struct tw_sorted *record)
{
    if (!self->is_giving && self->file != NULL) {
        start_merge(self);
    } else if (!self->is_giving) {
        g_array_sort(self->entries, compare);
    }
    self->is_giving = true;
    if (tw_tef_failed(self->job)) {
        return false;
    }
    if (self->given == self->entries->len) {
        return merge_next(self, record);
    }
    const struct entry *entry = &g_array_index(self->entries, struct entry, self->given++);
    *record = (struct tw_sorted){entry->key, self->bytes->data + entry->order, entry->size};
    return true;
}
