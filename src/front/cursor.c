#include "front/cursor.h"

#include <inttypes.h>

static const uw_token nothing = {.kind = UW_TOKEN_END, .text = ""};

uw_cursor uw_cursor_new(uw_model *model, uw_diagnostics *diagnostics) {
    return (uw_cursor){.model = model, .arena = &model->arena, .diagnostics = diagnostics};
}

uw_token_list uw_tokens_open(uw_arena *arena, uint32_t count) {
    uw_token_list tokens = {UW_NEW_ARRAY(arena, uw_token, count + 2), 1, count + 2};
    tokens.items[0] = nothing;
    return tokens;
}

const uw_token *uw_tokens_close(uw_arena *arena, uw_token_list *tokens, uw_position end) {
    end.macro = NULL;
    UW_PUSH(arena, *tokens, (uw_token){.kind = UW_TOKEN_END, .text = "", .at = end, .starts_line = true});
    return tokens->items + 1;
}

const uw_token *uw_tokens_guard(uw_arena *arena, uw_token_list tokens, uw_position end) {
    uw_token_list copy = uw_tokens_open(arena, tokens.count);
    UW_EACH (token, tokens)
        UW_PUSH(arena, copy, *token);
    return uw_tokens_close(arena, &copy, end);
}

const uw_token *uw_scan_all(uw_cursor *cursor, const uw_lexicon *lexicon, const uw_source *source) {
    uw_scanner scanner = {cursor->arena, lexicon, source, 0};
    uw_token_list tokens = uw_tokens_open(cursor->arena, 0);
    for (;;) {
        uw_token token = uw_scan(&scanner);
        if (token.kind == UW_TOKEN_END)
            return uw_tokens_close(cursor->arena, &tokens, token.at);
        if (tokens.count > UW_MAX_TOKENS)
            uw_refuse(cursor, token.at, "this text has more than %d tokens", UW_MAX_TOKENS);
        UW_PUSH(cursor->arena, tokens, token);
    }
}

const uw_token *uw_peek(const uw_cursor *cursor) {
    return cursor->lost ? &nothing : cursor->at;
}

const uw_token *uw_peek_ahead(const uw_cursor *cursor, unsigned distance) {
    const uw_token *token = uw_peek(cursor);
    for (; distance > 0 && token->kind != UW_TOKEN_END; distance--)
        token++;
    return token;
}

const uw_token *uw_take(uw_cursor *cursor) {
    const uw_token *token = uw_peek(cursor);
    cursor->at += token->kind != UW_TOKEN_END;
    return token;
}

bool uw_sees(const uw_cursor *cursor, const char *text) {
    return uw_token_is(uw_peek(cursor), text);
}

bool uw_sees_any(const uw_cursor *cursor, const char *const *texts) {
    return uw_is_one_of(uw_peek(cursor)->text, texts);
}

bool uw_accept(uw_cursor *cursor, const char *text) {
    return uw_sees(cursor, text) && uw_take(cursor);
}

bool uw_expect(uw_cursor *cursor, const char *text) {
    if (uw_accept(cursor, text))
        return true;
    uw_expected(cursor, uw_format(cursor->arena, "'%s'", text));
    return false;
}

void uw_expect_closer(uw_cursor *cursor, const char *text, const uw_token *opener) {
    if (!uw_accept(cursor, text))
        uw_expected(cursor, uw_format(cursor->arena, "'%s' to close the '%s' on line %" PRIu32, text,
                                      opener->text, uw_position_line(uw_position_shown(opener->at))));
}

const uw_token *uw_expect_name(uw_cursor *cursor, const char *what, const char *const *reserved) {
    const uw_token *token = uw_peek(cursor);
    if (token->kind != UW_TOKEN_NAME)
        uw_expected(cursor, what);
    else if (uw_is_one_of(token->text, reserved))
        uw_syntax_error(cursor, "expected %s, but '%s' is a reserved word", what, token->text);
    return uw_take(cursor);
}

static const char *quotable(const uw_cursor *cursor, const uw_token *token) {
    enum { LONGEST_QUOTED = 40 };
    return uw_shorten(cursor->arena, token->text, LONGEST_QUOTED);
}

uint64_t uw_take_number(uw_cursor *cursor, uint64_t most) {
    if (uw_peek(cursor)->kind != UW_TOKEN_NUMBER)
        uw_expected(cursor, "a number");
    const uw_token *token = uw_take(cursor);
    uint64_t number = 0;
    for (const char *at = token->text; *at; at++) {
        uint64_t digit = (uint64_t)(*at - '0');
        if (digit > 9) {
            uw_complain(cursor, token->at, "'%s' is not a decimal number", quotable(cursor, token));
            return 1;
        }
        if (digit > most || number > (most - digit) / 10) {
            uw_complain(cursor, token->at, "%s is too large; the most is %" PRIu64, quotable(cursor, token),
                        most);
            return 1;
        }
        number = number * 10 + digit;
    }
    return number;
}

static void stop_if_enough(uw_cursor *cursor) {
    if (!uw_wants_more(cursor->diagnostics, UW_ERROR))
        uw_arena_escape(cursor->arena);
}

