#include "decode/defmt/frame.h"

#include <string.h>

/* Nesting and counts come from the wire, and an element may take no bytes at all. */
#define MAX_NESTING 128
#define FREE_NODES 8192
#define NODES_PER_BYTE 64

struct reader {
    struct tw_defmt_frame *frame;
    const uint8_t *start, *at, *end;
    unsigned nesting;
    bool is_short;
};

static const uint8_t *take(struct reader *in, size_t size)
{
    if ((size_t)(in->end - in->at) < size) {
        in->is_short = true;
        return NULL;
    }
    in->at += size;
    return in->at - size;
}

static inline bool read_number(struct reader *in, size_t size, tw_u128 *number)
{
    const uint8_t *bytes = take(in, size);
    if (bytes == NULL) {
        return false;
    }
    uint64_t value = 0;
    switch (size) {
    case 1:
        value = *bytes;
        break;
    case 2:
        memcpy(&value, bytes, 2);
        break;
    case 4:
        memcpy(&value, bytes, 4);
        break;
    case 8:
        memcpy(&value, bytes, 8);
        break;
    default:
        memcpy(number, bytes, sizeof *number);
        return true;
    }
    *number = value;
    return true;
}

static bool read_count(struct reader *in, const struct tw_defmt_arg *arg, uint32_t *count)
{
    tw_u128 number = arg->size;
    bool ok = arg->size != TW_DEFMT_COUNTED || read_number(in, 4, &number);
    *count = (uint32_t)number;
    return ok && *count <= TW_DEFMT_MAX_FRAME_SIZE;
}

static bool add_nodes(struct reader *in, uint32_t count, uint32_t *first)
{
    *first = in->frame->node_count;
    in->frame->node_count += count;
    size_t allowed = FREE_NODES + NODES_PER_BYTE * (size_t)(in->at - in->start);
    return in->frame->node_count <= MIN(allowed, TW_DEFMT_MAX_NODES);
}

bool tw_defmt_is_text(const char *bytes, size_t size)
{
    const char *at = bytes;
    while (!g_utf8_validate_len(at, (size_t)(bytes + size - at), &at)) {
        if (*at++ != '\0') {
            return false;
        }
    }
    return true;
}

double tw_defmt_real(uint64_t bits, size_t size)
{
    float single = 0;
    double value = 0;
    memcpy(&single, &bits, sizeof single);
    memcpy(&value, &bits, sizeof value);
    return size == sizeof single ? single : value;
}

/* NULL unless the next index is of something that a value may refer to. */
static const struct tw_defmt_entry *read_entry(struct reader *in)
{
    tw_u128 index = 0;
    const struct tw_defmt_entry *entry = read_number(in, 2, &index) ? in->frame->table->entries[index] : NULL;
    return entry != NULL && !entry->is_statement ? entry : NULL;
}

static bool read_args(struct reader *in, const struct tw_defmt_template *format, uint32_t *first);

static bool read_nested(struct reader *in, const struct tw_defmt_entry *entry, union tw_defmt_node *node)
{
    node->format = entry->format;
    node->next = 0;
    if (entry->variants != NULL) {
        guint count = entry->variants->len;
        size_t size = count <= UINT8_MAX ? 1 : count <= UINT16_MAX ? 2 : 4;
        tw_u128 variant = 0;
        if (!read_number(in, size, &variant) || variant >= count) {
            return false;
        }
        node->format = entry->variants->pdata[variant];
    }
    return read_args(in, node->format, &node->args);
}

static union tw_defmt_node *add_element(struct reader *in, union tw_defmt_node *previous)
{
    return add_nodes(in, 1, &previous->next) ? &in->frame->nodes[previous->next] : NULL;
}

static bool read_list(struct reader *in, const struct tw_defmt_arg *arg, union tw_defmt_node *node)
{
    uint32_t count = 0;
    const struct tw_defmt_entry *entry = read_count(in, arg, &count) ? read_entry(in) : NULL;
    node->next = 0;
    for (; entry != NULL && count > 0; count--) {
        if ((node = add_element(in, node)) == NULL || !read_nested(in, entry, node)) {
            return false;
        }
    }
    return entry != NULL;
}

static bool read_sequence(struct reader *in, union tw_defmt_node *node)
{
    for (;;) {
        node->next = 0;
        if (in->end - in->at >= 2 && in->at[0] == 0 && in->at[1] == 0) {
            in->at += 2;
            return true;
        }
        const struct tw_defmt_entry *entry = read_entry(in);
        if (entry == NULL || (node = add_element(in, node)) == NULL) {
            return false;
        }
        node->format = entry->format;
        if (!read_args(in, node->format, &node->args)) {
            return false;
        }
    }
}

