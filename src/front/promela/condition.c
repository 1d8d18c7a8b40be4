#include <inttypes.h>
#include <stdlib.h>

#include "front/promela/parser.h"
#include "front/promela/preprocessor.h"

static uw_expr *parse_conditional(uw_cursor *cursor);

static int64_t take_c_number(uw_cursor *cursor) {
    const uw_token *token = uw_take(cursor);
    char *end = NULL;
    uint64_t value = strtoull(token->text, &end, 0);
    if (end[strspn(end, "uUlL")] != '\0')
        uw_complain(cursor, token->at, "'%s' is not a number", token->text);
    else if (value > INT64_MAX) /* C would go over to unsigned arithmetic. */
        uw_complain(cursor, token->at, "%s is too large; the most is %" PRId64, token->text, INT64_MAX);
    return (int64_t)value;
}

/* operand = ("-" | "+" | "!" | "~") operand | "(" conditional ")" | number | character | name */
static uw_expr *parse_operand(uw_cursor *cursor) {
    const uw_token *token = uw_peek(cursor);
    uw_expr *expr = uw_expr_constant(cursor->arena, token->at, 0);
    const uw_operator *prefix = uw_find_operator(cursor, uw_prefix_operators);
    uw_enter(cursor);
    if (prefix) {
        uw_take(cursor);
        expr = uw_apply_prefix(cursor, prefix, token, parse_operand(cursor));
    } else if (uw_accept(cursor, "+")) {
        expr = parse_operand(cursor);
    } else if (uw_accept(cursor, "(")) {
        expr = parse_conditional(cursor);
        uw_expect_closer(cursor, ")", token);
    } else if (token->kind == UW_TOKEN_NUMBER) {
        expr->value = take_c_number(cursor);
    } else if (token->kind == UW_TOKEN_CHARACTER) {
        expr->value = (uint8_t)*uw_token_unquote(cursor->arena, uw_take(cursor));
    } else if (token->kind == UW_TOKEN_NAME) {
        uw_take(cursor); /* A name that is no macro counts as 0. */
    } else {
        uw_expected(cursor, "a value in this condition");
    }
    uw_leave(cursor);
    return expr;
}

static const uw_operator *next_operator(const uw_cursor *cursor) {
    return uw_find_operator(cursor, uw_infix_operators);
}

/* conditional = operators [ "?" conditional ":" conditional ] */
static uw_expr *parse_conditional(uw_cursor *cursor) {
    static const uw_grammar grammar = {next_operator, parse_operand, NULL};
    uw_expr *expr = uw_parse_operators(cursor, &grammar, 1);
    if (uw_accept(cursor, "?")) {
        uw_enter(cursor);
        expr = uw_expr_new(cursor->arena, UW_EXPR_CONDITIONAL, expr->at, expr, parse_conditional(cursor));
        uw_expect(cursor, ":");
        expr->third = parse_conditional(cursor);
        uw_expr_adopt(expr, expr->third);
        uw_leave(cursor);
    }
    return expr;
}

static bool is_negative(const uw_expr *part, void *context) {
    (void)context;
    int64_t value = 0;
    return uw_fold(part, UW_CHECK_64, false, &value) && value < 0;
}

/* Signed arithmetic gives C's result unless a negative value meets an unsigned one. */
static void refuse_mixed_signs(uw_cursor *cursor, uw_token_list tokens, const uw_expr *expr) {
    UW_EACH (token, tokens) {
        if (token->kind != UW_TOKEN_NUMBER || !strpbrk(token->text, "uU"))
            continue;
        if (uw_expr_find(expr, is_negative, NULL))
            uw_complain(cursor, token->at,
                        "a condition with a negative value cannot have the unsigned number %s", token->text);
        return;
    }
}

bool uw_condition_holds(uw_preprocessor *pp, uw_token_list line, uw_position directive) {
    uw_cursor cursor = uw_cursor_new(pp->cursor.model, pp->cursor.diagnostics);
    pp->in_condition = true;
    uw_token_list expanded = uw_expand_list(pp, line);
    pp->in_condition = false;
    cursor.at =
        uw_tokens_guard(cursor.arena, expanded, line.count ? line.items[line.count - 1].at : directive);
    const uw_expr *expr = parse_conditional(&cursor);
    if (uw_peek(&cursor)->kind != UW_TOKEN_END)
        uw_expected(&cursor, "an operator or the end of the line");
    refuse_mixed_signs(&cursor, expanded, expr);
    int64_t value = 0;
    if (!uw_fold(expr, UW_CHECK_64, false, &value))
        uw_complain(&cursor, directive, "this condition divides by zero or overflows");
    return value != 0;
}
