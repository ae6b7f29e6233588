#include "unit.h"

#include <glib.h>
#include <glib/gstdio.h>

#include "capture/output.h"

static int enter_empty_folder(void **state)
{
    *state = g_dir_make_tmp("tracewire-XXXXXX", NULL);
    return g_chdir(*state);
}

/* Fails if anything is left beside the two names that the tests use. */
static int leave_folder(void **state)
{
    g_autofree char *folder = *state;
    g_unlink("out");
    g_unlink("link");
    return g_rmdir(folder);
}

static void put(const char *path, const char *text)
{
    assert_true(g_file_set_contents(path, text, -1, NULL));
}

static void assert_holds(const char *path, const char *expected)
{
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    assert_string_equal(text, expected);
}

static void a_file_that_is_not_kept_is_removed(void **state)
{
    (void)state;
    struct tw_output output = {0};
    struct tw_error err = {0};
    assert_true(tw__output_create(&output, "out", false, &err));
    assert_holds("out", "");
    tw__output_close(&output);
    assert_false(g_file_test("out", G_FILE_TEST_EXISTS));
    assert_null(output.name);
}

static void an_earlier_file_stays_unless_the_new_one_is_kept(void **state)
{
    (void)state;
    struct tw_output output = {0};
    struct tw_error err = {0};
    put("out", "earlier");
    assert_true(tw__output_create(&output, "out", true, &err));
    put(output.path, "new");
    tw__output_close(&output);
    assert_holds("out", "earlier");

    assert_false(tw__output_create(&output, "out", false, &err));
    assert_string_equal(err.text, "out: exists; add -f to overwrite it");
}

static void overwriting_goes_through_a_symlink(void **state)
{
    (void)state;
    struct tw_output output = {0};
    struct tw_error err = {0};
    put("out", "earlier");
    assert_int_equal(symlink("out", "link"), 0);
    assert_true(tw__output_create(&output, "link", true, &err));
    put(output.path, "new");
    assert_true(tw__output_keep(&output, &err));
    tw__output_close(&output);
    assert_holds("out", "new");
    assert_true(g_file_test("link", G_FILE_TEST_IS_SYMLINK));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_file_that_is_not_kept_is_removed, enter_empty_folder, leave_folder),
        cmocka_unit_test_setup_teardown(an_earlier_file_stays_unless_the_new_one_is_kept, enter_empty_folder,
                                        leave_folder),
        cmocka_unit_test_setup_teardown(overwriting_goes_through_a_symlink, enter_empty_folder, leave_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
