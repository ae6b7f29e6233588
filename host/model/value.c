#include "model/value.h"

#include <math.h>
#include <string.h>

#include "base/varint.h"

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "floating-point values are copied in the host's byte order");

static bool has_data(struct tw_value value)
{
    return value.type == TW_VALUE_STRING || value.type == TW_VALUE_BYTES;
}

uint8_t *tw_value_put_head(uint8_t *head, struct tw_value value)
{
    uint8_t *end = head + 1;
    *head = (uint8_t)value.type;
    if (value.type == TW_VALUE_FLOAT) {
        float narrow = (float)value.f;
        memcpy(end, &narrow, sizeof narrow);
        end += sizeof narrow;
    } else if (value.type == TW_VALUE_DOUBLE) {
        memcpy(end, &value.f, sizeof value.f);
        end += sizeof value.f;
    } else if (value.type == TW_VALUE_INT) {
        end = tw_varint_put(end, tw_zigzag(value.i));
    } else if (value.type != TW_VALUE_NULL) {
        end = tw_varint_put(end, has_data(value) ? value.size : value.u);
    }
    return end;
}

void tw_value_append(GByteArray *args, struct tw_value value)
{
    uint8_t head[1 + TW_VARINT_MAX];
    g_byte_array_append(args, head, (guint)(tw_value_put_head(head, value) - head));
    if (has_data(value) && value.size > 0) {
        g_byte_array_append(args, (const guint8 *)value.data, (guint)value.size);
    }
}

static bool take(struct tw_value_reader *in, void *out, size_t size)
{
    if ((size_t)(in->end - in->at) < size) {
        return false;
    }
    memcpy(out, in->at, size);
    in->at += size;
    return true;
}

static bool read_body(struct tw_value_reader *in, struct tw_value *value)
{
    uint64_t number = 0;
    float narrow = 0;

    switch (value->type) {
    case TW_VALUE_NULL:
        return true;
    case TW_VALUE_BOOL:
    case TW_VALUE_UINT:
    case TW_VALUE_POINTER:
    case TW_VALUE_ARRAY:
    case TW_VALUE_MAP:
        return tw_varint_get(&in->at, in->end, &value->u);
    case TW_VALUE_INT:
        if (!tw_varint_get(&in->at, in->end, &number)) {
            return false;
        }
        value->i = tw_unzigzag(number);
        return true;
    case TW_VALUE_FLOAT:
        if (!take(in, &narrow, sizeof narrow)) {
            return false;
        }
        value->f = narrow;
        return true;
    case TW_VALUE_DOUBLE:
        return take(in, &value->f, sizeof value->f);
    case TW_VALUE_STRING:
    case TW_VALUE_BYTES:
        if (!tw_varint_get(&in->at, in->end, &number) || number > (uint64_t)(in->end - in->at)) {
            return false;
        }
        value->data = (const char *)in->at;
        value->size = number;
        in->at += number;
        return true;
    }
    return false;
}

bool tw_value_next(struct tw_value_reader *in, struct tw_value *value)
{
    if (in->at == in->end) {
        return false;
    }
    *value = (struct tw_value){.type = *in->at++};
    if (!read_body(in, value)) {
        in->at = in->end;
        return false;
    }
    return true;
}

double tw_value_number(const struct tw_value *value)
{
    switch (value->type) {
    case TW_VALUE_INT:
        return (double)value->i;
    case TW_VALUE_BOOL:
    case TW_VALUE_UINT:
    case TW_VALUE_POINTER:
        return (double)value->u;
    case TW_VALUE_FLOAT:
    case TW_VALUE_DOUBLE:
        return value->f;
    default:
        return NAN;
    }
}
