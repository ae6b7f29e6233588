/* The macros' way into the writer. */
#include <stdlib.h>

#include "internal.h"

uint32_t tw__site_word(struct tw__site *site)
{
    uint32_t id = tw__site_id(site->name, site->file, site->arguments, site->line, site->level);
    if (id == 0) {
        tw__drop();
        return 0;
    }
    uint32_t word = TW_LX_WORD(id, site->kind);
    TW__STORE(&site->word, word);
    return word;
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* Read no more of a string than printf would: "%p" reads none, and "%.*s" needs no NUL. */
static void obey_format(const char *format, struct tw__value *value, const struct tw__value *end)
{
    for (const char *at = strchr(format, '%'); at != NULL && value < end; at = strchr(at + 1, '%')) {
        at += 1 + strspn(at + 1, "-+ #0'123456789");
        value += *at == '*';
        at += *at == '*';
        int64_t precision = -1;
        if (at[0] == '.' && at[1] == '*' && value < end) {
            precision = (int64_t)(value++)->bits;
            at += 2;
        } else if (*at == '.') {
            for (precision = 0; is_digit(*++at);) {
                precision = precision < INT32_MAX ? precision * 10 + (*at - '0') : precision;
            }
        }
        if (*at == '\0' || *at == '$' || value >= end) {
            return;
        }
        if (value->type == TW_LX_STRING && *at == 'p') {
            *value = tw__value_POINTER(value->text);
        } else if (value->text != NULL && *at == 's' && precision >= 0) {
            value->size = (uint32_t)strnlen(value->text, (size_t)precision);
        }
        value += *at != '%' && *at != 'm';
    }
}

void tw__record(struct tw__site *site, struct tw__value *values, size_t count)
{
    uint32_t word = TW__LOAD(&site->word);
    if (word == 0 && (word = tw__site_word(site)) == 0) {
        return;
    }
    for (size_t i = 0; site->kind == TW_LX_LOG && i < count; i++) {
        if (values[i].type == TW_LX_STRING) {
            obey_format(site->name, values, values + count);
            break;
        }
    }
    tw__write(word, values, count);
}

void tw__name_category(struct tw__site *site)
{
    if (TW__LOAD(&site->word) == 0) {
        TW__STORE(&site->word, 1);
        tw__define((struct tw_lx_definition){.kind = TW_LX_CATEGORY, .id = site->line}, site->name, NULL);
    }
}
