#include "model/printf.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

static int read_number(const char **at)
{
    if (!g_ascii_isdigit(**at)) {
        return TW_PRINTF_NONE;
    }
    char *end = NULL;
    long value = strtol(*at, &end, 10);
    *at = end;
    return (int)MIN(value, G_MAXINT);
}

/* The index that "N$" gives. */
static int read_position(const char **at)
{
    const char *after = *at;
    int position = read_number(&after);
    if (position < 1 || *after != '$') {
        return TW_PRINTF_NONE;
    }
    *at = after + 1;
    return position - 1;
}

static struct tw_printf_amount read_amount(struct tw_printf_reader *in)
{
    if (*in->at != '*') {
        return (struct tw_printf_amount){read_number(&in->at), TW_PRINTF_NONE};
    }
    in->at++;
    int position = read_position(&in->at);
    return (struct tw_printf_amount){TW_PRINTF_NONE, position >= 0 ? position : in->next_arg++};
}

static unsigned read_length(const char **at)
{
    const char *start = *at;
    *at += strspn(start, "hljztLq");
    if (*at == start) {
        return 32;
    }
    if (start[0] == 'h') {
        return start[1] == 'h' ? 8 : 16;
    }
    return 64;
}

bool tw_printf_next(struct tw_printf_reader *in, struct tw_printf_piece *piece)
{
    if (*in->at == '\0') {
        return false;
    }
    *piece = (struct tw_printf_piece){
        .text = in->at,
        .text_size = strcspn(in->at, "%"),
        .precision = {TW_PRINTF_NONE, TW_PRINTF_NONE},
        .arg = TW_PRINTF_NONE,
    };
    in->at += piece->text_size;
    piece->spelling = in->at;
    if (*in->at == '\0') {
        return true;
    }

    in->at++;
    int position = read_position(&in->at);
    for (size_t count = 0; *in->at != '\0' && strchr("-+ #0'", *in->at) != NULL; in->at++) {
        if (*in->at != '\'' && strchr(piece->flags, *in->at) == NULL) {
            piece->flags[count++] = *in->at;
        }
    }
    piece->width = read_amount(in);
    if (*in->at == '.') {
        in->at++;
        piece->precision = read_amount(in);
        piece->precision.value = MAX(piece->precision.value, 0);
    }
    piece->bits = read_length(&in->at);

    if (*in->at != '\0') {
        piece->conversion = *in->at++;
        if (strchr("diouxXbcspneEfFgGaA", piece->conversion) != NULL) {
            piece->arg = position >= 0 ? position : in->next_arg++;
        }
    }
    piece->spelling_size = (size_t)(in->at - piece->spelling);
    return true;
}
