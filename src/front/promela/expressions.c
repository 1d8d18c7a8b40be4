#include <inttypes.h>

#include "front/promela/parser.h"

enum {
    OR = UW_BINDS_AS_OR,
    AND,
    BIT_OR = UW_BINDS_AS_UNTIL + 1,
    BIT_XOR,
    BIT_AND,
    EQUALITY,
    ORDER,
    SHIFT,
    SUM,
    PRODUCT
};

const uw_operator uw_infix_operators[] = {{"||", UW_EXPR_OR, OR},
                                          {"&&", UW_EXPR_AND, AND},
                                          {"|", UW_EXPR_BIT_OR, BIT_OR},
                                          {"^", UW_EXPR_BIT_XOR, BIT_XOR},
                                          {"&", UW_EXPR_BIT_AND, BIT_AND},
                                          {"==", UW_EXPR_EQUAL, EQUALITY},
                                          {"!=", UW_EXPR_NOT_EQUAL, EQUALITY},
                                          {"<", UW_EXPR_LESS, ORDER},
                                          {"<=", UW_EXPR_LESS_EQUAL, ORDER},
                                          {">", UW_EXPR_GREATER, ORDER},
                                          {">=", UW_EXPR_GREATER_EQUAL, ORDER},
                                          {"<<", UW_EXPR_SHIFT_LEFT, SHIFT},
                                          {">>", UW_EXPR_SHIFT_RIGHT, SHIFT},
                                          {"+", UW_EXPR_ADD, SUM},
                                          {"-", UW_EXPR_SUBTRACT, SUM},
                                          {"*", UW_EXPR_MULTIPLY, PRODUCT},
                                          {"/", UW_EXPR_DIVIDE, PRODUCT},
                                          {"%", UW_EXPR_REMAINDER, PRODUCT},
                                          {0}};

/* Here `precedence` counts how often the operator applies: the scanner reads "!!" as one token. */
const uw_operator uw_prefix_operators[] = {{"-", UW_EXPR_NEGATE, 1},
                                           {"!", UW_EXPR_NOT, 1},
                                           {"!!", UW_EXPR_NOT, 2},
                                           {"~", UW_EXPR_COMPLEMENT, 1},
                                           {0}};

static const uw_operator channel_functions[] = {{"len", UW_EXPR_LENGTH, 0},       {"empty", UW_EXPR_EMPTY, 0},
                                                {"nempty", UW_EXPR_NOT_EMPTY, 0}, {"full", UW_EXPR_FULL, 0},
                                                {"nfull", UW_EXPR_NOT_FULL, 0},   {0}};

static const uw_operator process_functions[] = {{"enabled", UW_EXPR_ENABLED, 0},
                                                {"pc_value", UW_EXPR_PC_VALUE, 0},
                                                {"get_priority", UW_EXPR_PRIORITY, 0},
                                                {0}};

static const uw_operator system_values[] = {{"_pid", UW_EXPR_PID, 0},
                                            {"_nr_pr", UW_EXPR_THREAD_COUNT, 0},
                                            {"_last", UW_EXPR_LAST, 0},
                                            {"timeout", UW_EXPR_TIMEOUT, 0},
                                            {"np_", UW_EXPR_NO_PROGRESS, 0},
                                            {"_priority", UW_EXPR_PRIORITY, 0},
                                            {0}};

bool uw_at_line_break(const uw_parser *p) {
    static const char *const enders[] = {")", "]", "}", "++", "--", ">", NULL};
    static const char *const open_words[] = {"if",     "do", "of", "run",      "goto",   "unless", "atomic",
                                             "d_step", "xr", "xs", "priority", "return", NULL};
    const uw_token *token = uw_peek(&p->cursor);
    if (!p->lines_separate || !token->starts_line)
        return false;
    const uw_token *before = token - 1;
    return before->kind == UW_TOKEN_SYMBOL ? uw_is_one_of(before->text, enders)
                                           : !uw_is_one_of(before->text, open_words);
}

bool uw_accept_on_line(uw_parser *p, const char *text) {
    return !uw_at_line_break(p) && uw_accept(&p->cursor, text);
}

