/* A Linux service's stream gives the same calls on the sink however it is split, and no packet does harm. */
#include "decode/service/discovery.h"
#include "decode/service/service.h"
#include "decode/transcript.h"
#include "symbols/elf.h"
#include "unit.h"

static GBytes *golden(void)
{
    char *bytes;
    size_t size;
    assert_true(g_file_get_contents(TW_GOLDEN_DIR "/linux-v1.twl", &bytes, &size, NULL));
    return g_bytes_new_take(bytes, size);
}

static char *read_stream(const uint8_t *bytes, size_t size, size_t most, uint32_t seed)
{
    return transcribe(&tw_service_format, (struct tw_decoder_setup){.source = "s"}, bytes, size, most, seed);
}

/* The id that the transcript gave to a site or a track, whose lines begin so. */
static unsigned id_of(const char *transcript, const char *what, const char *name)
{
    g_autofree char *start = g_strdup_printf("%s 0 ", what);
    g_auto(GStrv) lines = g_strsplit(transcript, "\n", -1);
    unsigned id = 0;
    for (GStrv line = lines; *line != NULL; line++) {
        id += g_str_has_prefix(*line, start);
        if (g_str_has_prefix(*line, start) && g_str_has_prefix(*line + strlen(start), name)) {
            return id;
        }
    }
    fail_msg("no %s %s", what, name);
    return 0;
}

static void test_splits_change_nothing(void **state)
{
    (void)state;
    g_autoptr(GBytes) stream = golden();
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(stream, &size);
    g_autofree char *whole = read_stream(bytes, size, size, 0);
    for (uint32_t most = 1; most < 5000; most *= 7) {
        g_autofree char *split = read_stream(bytes, size, most, most);
        assert_string_equal(split, whole);
    }
}

static void test_flows_samples_and_allocations(void **state)
{
    (void)state;
    g_autoptr(GBytes) stream = golden();
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(stream, &size);
    g_autofree char *text = read_stream(bytes, size, size, 0);
    g_autofree char *begins = g_strdup_printf(" %d \\d+ \\d+ 77;%d;\n", TW_EVENT_FLOW, TW_FLOW_BEGIN);
    g_autofree char *ends = g_strdup_printf(" %d \\d+ \\d+ 77;%d;\n", TW_EVENT_FLOW, TW_FLOW_END);
    g_autofree char *sample =
        g_strdup_printf(" %d %u %u \\[\\d+, \\d+, ", TW_EVENT_SAMPLE, id_of(text, "track", "2 subject"),
                        id_of(text, "site", "hot_leaf "));
    g_autofree char *leak = g_strdup_printf(";12345;\\[%u, ", id_of(text, "site", "leak "));
    const char *const patterns[] = {begins, ends, sample, leak};
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        assert_true(g_regex_match_simple(patterns[i], text, 0, 0));
    }
}

/* Whatever a packet with a right checksum holds, times on a track never go back. */
static void assert_in_order(const char *transcript)
{
    g_autoptr(GHashTable) last = g_hash_table_new(NULL, NULL);
    for (const char *line = transcript; (line = strstr(line, "\nevent ")) != NULL; line++) {
        char *rest;
        uint64_t time = g_ascii_strtoull(line + strlen("\nevent "), &rest, 10);
        g_ascii_strtoull(rest, &rest, 10);
        void *track = GSIZE_TO_POINTER(g_ascii_strtoull(rest, NULL, 10));
        assert_true(time >= GPOINTER_TO_SIZE(g_hash_table_lookup(last, track)));
        g_hash_table_insert(last, track, GSIZE_TO_POINTER(time));
    }
}

static void test_forged_packets(void **state)
{
    (void)state;
    g_autoptr(GBytes) stream = golden();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    size_t size = g_bytes_get_size(stream);
    for (unsigned round = 0; round < 60; round++) {
        g_autofree uint8_t *bytes = g_memdup2(g_bytes_get_data(stream, NULL), size);
        struct tw_lx_header header = {0};
        for (size_t at = 0; at < size; at += sizeof header + header.size) {
            assert_int_equal(tw_lx_find(bytes + at, size - at, &header), TW_LX_WHOLE_PACKET);
            if (g_rand_int_range(random, 0, 4) == 0) {
                gint32 reach = g_rand_boolean(random) ? MIN(header.size, 48) : header.size;
                bytes[at + sizeof header + g_rand_int_range(random, 0, reach)] = (uint8_t)g_rand_int(random);
                tw_lx_seal(bytes + at, header.type, header.size, header.sequence);
            }
        }
        g_autofree char *text = read_stream(bytes, size, size, 0);
        assert_in_order(text);
    }
}

