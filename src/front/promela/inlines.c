#include <assert.h>

#include "front/promela/parser.h"

typedef UW_LIST(uw_phrase) argument_list;

void uw_skip_braces(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *opener = uw_peek(c);
    uw_expect(c, "{");
    for (unsigned depth = 0; uw_peek(c)->kind != UW_TOKEN_END && (depth || !uw_sees(c, "}")); uw_take(c)) {
        depth += uw_sees(c, "{");
        depth -= uw_sees(c, "}");
    }
    uw_expect_closer(c, "}", opener);
}

/* definition = "inline" name "(" [ name { "," name } ] ")" "{" tokens "}" */
void uw_parse_inline_definition(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    uw_take(c);
    const uw_token *name = uw_expect_name(c, "a name for the inline", uw_promela_keywords);
    uw_check_name_is_free(p, name);
    uw_inline *definition = UW_NEW(c->arena, uw_inline);
    definition->name = name->text;
    uw_expect(c, "(");
    if (!uw_sees(c, ")")) {
        do
            uw_add_parameter(
                c->arena, &definition->parameters,
                uw_expect_name(c, "a parameter's name, with no type", uw_promela_keywords)->text);
        while (uw_accept(c, ","));
    }
    uw_expect(c, ")");
    definition->body = uw_peek(c);
    uw_skip_braces(p);
    definition->end = c->at;
    if (c->lost)
        return;
    uw_names_set(c->arena, &p->inlines, definition->name, definition);
    uw_add_item(p, UW_ITEM_INLINE, (uw_phrase){name, definition->body})->spelling.definition = definition;
}

/* The runs of tokens between the commas of "(" ... ")". */
static argument_list read_arguments(uw_cursor *c) {
    argument_list arguments = {0};
    const uw_token *opener = uw_peek(c);
    if (!uw_expect(c, "(") || uw_accept(c, ")"))
        return arguments;
    do {
        const uw_token *first = c->at;
        for (int depth = 0; uw_peek(c)->kind != UW_TOKEN_END && !uw_sees(c, "}"); uw_take(c)) {
            if (depth == 0 && (uw_sees(c, ",") || uw_sees(c, ")") || uw_sees(c, ";")))
                break;
            if (uw_peek(c)->kind == UW_TOKEN_BAD)
                uw_expected(c, "an argument");
            depth += uw_sees(c, "(") || uw_sees(c, "[");
            depth -= uw_sees(c, ")") || uw_sees(c, "]");
        }
        if (c->at == first)
            uw_expected(c, "an argument");
        UW_PUSH(c->arena, arguments, (uw_phrase){first, c->at});
    } while (uw_accept(c, ","));
    uw_expect_closer(c, ")", opener);
    return arguments;
}

/* Whether an argument has parts that the printer writes one by one. */
static bool holds_statements(const uw_parser *p, argument_list arguments) {
    static const char *const joints[] = {"->", "::", ":",  "unless", "{", "if",
                                         "do", "fi", "od", "else",   NULL};
    UW_EACH (argument, arguments) {
        int depth = 0;
        for (const uw_token *token = argument->first; token < argument->end; token++) {
            depth += uw_token_is(token, "(") - uw_token_is(token, ")");
            bool declares_or_calls =
                argument->end - argument->first > 1 &&
                (uw_names_get(&p->types, token->text) || uw_names_get(&p->inlines, token->text));
            if (depth == 0 && (declares_or_calls || uw_is_one_of(token->text, joints)))
                return true;
        }
    }
    return false;
}

/* So that inlines which multiply are refused before any of them is parsed. */
static uint64_t least_tokens(const uw_parser *p, uw_inline *definition, unsigned depth) {
    if (definition->least_tokens || depth > UW_MAX_NESTING)
        return definition->least_tokens;
    uint64_t count = definition->least_tokens = (uint64_t)(definition->end - definition->body);
    for (const uw_token *token = definition->body; token < definition->end && count <= UW_MAX_TOKENS;
         token++) {
        bool may_call = token->kind == UW_TOKEN_NAME && uw_token_is(token + 1, "(") &&
                        uw_parameter_index(&definition->parameters, token) < 0;
        uw_inline *callee = may_call ? uw_names_get(&p->inlines, token->text) : NULL;
        count += callee ? least_tokens(p, callee, depth + 1) : 0;
    }
    return definition->least_tokens = count;
}