bool uw_refuse_embedded_c(uw_parser *p) {
    static const char *const words[] = {"c_code", "c_expr", "c_decl", "c_state", "c_track", NULL};
    uw_cursor *c = &p->cursor;
    if (!uw_sees_any(c, words))
        return false;
    const uw_token *word = uw_take(c);
    uw_complain(c, word->at, "embedded C (%s) is not supported, and is never run", word->text);
    while (uw_peek(c)->kind == UW_TOKEN_STRING)
        uw_take(c);
    if (uw_sees(c, "["))
        while (uw_peek(c)->kind != UW_TOKEN_END && !uw_sees(c, "{"))
            uw_take(c);
    if (uw_sees(c, "{"))
        uw_skip_braces(p);
    return true;
}

/* ---- Checks. A UW_EXPR_NAME stands for something already reported, and passes them all. ---- */

static const char *name_of(const uw_expr *place) {
    while (place->kind == UW_EXPR_INDEX)
        place = place->left;
    return place->kind == UW_EXPR_REMOTE ? name_of(place->right) : place->variable->name;
}

void uw_require_number(uw_parser *p, const uw_expr *expr) {
    if (expr->type && expr->type->kind == UW_TYPE_ARRAY)
        uw_complain(&p->cursor, expr->at, "'%s' is an array, and needs an index", name_of(expr));
    else if (expr->type && expr->type->kind == UW_TYPE_RECORD)
        uw_complain(&p->cursor, expr->at, "'%s' is a structure; name one of its fields", name_of(expr));
}

void uw_require_channel(uw_parser *p, const uw_expr *expr) {
    uw_require_number(p, expr);
    if (expr->kind != UW_EXPR_NAME &&
        !(expr->type && uw_has_role(uw_element_type(expr->type), UW_ROLE_CHANNEL)))
        uw_complain(&p->cursor, expr->at, "this is not a channel");
}

void uw_require_assignable(uw_parser *p, const uw_expr *target, const uw_expr *value) {
    if (target->kind != UW_EXPR_NAME && target->kind != UW_EXPR_PRIORITY && !uw_expr_is_place(target))
        uw_complain(&p->cursor, target->at, "only a variable can be assigned to");
    /* Spin checks no more than this: a name given directly to a variable of a named mtype. */
    if (target->kind != UW_EXPR_VARIABLE || value->kind != UW_EXPR_CONSTANT || !value->type || value->at.call)
        return;
    if (target->type->role == UW_ROLE_SYMBOL && target->type != p->symbol_type && target->type != value->type)
        uw_complain(&p->cursor, value->at, "this is of type %s, but '%s' is of type %s", value->type->name,
                    name_of(target), target->type->name);
}

void uw_forbid_run(uw_parser *p, const uw_expr *expr) {
    if (uw_expr_contains(expr, UW_EXPR_SPAWN))
        uw_complain(&p->cursor, expr->at,
                    "'run' cannot be used here; start the process in a statement of its own");
}

static void check_binary(uw_cursor *cursor, const uw_expr *binary) {
    uw_require_number((uw_parser *)cursor, binary->left);
    uw_require_number((uw_parser *)cursor, binary->right);
}

static bool tests_channel(const uw_expr *expr) {
    if (expr->kind == UW_EXPR_AND || expr->kind == UW_EXPR_OR)
        return tests_channel(expr->left) || tests_channel(expr->right);
    return expr->kind >= UW_EXPR_EMPTY && expr->kind <= UW_EXPR_NOT_FULL;
}

/* ---- Places ---- */

static uw_expr *unknown(uw_parser *p, uw_position at) {
    return uw_expr_new(p->cursor.arena, UW_EXPR_NAME, at, NULL, NULL);
}

/* The value up to `closer`. Line ends mean nothing inside brackets. */
static uw_expr *parse_enclosed(uw_parser *p, const uw_token *opener, const char *closer) {
    bool outer = p->lines_separate;
    p->lines_separate = false;
    uw_expr *expr = uw_parse_value(p);
    p->lines_separate = outer;
    uw_expect_closer(&p->cursor, closer, opener);
    return expr;
}

