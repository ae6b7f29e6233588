#include "unit.h"

#include <unistd.h>

#include "link/socket.h"

#define LONGER_THAN_SILENCE_US 300000

static void keep(void *heard, const uint8_t *bytes, size_t size)
{
    g_string_append_len(heard, (const char *)bytes, (gssize)size);
}

static void ignore(void *context, enum tw_link_state previous)
{
    (void)context, (void)previous;
}

static int dial(const struct tw_link *link)
{
    struct sockaddr_in address;
    assert_int_equal(uv_ip4_addr("127.0.0.1", link->port, &address), 0);
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

static void a_peer_is_not_silent_while_the_host_stands_still(void **state)
{
    (void)state;
    uv_loop_t loop;
    assert_int_equal(uv_loop_init(&loop), 0);
    g_autoptr(GString) heard = g_string_new(NULL);
    struct tw_link *link =
        tw_link_open(&loop, "listen:0", &(struct tw_link_options){0}, &(struct tw_error){0});
    assert_non_null(link);
    tw_link_start(link, &(struct tw_link_handler){heard, keep, ignore, NULL});

    int first = dial(link);
    uv_run(&loop, UV_RUN_ONCE);
    assert_int_equal(link->state, TW_LINK_CONNECTED);
    int second = dial(link);
    uv_run(&loop, UV_RUN_NOWAIT);
    assert_int_equal(write(first, "1", 1), 1);
    assert_int_equal(write(second, "2", 1), 1);
    close(first);
    g_usleep(LONGER_THAN_SILENCE_US);
    while (strchr(heard->str, '2') == NULL) {
        uv_run(&loop, UV_RUN_ONCE);
    }
    assert_string_equal(heard->str, "12");

    close(second);
    tw_link_close(link);
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&loop), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_peer_is_not_silent_while_the_host_stands_still)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
