#include "index/durations.h"
#include "unit.h"

static void test_buckets_cover_every_duration_closely(void **state)
{
    (void)state;
    uint64_t next = 0;
    for (uint32_t bucket = 0; bucket <= tw_bucket_of(UINT64_MAX); bucket++) {
        uint64_t low = tw_bucket_low(bucket);
        uint64_t high = tw_bucket_high(bucket);
        assert_int_equal(low, next);
        assert_int_equal(tw_bucket_of(low), bucket);
        assert_int_equal(tw_bucket_of(high), bucket);
        assert_true(high - low <= low / 16);
        next = high + 1;
    }
    assert_int_equal(next, 0);
}

static void add_spans(struct tw_durations *durations, tw_id site, uint64_t ticks, unsigned count)
{
    const struct tw_open_span opened = {.label = site, .kind = TW_EVENT_ZONE_BEGIN};
    while (count-- > 0) {
        tw_durations_add(durations, &(struct tw_span){.opened = &opened, .end = ticks, .ending = TW_ENDED}, 1,
                         1000);
    }
}

/* The last site's, which has one span of 3 ticks and the rest of 9. */
static void assert_histogram(const struct tw_table *entries, bool is_narrow, uint64_t of_9)
{
    const struct tw_durations_entry *entry = tw_table_get(entries, TW_WIDE_ENTRIES);
    assert_int_equal(entry->is_narrow, is_narrow);
    assert_int_equal(entry->first_bucket, 3);
    assert_int_equal(entry->bucket_count, 7);
    for (uint32_t at = 0; at < 7; at++) {
        assert_int_equal(tw_durations_bucket(entry, at), at == 6 ? of_9 : at == 0);
    }
}

static void assert_saved_histogram(const struct tw_durations *durations, bool is_narrow, uint64_t of_9)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    tw_durations_put(bytes, durations);
    struct tw_bytes in = tw_bytes_of(bytes->data, bytes->len);
    struct tw_durations loaded = {0};
    tw_durations_get(&in, &loaded);
    assert_histogram(&durations->entries, is_narrow, of_9);
    assert_histogram(&loaded.entries, is_narrow, of_9);
    tw_durations_clear(&loaded);
}

static void test_a_narrow_histogram_widens_before_it_would_overflow(void **state)
{
    (void)state;
    const tw_id last = TW_WIDE_ENTRIES + 1;
    for (int by_merging = 0; by_merging < 2; by_merging++) {
        struct tw_durations durations = {0}, more = {0};
        for (tw_id site = 1; site <= last; site++) {
            add_spans(&durations, site, 9, 1);
        }
        add_spans(&durations, last, 3, 1);
        add_spans(&durations, last, 9, UINT16_MAX - 2);
        assert_saved_histogram(&durations, true, UINT16_MAX - 1);

        add_spans(by_merging ? &more : &durations, last, 9, 3);
        tw_durations_merge(&durations, &more);
        assert_saved_histogram(&durations, false, UINT16_MAX + 2);
        tw_durations_clear(&durations);
        tw_durations_clear(&more);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_buckets_cover_every_duration_closely),
        cmocka_unit_test(test_a_narrow_histogram_widens_before_it_would_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
