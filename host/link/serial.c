/* serial:PATH[@BAUD] reads a serial port or a pty, raw and 8N1, and opens it again after it is unplugged. */
#include "link/reader.h"
#include "link/uart.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEFAULT_BAUD = 115200,
    MIN_BAUD = 50,
    MAX_BAUD = 100000000,
    RETRY_MS = 100,
    REPLACEMENT_CHECK_MS = 500,
};

struct serial_link {
    struct tw_link link;
    char *path;
    int open_error; /* of the last attempt */
    uv_timer_t *timer;
    struct tw_reader reader;
};

/* Returns an errno value, or 0. */
static int open_port(struct serial_link *self)
{
    int fd = open(self->path, O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) {
        return errno;
    }
    int error = tw__uart_set_up(fd, self->link.baud);
    if (error != 0) {
        close(fd);
        return error;
    }
    tw__reader_open(&self->reader, fd);
    return 0;
}

static bool means_absent(int error)
{
    return error == ENOENT || error == ENODEV || error == ENXIO || error == EIO;
}

static const char *describe(int error)
{
    switch (error) {
    case EACCES:
        return "permission denied; join the group that owns the port, usually dialout";
    case EBUSY:
        return "the port is in use by another program";
    case EISDIR:
    case ENOTTY:
        return "not a serial port";
    case ERANGE:
        return "the port cannot run at this baud rate";
    default:
        return g_strerror(error);
    }
}

static void start(struct tw_link *link);

static void retry(uv_timer_t *timer)
{
    struct serial_link *self = timer->data;
    self->open_error = open_port(self);
    start(&self->link);
}

static void drop(struct serial_link *self, const char *reason)
{
    tw__reader_close(&self->reader);
    tw__link_set_state(&self->link, TW_LINK_WAITING, "%s; reconnecting", reason);
    uv_timer_start(self->timer, retry, RETRY_MS, 0);
}

static void on_end(struct tw_link *link, int error)
{
    drop((struct serial_link *)link, error == 0 || error == EIO ? "the port is gone" : g_strerror(error));
}

/* An emulator that restarts points its symlink at a new pty, and the old one need not hang up. */
static void check_for_replacement(uv_timer_t *timer)
{
    struct serial_link *self = timer->data;
    struct stat named;
    struct stat opened;
    int unread = 0;
    if (stat(self->path, &named) == 0 && fstat(self->reader.fd, &opened) == 0 &&
        named.st_rdev != opened.st_rdev && ioctl(self->reader.fd, FIONREAD, &unread) == 0 && unread == 0) {
        drop(self, "the path now names another port");
    }
}

static void start(struct tw_link *link)
{
    struct serial_link *self = (struct serial_link *)link;
    if (self->open_error == 0) {
        tw__reader_start(&self->reader);
        uv_timer_start(self->timer, check_for_replacement, REPLACEMENT_CHECK_MS, REPLACEMENT_CHECK_MS);
        tw__link_set_state(link, TW_LINK_CONNECTED, "connected at %u baud", self->link.baud);
        return;
    }
    /* No error is final here: a port that was just plugged in gets its permissions a moment later. */
    if (link->state == TW_LINK_OPENING || !means_absent(self->open_error)) {
        tw__link_set_state(link, TW_LINK_WAITING, "%s; waiting for the port", describe(self->open_error));
    }
    uv_timer_start(self->timer, retry, RETRY_MS, 0);
}

static bool open_serial(struct tw_link *link, const char *address, struct tw_error *err)
{
    struct serial_link *self = (struct serial_link *)link;
    link->live = link->endless = true;
    self->reader.link = link;
    self->reader.ended = on_end;
    self->reader.fd = -1;
    self->timer = tw__link_timer(link);
    link->path = self->path = g_strdup(address);

    guint64 baud = DEFAULT_BAUD;
    char *at = strrchr(self->path, '@');
    if (at != NULL && strchr(at, '/') == NULL) {
        *at = '\0';
        if (!g_ascii_string_to_unsigned(at + 1, 10, MIN_BAUD, MAX_BAUD, &baud, NULL)) {
            return tw_fail(err, TW_ERR_USAGE, "%s: the baud rate must be a number from %d to %d", link->name,
                           MIN_BAUD, MAX_BAUD);
        }
    }
    if (self->path[0] == '\0') {
        return tw_fail(err, TW_ERR_USAGE, "%s: the path is missing, as in serial:/dev/ttyACM0", link->name);
    }
    self->link.baud = (unsigned)baud;
    self->open_error = open_port(self);
    if (self->open_error != 0 && !means_absent(self->open_error)) {
        return tw_fail(err, TW_ERR_IO, "%s: %s", link->name, describe(self->open_error));
    }
    return true;
}

static void close_serial(struct tw_link *link)
{
    struct serial_link *self = (struct serial_link *)link;
    tw__reader_close(&self->reader);
    tw__link_release(self->timer);
    g_free(self->path);
}

static int descriptor(const struct tw_link *link)
{
    return ((const struct serial_link *)link)->reader.fd;
}

const struct tw_link_type tw__link_serial = {
    .scheme = "serial",
    .syntax = "serial:PATH[@BAUD]",
    .size = sizeof(struct serial_link),
    .open = open_serial,
    .start = start,
    .close = close_serial,
    .descriptor = descriptor,
};
