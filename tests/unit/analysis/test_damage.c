/* Files that are cut short, damaged, or written by another version. */
#include "scenario.h"
#include "store/block.h"
#include "store/chunk.h"
#include "store/shared.h"

struct sample_chunk {
    struct tw_chunk_place place;
    uint64_t events;
};

struct sample {
    char *path; /* a scratch file */
    GByteArray *bytes;
    struct scenario *scenario;
    GArray *chunks;
    GArray *flushes; /* the file's size and the number of events at each, as two guint */
};

static uint64_t count_events(const struct tw_chunk *chunk)
{
    struct tw_bytes in = tw_bytes_of(chunk->data, chunk->size);
    struct tw_block block;
    uint64_t count = 0;
    while (chunk->kind.type == TW_CHUNK_EVENTS && tw_block_parse(&in, &block)) {
        for (struct tw_record record; tw_block_next(&block, &record);) {
            count += record.kind < TW_EVENT_KIND_COUNT;
        }
    }
    return count;
}

static struct tw_file *open_file(const char *path)
{
    struct tw_file *file = NULL;
    SUCCEEDS((file = tw_file_open(path, &err)) != NULL);
    return file;
}

static int make_sample(void **state)
{
    struct sample *sample = *state = g_new(struct sample, 1);
    sample->path = temporary_file();
    sample->chunks = g_array_new(false, false, sizeof(struct sample_chunk));
    sample->flushes = g_array_new(false, false, 2 * sizeof(guint));
    struct subject live = subject_create(sample->path);
    sample->scenario = scenario_new(7, live.sink);
    for (unsigned i = 0; i < 44; i++) {
        if (i == 40) {
            scenario_restart(sample->scenario);
        }
        scenario_play(sample->scenario, 40);
        SUCCEEDS(tw_trace_flush(live.trace, &err));
        subject_publish(&live);
        g_array_append_vals(sample->flushes,
                            (guint[]){overview_of(live.snapshot).file_bytes, sample->scenario->events->len},
                            1);
    }
    scenario_end(sample->scenario);
    subject_finish(&live);
    subject_close(&live);
    sample->bytes = read_file(sample->path);

    struct tw_file *file = open_file(sample->path);
    for (struct tw_chunk_place place = {.end = TW_FILE_HEADER_SIZE};
         tw_chunk_next(file, tw_file_size(file), &place);) {
        struct tw_chunk *chunk = tw_chunk_read(file, place.offset);
        g_array_append_vals(sample->chunks, &(struct sample_chunk){place, count_events(chunk)}, 1);
        tw_shared_release(chunk);
    }
    tw_file_close(file);
    return 0;
}

static int free_sample(void **state)
{
    struct sample *sample = *state;
    remove_file(sample->path);
    g_byte_array_unref(sample->bytes);
    scenario_free(sample->scenario);
    g_array_unref(sample->chunks);
    g_array_unref(sample->flushes);
    g_free(sample);
    return 0;
}

/* A complete span is exactly a true one. An incomplete one is the start of a true one. */
static void assert_no_wrong_span(const struct tw_snapshot *snapshot, const struct scenario *scenario)
{
    for (tw_id track = 1; track <= scenario->run * TRACKS_PER_RUN; track++) {
        for (uint32_t depth = 0; depth < SCENARIO_MAX_DEPTH; depth++) {
            g_autoptr(GArray) items = spans_of(whole(snapshot), track, depth, 0);
            guint at = 0;
            EACH(struct tw_span_item, item, items)
            {
                bool found = false;
                while (!found && at < scenario->spans->len) {
                    const struct true_span *span = &g_array_index(scenario->spans, struct true_span, at++);
                    found = span->track == track && span->depth == depth && span->label == item->label &&
                            span->start_ns == item->start_ns &&
                            (item->state == TW_SPAN_COMPLETE
                                 ? span->state == TW_SPAN_COMPLETE && span->end_ns == item->end_ns
                                 : span->end_ns >= item->end_ns);
                }
                assert_true(found);
            }
        }
    }
}

