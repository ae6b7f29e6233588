#include "cli/console.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#include "cli/meter.h"
#include "cli/text.h"

#define MAX_BACKLOG (16 << 20)

#define SILENCE_US 1000000
#define REDRAW_US 250000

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

    struct tw_meter meter;
    bool shows_work, is_meter_drawn;
    bool is_line_begun;   /* by output, which the meter must not erase */
    int64_t meter_due_us; /* monotonic */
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

/* The writer draws the meter, as the thread that works has no time to. The lock is held. */
static void tend_meter(void)
{
    int64_t now_us = g_get_monotonic_time();
    g_autofree char *text = NULL;
    if (!console.shows_work && console.is_meter_drawn) {
        text = g_strdup(TW_ERASE_LINE);
    } else if (console.shows_work && now_us >= console.meter_due_us) {
        g_autofree char *line = tw_meter_read(&console.meter);
        text = console.is_line_begun ? NULL : g_strconcat(TW_ERASE_LINE WRAP_OFF, line, WRAP_ON, NULL);
        console.meter_due_us = now_us + REDRAW_US;
    }
    if (text != NULL) {
        console.is_meter_drawn = console.shows_work;
        uv_mutex_unlock(&console.lock);
        write_all(STDERR_FILENO, text, strlen(text));
        uv_mutex_lock(&console.lock);
    }
}

/* Whether the meter must be erased first. What goes into a pipe may reach the same screen, as by a pager. */
static bool make_way_for(const struct piece *piece)
{
    struct stat status;
    if (piece->size == 0 ||
        (piece->stream == TW_STDOUT && fstat(STDOUT_FILENO, &status) == 0 &&
         (S_ISREG(status.st_mode) || (S_ISCHR(status.st_mode) && !isatty(STDOUT_FILENO))))) {
        return false;
    }
    console.shows_work &= piece->stream == TW_STDERR || isatty(STDOUT_FILENO);
    console.is_line_begun = piece->stream == TW_STDOUT && piece->bytes[piece->size - 1] != '\n';
    console.meter_due_us = g_get_monotonic_time() + SILENCE_US;
    bool was_drawn = console.is_meter_drawn;
    console.is_meter_drawn = false;
    return was_drawn;
}

static void write_pieces(void *unused)
{
    (void)unused;
    uv_mutex_lock(&console.lock);
    for (;;) {
        for (tend_meter(); g_queue_is_empty(&console.pieces); tend_meter()) {
            if (console.shows_work || console.is_meter_drawn) {
                uv_cond_timedwait(&console.queued, &console.lock, UINT64_C(1000) * REDRAW_US);
            } else {
                uv_cond_wait(&console.queued, &console.lock);
            }
        }
        struct piece *piece = g_queue_pop_head(&console.pieces);
        bool erases = piece == NULL ? console.is_meter_drawn : make_way_for(piece);
        uv_mutex_unlock(&console.lock);
        if (erases) {
            write_all(STDERR_FILENO, TW_ERASE_LINE, strlen(TW_ERASE_LINE));
        }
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
    GString *text = g_string_new(TW_ERASE_LINE);
    if (line != NULL) {
        g_string_append(text, WRAP_OFF);
        tw_text_safe(text, line);
        g_string_append(text, WRAP_ON);
    }
    enqueue(TW_STDERR, text);
}

/* The writer takes no signal that ends the program: while it handled one, the work would go on. */
void tw_console_open(void)
{
    sigset_t endings, former;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &endings, &former);
    if (uv_mutex_init(&console.lock) != 0 || uv_cond_init(&console.queued) != 0 ||
        uv_cond_init(&console.written) != 0 || uv_thread_create(&console.writer, write_pieces, NULL) != 0) {
        g_error("cannot start a thread");
    }
    pthread_sigmask(SIG_SETMASK, &former, NULL);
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

void tw_console_show_work(bool is_shown)
{
    uv_mutex_lock(&console.lock);
    if (is_shown && !console.shows_work) {
        tw_meter_start(&console.meter);
        console.meter_due_us = console.meter.started_us + SILENCE_US;
    }
    console.shows_work = is_shown && tw_console_is_terminal(TW_STDERR);
    uv_cond_signal(&console.queued);
    uv_mutex_unlock(&console.lock);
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
