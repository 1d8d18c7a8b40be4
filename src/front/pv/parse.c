#include "front/pv/pv.h"

enum { MOST_CAPACITY = 1000000 };

static const char *const symbols[] = {"#", "|", "+", ".", "*", "(", ")", NULL};
static const uw_lexicon lexicon = {.symbols = symbols};

typedef struct {
    uw_cursor *cursor;
    uw_names resources;
    uw_names used;
} parser;

static uw_node *parse_parallel(parser *p);

/* `P1` is allowed, so a name may be a number. */
static const uw_token *expect_resource(uw_cursor *c) {
    if (uw_peek(c)->kind != UW_TOKEN_NAME && uw_peek(c)->kind != UW_TOKEN_NUMBER)
        uw_expected(c, "the name of a resource");
    return uw_take(c);
}

static uw_variable *resource_named(parser *p, const char *name, uw_position at) {
    uw_variable *resource = uw_names_get(&p->resources, name);
    if (!resource) {
        resource = uw_model_add_lock(p->cursor->model, name, at, 0);
        uw_names_set(p->cursor->arena, &p->resources, name, resource);
    }
    return resource;
}

/* declaration = "#sem" name capacity */
static void parse_declaration(parser *p) {
    uw_cursor *c = p->cursor;
    uw_expect(c, "sem");
    const uw_token *name = expect_resource(c);
    if (uw_names_get(&p->resources, name->text))
        uw_complain(c, name->at, "'%s' already has a capacity", name->text);
    if (uw_peek(c)->kind != UW_TOKEN_NUMBER)
        uw_expected(c, uw_format(c->arena, "the capacity of '%s'", uw_shorten(c->arena, name->text, 40)));
    uw_position at = uw_peek(c)->at;
    uint64_t capacity = uw_take_number(c, MOST_CAPACITY);
    resource_named(p, name->text, name->at)->capacity = (int64_t)capacity;
    if (capacity == 0 && !c->lost)
        uw_warning(c->diagnostics, at, "with a capacity of 0, every P of it waits for ever");
}

/* step = ("P" | "V") (name | "_" name | "(" name ")"), where the letter and the name may be one token */
static uw_node *parse_step(parser *p) {
    uw_cursor *c = p->cursor;
    const uw_token *first = uw_take(c);
    const char *name = first->text + 1 + (first->text[1] == '_');
    if (!*name) {
        const uw_token *opener = uw_peek(c);
        bool is_bracketed = uw_accept(c, "(");
        name = expect_resource(c)->text;
        if (is_bracketed)
            uw_expect_closer(c, ")", opener);
    }
    uw_node *step = uw_finish_node(c, uw_node_new(c->arena, UW_NODE_ACTION, first->at), first);
    uw_variable *resource = resource_named(p, name, step->at);
    uw_names_set(c->arena, &p->used, name, resource);
    step->action = (uw_action){.kind = *first->text == 'P' ? UW_DO_ACQUIRE : UW_DO_RELEASE,
                               .target = uw_expr_variable(c->arena, step->at, resource)};
    return step;
}

static bool starts_step(const uw_token *token) {
    return token->kind == UW_TOKEN_NAME && (*token->text == 'P' || *token->text == 'V');
}

/* atom = "1" | step | "(" par ")" */
static uw_node *parse_atom(parser *p) {
    uw_cursor *c = p->cursor;
    const uw_token *first = uw_peek(c);
    if (starts_step(first))
        return parse_step(p);
    if (uw_accept(c, "(")) {
        uw_enter(c);
        uw_node *inner = parse_parallel(p);
        uw_leave(c);
        uw_expect_closer(c, ")", first);
        return inner;
    }
    if (uw_sees(c, "#"))
        uw_syntax_error(c, "a #sem line must come before the program");
    else if (!uw_accept(c, "1"))
        uw_expected(c, "a step such as Pa or Va, '1' or '('");
    return uw_finish_node(c, uw_node_new(c->arena, UW_NODE_SKIP, c->at->at), first);
}

/* factor = atom ["*"] */
static uw_node *parse_factor(parser *p) {
    uw_cursor *c = p->cursor;
    const uw_token *first = uw_peek(c);
    uw_node *atom = parse_atom(p);
    if (!uw_accept(c, "*"))
        return atom;
    uw_node *loop = uw_node_new(c->arena, UW_NODE_REPETITION, first->at);
    UW_PUSH(c->arena, loop->children, atom);
    return uw_finish_node(c, loop, first);
}

static uw_node *parse_list(parser *p, uw_node_kind kind, const char *separator, uw_node *(*part)(parser *)) {
    uw_cursor *c = p->cursor;
    const uw_token *first = uw_peek(c);
    uw_node *only = part(p);
    if (!uw_sees(c, separator))
        return only;
    uw_node *list = uw_node_new(c->arena, kind, first->at);
    UW_PUSH(c->arena, list->children, only);
    while (uw_accept(c, separator))
        UW_PUSH(c->arena, list->children, part(p));
    return uw_finish_node(c, list, first);
}

/* seq = factor { "." factor } */
static uw_node *parse_sequence(parser *p) {
    uw_node *sequence = parse_list(p, UW_NODE_SEQUENCE, ".", parse_factor);
    if (starts_step(uw_peek(p->cursor)) || uw_sees(p->cursor, "("))
        uw_expected(p->cursor, "'.', '+' or '|'");
    return sequence;
}

/* sum = seq { "+" seq } */
static uw_node *parse_sum(parser *p) {
    return parse_list(p, UW_NODE_SELECTION, "+", parse_sequence);
}

/* par = sum { "|" sum } */
static uw_node *parse_parallel(parser *p) {
    return parse_list(p, UW_NODE_PARALLEL, "|", parse_sum);
}

static void warn_of_unused(parser *p) {
    uw_cursor *c = p->cursor;
    UW_EACH (resource, c->model->globals) {
        if (uw_names_get(&p->used, (*resource)->name))
            continue;
        uw_suggestion suggestion = {.wanted = (*resource)->name};
        uw_suggest_from(&suggestion, &p->used);
        uw_warning(c->diagnostics, (*resource)->at, "no step uses '%s'%s", (*resource)->name,
                   uw_suggestion_text(c->arena, &suggestion));
        if (!uw_wants_more(c->diagnostics, UW_WARNING))
            return;
    }
}

/* file = { declaration } par */
uw_node *uw_pv_parse(uw_cursor *cursor) {
    parser p = {.cursor = cursor};
    cursor->at = uw_scan_all(cursor, &lexicon, cursor->model->inputs.sources.items[0]);
    while (uw_accept(cursor, "#"))
        parse_declaration(&p);
    uw_node *program = parse_parallel(&p);
    if (uw_sees(cursor, "#"))
        uw_syntax_error(cursor, "a #sem line must come before the program");
    else if (uw_sees(cursor, ")"))
        uw_syntax_error(cursor, "this ')' belongs to nothing that is open");
    else if (uw_peek(cursor)->kind != UW_TOKEN_END)
        uw_expected(cursor, "'.', '+' or '|'");
    if (!cursor->lost)
        warn_of_unused(&p);
    return program;
}
