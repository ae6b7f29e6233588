#include "unit.h"

#include <jansson.h>
#include <xxhash.h>

#include "decode/tracy/items.h"
#include "decode/tracy/tracy.h"
#include "decode/tracy/welcome.h"

#define CORPUS TW_GOLDEN_DIR "/../../../shared/corpus/tracy/"

static void need_corpus(void)
{
    if (!g_file_test(CORPUS, G_FILE_TEST_IS_DIR) && g_getenv("CI") == NULL) {
        skip();
    }
}

/* ---- Announcements and items ---- */

static json_int_t number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void real_announcements_are_read_and_parts_of_them_are_not(void **state)
{
    (void)state;
    need_corpus();
    json_t *all = json_load_file(CORPUS "broadcast.json", 0, NULL);
    assert_int_equal(json_array_size(all), 4);
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *expected = json_array_get(all, i);
        const char *hex = json_string_value(json_object_get(expected, "hex"));
        size_t size = strlen(hex) / 2;
        uint8_t bytes[128] = {0};
        assert_true(size <= sizeof bytes);
        for (size_t k = 0; k < size; k++) {
            bytes[k] =
                (uint8_t)(g_ascii_xdigit_value(hex[2 * k]) << 4 | g_ascii_xdigit_value(hex[2 * k + 1]));
        }
        struct tw_tracy_announcement found;
        assert_true(tw_tracy_announcement_parse(bytes, size, &found));
        assert_int_equal(found.port, number(expected, "listenPort"));
        assert_int_equal(found.protocol, number(expected, "protocolVersion"));
        assert_int_equal(found.pid, number(expected, "pid"));
        assert_int_equal(found.uptime_s, number(expected, "activeTime"));
        assert_string_equal(found.program, json_string_value(json_object_get(expected, "programName")));
        for (size_t cut = 0; cut < size; cut++) {
            assert_false(tw_tracy_announcement_parse(bytes, cut, &found));
        }
        bytes[0] = 2;
        assert_false(tw_tracy_announcement_parse(bytes, size, &found));
    }
    json_decref(all);
}

static void every_item_of_every_protocol_has_its_size(void **state)
{
    (void)state;
    need_corpus();
    json_t *all = json_load_file(CORPUS "item-types.json", 0, NULL);
    assert_int_equal(json_object_size(json_object_get(all, "protocols")), 6);
    const char *name;
    json_t *protocol;
    json_object_foreach(json_object_get(all, "protocols"), name, protocol)
    {
        struct tw_tracy_dialect dialect;
        tw_tracy_dialect_init(&dialect, (uint32_t)atoi(name));
        const json_t *items = json_object_get(protocol, "items");
        for (size_t type = 0; type < G_N_ELEMENTS(dialect.layouts); type++) {
            assert_int_equal(dialect.layouts[type].size, number(json_array_get(items, type), "size"));
            assert_int_equal(dialect.layouts[type].time_bias,
                             number(json_array_get(items, type), "time_bias"));
            assert_int_equal(dialect.layouts[type].length_bias,
                             number(json_array_get(items, type), "tail_bias"));
        }
    }
    json_decref(all);
}

/* ---- The decoder, into a sink that keeps a hash of the events ---- */

struct digest {
    struct tw_sink sink;
    uint64_t hash, events;
    tw_id ids;
};

static tw_id on_run(struct tw_sink *sink, const struct tw_run *run)
{
    (void)run;
    return ++((struct digest *)sink)->ids;
}

static tw_id on_track(struct tw_sink *sink, tw_id id, const struct tw_track *track)
{
    (void)track;
    return id != 0 ? id : ++((struct digest *)sink)->ids;
}

static tw_id on_site(struct tw_sink *sink, tw_id id, const struct tw_site *site)
{
    (void)sink;
    return id != 0 ? id : g_str_hash(site->name) | 1;
}

static void on_events(struct tw_sink *sink, const struct tw_event *events, size_t count)
{
    struct digest *digest = (struct digest *)sink;
    for (const struct tw_event *event = events; event < events + count; event++) {
        const uint64_t fields[] = {
            digest->hash, event->time, event->track,
            event->site,  event->kind, event->args_size > 0 ? XXH3_64bits(event->args, event->args_size) : 0};
        digest->hash = XXH3_64bits(fields, sizeof fields);
    }
    digest->events += count;
}

static void on_gap(struct tw_sink *sink, const struct tw_gap *gap)
{
    ((struct digest *)sink)->hash += gap->offset;
}

static void on_notice(struct tw_sink *sink, const struct tw_notice *notice)
{
    ((struct digest *)sink)->hash += g_str_hash(notice->text);
}

static void on_tally(struct tw_sink *sink, tw_id run, const struct tw_tally *tally)
{
    (void)sink, (void)run, (void)tally;
}

static struct digest decode(const GByteArray *input, GRand *random, int longest_piece)
{
    struct digest digest = {{.run = on_run,
                             .track = on_track,
                             .site = on_site,
                             .events = on_events,
                             .gap = on_gap,
                             .notice = on_notice,
                             .tally = on_tally},
                            .hash = 0};
    struct tw_error err = {0};
    struct tw_decoder *decoder =
        tw_tracy_format.open(&(struct tw_decoder_setup){.source = "test", .sink = &digest.sink}, &err);
    bool ok = true;
    for (guint at = 0, size; ok && at < input->len; at += size) {
        size = (guint)g_rand_int_range(random, 1, longest_piece + 1);
        size = MIN(size, input->len - at);
        ok = decoder->feed(decoder, input->data + at, size, &err);
    }
    ok = ok && decoder->finish(decoder, &err);
    decoder->free(decoder);
    digest.hash += ok;
    return digest;
}

static void append_file(GByteArray *to, const char *path, const char *then)
{
    g_autofree char *bytes = NULL;
    gsize size;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    g_byte_array_append(g_byte_array_append(to, (guint8 *)bytes, (guint)size), (const guint8 *)then,
                        (guint)strlen(then));
}

static void any_split_gives_the_same_events_even_of_damaged_input(void **state)
{
    (void)state;
    need_corpus();
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GByteArray) input = g_byte_array_new();
    append_file(input, CORPUS "pipeline-p76/encoder.client.bin", "\2\2");
    append_file(input, CORPUS "features/p69.client.bin", "\3\3\3\3\3");
    append_file(input, CORPUS "sampled/p82.client.bin", "");
    append_file(input, CORPUS "features/p82.client.bin", "\3");
    struct digest sound = decode(input, random, 1 << 20);
    assert_true(sound.events > 2 * 2 * 20086 + 1179);
    assert_int_equal(decode(input, random, 1).hash, sound.hash);

    for (int round = 0; round < 60; round++) {
        g_autoptr(GByteArray) damaged = g_byte_array_append(g_byte_array_new(), input->data, input->len);
        for (int i = 0; i < 6; i++) {
            damaged->data[g_rand_int_range(random, 0, (int)input->len)] = (uint8_t)g_rand_int(random);
        }
        assert_int_equal(decode(damaged, random, 300).hash, decode(damaged, random, 1 << 20).hash);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(real_announcements_are_read_and_parts_of_them_are_not),
        cmocka_unit_test(every_item_of_every_protocol_has_its_size),
        cmocka_unit_test(any_split_gives_the_same_events_even_of_damaged_input),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
