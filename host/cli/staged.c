#include "cli/staged.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEW_FILE_MODE 0666

static const char *volatile unfinished;

static void on_signal(int number)
{
    const char *path = unfinished;
    if (path != NULL) {
        unlink(path);
    }
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_on_signals(const char *path)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    unfinished = path;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction former;
        if (sigaction(numbers[i], NULL, &former) == 0 && former.sa_handler != SIG_IGN) {
            sigaction(numbers[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
        }
    }
}

static bool may_write(const struct tw_staged *staged, mode_t *mode, struct tw_error *err)
{
    struct stat earlier;
    if (stat(staged->name, &earlier) != 0) {
        return true;
    }
    if (!S_ISREG(earlier.st_mode)) {
        return tw_fail(err, TW_ERR_IO, "%s: is %s; name a file to write", staged->name,
                       S_ISDIR(earlier.st_mode) ? "a folder" : "a device or a pipe");
    }
    *mode = (earlier.st_mode & NEW_FILE_MODE) | S_IWUSR;
    return staged->overwrite || tw_fail(err, TW_ERR_IO, "%s: exists; add -f to overwrite it", staged->name);
}

bool tw_staged_open(struct tw_staged *staged, const char *name, bool overwrite, struct tw_error *err)
{
    *staged = (struct tw_staged){.name = name, .overwrite = overwrite};
    mode_t mode = NEW_FILE_MODE;
    if (!may_write(staged, &mode, err)) {
        return false;
    }
    char *real = realpath(name, NULL);
    staged->target = g_strdup(real != NULL ? real : name);
    free(real);

    g_autofree char *path = g_strconcat(staged->target, ".part-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_WRONLY | O_CLOEXEC, (int)mode);
    if (fd < 0) {
        return tw_fail(err, TW_ERR_IO, "%s: cannot create: %s", name, g_strerror(errno));
    }
    close(fd);
    staged->path = g_steal_pointer(&path);
    remove_on_signals(staged->path);
    return true;
}

bool tw_staged_commit(struct tw_staged *staged, struct tw_error *err)
{
    mode_t mode;
    return may_write(staged, &mode, err) && /* another program may have taken the name since */
           (rename(staged->path, staged->target) == 0 ||
            tw_fail(err, TW_ERR_IO, "%s: cannot create: %s", staged->name, g_strerror(errno)));
}

void tw_staged_close(struct tw_staged *staged, struct tw_error *err)
{
    if (staged->path != NULL) {
        unlink(staged->path);
        g_autoptr(GString) text = g_string_new(err->text);
        g_string_replace(text, staged->path, staged->name, 0);
        g_strlcpy(err->text, text->str, sizeof err->text);
    }
    unfinished = NULL;
    g_clear_pointer(&staged->path, g_free);
    g_clear_pointer(&staged->target, g_free);
}
