/* A path or standard input: a file on disk, a pipe or a terminal. It is read once, to its end. */
#include "link/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

struct file_link {
    struct tw_link link;
    bool made_raw;
    struct termios former_mode;
    struct tw_reader reader;
};

static void on_end(struct tw_link *link, int error)
{
    struct file_link *self = (struct file_link *)link;
    if (error == 0 || (error == EIO && self->made_raw)) { /* EIO is how a terminal hangs up */
        tw__link_set_state(link, TW_LINK_ENDED, "read to its end");
    } else {
        tw__link_set_state(link, TW_LINK_FAILED, "cannot read: %s", g_strerror(error));
    }
}

/* `fd` is the result of the call that opened it. */
static bool adopt(struct file_link *self, int fd, struct tw_error *err)
{
    struct stat info;
    self->reader.link = &self->link;
    self->reader.ended = on_end;
    self->reader.fd = fd;
    if (fd < 0 || fstat(fd, &info) != 0) {
        return tw_fail(err, TW_ERR_IO, "%s: cannot open: %s", self->link.name, g_strerror(errno));
    }
    self->link.is_folder = S_ISDIR(info.st_mode);
    if (self->link.is_folder && self->link.path != self->link.name) {
        return tw_fail(err, TW_ERR_USAGE, "-: is a folder; give its name instead");
    }
    tw__reader_open(&self->reader, fd);
    self->link.live = self->reader.poll != NULL;
    return true;
}

static bool open_path(struct tw_link *link, const char *path, struct tw_error *err)
{
    struct file_link *self = (struct file_link *)link;
    link->path = link->name;
    /* Without O_NONBLOCK, opening a FIFO would wait for its writer. */
    if (!adopt(self, open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), err)) {
        return false;
    }
    if (isatty(self->reader.fd)) {
        return tw_fail(err, TW_ERR_USAGE, "%s: is a serial port; write serial:%s@BAUD", path, path);
    }
    return true;
}

static bool open_stdin(struct tw_link *link, const char *address, struct tw_error *err)
{
    (void)address;
    struct file_link *self = (struct file_link *)link;
    const char *name = tw_setting_value(link->options.settings, "stdin-name");
    tw__link_rename(link, name != NULL ? name : "standard input");
    link->path = "/dev/stdin";
    if (!adopt(self, fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), err)) {
        return false;
    }
    /* Line editing would alter the bytes. The user's own terminal keeps it, and with it Ctrl-C. */
    int fd = self->reader.fd;
    if (tcgetattr(fd, &self->former_mode) == 0 && tcgetsid(fd) != getsid(0)) {
        struct termios raw = self->former_mode;
        cfmakeraw(&raw);
        if (tcsetattr(fd, TCSANOW, &raw) != 0) {
            return tw_fail(err, TW_ERR_IO, "%s: cannot set the terminal to raw mode: %s", link->name,
                           g_strerror(errno));
        }
        self->made_raw = true;
    }
    return true;
}

static bool peek(struct tw_link *link, uint8_t *bytes, size_t *size, struct tw_error *err)
{
    int fd = ((struct file_link *)link)->reader.fd;
    ssize_t got = pread(fd, bytes, *size, lseek(fd, 0, SEEK_CUR));
    if (got < 0) {
        return tw_fail(err, TW_ERR_IO, "%s: cannot read: %s", link->name, g_strerror(errno));
    }
    *size = (size_t)got;
    return true;
}

static void start(struct tw_link *link)
{
    tw__reader_start(&((struct file_link *)link)->reader);
    tw__link_set_state(link, TW_LINK_CONNECTED, "reading");
}

void tw_link_end(struct tw_link *link)
{
    tw__reader_stop(&((struct file_link *)link)->reader);
    on_end(link, 0);
}

static void hold(struct tw_link *link, bool is_held)
{
    (is_held ? tw__reader_stop : tw__reader_start)(&((struct file_link *)link)->reader);
}

static void close_file(struct tw_link *link)
{
    struct file_link *self = (struct file_link *)link;
    if (self->made_raw) {
        tcsetattr(self->reader.fd, TCSANOW, &self->former_mode);
    }
    tw__reader_close(&self->reader);
}

const struct tw_link_type tw__link_file = {
    .size = sizeof(struct file_link),
    .open = open_path,
    .peek = peek,
    .start = start,
    .close = close_file,
    .hold = hold,
};

const struct tw_link_type tw__link_stdin = {
    .size = sizeof(struct file_link),
    .open = open_stdin,
    .peek = peek,
    .start = start,
    .close = close_file,
    .hold = hold,
};
