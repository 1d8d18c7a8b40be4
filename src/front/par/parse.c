#include "front/par/par.h"

/* Only formulas have the first ones. */
enum { FORMULA_SYMBOLS = 6 };
static const char *const symbols[] = {
    "<->", "->", "[]", "<>",     "/\\",    "\\/",    ":=",     "..",     "==",     "!=", "<=",
    ">=",  "&&", "||", "\u00ac", "\u2227", "\u2228", "\u2265", "\u2264", "\u2260", "(",  ")",
    "[",   "]",  "{",  "}",      ";",      ",",      ".",      ":",      "=",      "+",  "-",
    "*",   "/",  "%",  "<",      ">",      "!",      "'",      NULL};
static const uw_lexicon lexicon = {.symbols = symbols + FORMULA_SYMBOLS},
                        formula_lexicon = {.symbols = symbols};

static const char *const keywords[] = {
    "F",     "T",      "and",      "array",         "assert",    "atomic", "await",
    "begin", "call",   "continue", "deterministic", "do",        "else",   "end",
    "false", "for",    "if",       "lock",          "not",       "or",     "par",
    "print", "proc",   "queue",    "remove",        "semaphore", "skip",   "then",
    "true",  "unlock", "var",      "while",         NULL};

static const char *const openers[] = {"{", "if", "while", "begin", "proc", NULL};
static const char *const closers[] = {"}", "end", NULL};
static const char *const separators[] = {";", "else", NULL};
static const uw_brackets brackets = {openers, closers, separators};

enum { OR = UW_BINDS_AS_OR, AND, EQUALITY = UW_BINDS_AS_UNTIL + 1, ORDER, SUM, PRODUCT };

static const uw_operator operators[] = {{"||", UW_EXPR_OR, OR},
                                        {"or", UW_EXPR_OR, OR},
                                        {"\u2228", UW_EXPR_OR, OR},
                                        {"&&", UW_EXPR_AND, AND},
                                        {"and", UW_EXPR_AND, AND},
                                        {"\u2227", UW_EXPR_AND, AND},
                                        {"==", UW_EXPR_EQUAL, EQUALITY},
                                        {"!=", UW_EXPR_NOT_EQUAL, EQUALITY},
                                        {"\u2260", UW_EXPR_NOT_EQUAL, EQUALITY},
                                        {"<", UW_EXPR_LESS, ORDER},
                                        {"<=", UW_EXPR_LESS_EQUAL, ORDER},
                                        {"\u2264", UW_EXPR_LESS_EQUAL, ORDER},
                                        {">", UW_EXPR_GREATER, ORDER},
                                        {">=", UW_EXPR_GREATER_EQUAL, ORDER},
                                        {"\u2265", UW_EXPR_GREATER_EQUAL, ORDER},
                                        {"+", UW_EXPR_ADD, SUM},
                                        {"-", UW_EXPR_SUBTRACT, SUM},
                                        {"*", UW_EXPR_MULTIPLY, PRODUCT},
                                        {"/", UW_EXPR_DIVIDE, PRODUCT},
                                        {"%", UW_EXPR_REMAINDER, PRODUCT},
                                        {0}};

typedef struct {
    uw_cursor cursor; /* first, so that grammar callbacks can get from it to the parser */
    const uw_type *integer;
    uw_names indexable; /* after any other name, '[' opens an identifier stack */
    uw_names globals, identifiers;
    bool in_formula;
} parser;

static uw_node *parse_program(parser *p);
static uw_expr *parse_expression(parser *p);

static uw_node *new_node(parser *p, uw_node_kind kind) {
    return uw_node_new(p->cursor.arena, kind, p->cursor.at->at);
}

static const uw_token *expect_name(parser *p, const char *what) {
    return uw_expect_name(&p->cursor, what, keywords);
}

/* ---- Expressions ---- */

