/* scanner.h: source text to tokens, for every language. It reports nothing: what is not a token
 * becomes a UW_TOKEN_BAD, which is an error only if it reaches a parser. */
#ifndef UW_SCANNER_H
#define UW_SCANNER_H

#include <string.h>

#include "base/source.h"

enum {
    UW_MAX_TOKENS = 4000000, /* made in all, by scanning or by expanding macros; and again by the parser */
    UW_MAX_TEXT_MADE = 256 << 20, /* bytes in those */
    UW_MAX_TOKEN_SIZE = 1 << 16
};

typedef enum {
    UW_TOKEN_END,
    UW_TOKEN_NAME,
    UW_TOKEN_NUMBER,
    UW_TOKEN_STRING,    /* with its quotes and escapes */
    UW_TOKEN_CHARACTER, /* likewise */
    UW_TOKEN_SYMBOL,
    UW_TOKEN_BAD
} uw_token_kind;

typedef struct {
    uw_token_kind kind;
    bool spaced;      /* blank space comes before it */
    bool starts_line; /* a line end does */
    bool expanded;    /* a macro's name that must not be expanded again */
    const char *text;
    uw_position at;
    const uw_position *argument; /* where it was written, if it has replaced an inline's parameter */
} uw_token;

typedef UW_LIST(uw_token) uw_token_list;

typedef struct {
    const char *const *symbols; /* longest first, ending with NULL */
    bool c_like;                /* 'x' is a character, and a backslash joins two lines */
} uw_lexicon;

typedef struct {
    uw_arena *arena;
    const uw_lexicon *lexicon;
    const uw_source *source;
    uint32_t offset;
} uw_scanner;

uw_token uw_scan(uw_scanner *scanner);

static inline bool uw_token_is(const uw_token *token, const char *text) {
    return token->text[0] == text[0] && strcmp(token->text, text) == 0;
}

/* Why a UW_TOKEN_BAD is not a token. */
const char *uw_token_complaint(uw_arena *arena, const uw_token *token);
/* A string's or character's content, with its escapes replaced. */
const char *uw_token_unquote(uw_arena *arena, const uw_token *token);
/* The tokens from `first` up to `end` on one line, as the user wrote them; a long run is cut short.
 * The tokens on either side must exist. */
const char *uw_tokens_text(uw_arena *arena, const uw_token *first, const uw_token *end);

#endif
