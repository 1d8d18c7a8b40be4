#include "front/promela/parser.h"

static const char *const openers[] = {"{", "if", "do", NULL};
static const char *const closers[] = {"}", "fi", "od", NULL};
static const char *const separators[] = {";", "->", "::", NULL};
static const uw_brackets brackets = {openers, closers, separators};

static uw_node *parse_sequence(uw_parser *p);

static uw_node *new_node(uw_parser *p, uw_node_kind kind) {
    return uw_node_new(p->cursor.arena, kind, p->cursor.at->at);
}

uw_node *uw_action_node(uw_parser *p, uw_position at, uw_action action) {
    uw_node *node = uw_node_new(p->cursor.arena, UW_NODE_ACTION, at);
    node->action = action;
    return node;
}

static bool ends_sequence(const uw_cursor *c) {
    return uw_peek(c)->kind == UW_TOKEN_END || uw_sees(c, "::") || uw_sees_any(c, closers);
}

/* ---- Compound statements ---- */

uw_node *uw_parse_body(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *opener = uw_peek(c);
    uw_expect(c, "{");
    uw_node *sequence = parse_sequence(p);
    while (!c->lost && !uw_sees(c, "}") && uw_peek(c)->kind != UW_TOKEN_END) {
        uw_syntax_error(c, "this '%s' belongs to no open 'if' or 'do'", uw_peek(c)->text);
        c->lost = false;
        uw_take(c);
        parse_sequence(p);
    }
    sequence->at = c->at->at; /* A process ends at its closing brace. */
    uw_expect_closer(c, "}", opener);
    return sequence;
}

uw_node *uw_parse_braces(uw_parser *p) {
    uw_scope *scope = UW_NEW(p->cursor.arena, uw_scope);
    scope->outer = p->scope;
    p->scope = scope;
    uw_node *sequence = uw_parse_body(p);
    p->scope = scope->outer;
    return sequence;
}

/* block = [ "atomic" | "d_step" ] braces */
static uw_node *parse_block(uw_parser *p, uw_node_kind kind) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = uw_peek(c);
    uw_node *node = new_node(p, kind);
    if (kind != UW_NODE_BLOCK)
        uw_take(c);
    p->d_steps += kind == UW_NODE_D_STEP;
    uw_node *body = uw_parse_braces(p);
    p->d_steps -= kind == UW_NODE_D_STEP;
    UW_PUSH(c->arena, node->children, body);
    const uw_node *head = body->children.count ? body->children.items[0] : NULL;
    if (kind == UW_NODE_ATOMIC && head && head->labels.count && head->kind != UW_NODE_REPETITION)
        uw_complain(c, head->labels.items[0]->at,
                    "put this label in front of the 'atomic', not on its first statement");
    return kind == UW_NODE_D_STEP ? uw_finish_node(c, node, first) : node;
}

/* choice = "if" option { option } "fi" | "do" option { option } "od";  option = "::" sequence */
static uw_node *parse_choice(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    bool loops = uw_sees(c, "do");
    uw_node *node = new_node(p, loops ? UW_NODE_REPETITION : UW_NODE_SELECTION);
    const uw_token *opener = uw_take(c);
    if (!uw_sees(c, "::"))
        uw_expected(c, "'::' and an option");
    p->loops += loops;
    bool has_else = false;
    while (uw_accept(c, "::")) {
        if (ends_sequence(c))
            uw_complain(c, c->at[-1].at, "this option has no statement");
        uw_node *option = parse_sequence(p);
        bool is_else = option->children.count && option->children.items[0]->kind == UW_NODE_ELSE;
        if (is_else && has_else)
            uw_complain(c, option->children.items[0]->at, "this '%s' already has an 'else'", opener->text);
        has_else |= is_else;
        UW_PUSH(c->arena, node->children, option);
    }
    p->loops -= loops;
    uw_expect_closer(c, loops ? "od" : "fi", opener);
    return node;
}

/* ---- Simple statements ---- */

static bool is_lazy_and_runs(const uw_expr *expr, void *context) {
    (void)context;
    return expr->kind >= UW_EXPR_AND && expr->kind <= UW_EXPR_CONDITIONAL &&
           uw_expr_contains(expr, UW_EXPR_SPAWN);
}

/* A value that may start a process, as long as it surely starts exactly one. */
static uw_expr *check_runs(uw_parser *p, uw_expr *expr, uint32_t spawns_before) {
    uw_require_number(p, expr);
    if (p->spawns.count > spawns_before + 1)
        uw_complain(&p->cursor, expr->at, "a statement can have only one 'run'");
    else if (p->spawns.count > spawns_before && uw_expr_find(expr, is_lazy_and_runs, NULL))
        uw_complain(&p->cursor, expr->at, "'run' cannot be combined with a condition");
    return expr;
}

