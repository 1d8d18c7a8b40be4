#include "front/scanner.h"

#include "base/names.h"
#include "front/typeset.h"

enum {
    LONGEST_STATEMENT_TEXT = 160, /* characters */
    MOST_STATEMENT_BYTES = UW_LONGEST_CHARACTER * (LONGEST_STATEMENT_TEXT + 1),
    LONGEST_SPAN_READ = 4096
};

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_name_character(char c) {
    return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* The size of the character at `at`, if it is not ASCII and passes the test; else 0. */
static uint32_t wide_size(const char *at, bool (*test)(uint32_t code_point)) {
    size_t length = (uint8_t)*at >= 0x80 ? uw_utf8_length(at, UW_LONGEST_CHARACTER) : 0;
    return length && test(uw_code_point(at, length)) ? (uint32_t)length : 0;
}

static uint32_t blank_size(const char *at) {
    if (*at == ' ' || *at == '\t' || *at == '\f' || *at == '\v' || *at == '\x1a')
        return 1;
    return wide_size(at, uw_is_wide_blank);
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

/* A quote that is not closed takes the rest of its line, as in C. */
static uw_token_kind scan_quoted(const char *start, uint32_t *size) {
    const char *at = start + 1;
    for (; *at != *start && *at != '\0' && *at != '\n'; at++)
        at += at[0] == '\\' && at[1] != '\0';
    *size = (uint32_t)(at - start) + (*at == *start);
    return *at != *start ? UW_TOKEN_BAD : *start == '"' ? UW_TOKEN_STRING : UW_TOKEN_CHARACTER;
}

/* A word with a letter that is not ASCII is one bad token, so that its parts cause no errors of their own. */
static uw_token_kind scan_word(const char *at, uint32_t *size) {
    uw_token_kind kind = is_digit(*at) ? UW_TOKEN_NUMBER : UW_TOKEN_NAME;
    for (;;) {
        while (is_name_character(at[*size]))
            ++*size;
        uint32_t letter = wide_size(at + *size, uw_is_wide_letter);
        if (!letter)
            return kind;
        *size += letter;
        kind = UW_TOKEN_BAD;
    }
}

static uw_token_kind classify(const uw_scanner *scanner, const char *at, uint32_t left, uint32_t *size) {
    if (is_name_character(*at) || wide_size(at, uw_is_wide_letter))
        return scan_word(at, size);
    if (*at == '"' || (*at == '\'' && scanner->lexicon->c_like))
        return scan_quoted(at, size);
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
    token.kind = token.at.size > UW_MAX_TOKEN_SIZE ? UW_TOKEN_BAD : token.kind;
    token.text = uw_copy(scanner->arena, at, token.at.size);
    scanner->offset = uw_token_is(&token, "/*") ? source->size : token.at.offset + token.at.size;
    return token;
}

const char *uw_token_complaint(uw_arena *arena, const uw_token *token) {
    const char *text = token->text;
    if (strlen(text) > UW_MAX_TOKEN_SIZE)
        return uw_format(arena, "this %s is longer than %d KB", is_name_character(*text) ? "word" : "string",
                         UW_MAX_TOKEN_SIZE >> 10);
    if (uw_token_is(token, "/*"))
        return "this comment is never closed";
    if (*text == '"' || *text == '\'')
        return uw_format(arena, "this quote is not closed on its line%s", uw_curly_quote_hint(arena, text));
    return uw_character_complaint(arena, text);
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
    for (uint32_t i = 0; i < span.size && i < LONGEST_SPAN_READ && text->size < MOST_STATEMENT_BYTES;) {
        uint32_t blank = bytes[i] == '\n' ? 1 : blank_size(bytes + i);
        uint32_t size = blank ? blank : (uint32_t)uw_utf8_length(bytes + i, UW_LONGEST_CHARACTER);
        if (!blank)
            uw_text_append(text, bytes + i, size);
        else if (text->size && text->bytes[text->size - 1] != ' ')
            uw_text_add(text, " ");
        i += size;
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
            uw_text_append(&text, token->text, strnlen(token->text, MOST_STATEMENT_BYTES));
        }
    }
    return uw_shorten(arena, uw_text_string(&text), LONGEST_STATEMENT_TEXT);
}
