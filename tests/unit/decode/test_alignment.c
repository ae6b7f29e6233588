/* Whatever the link's delays, a clock's points must stay within the error that they state. */
#include <math.h>

#include "decode/alignment/machine.h"
#include "unit.h"

#define SECOND INT64_C(1000000000)
#define HZ 32768000.0

struct run {
    struct tw_sink sink;
    GArray *points;
};

static void add_point(struct tw_sink *sink, tw_id id, const struct tw_clock_point *point)
{
    GArray *points = ((struct run *)sink)[id - 1].points;
    for (; points->len > 0; points->len--) {
        const struct tw_clock_point *last = &g_array_index(points, struct tw_clock_point, points->len - 1);
        if (last->tick < point->tick && last->ns < point->ns) {
            break;
        }
    }
    g_array_append_val(points, *point);
}

static struct tw_estimate place(const struct run *run, uint64_t tick)
{
    const struct tw_clock_point *a = &g_array_index(run->points, struct tw_clock_point, 0);
    const struct tw_clock_point *last = a + run->points->len - 1;
    assert_in_range(tick, a->tick, last->tick);
    while (a[1].tick < tick) {
        a++;
    }
    double share = (double)(tick - a->tick) / (double)(a[1].tick - a->tick);
    return (struct tw_estimate){a->ns + (int64_t)(share * (double)(a[1].ns - a->ns)),
                                MAX(a->error_ns, a[1].error_ns)};
}

struct device {
    double drift;
    int64_t halt_ns; /* for so long its clock stands still, from 30 s on */
};

static uint64_t tick_at(struct device device, int64_t ns)
{
    ns -= CLAMP(ns - 30 * SECOND, 0, device.halt_ns);
    return 777777777 + (uint64_t)((double)ns * (1 + device.drift) * HZ / 1e9);
}

/* The second run starts after 20 s. One trip in ten is held up for up to 90 ms. */
static void simulate(struct device device, GRand *random, struct run runs[2])
{
    struct tw_machine *machine = tw_machine_new(1);
    int32_t out_ns = g_rand_int_range(random, 1, 400000), back_ns = g_rand_int_range(random, 1, 400000);
    for (int64_t ns = 0; ns <= 60 * SECOND; ns += SECOND / 5) {
        if (ns == 0 || ns == 20 * SECOND) {
            uint64_t first = tick_at(device, ns);
            struct tw_member member = {&runs[0].sink, machine->members->len + 1, first,
                                       (int64_t)((double)first * 1e9 / HZ), .ns_per_tick = 1e9 / HZ};
            g_array_append_val(machine->members, member);
        }
        int64_t read_ns = ns + out_ns + g_rand_int_range(random, 0, 50000);
        int64_t held_ns =
            g_rand_int_range(random, 0, g_rand_int_range(random, 0, 10) == 0 ? 90000000 : 50000);
        tw_machine_add_trip(machine, tw_machine_member(machine, 1), tick_at(device, read_ns), ns,
                            read_ns + back_ns + held_ns, true);
        for (tw_id run = 1; run <= machine->members->len; run++) {
            tw_machine_member(machine, run)->heard_ns = ns;
        }
        if (ns % SECOND == 0) {
            tw_machine_tell(machine, &(struct tw_host_clock){0}, ns + SECOND);
        }
    }
    tw_machine_free(machine);
}

static void test_the_bound_holds_and_is_near_half_a_round_trip(void **state)
{
    (void)state;
    for (guint32 seed = 0; seed < 12; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct device device = {g_rand_double_range(random, -1, 1) * (seed % 2 ? 0.03 : 1e-4),
                                seed % 3 ? 0 : 3 * SECOND};
        struct run runs[2];
        for (size_t i = 0; i < 2; i++) {
            runs[i] =
                (struct run){{.clock = add_point}, g_array_new(FALSE, FALSE, sizeof(struct tw_clock_point))};
        }
        simulate(device, random, runs);
        for (int64_t ns = 0; ns < 60 * SECOND; ns += SECOND / 7) {
            if (ns >= 30 * SECOND && ns <= 30 * SECOND + device.halt_ns) {
                continue;
            }
            bool is_near_halt = device.halt_ns > 0 && ns > 29 * SECOND && ns < 38 * SECOND;
            struct tw_estimate first = place(&runs[0], tick_at(device, ns));
            assert_in_range(ABS(first.host_ns - ns), 0, first.error_ns + 100);
            assert_true(is_near_halt || first.error_ns < 600000);
            if (ns > 20 * SECOND && !is_near_halt) {
                assert_in_range(ABS(place(&runs[1], tick_at(device, ns)).host_ns - first.host_ns), 0, 5);
            }
        }
        assert_in_range(runs[0].points->len, 15, 60);
        g_array_unref(runs[0].points);
        g_array_unref(runs[1].points);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_the_bound_holds_and_is_near_half_a_round_trip)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