static uw_expr *parse_value_with_run(uw_parser *p) {
    uint32_t spawns_before = p->spawns.count;
    return check_runs(p, uw_parse_expression(p), spawns_before);
}

static uw_node *assignment(uw_parser *p, uw_expr *target, uw_expr *value) {
    uw_require_number(p, target);
    uw_require_assignable(p, target, value);
    uw_forbid_run(p, target);
    return uw_action_node(p, target->at, (uw_action){.kind = UW_DO_ASSIGN, .target = target, .value = value});
}

static uw_node *message_node(uw_parser *p, uw_action action) {
    uw_require_channel(p, action.target);
    uw_forbid_run(p, action.target);
    uw_flatten_arguments(p, &action.arguments, action.target->at);
    uw_node *node = uw_action_node(p, action.target->at, action);
    if (action.kind == UW_DO_SEND)
        UW_PUSH(p->cursor.arena, p->sends, node);
    return node;
}

/* send = channel ("!" | "!!") expression ( { "," expression } | "(" arguments ) */
static uw_node *parse_send(uw_parser *p, uw_expr *channel) {
    uw_cursor *c = &p->cursor;
    uw_action send = {.kind = UW_DO_SEND, .target = channel, .sorted = uw_token_is(uw_take(c), "!!")};
    if (p->proctype->unit->kind == UW_UNIT_MONITOR) { /* There a send is a pattern, like a receive. */
        uw_parse_receive_arguments(p, &send.arguments);
        return message_node(p, send);
    }
    do
        UW_PUSH(c->arena, send.arguments, uw_parse_expression(p));
    while (uw_accept(c, ","));
    if (uw_accept_on_line(p, "("))
        uw_parse_arguments(p, &send.arguments);
    return message_node(p, send);
}

/* receive = channel ("?" | "??") ( fields | "<" fields ">" ) */
static uw_node *parse_receive(uw_parser *p, uw_expr *channel) {
    uw_cursor *c = &p->cursor;
    uw_action receive = {.kind = UW_DO_RECEIVE, .target = channel, .anywhere = uw_token_is(uw_take(c), "??")};
    const uw_token *opener = uw_peek(c);
    receive.keep = uw_accept(c, "<");
    uw_parse_receive_arguments(p, &receive.arguments);
    if (receive.keep)
        uw_expect_closer(c, ">", opener);
    return message_node(p, receive);
}

static bool sees_inline(const uw_parser *p) {
    return uw_names_get(&p->inlines, uw_peek(&p->cursor)->text) != NULL;
}

/* expression [ "=" (value | call) | "++" | "--" | send | receive ] */
static uw_node *parse_expression_statement(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = c->at;
    uint32_t spawns_before = p->spawns.count;
    uw_expr *expr = uw_parse_expression(p);
    if (!uw_at_line_break(p)) {
        if (uw_accept(c, "=")) {
            if (!sees_inline(p))
                return assignment(p, expr, parse_value_with_run(p));
            return uw_parse_inline_call(p, expr, first);
        }
        if (uw_sees(c, "++") || uw_sees(c, "--")) {
            uw_expr_kind kind = uw_token_is(uw_take(c), "++") ? UW_EXPR_ADD : UW_EXPR_SUBTRACT;
            return assignment(
                p, expr,
                uw_expr_new(c->arena, kind, expr->at, expr, uw_expr_constant(c->arena, expr->at, 1)));
        }
        if (uw_sees(c, "!") || uw_sees(c, "!!"))
            return parse_send(p, expr);
        if (uw_sees(c, "?") || uw_sees(c, "??"))
            return parse_receive(p, expr);
    }
    bool is_skip = expr->kind == UW_EXPR_CONSTANT && expr->value == 1;
    uw_node *node = uw_node_new(c->arena, is_skip ? UW_NODE_SKIP : UW_NODE_CONDITION, expr->at);
    node->condition = check_runs(p, expr, spawns_before);
    if (p->spawns.count > spawns_before)
        node->action = (uw_action){.kind = UW_DO_EVALUATE, .value = expr};
    return node;
}

