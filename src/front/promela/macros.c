#include <inttypes.h>

#include "front/promela/preprocessor.h"

enum { MAX_MACRO_NESTING = 200 };

typedef struct {
    uw_token_list written, expanded;
    bool is_expanded;
} argument;

typedef UW_LIST(argument) argument_list;

/* ---- Definition ---- */

static int parameter_index(const uw_macro *macro, const uw_token *token) {
    return uw_parameter_index(&macro->parameters, token);
}

/* parameters = "(" [ name { "," name } ] [ "..." ] ")"; returns the index after them, or 0. */
static uint32_t read_parameters(uw_arena *arena, uw_macro *macro, uw_token_list line) {
    uint32_t at = 2;
    if (at < line.count && uw_token_is(&line.items[at], ")"))
        return at + 1;
    while (at + 1 < line.count) {
        const uw_token *token = &line.items[at++];
        macro->variadic = uw_token_is(token, "...");
        if (!macro->variadic && (token->kind != UW_TOKEN_NAME || parameter_index(macro, token) >= 0))
            return 0;
        uw_add_parameter(arena, &macro->parameters, macro->variadic ? "__VA_ARGS__" : token->text);
        if (!macro->variadic && uw_token_is(&line.items[at], "...") && at + 1 < line.count) {
            macro->variadic = true;
            at++;
        }
        if (uw_token_is(&line.items[at], ")"))
            return at + 1;
        if (macro->variadic || !uw_token_is(&line.items[at++], ","))
            return 0;
    }
    return 0;
}

static bool same_body(const uw_macro *a, const uw_macro *b) {
    if (a->body.count != b->body.count)
        return false;
    for (uint32_t i = 0; i < a->body.count; i++)
        if (!uw_token_is(&a->body.items[i], b->body.items[i].text))
            return false;
    return true;
}

void uw_define_macro(uw_preprocessor *pp, uw_token_list line, uw_position directive) {
    if (!line.count || line.items[0].kind != UW_TOKEN_NAME) {
        bool is_bad = line.count && line.items[0].kind == UW_TOKEN_BAD;
        uw_complain(&pp->cursor, line.count ? line.items[0].at : directive, "%s",
                    is_bad ? uw_token_complaint(pp->cursor.arena, line.items) : "a macro needs a name");
        return;
    }
    uw_macro *macro = UW_NEW(pp->cursor.arena, uw_macro);
    macro->name = line.items[0].text;
    macro->takes_arguments = line.count > 1 && uw_token_is(&line.items[1], "(") && !line.items[1].spaced;
    uint32_t start = macro->takes_arguments ? read_parameters(pp->cursor.arena, macro, line) : 1;
    if (start == 0) {
        uw_complain(&pp->cursor, line.items[1].at, "a macro's parameters are distinct names, between commas");
        return;
    }
    macro->body = (uw_token_list){line.items + start, line.count - start, 0};
    if (macro->body.count &&
        (uw_token_is(macro->body.items, "##") || uw_token_is(&line.items[line.count - 1], "##"))) {
        uw_complain(&pp->cursor, line.items[0].at, "'##' needs a token on each side");
        return;
    }
    const uw_macro *old = uw_names_get(&pp->macros, macro->name);
    if (old && !same_body(old, macro))
        uw_warning(pp->cursor.diagnostics, line.items[0].at, "this replaces an earlier definition of '%s'",
                   macro->name);
    uw_names_set(pp->cursor.arena, &pp->macros, macro->name, macro);
}

/* ---- Reading unexpanded tokens ---- */

static uw_token_list new_list(uw_preprocessor *pp) {
    return pp->spare.count ? pp->spare.items[--pp->spare.count] : (uw_token_list){0};
}

static void give_back(uw_preprocessor *pp, uw_token_list list) {
    list.count = 0;
    if (list.capacity)
        UW_PUSH(pp->cursor.arena, pp->spare, list);
}

