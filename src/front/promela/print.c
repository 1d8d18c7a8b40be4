/* A Promela model back to one file, in the user's own tokens.
 *
 * A macro without parameters keeps its name, and is defined at the top; others are expanded. An inline stays
 * an inline: calls whose bodies are printed alike share a definition, and the others get NAME_2 and so on.
 * A global or a typedef is printed whenever anything printed names it. */
#include "front/print.h"

#include <inttypes.h>

#include "front/promela/parser.h"
#include "front/promela/preprocessor.h"

enum { INDENT = 2, OPTION_INDENT = 3, WIDEST_JOINED_LINE = 72, DEEPEST_INDENT = 120 };

typedef struct {
    uw_text definitions;
    uint32_t count;
} variants;

typedef struct {
    uw_arena *arena;
    const uw_parser *parser;
    const uw_print_hooks *hooks;
    uw_names taken;  /* every name that the parser met */
    uw_names named;  /* those printed so far */
    uw_names macros; /* to their expansions */
    uw_text defines;
    uw_names inlines;       /* to their variants */
    uw_names variant_names; /* from a definition's text */
} printer;

/* Where text goes: a top-level item, or the body of an inline. */
typedef struct {
    printer *p;
    uw_text text;
    size_t line_start;
    const uw_spelling *call; /* whose parameters stand for its arguments; or NULL */
} page;

static page new_page(printer *p) {
    return (page){.p = p, .text.arena = p->arena};
}

static void put(page *g, const char *string) {
    uw_text_add(&g->text, string);
}

static void new_line(page *g, unsigned indent) {
    put(g, "\n");
    g->line_start = g->text.size;
    for (unsigned i = 0; i < indent && i < DEEPEST_INDENT; i++)
        put(g, " ");
}

/* ---- Tokens ---- */

/* Whether two tokens would be read as one, or open a comment, if nothing stood between them. */
static bool would_join(const uw_token *left, const uw_token *right) {
    if (left->kind != UW_TOKEN_SYMBOL || right->kind != UW_TOKEN_SYMBOL)
        return left->kind != UW_TOKEN_SYMBOL && right->kind != UW_TOKEN_SYMBOL;
    char pair[] = {left->text[strlen(left->text) - 1], right->text[0], '\0'};
    for (const char *const *symbol = uw_promela_lexicon.symbols; *symbol; symbol++)
        if (uw_starts_with(*symbol, pair))
            return true;
    return strcmp(pair, "/*") == 0 || strcmp(pair, "//") == 0 || strcmp(pair, "*/") == 0;
}

static void put_tokens(page *g, uw_phrase words) {
    for (const uw_token *token = words.first; token < words.end; token++) {
        if (token > words.first && (token->spaced || would_join(token - 1, token)))
            put(g, " ");
        put(g, token->text);
        if (token->kind == UW_TOKEN_NAME && !uw_token_is(token - 1, "."))
            uw_names_set(g->p->arena, &g->p->named, token->text, g->p);
    }
}

/* Whether these tokens, which came from one use of a macro, can be written as its name. */
static bool define_macro(printer *p, uw_phrase words) {
    const uw_expansion *macro = words.first->at.macro;
    if (words.first[-1].at.macro == macro || words.end->at.macro == macro ||
        macro->use.size != strlen(macro->name) || uw_names_get(&p->taken, macro->name))
        return false;
    page expansion = new_page(p);
    put_tokens(&expansion, words);
    const char *known = uw_names_get(&p->macros, macro->name);
    if (known)
        return strcmp(known, expansion.text.bytes) == 0;
    uw_names_set(p->arena, &p->macros, macro->name, expansion.text.bytes);
    uw_text_add(&p->defines, uw_format(p->arena, "#define %s %s\n", macro->name, expansion.text.bytes));
    return true;
}

static void put_with_macros(page *g, uw_phrase words) {
    static const uw_token any_name = {.kind = UW_TOKEN_NAME, .text = "_"};
    const uw_token *last = NULL;
    for (uw_phrase run = {words.first, words.first}; run.first < words.end; run.first = run.end) {
        while (run.end < words.end && run.end->at.macro == run.first->at.macro)
            run.end++;
        bool by_name = run.first->at.macro && define_macro(g->p, run);
        if (last && (run.first->spaced || would_join(last, by_name ? &any_name : run.first)))
            put(g, " ");
        if (by_name)
            put(g, run.first->at.macro->name);
        else
            put_tokens(g, run);
        last = by_name ? &any_name : run.end - 1;
    }
}

