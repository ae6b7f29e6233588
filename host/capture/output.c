#include "capture/output.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEW_FILE_MODE 0666

bool tw__output_create(struct tw_output *output, const char *name, bool overwrite, struct tw_error *err)
{
    g_autofree char *path = NULL;
    g_autofree char *replaces = NULL;
    struct stat earlier;
    int fd;
    if (stat(name, &earlier) != 0) {
        path = g_strdup(name);
        fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE);
    } else if (!S_ISREG(earlier.st_mode)) {
        return tw_fail(err, TW_ERR_IO, "%s: is %s; name a file to write", name,
                       S_ISDIR(earlier.st_mode) ? "a folder" : "a device or a pipe");
    } else if (!overwrite) {
        return tw_fail(err, TW_ERR_IO, "%s: exists; add -f to overwrite it", name);
    } else {
        replaces = realpath(name, NULL);
        if (replaces == NULL) {
            return tw_fail(err, TW_ERR_IO, "%s: cannot overwrite: %s", name, g_strerror(errno));
        }
        path = g_strconcat(replaces, ".XXXXXX", NULL);
        fd = g_mkstemp_full(path, O_WRONLY | O_CLOEXEC, (int)(earlier.st_mode & NEW_FILE_MODE) | S_IWUSR);
    }
    if (fd < 0) {
        return tw_fail(err, TW_ERR_IO, "%s: cannot create: %s", name, g_strerror(errno));
    }
    close(fd);
    *output = (struct tw_output){name, g_steal_pointer(&path), g_steal_pointer(&replaces), false};
    return true;
}

bool tw__output_keep(struct tw_output *output, struct tw_error *err)
{
    output->kept = true;
    if (output->replaces == NULL) {
        return true;
    }
    if (rename(output->path, output->replaces) != 0) {
        return tw_fail(err, TW_ERR_IO, "%s: cannot overwrite: %s; the new data is in %s", output->name,
                       g_strerror(errno), output->path);
    }
    g_clear_pointer(&output->replaces, g_free);
    return true;
}

void tw__output_name_in(const struct tw_output *output, struct tw_error *err)
{
    if (output->path != NULL && g_str_has_prefix(err->text, output->path)) {
        g_autofree char *rest = g_strdup(err->text + strlen(output->path));
        g_snprintf(err->text, sizeof err->text, "%s%s", output->name, rest);
    }
}

void tw__output_close(struct tw_output *output)
{
    if (output->path != NULL && !output->kept) {
        unlink(output->path);
        output->name = NULL;
    }
    g_clear_pointer(&output->path, g_free);
    g_clear_pointer(&output->replaces, g_free);
}

bool tw__same_file(const char *one, const char *other)
{
    struct stat a;
    struct stat b;
    return one != NULL && other != NULL && stat(one, &a) == 0 && stat(other, &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