static uw_expr *select_element(uw_parser *p, uw_expr *place, const uw_token *first) {
    uw_cursor *c = &p->cursor;
    uw_expr *index = parse_enclosed(p, c->at - 1, "]");
    int64_t value = 0;
    uw_forbid_run(p, index);
    if (place->type && place->type->kind == UW_TYPE_ARRAY)
        return uw_expr_index(c->arena, uw_span_from(c, first), place, index);
    if (place->type && (!uw_fold(index, UW_WRAP_32, false, &value) || value != 0))
        uw_complain(c, place->at, "'%s' is not an array", name_of(place));
    return place;
}

static uw_expr *select_field(uw_parser *p, uw_expr *place, const uw_token *first) {
    uw_cursor *c = &p->cursor;
    const uw_token *name = uw_expect_name(c, "a field's name", uw_promela_keywords);
    if (!place->type)
        return place;
    const uw_variable *field = uw_names_get(&place->type->fields_by_name, name->text);
    if (field)
        return uw_expr_field(c->arena, uw_span_from(c, first), place, field);
    uw_suggestion suggestion = {.wanted = name->text};
    UW_EACH (other, place->type->fields)
        if (!c->lost)
            uw_suggest(&suggestion, (*other)->name);
    if (place->type->kind == UW_TYPE_ARRAY)
        uw_require_number(p, place);
    else if (place->type->kind == UW_TYPE_SCALAR)
        uw_complain(c, place->at, "'%s' is not a structure", name_of(place));
    else
        uw_complain(c, uw_name_position(name), "'%s' has no field '%s'%s", place->type->name, name->text,
                    uw_suggestion_text(c->arena, &suggestion));
    return unknown(p, place->at);
}

/* selectors = { "[" value "]" | "." name } */
static uw_expr *parse_selectors(uw_parser *p, uw_expr *place, const uw_token *first) {
    for (;;) {
        if (uw_accept_on_line(p, "["))
            place = select_element(p, place, first);
        else if (uw_accept(&p->cursor, "."))
            place = select_field(p, place, first);
        else
            return place;
    }
}

static void report_undeclared(uw_parser *p, const uw_token *name) {
    uw_suggestion suggestion = {.wanted = name->text};
    for (const uw_scope *scope = p->scope; scope; scope = scope->outer)
        uw_suggest_from(&suggestion, &scope->variables);
    uw_suggest_from(&suggestion, &p->symbols);
    uw_suggest_from(&suggestion, &p->inlines);
    uw_suggest_from(&suggestion, &p->proctypes);
    uw_suggest_from(&suggestion, &p->types);
    for (const char *const *word = uw_promela_keywords; strlen(name->text) > 3 && *word; word++)
        uw_suggest(&suggestion, *word);
    if (uw_names_get(&p->inlines, name->text))
        uw_complain(&p->cursor, uw_name_position(name),
                    "'%s' is an inline, so it must be a statement by itself", name->text);
    else if (p->proctype && uw_names_get(&p->proctype->locals, name->text))
        uw_complain(&p->cursor, uw_name_position(name), "'%s' is declared inside braces that have closed",
                    name->text);
    else
        uw_complain(&p->cursor, uw_name_position(name), "'%s' is not declared%s", name->text,
                    uw_suggestion_text(p->cursor.arena, &suggestion));
}

/* place = name selectors */
uw_expr *uw_parse_place(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *name = uw_expect_name(c, "a variable", uw_promela_keywords);
    const uw_variable *variable = uw_find_variable(p, name->text);
    if (!variable && !c->lost)
        report_undeclared(p, name);
    return parse_selectors(
        p, variable ? uw_expr_variable(c->arena, name->at, variable) : unknown(p, name->at), name);
}

