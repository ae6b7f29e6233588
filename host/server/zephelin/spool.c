#include "server/zephelin/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/temporary.h"

static bool fail(const char *folder, const char *action, struct tw_error *err)
{
    return tw_fail(err, TW_ERR_IO, "%s: cannot %s a temporary file for the viewers: %s", folder, action,
                   g_strerror(errno));
}

bool tw_spool_open(struct tw_spool *spool, const char *folder, struct tw_error *err)
{
    int fd = tw_temporary_file(folder);
    if (fd < 0) {
        return fail(folder, "create", err);
    }
    *spool = (struct tw_spool){fd, g_strdup(folder), 0};
    return true;
}

void tw_spool_close(struct tw_spool *spool)
{
    if (spool->folder != NULL) {
        close(spool->fd);
        g_clear_pointer(&spool->folder, g_free);
    }
}

bool tw_spool_append(struct tw_spool *spool, const void *bytes, size_t size, struct tw_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(spool->fd, (const char *)bytes + done, size - done, (off_t)(spool->size + done));
        if (written < 0) {
            return fail(spool->folder, "write", err);
        }
        done += (size_t)written;
    }
    spool->size += size;
    return true;
}

bool tw_spool_read(const struct tw_spool *spool, uint64_t offset, void *bytes, size_t size,
                   struct tw_error *err)
{
    errno = EIO; /* which stands if the read is short */
    return pread(spool->fd, bytes, size, (off_t)offset) == (ssize_t)size || fail(spool->folder, "read", err);
}

bool tw_spool_read_lines(const struct tw_spool *spool, uint64_t offset, size_t size, GString *out,
                         struct tw_error *err)
{
    size_t ends_from = out->len + size - 1;
    for (; size > 0; offset += size, size = MIN(4096, spool->size - offset)) {
        size_t start = out->len;
        if (!tw_spool_read(spool, offset, g_string_set_size(out, start + size)->str + start, size, err)) {
            return false;
        }
        const char *end = strchr(out->str + MAX(start, ends_from), '\n');
        if (end != NULL) {
            g_string_truncate(out, (size_t)(end + 1 - out->str));
            break;
        }
    }
    return true;
}

bool tw_spool_cut(struct tw_spool *spool, uint64_t size, struct tw_error *err)
{
    spool->size = size;
    return ftruncate(spool->fd, (off_t)size) == 0 || fail(spool->folder, "shorten", err);
}