static void put_words(page *g, uw_phrase words) {
    if (g->call && words.first < words.end)
        words = (uw_phrase){g->call->origins[words.first - g->call->expansion],
                            g->call->origins[words.end - 1 - g->call->expansion] + 1};
    put_with_macros(g, words);
}

/* Keeps the line ends, which may separate a typedef's fields, or make a select a loop. */
static void put_lines(page *g, uw_phrase words) {
    for (uw_phrase line = {words.first, words.first}; line.first < words.end; line.first = line.end) {
        do
            line.end++;
        while (line.end < words.end && !line.end->starts_line);
        if (line.first > words.first)
            new_line(g, uw_token_is(line.first, "}") || uw_token_is(line.first, "{") ? 0 : INDENT);
        put_words(g, line);
    }
}

/* ---- Statements ---- */

static void put_statement(page *g, const uw_node *node, unsigned indent);

static bool is_simple(const uw_node *node) {
    return !node->children.count || node->kind == UW_NODE_INLINE ||
           (node->kind == UW_NODE_SHORTHAND && !uw_shorthand_body(node));
}

/* Whether the user wrote it on the same line as what comes before. */
static bool continues_line(const uw_node *node) {
    if (!is_simple(node) || node->labels.count)
        return false;
    const uw_spelling *spelling = node->spelling;
    return spelling && !(spelling->type.first ? spelling->type : spelling->words).first->starts_line;
}

static bool is_declared_with(const uw_spelling *before, const uw_spelling *next) {
    return before && next && before->type.first && before->type.first == next->type.first;
}

static void put_remark(page *g, const uw_node *node) {
    const uw_print_hooks *hooks = g->p->hooks;
    const char *remark = hooks->after ? hooks->after(hooks->context, node) : NULL;
    if (remark)
        put(g, remark);
}

static void put_sequence(page *g, const uw_node *sequence, unsigned indent, bool on_one_line) {
    const uw_node *before = NULL;
    UW_EACH (item, sequence->children) {
        const uw_node *node = *item;
        if (before && is_declared_with(before->spelling, node->spelling) && !node->labels.count) {
            put(g, ", ");
            put_words(g, node->spelling->words);
            put_remark(g, node);
            continue;
        }
        if (before) {
            bool has_arrow = before->spelling && uw_token_is(before->spelling->words.end, "->");
            put(g, has_arrow && is_simple(before) ? " ->" : ";");
            if (on_one_line || (is_simple(before) && continues_line(node) &&
                                g->text.size - g->line_start < WIDEST_JOINED_LINE))
                put(g, " ");
            else
                new_line(g, indent);
        }
        put_statement(g, node, indent);
        before = node;
    }
}

static void put_braces(page *g, const uw_node *sequence, unsigned indent) {
    bool on_one_line = true;
    size_t width = 0;
    UW_EACH (node, sequence->children) {
        width += strlen((*node)->text) + 2;
        on_one_line &=
            (!(*node)->spelling ? is_simple(*node) : continues_line(*node)) && width < WIDEST_JOINED_LINE;
    }
    put(g, on_one_line ? "{ " : "{");
    if (!on_one_line)
        new_line(g, indent + INDENT);
    put_sequence(g, sequence, indent + INDENT, on_one_line);
    if (!on_one_line)
        new_line(g, indent);
    put(g, on_one_line ? " }" : "}");
}

static void put_choice(page *g, const uw_node *node, unsigned indent) {
    put(g, node->kind == UW_NODE_REPETITION ? "do" : "if");
    UW_EACH (option, node->children) {
        new_line(g, indent);
        put(g, ":: ");
        put_sequence(g, *option, indent + OPTION_INDENT, false);
    }
    new_line(g, indent);
    put(g, node->kind == UW_NODE_REPETITION ? "od" : "fi");
}