static uw_phrase replacement(const uw_inline *definition, argument_list arguments, const uw_token *token) {
    int index = uw_parameter_index(&definition->parameters, token);
    assert(index < 0 || arguments.items);
    return index < 0 ? (uw_phrase){token, token + 1} : arguments.items[index];
}

/* Returns how many tokens the call's own text has. */
static uint32_t count_expansion(uw_parser *p, uw_inline *definition, argument_list arguments,
                                uw_position at) {
    uw_cursor *c = &p->cursor;
    uint64_t count = 0;
    for (const uw_token *token = definition->body; token < definition->end; token++) {
        uw_phrase given = replacement(definition, arguments, token);
        count += (uint64_t)(given.end - given.first);
    }
    uint64_t least = least_tokens(p, definition, 0);
    uw_count_made(c, at, c->made + least > UW_MAX_TOKENS ? least : count, "the inlines");
    return (uint32_t)count;
}

static void substitute(uw_parser *p, uw_spelling *spelling, argument_list arguments, uint32_t count,
                       const uw_expansion *call) {
    uw_arena *arena = p->cursor.arena;
    const uw_inline *definition = spelling->definition;
    const uw_token **origins = UW_NEW_ARRAY(arena, const uw_token *, count);
    uw_token_list tokens = uw_tokens_open(arena, count);
    for (const uw_token *token = definition->body; token < definition->end; token++) {
        uw_phrase given = replacement(definition, arguments, token);
        for (const uw_token *part = given.first; part < given.end; part++) {
            p->inline_bytes += strlen(part->text);
            if (p->inline_bytes > UW_MAX_TEXT_MADE)
                uw_refuse(&p->cursor, call->use, "the inlines expand to more than %d MB of text",
                          UW_MAX_TEXT_MADE >> 20);
            /* An argument stands where its parameter stood, and remembers where it came from. */
            uw_token copy = *token;
            copy.kind = part->kind;
            copy.text = part->text;
            copy.at.call = call;
            if (part != token)
                copy.argument = part->argument ? part->argument : &part->at;
            if (part != given.first) {
                copy.spaced = part->spaced;
                copy.starts_line = false;
            }
            origins[tokens.count - 1] = token;
            UW_PUSH(arena, tokens, copy);
        }
    }
    spelling->expansion = uw_tokens_close(arena, &tokens, tokens.items[tokens.count - 1].at);
    spelling->origins = holds_statements(p, arguments) ? NULL : origins;
}

uw_node *uw_parse_inline_call(uw_parser *p, uw_expr *result, const uw_token *first) {
    uw_cursor *c = &p->cursor;
    const uw_token *name = uw_take(c);
    uw_inline *definition = uw_names_get(&p->inlines, name->text);
    argument_list arguments = read_arguments(c);
    uw_node *node = uw_finish_node(c, uw_node_new(c->arena, UW_NODE_SKIP, name->at), name);
    if (c->lost)
        return node;
    if (definition->active) {
        uw_complain(c, node->at, "the inline '%s' calls itself", name->text);
        return node;
    }
    if (arguments.count != definition->parameters.names.count) {
        uw_complain_of_arguments(c, node->at, "the inline ", name->text, definition->parameters.names.count,
                                 arguments.count);
        return node;
    }
    uw_inline_call *call = UW_NEW(c->arena, uw_inline_call);
    *call = (uw_inline_call){.expansion = {name->text, node->at}, .first_label = p->labels.count};
    const uw_token *resume = c->at;
    uw_expr *outer_result = p->result;
    p->result = result ? result : outer_result;
    definition->active = true;
    uw_spelling *spelling = uw_spell_with_mentions(p, node, first);
    spelling->name = name;
    spelling->definition = definition;
    substitute(p, spelling, arguments, count_expansion(p, definition, arguments, node->at), &call->expansion);
    c->at = spelling->expansion;
    node->kind = UW_NODE_INLINE;
    node->name = name->text;
    UW_PUSH(c->arena, node->children, uw_parse_braces(p));
    call->end_label = p->labels.count;
    c->at = resume;
    c->lost = false;
    definition->active = false;
    p->result = outer_result;
    return node;
}
