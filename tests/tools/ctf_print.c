/* Prints all that the CTF decoder tells its visitor, as a line of JSON each, for tests to compare.
 *
 *   ctf_print TRACE                        through the reader
 *   ctf_print STREAM METADATA MOST         fed in seeded pieces of 1 to MOST bytes
 *   ctf_print STREAM METADATA MOST idle    the same, but the link goes quiet after each piece, and never ends
 *
 * Strings are printed as hexadecimal after "s", since they need not be UTF-8. */
#include <inttypes.h>
#include <stdio.h>

#include "decode/ctf/reader.h"
#include "decode/ctf/stream.h"
#include "model/value.h"

static void print_string(const char *text, size_t size)
{
    printf("\"s");
    for (size_t i = 0; i < size; i++) {
        printf("%02x", (uint8_t)text[i]);
    }
    printf("\"");
}

static struct tw_value print_value(struct tw_value_reader *in)
{
    struct tw_value value;
    if (!tw_value_next(in, &value)) {
        g_error("an event has too few values");
    }
    if (value.type == TW_VALUE_STRING) {
        print_string(value.data, value.size);
    } else if (value.type == TW_VALUE_ARRAY || value.type == TW_VALUE_MAP) {
        printf(value.type == TW_VALUE_MAP ? "{\"map\":[" : "[");
        for (uint64_t i = 0; i < (value.type == TW_VALUE_MAP ? 2 : 1) * value.u; i++) {
            fputs(i > 0 ? "," : "", stdout);
            print_value(in);
        }
        printf(value.type == TW_VALUE_MAP ? "]}" : "]");
    } else if (value.type == TW_VALUE_FLOAT || value.type == TW_VALUE_DOUBLE) {
        printf("{\"float\":\"%g\"}", value.f);
    } else {
        printf(value.type == TW_VALUE_INT ? "%" PRId64 : "%" PRIu64, value.u);
    }
    return value;
}

static void check_numbers(const struct tw_ctf_event *event)
{
    struct tw_value_reader in = tw_values(event->values, event->values_size);
    const uint64_t *number = event->numbers + TW_CTF_FIELD_NUMBERS;
    for (struct tw_value value; tw_value_next(&in, &value); number++) {
        if (value.type == TW_VALUE_STRING) {
            g_assert_cmpuint(*number, ==,
                             (uint64_t)((const uint8_t *)value.data - event->values) << 32 | value.size);
        } else if (value.type <= TW_VALUE_POINTER) {
            g_assert_cmpuint(*number, ==, value.u);
        }
    }
}

static void print_event(const struct tw_ctf_event *event)
{
    const struct tw_ctf_class *cls = event->cls;
    if (event->numbers != NULL) {
        check_numbers(event);
    }
    struct tw_value_reader in = tw_values(event->values, event->values_size);
    printf("{\"event\":\"%s\",\"time\":%" PRIu64 ",\"offset\":%" PRIu64
           ",\"cpu\":%d,\"payload\":%u,\"fields\":[",
           cls->name, event->time, event->offset, event->cpu, cls->payload_count);
    for (uint32_t i = 0; i < cls->field_count; i++) {
        printf("%s[\"%s\",", i > 0 ? "," : "", cls->field_names[i]);
        const char *label = tw_ctf_label_of(&cls->fields[i], print_value(&in).u);
        printf(",\"%s\"]", label != NULL ? label : "");
    }
    if (in.at != in.end) {
        g_error("an event has too many values");
    }
    printf("]}\n");
}

static void on_events(void *context, const struct tw_ctf_event *events, size_t count)
{
    (void)context;
    for (size_t i = 0; i < count; i++) {
        print_event(&events[i]);
    }
}

static void on_start(void *context, uint64_t offset)
{
    (void)context;
    printf("{\"start\":%" PRIu64 "}\n", offset);
}

static void on_gap(void *context, const struct tw_gap *gap)
{
    (void)context;
    printf("{\"gap\":%d,\"from\":%" PRIu64 ",\"to\":%" PRIu64 ",\"lost\":%" PRIu64 ",\"offset\":%" PRIu64
           "}\n",
           gap->cause, gap->start, gap->end, gap->lost, gap->offset);
}

static void on_notice(void *context, const struct tw_notice *notice)
{
    (void)context;
    printf("{\"notice\":");
    print_string(notice->text, strlen(notice->text));
    printf(",\"offset\":%" PRIu64 "}\n", notice->offset);
}

static const struct tw_ctf_visitor visitor = {NULL, on_events, on_start, on_gap, on_notice, false};

static bool feed_pieces(char **argv, struct tw_error *err)
{
    g_autofree char *bytes = NULL;
    gsize size;
    if (!g_file_get_contents(argv[1], &bytes, &size, NULL)) {
        return tw_fail(err, TW_ERR_IO, "%s: cannot read", argv[1]);
    }
    struct tw_ctf_metadata *metadata = tw_ctf_metadata_load((const char *const[]){argv[2], NULL}, err);
    if (metadata == NULL) {
        return false;
    }
    struct tw_ctf_stream *stream = tw_ctf_stream_new(metadata, &visitor);
    gint32 most = (gint32)g_ascii_strtoll(argv[3], NULL, 10);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)most);
    for (size_t at = 0, piece = 0; at < size; at += piece) {
        piece = (size_t)g_rand_int_range(random, 1, most + 1);
        piece = MIN(piece, size - at);
        tw_ctf_stream_feed(stream, (const uint8_t *)bytes + at, piece);
        if (argv[4] != NULL) {
            tw_ctf_stream_idle(stream);
        }
    }
    bool ok = argv[4] != NULL || tw_ctf_stream_finish(stream, argv[1], err);
    tw_ctf_stream_free(stream);
    tw_ctf_metadata_free(metadata);
    return ok;
}

int main(int argc, char **argv)
{
    struct tw_error err = {0};
    bool ok;
    if (argc > 3) {
        ok = feed_pieces(argv, &err);
    } else {
        struct tw_ctf_reader *reader = argc == 2 ? tw_ctf_reader_open(argv[1], NULL, &err) : NULL;
        ok = reader != NULL && tw_ctf_reader_run(reader, &visitor, &err);
        tw_ctf_reader_close(reader);
    }
    fputs(err.text, stderr);
    return ok ? 0 : 1;
}