static uw_expr *name_expr(parser *p, const uw_token *name) {
    uw_expr *expr = uw_expr_new(p->cursor.arena, UW_EXPR_NAME, name->at, NULL, NULL);
    expr->name = name->text;
    return expr;
}

/* place = name [ "'" ] [ "[" expr "]" ] */
static uw_expr *parse_place(parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *name = expect_name(p, "a variable");
    uw_expr *place = name_expr(p, name);
    place->primed = uw_accept(c, "'");
    const uw_token *opener = uw_peek(c);
    if (!uw_names_get(&p->indexable, name->text) || !uw_accept(c, "["))
        return place;
    uw_expr *index = parse_expression(p);
    uw_expect_closer(c, "]", opener);
    place->primed |= uw_accept(c, "'");
    return uw_expr_new(c->arena, UW_EXPR_INDEX, uw_span_from(c, name), place, index);
}

static int64_t parse_signed_number(uw_cursor *c) {
    if (uw_accept(c, "-"))
        return (int64_t)(0 - uw_take_number(c, (uint64_t)INT64_MAX + 1));
    return (int64_t)uw_take_number(c, INT64_MAX);
}

static bool sees_function(const uw_cursor *c, const char *name) {
    return uw_sees(c, name) && uw_token_is(uw_peek_ahead(c, 1), "(");
}

static uw_expr *parse_bracketed(parser *p) {
    const uw_token *opener = uw_peek(&p->cursor);
    uw_expect(&p->cursor, "(");
    uw_expr *expr = parse_expression(p);
    uw_expect_closer(&p->cursor, ")", opener);
    return expr;
}

/* operand = ("-" | "!") operand | number | truth | "*" | "len" "(" name ")" | "(" expr ")" | place */
static uw_expr *parse_operand(uw_cursor *c) {
    static const char *const negations[] = {"!", "not", "\u00ac", NULL};
    static const char *const truths[] = {"T", "true", "F", "false", NULL};
    parser *p = (parser *)c;
    const uw_token *first = uw_peek(c);
    uw_expr *expr = uw_expr_constant(c->arena, first->at, 0);
    uw_enter(c);
    if (uw_peek_ahead(c, uw_sees(c, "-"))->kind == UW_TOKEN_NUMBER) {
        expr->value = parse_signed_number(c);
    } else if (uw_sees(c, "-") || uw_sees_any(c, negations)) {
        uw_expr_kind kind = uw_token_is(uw_take(c), "-") ? UW_EXPR_NEGATE : UW_EXPR_NOT;
        expr = uw_expr_new(c->arena, kind, first->at, parse_operand(c), NULL);
    } else if (p->in_formula && !uw_names_get(&p->globals, first->text) &&
               uw_find_operator(c, uw_temporal_prefixes)) {
        uw_expr_kind kind = uw_find_operator(c, uw_temporal_prefixes)->kind;
        uw_take(c);
        uw_expr *operand = parse_operand(c);
        expr = uw_expr_new(c->arena, kind, uw_span_from(c, first), operand, NULL);
    } else if (uw_sees_any(c, truths)) {
        expr->value = (*uw_take(c)->text | 0x20) == 't';
    } else if (uw_accept(c, "*")) {
        expr->kind = UW_EXPR_STAR;
    } else if (uw_sees(c, "(")) {
        expr = parse_bracketed(p);
    } else if (sees_function(c, "len")) {
        uw_take(c);
        expr = uw_expr_new(c->arena, UW_EXPR_LENGTH, first->at, parse_bracketed(p), NULL);
    } else if (sees_function(c, "choose")) {
        uw_syntax_error(c, "'choose' must be the whole right side of an assignment");
    } else if (first->kind == UW_TOKEN_NAME && !uw_sees_any(c, keywords)) {
        expr = parse_place(p);
    } else {
        uw_expected(c, "an expression");
    }
    uw_leave(c);
    return expr;
}

