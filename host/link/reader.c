#include "link/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* False once the reader has stopped. */
static bool read_piece(struct tw_reader *reader)
{
    bool is_folder = reader->link->is_folder;
    ssize_t size = is_folder ? 0 : read(reader->fd, reader->buffer, sizeof reader->buffer);
    if (size > 0 || is_folder) {
        tw__link_deliver(reader->link, reader->buffer, (size_t)size);
        return true;
    }
    int error = size == 0 ? 0 : errno;
    if (error == EAGAIN || error == EINTR) {
        return true;
    }
    tw__reader_stop(reader);
    reader->ended(reader->link, error);
    return false;
}

static void on_idle(uv_idle_t *idle)
{
    read_piece(idle->data);
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
    (void)events;
    /* libuv stops at an error condition, but bytes may still stand before it, and only read names it. */
    if (read_piece(poll->data) && status < 0) {
        uv_poll_start(poll, UV_READABLE, on_poll);
    }
}

void tw__reader_open(struct tw_reader *reader, int fd)
{
    reader->fd = fd;
    int flags = fcntl(fd, F_GETFL);
    uv_poll_t *poll = g_new(uv_poll_t, 1);
    if (uv_poll_init(reader->link->loop, poll, fd) == 0) {
        fcntl(fd, F_SETFL, flags);
        poll->data = reader;
        reader->poll = poll;
    } else {
        g_free(poll);
        reader->idle = g_new(uv_idle_t, 1);
        uv_idle_init(reader->link->loop, reader->idle);
        reader->idle->data = reader;
    }
}

void tw__reader_start(struct tw_reader *reader)
{
    if (reader->poll != NULL) {
        uv_poll_start(reader->poll, UV_READABLE, on_poll);
    } else {
        uv_idle_start(reader->idle, on_idle);
    }
}

void tw__reader_stop(struct tw_reader *reader)
{
    if (reader->poll != NULL) {
        uv_poll_stop(reader->poll);
    } else {
        uv_idle_stop(reader->idle);
    }
}

void tw__reader_close(struct tw_reader *reader)
{
    tw__link_release(g_steal_pointer(&reader->poll));
    tw__link_release(g_steal_pointer(&reader->idle));
    if (reader->fd >= 0) {
        close(reader->fd);
        reader->fd = -1;
    }
}
