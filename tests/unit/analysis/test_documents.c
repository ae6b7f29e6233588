/* Documents: what is kept, in snapshots and in the file. */
#include "analysis/report.h"
#include "store/maxima.h"
#include "support.h"

static void assert_document(const struct tw_snapshot *snapshot, const char *name, const char *expected)
{
    json_t *value = tw_report_document(snapshot, name);
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    assert_string_equal(text, expected);
    free(text);
    json_decref(value);
}

static void test_the_last_document_wins_with_or_without_a_footer(void **state)
{
    (void)state;
    char *path = temporary_file();
    struct subject live = subject_create(path);
    g_autofree char *letters = g_strnfill(2 * (gsize)TW_MAX_DEFINITION_SIZE, 'x');
    g_autofree char *large = g_strdup_printf("\"%s\"", letters);
    live.sink->document(live.sink, "size", "1");
    live.sink->document(live.sink, "large", large);
    live.sink->document(live.sink, "broken", "{");
    subject_publish(&live);
    live.sink->document(live.sink, "size", "[2, \"\xff\"]");
    assert_document(live.snapshot, "size", "1");
    SUCCEEDS(tw_trace_flush(live.trace, &err));

    for (int is_finished = 0; is_finished < 2; is_finished++) {
        if (is_finished) {
            subject_finish(&live);
        }
        struct subject opened = subject_open(path);
        assert_int_equal(overview_of(opened.snapshot).truncated, !is_finished);
        assert_document(opened.snapshot, "size", "[2,\"\uFFFD\"]");
        assert_document(opened.snapshot, "large", large);
        assert_document(opened.snapshot, "broken", "null");
        assert_null(tw_query_document(opened.snapshot, "other"));
        subject_close(&opened);
    }
    subject_close(&live);
    remove_file(path);
}

static void test_documents_past_the_limits_are_left_out_with_a_notice(void **state)
{
    (void)state;
    struct subject subject = subject_create(NULL);
    g_autofree char *huge = g_strnfill(TW_MAX_DOCUMENTS_SIZE, '1');
    for (unsigned i = 0; i <= TW_MAX_DOCUMENTS; i++) {
        g_autofree char *name = g_strdup_printf("%u", i);
        subject.sink->document(subject.sink, name, name);
    }
    subject.sink->document(subject.sink, "0", huge);
    subject.sink->document(subject.sink, "1", "true");
    subject_finish(&subject);

    assert_document(subject.snapshot, "0", "0");
    assert_document(subject.snapshot, "1", "true");
    assert_document(subject.snapshot, "255", "255");
    assert_null(tw_query_document(subject.snapshot, "256"));
    assert_int_equal(overview_of(subject.snapshot).notice_count, 2);
    assert_non_null(strstr(tw_query_notice(subject.snapshot, 0)->text, "\"256\" is left out"));
    subject_close(&subject);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_last_document_wins_with_or_without_a_footer),
        cmocka_unit_test(test_documents_past_the_limits_are_left_out_with_a_notice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
