/* Zones leave the merge in runs, but no record that concerns other threads may see them out of order. */
#include "unit.h"

#include "decode/service/run.h"

enum {
    LANES = 4,
    RECORDS = 20000, /* one at each tick from 1, whose argument is that tick */
    GAP = 0,
    ZONE = TW_LX_WORD(1, TW_LX_ZONE_BEGIN),
    COUNTER = TW_LX_WORD(1, TW_LX_COUNTER),
};

struct watch {
    struct tw_service_merge merge;
    struct tw_service_thread threads[LANES];
    uint64_t last_of_lane[LANES], last_shared, latest, taken, runs;
};

static const uint8_t *take(void *context, const struct tw_service_record *records, size_t count,
                           const uint8_t *args)
{
    struct watch *watch = context;
    watch->runs++;
    for (const struct tw_service_record *record = records; record < records + count; record++) {
        assert_memory_equal(args, &record->time, sizeof record->time);
        args += record->args_size;
        uint64_t *last = &watch->last_of_lane[record->thread - watch->threads];
        assert_true(record->time > *last);
        *last = record->time;
        watch->taken++;
        watch->latest = MAX(watch->latest, record->time);
        if (record->word != ZONE) {
            assert_true(record->time > watch->last_shared);
            watch->last_shared = record->time;
        }
        if (record->word == GAP) {
            tw_service_catch_up(&watch->merge, NULL, record->time);
            assert_int_equal(watch->taken, record->time);
            assert_int_equal(watch->latest, record->time);
        }
    }
    return args;
}

static void test_a_gap_comes_after_all_before_it_and_before_all_after_it(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct watch watch = {.merge = {take, &watch, .queues = g_ptr_array_new()}};
    struct tw_service_queue queues[LANES] = {0};
    for (uint64_t tick = 1; tick <= RECORDS; tick++) {
        int lane = g_rand_int_range(random, 0, LANES), luck = g_rand_int_range(random, 0, 200);
        uint32_t word = luck > 3 ? ZONE : COUNTER;
        watch.threads[lane].track = 1;
        *tw_service_queue_room(&queues[lane], 1) =
            (struct tw_service_record){tick, &watch.threads[lane], luck == 0 ? GAP : word, sizeof tick};
        tw_service_queue_add(&watch.merge, &queues[lane], 1, &tick, sizeof tick);
        if (tick % 1000 == 0) {
            uint64_t mark = tick < RECORDS ? tick - 300 : tick;
            tw_service_release(&watch.merge, mark);
            tw_service_tidy(&watch.merge);
            assert_int_equal(watch.taken, mark);
        }
    }
    assert_int_equal(watch.merge.waiting, 0);
    assert_true(watch.runs < RECORDS / 10);
    for (size_t lane = 0; lane < LANES; lane++) {
        tw_service_queue_clear(&queues[lane]);
    }
    g_ptr_array_unref(watch.merge.queues);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_gap_comes_after_all_before_it_and_before_all_after_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
