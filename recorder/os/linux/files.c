#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal.h"

#define HIGH_DESCRIPTOR 900 /* the usual limit is 1,024 */
#define PATH_SIZE (sizeof tw__options.file + 32)

int tw__file_lift(int fd)
{
    int lifted = fd >= 0 ? fcntl(fd, F_DUPFD_CLOEXEC, HIGH_DESCRIPTOR) : -1;
    if (lifted < 0) {
        return fd;
    }
    close(fd);
    return lifted;
}

bool tw__file_read(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return false;
    }
    ssize_t length = read(fd, text, size - 1);
    close(fd);
    length -= length > 0 && text[length - 1] == '\n';
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* The lock tells a file that a process is writing from one that is left over. Returns -1 with EWOULDBLOCK for
 * the first. The second becomes PATH.old: a service that is restarted must not erase why it died. */
static int claim(const char *path)
{
    char old[PATH_SIZE + 8];
    snprintf(old, sizeof old, "%s.old", path);
    for (;;) {
        int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0640);
        struct stat about;
        if (fd < 0) {
            return -1;
        }
        bool is_mine = flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &about) == 0;
        if (is_mine && (about.st_size == 0 || !S_ISREG(about.st_mode))) {
            return fd;
        }
        bool is_moved = is_mine && rename(path, old) == 0;
        int error = errno;
        close(fd);
        if (!is_moved) {
            errno = error;
            return -1;
        }
    }
}

int tw__file_create(const char *pattern)
{
    char path[PATH_SIZE];
    const char *pid = strstr(pattern, "%p");
    if (pid != NULL) {
        snprintf(path, sizeof path, "%.*s%d%s", (int)(pid - pattern), pattern, getpid(), pid + 2);
    } else {
        snprintf(path, sizeof path, "%s", pattern);
    }
    int fd = claim(path);
    if (fd < 0 && errno == EWOULDBLOCK) {
        snprintf(path + strlen(path), sizeof path - strlen(path), ".%d", getpid());
        fd = claim(path);
    }
    if (fd < 0) {
        tw__complain("%s: cannot create: %s", path, strerror(errno));
    }
    return tw__file_lift(fd);
}