static const uw_operator *next_operator(const uw_cursor *c) {
    const uw_operator *found = uw_find_operator(c, operators);
    return found || !((const parser *)c)->in_formula ? found : uw_find_operator(c, uw_temporal_infixes);
}

static uw_expr *parse_expression(parser *p) {
    static const uw_grammar grammar = {next_operator, parse_operand, NULL};
    return uw_parse_operators(&p->cursor, &grammar, 1);
}

/* ---- Generated parts ---- */

static bool is_letters_then_digits(const uw_token *token) {
    size_t letters = strspn(token->text, "abcdefghijklmnopqrstuvwxyz");
    size_t digits = strspn(token->text + letters, "0123456789");
    return letters && digits && !token->text[letters + digits];
}

static bool sees_dotted_identifier(const uw_cursor *c) {
    return is_letters_then_digits(uw_peek(c)) && uw_token_is(uw_peek_ahead(c, 1), ".") &&
           uw_peek_ahead(c, 2)->kind == UW_TOKEN_NUMBER;
}

/* id = name "." number { ":" name "." number }; NULL if there is none. */
static const char *parse_identifier(parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = c->at;
    if (!sees_dotted_identifier(c))
        return NULL;
    do
        c->at += 3;
    while (uw_accept(c, ":") && sees_dotted_identifier(c));
    return uw_tokens_text(c->arena, first, c->at);
}

static void name_construct(parser *p, uw_node *node) {
    static const char *const assigns[] = {"=", ":=", "[", ".", NULL};
    uw_cursor *c = &p->cursor;
    uw_position at = c->at->at;
    node->identifier = parse_identifier(p);
    if (!node->identifier && node->kind == UW_NODE_SCOPE && *uw_peek(c)->text == 'b' &&
        is_letters_then_digits(uw_peek(c)) && !uw_is_one_of(uw_peek_ahead(c, 1)->text, assigns))
        node->identifier = uw_take(c)->text;
    if (node->identifier && uw_names_get(&p->identifiers, node->identifier)) {
        uw_warning(c->diagnostics, at, "the identifier %s is used already, so this one is renamed",
                   node->identifier);
        node->identifier = NULL;
    }
    if (node->identifier)
        uw_names_set(c->arena, &p->identifiers, node->identifier, node);
}

static const char *not_an_array(const uw_cursor *c, const uw_token *name) {
    bool is_lock = uw_token_is(name - 1, "lock") || uw_token_is(name - 1, "unlock");
    return uw_format(c->arena, "'%s' is not an array; declare it first, as in '%s %s[4]%s'", name->text,
                     is_lock ? "semaphore" : "array", name->text, is_lock ? " = 1" : "");
}

/* [ "[" [ number { "," number } ] "]" ] */
static void skip_stack(parser *p) {
    uw_cursor *c = &p->cursor;
    if (uw_sees(c, "[")) {
        const uw_token *before = c->at - 1;
        const uw_token *after = c->at + 1;
        while (after->kind == UW_TOKEN_NUMBER || uw_token_is(after, ","))
            after++;
        bool follows_name = before->kind == UW_TOKEN_NAME && !uw_is_one_of(before->text, keywords);
        if (follows_name && !c->at->spaced && after == c->at + 2 && uw_token_is(after, "]"))
            uw_warning(c->diagnostics, c->at->at, "this is ignored, as an identifier stack: %s",
                       not_an_array(c, before));
        if (follows_name && !uw_token_is(after, "]"))
            uw_syntax_error(c, "%s", not_an_array(c, before));
        else
            c->at = after;
        uw_expect(c, "]");
    }
}