void uw_syntax_error(uw_cursor *cursor, const char *format, ...) {
    if (!cursor->lost && cursor->at != cursor->last_error) {
        va_list arguments;
        va_start(arguments, format);
        if (cursor->at->kind == UW_TOKEN_BAD)
            uw_error(cursor->diagnostics, cursor->at->at, "%s",
                     uw_token_complaint(cursor->arena, cursor->at));
        else
            uw_vreport(cursor->diagnostics, UW_ERROR, cursor->at->at, format, arguments);
        va_end(arguments);
        cursor->last_error = cursor->at;
        stop_if_enough(cursor);
    }
    cursor->lost = true;
}

void uw_expected(uw_cursor *cursor, const char *what) {
    if (cursor->at->kind == UW_TOKEN_END)
        uw_syntax_error(cursor, "expected %s, but the text ends here", what);
    else
        uw_syntax_error(cursor, "expected %s, but found '%s'", what, quotable(cursor, cursor->at));
}

void uw_complain(uw_cursor *cursor, uw_position at, const char *format, ...) {
    if (cursor->lost)
        return;
    va_list arguments;
    va_start(arguments, format);
    uw_vreport(cursor->diagnostics, UW_ERROR, at, format, arguments);
    va_end(arguments);
    stop_if_enough(cursor);
}

void uw_complain_of_arguments(uw_cursor *cursor, uw_position at, const char *what, const char *name,
                              uint32_t wanted, uint32_t given) {
    uw_complain(cursor, at, "%s'%s' takes %" PRIu32 " argument%s, not %" PRIu32, what, name, wanted,
                wanted == 1 ? "" : "s", given);
}

_Noreturn void uw_refuse(uw_cursor *cursor, uw_position at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    uw_vreport(cursor->diagnostics, UW_ERROR, at, format, arguments);
    va_end(arguments);
    uw_arena_escape(cursor->arena);
}

void uw_recover(uw_cursor *cursor, const uw_brackets *brackets, const uw_token *start) {
    cursor->lost = false;
    const uw_token *error = cursor->at;
    unsigned depth = 0;
    cursor->skimmed += (uint64_t)(error - start);
    if (cursor->skimmed > UW_MAX_TOKENS) /* Each statement around an error goes over its text again. */
        uw_arena_escape(cursor->arena);
    /* Brackets that the broken statement itself opened are still open. */
    for (const uw_token *token = start; token < error; token++) {
        if (uw_is_one_of(token->text, brackets->openers))
            depth++;
        else if (depth && uw_is_one_of(token->text, brackets->closers))
            depth--;
    }
    if (uw_sees_any(cursor, brackets->closers) && uw_token_is(error, "}") != uw_token_is(start, "{") &&
        uw_is_one_of(start->text, brackets->openers))
        depth = 0; /* The wrong closer: it belongs to something further out. */
    for (; cursor->at->kind != UW_TOKEN_END; cursor->at++) {
        bool closes = uw_sees_any(cursor, brackets->closers);
        if (depth == 0 && (closes || uw_sees_any(cursor, brackets->separators) ||
                           (cursor->at > error && cursor->at->starts_line)))
            return;
        depth += uw_sees_any(cursor, brackets->openers);
        depth -= closes;
    }
    cursor->last_error = cursor->at;
}

void uw_enter(uw_cursor *cursor) {
    if (++cursor->nesting > UW_MAX_NESTING)
        uw_refuse(cursor, cursor->at->at, "this is nested more than %d deep", UW_MAX_NESTING);
    cursor->deepest = cursor->nesting > cursor->deepest ? cursor->nesting : cursor->deepest;
}

void uw_leave(uw_cursor *cursor) {
    cursor->nesting--;
}

void uw_count_made(uw_cursor *cursor, uw_position at, uint64_t tokens, const char *what) {
    if (tokens > UW_MAX_TOKENS - cursor->made)
        uw_refuse(cursor, at, "%s expand to more than %d tokens", what, UW_MAX_TOKENS);
    cursor->made += tokens;
}

uw_position uw_span_from(const uw_cursor *cursor, const uw_token *first) {
    return cursor->lost || cursor->at <= first ? first->at : uw_position_span(first->at, cursor->at[-1].at);
}

uw_node *uw_finish_node(const uw_cursor *cursor, uw_node *node, const uw_token *first) {
    if (!cursor->lost) {
        node->at = uw_span_from(cursor, first);
        node->text = uw_tokens_text(cursor->arena, first, cursor->at);
    }
    return node;
}

const uw_operator *uw_find_operator(const uw_cursor *cursor, const uw_operator *table) {
    for (; table->text; table++)
        if (uw_sees(cursor, table->text))
            return table;
    return NULL;
}

uw_expr *uw_parse_operators(uw_cursor *cursor, const uw_grammar *grammar, int least_precedence) {
    const uw_token *first = uw_peek(cursor);
    uw_expr *left = grammar->operand(cursor);
    for (;;) {
        if (left->depth > UW_MAX_EXPR_DEPTH)
            uw_refuse(cursor, cursor->at->at, "this expression chains more than %d operators",
                      UW_MAX_EXPR_DEPTH);
        const uw_operator *found = grammar->next_operator(cursor);
        if (!found || found->precedence < least_precedence)
            return left;
        uw_take(cursor);
        uw_expr *right = uw_parse_operators(cursor, grammar, found->precedence + 1);
        left = uw_expr_new(cursor->arena, found->kind, uw_span_from(cursor, first), left, right);
        if (grammar->check)
            grammar->check(cursor, left);
    }
}
