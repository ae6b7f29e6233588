#include "decode/native/args.h"

#include <string.h>

#include "model/printf.h"

void tw_native_signature_init(struct tw_native_signature *signature, const struct tw_firmware_site *site)
{
    *signature = (struct tw_native_signature){.count = site->type_count};
    memcpy(signature->types, site->types, sizeof signature->types);
    if (site->kind != TW_TAG_LOG) {
        return;
    }

    /* The model's integers are 64 bits wide, so "%lx" of a negative 32-bit value is settled here. */
    struct tw_printf_reader in = {.at = site->site.name};
    struct tw_printf_piece piece;
    while (tw_printf_next(&in, &piece)) {
        if (piece.arg < 0 || piece.arg >= (int)signature->count) {
            continue;
        }
        enum tw_arg_type *type = &signature->types[piece.arg];
        if (*type == TW_ARG_I32 || *type == TW_ARG_U32) {
            *type = piece.conversion == 'd' || piece.conversion == 'i' ? TW_ARG_I32 : TW_ARG_U32;
        } else if (piece.conversion == 'p') {
            signature->addresses |= 1u << piece.arg;
        }
    }
}

char *tw_native_text(const uint32_t *words, size_t count, size_t *used)
{
    const char *text = (const char *)words;
    size_t length = strnlen(text, count * sizeof *words);
    if (length == count * sizeof *words) {
        return NULL;
    }
    *used = length / sizeof *words + 1;
    bool cut = length > 0 && (uint8_t)text[length - 1] == TW_WIRE_CUT;
    return cut ? g_strdup_printf("%.*s…", (int)length - 1, text) : g_strdup(text);
}

static size_t append_string(GByteArray *args, bool address_only, const uint32_t *words, size_t count)
{
    size_t used = 0;
    g_autofree char *text = tw_native_text(words + 1, count - 1, &used);
    if (text == NULL) {
        return 0;
    }
    if (address_only) {
        tw_value_append(args, (struct tw_value){.type = TW_VALUE_POINTER, .u = words[0]});
    } else if (words[0] == 0) {
        tw_value_append(args, (struct tw_value){.type = TW_VALUE_NULL});
    } else {
        tw_value_append(args, (struct tw_value){.type = TW_VALUE_STRING, .data = text, .size = strlen(text)});
    }
    return 1 + used;
}

static size_t append_number(GByteArray *args, enum tw_arg_type type, const uint32_t *words, size_t count)
{
    size_t used = type == TW_ARG_I64 || type == TW_ARG_U64 || type == TW_ARG_F64 ? 2 : 1;
    if (used > count) {
        return 0;
    }

    struct tw_value value = {.u = used == 2 ? (uint64_t)words[1] << 32 | words[0] : words[0]};
    float single = 0;
    switch (type) {
    case TW_ARG_I32:
        value = (struct tw_value){.type = TW_VALUE_INT, .i = (int32_t)words[0]};
        break;
    case TW_ARG_I64:
        value.type = TW_VALUE_INT;
        break;
    case TW_ARG_U32:
    case TW_ARG_U64:
        value.type = TW_VALUE_UINT;
        break;
    case TW_ARG_F32:
        memcpy(&single, words, sizeof single);
        value = (struct tw_value){.type = TW_VALUE_FLOAT, .f = single};
        break;
    case TW_ARG_F64:
        value.type = TW_VALUE_DOUBLE;
        break;
    case TW_ARG_POINTER:
        value.type = TW_VALUE_POINTER;
        break;
    default:
        return 0;
    }
    tw_value_append(args, value);
    return used;
}

bool tw_native_args_append(GByteArray *args, const struct tw_native_signature *signature,
                           const struct tw_native_record *record)
{
    const uint32_t *words = record->words;
    size_t left = record->word_count;
    for (uint32_t i = 0; i < signature->count; i++) {
        if (left == 0) {
            return false;
        }
        size_t used = signature->types[i] == TW_ARG_STRING
                          ? append_string(args, (signature->addresses >> i & 1) != 0, words, left)
                          : append_number(args, signature->types[i], words, left);
        if (used == 0) {
            return false;
        }
        words += used;
        left -= used;
    }
    return left == 0;
}
