#include "store/file.h"

#include <errno.h>
#include <glib.h>
#include <glib/gstdio.h>
#include <stdatomic.h>
#include <uv.h>

#include "base/temporary.h"

#define MAGIC_SIZE 8

struct header {
    uint8_t magic[MAGIC_SIZE];
    uint32_t version;
};

_Static_assert(sizeof(struct header) == TW_FILE_HEADER_SIZE, "the struct is the layout");
_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "headers are copied in the host's byte order");

static const struct header our_header = {{0x89, 'T', 'W', 'T', '\r', '\n', 0x1a, '\n'}, TW_FILE_VERSION};

struct tw_file {
    char *name;
    uv_file opened; /* holds the bytes before `base`; -1 for a new file */
    uv_file output; /* holds the rest; -1 until there are any */
    bool temporary; /* whether `output` is */
    uint64_t opened_size, base;
    _Atomic uint64_t end;
};

bool tw_file_recognise(const uint8_t *bytes, size_t size)
{
    return size >= MAGIC_SIZE && memcmp(bytes, our_header.magic, MAGIC_SIZE) == 0;
}

static struct tw_file *new_file(const char *name)
{
    struct tw_file *file = g_new0(struct tw_file, 1);
    file->name = g_strdup(name);
    file->opened = file->output = -1;
    return file;
}

static uv_file open_path(const char *path, int flags)
{
    uv_fs_t request;
    uv_file result = uv_fs_open(NULL, &request, path, flags, 0666, NULL);
    uv_fs_req_cleanup(&request);
    return result;
}

static bool open_temporary(struct tw_file *file, struct tw_error *err)
{
    file->output = tw_temporary_file(NULL);
    file->temporary = file->output >= 0;
    return file->temporary || tw_fail(err, TW_ERR_IO, "%s: cannot make a temporary file: %s; set TMPDIR",
                                      g_get_tmp_dir(), g_strerror(errno));
}

static bool create_path(struct tw_file *file, bool overwrite, struct tw_error *err)
{
    file->output =
        open_path(file->name, UV_FS_O_RDWR | UV_FS_O_CREAT | (overwrite ? UV_FS_O_TRUNC : UV_FS_O_EXCL));
    if (file->output == UV_EEXIST) {
        return tw_fail(err, TW_ERR_IO, "%s: the file exists; use -f to overwrite it", file->name);
    }
    return file->output >= 0 ||
           tw_fail(err, TW_ERR_IO, "%s: cannot create: %s", file->name, uv_strerror(file->output));
}

struct tw_file *tw_file_create(const char *path, bool overwrite, struct tw_error *err)
{
    struct tw_file *file = new_file(path != NULL ? path : "the temporary trace");
    if ((path != NULL && !create_path(file, overwrite, err)) ||
        !tw_file_append(file, &our_header, sizeof our_header, err)) {
        tw_file_close(file);
        return NULL;
    }
    return file;
}

static bool measure(struct tw_file *file, struct tw_error *err)
{
    uv_fs_t request;
    int result = file->opened < 0 ? file->opened : uv_fs_fstat(NULL, &request, file->opened, NULL);
    if (result < 0) {
        return tw_fail(err, TW_ERR_IO, "%s: cannot open: %s", file->name, uv_strerror(result));
    }
    if ((request.statbuf.st_mode & S_IFMT) != S_IFREG) {
        return tw_fail(err, TW_ERR_IO, "%s: not a regular file", file->name);
    }
    file->opened_size = request.statbuf.st_size;
    file->end = file->base = MAX(file->opened_size, TW_FILE_HEADER_SIZE);
    return true;
}

static bool check_header(const struct tw_file *file, struct tw_error *err)
{
    struct header header = our_header; /* stands in for what a very short prefix lacks */
    if (!tw_file_read(file, 0, &header, MIN(file->opened_size, sizeof header))) {
        return tw_fail(err, TW_ERR_IO, "%s: cannot read the first bytes", file->name);
    }
    if (!tw_file_recognise(header.magic, MAGIC_SIZE)) {
        return tw_fail(err, TW_ERR_CORRUPT, "%s: not a .twt file", file->name);
    }
    if (header.version > TW_FILE_VERSION) {
        return tw_fail(err, TW_ERR_UNSUPPORTED,
                       "%s: file format version %u, but this build reads up to %u; update Tracewire",
                       file->name, header.version, TW_FILE_VERSION);
    }
    return true;
}

struct tw_file *tw_file_open(const char *path, struct tw_error *err)
{
    struct tw_file *file = new_file(path);
    file->opened = open_path(path, UV_FS_O_RDONLY | UV_FS_O_NONBLOCK); /* a pipe must not hang us */
    if (!measure(file, err) || !check_header(file, err)) {
        tw_file_close(file);
        return NULL;
    }
    return file;
}

void tw_file_close(struct tw_file *file)
{
    uv_fs_t request;
    if (file->opened >= 0) {
        uv_fs_close(NULL, &request, file->opened, NULL);
    }
    if (file->output >= 0) {
        uv_fs_close(NULL, &request, file->output, NULL);
    }
    g_free(file->name);
    g_free(file);
}

const char *tw_file_name(const struct tw_file *file)
{
    return file->name;
}

uint64_t tw_file_end(const struct tw_file *file)
{
    return file->end;
}

uint64_t tw_file_size(const struct tw_file *file)
{
    return file->opened >= 0 ? file->opened_size : file->end;
}

static bool write_failed(const struct tw_file *file, int code, struct tw_error *err)
{
    if (file->temporary) {
        return tw_fail(err, TW_ERR_IO, "%s: cannot write a temporary file: %s; make room or set TMPDIR",
                       g_get_tmp_dir(), uv_strerror(code));
    }
    return tw_fail(err, TW_ERR_IO, "%s: cannot write: %s; what was saved until now can still be opened",
                   file->name, uv_strerror(code));
}

bool tw_file_append(struct tw_file *file, const void *bytes, size_t size, struct tw_error *err)
{
    if (file->output < 0 && !open_temporary(file, err)) {
        return false;
    }
    for (size_t done = 0; done < size;) {
        uv_fs_t request;
        uv_buf_t rest = uv_buf_init((char *)bytes + done, (unsigned)(size - done));
        int written = uv_fs_write(NULL, &request, file->output, &rest, 1, file->end - file->base, NULL);
        uv_fs_req_cleanup(&request);
        if (written <= 0) {
            return write_failed(file, written < 0 ? written : UV_ENOSPC, err);
        }
        done += (size_t)written;
        file->end += (uint64_t)written;
    }
    return true;
}

bool tw_file_sync(struct tw_file *file, struct tw_error *err)
{
    uv_fs_t request;
    int result =
        file->temporary || file->output < 0 ? 0 : uv_fs_fdatasync(NULL, &request, file->output, NULL);
    return result == 0 || result == UV_EINVAL /* a device with no disk */ || write_failed(file, result, err);
}

bool tw_file_read(const struct tw_file *file, uint64_t offset, void *bytes, size_t size)
{
    uint64_t end = file->end;
    if (offset > end || size > end - offset) {
        return false;
    }
    uv_file source = offset < file->base ? file->opened : file->output;
    offset -= offset < file->base ? 0 : file->base;
    for (size_t done = 0; done < size;) {
        uv_fs_t request;
        uv_buf_t rest = uv_buf_init((char *)bytes + done, (unsigned)(size - done));
        int got = uv_fs_read(NULL, &request, source, &rest, 1, offset + done, NULL);
        uv_fs_req_cleanup(&request);
        if (got <= 0) {
            return false;
        }
        done += (size_t)got;
    }
    return true;
}
