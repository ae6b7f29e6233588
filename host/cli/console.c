#include "cli/console.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "cli/text.h"

#define MAX_BACKLOG (16 << 20)

#define ERASE_LINE "\r\033[K"
#define WRAP_OFF "\033[?7l" /* a status that wrapped could not be erased */
#define WRAP_ON "\033[?7h"

struct piece {
    enum tw_stream stream;
    size_t size;
    char bytes[];
};

/* libuv's locks, because ThreadSanitizer cannot see GLib's. */
static struct {
    uv_thread_t writer;
    uv_mutex_t lock;
    uv_cond_t queued, written;
    GQueue pieces;         /* a NULL ends the writer */
    atomic_size_t backlog; /* bytes */
    atomic_int stdout_error;
    char *status;
} console;

/* Returns an errno value, or 0. */
static int write_all(int fd, const char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t done = write(fd, bytes, size);
        if (done >= 0) {
            bytes += done;
            size -= (size_t)done;
        } else if (errno == EAGAIN) { /* QEMU, for one, makes the terminal that it shares non-blocking */
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

static void write_pieces(void *unused)
{
    (void)unused;
    uv_mutex_lock(&console.lock);
    for (;;) {
        while (g_queue_is_empty(&console.pieces)) {
            uv_cond_wait(&console.queued, &console.lock);
        }
        struct piece *piece = g_queue_pop_head(&console.pieces);
        uv_mutex_unlock(&console.lock);
        if (piece == NULL) {
            return;
        }
        if (piece->stream == TW_STDERR) {
            write_all(STDERR_FILENO, piece->bytes, piece->size);
        } else if (console.stdout_error == 0) {
            console.stdout_error = write_all(STDOUT_FILENO, piece->bytes, piece->size);
        }
        uv_mutex_lock(&console.lock);
        console.backlog -= piece->size;
        g_free(piece);
        uv_cond_signal(&console.written);
    }
}

static void wait_for_backlog(size_t at_most)
{
    uv_mutex_lock(&console.lock);
    while (console.backlog > at_most) {
        uv_cond_wait(&console.written, &console.lock);
    }
    uv_mutex_unlock(&console.lock);
}

static void push(struct piece *piece)
{
    uv_mutex_lock(&console.lock);
    console.backlog += piece != NULL ? piece->size : 0;
    g_queue_push_tail(&console.pieces, piece);
    uv_cond_signal(&console.queued);
    uv_mutex_unlock(&console.lock);
}

static void enqueue(enum tw_stream stream, GString *text)
{
    wait_for_backlog(MAX_BACKLOG);
    struct piece *piece = g_malloc(sizeof *piece + text->len);
    piece->stream = stream;
    piece->size = text->len;
    memcpy(piece->bytes, text->str, text->len);
    g_string_free(text, TRUE);
    push(piece);
}

static void draw_status(const char *line)
{
    GString *text = g_string_new(ERASE_LINE);
    if (line != NULL) {
        g_string_append(text, WRAP_OFF);
        tw_text_safe(text, line);
        g_string_append(text, WRAP_ON);
    }
    enqueue(TW_STDERR, text);
}

void tw_console_open(void)
{
    if (uv_mutex_init(&console.lock) != 0 || uv_cond_init(&console.queued) != 0 ||
        uv_cond_init(&console.written) != 0 || uv_thread_create(&console.writer, write_pieces, NULL) != 0) {
        g_error("cannot start a thread");
    }
}

void tw_console_close(void)
{
    push(NULL);
    uv_thread_join(&console.writer);
}

void tw_console_write(enum tw_stream stream, GString *text)
{
    if (console.status != NULL) {
        draw_status(NULL);
    }
    enqueue(stream, text);
    if (console.status != NULL) {
        draw_status(console.status);
    }
}

void tw_console_json(json_t *value)
{
    GString *line = g_string_new(NULL);
    tw_text_json(line, value);
    tw_console_write(TW_STDOUT, line);
}

void tw_say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    GString *line = g_string_new("tracewire: ");
    tw_text_safe(line, text);
    tw_console_write(TW_STDERR, g_string_append_c(line, '\n'));
}

void tw_console_status(const char *line)
{
    if (g_strcmp0(line, console.status) != 0) {
        g_free(console.status);
        console.status = g_strdup(line);
        draw_status(line);
    }
}

bool tw_console_is_terminal(enum tw_stream stream)
{
    return isatty(stream) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

bool tw_console_has_colour(enum tw_stream stream)
{
    const char *no_colour = g_getenv("NO_COLOR");
    return (no_colour == NULL || no_colour[0] == '\0') && tw_console_is_terminal(stream);
}

bool tw_console_is_idle(void)
{
    return console.backlog == 0;
}

bool tw_console_is_gone(void)
{
    return console.stdout_error != 0;
}

bool tw_console_check(struct tw_error *err)
{
    wait_for_backlog(0);
    int error = console.stdout_error;
    return error == 0 || error == EPIPE ||
           tw_fail(err, TW_ERR_IO, "cannot write to standard output: %s", g_strerror(error));
}