static bool is_in_file_gap(const struct tw_snapshot *snapshot, const struct seen_event *event)
{
    tw_id run = (event->track - 1) / TRACKS_PER_RUN + 1;
    g_autoptr(GArray) gaps = gaps_of((struct tw_query){snapshot, event->ns - 1, event->ns + 1, NULL}, run, 0);
    EACH(struct tw_gap_item, gap, gaps)
    {
        if (gap->cause == TW_GAP_FILE && gap->start_ns <= event->ns && event->ns <= gap->end_ns) {
            return true;
        }
    }
    return false;
}

/* Returns how many events there are. Each is a true one, and each that is missing lies in a gap, or at or
 * past the end. */
static guint assert_losses_show(const struct tw_snapshot *snapshot, const struct scenario *scenario)
{
    g_autoptr(GArray) events = events_of(whole(snapshot), (struct tw_event_filter){.kinds = ALL_KINDS});
    int64_t end_ns = overview_of(snapshot).end_ns;
    guint found = 0;
    EACH(struct true_event, event, scenario->events)
    {
        if (found < events->len &&
            same_event(&event->seen, &g_array_index(events, struct seen_event, found))) {
            assert_int_equal(event->seen.ns, g_array_index(events, struct seen_event, found++).ns);
        } else {
            assert_true(event->seen.ns >= end_ns || is_in_file_gap(snapshot, &event->seen));
        }
    }
    assert_int_equal(found, events->len);
    return found;
}

static void check_prefix(const struct sample *sample, guint size)
{
    guint flushed = 0;
    for (guint i = 0; i < sample->flushes->len; i++) {
        const guint *flush = (const guint *)(void *)sample->flushes->data + 2 * i;
        flushed = flush[0] <= size ? flush[1] : flushed;
    }
    write_file(sample->path, sample->bytes->data, size);
    struct subject opened = subject_open(sample->path);
    assert_true(overview_of(opened.snapshot).truncated);
    assert_true(assert_losses_show(opened.snapshot, sample->scenario) >= flushed);
    assert_no_wrong_span(opened.snapshot, sample->scenario);
    subject_close(&opened);

    g_autoptr(GByteArray) after = read_file(sample->path);
    assert_int_equal(after->len, size);
    assert_memory_equal(after->data, sample->bytes->data, size);
}

static void test_any_prefix_opens(void **state)
{
    const struct sample *sample = *state;
    g_autoptr(GRand) random = g_rand_new_with_seed(8);
    for (guint size = 0; size < 50; size++) {
        check_prefix(sample, size);
    }
    EACH(struct sample_chunk, chunk, sample->chunks)
    {
        check_prefix(sample, chunk->place.offset);
        check_prefix(sample, g_rand_int_range(random, chunk->place.offset + 1, chunk->place.end));
    }
}

static void check_flip(const struct sample *sample, const struct sample_chunk *chunk, guint at, guint size)
{
    sample->bytes->data[at] ^= 0x10;
    write_file(sample->path, sample->bytes->data, size);
    sample->bytes->data[at] ^= 0x10;

    struct subject opened = subject_open(sample->path);
    assert_int_equal(assert_losses_show(opened.snapshot, sample->scenario),
                     sample->scenario->events->len - chunk->events);
    assert_no_wrong_span(opened.snapshot, sample->scenario);
    struct tw_overview overview = overview_of(opened.snapshot);
    assert_int_equal(overview.site_count, SCENARIO_SITES);
    if (chunk->events > 0) {
        assert_int_equal(overview.notice_count, 1);
        assert_int_equal(tw_query_notice(opened.snapshot, 0)->offset, chunk->place.offset);
    }
    subject_close(&opened);
}

