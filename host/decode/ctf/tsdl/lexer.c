#include "decode/ctf/tsdl/lexer.h"

#include <errno.h>
#include <string.h>

#define MAX_WORD 1024

bool tw__lexer_fail(struct tw_lexer *lexer, const char *format, ...)
{
    char text[512];
    va_list args;
    va_start(args, format);
    g_vsnprintf(text, sizeof text, format, args);
    va_end(args);
    lexer->failed = true;
    lexer->kind = TW_TOKEN_END;
    return tw__tsdl_fail(lexer->err, lexer->place, "%s", text);
}

bool tw__lexer_wanted(struct tw_lexer *lexer, const char *what)
{
    return lexer->kind == TW_TOKEN_END ? tw__lexer_fail(lexer, "expected %s, but the file ends", what)
                                       : tw__lexer_fail(lexer, "expected %s, found `%s`", what, lexer->text);
}

static bool skip(struct tw_lexer *lexer, const char *text)
{
    size_t size = strlen(text);
    bool found = (size_t)(lexer->end - lexer->at) >= size && memcmp(lexer->at, text, size) == 0;
    lexer->at += found ? size : 0;
    return found;
}

static bool skip_line_end(struct tw_lexer *lexer)
{
    bool found = skip(lexer, "\r\n") || skip(lexer, "\n") || skip(lexer, "\r");
    lexer->place.line += found;
    return found;
}

static void skip_block_comment(struct tw_lexer *lexer)
{
    uint32_t first_line = lexer->place.line;
    while (!skip(lexer, "*/")) {
        if (lexer->at == lexer->end) {
            lexer->place.line = first_line;
            tw__lexer_fail(lexer, "this comment is never closed");
            return;
        }
        lexer->at += !skip_line_end(lexer);
    }
}

/* Files that were joined with `cat` have a byte order mark in the middle. */
static void skip_blanks(struct tw_lexer *lexer)
{
    while (lexer->at < lexer->end) {
        if (skip_line_end(lexer) || skip(lexer, "\xef\xbb\xbf")) {
            continue;
        }
        if (skip(lexer, "/*")) {
            skip_block_comment(lexer);
        } else if (skip(lexer, "//")) {
            while (lexer->at < lexer->end && !skip_line_end(lexer)) {
                lexer->at++;
            }
        } else if (g_ascii_isspace(*lexer->at) || *lexer->at == '\0') {
            lexer->at++;
        } else {
            return;
        }
    }
}

static void read_word_or_number(struct tw_lexer *lexer)
{
    const char *start = lexer->at;
    while (lexer->at < lexer->end && (g_ascii_isalnum(*lexer->at) || *lexer->at == '_')) {
        lexer->at++;
    }
    if (lexer->at - start > MAX_WORD) {
        tw__lexer_fail(lexer, "a name is longer than the limit of %d characters", MAX_WORD);
        return;
    }
    lexer->text = g_string_chunk_insert_len(lexer->strings, start, lexer->at - start);
    lexer->kind = g_ascii_isdigit(*start) ? TW_TOKEN_NUMBER : TW_TOKEN_WORD;
    if (lexer->kind == TW_TOKEN_NUMBER) {
        char *suffix;
        errno = 0;
        lexer->number = g_ascii_strtoull(lexer->text, &suffix, 0);
        if (errno != 0 || suffix[strspn(suffix, "uUlL")] != '\0') {
            tw__lexer_fail(lexer, "`%s` is no number of at most 64 bits", lexer->text);
        }
    }
}

static unsigned read_digits(struct tw_lexer *lexer, int base, int most)
{
    unsigned value = 0;
    for (; most > 0 && lexer->at < lexer->end; most--, lexer->at++) {
        int digit = g_ascii_xdigit_value(*lexer->at);
        if (digit < 0 || digit >= base) {
            break;
        }
        value = value * (unsigned)base + (unsigned)digit;
    }
    return value;
}

static char read_escape(struct tw_lexer *lexer)
{
    static const char letters[] = "abfnrtv";
    if (skip(lexer, "x")) {
        return (char)read_digits(lexer, 16, 2);
    }
    if (*lexer->at >= '0' && *lexer->at <= '7') {
        return (char)read_digits(lexer, 8, 3);
    }
    const char *letter = memchr(letters, *lexer->at++, sizeof letters - 1);
    return letter != NULL ? "\a\b\f\n\r\t\v"[letter - letters] : lexer->at[-1];
}

static void read_string(struct tw_lexer *lexer)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char quote = *lexer->at++;
    while (lexer->at < lexer->end && *lexer->at != quote && *lexer->at != '\n') {
        int digits = skip(lexer, "\\u") ? 4 : skip(lexer, "\\U") ? 8 : 0;
        if (digits > 0) {
            g_string_append_unichar(text, read_digits(lexer, 16, digits));
            continue;
        }
        char next = *lexer->at++;
        g_string_append_c(text, next == '\\' && lexer->at < lexer->end ? read_escape(lexer) : next);
    }
    if (!skip(lexer, (char[]){quote, '\0'})) {
        tw__lexer_fail(lexer, "this string is never closed");
        return;
    }
    lexer->kind = TW_TOKEN_STRING;
    lexer->text = g_string_chunk_insert(lexer->strings, text->str);
}

static void read_sign(struct tw_lexer *lexer)
{
    static const char *const signs[] = {"...", ":=", "{", "}", "[", "]", "(", ")", "<",
                                        ">",   ";",  ",", ".", ":", "=", "+", "-", "*"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        if (skip(lexer, signs[i])) {
            lexer->kind = TW_TOKEN_SIGN;
            lexer->text = signs[i];
            return;
        }
    }
    if (g_ascii_isgraph(*lexer->at)) {
        tw__lexer_fail(lexer, "`%c` has no meaning in CTF metadata", *lexer->at);
    } else {
        tw__lexer_fail(lexer, "byte 0x%02x has no meaning in CTF metadata, which is UTF-8 text",
                       (uint8_t)*lexer->at);
    }
}

void tw__lexer_next(struct tw_lexer *lexer)
{
    lexer->kind = TW_TOKEN_END;
    skip_blanks(lexer);
    if (lexer->failed || lexer->at == lexer->end) {
        return;
    }
    if (g_ascii_isalnum(*lexer->at) || *lexer->at == '_') {
        read_word_or_number(lexer);
    } else if (*lexer->at == '"' || *lexer->at == '\'') {
        read_string(lexer);
    } else {
        read_sign(lexer);
    }
}

bool tw__lexer_is(const struct tw_lexer *lexer, const char *text)
{
    return (lexer->kind == TW_TOKEN_WORD || lexer->kind == TW_TOKEN_SIGN) && strcmp(lexer->text, text) == 0;
}

bool tw__lexer_take(struct tw_lexer *lexer, const char *text)
{
    bool found = tw__lexer_is(lexer, text);
    if (found) {
        tw__lexer_next(lexer);
    }
    return found;
}

bool tw__lexer_expect(struct tw_lexer *lexer, const char *text)
{
    if (tw__lexer_take(lexer, text)) {
        return true;
    }
    g_autofree char *what = g_strdup_printf("`%s`", text);
    return tw__lexer_wanted(lexer, what);
}