/* Parses one item of a list, and recovers from an error in it. */
static void add_statement(parser *p, uw_node *sequence, uw_node *(*parse)(parser *p)) {
    uw_cursor *c = &p->cursor;
    const uw_token *start = c->at;
    uw_enter(c);
    uw_node *statement = parse(p);
    statement->whole = uw_span_from(c, start);
    UW_PUSH(c->arena, sequence->children, statement);
    uw_leave(c);
    skip_stack(p);
    if (c->lost)
        uw_recover(c, &brackets, start);
    while (uw_accept(c, ";"))
        continue;
}

/* ---- Declarations ---- */

/* list = "{" [ number { "," number } ] "}" */
static void parse_list(parser *p, uw_variable *variable) {
    uw_cursor *c = &p->cursor;
    const uw_token *opener = uw_peek(c);
    uw_expect(c, "{");
    if (!uw_sees(c, "}")) {
        do {
            uw_position at = c->at->at;
            UW_PUSH(c->arena, variable->initial, uw_expr_constant(c->arena, at, parse_signed_number(c)));
        } while (uw_accept(c, ","));
    }
    uw_expect_closer(c, "}", opener);
    if (variable->type->kind != UW_TYPE_ARRAY)
        return;
    if (variable->initial.count > variable->type->length)
        uw_complain(c, opener->at, "this list is longer than the array '%s'", variable->name);
    if (variable->initial.count < variable->type->length)
        UW_PUSH(c->arena, variable->initial, uw_expr_constant(c->arena, opener->at, 0));
}

static int64_t parse_size(parser *p) {
    uw_cursor *c = &p->cursor;
    uw_expect(c, "[");
    uw_position at = c->at->at;
    int64_t size = (int64_t)uw_take_number(c, INT64_MAX);
    if (size == 0)
        uw_complain(c, at, "a size must be at least 1");
    uw_expect(c, "]");
    return size ? size : 1;
}

/* global = "array" name "[" number "]" [ "=" list ] | "queue" name [ "=" list ]
 *        | "semaphore" name [ "[" number "]" ] "=" number */
static uw_node *parse_global(parser *p) {
    uw_cursor *c = &p->cursor;
    uw_node *node = new_node(p, UW_NODE_DECLARATION);
    const uw_token *word = uw_take(c);
    if (c->nesting > 1)
        uw_complain(c, word->at, "'%s' can stand only at the top level", word->text);
    const uw_token *name = expect_name(p, "a name to declare");
    if (uw_names_get(&p->globals, name->text))
        uw_complain(c, name->at, "'%s' is already declared", name->text);
    uw_names_set(c->arena, &p->globals, name->text, node);
    if (uw_token_is(word, "semaphore")) {
        node->variable =
            uw_model_add_lock(c->model, name->text, name->at, uw_sees(c, "[") ? parse_size(p) : 0);
    } else if (uw_token_is(word, "array")) {
        const uw_type *type = uw_array_type(c->arena, p->integer, parse_size(p));
        node->variable = type ? uw_model_add_variable(c->model, NULL, name->text, name->at, type) : NULL;
    } else {
        uw_type *type = UW_NEW(c->arena, uw_type);
        *type = (uw_type){.kind = UW_TYPE_QUEUE, .name = "queue", .size = 4, .element = p->integer};
        node->variable = uw_model_add_variable(c->model, NULL, name->text, name->at, type);
    }
    if (!node->variable)
        uw_refuse(c, name->at, "'%s' is larger than %d MB", name->text, UW_MAX_DATA_SIZE >> 20);
    if (node->variable->capacity && uw_expect(c, "="))
        node->variable->capacity = (int64_t)uw_take_number(c, INT32_MAX);
    else if (uw_accept(c, "="))
        parse_list(p, node->variable);
    return node;
}

static void expect_equals(uw_cursor *c) {
    if (!uw_accept(c, ":="))
        uw_expect(c, "=");
}