/* remote = proctype [ "[" value "]" ] ( "@" label | ":" name selectors ) */
static uw_expr *parse_remote(uw_parser *p, const uw_proctype *proctype) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = uw_take(c);
    uw_expr *pid = uw_accept(c, "[") ? parse_enclosed(p, c->at - 1, "]") : NULL;
    uw_expr *expr = uw_expr_new(c->arena, UW_EXPR_AT_POINT, first->at, pid, NULL);
    expr->unit = proctype->unit;
    if (uw_accept(c, "@")) {
        c->model->reads_positions |= p->proctype && p->proctype->unit->kind != UW_UNIT_CLAIM;
        expr->name = uw_expect_name(c, "a label", uw_promela_keywords)->text;
        expr->at = uw_span_from(c, first);
        if (!c->lost)
            UW_PUSH(c->arena, p->remote_labels,
                    (uw_remote_label){expr, proctype, proctype == p->proctype ? p->scope : NULL});
        return expr;
    }
    if (!uw_accept(c, ":"))
        uw_syntax_error(c,
                        "'%s' is a proctype: expected '@label' or ':variable' after it, or 'run' before it",
                        first->text);
    const uw_token *name = uw_expect_name(c, "a local variable", uw_promela_keywords);
    const uw_variable *variable = uw_names_get(&proctype->locals, name->text);
    if (!variable) {
        uw_suggestion suggestion = {.wanted = name->text};
        uw_suggest_from(&suggestion, &proctype->locals);
        uw_complain(c, name->at, "'%s' has no variable '%s'%s", first->text, name->text,
                    uw_suggestion_text(c->arena, &suggestion));
        return parse_selectors(p, unknown(p, name->at), name);
    }
    if (uw_names_get(&proctype->repeated_locals, name->text))
        uw_warning(c->diagnostics, name->at, "'%s' has several variables '%s', and this means only the first",
                   first->text, name->text);
    expr->kind = UW_EXPR_REMOTE;
    expr->right = parse_selectors(p, uw_expr_variable(c->arena, name->at, variable), name);
    if (!expr->right->type)
        return expr->right;
    expr->type = expr->right->type;
    expr->at = uw_span_from(c, first);
    uw_expr_adopt(expr, expr->right);
    uw_require_number(p, expr);
    return expr;
}

/* ---- Lists ---- */

/* arguments = [ expression { "," expression } ] ")" */
void uw_parse_arguments(uw_parser *p, uw_expr_list *arguments) {
    uw_cursor *c = &p->cursor;
    const uw_token *opener = c->at - 1;
    bool outer = p->lines_separate;
    p->lines_separate = false;
    if (!uw_sees(c, ")")) {
        do
            UW_PUSH(c->arena, *arguments, uw_parse_expression(p));
        while (uw_accept(c, ","));
    }
    p->lines_separate = outer;
    uw_expect_closer(c, ")", opener);
}

void uw_count_leaves(uw_parser *p, uw_position at, const uw_type *type, uint64_t place_size) {
    enum { MOST_PARTS_A_LEVEL = 3 }; /* a field, an element and its index */
    uint64_t leaf_size = place_size + (uint64_t)MOST_PARTS_A_LEVEL * uw_element_type(type)->depth;
    if (type->kind != UW_TYPE_SCALAR)
        uw_count_made(&p->cursor, at, type->leaves * leaf_size, "the structures");
}

void uw_flatten_arguments(uw_parser *p, uw_expr_list *arguments, uw_position at) {
    uw_expr_list leaves = {0};
    UW_EACH (argument, *arguments) {
        const uw_type *type = (*argument)->type;
        uw_forbid_run(p, *argument);
        if (type && type->kind == UW_TYPE_ARRAY)
            uw_require_number(p, *argument);
        if (leaves.count + (type ? type->leaves : 1) > UW_MAX_OPERANDS)
            uw_refuse(&p->cursor, at, "this passes more than %d values", UW_MAX_OPERANDS);
        if (type && type->kind != UW_TYPE_SCALAR)
            uw_count_leaves(p, at, type, uw_expr_size(*argument));
        uw_expr_flatten(p->cursor.arena, *argument, &leaves);
    }
    *arguments = leaves;
}

static uw_expr *parse_operand(uw_cursor *c);