/* "set_priority" "(" value "," value ")" */
static uw_node *parse_set_priority(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    uw_position at = uw_take(c)->at;
    uw_expr_list arguments = {0};
    if (uw_expect(c, "("))
        uw_parse_arguments(p, &arguments);
    uw_flatten_arguments(p, &arguments, at);
    c->model->has_priorities = true;
    if (arguments.count == 2)
        return assignment(p, uw_expr_new(c->arena, UW_EXPR_PRIORITY, at, arguments.items[0], NULL),
                          arguments.items[1]);
    uw_complain(c, at, "set_priority takes a pid and a priority");
    return uw_node_new(c->arena, UW_NODE_SKIP, at);
}

static uw_node *parse_jump(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    uw_node *node = new_node(p, uw_sees(c, "goto") ? UW_NODE_GOTO : UW_NODE_BREAK);
    uw_take(c);
    if (node->kind == UW_NODE_GOTO) {
        const uw_token *name = uw_expect_name(c, "a label", uw_promela_keywords);
        node->name = name->text;
        if (!c->lost)
            UW_PUSH(c->arena, p->gotos, (uw_goto){node, p->scope, uw_name_position(name)});
    } else if (!p->loops) {
        uw_complain(c, node->at, "'break' is not inside a loop");
    }
    return node;
}

static uw_node *parse_simple(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    uw_position at = c->at->at;
    if (uw_sees(c, "goto") || uw_sees(c, "break"))
        return parse_jump(p);
    if (uw_sees(c, "printf") || uw_sees(c, "printm"))
        return uw_parse_printf(p);
    if (uw_sees(c, "set_priority"))
        return parse_set_priority(p);
    if (uw_accept(c, "else"))
        return uw_node_new(c->arena, UW_NODE_ELSE, at);
    if (uw_accept(c, "assert"))
        return uw_action_node(p, at, (uw_action){.kind = UW_DO_ASSERT, .value = parse_value_with_run(p)});
    if (uw_accept(c, "return")) {
        if (!p->result)
            uw_complain(c, at, "'return' needs an inline that is called as in 'x = f()'");
        uw_expr *value = parse_value_with_run(p);
        uw_count_made(c, at, uw_expr_size(p->result), "the inlines");
        return p->result ? assignment(p, p->result, value) : uw_node_new(c->arena, UW_NODE_SKIP, at);
    }
    if (uw_sees(c, "_") && uw_token_is(uw_peek_ahead(c, 1), "=")) {
        c->at += 2;
        return uw_action_node(p, at, (uw_action){.kind = UW_DO_EVALUATE, .value = parse_value_with_run(p)});
    }
    return parse_expression_statement(p);
}

static uw_node *parse_unlabelled(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = c->at;
    if (uw_sees(c, "if") || uw_sees(c, "do"))
        return parse_choice(p);
    if (uw_sees(c, "{"))
        return parse_block(p, UW_NODE_BLOCK);
    if (uw_sees(c, "atomic") || uw_sees(c, "d_step"))
        return parse_block(p, uw_sees(c, "atomic") ? UW_NODE_ATOMIC : UW_NODE_D_STEP);
    if (uw_sees(c, "for"))
        return uw_parse_for(p);
    if (uw_sees(c, "select"))
        return uw_parse_select(p);
    if (sees_inline(p))
        return uw_parse_inline_call(p, NULL, first);
    uw_node *node = parse_simple(p);
    if (node->kind == UW_NODE_INLINE)
        return node;
    node->spelling = uw_spell(p, first);
    return uw_finish_node(c, node, first);
}

/* statement = unlabelled { "unless" unlabelled } */
static uw_node *parse_statement(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    unsigned outer_nesting = c->nesting;
    unsigned outer_deepest = c->deepest;
    c->deepest = 0;
    uw_enter(c);
    p->past_declarations = true;
    uw_node *node = parse_unlabelled(p);
    while (uw_accept(c, "unless")) {
        c->nesting = c->deepest; /* All that comes before it sinks by one level. */
        uw_enter(c);
        c->nesting = outer_nesting + 2;
        uw_node *both = uw_node_new(c->arena, UW_NODE_UNLESS, c->at[-1].at);
        if (p->d_steps)
            uw_warning(c->diagnostics, both->at, "an escape is never taken inside d_step");
        UW_PUSH(c->arena, both->children, node);
        UW_PUSH(c->arena, both->children, parse_unlabelled(p));
        node = both;
    }
    c->nesting = outer_nesting;
    c->deepest = outer_deepest > c->deepest ? outer_deepest : c->deepest;
    return node;
}

/* ---- Sequences ---- */

