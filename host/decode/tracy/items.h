/* The items of Tracy's stream, in every protocol: a type byte, packed little-endian fields, perhaps a tail.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* In the order in which a client is tried. */
#define TW_TRACY_PROTOCOL_COUNT 7
extern const uint32_t tw_tracy_protocols[TW_TRACY_PROTOCOL_COUNT];

#define TW_TRACY_PROTOCOL_LIST "64, 66, 69, 74, 76, 82 and 83 (Tracy 0.10 to 0.15)"

/* What an item means, whichever number and form it has. */
enum tw_tracy_op {
    TW_TRACY_UNKNOWN,
    TW_TRACY_NOTHING,
    TW_TRACY_UNSHOWN,
    TW_TRACY_UNSHOWN_AT, /* a source location, which takes its turn among the queries all the same */

    TW_TRACY_THREAD,
    TW_TRACY_BEGIN,
    TW_TRACY_BEGIN_DESCRIBED,
    TW_TRACY_END,
    TW_TRACY_ZONE_ID,
    TW_TRACY_ZONE_TEXT,
    TW_TRACY_ZONE_NAME,
    TW_TRACY_ZONE_VALUE,
    TW_TRACY_ZONE_COLOUR,
    TW_TRACY_FIBER_ENTER,
    TW_TRACY_FIBER_LEAVE,

    TW_TRACY_MESSAGE,
    TW_TRACY_LITERAL,
    TW_TRACY_APP_INFO,
    TW_TRACY_CRASH,
    TW_TRACY_FRAME,
    TW_TRACY_FRAME_END,
    TW_TRACY_VSYNC,
    TW_TRACY_PLOT_INT,
    TW_TRACY_PLOT_FLOAT,
    TW_TRACY_PLOT_DOUBLE,
    TW_TRACY_CPU_USE,
    TW_TRACY_SECTION_ENTER,
    TW_TRACY_SECTION_LEAVE,

    TW_TRACY_LOCK_ANNOUNCE,
    TW_TRACY_LOCK_NAME,
    TW_TRACY_LOCK_WAIT,
    TW_TRACY_LOCK_OBTAIN,
    TW_TRACY_LOCK_RELEASE,
    TW_TRACY_LOCK_END,
    TW_TRACY_POOL,
    TW_TRACY_ALLOCATE,
    TW_TRACY_FREE,
    TW_TRACY_DISCARD,
    TW_TRACY_SAMPLE,
    TW_TRACY_SWITCH,
    TW_TRACY_WAKEUP,

    /* What a later item takes. */
    TW_TRACY_STRING,
    TW_TRACY_SECOND_STRING,
    TW_TRACY_DESCRIPTION,
    TW_TRACY_STACK,
    TW_TRACY_SCRIPT_STACK,
    TW_TRACY_THREAD_STACK, /* the last stack is for this thread's next zone or message */
    TW_TRACY_SERIAL_STACK, /* or for the next allocation */

    /* Answers to queries. */
    TW_TRACY_TEXT,
    TW_TRACY_LOCATION,
    TW_TRACY_FRAME_COUNT,
    TW_TRACY_STACK_FRAME,
    TW_TRACY_FOREIGN_THREAD,
    TW_TRACY_NO_ANSWER,
    TW_TRACY_TERMINATE,
};

/* By their numbers since protocol 66. */
enum tw_tracy_query {
    TW_TRACY_ASK_TO_CLOSE,
    TW_TRACY_ASK_STRING,
    TW_TRACY_ASK_THREAD,
    TW_TRACY_ASK_LOCATION,
    TW_TRACY_ASK_PLOT,
    TW_TRACY_ASK_FRAME_SET,
    TW_TRACY_ASK_FIBER = 7,
    TW_TRACY_ASK_FOREIGN,
    TW_TRACY_ASK_SYMBOL = 10,
    TW_TRACY_QUERY_COUNT
};

/* A time is absolute, or a step from the last one of the same clock. */
enum tw_tracy_clock {
    TW_TRACY_UNTIMED,
    TW_TRACY_ABSOLUTE,
    TW_TRACY_BY_THREAD,
    TW_TRACY_SERIAL,
    TW_TRACY_BY_KERNEL,
    TW_TRACY_CLOCK_COUNT
};