/* The name of an inline whose body is printed as this call's is. */
static const char *define_inline(printer *p, const uw_node *call) {
    const uw_inline *definition = call->spelling->definition;
    page g = new_page(p);
    put(&g, "(");
    if (call->spelling->origins) {
        g.call = call->spelling;
        UW_EACH (parameter, definition->parameters.names) {
            put(&g, parameter > definition->parameters.names.items ? ", " : "");
            put(&g, *parameter);
        }
    }
    put(&g, ") ");
    put_braces(&g, call->children.items[0], 0);
    const char *key = uw_format(p->arena, "%s%s", definition->name, g.text.bytes);
    char *name = uw_names_get(&p->variant_names, key);
    if (name)
        return name;
    variants *family = uw_names_get(&p->inlines, definition->name);
    if (!family) {
        family = UW_NEW(p->arena, variants);
        *family = (variants){.definitions.arena = p->arena, .count = 1};
        uw_names_set(p->arena, &p->inlines, definition->name, family);
        name = uw_format(p->arena, "%s", definition->name);
    } else {
        do
            name = uw_format(p->arena, "%s_%" PRIu32, definition->name, ++family->count);
        while (uw_names_get(&p->taken, name) || uw_names_get(&p->macros, name));
        uw_names_set(p->arena, &p->taken, name, p);
        uw_text_add(&family->definitions, "\n\n");
    }
    uw_text_add(&family->definitions, uw_format(p->arena, "inline %s%s", name, g.text.bytes));
    uw_names_set(p->arena, &p->variant_names, key, name);
    return name;
}

static void put_call(page *g, const uw_node *call) {
    const uw_spelling *spelling = call->spelling;
    put_words(g, (uw_phrase){spelling->words.first, spelling->name});
    put(g, spelling->words.first < spelling->name ? " " : "");
    put(g, define_inline(g->p, call));
    if (spelling->origins)
        put_words(g, (uw_phrase){spelling->name + 1, spelling->words.end});
    else
        put(g, "()");
}

static void put_simple(page *g, const uw_node *node) {
    const uw_spelling *spelling = node->spelling;
    if (!spelling) {
        put(g, node->kind == UW_NODE_SKIP ? "skip" : node->text);
        return;
    }
    put_words(g, spelling->type);
    put(g, spelling->type.first ? " " : "");
    put_words(g, spelling->words);
}

static void put_labels(page *g, const uw_node *node, unsigned indent) {
    const uw_node *bearer = node->label_bearer ? node->label_bearer : node;
    UW_EACH (label, bearer->labels) {
        put_words(g, (*label)->spelling->words);
        put(g, ":");
        if (is_simple(node))
            put(g, " ");
        else
            new_line(g, indent);
    }
}

static void put_statement(page *g, const uw_node *node, unsigned indent) {
    put_labels(g, node, indent);
    switch (node->kind) {
    case UW_NODE_SELECTION:
    case UW_NODE_REPETITION: put_choice(g, node, indent); break;
    case UW_NODE_ATOMIC:
    case UW_NODE_D_STEP:
    case UW_NODE_BLOCK:
        put(g, node->kind == UW_NODE_ATOMIC ? "atomic " : node->kind == UW_NODE_D_STEP ? "d_step " : "");
        put_braces(g, node->children.items[0], indent);
        break;
    case UW_NODE_SEQUENCE: put_sequence(g, node, indent, false); break;
    case UW_NODE_INLINE: put_call(g, node); break;
    case UW_NODE_UNLESS:
        put_statement(g, node->children.items[0], indent);
        put(g, " unless ");
        put_statement(g, node->children.items[1], indent);
        break;
    case UW_NODE_SHORTHAND:
        if (is_simple(node)) {
            put_lines(g, node->spelling->words);
        } else {
            put_simple(g, node);
            put(g, " ");
            put_braces(g, uw_shorthand_body(node), indent);
        }
        break;
    default: put_simple(g, node);
    }
    put_remark(g, node);
}

/* ---- The file ---- */

static const uw_property *kept_property(const printer *p, const uw_item *item) {
    const uw_property *property = &p->parser->cursor.model->properties.items[item->property];
    return !p->hooks->keeps_property || p->hooks->keeps_property(p->hooks->context, property) ? property
                                                                                              : NULL;
}

