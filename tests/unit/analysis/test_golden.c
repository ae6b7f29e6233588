/* A file of each format version, as it was first written. These files are never made again: every release
 * must read these values from them. */
#include "analysis/report.h"
#include "analysis/zones/zones.h"
#include "support.h"

enum {
    CPU = 1,
    MAIN = 3,
    SPEED
}; /* tracks */

static void assert_json(json_t *value, const char *expected)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(expected), "'", '"');
    json_t *wanted = json_loads(quoted, JSON_DECODE_ANY, NULL);
    assert_non_null(wanted);
    if (!json_equal(value, wanted)) {
        fail_msg("%s is not %s", json_dumps(value, JSON_ENCODE_ANY), quoted);
    }
    json_decref(wanted);
}

/* Reports may gain fields, so only the named ones are compared. */
static void assert_fields(json_t *object, const char *expected)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(expected), "'", '"');
    json_t *found = json_loads(quoted, 0, NULL);
    for (void *at = json_object_iter(found); at != NULL; at = json_object_iter_next(found, at)) {
        assert_int_equal(json_object_iter_set(found, at, json_object_get(object, json_object_iter_key(at))),
                         0);
    }
    assert_json(found, expected);
    json_decref(found);
}

static json_t *element(json_t *object, const char *list, size_t index)
{
    return json_array_get(json_object_get(object, list), index);
}

static void check_info(const struct tw_snapshot *snapshot)
{
    json_t *info = tw_report_info(snapshot);
    assert_fields(info,
                  "{'format':'tracewire','events':286,'lost':3,'start_ns':40000,'end_ns':2000500,'gaps':1,"
                  "'incomplete_spans':3,'unmatched_ends':1,'input_bytes':1100,"
                  "'messages':{'trace':0,'debug':0,'info':0,'warn':1,'error':0},"
                  "'notices':[{'level':'warn','offset':17,'text':'skipped 5 bytes'}]}");
    assert_fields(element(info, "runs", 0),
                  "{'source':'serial:board','firmware':'motor 1.0','clock_hz':25000000,'end_ns':1680000}");
    assert_fields(element(info, "runs", 1), "{'start_ns':2000000,'events':2}");
    assert_fields(element(info, "tracks", MAIN - 1),
                  "{'name':'main','kind':'thread','handle':536870912,'depth':2,'events':163}");
    json_decref(info);
}

static void check_stats(const struct tw_snapshot *snapshot)
{
    const struct tw_query query = whole(snapshot);
    struct tw_ranking ranking;
    assert_true(tw_query_ranking(&query, TW_BY_TOTAL, true, &ranking, &(struct tw_error){0}));
    g_autoptr(GString) text = tw_ranking_text(&ranking, 0);
    g_free(ranking.rows);
    json_t *stats = json_loads(text->str, 0, NULL);
    assert_fields(element(stats, "zones", 0),
                  "{'name':'loop','file':'main.c','line':10,'count':41,'incomplete':1,'total_ns':800400,"
                  "'self_ns':607600,'min_ns':400,'median_ns':20000,'max_ns':20000}");
    assert_fields(element(stats, "zones", 1),
                  "{'name':'step','count':40,'total_ns':192800,'min_ns':4040,'mean_ns':4820,'median_ns':4800,"
                  "'p99_ns':5600,'slowest':{'track':3,'depth':1,'start_ns':1602000}}");
    assert_fields(element(stats, "interrupts", 0), "{'name':'TIM1','count':20,'total_ns':20000}");
    assert_fields(element(stats, "frames", 0), "{'name':'frame','count':39,'incomplete':1,'max_ns':40000}");
    json_decref(stats);
}

static bool check_message(void *snapshot, const struct tw_event_item *item)
{
    json_t *message = tw_report_message(snapshot, item);
    assert_fields(message, "{'time_ns':1640000,'level':'warn','text':'-5 18446744073709551615 0.25 hot'}");
    json_decref(message);
    return true;
}

static void check_arguments(void *snapshot, const struct tw_span_detail *detail)
{
    json_t *begin = tw_report_args(snapshot, detail->begin);
    json_t *end = tw_report_args(snapshot, detail->end);
    assert_json(begin, "[{'name':'index','text':'39'}]");
    assert_json(end, "[{'name':'result','text':'-39'}]");
    json_decref(begin);
    json_decref(end);
}

static void check_events(struct tw_snapshot *snapshot)
{
    struct tw_query query = whole(snapshot);
    g_autoptr(GArray) events = events_of(query, (struct tw_event_filter){.kinds = ALL_KINDS});
    assert_int_equal(events->len, 286);
    SUCCEEDS(tw_query_events(&query, &(struct tw_event_filter){.kinds = 1u << TW_EVENT_MESSAGE},
                             check_message, snapshot, &err));

    g_autoptr(GArray) speed = samples_of(query, SPEED, 10000000);
    const struct tw_counter_item *all = &g_array_index(speed, struct tw_counter_item, 0);
    assert_true(all->count == 40 && all->min == 0 && all->max == 19.5);
    g_autoptr(GArray) gaps = gaps_of(query, 1, 0);
    const struct tw_gap_item *gap = &g_array_index(gaps, struct tw_gap_item, 0);
    assert_true(gap->start_ns == 1640000 && gap->end_ns == 1660000 && gap->lost == 3 && gap->offset == 900 &&
                gap->cause == TW_GAP_DROPPED);
    assert_int_equal(detail_at(snapshot, CPU, 0, 40000).span.label, MAIN);

    query.start_ns = 1602000;
    assert_true(detail_at(snapshot, MAIN, 1, query.start_ns).has_end);
    SUCCEEDS(tw_query_span_detail(&query, MAIN, 1, check_arguments, snapshot, &err));
}

static void check_version_1(const char *path)
{
    struct subject golden = subject_open(path);
    check_info(golden.snapshot);
    check_stats(golden.snapshot);
    check_events(golden.snapshot);
    subject_close(&golden);
}

static void test_version_1(void **state)
{
    (void)state;
    check_version_1(TW_GOLDEN_DIR "/version-1.twt");
}

/* The frozen chunks alone give the same, as they must once the index has changed. */
static void test_version_1_without_its_index(void **state)
{
    (void)state;
    char *path = temporary_file();
    g_autoptr(GByteArray) bytes = read_file(TW_GOLDEN_DIR "/version-1.twt");
    write_file(path, bytes->data, bytes->len - 41); /* the footer, and the last byte of the state */
    check_version_1(path);
    remove_file(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_version_1),
        cmocka_unit_test(test_version_1_without_its_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
