/* Cuts TSDL text into tokens. After an error every token is the end, so that each loop of the parser stops.
 */
#pragma once

#include "decode/ctf/tsdl/schema.h"

enum tw_token_kind {
    TW_TOKEN_END,
    TW_TOKEN_WORD,
    TW_TOKEN_NUMBER,
    TW_TOKEN_STRING,
    TW_TOKEN_SIGN
};

struct tw_lexer {
    const char *at, *end;
    GStringChunk *strings;
    struct tw_error *err;
    bool failed;

    /* The present token. Its text lives as long as `strings`. */
    enum tw_token_kind kind;
    const char *text;
    uint64_t number;
    struct tw_tsdl_place place;
};

void tw__lexer_next(struct tw_lexer *lexer);

/* Whether the token is this word or sign. */
bool tw__lexer_is(const struct tw_lexer *lexer, const char *text);

/* The same, and step over it if so. */
bool tw__lexer_take(struct tw_lexer *lexer, const char *text);

/* Step over this word or sign, or fail. */
bool tw__lexer_expect(struct tw_lexer *lexer, const char *text);

/* Both return false. */
bool tw__lexer_fail(struct tw_lexer *lexer, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool tw__lexer_wanted(struct tw_lexer *lexer, const char *what);