static uw_token read_token(uw_preprocessor *pp) {
    while (pp->pending.count) {
        uw_pending *top = &pp->pending.items[pp->pending.count - 1];
        if (top->next < top->tokens.count) {
            uw_token token = top->tokens.items[top->next++];
            const uw_macro *macro =
                token.kind == UW_TOKEN_NAME ? uw_names_get(&pp->macros, token.text) : NULL;
            token.expanded |= macro && macro->active;
            return token;
        }
        if (pp->pending.count == pp->floor)
            return (uw_token){.kind = UW_TOKEN_END, .text = ""};
        if (top->macro)
            top->macro->active = false;
        give_back(pp, top->tokens);
        pp->pending.count--;
    }
    return uw_read_file_token(pp);
}

static void unread(uw_preprocessor *pp, uw_token token) {
    if (token.kind == UW_TOKEN_END)
        return;
    uw_pending pending = {.tokens = new_list(pp)};
    UW_PUSH(pp->cursor.arena, pending.tokens, token);
    UW_PUSH(pp->cursor.arena, pp->pending, pending);
}

/* What is wrong with the arguments may only follow from a stray or curly quote among them. */
static void refuse_bad_token(uw_preprocessor *pp, argument_list arguments) {
    UW_EACH (given, arguments)
        UW_EACH (token, given->written)
            if (token->kind == UW_TOKEN_BAD)
                uw_refuse(&pp->cursor, token->at, "%s", uw_token_complaint(pp->cursor.arena, token));
}

/* Reads up to the closing parenthesis, and returns it. */
static uw_token read_arguments(uw_preprocessor *pp, const uw_macro *macro, const uw_token *name,
                               argument_list *arguments) {
    uw_arena *arena = pp->cursor.arena;
    UW_PUSH(arena, *arguments, (argument){.written = new_list(pp)});
    for (unsigned depth = 0;;) {
        uw_token token = read_token(pp);
        if (token.kind == UW_TOKEN_END) {
            refuse_bad_token(pp, *arguments);
            uw_refuse(&pp->cursor, name->at, "the arguments of the macro '%s' have no closing ')'",
                      macro->name);
        }
        uw_count_token(pp, &token);
        if (depth == 0 && uw_token_is(&token, ")"))
            return token;
        bool takes_the_rest = macro->variadic && arguments->count == macro->parameters.names.count;
        if (depth == 0 && uw_token_is(&token, ",") && !takes_the_rest) {
            UW_PUSH(arena, *arguments, (argument){.written = new_list(pp)});
            continue;
        }
        depth += uw_token_is(&token, "(");
        depth -= uw_token_is(&token, ")");
        UW_PUSH(arena, arguments->items[arguments->count - 1].written, token);
    }
}

static void check_argument_count(uw_preprocessor *pp, const uw_macro *macro, const uw_token *name,
                                 argument_list *arguments) {
    uint32_t wanted = macro->parameters.names.count;
    uint32_t given = arguments->count;
    if (wanted == 0 && given == 1 && arguments->items[0].written.count == 0)
        return;
    if (given != wanted && !(macro->variadic && given + 1 == wanted)) {
        refuse_bad_token(pp, *arguments);
        uw_complain_of_arguments(&pp->cursor, name->at, "the macro ", macro->name, wanted, given);
    }
    while (arguments->count < wanted) {
        uw_count_token(pp, name);
        UW_PUSH(pp->cursor.arena, *arguments, (argument){0});
    }
}

/* ---- Substitution ---- */

static void require_short(uw_preprocessor *pp, size_t size, uw_position at) {
    if (size > UW_MAX_TOKEN_SIZE)
        uw_refuse(&pp->cursor, at, "this makes a word or string longer than %d KB", UW_MAX_TOKEN_SIZE >> 10);
}

static uw_token stringify(uw_preprocessor *pp, uw_token hash, uw_token_list tokens) {
    uw_text text = {.arena = pp->cursor.arena};
    uw_text_add(&text, "\"");
    UW_EACH (token, tokens) {
        uw_text_add(&text, token > tokens.items && token->spaced ? " " : "");
        for (const char *at = token->text; *at;) {
            size_t plain = strcspn(at, "\"\\\n");
            uw_text_append(&text, at, plain);
            at += plain;
            if (*at)
                uw_text_add(&text, *at == '\n' ? "\\n" : *at == '"' ? "\\\"" : "\\\\");
            at += *at != '\0';
        }
        require_short(pp, text.size + 1, hash.at);
    }
    uw_text_add(&text, "\"");
    hash.kind = UW_TOKEN_STRING;
    hash.text = uw_text_string(&text);
    uw_count_bytes(pp, hash.at, text.capacity);
    return hash;
}