#define OWN_FILE "/proc/self/exe"

static void add_definition(GByteArray *stream, struct tw_lx_definition definition, const char *first,
                           const char *second)
{
    uint8_t packet[256] = {0};
    definition.size = sizeof packet - sizeof(struct tw_lx_header);
    memcpy(packet + sizeof(struct tw_lx_header), &definition, sizeof definition);
    char *texts = (char *)packet + sizeof(struct tw_lx_header) + sizeof definition;
    g_stpcpy(g_stpcpy(texts, first) + 1, second);
    g_byte_array_append(
        stream, packet,
        (guint)tw_lx_seal(packet, TW_LX_DEFINITIONS, definition.size, 1 + stream->len / sizeof packet));
}

static void find_main(void *found, const char *name, uint64_t address, bool is_function)
{
    if (is_function && strcmp(name, "main") == 0) {
        *(uint64_t *)found = address;
    }
}

/* The stream gives the path of this very program, and the address of its main(), but no name. */
static void assert_frame(const char *elf_path, const char *more_of_build_id, const char *expected)
{
    struct tw_elf *elf = tw_elf_open(OWN_FILE, &(struct tw_error){0});
    struct tw_elf_section note;
    uint64_t address = 0;
    assert_true(tw_elf_section(elf, ".note.gnu.build-id", &note));
    tw_elf_each_symbol(elf, find_main, &address);
    g_autoptr(GString) id = g_string_new(more_of_build_id);
    for (size_t i = 16; i < note.size; i++) {
        g_string_append_printf(id, "%02x", note.bytes[i]);
    }
    tw_elf_close(elf);

    g_autoptr(GByteArray) stream = g_byte_array_new();
    add_definition(stream, (struct tw_lx_definition){.kind = TW_LX_MODULE, .id = 1}, OWN_FILE, id->str);
    add_definition(stream, (struct tw_lx_definition){0, TW_LX_FRAME, 0, 1, 1, address}, "", "");
    add_definition(stream, (struct tw_lx_definition){0, TW_LX_FRAME, 0, 2, 1, 0}, "_ZN6camera4grabEi", "");
    const struct tw_decoder_setup setup = {.source = "s", .elf_path = elf_path};
    g_autofree char *text = transcribe(&tw_service_format, setup, stream->data, stream->len, stream->len, 0);
    assert_true(g_str_has_prefix(text, expected));
    assert_non_null(strstr(text, "site 0 camera::grab(int) "));
}

static void test_only_the_users_elf_names_a_stripped_frame(void **state)
{
    (void)state;
    assert_frame(NULL, "", "site 0 exe+0x");
    assert_frame(OWN_FILE, "00", "site 0 exe+0x");
    assert_frame(OWN_FILE, "", "site 0 main ");
}

static void test_questions_and_answers(void **state)
{
    (void)state;
    uint8_t packet[TW_SERVICE_QUESTION_SIZE];
    struct tw_lx_header header = {0};
    struct tw_lx_here here;
    struct tw_lx_time time;
    size_t size = tw_service_ask_who(packet, 42);
    assert_int_equal(tw_lx_find(packet, size, &header), TW_LX_WHOLE_PACKET);
    assert_int_equal(header.type, TW_LX_DISCOVER);
    assert_false(tw_service_read_here(packet, size, &here));

    memset(packet + sizeof header + sizeof time, 'x', sizeof here.hello);
    assert_int_equal(tw_lx_seal(packet, TW_LX_HERE, sizeof here, 0), size);
    assert_false(tw_service_read_here(packet, size - 1, &here));
    assert_true(tw_service_read_here(packet, size, &here));
    assert_int_equal(here.time.token, 42);
    assert_int_equal(strlen(here.hello.name), sizeof here.hello.name - 1);

    assert_false(tw_service_read_time(packet, tw_service_ask_time(packet, 43), &time));
    assert_true(tw_service_read_time(packet, tw_lx_seal(packet, TW_LX_TIME, sizeof time, 0), &time));
    assert_int_equal(time.token, 43);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_splits_change_nothing),
        cmocka_unit_test(test_flows_samples_and_allocations),
        cmocka_unit_test(test_forged_packets),
        cmocka_unit_test(test_only_the_users_elf_names_a_stripped_frame),
        cmocka_unit_test(test_questions_and_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