/* decl = "var" name "=" expr | "proc" [id] name [ "(" name { "," name } ")" ] "is" program "end" */
static uw_node *parse_declaration(parser *p) {
    uw_cursor *c = &p->cursor;
    uw_node *node = new_node(p, uw_sees(c, "var") ? UW_NODE_DECLARATION : UW_NODE_PROCEDURE);
    const uw_token *first = uw_take(c);
    if (node->kind == UW_NODE_DECLARATION) {
        node->action =
            (uw_action){.kind = UW_DO_ASSIGN, .target = name_expr(p, expect_name(p, "a name to declare"))};
        node->name = node->action.target->name;
        expect_equals(c);
        node->action.value = parse_expression(p);
        return uw_finish_node(c, node, first);
    }
    name_construct(p, node);
    node->name = expect_name(p, "a name for the procedure")->text;
    if (uw_accept(c, "(") && !uw_accept(c, ")")) {
        do
            UW_PUSH(c->arena, node->action.arguments, name_expr(p, expect_name(p, "a parameter's name")));
        while (uw_accept(c, ","));
        uw_expect(c, ")");
    }
    uw_finish_node(c, node, first);
    uw_expect(c, "is");
    UW_PUSH(c->arena, node->children, parse_program(p));
    uw_expect_closer(c, "end", first);
    return node;
}

/* removal = "remove" ["var"] name "=" expr | "remove" ["proc"] [id] name [ "is" program ] "end"
 * The node has a child if it removes a procedure. */
static uw_node *parse_removal(parser *p) {
    uw_cursor *c = &p->cursor;
    uw_node *node = new_node(p, UW_NODE_REMOVAL);
    const uw_token *first = uw_take(c);
    bool is_variable = uw_accept(c, "var");
    bool is_procedure = !is_variable && (uw_accept(c, "proc") || sees_dotted_identifier(c));
    node->identifier = parse_identifier(p);
    node->name = expect_name(p, "the name to remove")->text;
    uw_finish_node(c, node, first);
    if (is_variable || (!is_procedure && (uw_sees(c, "=") || uw_sees(c, ":=")))) {
        expect_equals(c);
        node->action.value = parse_expression(p);
        return node;
    }
    if (uw_accept(c, "(")) {
        while (uw_peek(c)->kind == UW_TOKEN_NAME || uw_sees(c, ","))
            uw_take(c);
        uw_expect(c, ")");
    }
    /* The body only repeats the declaration's, identifiers and all. */
    uw_names outer = p->identifiers;
    p->identifiers = (uw_names){0};
    UW_PUSH(c->arena, node->children, uw_accept(c, "is") ? parse_program(p) : new_node(p, UW_NODE_SEQUENCE));
    p->identifiers = outer;
    uw_expect_closer(c, "end", first);
    return node;
}

/* ---- Statements ---- */

static uw_node *parse_braces(parser *p) {
    const uw_token *opener = uw_peek(&p->cursor);
    uw_expect(&p->cursor, "{");
    uw_node *program = parse_program(p);
    uw_expect_closer(&p->cursor, "}", opener);
    return program;
}

/* "begin" [id] { decl } program { removal } "end" */
static uw_node *parse_scope(parser *p) {
    uw_cursor *c = &p->cursor;
    uw_node *node = new_node(p, UW_NODE_SCOPE);
    const uw_token *first = uw_take(c);
    name_construct(p, node);
    uw_node *declarations = new_node(p, UW_NODE_SEQUENCE);
    uw_node *removals = new_node(p, UW_NODE_SEQUENCE);
    while (uw_sees(c, "var") || uw_sees(c, "proc"))
        add_statement(p, declarations, parse_declaration);
    UW_PUSH(c->arena, node->children, declarations);
    UW_PUSH(c->arena, node->children, parse_program(p));
    while (uw_sees(c, "remove"))
        add_statement(p, removals, parse_removal);
    removals->at = c->at->at;
    UW_PUSH(c->arena, node->children, removals);
    uw_expect_closer(c, "end", first);
    return node;
}

