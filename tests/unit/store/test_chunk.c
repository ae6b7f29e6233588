/* The container: what a chunk's header may claim, and where a chunk may be found. */
#include <xxhash.h>

#include "store/chunk.h"
#include "store/maxima.h"
#include "store/shared.h"
#include "unit.h"

static int set_up(void **state)
{
    struct tw_error err = {0};
    struct tw_chunk_writer *writer = *state = g_new0(struct tw_chunk_writer, 1);
    writer->file = tw_file_create(NULL, false, &err);
    return writer->file == NULL;
}

static int tear_down(void **state)
{
    struct tw_chunk_writer *writer = *state;
    tw_chunk_writer_clear(writer);
    tw_file_close(writer->file);
    g_free(writer);
    return 0;
}

/* Write a chunk of zeros, and return its bytes as they are in the file. */
static GByteArray *append_zeros(struct tw_chunk_writer *writer, guint size)
{
    struct tw_error err = {0};
    uint64_t offset = tw_file_end(writer->file);
    GByteArray *bytes = g_byte_array_set_size(g_byte_array_new(), size);
    memset(bytes->data, 0, size);
    assert_true(tw_chunk_append(writer, tw_chunk_kind_of(TW_CHUNK_EVENTS), bytes, &err));
    g_byte_array_set_size(bytes, (guint)(tw_file_end(writer->file) - offset));
    assert_true(tw_file_read(writer->file, offset, bytes->data, bytes->len));
    return bytes;
}

/* Append a chunk with these sizes in its header and good checksums, and say whether it can be read. */
static bool reads_with_sizes(struct tw_file *file, const GByteArray *chunk, uint32_t stored_size,
                             uint32_t size)
{
    struct tw_error err = {0};
    struct tw_chunk_header header;
    uint64_t offset = tw_file_end(file);
    memcpy(&header, chunk->data, sizeof header);
    header.stored_size = stored_size;
    header.size = size;
    header.header_hash = XXH3_64bits_withSeed(&header, 24, offset);
    assert_true(tw_file_append(file, &header, sizeof header, &err));
    assert_true(tw_file_append(file, chunk->data + sizeof header, chunk->len - sizeof header, &err));
    struct tw_chunk *read = tw_chunk_read(file, offset);
    bool was_read = read != NULL;
    tw_shared_release(read);
    return was_read;
}

static void test_sizes_are_checked(void **state)
{
    struct tw_chunk_writer *writer = *state;
    g_autoptr(GByteArray) chunk = append_zeros(writer, 100000);
    uint32_t stored_size = chunk->len - sizeof(struct tw_chunk_header);
    assert_true(reads_with_sizes(writer->file, chunk, stored_size, 100000));
    assert_false(reads_with_sizes(writer->file, chunk, stored_size, 99999));
    assert_false(reads_with_sizes(writer->file, chunk, stored_size, 100001));
    assert_false(reads_with_sizes(writer->file, chunk, stored_size, TW_MAX_CHUNK_SIZE + 1));
    assert_false(reads_with_sizes(writer->file, chunk, UINT32_MAX, UINT32_MAX));
}

static void test_a_walk_passes_over_a_copied_chunk_to_the_next_true_one(void **state)
{
    struct tw_chunk_writer *writer = *state;
    struct tw_error err = {0};
    g_autoptr(GByteArray) chunk = append_zeros(writer, 1000);
    for (int i = 0; i < 200; i++) { /* more than one window of the search */
        assert_true(tw_file_append(writer->file, chunk->data, chunk->len, &err));
    }
    uint64_t next = tw_file_end(writer->file);
    g_byte_array_unref(append_zeros(writer, 1000));

    struct tw_chunk_place place = {.end = TW_FILE_HEADER_SIZE + chunk->len};
    assert_true(tw_chunk_next(writer->file, tw_file_end(writer->file), &place));
    assert_int_equal(place.found, TW_PLACE_DAMAGED);
    assert_int_equal(place.end, next);
    assert_true(tw_chunk_next(writer->file, tw_file_end(writer->file), &place));
    assert_int_equal(place.found, TW_PLACE_CHUNK);
    assert_false(tw_chunk_next(writer->file, tw_file_end(writer->file), &place));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(test_sizes_are_checked, set_up, tear_down),
        cmocka_unit_test_setup_teardown(test_a_walk_passes_over_a_copied_chunk_to_the_next_true_one, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