/* field = "_" | "eval" "(" arguments | constant | place | "(" fields ")" */
static void parse_receive_field(uw_parser *p, uw_expr_list *arguments) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = uw_peek(c);
    uw_expr_list matched = {0};
    if (uw_accept(c, "_")) {
        UW_PUSH(c->arena, *arguments, uw_expr_new(c->arena, UW_EXPR_DISCARD, first->at, NULL, NULL));
    } else if (uw_accept(c, "(")) {
        uw_parse_receive_arguments(p, arguments);
        uw_expect_closer(c, ")", first);
    } else if (uw_accept(c, "eval") && uw_expect(c, "(")) {
        uw_parse_arguments(p, &matched);
        uw_flatten_arguments(p, &matched, first->at);
    } else {
        uw_expr *expr = parse_operand(c);
        int64_t value = 0;
        if (uw_fold(expr, UW_WRAP_32, false, &value))
            UW_PUSH(c->arena, matched, expr);
        else if (uw_expr_is_place(expr) || expr->kind == UW_EXPR_NAME)
            UW_PUSH(c->arena, *arguments, expr);
        else
            uw_complain(c, expr->at,
                        "a receive takes variables and constants; to match this value, write eval(...)");
    }
    UW_EACH (value, matched)
        UW_PUSH(c->arena, *arguments, uw_expr_new(c->arena, UW_EXPR_MATCH, (*value)->at, *value, NULL));
}

/* fields = field { "," field | "(" fields ")" } */
void uw_parse_receive_arguments(uw_parser *p, uw_expr_list *arguments) {
    uw_enter(&p->cursor);
    do
        parse_receive_field(p, arguments);
    while (uw_accept(&p->cursor, ",") || (uw_sees(&p->cursor, "(") && !uw_at_line_break(p)));
    uw_leave(&p->cursor);
}

/* ---- Operands ---- */

/* poll = channel ("?" | "??") "[" fields "]" */
static uw_expr *parse_poll(uw_parser *p, uw_expr *channel, const uw_token *first) {
    uw_cursor *c = &p->cursor;
    uw_expr *poll = uw_expr_new(c->arena, UW_EXPR_POLL, first->at, channel, NULL);
    uw_require_channel(p, channel);
    poll->anywhere = uw_token_is(uw_take(c), "??");
    const uw_token *opener = uw_take(c);
    uw_parse_receive_arguments(p, &poll->arguments);
    uw_expect_closer(c, "]", opener);
    poll->at = uw_span_from(c, first);
    uw_flatten_arguments(p, &poll->arguments, poll->at);
    UW_EACH (argument, poll->arguments)
        uw_expr_adopt(poll, *argument);
    return poll;
}

/* run = "run" name "(" arguments [ "priority" constant ] */
static uw_expr *parse_run(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = uw_take(c);
    const uw_token *name = uw_expect_name(c, "a proctype's name", uw_promela_keywords);
    uw_expr *run = uw_expr_new(c->arena, UW_EXPR_SPAWN, uw_span_from(c, first), NULL, NULL);
    run->name = name->text;
    run->value = 1;
    if (uw_expect(c, "("))
        uw_parse_arguments(p, &run->arguments);
    UW_EACH (argument, run->arguments)
        uw_expr_adopt(run, *argument);
    if (uw_accept(c, "priority")) {
        run->value = uw_parse_constant(p, "a priority", 1, UINT8_MAX);
        c->model->has_priorities = true;
    }
    if (p->d_steps)
        uw_complain(c, run->at, "'run' cannot be used inside d_step; use atomic");
    if (!c->lost)
        UW_PUSH(c->arena, p->spawns, run);
    return run;
}

