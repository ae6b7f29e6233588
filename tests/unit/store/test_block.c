#include "unit.h"

#include "store/block.h"

/* Few contents, in sizes on both sides of the limit for repeats, at more sites than there are slots. */
static struct tw_record draw_record(GRand *random, uint64_t serial, uint64_t time)
{
    static const uint8_t contents[2][200] = {{1, 2, 3}, {1, 2, 4, [127] = 5}};
    static const uint32_t sizes[] = {0, 1, 3, 3, 3, 3, 3, 3, TW_MAX_REPEAT_SIZE, TW_MAX_REPEAT_SIZE + 1};
    struct tw_record record = {.serial = serial};
    record.time = time + (g_rand_int(random) >> g_rand_int_range(random, 12, 32));
    record.args = contents[g_rand_boolean(random)];
    record.args_size = sizes[g_rand_int_range(random, 0, G_N_ELEMENTS(sizes))];
    record.site = (tw_id)g_rand_int_range(random, 0, 40);
    record.kind = (unsigned)g_rand_int_range(random, 0, 3);
    return record;
}

static void test_records_come_back_and_repeated_arguments_take_a_byte(void **state)
{
    (void)state;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct tw_record records[2000] = {draw_record(random, 0, 0)};
    struct tw_block_builder builder = {0};
    tw_block_begin(&builder, records);
    size_t in_full = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++) {
        records[i] = i > 0 ? draw_record(random, i, records[i - 1].time) : records[0];
        tw_block_reserve(&builder);
        tw_block_add(&builder, &records[i]);
        in_full += records[i].args_size + (records[i].args_size > 0) + (records[i].args_size > 127);
    }
    g_autoptr(GByteArray) payload = g_byte_array_new();
    tw_block_put(payload, 2, &builder);
    tw_block_clear(&builder);

    struct tw_bytes in = tw_bytes_of(payload->data, payload->len);
    struct tw_block block;
    assert_true(tw_block_parse(&in, &block));
    assert_true(tw_bytes_left(&block.args) < in_full - 1000);
    for (size_t i = 0; i < G_N_ELEMENTS(records); i++) {
        struct tw_record record = {0};
        assert_true(tw_block_next(&block, &record));
        assert_true(record.time == records[i].time && record.site == records[i].site &&
                    record.kind == records[i].kind);
        assert_int_equal(record.args_size, records[i].args_size);
        assert_memory_equal(record.args, records[i].args, record.args_size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_records_come_back_and_repeated_arguments_take_a_byte)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
