#include "capture/output.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEW_FILE_MODE 0666

/* A new file has its name at once, so that a capture that is killed leaves what it had. */
bool tw__output_create(struct tw_output *output, const char *name, bool overwrite, struct tw_error *err)
{
    struct tw_staged staged = {0};
    int fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
    if (fd >= 0) {
        close(fd);
    } else if (!tw_staged_open(&staged, name, NULL, overwrite, err)) {
        return false;
    }
    *output = (struct tw_output){name, g_strdup(fd >= 0 ? name : staged.path), staged, false};
    return true;
}

bool tw__output_keep(struct tw_output *output, struct tw_error *err)
{
    bool was_kept = output->kept;
    output->kept = true;
    struct tw_error cause = {0};
    if (was_kept || output->staged.path == NULL || tw_staged_commit(&output->staged, &cause)) {
        return true;
    }
    tw_staged_close(&output->staged); /* so that the message keeps the path */
    return tw_fail(err, cause.status, "%s; the new data is in %s", cause.text, output->path);
}

void tw__output_name_in(const struct tw_output *output, struct tw_error *err)
{
    tw_staged_name_in(&output->staged, err);
}

void tw__output_close(struct tw_output *output)
{
    if (output->path != NULL && !output->kept) {
        unlink(output->path);
        output->name = NULL;
    }
    g_clear_pointer(&output->path, g_free);
    tw_staged_close(&output->staged);
}

bool tw__same_file(const char *one, const char *other)
{
    struct stat a;
    struct stat b;
    return one != NULL && other != NULL && stat(one, &a) == 0 && stat(other, &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
