/* Reads a FlatBuffer that may be damaged. Every offset is checked. After a bad one the buffer is marked and
 * reads give defaults, so a caller checks once, at the end. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct tw_flatbuffer {
    const uint8_t *bytes;
    size_t size;
    size_t budget; /* vector elements that may still be read; tables can share one vector without end */
    bool damaged, too_large;
    size_t damage_offset;
};

/* A table or a vector that is absent has `at` 0, and reads as empty. */
struct tw_flat_table {
    struct tw_flatbuffer *buffer;
    size_t at;
};

struct tw_flat_vector {
    struct tw_flatbuffer *buffer;
    size_t at, count, width;
};

struct tw_flat_table tw_flat_root(struct tw_flatbuffer *buffer);

/* For what the caller finds wrong, such as an index out of range. The first mark is kept. */
void tw_flat_mark_damage(struct tw_flatbuffer *buffer, size_t offset);

/* Take from the budget. False if it is spent. */
bool tw_flat_spend(struct tw_flatbuffer *buffer, size_t elements);

/* Fields are numbered from 0 in the schema's order. Integers are sign-extended from `width` bytes. */
int64_t tw_flat_int(struct tw_flat_table table, unsigned field, size_t width, int64_t fallback);
struct tw_flat_table tw_flat_table(struct tw_flat_table table, unsigned field);
struct tw_flat_vector tw_flat_vector(struct tw_flat_table table, unsigned field, size_t width);
struct tw_flat_vector tw_flat_tables(struct tw_flat_table table, unsigned field);

/* A new JSON string, which is empty if the field is absent. */
json_t *tw_flat_string(struct tw_flat_table table, unsigned field);

int64_t tw_flat_int_at(struct tw_flat_vector vector, size_t index);
struct tw_flat_table tw_flat_table_at(struct tw_flat_vector vector, size_t index);

/* The float whose bits were read as an integer of 4 bytes. */
float tw_flat_float(int64_t bits);

/* New JSON arrays. A float that is not finite is null. */
json_t *tw_flat_ints(struct tw_flat_vector vector);
json_t *tw_flat_floats(struct tw_flat_vector vector);