static bool sees_label(const uw_parser *p) {
    const uw_token *name = uw_peek(&p->cursor);
    return name->kind == UW_TOKEN_NAME && uw_token_is(name + 1, ":") &&
           !uw_is_one_of(name->text, uw_promela_keywords) && !uw_names_get(&p->proctypes, name->text);
}

/* ("xr" | "xs") place { "," place } */
static uw_node *parse_exclusive(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    uw_node *node = new_node(p, UW_NODE_EXCLUSIVE);
    const uw_token *first = uw_take(c);
    node->name = first->text;
    do {
        uw_expr *channel = uw_parse_place(p);
        uw_require_channel(p, channel);
        UW_PUSH(c->arena, node->action.arguments, channel);
    } while (uw_accept(c, ","));
    node->spelling = uw_spell(p, first);
    return uw_finish_node(c, node, first);
}

/* Two names in a row can only be a declaration, so the first is a misspelt type. */
static bool sees_unknown_type(const uw_parser *p) {
    const uw_token *first = uw_peek(&p->cursor);
    return first->kind == UW_TOKEN_NAME && first[1].kind == UW_TOKEN_NAME && !first[1].starts_line &&
           !uw_is_one_of(first->text, uw_promela_keywords) &&
           !uw_is_one_of(first[1].text, uw_promela_keywords) && !uw_find_variable(p, first->text) &&
           !uw_find_variable(p, first[1].text) && !uw_names_get(&p->symbols, first->text);
}

/* step = { label ":" } ( statement | declaration | exclusive ) */
static void parse_step(uw_parser *p, uw_node *sequence) {
    uw_cursor *c = &p->cursor;
    uw_node labelled = {0};
    while (sees_label(p))
        UW_PUSH(c->arena, labelled.labels, uw_parse_label(p));
    bool is_labelled = labelled.labels.count > 0;
    uint32_t index = sequence->children.count;
    p->past_declarations |= is_labelled;
    if (uw_sees_declaration(p) || sees_unknown_type(p))
        uw_parse_declaration(p, sequence);
    else if (!is_labelled && (uw_sees(c, "xr") || uw_sees(c, "xs")))
        UW_PUSH(c->arena, sequence->children, parse_exclusive(p));
    else if (!is_labelled || !(ends_sequence(c) || uw_sees(c, ";")))
        UW_PUSH(c->arena, sequence->children, parse_statement(p));
    if (!is_labelled)
        return;
    if (index == sequence->children.count) {
        uw_node *skip = uw_node_new(c->arena, UW_NODE_SKIP, labelled.labels.items[0]->at);
        skip->text = uw_format(c->arena, "%s:", labelled.labels.items[0]->name);
        skip->implied = true;
        UW_PUSH(c->arena, sequence->children, skip);
    }
    uw_node *node = sequence->children.items[index];
    node = node->label_bearer ? node->label_bearer : node;
    node->labels = labelled.labels;
    UW_EACH (label, labelled.labels)
        (*label)->node = node;
}

static bool accept_separators(uw_cursor *c) {
    const uw_token *before = c->at;
    while (uw_accept(c, ";") || uw_accept(c, "->"))
        continue;
    return c->at != before;
}

static void expect_separator(uw_parser *p, const uw_node *sequence) {
    static const char *const needs_none[] = {"}", "else", "fi", "od", NULL};
    uw_cursor *c = &p->cursor;
    bool follows_call = sequence->children.count &&
                        sequence->children.items[sequence->children.count - 1]->kind == UW_NODE_INLINE;
    if (c->lost || accept_separators(c) || ends_sequence(c) || follows_call)
        return;
    if (uw_at_line_break(p) && uw_find_operator(c, uw_infix_operators) && !uw_sees(c, "-"))
        uw_syntax_error(c, "the line before ends a statement; move this '%s' to its end, or add parentheses",
                        c->at->text);
    else if (uw_at_line_break(p) && uw_sees(c, "-"))
        uw_warning(c->diagnostics, c->at->at,
                   "this '-' starts a new statement; it does not continue the line before");
    else if (!uw_at_line_break(p) && !uw_is_one_of(c->at[-1].text, needs_none))
        uw_expected(c, "';' or '->'");
}

/* sequence = { step separator } */
static uw_node *parse_sequence(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    uw_node *sequence = new_node(p, UW_NODE_SEQUENCE);
    accept_separators(c);
    while (!ends_sequence(c)) {
        const uw_token *start = c->at;
        parse_step(p, sequence);
        expect_separator(p, sequence);
        if (c->lost) {
            uw_recover(c, &brackets, start);
            accept_separators(c);
        }
    }
    return sequence;
}