static void test_a_flipped_byte_costs_only_its_chunk(void **state)
{
    const struct sample *sample = *state;
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    guint state_offset =
        g_array_index(sample->chunks, struct sample_chunk, sample->chunks->len - 2).place.offset;
    bool types_seen[TW_CHUNK_FOOTER + 1] = {false};
    EACH(struct sample_chunk, chunk, sample->chunks)
    {
        guint in_header = chunk->place.offset + g_rand_int_range(random, 0, sizeof(struct tw_chunk_header));
        guint anywhere = g_rand_int_range(random, chunk->place.offset, chunk->place.end);
        check_flip(sample, chunk, anywhere, sample->bytes->len); /* found, if at all, by a query */
        if (chunk->place.offset < state_offset) {
            check_flip(sample, chunk, g_rand_boolean(random) ? in_header : anywhere,
                       state_offset); /* found on opening */
        }
        types_seen[chunk->place.kind.type] = true;
    }
    assert_memory_equal(types_seen, ((bool[]){false, true, true, true, true, true}), sizeof types_seen);
}

static void test_exact_statistics_are_of_the_spans_that_can_be_read(void **state)
{
    const struct sample *sample = *state;
    const struct sample_chunk *chunk = &g_array_index(sample->chunks, struct sample_chunk, 2);
    assert_true(chunk->events > 0);
    sample->bytes->data[chunk->place.end - 1] ^= 1;
    write_file(sample->path, sample->bytes->data, sample->bytes->len);
    sample->bytes->data[chunk->place.end - 1] ^= 1;

    struct subject opened = subject_open(sample->path);
    g_autoptr(GArray) rows = stats_of(whole(opened.snapshot), true);
    int64_t total_ns = 0;
    EACH(struct tw_stats_row, row, rows)
    {
        total_ns += row->kind == TW_STATS_FRAME ? row->total_ns : 0;
    }
    for (tw_id run = 0; run < 2; run++) {
        g_autoptr(GArray) frames = spans_of(whole(opened.snapshot), run * TRACKS_PER_RUN + FRAMES + 1, 0, 0);
        EACH(struct tw_span_item, frame, frames)
        {
            total_ns -= frame->state == TW_SPAN_COMPLETE ? frame->busy_ns : 0;
        }
    }
    assert_int_equal(total_ns, 0);
    subject_close(&opened);
}

/* Copy the sample as a later version would write it: with another index, and a chunk of `extra` kind. */
static void write_as_later_version(const struct sample *sample, struct tw_chunk_kind extra)
{
    char *original = temporary_file();
    write_file(original, sample->bytes->data, sample->bytes->len);
    struct tw_file *in = open_file(original);
    struct tw_chunk_writer out = {0};
    SUCCEEDS((out.file = tw_file_create(sample->path, true, &err)) != NULL);
    g_autoptr(GByteArray) payload = g_byte_array_append(g_byte_array_new(), (const guint8 *)"news", 4);
    SUCCEEDS(tw_chunk_append(&out, extra, payload, &err));
    EACH(struct sample_chunk, listed, sample->chunks)
    {
        struct tw_chunk *chunk = tw_chunk_read(in, listed->place.offset);
        struct tw_chunk_kind kind = tw_chunk_kind_of(chunk->kind.type);
        kind.version += !(kind.flags & TW_CHUNK_MUST_UNDERSTAND);
        g_byte_array_append(g_byte_array_set_size(payload, 0), chunk->data, chunk->size);
        SUCCEEDS(tw_chunk_append(&out, kind, payload, &err));
        tw_shared_release(chunk);
    }
    tw_chunk_writer_clear(&out);
    tw_file_close(out.file);
    tw_file_close(in);
    remove_file(original);
}

static void test_an_unknown_chunk_is_passed_over_and_another_index_is_rebuilt(void **state)
{
    const struct sample *sample = *state;
    write_as_later_version(sample, (struct tw_chunk_kind){.type = 900, .version = 1});
    struct subject opened = subject_open(sample->path);
    assert_agrees(opened.snapshot, sample->scenario, 8);
    assert_false(overview_of(opened.snapshot).truncated);
    assert_int_equal(overview_of(opened.snapshot).notice_count, 0);
    subject_close(&opened);
}

static void assert_refused(const char *path, const char *words)
{
    struct tw_error err = {0};
    assert_null(tw_trace_open(path, &err));
    assert_int_equal(err.status, TW_ERR_UNSUPPORTED);
    assert_non_null(strstr(err.text, words));
}

