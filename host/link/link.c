#include "link/type.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const struct tw_link_type *const schemes[] = {
    &tw__link_serial,  &tw__link_tcp, &tw__link_listen, &tw__link_gdb,
    &tw__link_openocd, &tw__link_itm, &tw__link_tracy,  &tw__link_simulated,
};

const struct tw_setting tw_link_settings[] = {
    {"stdin-name", "NAME", "-: what to call it in the trace and in messages"},
    {"probe-address", "ADDRESS", "gdb:, openocd: where the RTT control block or the black box is"},
    {"probe-search", "START+SIZE", "or where to look for it, if the ELF does not tell"},
    {"rtt-channel", "UP[,DOWN]", "the RTT channels, by number; by default their names tell"},
    {"rtt-mode", "MODE", "block or skip: what the target does at a full RTT buffer"},
    {"poll-ms", "MS", "the pause between two looks at RTT; 10 by default"},
    {"itm-port", "PORT", "itm: the stimulus port; 1 by default"},
    {NULL},
};

static bool fail_unknown_scheme(const char *source, struct tw_error *err)
{
    g_autoptr(GString) known = g_string_new("a file, -");
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
        g_string_append_printf(known, "%s%s", i + 1 < G_N_ELEMENTS(schemes) ? ", " : " or ",
                               schemes[i]->syntax);
    }
    return tw_fail(err, TW_ERR_USAGE, "%s: no such file or kind of source; a source is %s", source,
                   known->str);
}

static const struct tw_link_type *find_type(const char *source, const char **address, struct tw_error *err)
{
    *address = source;
    if (strcmp(source, "-") == 0) {
        return &tw__link_stdin;
    }
    size_t length = strcspn(source, ":/");
    if (source[length] != ':') {
        return &tw__link_file;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(schemes); i++) {
        if (strlen(schemes[i]->scheme) == length &&
            g_ascii_strncasecmp(source, schemes[i]->scheme, length) == 0) {
            *address = source + length + 1;
            return schemes[i];
        }
    }
    if (!g_file_test(source, G_FILE_TEST_EXISTS)) {
        fail_unknown_scheme(source, err);
        return NULL;
    }
    return &tw__link_file;
}

static struct tw_link *open_as(const struct tw_link_type *type, uv_loop_t *loop, const char *source,
                               const char *address, const struct tw_link_options *options,
                               struct tw_error *err)
{
    struct tw_link *link = g_malloc0(type->size);
    link->name = g_strdup(source);
    link->type = type;
    link->loop = loop;
    link->options = *options;
    if (!type->open(link, address, err)) {
        tw_link_close(link);
        return NULL;
    }
    return link;
}

void tw__link_rename(struct tw_link *link, const char *name)
{
    g_free(link->name);
    link->name = g_strdup(name);
}

struct tw_link *tw_link_open(uv_loop_t *loop, const char *source, const struct tw_link_options *options,
                             struct tw_error *err)
{
    const char *address;
    const struct tw_link_type *type = find_type(source, &address, err);
    return type != NULL ? open_as(type, loop, source, address, options, err) : NULL;
}

struct tw_link *tw_link_open_server(uv_loop_t *loop, const char *address, struct tw_error *err)
{
    return open_as(&tw__link_server, loop, address, address, &(struct tw_link_options){0}, err);
}

bool tw_link_peek(struct tw_link *link, uint8_t *bytes, size_t *size, struct tw_error *err)
{
    return link->type->peek(link, bytes, size, err);
}

void tw_link_start(struct tw_link *link, const struct tw_link_handler *handler)
{
    link->handler = *handler;
    link->type->start(link);
}

void tw_link_stop(struct tw_link *link)
{
    tw_link_hold(link, true);
    link->is_stopped = true;
    if (link->type->stop != NULL) {
        link->type->stop(link);
    }
}

void tw_link_hold(struct tw_link *link, bool is_held)
{
    if (!link->live && !link->is_stopped && link->state == TW_LINK_CONNECTED && link->type->hold != NULL) {
        link->type->hold(link, is_held);
    }
}

