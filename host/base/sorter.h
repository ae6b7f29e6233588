/* Sorts any number of records in bounded memory: sorted runs go to a temporary file, and are merged. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* Compared in this order. Records with equal keys keep the order in which they were added. */
struct tw_sort_key {
    uint64_t group;
    int64_t time, rank;
};

struct tw_sorted {
    struct tw_sort_key key;
    const uint8_t *bytes;
    uint32_t size;
};

/* Trouble with the file is put in `err`, as being about `subject`. Both must outlive the sorter. */
struct tw_sorter *tw_sorter_new(const char *subject, size_t memory, struct tw_error *err);
void tw_sorter_free(struct tw_sorter *sorter);

/* Returns where the caller is to write the record's `size` bytes. */
uint8_t *tw_sorter_add(struct tw_sorter *sorter, struct tw_sort_key key, uint32_t size);

/* The next record, valid until the next call. False at the end, and once `err` has a failure. Nothing can be
 * added after the first call. */
bool tw_sorter_next(struct tw_sorter *sorter, struct tw_sorted *record);
