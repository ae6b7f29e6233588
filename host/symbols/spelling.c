#include "symbols/spelling.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static uint32_t read_digits(const char **at, int base, int most)
{
    uint32_t value = 0;
    for (int digit; most > 0 && (digit = g_ascii_xdigit_value(**at)) >= 0 && digit < base; most--, (*at)++) {
        value = value * (uint32_t)base + (uint32_t)digit;
    }
    return value;
}

/* `at` is just after the backslash. Returns the end of the escape. */
static const char *append_escape(GString *out, const char *at)
{
    static const char letters[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
    if (*at >= '0' && *at <= '7') {
        g_string_append_c(out, (char)read_digits(&at, 8, 3));
        return at;
    }

    char kind = *at++;
    const char *letter = strchr(letters, kind);
    if (kind == 'x') {
        g_string_append_c(out, (char)read_digits(&at, 16, G_MAXINT));
    } else if (kind == 'u' || kind == 'U') {
        g_string_append_unichar(out, read_digits(&at, 16, kind == 'u' ? 4 : 8));
    } else {
        g_string_append_c(out, letter != NULL ? meanings[letter - letters] : kind);
    }
    return at;
}

/* C++'s R"tag(text)tag", from just after the first quote. */
static const char *append_raw(GString *out, const char *at)
{
    size_t tag = strcspn(at, "(");
    g_autofree char *closing = g_strdup_printf(")%.*s\"", (int)tag, at);
    const char *end = strstr(at + tag, closing);
    if (end == NULL) {
        return at + strlen(at);
    }
    g_string_append_len(out, at + tag + 1, end - (at + tag + 1));
    return end + strlen(closing);
}

/* Append the literal that opens at `at`, somewhere in `start`, and return its end. */
static const char *append_literal(GString *out, const char *start, const char *at)
{
    char quote = *at++;
    if (quote == '"' && at - start >= 2 && at[-2] == 'R') {
        return append_raw(out, at);
    }
    while (*at != '\0' && *at != quote) {
        if (at[0] == '\\' && at[1] != '\0') {
            at = append_escape(out, at + 1);
        } else {
            g_string_append_c(out, *at++);
        }
    }
    return *at == quote ? at + 1 : at;
}

char *tw_spelling_text(const char *spelling)
{
    GString *out = g_string_new(NULL);
    for (const char *at = spelling; (at = strchr(at, '"')) != NULL;) {
        at = append_literal(out, spelling, at);
    }
    return g_string_free(out, false);
}

GStrv tw_spelling_arguments(const char *spelling)
{
    GPtrArray *arguments = g_ptr_array_new();
    g_autoptr(GString) ignored = g_string_new(NULL);
    const char *start = spelling;
    int nesting = 0;
    for (const char *at = spelling; *spelling != '\0';) {
        bool digit_separator = *at == '\'' && at > spelling && g_ascii_isxdigit(at[-1]);
        if (*at == '"' || (*at == '\'' && !digit_separator)) {
            at = append_literal(ignored, spelling, at);
            continue;
        }
        if (*at == '\0' || (*at == ',' && nesting == 0)) {
            g_ptr_array_add(arguments, g_strstrip(g_strndup(start, (size_t)(at - start))));
            start = at + 1;
        }
        if (*at == '\0') {
            break;
        }
        nesting += (*at == '(') - (*at == ')');
        at++;
    }
    g_ptr_array_add(arguments, NULL);
    return (GStrv)g_ptr_array_free(arguments, false);
}