/* A failure needs no handling here: reading meets it too. */
size_t tw_link_send(struct tw_link *link, const void *bytes, size_t size)
{
    if (link->type->send != NULL) {
        return link->state == TW_LINK_CONNECTED ? link->type->send(link, bytes, size) : 0;
    }
    ssize_t sent = link->state == TW_LINK_CONNECTED ? write(link->type->descriptor(link), bytes, size) : 0;
    return (size_t)MAX(sent, 0);
}

size_t tw_link_unsent(const struct tw_link *link)
{
    if (link->type->unsent != NULL) {
        return link->state == TW_LINK_CONNECTED ? link->type->unsent(link) : 0;
    }
    int size = 0;
    return link->state == TW_LINK_CONNECTED && ioctl(link->type->descriptor(link), TIOCOUTQ, &size) == 0
               ? (size_t)size
               : 0;
}

void tw_link_hang_up(struct tw_link *link, const char *reason)
{
    if (link->type->hang_up != NULL) {
        link->type->hang_up(link, reason);
    }
}

void tw_link_suspend(struct tw_link *link, const char *reason)
{
    if (link->type->suspend == NULL || link->is_suspended == (reason != NULL)) {
        return;
    }
    link->is_suspended = reason != NULL;
    if (link->is_suspended) {
        link->type->suspend(link, reason);
    } else {
        link->type->start(link);
    }
}

static void greet(struct tw_link *link)
{
    size_t size = strlen(link->greeting);
    if (tw_link_send(link, link->greeting, size) < size) {
        g_strlcat(link->detail, ", but nothing can be sent to the target", sizeof link->detail);
    }
}

void tw_link_close(struct tw_link *link)
{
    link->type->close(link);
    g_free(link->name);
    g_free(link);
}

const char *tw_link_state_name(enum tw_link_state state)
{
    return state < TW_LINK_CONNECTED ? "waiting" : state == TW_LINK_CONNECTED ? "connected" : "ended";
}

void tw__link_deliver(struct tw_link *link, const void *bytes, size_t size)
{
    if (!link->is_stopped) {
        link->bytes += size;
        link->handler.data(link->handler.context, bytes, size);
    }
}

void tw__link_remark(struct tw_link *link, const char *text, bool is_break)
{
    if (!link->is_stopped && link->handler.remark != NULL) {
        link->handler.remark(link->handler.context, text, is_break);
    }
}

bool tw__number_in(const char *text, uint32_t min, uint32_t max, uint32_t *number)
{
    bool is_hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
    guint64 value;
    if (!g_ascii_string_to_unsigned(is_hex ? text + 2 : text, is_hex ? 16 : 10, min, max, &value, NULL)) {
        return false;
    }
    *number = (uint32_t)value;
    return true;
}

bool tw__link_number(const struct tw_link *link, const char *name, uint32_t min, uint32_t max,
                     uint32_t *number, struct tw_error *err)
{
    const char *text = tw_setting_value(link->options.settings, name);
    return text == NULL || tw__number_in(text, min, max, number) ||
           tw_fail(err, TW_ERR_USAGE, "--%s %s: must be a number from %u to %u, in decimal or with 0x", name,
                   text, min, max);
}

void tw__link_set_state(struct tw_link *link, enum tw_link_state state, const char *format, ...)
{
    char detail[sizeof link->detail];
    va_list args;
    va_start(args, format);
    vsnprintf(detail, sizeof detail, format, args);
    va_end(args);

    enum tw_link_state previous = link->state;
    if (!link->is_stopped && (state != previous || strcmp(detail, link->detail) != 0)) {
        link->state = state;
        g_strlcpy(link->detail, detail, sizeof link->detail);
        if (state == TW_LINK_CONNECTED && link->greeting != NULL) {
            greet(link);
        }
        link->handler.changed(link->handler.context, previous);
    }
}

uv_timer_t *tw__link_timer(struct tw_link *link)
{
    uv_timer_t *timer = g_new(uv_timer_t, 1);
    uv_timer_init(link->loop, timer);
    timer->data = link;
    return timer;
}

static void free_handle(uv_handle_t *handle)
{
    g_free(handle);
}

void tw__link_release(void *handle)
{
    if (handle != NULL) {
        uv_close(handle, free_handle);
    }
}