/* "if" [id] expr "then" program [ "else" program ] "end" | "while" [id] expr "do" program "end" */
static uw_node *parse_conditional(parser *p) {
    uw_cursor *c = &p->cursor;
    bool loops = uw_sees(c, "while");
    uw_node *node = new_node(p, loops ? UW_NODE_WHILE : UW_NODE_IF);
    const uw_token *first = uw_take(c);
    name_construct(p, node);
    node->condition = parse_expression(p);
    uw_finish_node(c, node, first);
    if (uw_sees(c, "="))
        uw_syntax_error(c, "'=' assigns; to compare, write '=='");
    uw_expect(c, loops ? "do" : "then");
    UW_PUSH(c->arena, node->children, parse_program(p));
    if (!loops && uw_accept(c, "else"))
        UW_PUSH(c->arena, node->children, parse_program(p));
    uw_expect_closer(c, "end", first);
    return node;
}

static bool sees_hyphenated_for(const uw_cursor *c, const char *prefix) {
    return uw_sees(c, prefix) && uw_token_is(uw_peek_ahead(c, 1), "-") &&
           uw_token_is(uw_peek_ahead(c, 2), "for");
}

/* ("for" | "par-for" | "nondet-for") "(" name "in" ( expr ".." expr | name ) ")" "{" program "}" */
static uw_node *parse_for(parser *p, uw_node_kind kind) {
    uw_cursor *c = &p->cursor;
    uw_node *node = new_node(p, kind);
    const uw_token *first = c->at;
    c->at += kind == UW_NODE_FOR ? 1 : 3;
    uw_expect(c, "(");
    node->action.target = name_expr(p, expect_name(p, "the loop's variable"));
    node->name = node->action.target->name;
    uw_expect(c, "in");
    node->action.value = parse_expression(p);
    if (uw_accept(c, ".."))
        node->action.limit = parse_expression(p);
    uw_expect(c, ")");
    uw_finish_node(c, node, first);
    UW_PUSH(c->arena, node->children, parse_braces(p));
    return node;
}

/* "par" "{" program "}" "{" program "}" { "{" program "}" } */
static uw_node *parse_parallel(parser *p) {
    uw_cursor *c = &p->cursor;
    uw_node *node = new_node(p, UW_NODE_PARALLEL);
    node->text = uw_take(c)->text;
    do
        UW_PUSH(c->arena, node->children, parse_braces(p));
    while (uw_sees(c, "{"));
    if (node->children.count < 2)
        uw_complain(c, node->at, "'par' needs at least two branches, as in par { ... } { ... }");
    return node;
}

/* "deterministic" [ "assume" "(" expr ")" ] "{" program "}" "assert" "(" expr ")" */
static uw_node *parse_deterministic(parser *p) {
    uw_cursor *c = &p->cursor;
    uw_node *node = new_node(p, UW_NODE_DETERMINISTIC);
    node->text = uw_take(c)->text;
    if (uw_accept(c, "assume"))
        node->condition = parse_bracketed(p);
    UW_PUSH(c->arena, node->children, parse_braces(p));
    uw_expect(c, "assert");
    node->action.value = parse_bracketed(p);
    return node;
}

static void check_operand_count(uw_cursor *c, const uw_node *node) {
    if (node->action.arguments.count > UW_MAX_OPERANDS)
        uw_refuse(c, node->at, "this passes more than %d values", UW_MAX_OPERANDS);
}

/* "call" [id] name [ "(" expr { "," expr } ")" ] */
static void parse_call(parser *p, uw_node *node) {
    uw_cursor *c = &p->cursor;
    node->kind = UW_NODE_CALL;
    name_construct(p, node);
    node->name = expect_name(p, "a procedure's name")->text;
    if (uw_accept(c, "(") && !uw_accept(c, ")")) {
        do
            UW_PUSH(c->arena, node->action.arguments, parse_expression(p));
        while (uw_accept(c, ","));
        uw_expect(c, ")");
    }
    check_operand_count(c, node);
}

