#include "base/staged.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEW_FILE_MODE 0666
#define NEW_FOLDER_MODE 0777

static void remove_files(const char *path, const char *const *files)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        for (; *files != NULL; files++) {
            unlinkat(folder, *files, 0);
        }
        close(folder);
    }
}

void tw_staged_discard(const struct tw_staged *staged)
{
    if (staged->files != NULL) {
        remove_files(staged->path, staged->files);
        rmdir(staged->path);
    } else {
        unlink(staged->path);
    }
}

static bool may_replace_folder(const struct tw_staged *staged, struct tw_error *err)
{
    g_autoptr(GDir) folder = g_dir_open(staged->name, 0, NULL);
    if (folder == NULL) {
        return tw_fail(err, TW_ERR_IO,
                       "%s: exists, and is no folder that can be read; name a folder to write", staged->name);
    }
    bool is_empty = true;
    for (const char *name; (name = g_dir_read_name(folder)) != NULL; is_empty = false) {
        if (!g_strv_contains(staged->files, name)) {
            return tw_fail(err, TW_ERR_IO, "%s: holds %s, which is no part of an export; name a new folder",
                           staged->name, name);
        }
    }
    return is_empty || staged->overwrite ||
           tw_fail(err, TW_ERR_IO, "%s: exists; add -f to overwrite it", staged->name);
}

static bool may_write(const struct tw_staged *staged, mode_t *mode, struct tw_error *err)
{
    struct stat earlier;
    if (stat(staged->name, &earlier) != 0) {
        return true;
    }
    if (staged->files != NULL) {
        return may_replace_folder(staged, err);
    }
    if (!S_ISREG(earlier.st_mode)) {
        return tw_fail(err, TW_ERR_IO, "%s: is %s; name a file to write", staged->name,
                       S_ISDIR(earlier.st_mode) ? "a folder" : "a device or a pipe");
    }
    *mode = (earlier.st_mode & NEW_FILE_MODE) | S_IWUSR;
    return staged->overwrite || tw_fail(err, TW_ERR_IO, "%s: exists; add -f to overwrite it", staged->name);
}

bool tw_staged_open(struct tw_staged *staged, const char *name, const char *const *files, bool overwrite,
                    struct tw_error *err)
{
    *staged = (struct tw_staged){.name = name, .overwrite = overwrite, .files = files};
    mode_t mode = NEW_FILE_MODE;
    if (!may_write(staged, &mode, err)) {
        return false;
    }
    char *real = realpath(name, NULL);
    staged->target = real != NULL    ? g_strdup(real)
                     : files != NULL ? g_canonicalize_filename(name, NULL)
                                     : g_strdup(name);
    free(real);

    g_autofree char *path = g_strconcat(staged->target, ".part-XXXXXX", NULL);
    int fd = files == NULL ? g_mkstemp_full(path, O_WRONLY | O_CLOEXEC, (int)mode) : -1;
    if (fd >= 0) {
        close(fd);
    } else if (files == NULL || g_mkdtemp_full(path, NEW_FOLDER_MODE) == NULL) {
        tw_fail(err, TW_ERR_IO, "%s: cannot create: %s", name, g_strerror(errno));
        tw_staged_close(staged);
        return false;
    }
    staged->path = g_steal_pointer(&path);
    return true;
}

bool tw_staged_commit(struct tw_staged *staged, struct tw_error *err)
{
    mode_t mode;
    if (!may_write(staged, &mode, err)) { /* another program may have taken the name since */
        return false;
    }
    if (staged->files != NULL) {
        remove_files(staged->target, staged->files);
    }
    return rename(staged->path, staged->target) == 0 ||
           tw_fail(err, TW_ERR_IO, "%s: cannot create: %s", staged->name, g_strerror(errno));
}

void tw_staged_name_in(const struct tw_staged *staged, struct tw_error *err)
{
    if (staged->path != NULL) {
        g_autoptr(GString) text = g_string_new(err->text);
        g_string_replace(text, staged->path, staged->name, 0);
        g_strlcpy(err->text, text->str, sizeof err->text);
    }
}

void tw_staged_close(struct tw_staged *staged)
{
    g_clear_pointer(&staged->path, g_free);
    g_clear_pointer(&staged->target, g_free);
}