/* A property's name is always printed, since one that is made up depends on the properties before it. */
static void put_unit(page *g, const uw_item *item) {
    const uw_print_hooks *hooks = g->p->hooks;
    const uw_property *claim = item->unit->kind == UW_UNIT_CLAIM ? kept_property(g->p, item) : NULL;
    if (item->unit->kind == UW_UNIT_CLAIM && !claim)
        return;
    const uw_node *body = hooks->body ? hooks->body(hooks->context, item->unit) : item->unit->body;
    if (!body)
        return;
    if (claim && strchr(claim->name, ':'))
        put(g, uw_format(g->p->arena, "never %s", strchr(claim->name, ':') + 1));
    else
        put_words(g, item->spelling.words);
    put(g, " ");
    put_braces(g, body, 0);
}

static void put_formula(page *g, const uw_item *item) {
    const uw_property *property = kept_property(g->p, item);
    if (!property)
        return;
    const char *colon = strchr(property->name, ':');
    put(g, uw_format(g->p->arena, "ltl %s { ", colon ? colon + 1 : "given_formula"));
    put_words(g, item->spelling.words);
    put(g, " }");
}

/* A global's type is left for later: it may share one with the global before it. */
static void put_declaration(page *g, const uw_item *item) {
    printer *p = g->p;
    uw_phrase words = item->spelling.words;
    if (item->kind == UW_ITEM_SYMBOLS ||
        (item->kind == UW_ITEM_TYPEDEF && uw_names_get(&p->named, words.first[1].text))) {
        put_lines(g, words);
    } else if (item->kind == UW_ITEM_INLINE) {
        const variants *family = uw_names_get(&p->inlines, item->spelling.definition->name);
        put(g, family ? family->definitions.bytes : "");
    } else if (item->kind == UW_ITEM_GLOBAL &&
               (!p->hooks->keeps_global || uw_names_get(&p->named, item->variable->name) ||
                p->hooks->keeps_global(p->hooks->context, item->variable))) {
        page type = new_page(p);
        put_words(&type, item->spelling.type);
        put_words(g, words);
    }
}

static void note_names(printer *p, const uw_token *token) {
    for (; token->kind != UW_TOKEN_END; token++)
        if (token->kind == UW_TOKEN_NAME)
            uw_names_set(p->arena, &p->taken, token->text, p);
}

static void join_items(printer *p, const page *pages, uw_text *text) {
    page file = new_page(p);
    const uw_item *before = NULL;
    for (uint32_t i = 0; i < p->parser->items.count; i++) {
        const uw_item *item = &p->parser->items.items[i];
        if (!pages[i].text.size)
            continue;
        bool shares_type = before && is_declared_with(&before->spelling, &item->spelling);
        if (before && !shares_type) {
            bool is_same_run =
                before->kind == item->kind && (item->kind == UW_ITEM_GLOBAL || item->kind == UW_ITEM_FORMULA);
            put(&file, before->kind <= UW_ITEM_GLOBAL ? ";" : "");
            put(&file, is_same_run ? "\n" : "\n\n");
        }
        if (item->kind == UW_ITEM_GLOBAL && !shares_type)
            put_words(&file, item->spelling.type);
        put(&file, shares_type ? ", " : item->kind == UW_ITEM_GLOBAL ? " " : "");
        put(&file, pages[i].text.bytes);
        before = item;
    }
    put(&file, before && before->kind <= UW_ITEM_GLOBAL ? ";\n" : "\n");
    uw_text_add(text, uw_text_string(&p->defines));
    uw_text_add(text, p->defines.size ? "\n" : "");
    uw_text_add(text, file.text.bytes);
}

void uw_print_promela(uw_text *text, const uw_model *model, const uw_print_hooks *hooks) {
    printer p = {.arena = text->arena, .parser = model->front, .hooks = hooks, .defines.arena = text->arena};
    const uw_item *items = p.parser->items.items;
    uint32_t count = p.parser->items.count;
    note_names(&p, p.parser->tokens);
    if (model->inputs.formula)
        note_names(&p, items[count - 1].spelling.words.first);
    page *pages = UW_NEW_ARRAY(p.arena, page, count);
    for (uint32_t i = 0; i < count; i++) {
        pages[i] = new_page(&p);
        if (items[i].kind == UW_ITEM_UNIT)
            put_unit(&pages[i], &items[i]);
        else if (items[i].kind == UW_ITEM_FORMULA)
            put_formula(&pages[i], &items[i]);
    }
    for (uint32_t i = count; i-- > 0;) /* A declaration can name only earlier ones. */
        put_declaration(&pages[i], &items[i]);
    join_items(&p, pages, text);
}