/* "print" (expr | string) { "," (expr | string) }; a space goes between them, and a line end after. */
static void parse_print(parser *p, uw_node *node) {
    uw_cursor *c = &p->cursor;
    uw_action *print = &node->action;
    print->kind = UW_DO_PRINT;
    do {
        uw_print_piece piece = {.text = print->pieces.count ? " " : ""};
        if (uw_peek(c)->kind == UW_TOKEN_STRING) {
            piece.text = uw_format(c->arena, "%s%s", piece.text, uw_token_unquote(c->arena, uw_take(c)));
        } else {
            piece.format = 'd';
            UW_PUSH(c->arena, print->arguments, parse_expression(p));
        }
        UW_PUSH(c->arena, print->pieces, piece);
    } while (uw_accept(c, ","));
    UW_PUSH(c->arena, print->pieces, (uw_print_piece){.text = "\n"});
    check_operand_count(c, node);
}

static void explain_missing_assignment(uw_cursor *c, const uw_token *name) {
    uw_suggestion suggestion = {.wanted = name->text};
    for (const char *const *word = keywords; *word; word++)
        uw_suggest(&suggestion, *word);
    if (uw_sees(c, "[")) {
        uw_syntax_error(c, "%s", not_an_array(c, name));
    } else if (suggestion.best && !c->lost && c->at == name + 1) {
        c->at = name;
        uw_syntax_error(c, "'%s' starts no statement%s", name->text,
                        uw_suggestion_text(c->arena, &suggestion));
    } else if (uw_sees(c, "(")) {
        uw_syntax_error(c, "to call a procedure, write 'call %s(...)'", name->text);
    } else {
        uw_expected(c, "'='");
    }
}

/* place ("=" | ":=") ( expr | "choose" "(" expr "," expr ")" ) | name "." "add" "(" expr ")" */
static void parse_assignment(parser *p, uw_action *action) {
    uw_cursor *c = &p->cursor;
    const uw_token *name = c->at;
    *action = (uw_action){.kind = UW_DO_ASSIGN, .target = parse_place(p)};
    if (uw_accept(c, ".")) {
        uw_expect(c, "add");
        action->kind = UW_DO_APPEND;
        action->value = parse_bracketed(p);
    } else if (!uw_accept(c, "=") && !uw_accept(c, ":=")) {
        explain_missing_assignment(c, name);
    } else if (sees_function(c, "choose")) {
        c->at += 2;
        action->kind = UW_DO_CHOOSE;
        action->value = parse_expression(p);
        uw_expect(c, ",");
        action->limit = parse_expression(p);
        uw_expect(c, ")");
    } else {
        action->value = parse_expression(p);
    }
}

static uw_node *parse_simple(parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = c->at;
    uw_node *node = new_node(p, UW_NODE_ACTION);
    if (uw_accept(c, "skip")) {
        node->kind = UW_NODE_SKIP;
    } else if (uw_accept(c, "continue")) {
        node->kind = UW_NODE_CONTINUE;
    } else if (uw_accept(c, "await")) {
        node->kind = UW_NODE_CONDITION;
        node->condition = parse_expression(p);
    } else if (uw_accept(c, "assert")) {
        node->action = (uw_action){.kind = UW_DO_ASSERT, .value = parse_expression(p)};
    } else if (uw_accept(c, "lock") || uw_accept(c, "unlock")) {
        node->action = (uw_action){.kind = uw_token_is(first, "lock") ? UW_DO_ACQUIRE : UW_DO_RELEASE,
                                   .target = parse_place(p)};
    } else if (uw_accept(c, "call")) {
        parse_call(p, node);
    } else if (uw_accept(c, "print")) {
        parse_print(p, node);
    } else if (uw_sees(c, "var") || uw_sees(c, "proc")) {
        uw_syntax_error(c, "'%s' can stand only at the start of a 'begin ... end' block", first->text);
    } else if (first->kind == UW_TOKEN_NAME && !uw_sees_any(c, keywords)) {
        parse_assignment(p, &node->action);
    } else {
        uw_expected(c, "a statement");
    }
    return uw_finish_node(c, node, first);
}

