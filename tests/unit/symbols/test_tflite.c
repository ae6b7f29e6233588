/* The reader of TFLite models, on small_model() of tests/e2e/tflite_models.py, cut and changed. */
#include "unit.h"

#include "symbols/ml/tflite.h"

static GBytes *read_model(void)
{
    char *bytes;
    gsize size;
    assert_true(g_file_get_contents(TW_GOLDEN_DIR "/small.tflite", &bytes, &size, NULL));
    return g_bytes_new_take(bytes, size);
}

/* NULL with a message that names the file, or a description that is whole. */
static json_t *describe(const void *bytes, size_t size)
{
    g_autoptr(GBytes) exact = g_bytes_new(bytes, size);
    struct tw_error err = {0};
    json_t *description = tw_tflite_describe("m.tflite", exact, &err);
    if (description == NULL) {
        assert_true(g_str_has_prefix(err.text, "m.tflite: "));
    } else {
        assert_int_equal(err.status, TW_OK);
        assert_int_equal(json_object_size(description), 4);
    }
    return description;
}

static void a_cut_model_is_refused_unless_nothing_is_missing(void **state)
{
    (void)state;
    g_autoptr(GBytes) model = read_model();
    gsize size;
    const void *bytes = g_bytes_get_data(model, &size);
    json_auto_t *whole = describe(bytes, size);
    assert_int_equal(json_array_size(json_object_get(whole, "tensors")), 4);
    for (size_t cut = 0; cut < size; cut++) {
        json_auto_t *part = describe(bytes, cut);
        assert_true(part == NULL || json_equal(part, whole));
    }
}

static void changed_bytes_give_a_description_or_a_message(void **state)
{
    (void)state;
    g_autoptr(GBytes) model = read_model();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    gsize size;
    const void *bytes = g_bytes_get_data(model, &size);
    int refused = 0;
    for (int round = 0; round < 5000; round++) {
        g_autofree uint8_t *changed = g_memdup2(bytes, size);
        for (int i = 0; i <= round % 4; i++) {
            changed[g_rand_int_range(random, 0, (gint32)size)] = (uint8_t)g_rand_int(random);
        }
        json_auto_t *description = describe(changed, size);
        refused += description == NULL;
    }
    assert_in_range(refused, 1000, 4900);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_model_is_refused_unless_nothing_is_missing),
        cmocka_unit_test(changed_bytes_give_a_description_or_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
