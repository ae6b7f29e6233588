/* The bytes of a .twt file: its header, and then whatever is appended.
 *
 * One thread appends; any thread may read. A file that was opened is never changed: what is appended to
 * it goes to a temporary file, and reads back as if it followed the last byte. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#define TW_FILE_VERSION 1
#define TW_FILE_HEADER_SIZE 12

struct tw_file;

bool tw_file_recognise(const uint8_t *bytes, size_t size);

/* With a NULL path, a temporary file that vanishes with the process. */
struct tw_file *tw_file_create(const char *path, bool overwrite, struct tw_error *err);
struct tw_file *tw_file_open(const char *path, struct tw_error *err);
void tw_file_close(struct tw_file *file);

const char *tw_file_name(const struct tw_file *file);

/* Where the next byte will be appended. */
uint64_t tw_file_end(const struct tw_file *file);

/* The size on disk of the named file. */
uint64_t tw_file_size(const struct tw_file *file);

TW_MUST_CHECK bool tw_file_append(struct tw_file *file, const void *bytes, size_t size, struct tw_error *err);

/* Wait for the disk. Some file systems report a failed write only here. */
bool tw_file_sync(struct tw_file *file, struct tw_error *err);

/* False unless all of the bytes could be read. */
TW_MUST_CHECK bool tw_file_read(const struct tw_file *file, uint64_t offset, void *bytes, size_t size);
