/* The profile of samples with stacks: recursion, ranges and tracks. */
#include "analysis/profile.h"
#include "model/value.h"
#include "support.h"

static const struct tw_site sites[] = {
    {.name = "main", .file = "a.c", .line = 1},
    {.name = "walk", .file = "a.c", .line = 10},
    {.name = "walk", .file = "a.c", .line = 11},
    {.name = "walk", .file = "b.c", .line = 10},
};

/* The stack is a digit for each site's id, innermost first. */
static void sample(struct tw_sink *sink, uint64_t time, tw_id track, const char *stack)
{
    g_autoptr(GByteArray) args = g_byte_array_new();
    tw_value_append(args, (struct tw_value){.type = TW_VALUE_ARRAY, .u = strlen(stack) - 1});
    for (const char *at = stack + 1; *at != '\0'; at++) {
        tw_value_append(args, (struct tw_value){.type = TW_VALUE_UINT, .u = (uint64_t)(*at - '0')});
    }
    sink->events(
        sink,
        &(struct tw_event){time, args->data, args->len, track, (tw_id)(stack[0] - '0'), TW_EVENT_SAMPLE}, 1);
}

static void describe(GString *out, const struct tw_snapshot *snapshot, const struct tw_profile_row *row)
{
    const struct tw_site *site = tw_query_site(snapshot, row->site);
    g_string_append_printf(out, "%s:%s %d/%d ", site->file, site->name, (int)row->self, (int)row->total);
}

static void expect(struct tw_query query, tw_id track, size_t line_count, const char *expected)
{
    struct tw_profile profile;
    SUCCEEDS(tw_query_profile(&query, &track, track != 0, &profile, &err));
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < profile.function_count; i++) {
        describe(text, query.snapshot, &profile.functions[i]);
    }
    for (size_t i = 0; i < profile.node_count; i++) {
        g_string_append_printf(text, "| %u ", profile.nodes[i].depth);
        describe(text, query.snapshot, &profile.nodes[i].row);
    }
    assert_string_equal(g_strchomp(text->str), expected);
    assert_int_equal(profile.line_count, line_count);
    tw_profile_clear(&profile);
}

static void test_stacks(void **state)
{
    (void)state;
    char *path = temporary_file();
    struct subject subject = subject_create(path);
    struct tw_sink *sink = subject.sink;
    tw_id run = sink->run(sink, &(struct tw_run){"source", "test", "", 1000000000, 0});
    struct tw_track thread = {.run = run, .kind = TW_TRACK_THREAD, .name = "thread"};
    tw_id first = sink->track(sink, 0, &thread), second = sink->track(sink, 0, &thread);
    for (size_t i = 0; i < G_N_ELEMENTS(sites); i++) {
        sink->site(sink, 0, &sites[i]);
    }
    sample(sink, 10, second, "41");
    sample(sink, 20, first, "21");
    sample(sink, 30, first, "321");
    subject_finish(&subject);

    struct tw_query query = whole(subject.snapshot);
    expect(query, 0, 4,
           "a.c:walk 2/2 b.c:walk 1/1 a.c:main 0/3 "
           "| 0 a.c:main 0/3 | 1 a.c:walk 1/2 | 2 a.c:walk 1/1 | 1 b.c:walk 1/1");
    expect(query, second, 2, "b.c:walk 1/1 a.c:main 0/1 | 0 a.c:main 0/1 | 1 b.c:walk 1/1");
    query.start_ns = 20;
    query.end_ns = 30;
    expect(query, 0, 2, "a.c:walk 1/1 a.c:main 0/1 | 0 a.c:main 0/1 | 1 a.c:walk 1/1");
    subject_close(&subject);
    remove_file(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_stacks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