/* "(" expression [ "->" value ":" value ] ")" */
static uw_expr *parse_parenthesised(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *opener = uw_take(c);
    bool outer = p->lines_separate;
    p->lines_separate = false;
    uw_expr *expr = uw_parse_expression(p);
    if (uw_accept(c, "->") || uw_accept(c, ";")) { /* Spin reads the two as one token. */
        uw_require_number(p, expr);
        expr = uw_expr_new(c->arena, UW_EXPR_IMPLIES, opener->at, expr, uw_parse_value(p));
        if (!uw_sees(c, ":"))
            uw_expected(c, "':', as in (condition -> a : b)");
    }
    if (expr->kind == UW_EXPR_IMPLIES && uw_accept(c, ":")) {
        expr->kind = UW_EXPR_CONDITIONAL;
        expr->third = uw_parse_value(p);
        uw_expr_adopt(expr, expr->third);
    }
    p->lines_separate = outer;
    uw_expect_closer(c, ")", opener);
    return expr;
}

uw_expr *uw_parse_bracketed_value(uw_parser *p) {
    const uw_token *opener = uw_peek(&p->cursor);
    uw_expect(&p->cursor, "(");
    return parse_enclosed(p, opener, ")");
}

static uw_expr *parse_built_in(uw_parser *p, const uw_operator *built_in, bool takes_argument) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = uw_take(c);
    uw_expr *argument = takes_argument ? uw_parse_bracketed_value(p) : NULL;
    uw_expr_kind kind = built_in->kind;
    if (kind == UW_EXPR_PRIORITY && !argument)
        argument = uw_expr_new(c->arena, UW_EXPR_PID, first->at, NULL, NULL);
    bool in_process = p->proctype && p->proctype->unit->kind == UW_UNIT_PROCESS;
    if (!in_process && (kind == UW_EXPR_PID || uw_token_is(first, "_priority")))
        uw_complain(c, first->at, "'%s' has a value only inside a process", first->text);
    if (in_process && kind == UW_EXPR_NO_PROGRESS)
        uw_complain(c, first->at, "'np_' can be used only in a claim");
    if (kind == UW_EXPR_PC_VALUE)
        uw_warning(c->diagnostics, first->at,
                   "pc_value's numbers are not Spin's; compare them only with each other");
    c->model->reads_positions |= kind == UW_EXPR_PC_VALUE || kind == UW_EXPR_ENABLED;
    c->model->has_last |= kind == UW_EXPR_LAST;
    c->model->has_timeout |= kind == UW_EXPR_TIMEOUT;
    c->model->has_priorities |= kind == UW_EXPR_PRIORITY;
    return uw_expr_new(c->arena, kind, uw_span_from(c, first), argument, NULL);
}

static uw_expr *parse_named(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = uw_peek(c);
    if (!uw_find_variable(p, first->text)) {
        const uw_expr *symbol = uw_names_get(&p->symbols, first->text);
        const uw_proctype *proctype = uw_names_get(&p->proctypes, first->text);
        if (proctype)
            return parse_remote(p, proctype);
        if (symbol) {
            uw_expr *expr = uw_expr_constant(c->arena, uw_take(c)->at, symbol->value);
            expr->type = symbol->type;
            return expr;
        }
    }
    uw_expr *place = uw_parse_place(p);
    if ((uw_sees(c, "?") || uw_sees(c, "??")) && uw_token_is(uw_peek_ahead(c, 1), "["))
        return parse_poll(p, place, first);
    if (place->kind == UW_EXPR_NAME && uw_accept_on_line(p, "(")) /* A call of a misspelt inline. */
        uw_parse_arguments(p, &place->arguments);
    else if (place->kind == UW_EXPR_NAME && uw_accept(c, "@"))
        uw_take(c);
    return place;
}