static void test_what_must_be_understood_is_refused(void **state)
{
    const struct sample *sample = *state;
    write_as_later_version(sample, (struct tw_chunk_kind){900, 1, TW_CHUNK_MUST_UNDERSTAND});
    assert_refused(sample->path, "byte 12: a chunk of type 900");
    write_as_later_version(sample, (struct tw_chunk_kind){TW_CHUNK_EVENTS, 2, TW_CHUNK_MUST_UNDERSTAND});
    assert_refused(sample->path, "version 2, but this build reads up to version 1");

    sample->bytes->data[8] = 7;
    write_file(sample->path, sample->bytes->data, sample->bytes->len);
    sample->bytes->data[8] = 1;
    assert_refused(sample->path, "version 7, but this build reads up to 1");
}

static void query_everything(const struct tw_snapshot *snapshot)
{
    for (tw_id id = 1; id <= TRACKS_PER_RUN; id++) {
        g_array_unref(spans_of(whole(snapshot), id, 0, 0));
        g_array_unref(spans_of(whole(snapshot), id, 1, 100000));
        g_array_unref(samples_of(whole(snapshot), id, 1000));
        g_array_unref(marks_of(whole(snapshot), id, 1000));
        g_array_unref(gaps_of(whole(snapshot), id, 0));
        detail_at(snapshot, id, 0, 100000);
    }
    g_array_unref(events_of(whole(snapshot), (struct tw_event_filter){.kinds = ALL_KINDS}));
    g_array_unref(stats_of(whole(snapshot), true));
}

/* Checksums are no defence against a file that was made wrong. It opens, or is refused as corrupt. */
static void test_nonsense_with_good_checksums_is_harmless(void **state)
{
    const struct sample *sample = *state;
    g_autoptr(GRand) random = g_rand_new_with_seed(10);
    char *original = temporary_file();
    write_file(original, sample->bytes->data, sample->bytes->len);
    struct tw_file *in = open_file(original);
    unsigned opened_count = 0;
    for (unsigned round = 0; round < 150; round++) {
        struct tw_chunk_writer out = {0};
        SUCCEEDS((out.file = tw_file_create(sample->path, true, &err)) != NULL);
        guint victim = round % 3 == 0 ? sample->chunks->len - 2 : g_rand_int(random) % sample->chunks->len;
        const struct tw_chunk_place *place =
            &g_array_index(sample->chunks, struct sample_chunk, victim).place;
        struct tw_chunk *chunk = tw_chunk_read(in, place->offset);
        g_autoptr(GByteArray) payload = g_byte_array_append(g_byte_array_new(), chunk->data, chunk->size);
        payload->data[g_rand_int(random) % payload->len] = (uint8_t)g_rand_int(random);
        SUCCEEDS(tw_file_append(out.file, sample->bytes->data + TW_FILE_HEADER_SIZE,
                                place->offset - TW_FILE_HEADER_SIZE, &err));
        SUCCEEDS(tw_chunk_append(&out, tw_chunk_kind_of(chunk->kind.type), payload, &err));
        tw_shared_release(chunk);
        tw_chunk_writer_clear(&out);
        tw_file_close(out.file);

        struct tw_error failure = {0};
        struct tw_trace *trace = tw_trace_open(sample->path, &failure);
        assert_int_equal(failure.status, trace != NULL ? TW_OK : TW_ERR_CORRUPT);
        if (trace != NULL) {
            struct subject opened = {trace, NULL, tw_trace_snapshot(trace)};
            query_everything(opened.snapshot);
            subject_close(&opened);
            opened_count++;
        }
    }
    assert_in_range(opened_count, 75, 149);
    tw_file_close(in);
    remove_file(original);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_prefix_opens),
        cmocka_unit_test(test_a_flipped_byte_costs_only_its_chunk),
        cmocka_unit_test(test_exact_statistics_are_of_the_spans_that_can_be_read),
        cmocka_unit_test(test_an_unknown_chunk_is_passed_over_and_another_index_is_rebuilt),
        cmocka_unit_test(test_what_must_be_understood_is_refused),
        cmocka_unit_test(test_nonsense_with_good_checksums_is_harmless),
    };
    return cmocka_run_group_tests(tests, make_sample, free_sample);
}
