#include "unit.h"

#include "base/sorter.h"
#include "base/work.h"

#define COUNT 20000

static void a_sort_tells_its_share_and_can_be_interrupted(void **state)
{
    (void)state;
    struct tw_error err = {0};
    struct tw_sorter *sorter = tw_sorter_new("in.json", 1 << 16, &err);
    for (unsigned i = 0; i < COUNT; i++) {
        *tw_sorter_add(sorter, (struct tw_sort_key){.time = COUNT - i}, 1) = 0;
    }
    struct tw_sorted record;
    unsigned given = 0;
    for (; tw_sorter_next(sorter, &record); given++) {
        if (given == COUNT / 2) {
            assert_int_equal(tw_work_now().total, COUNT);
            assert_in_range(tw_work_now().done, COUNT / 4, COUNT / 2);
            tw_work_interrupt();
        }
    }
    assert_in_range(given, COUNT / 2, 3 * COUNT / 4);
    assert_int_equal(err.status, TW_ERR_CANCELLED);
    tw_sorter_free(sorter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_sort_tells_its_share_and_can_be_interrupted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
