#include <string.h>

#include "decode/native/frame.h"
#include "decode/native/native.h"
#include "decode/transcript.h"
#include "unit.h"

static const struct tw_decoder_setup setup = {.source = "test", .elf_path = TW_GOLDEN_DIR "/wire-v1.elf"};

static GByteArray *golden(int copies)
{
    g_autofree char *bytes = NULL;
    gsize size = 0;
    assert_true(g_file_get_contents(TW_GOLDEN_DIR "/wire-v1.bin", &bytes, &size, NULL));
    GByteArray *stream = g_byte_array_new();
    while (copies-- > 0) {
        g_byte_array_append(stream, (const guint8 *)bytes, (guint)size);
    }
    return stream;
}

static char *decode(const GByteArray *stream, size_t most, uint32_t seed)
{
    return transcribe(&tw_native_format, setup, stream->data, stream->len, most, seed);
}

static void zone_and_counter_values_arrive_named_and_typed(void **state)
{
    (void)state;
    g_autoptr(GByteArray) stream = golden(1);
    g_autofree char *text = decode(stream, 4096, 0);
    static const char *const expected[] = {
        " <calls + 1> <\"a,b\"> <1.5f>\n",
        " 4;a,b;1.5;\n",
        " <-calls>\n",
        " -5;\n",
        " 2.5;\n",
        " 1099511627776;\n",
        " 0.1;\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        assert_non_null(strstr(text, expected[i]));
    }
}

static void any_split_of_damaged_input_gives_the_same_events(void **state)
{
    (void)state;
    for (uint32_t seed = 0; seed < 100; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GByteArray) stream = golden(6);
        for (uint32_t i = 0; i < seed % 8; i++) {
            stream->data[g_rand_int_range(random, 0, (gint32)stream->len)] = (guint8)g_rand_int(random);
        }
        if (seed % 10 == 9) {
            memset(stream->data + 300, 'x', TW_NATIVE_MAX_FRAME + seed / 10);
        }
        g_autofree char *whole = decode(stream, stream->len, seed);
        g_autofree char *split = decode(stream, 1 + seed * seed % 300, seed);
        assert_non_null(strstr(whole, "\nevent "));
        assert_string_equal(whole, split);
    }
}

static void no_flipped_bit_passes_the_crc(void **state)
{
    (void)state;
    g_autoptr(GByteArray) stream = golden(1);
    uint8_t *frame = stream->data + 1;
    size_t size = strlen((const char *)frame);
    assert_true(tw_native_frame_intact(frame, size));
    for (size_t first = 0; first < size * 8; first++) {
        frame[first / 8] ^= 1 << first % 8;
        assert_false(tw_native_frame_intact(frame, size));
        frame[first / 8] ^= 1 << first % 8;
    }
}

/* The polynomial has an even number of terms, so it finds every odd number of flips. That leaves two and
 * four: no two pairs of bit positions may have the same effect on the CRC. */
static void no_five_flipped_bits_pass_the_crc(void **state)
{
    (void)state;
    enum {
        WORDS = 512 / 4,
        BITS = WORDS * 32
    };
    static uint32_t effects[BITS];
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (size_t bit = 0; bit < BITS; bit++) {
        effects[bit] = bit < 32 ? 1u << (31 - bit) : tw_wire_crc(0, effects[bit - 32]);
        assert_int_equal(__builtin_parity(effects[bit]), 1);
        assert_true(g_hash_table_add(seen, GUINT_TO_POINTER(effects[bit])));
    }

    /* The code is cyclic, so one of the four flips can be taken to be the last bit. */
    for (size_t a = 1; a < BITS; a++) {
        for (size_t b = a + 1; b < BITS; b++) {
            if (g_hash_table_contains(seen, GUINT_TO_POINTER(effects[0] ^ effects[a] ^ effects[b]))) {
                fail_msg("bits 0, %zu, %zu and one more cancel", a, b);
            }
        }
    }
}

static void reseal(uint8_t *frame, size_t size)
{
    uint32_t words[TW_NATIVE_MAX_FRAME / 4 + 1] = {0}, crc = TW_WIRE_CRC_START;
    size_t body = size - TW_WIRE_CRC_SIZE;
    memcpy((uint8_t *)words + 1, frame, body);
    for (size_t i = 0; i <= body / 4; i++) {
        crc = tw_wire_crc(crc, words[i]);
    }
    for (size_t i = body; i < size; i++, crc >>= 7) {
        frame[i] = (uint8_t)(crc | 0x80);
    }
}

/* A faulty target can seal anything. The sanitizers watch; each input must end in totals or a message. */
static void nonsense_with_a_right_crc_is_decoded_or_refused(void **state)
{
    (void)state;
    unsigned refused = 0;
    for (uint32_t seed = 0; seed < 1500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GByteArray) stream = golden(1);
        for (size_t at = 1, size = 0; at < stream->len; at += size + 2) {
            size = strlen((const char *)stream->data + at);
            stream->data[at + (size_t)g_rand_int_range(random, 0, (gint32)size)] =
                (guint8)g_rand_int_range(random, 1, seed % 2 ? 14 : 256);
            reseal(stream->data + at, size);
        }
        struct tw_decoder_setup bare = {.source = "test"};
        g_autofree char *text =
            transcribe(&tw_native_format, seed % 3 ? bare : setup, stream->data, stream->len, 4096, seed);
        const char *last_line = text + strlen(text) - 1;
        while (last_line > text && last_line[-1] != '\n') {
            last_line--;
        }
        refused += g_str_has_prefix(last_line, "test: ");
        assert_true(g_str_has_prefix(last_line, "tally ") || g_str_has_prefix(last_line, "test: "));
    }
    assert_in_range(refused, 1, 1400);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zone_and_counter_values_arrive_named_and_typed),
        cmocka_unit_test(any_split_of_damaged_input_gives_the_same_events),
        cmocka_unit_test(no_flipped_bit_passes_the_crc),
        cmocka_unit_test(no_five_flipped_bits_pass_the_crc),
        cmocka_unit_test(nonsense_with_a_right_crc_is_decoded_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