static void paste(uw_preprocessor *pp, uw_token *left, const uw_token *right) {
    uw_arena *arena = pp->cursor.arena;
    require_short(pp, strlen(left->text) + strlen(right->text), left->at);
    const char *text = uw_format(arena, "%s%s", left->text, right->text);
    uw_source joined = {.text = text, .size = (uint32_t)strlen(text)};
    uw_token token = uw_scan(&(uw_scanner){arena, &uw_promela_lexicon, &joined, 0});
    if (token.at.size != joined.size) {
        uw_complain(&pp->cursor, left->at, "'##' joins '%s' and '%s' into no single token", left->text,
                    right->text);
        return;
    }
    left->kind = token.kind;
    left->text = text;
    left->expanded = false;
    uw_count_bytes(pp, left->at, joined.size); /* The scanner has made a copy. */
    uw_count_token(pp, left);
}

/* What the body's token at `*at` stands for. A '#' takes the token after it too. */
static uw_token_list replacement(uw_preprocessor *pp, const uw_macro *macro, argument_list arguments,
                                 uint32_t *at, const uw_expansion *expansion) {
    uw_token *token = &macro->body.items[*at];
    bool has_next = *at + 1 < macro->body.count;
    if (has_next && uw_token_is(token, "#") && parameter_index(macro, token + 1) >= 0) {
        uw_token hash = *token;
        hash.at.macro = expansion;
        uw_token *string = UW_NEW(pp->cursor.arena, uw_token);
        *string = stringify(pp, hash, arguments.items[parameter_index(macro, token + 1)].written);
        ++*at;
        return (uw_token_list){string, 1, 0};
    }
    int index = parameter_index(macro, token);
    if (index < 0)
        return (uw_token_list){token, 1, 0};
    argument *given = &arguments.items[index];
    if ((*at > 0 && uw_token_is(token - 1, "##")) || (has_next && uw_token_is(token + 1, "##")))
        return given->written;
    if (!given->is_expanded)
        given->expanded = uw_expand_list(pp, given->written);
    given->is_expanded = true;
    return given->expanded;
}

static uw_token_list substitute(uw_preprocessor *pp, const uw_macro *macro, argument_list arguments,
                                const uw_expansion *expansion) {
    uw_token_list result = new_list(pp);
    bool left_is_empty = true;
    for (uint32_t at = 0; at < macro->body.count; at++) {
        bool joins = uw_token_is(&macro->body.items[at], "##");
        at += joins;
        const uw_token *token = &macro->body.items[at];
        uw_token_list tokens = replacement(pp, macro, arguments, &at, expansion);
        if (!tokens.count) /* Making nothing is work too. */
            uw_count_token(pp, &(uw_token){.text = token->text, .at = expansion->use});
        /* GNU's ", ## __VA_ARGS__" joins nothing, and drops the comma when there are no arguments. */
        if (joins && !left_is_empty && macro->variadic && uw_token_is(&result.items[result.count - 1], ",") &&
            parameter_index(macro, token) + 1 == (int)macro->parameters.names.count) {
            result.count -= tokens.count == 0;
            joins = false;
        }
        for (uint32_t i = 0; i < tokens.count; i++) {
            uw_token next = tokens.items[i];
            next.at.macro = expansion;
            next.spaced = i == 0 ? token->spaced : next.spaced;
            uw_count_token(pp, &next);
            if (i == 0 && joins && !left_is_empty)
                paste(pp, &result.items[result.count - 1], &next);
            else
                UW_PUSH(pp->cursor.arena, result, next);
        }
        left_is_empty = tokens.count == 0 && (left_is_empty || !joins);
    }
    return result;
}