static uw_node *parse_statement(parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = c->at;
    if (uw_sees(c, "if") || uw_sees(c, "while"))
        return parse_conditional(p);
    if (uw_sees(c, "begin"))
        return parse_scope(p);
    if (uw_sees(c, "for"))
        return parse_for(p, UW_NODE_FOR);
    if (sees_hyphenated_for(c, "par") || sees_hyphenated_for(c, "nondet"))
        return parse_for(p, uw_sees(c, "par") ? UW_NODE_PARALLEL_FOR : UW_NODE_ANY_ORDER_FOR);
    if (uw_sees(c, "par"))
        return parse_parallel(p);
    if (uw_sees(c, "deterministic"))
        return parse_deterministic(p);
    if (uw_sees(c, "array") || uw_sees(c, "queue") || uw_sees(c, "semaphore"))
        return uw_finish_node(c, parse_global(p), first);
    if (!uw_accept(c, "atomic"))
        return parse_simple(p);
    uw_node *node = uw_node_new(c->arena, UW_NODE_ATOMIC, first->at);
    UW_PUSH(c->arena, node->children, parse_braces(p));
    return node;
}

/* program = { stmt [stack] [";"] } */
static uw_node *parse_program(parser *p) {
    static const char *const enders[] = {"}", "end", "else", "remove", NULL};
    uw_cursor *c = &p->cursor;
    uw_node *sequence = new_node(p, UW_NODE_SEQUENCE);
    while (uw_accept(c, ";"))
        continue;
    while (uw_peek(c)->kind != UW_TOKEN_END && !uw_sees_any(c, enders))
        add_statement(p, sequence, parse_statement);
    return sequence;
}

static void find_indexable(parser *p) {
    for (const uw_token *token = p->cursor.at; token->kind != UW_TOKEN_END; token++)
        if ((uw_token_is(token - 1, "array") || uw_token_is(token - 1, "semaphore")) &&
            uw_token_is(token + 1, "["))
            uw_names_set(p->cursor.arena, &p->indexable, token->text, p);
}

uw_node *uw_par_parse(uw_cursor *cursor, const uw_type *integer) {
    parser p = {.cursor = *cursor, .integer = integer};
    uw_cursor *c = &p.cursor;
    c->at = uw_scan_all(c, &lexicon, c->model->inputs.sources.items[0]);
    find_indexable(&p);
    uw_node *program = parse_program(&p);
    while (c->at->kind != UW_TOKEN_END) {
        if (!c->last_error) /* An earlier error may have hidden what it closes. */
            uw_syntax_error(c, "this '%s' belongs to nothing that is open", c->at->text);
        c->lost = false;
        uw_take(c);
        parse_program(&p);
    }
    *cursor = p.cursor;
    return program;
}

uw_expr *uw_par_parse_line(uw_cursor *cursor, const uw_source *source, bool is_formula) {
    parser p = {.cursor = *cursor, .in_formula = is_formula};
    uw_cursor *c = &p.cursor;
    UW_EACH (global, c->model->globals) {
        uw_names_set(c->arena, &p.globals, (*global)->name, *global);
        if ((*global)->type->kind == UW_TYPE_ARRAY)
            uw_names_set(c->arena, &p.indexable, (*global)->name, *global);
    }
    c->at = uw_scan_all(c, is_formula ? &formula_lexicon : &lexicon, source);
    uw_expr *expr = parse_expression(&p);
    if (uw_peek(c)->kind != UW_TOKEN_END)
        uw_expected(c, "an operator, or nothing more");
    *cursor = p.cursor;
    return expr;
}