enum {
    TW_TRACY_HAS_STACK = 1,
    TW_TRACY_HAS_POOL = 2,
    TW_TRACY_HAS_STRING = 4,
    TW_TRACY_IS_SHARED = 8,
};

/* What the items that have no place on the timeline are counted as. */
enum tw_tracy_unshown {
    TW_TRACY_GPU_ZONES,
    TW_TRACY_FRAME_IMAGES,
    TW_TRACY_WAIT_STACKS,
    TW_TRACY_HARDWARE_SAMPLES,
    TW_TRACY_POWER_READINGS,
    TW_TRACY_PARAMETERS,
    TW_TRACY_LOCK_MARKS,
    TW_TRACY_UNTIMED_SWITCHES,
    TW_TRACY_CROWDED_SECTIONS,
    TW_TRACY_UNSHOWN_COUNT
};

/* The types of a zone's two items, with 64-bit times. */
enum {
    TW_TRACY_BEGIN_TO_76 = 15,
    TW_TRACY_END_TO_76 = 17,
    TW_TRACY_BEGIN_FROM_82 = 19,
    TW_TRACY_END_FROM_82 = 25,
};

struct tw_tracy_layout {
    uint64_t time_mask; /* over 8 bytes */
    uint64_t time_bias; /* added to a step that is not negative */
    uint8_t op;
    uint8_t size; /* with the type byte, without the tail */
    uint8_t clock, time_at;
    uint8_t length_size; /* of the tail's length; 0 if there is no tail */
    uint8_t flags;
    uint8_t detail; /* the query that a text answers, or what an unshown item is */
    uint16_t length_bias;
};

struct tw_tracy_dialect {
    struct tw_tracy_layout layouts[256]; /* by type */
    uint32_t protocol;
};

void tw_tracy_dialect_init(struct tw_tracy_dialect *dialect, uint32_t protocol);

/* Memory that holds items must be readable for this many bytes past the last. */
#define TW_TRACY_PADDING 16

struct tw_tracy_item {
    const struct tw_tracy_layout *layout;
    const uint8_t *bytes; /* from the type byte on */
    const char *tail;
    size_t tail_size;
};

static inline uint32_t tw_tracy_u32(const void *at)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return GUINT32_FROM_LE(value);
}

static inline uint64_t tw_tracy_u64(const void *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return GUINT64_FROM_LE(value);
}

/* The last field of an item, if that is an address. */
static inline uint64_t tw_tracy_last_u64(const struct tw_tracy_item *item)
{
    return tw_tracy_u64(item->bytes + item->layout->size - 8);
}

/* Read the item at `at`, which is before `end`. Returns what follows; NULL if it is unknown or cut short. */
static inline const uint8_t *tw_tracy_item_parse(const struct tw_tracy_dialect *dialect, const uint8_t *at,
                                                 const uint8_t *end, struct tw_tracy_item *item)
{
    const struct tw_tracy_layout *layout = &dialect->layouts[*at];
    size_t left = (size_t)(end - at);
    size_t head = (size_t)layout->size + layout->length_size;
    if (layout->op == TW_TRACY_UNKNOWN || head > left) {
        return NULL;
    }
    *item = (struct tw_tracy_item){layout, at, (const char *)at + head, 0};
    if (layout->length_size > 0) {
        uint64_t mask = (UINT64_C(1) << 8 * layout->length_size) - 1;
        item->tail_size = (tw_tracy_u32(at + layout->size) & mask) + layout->length_bias;
    }
    return item->tail_size <= left - head ? at + head + item->tail_size : NULL;
}

/* The address of a literal message's text. From protocol 82 on it shares its field with the severity. */
static inline uint64_t tw_tracy_literal(const struct tw_tracy_dialect *dialect,
                                        const struct tw_tracy_item *item)
{
    return tw_tracy_last_u64(item) >> (dialect->protocol >= 82 ? 8 : 0);
}
