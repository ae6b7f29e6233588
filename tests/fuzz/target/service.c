#include "service.h"

#include <stdlib.h>

/* NOLINTNEXTLINE(bugprone-suspicious-include): its guests come from socket pairs, and not from a port */
#include "../../../recorder/os/linux/server.c"

struct tw__options tw__options = {.token = SERVICE_TOKEN};
struct tw_lx_hello tw__hello;

static bool has_obeyed, is_recording, is_shut;

void service_start(const int guests[SERVICE_GUESTS], int datagrams)
{
    memset(&server, 0, sizeof server);
    server.is_open = true;
    server.listener = -1;
    server.datagrams = datagrams;
    for (int i = 0; i < SERVICE_GUESTS; i++) {
        server.guests[i] = (struct guest){.fd = guests[i], .number = ++server.guest_count};
    }
    has_obeyed = false;
}

void service_stop(void)
{
    tw__server_close();
}

void service_work(void)
{
    struct pollfd fds[TW__SERVER_FDS];
    for (tw__server_prepare(fds); poll(fds, TW__SERVER_FDS, 0) > 0; tw__server_prepare(fds)) {
        tw__server_work(fds, false);
    }
}

bool service_has_obeyed(void)
{
    return has_obeyed;
}

/* ---- What the server calls ---- */

static void require(bool condition)
{
    if (!condition) {
        abort();
    }
}

void tw__recording_begin(int fd, bool is_socket, uint32_t sample_hz)
{
    require(!is_recording && sample_hz <= TW_LX_MAX_SAMPLE_HZ);
    tw__outbox_open(fd, is_socket);
    has_obeyed = is_recording = true;
    is_shut = false;
}

void tw__recording_shut(void)
{
    require(is_recording);
    is_shut = true;
}

void tw__recording_end(void)
{
    require(is_recording);
    is_recording = false;
}

enum tw__progress tw__recording_work(bool has_rung)
{
    (void)has_rung;
    return !tw__outbox_send() || tw__outbox_is_blocked() ? TW__BROKEN : is_shut ? TW__FINISHED : TW__GOING;
}

int tw__recording_pause_ms(void)
{
    return 0;
}

void tw__filter_override(uint32_t mask, uint32_t filter)
{
    (void)mask, (void)filter;
    has_obeyed = true;
}

struct tw_lx_clock tw__clock_now(void)
{
    return (struct tw_lx_clock){0};
}

int tw__file_lift(int fd)
{
    return fd;
}

bool tw__complain(const char *format, ...)
{
    (void)format;
    abort();
}
