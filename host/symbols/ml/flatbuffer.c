#include "symbols/ml/flatbuffer.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define OFFSET_SIZE 4

void tw_flat_mark_damage(struct tw_flatbuffer *buffer, size_t offset)
{
    if (!buffer->damaged) {
        buffer->damaged = true;
        buffer->damage_offset = offset;
    }
}

bool tw_flat_spend(struct tw_flatbuffer *buffer, size_t elements)
{
    buffer->too_large |= elements > buffer->budget;
    buffer->budget -= MIN(elements, buffer->budget);
    return !buffer->too_large;
}

/* `from` is the place that led here, which is what is wrong if the bytes are not in the buffer. */
static bool holds(struct tw_flatbuffer *buffer, uint64_t at, uint64_t size, size_t from)
{
    if (at > buffer->size || size > buffer->size - at) {
        tw_flat_mark_damage(buffer, from);
    }
    return !buffer->damaged;
}

static uint64_t read_unsigned(struct tw_flatbuffer *buffer, size_t at, size_t width)
{
    uint64_t value = 0;
    if (holds(buffer, at, width, MIN(at, buffer->size))) {
        memcpy(&value, buffer->bytes + at, width);
    }
    return GUINT64_FROM_LE(value);
}

static int64_t read_signed(struct tw_flatbuffer *buffer, size_t at, size_t width)
{
    unsigned unused = 64 - 8 * (unsigned)width;
    return (int64_t)(read_unsigned(buffer, at, width) << unused) >> unused;
}

/* Where the offset at `at` leads; 0 if nowhere. */
static size_t follow(struct tw_flatbuffer *buffer, size_t at)
{
    uint64_t target = at + read_unsigned(buffer, at, OFFSET_SIZE);
    if (target == at) {
        tw_flat_mark_damage(buffer, at);
    }
    return holds(buffer, target, OFFSET_SIZE, at) ? target : 0;
}

/* Where a field is; 0 if it is absent. */
static size_t locate(struct tw_flat_table table, unsigned field)
{
    if (table.at == 0) {
        return 0;
    }
    uint64_t vtable = table.at - (uint64_t)read_signed(table.buffer, table.at, OFFSET_SIZE);
    size_t entry = 4 + 2 * (size_t)field; /* after the sizes of the vtable and of the table */
    if (!holds(table.buffer, vtable, 4, table.at) || entry + 2 > read_unsigned(table.buffer, vtable, 2)) {
        return 0;
    }
    size_t offset = read_unsigned(table.buffer, vtable + entry, 2);
    return offset != 0 ? table.at + offset : 0;
}

struct tw_flat_table tw_flat_root(struct tw_flatbuffer *buffer)
{
    return (struct tw_flat_table){buffer, follow(buffer, 0)};
}

int64_t tw_flat_int(struct tw_flat_table table, unsigned field, size_t width, int64_t fallback)
{
    size_t at = locate(table, field);
    return at != 0 ? read_signed(table.buffer, at, width) : fallback;
}

struct tw_flat_table tw_flat_table(struct tw_flat_table table, unsigned field)
{
    size_t at = locate(table, field);
    return (struct tw_flat_table){table.buffer, at != 0 ? follow(table.buffer, at) : 0};
}

struct tw_flat_vector tw_flat_vector(struct tw_flat_table table, unsigned field, size_t width)
{
    struct tw_flatbuffer *buffer = table.buffer;
    size_t at = tw_flat_table(table, field).at;
    uint64_t count = at != 0 ? read_unsigned(buffer, at, OFFSET_SIZE) : 0;
    if (at == 0 || !holds(buffer, at + OFFSET_SIZE, count * width, at) ||
        !tw_flat_spend(buffer, width > 1 ? count : count / 16)) {
        return (struct tw_flat_vector){buffer, 0, 0, width};
    }
    return (struct tw_flat_vector){buffer, at + OFFSET_SIZE, count, width};
}

struct tw_flat_vector tw_flat_tables(struct tw_flat_table table, unsigned field)
{
    return tw_flat_vector(table, field, OFFSET_SIZE);
}

json_t *tw_flat_string(struct tw_flat_table table, unsigned field)
{
    struct tw_flat_vector text = tw_flat_vector(table, field, 1);
    g_autofree char *valid =
        g_utf8_make_valid((const char *)text.buffer->bytes + text.at, (gssize)text.count);
    return json_string(valid);
}

int64_t tw_flat_int_at(struct tw_flat_vector vector, size_t index)
{
    return index < vector.count ? read_signed(vector.buffer, vector.at + index * vector.width, vector.width)
                                : 0;
}

struct tw_flat_table tw_flat_table_at(struct tw_flat_vector vector, size_t index)
{
    size_t at = index < vector.count ? follow(vector.buffer, vector.at + index * OFFSET_SIZE) : 0;
    return (struct tw_flat_table){vector.buffer, at};
}

float tw_flat_float(int64_t bits)
{
    uint32_t narrow = (uint32_t)bits;
    float value;
    memcpy(&value, &narrow, sizeof value);
    return value;
}

json_t *tw_flat_ints(struct tw_flat_vector vector)
{
    json_t *list = json_array();
    for (size_t i = 0; i < vector.count; i++) {
        json_array_append_new(list, json_integer(tw_flat_int_at(vector, i)));
    }
    return list;
}

json_t *tw_flat_floats(struct tw_flat_vector vector)
{
    json_t *list = json_array();
    for (size_t i = 0; i < vector.count; i++) {
        float value = tw_flat_float(tw_flat_int_at(vector, i));
        json_array_append_new(list, isfinite(value) ? json_real(value) : json_null());
    }
    return list;
}