static uw_expr *parse_primary(uw_parser *p) {
    static const char *const truths[] = {"true", "skip", "false", NULL};
    uw_cursor *c = &p->cursor;
    const uw_token *token = uw_peek(c);
    if (token->kind == UW_TOKEN_NUMBER)
        return uw_expr_constant(c->arena, token->at, (int32_t)uw_take_number(c, UINT32_MAX));
    if (token->kind == UW_TOKEN_CHARACTER) {
        const char *content = uw_token_unquote(c->arena, uw_take(c));
        if (strlen(content) != 1)
            uw_complain(c, token->at, "a character constant holds one ASCII character");
        return uw_expr_constant(c->arena, token->at, (uint8_t)*content);
    }
    if (uw_sees_any(c, truths))
        return uw_expr_constant(c->arena, token->at, !uw_token_is(uw_take(c), "false"));
    if (uw_sees(c, "("))
        return parse_parenthesised(p);
    if (uw_sees(c, "run"))
        return parse_run(p);
    if (uw_find_operator(c, channel_functions)) {
        uw_expr *expr = parse_built_in(p, uw_find_operator(c, channel_functions), true);
        uw_require_channel(p, expr->left);
        return expr;
    }
    if (uw_find_operator(c, process_functions))
        return parse_built_in(p, uw_find_operator(c, process_functions), true);
    if (uw_find_operator(c, system_values))
        return parse_built_in(p, uw_find_operator(c, system_values), false);
    if (uw_accept(c, "_"))
        uw_complain(c, token->at, "'_' can be written to, but not read");
    else if (token->kind == UW_TOKEN_NAME && !uw_sees_any(c, uw_promela_keywords))
        return parse_named(p);
    else if (!uw_refuse_embedded_c(p))
        uw_expected(c, "an expression");
    return unknown(p, token->at);
}

uw_expr *uw_apply_prefix(uw_cursor *cursor, const uw_operator *prefix, const uw_token *first,
                         uw_expr *operand) {
    for (int i = 0; i < prefix->precedence; i++)
        operand = uw_expr_new(cursor->arena, prefix->kind, uw_span_from(cursor, first), operand, NULL);
    return operand;
}

/* In a formula, `X` and `next` are operators only if no variable has that name. */
static const uw_operator *find_prefix(const uw_parser *p) {
    const uw_operator *prefix = uw_find_operator(&p->cursor, uw_prefix_operators);
    if (prefix || !p->in_formula || uw_find_variable(p, uw_peek(&p->cursor)->text))
        return prefix;
    return uw_find_operator(&p->cursor, uw_temporal_prefixes);
}

/* operand = prefix operand | primary */
static uw_expr *parse_operand(uw_cursor *c) {
    uw_parser *p = (uw_parser *)c;
    const uw_operator *prefix = find_prefix(p);
    uw_expr *expr = NULL;
    uw_enter(c);
    if (prefix) {
        const uw_token *first = uw_take(c);
        expr = parse_operand(c);
        uw_require_number(p, expr);
        if (prefix->kind == UW_EXPR_NOT && !p->in_formula && tests_channel(expr))
            uw_complain(
                c, uw_span_from(c, first),
                "a channel test cannot be negated; use the opposite one of empty, nempty, full and nfull");
        expr = uw_apply_prefix(c, prefix, first, expr);
    } else {
        expr = parse_primary(p);
    }
    uw_leave(c);
    return expr;
}

static const uw_operator *next_operator(const uw_cursor *c) {
    const uw_parser *p = (const uw_parser *)c;
    if (uw_at_line_break(p))
        return NULL;
    const uw_operator *found = uw_find_operator(c, uw_infix_operators);
    return found || !p->in_formula ? found : uw_find_operator(c, uw_temporal_infixes);
}

uw_expr *uw_parse_expression(uw_parser *p) {
    static const uw_grammar grammar = {next_operator, parse_operand, check_binary};
    return uw_parse_operators(&p->cursor, &grammar, 1);
}

uw_expr *uw_parse_value(uw_parser *p) {
    uw_expr *expr = uw_parse_expression(p);
    uw_require_number(p, expr);
    return expr;
}

int64_t uw_parse_constant(uw_parser *p, const char *what, int64_t least, int64_t most) {
    const uw_expr *expr = uw_parse_value(p);
    int64_t value = 0;
    if (uw_expr_contains(expr, UW_EXPR_NAME))
        return least;
    if (!uw_fold(expr, UW_WRAP_32, true, &value))
        uw_complain(&p->cursor, expr->at, "%s must be a constant", what);
    else if (value < least || value > most)
        uw_complain(&p->cursor, expr->at, "%s must be from %" PRId64 " to %" PRId64 ", not %" PRId64, what,
                    least, most, value);
    else
        return value;
    return least;
}
