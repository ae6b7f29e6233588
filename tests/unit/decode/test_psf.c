/* Any split of a Percepio stream gives the same events, whatever damage it has. */
#include "decode/psf/psf.h"
#include "transcript.h"
#include "unit.h"

#define ADD(stream, ...) \
    g_byte_array_append(stream, (const void *)(uint32_t[]){__VA_ARGS__}, sizeof(uint32_t[]){__VA_ARGS__})

/* Events of any known code, with parameters from a few values so that they meet. */
static void add_run(GByteArray *stream, GRand *random, uint32_t kernel, uint32_t cores)
{
    uint32_t counters[2] = {0};
    ADD(stream, 0x50534600, kernel << 16 | 14, 0, cores, 3, 0, 0, 0, 1, 0, 1000000, 0, 1000, 0, 0, 0, 28, 3);
    for (uint32_t i = 0; i < 300; i++) {
        uint32_t core = g_rand_int(random) % cores;
        uint32_t code = i % 4 == 0   ? 0x37
                        : i % 4 == 1 ? 0x30 + g_rand_int(random) % 10
                                     : 1 + g_rand_int(random) % 0xfc;
        counters[core] += g_rand_int(random) % 64 == 0 ? 9 : 1;
        ADD(stream, (core << 12 | counters[core]) << 16 | 4 << 12 | code, 10 * i);
        for (int k = 0; k < 4; k++) {
            ADD(stream, 0x41 * (g_rand_int(random) % 5));
        }
    }
}

/* Batches end where pieces do, which moves events among the definitions but not among each other. */
static char *events_first(char *transcript)
{
    g_auto(GStrv) lines = g_strsplit(transcript, "\n", -1);
    GString *sorted = g_string_new(NULL);
    for (int pass = 0; pass < 2; pass++) {
        for (char **line = lines; *line != NULL; line++) {
            if ((g_str_has_prefix(*line, "event") || g_str_has_prefix(*line, "gap")) == (pass == 0)) {
                g_string_append_printf(sorted, "%s\n", *line);
            }
        }
    }
    g_free(transcript);
    return g_string_free(sorted, false);
}

static void any_split_gives_the_same(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < 60; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GByteArray) stream = g_byte_array_new();
        add_run(stream, random, 0x1aa1, 1 + seed % 2);
        add_run(stream, random, seed % 3 == 0 ? 0x1ff1 : 0x9aa9, 2 - seed % 2);
        if (seed % 5 == 4) { /* a restart whose header is lost */
            g_autofree uint8_t *again = g_memdup2(stream->data + stream->len - 3001, 3001);
            g_byte_array_append(stream, again, 3001);
        }
        for (uint32_t i = 0; i < seed / 4; i++) {
            g_byte_array_remove_index(stream, 100 + g_rand_int(random) % (stream->len - 100));
            stream->data[100 + g_rand_int(random) % (stream->len - 100)] = (uint8_t)g_rand_int(random);
        }
        struct tw_decoder_setup setup = {.source = "test"};
        g_autofree char *whole =
            events_first(transcribe(&tw_psf_format, setup, stream->data, stream->len, stream->len, seed));
        g_autofree char *split =
            events_first(transcribe(&tw_psf_format, setup, stream->data, stream->len, 1 + seed % 40, seed));
        assert_non_null(strstr(whole, "\ngap"));
        assert_string_equal(split, whole);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_split_gives_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
