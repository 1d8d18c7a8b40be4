#include "front/scanner.h"

#include "base/names.h"

enum { LONGEST_STATEMENT_TEXT = 160 };

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_name_character(char c) {
    return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static uint32_t blank_size(const char *at) {
    /* No-break, thin, zero-width and ideographic spaces, and a stray byte-order mark. */
    static const char *const wide[] = {"\xc2\xa0",     "\xe2\x80\xaf", "\xe2\x80\x87",
                                       "\xe2\x80\x89", "\xe2\x80\x82", "\xe2\x80\x83",
                                       "\xe2\x80\x8b", "\xe3\x80\x80", "\xef\xbb\xbf"};
    if (*at == ' ' || *at == '\t' || *at == '\f' || *at == '\v' || *at == '\x1a')
        return 1;
    for (size_t i = 0; (uint8_t)*at >= 0x80 && i < UW_COUNT(wide); i++)
        if (uw_starts_with(at, wide[i]))
            return (uint32_t)strlen(wide[i]);
    return 0;
}

/* The size of a backslash that joins two lines, with its line end; or 0. */
static uint32_t splice_size(const uw_scanner *scanner, const char *at) {
    if (*at != '\\' || !scanner->lexicon->c_like)
        return 0;
    uint32_t size = 1;
    while (blank_size(at + size))
        size += blank_size(at + size);
    return at[size] == '\n' ? size + 1 : 0;
}

/* Stops at a token, or at a comment that never ends. */
static const char *skip_blanks(const uw_scanner *scanner, const char *at, uw_token *token) {
    const char *end = scanner->source->text + scanner->source->size;
    for (;; token->spaced = true) {
        while (splice_size(scanner, at))
            at += splice_size(scanner, at);
        if (*at == '\n') {
            token->starts_line = true;
            at++;
        } else if (blank_size(at)) {
            at += blank_size(at);
        } else if (at[0] == '/' && at[1] == '/') {
            while (at < end && *at != '\n')
                at += splice_size(scanner, at) ? splice_size(scanner, at) : 1;
        } else if (at[0] == '/' && at[1] == '*' && strstr(at + 2, "*/")) {
            at = strstr(at + 2, "*/") + 2;
        } else {
            return at;
        }
    }
}

/* The size of the quoted text at `start`, or 0 if its line ends first. */
static uint32_t quoted_size(const char *start) {
    const char *at = start + 1;
    for (; *at != *start; at++) {
        if (*at == '\0' || *at == '\n')
            return 0;
        at += at[0] == '\\' && at[1] != '\0';
    }
    return (uint32_t)(at + 1 - start);
}

static uw_token_kind classify(const uw_scanner *scanner, const char *at, uint32_t left, uint32_t *size) {
    if (is_name_character(*at)) {
        while (is_name_character(at[*size]))
            ++*size;
        return is_digit(*at) ? UW_TOKEN_NUMBER : UW_TOKEN_NAME;
    }
    if ((*at == '"' || (*at == '\'' && scanner->lexicon->c_like)) && quoted_size(at)) {
        *size = quoted_size(at);
        return *at == '"' ? UW_TOKEN_STRING : UW_TOKEN_CHARACTER;
    }
    if (at[0] == '/' && at[1] == '*') {
        *size = 2;
        return UW_TOKEN_BAD;
    }
    for (const char *const *symbol = scanner->lexicon->symbols; *symbol; symbol++) {
        if (**symbol == *at && uw_starts_with(at, *symbol)) {
            *size = (uint32_t)strlen(*symbol);
            return UW_TOKEN_SYMBOL;
        }
    }
    *size = (uint32_t)uw_utf8_length(at, left);
    *size += *size == 0;
    return UW_TOKEN_BAD;
}

uw_token uw_scan(uw_scanner *scanner) {
    const uw_source *source = scanner->source;
    uw_token token = {.starts_line = scanner->offset == 0, .text = ""};
    const char *at = skip_blanks(scanner, source->text + scanner->offset, &token);
    token.at = (uw_position){.source = source, .offset = (uint32_t)(at - source->text)};
    if (token.at.offset == source->size) {
        /* Errors at the end point just past the last token, not at an empty line. */
        token.at.offset = scanner->offset;
        token.starts_line = true;
        return token;
    }
    token.kind = classify(scanner, at, source->size - token.at.offset, &token.at.size);
    token.text = uw_copy(scanner->arena, at, token.at.size);
    scanner->offset = uw_token_is(&token, "/*") ? source->size : token.at.offset + token.at.size;
    return token;
}

const char *uw_token_complaint(uw_arena *arena, const uw_token *token) {
    static const char *const curly[] = {"\u201c", "\u201d", "\u2018", "\u2019", "\u201e", NULL};
    static const char *const dashes[] = {"\u2013", "\u2014", "\u2212", NULL};
    const char *text = token->text;
    if (uw_token_is(token, "/*"))
        return "this comment is never closed";
    if (*text == '"' || *text == '\'')
        return "this quote is not closed on its line";
    if (uw_is_one_of(text, curly))
        return uw_format(arena, "%s is a curly quote; type a straight one", text);
    if (uw_is_one_of(text, dashes))
        return uw_format(arena, "%s is a typeset dash; type a plain '-'", text);
    if ((uint8_t)*text < ' ' || *text == '\x7f')
        return uw_format(arena, "unexpected control character (byte %d)", *text);
    return uw_format(arena, "unexpected character '%s'", text);
}

const char *uw_token_unquote(uw_arena *arena, const uw_token *token) {
    static const char escapes[] = "n\nt\tr\rf\f";
    char *content = uw_alloc(arena, strlen(token->text), 1);
    char *to = content;
    for (const char *at = token->text + 1; at[1]; at++) {
        if (*at != '\\') {
            *to++ = *at;
        } else if (*++at != '\n') {
            *to = *at;
            for (const char *escape = escapes; *escape; escape += 2)
                if (*escape == *at)
                    *to = escape[1];
            to++;
        }
    }
    return content;
}

static void add_on_one_line(uw_text *text, uw_position span) {
    const char *bytes = span.source->text + span.offset;
    for (uint32_t i = 0; i < span.size && text->size < 4 * (size_t)LONGEST_STATEMENT_TEXT; i++) {
        if (!strchr(" \t\n", bytes[i]))
            uw_text_append(text, &bytes[i], 1);
        else if (text->size && text->bytes[text->size - 1] != ' ')
            uw_text_add(text, " ");
    }
}

const char *uw_tokens_text(uw_arena *arena, const uw_token *first, const uw_token *end) {
    uw_text text = {.arena = arena};
    for (const uw_token *token = first; token < end && text.size <= LONGEST_STATEMENT_TEXT; token++) {
        if (token > first && token->spaced)
            uw_text_add(&text, " ");
        /* A macro that lies wholly inside the run is shown by its name. */
        const uw_expansion *macro = token->at.macro;
        const uw_token *after = token;
        bool starts_macro = macro && token[-1].at.macro != macro;
        while (starts_macro && after < end && after->at.macro == macro)
            after++;
        if (starts_macro && after->at.macro != macro) {
            add_on_one_line(&text, macro->use);
            token = after - 1;
        } else {
            uw_text_add(&text, token->text);
        }
    }
    return uw_shorten(arena, uw_text_string(&text), LONGEST_STATEMENT_TEXT);
}