static bool read_string(struct reader *in, const struct tw_defmt_arg *arg, union tw_defmt_node *node)
{
    uint32_t count = 0;
    if (arg->type == TW_DEFMT_PRINTED) {
        const uint8_t *end = memchr(in->at, 0xff, (size_t)(in->end - in->at));
        count = (uint32_t)((end != NULL ? end : in->end) - in->at);
    } else if (!read_count(in, arg, &count)) {
        return false;
    }
    node->size = count;
    node->data = (const char *)take(in, (size_t)count + (arg->type == TW_DEFMT_PRINTED));
    return node->data != NULL && (arg->type == TW_DEFMT_BYTES || tw_defmt_is_text(node->data, count));
}

static bool read_compound(struct reader *in, const struct tw_defmt_arg *arg, union tw_defmt_node *node)
{
    if (arg->type == TW_DEFMT_LIST) {
        return read_list(in, arg, node);
    }
    if (arg->type == TW_DEFMT_SEQUENCE) {
        return read_sequence(in, node);
    }
    if (arg->type != TW_DEFMT_NESTED && arg->type != TW_DEFMT_INTERNED) {
        return read_string(in, arg, node);
    }
    const struct tw_defmt_entry *entry = read_entry(in);
    if (entry != NULL && arg->type == TW_DEFMT_INTERNED) {
        node->data = entry->text->str;
        node->size = entry->text->len;
        return true;
    }
    return entry != NULL && read_nested(in, entry, node);
}

static inline bool read_scalar(struct reader *in, const struct tw_defmt_arg *arg, tw_u128 *number)
{
    if (!read_number(in, arg->size, number)) {
        return false;
    }
    if (arg->type == TW_DEFMT_SIGNED && arg->size < sizeof *number) {
        tw_u128 sign = (tw_u128)1 << (8 * arg->size - 1);
        *number = (*number ^ sign) - sign;
    } else if (arg->type == TW_DEFMT_BITS) {
        *number <<= arg->low / 8 * 8;
    }
    return arg->type == TW_DEFMT_BOOL ? *number <= 1
                                      : arg->type != TW_DEFMT_CHAR || g_unichar_validate((gunichar)*number);
}

static bool read_args(struct reader *in, const struct tw_defmt_template *format, uint32_t *first)
{
    if (format == NULL || in->nesting == MAX_NESTING || !add_nodes(in, format->arg_count, first)) {
        return false;
    }
    in->nesting++;
    union tw_defmt_node *nodes = &in->frame->nodes[*first];
    for (uint32_t i = 0; i < format->arg_count; i++) {
        const struct tw_defmt_arg *arg = &format->args[i];
        if (!(arg->type <= TW_DEFMT_CHAR ? read_scalar(in, arg, &nodes[i].number)
                                         : read_compound(in, arg, &nodes[i]))) {
            return false;
        }
    }
    in->nesting--;
    return true;
}

enum tw_defmt_verdict tw_defmt_frame_read(struct tw_defmt_frame *frame, const uint8_t *bytes, size_t size)
{
    struct reader in = {frame, bytes, bytes, bytes + MIN(size, TW_DEFMT_MAX_FRAME_SIZE), 0, false};
    const struct tw_defmt_table *table = frame->table;
    tw_u128 index = 0;
    const struct tw_defmt_entry *entry = read_number(&in, 2, &index) ? table->entries[index] : NULL;
    frame->index = (uint16_t)index;
    frame->node_count = 1;
    if (entry != NULL && entry->is_statement &&
        (table->timestamp == NULL || read_args(&in, table->timestamp->format, &frame->timestamp_args)) &&
        read_args(&in, entry->format, &frame->args)) {
        frame->size = (size_t)(in.at - bytes);
        return TW_DEFMT_WHOLE;
    }
    return in.is_short && size < TW_DEFMT_MAX_FRAME_SIZE ? TW_DEFMT_SHORT : TW_DEFMT_MALFORMED;
}

uint8_t *tw_defmt_rzcobs_decode(const uint8_t *bytes, size_t size, uint8_t *end)
{
    uint8_t *out = end;
    while (size > 0) {
        unsigned code = bytes[--size];
        if (code < 0x80) { /* seven bytes, of which the set bits say which are zeros */
            out -= 7;
            memset(out, 0, 7);
            for (unsigned others = code ^ 0x7f; others != 0;) {
                int place = 31 - __builtin_clz(others);
                if (size == 0) {
                    return NULL;
                }
                out[place] = bytes[--size];
                others ^= 1U << place;
            }
            continue;
        }
        size_t run = (code & 0x7f) + 7;
        if (size < run) {
            return NULL;
        }
        if (code != 0xff) {
            *--out = 0;
        }
        size -= run;
        out -= run;
        memcpy(out, bytes + size, run);
    }
    return out;
}
