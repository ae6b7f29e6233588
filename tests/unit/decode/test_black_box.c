/* Any split of a dump gives the same boxes, in the same order. */
#include "decode/black_box/black_box.h"
#include "decode/transcript.h"
#include "unit.h"

static GString *golden(const char *path)
{
    g_autofree char *bytes = NULL;
    gsize size = 0;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return g_string_new_len(bytes, (gssize)size);
}

static void append_hex(GString *out, const GString *image)
{
    for (size_t at = 0; at < image->len; at += 16) {
        uint8_t sum = (uint8_t)(16 + (at >> 8) + at);
        g_string_append_printf(out, ":10%04zX00", at);
        for (size_t i = at; i < at + 16; i++) {
            g_string_append_printf(out, "%02X", (uint8_t)image->str[i]);
            sum += (uint8_t)image->str[i];
        }
        g_string_append_printf(out, "%02X\r\n", (uint8_t)-sum);
    }
    g_string_append(out, ":00000001FF\r\n");
}

static char *decode(const GString *dump, size_t most, uint32_t seed)
{
    const struct tw_decoder_setup setup = {.source = "dump", .elf_path = TW_GOLDEN_DIR "/black-box-v1.elf"};
    return transcribe(&tw_black_box_format, setup, (const uint8_t *)dump->str, dump->len, most, seed);
}

static void any_split_of_hex_pieces_and_memory_gives_the_same(void **state)
{
    (void)state;
    g_autoptr(GString) box = golden(TW_GOLDEN_DIR "/black-box-v1.bin");
    g_autoptr(GString) sent = golden(TW_GOLDEN_DIR "/black-box-v1.sent");
    for (uint32_t seed = 0; seed < 40; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GString) dump = g_string_new(NULL);
        append_hex(dump, box);
        g_string_append_len(dump, sent->str, (gssize)sent->len);
        g_string_append_len(dump, box->str, (gssize)box->len);
        for (uint32_t i = 0; i < seed % 8; i++) {
            dump->str[g_rand_int_range(random, 0, (gint32)dump->len)] = (char)g_rand_int(random);
        }
        g_autofree char *whole = decode(dump, dump->len, seed);
        g_autofree char *split = decode(dump, 1 + seed * seed % 300, seed);
        assert_non_null(strstr(whole, "\nevent "));
        assert_string_equal(whole, split);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(any_split_of_hex_pieces_and_memory_gives_the_same)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
