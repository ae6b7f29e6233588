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

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_buckets_cover_every_duration_closely)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
