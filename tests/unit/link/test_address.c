#include "unit.h"

#include "link/socket.h"

static const struct tw_link link_named = {.name = "SOURCE", .type = &tw__link_listen};

static void addresses_split_into_host_and_port(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"7000", "", "7000"},
        {":7000", "", "7000"},
        {"0", "", "0"},
        {"board.local:65535", "board.local", "65535"},
        {"//127.0.0.1:0080", "127.0.0.1", "80"},
        {"[::1]:7000", "::1", "7000"},
        {"[fe80::1%eth0]:1", "fe80::1%eth0", "1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct tw_endpoint endpoint;
        struct tw_error err = {0};
        assert_true(tw__endpoint_parse(&link_named, cases[i][0], &endpoint, &err));
        assert_string_equal(endpoint.host, cases[i][1]);
        assert_string_equal(endpoint.port, cases[i][2]);
    }
}

static void bad_addresses_are_usage_errors(void **state)
{
    (void)state;
    g_autofree char *long_host = g_strdup_printf("%0256d:1", 0);
    const char *const cases[] = {"",        "host",    "host:",     "host:65536", "host:-1",
                                 "host:+1", "host:1x", "host:0x10", "::1:1",      "[::1]",
                                 "[::1:1",  "a]:1",    "a/b:1",     long_host};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct tw_endpoint endpoint;
        struct tw_error err = {0};
        assert_false(tw__endpoint_parse(&link_named, cases[i], &endpoint, &err));
        assert_int_equal(err.status, TW_ERR_USAGE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses_split_into_host_and_port),
        cmocka_unit_test(bad_addresses_are_usage_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