/* Puts the macro's expansion in front of the input. Returns false if this use lacks its arguments. */
static bool expand(uw_preprocessor *pp, uw_macro *macro, const uw_token *name) {
    uw_arena *arena = pp->cursor.arena;
    argument_list arguments = {0};
    uw_position use = name->at;
    if (macro->takes_arguments) {
        uw_token next = read_token(pp);
        if (!uw_token_is(&next, "(")) {
            unread(pp, next);
            return false;
        }
        use = uw_position_span(use, read_arguments(pp, macro, name, &arguments).at);
        check_argument_count(pp, macro, name, &arguments);
    }
    const uw_expansion *outermost = name->at.macro;
    if (!outermost) {
        uw_expansion *expansion = UW_NEW(arena, uw_expansion);
        *expansion = (uw_expansion){macro->name, use};
        outermost = expansion;
    }
    uw_pending pending = {.tokens = substitute(pp, macro, arguments, outermost), .macro = macro};
    UW_EACH (given, arguments) {
        give_back(pp, given->written);
        give_back(pp, given->expanded);
    }
    if (pending.tokens.count)
        pending.tokens.items[0].spaced = name->spaced;
    UW_PUSH(arena, pp->pending, pending);
    macro->active = true;
    return true;
}

/* "defined" ( name | "(" name ")" ) */
static bool read_defined(uw_preprocessor *pp, const uw_token *word) {
    uw_token name = read_token(pp);
    bool bracketed = uw_token_is(&name, "(");
    if (bracketed)
        name = read_token(pp);
    if (name.kind != UW_TOKEN_NAME || (bracketed && *read_token(pp).text != ')'))
        uw_refuse(&pp->cursor, word->at, "'defined' needs the name of a macro");
    return uw_names_get(&pp->macros, name.text) != NULL;
}

static uw_token expand_built_in(uw_preprocessor *pp, uw_token token) {
    if (pp->in_condition && uw_token_is(&token, "defined")) {
        token.kind = UW_TOKEN_NUMBER;
        token.text = read_defined(pp, &token) ? "1" : "0";
    } else if (uw_token_is(&token, "__LINE__")) {
        token.kind = UW_TOKEN_NUMBER;
        token.text = uw_format(pp->cursor.arena, "%" PRIu32, uw_position_line(uw_position_shown(token.at)));
    } else if (uw_token_is(&token, "__FILE__")) {
        uw_token path = {.text = uw_position_shown(token.at).source->path};
        token = stringify(pp, token, (uw_token_list){&path, 1, 0});
    }
    return token;
}

uw_token uw_read_expanded(uw_preprocessor *pp) {
    for (bool spaced = false;;) {
        uw_token token = read_token(pp);
        token.spaced |= spaced;
        if (!pp->floor && !token.at.macro)
            pp->line = token.at;
        uw_macro *macro = token.kind == UW_TOKEN_NAME ? uw_names_get(&pp->macros, token.text) : NULL;
        if (!macro)
            return expand_built_in(pp, token);
        if (token.expanded || !expand(pp, macro, &token))
            return token;
        spaced = token.spaced;
    }
}

uw_token_list uw_expand_list(uw_preprocessor *pp, uw_token_list tokens) {
    if (!tokens.count)
        return (uw_token_list){0};
    uw_token_list result = new_list(pp);
    if (++pp->cursor.nesting > MAX_MACRO_NESTING)
        uw_refuse(&pp->cursor, tokens.items[0].at, "macro calls are nested more than %d deep",
                  MAX_MACRO_NESTING);
    uint32_t outer_floor = pp->floor;
    UW_PUSH(pp->cursor.arena, pp->pending, (uw_pending){.tokens = tokens});
    pp->floor = pp->pending.count;
    for (uw_token token = uw_read_expanded(pp); token.kind != UW_TOKEN_END; token = uw_read_expanded(pp))
        UW_PUSH(pp->cursor.arena, result, token);
    pp->pending.count = pp->floor - 1;
    pp->floor = outer_floor;
    pp->cursor.nesting--;
    return result;
}
