#include <inttypes.h>

#include "front/front.h"
#include "front/promela/parser.h"
#include "front/promela/preprocessor.h"

enum { MOST_PROCESSES = 255, MOST_CHANNELS = 255 };

const char *const uw_promela_keywords[] = {
    "_",      "_last",        "_nr_pr",   "_pid",     "_priority",  "active",   "assert",
    "atomic", "bit",          "bool",     "break",    "byte",       "c_code",   "c_decl",
    "c_expr", "c_state",      "c_track",  "chan",     "D_proctype", "d_step",   "do",
    "else",   "empty",        "enabled",  "eval",     "false",      "fi",       "for",
    "full",   "get_priority", "goto",     "hidden",   "if",         "init",     "inline",
    "int",    "len",          "local",    "ltl",      "mtype",      "nempty",   "never",
    "nfull",  "notrace",      "np_",      "od",       "of",         "pc_value", "pid",
    "printf", "printm",       "priority", "proctype", "provided",   "return",   "run",
    "select", "set_priority", "short",    "show",     "skip",       "timeout",  "trace",
    "true",   "typedef",      "unless",   "unsigned", "xr",         "xs",       NULL};

/* ---- Proctypes and claims ---- */

static void open_proctype(uw_parser *p, uw_unit_kind kind, const uw_token *name) {
    uw_cursor *c = &p->cursor;
    p->proctype = UW_NEW(c->arena, uw_proctype);
    p->proctype->unit = uw_model_add_unit(c->model, kind, name->text, name->at);
    p->scope = UW_NEW(c->arena, uw_scope);
    p->scope->outer = &p->globals;
    p->past_declarations = false;
}

static uw_unit *close_proctype(uw_parser *p, const uw_token *first) {
    uw_cursor *c = &p->cursor;
    uw_phrase head = {first, c->at};
    uw_unit *unit = p->proctype->unit;
    const uw_token *error_before = c->last_error;
    p->lines_separate = true;
    unit->body = uw_parse_body(p);
    p->lines_separate = false;
    if (c->last_error == error_before) {
        if (!unit->body->children.count)
            uw_complain(c, unit->at, "the body of '%s' is empty; it needs at least 'skip'", unit->name);
        UW_EACH (jump, p->gotos)
            jump->node->destination = uw_find_destination(p, jump);
    }
    uw_item *item = uw_add_item(p, UW_ITEM_UNIT, head);
    item->unit = unit;
    item->property = c->model->properties.count;
    p->gotos.count = 0;
    p->proctype = NULL;
    p->scope = &p->globals;
    return unit;
}

static void parse_priority(uw_parser *p) {
    if (uw_accept(&p->cursor, "priority")) {
        p->proctype->unit->priority = uw_parse_constant(p, "a priority", 1, UINT8_MAX);
        p->cursor.model->has_priorities = true;
    }
}

static void activate(uw_parser *p, const uw_unit *unit, int64_t count) {
    uw_model *model = p->cursor.model;
    if (model->initial.count + count > MOST_PROCESSES)
        uw_complain(&p->cursor, unit->at, "this makes more than %d processes", MOST_PROCESSES);
    for (int64_t i = 0; i < count; i++)
        UW_PUSH(p->cursor.arena, model->initial, unit);
}

/* proctype = [ "active" [ "[" constant "]" ] ] ("proctype" | "D_proctype") name parameters
 *            [ "priority" constant ] [ "provided" "(" value ")" ] body */
static void parse_proctype(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = c->at;
    int64_t instances = uw_accept(c, "active");
    if (instances && uw_accept(c, "[")) {
        instances = uw_parse_constant(p, "the number of instances", 0, MOST_PROCESSES);
        uw_expect(c, "]");
    }
    bool deterministic = uw_accept(c, "D_proctype");
    if (!deterministic)
        uw_expect(c, "proctype");
    const uw_token *name = uw_expect_name(c, "a name for the proctype", uw_promela_keywords);
    uw_check_name_is_free(p, name);
    open_proctype(p, UW_UNIT_PROCESS, name);
    if (!c->lost)
        uw_names_set(c->arena, &p->proctypes, name->text, p->proctype);
    p->proctype->unit->deterministic = deterministic;
    uw_parse_parameters(p);
    parse_priority(p);
    if (uw_accept(c, "provided")) {
        p->proctype->unit->provided = uw_parse_bracketed_value(p);
        uw_forbid_run(p, p->proctype->unit->provided);
    }
    activate(p, close_proctype(p, first), instances);
}

/* "init" [ "priority" constant ] body */
static void parse_init(uw_parser *p) {
    const uw_token *word = uw_take(&p->cursor);
    open_proctype(p, UW_UNIT_PROCESS, word);
    parse_priority(p);
    activate(p, close_proctype(p, word), 1);
}

static void add_property(uw_parser *p, uw_property property) {
    uw_model *model = p->cursor.model;
    if (uw_names_get(&p->properties, property.name))
        uw_complain(&p->cursor, property.at, "there is already a property '%s'", property.name);
    uw_names_set(p->cursor.arena, &p->properties, property.name, p);
    UW_PUSH(p->cursor.arena, model->properties, property);
}

/* "never" [ name ] body */
static void parse_never(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *word = uw_take(c);
    uint32_t earlier = p->never_claims++;
    const char *name = uw_peek(c)->kind == UW_TOKEN_NAME ? uw_format(c->arena, "never:%s", uw_take(c)->text)
                       : earlier ? uw_format(c->arena, "never:never_%" PRIu32, earlier)
                                 : "never";
    open_proctype(p, UW_UNIT_CLAIM, word);
    add_property(
        p, (uw_property){
               .kind = UW_PROPERTY_NEVER, .name = name, .at = word->at, .claim = close_proctype(p, word)});
}

/* ("trace" | "notrace") body */
static void parse_monitor(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *word = uw_take(c);
    uint32_t spawns_before = p->spawns.count;
    if (c->model->monitor)
        uw_complain(c, word->at, "a model can have only one trace or notrace");
    open_proctype(p, UW_UNIT_MONITOR, word);
    uw_unit *unit = close_proctype(p, word);
    unit->forbids = uw_token_is(word, "notrace");
    if (unit->variables.count || p->spawns.count > spawns_before)
        uw_complain(c, word->at, "a %s cannot declare variables or start processes", word->text);
    c->model->monitor = unit;
}

/* ---- Formulas. They are parsed last, because they may name what is declared after them. ---- */

static void skip_formula(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *word = uw_take(c);
    if (uw_peek(c)->kind == UW_TOKEN_NAME)
        uw_take(c);
    uw_skip_braces(p);
    if (!c->lost)
        uw_add_item(p, UW_ITEM_FORMULA, (uw_phrase){word, c->at});
}

static void parse_given_formula(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    const uw_token *first = c->at = uw_preprocess_line(*c, p->macros, uw_formula_source(c->model));
    const uw_expr *formula = uw_parse_value(p);
    uw_forbid_run(p, formula);
    if (uw_peek(c)->kind != UW_TOKEN_END)
        uw_expected(c, "an operator, or the end of the formula");
    uw_add_item(p, UW_ITEM_FORMULA, (uw_phrase){first, c->at})->property = c->model->properties.count;
    add_property(p,
                 (uw_property){.kind = UW_PROPERTY_LTL, .name = "ltl", .at = first->at, .formula = formula});
}

/* ltl = "ltl" [ name ] "{" expression [ ";" ] "}" */
static void parse_formulas(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    uint32_t unnamed = 0;
    p->in_formula = true;
    UW_EACH (item, p->items) {
        if (item->kind != UW_ITEM_FORMULA)
            continue;
        const uw_token *word = item->spelling.words.first;
        c->at = word + 1;
        const char *name = uw_sees(c, "{") ? uw_format(c->arena, "ltl:ltl_%" PRIu32, unnamed++)
                                           : uw_format(c->arena, "ltl:%s", uw_take(c)->text);
        const uw_token *opener = uw_take(c);
        const uw_expr *formula = uw_parse_value(p);
        item->spelling.words = (uw_phrase){opener + 1, c->at};
        item->property = c->model->properties.count;
        uw_forbid_run(p, formula);
        uw_accept(c, ";");
        uw_expect_closer(c, "}", opener);
        c->lost = false;
        add_property(
            p, (uw_property){.kind = UW_PROPERTY_LTL, .name = name, .at = word->at, .formula = formula});
    }
    if (c->model->inputs.formula)
        parse_given_formula(p);
    p->in_formula = false;
}

/* ---- The file ---- */

static void parse_item(uw_parser *p) {
    uw_cursor *c = &p->cursor;
    if (uw_accept(c, ";") || uw_accept(c, "->") || uw_refuse_embedded_c(p))
        return;
    if (uw_sees(c, "active") || uw_sees(c, "proctype") || uw_sees(c, "D_proctype")) {
        parse_proctype(p);
    } else if (uw_sees(c, "init")) {
        parse_init(p);
    } else if (uw_sees(c, "never")) {
        parse_never(p);
    } else if (uw_sees(c, "trace") || uw_sees(c, "notrace")) {
        parse_monitor(p);
    } else if (uw_sees(c, "ltl")) {
        skip_formula(p);
    } else if (uw_sees(c, "typedef")) {
        uw_parse_typedef(p);
    } else if (uw_sees(c, "inline")) {
        uw_parse_inline_definition(p);
    } else if (uw_sees_declaration(p)) {
        uw_parse_declaration(p, NULL);
    } else {
        static const char *const words[] = {"active", "proctype", "init", "never", "typedef", "inline"};
        uw_suggestion suggestion = {.wanted = c->at->text};
        uw_suggest_from(&suggestion, &p->types);
        const char *nearest_type = suggestion.best;
        for (size_t i = 0; i < UW_COUNT(words); i++)
            uw_suggest(&suggestion, words[i]);
        if (c->at->kind == UW_TOKEN_NAME && c->at[1].kind == UW_TOKEN_NAME && suggestion.best == nearest_type)
            uw_parse_declaration(p, NULL);
        else
            uw_syntax_error(c, "expected a declaration, a proctype, an inline or a claim, but found '%s'%s",
                            uw_shorten(c->arena, c->at->text, 40), uw_suggestion_text(c->arena, &suggestion));
    }
}

/* Moves on to the next word that can only start an item, or to a declaration outside all braces. */
static void find_next_item(uw_parser *p, const uw_token *start) {
    static const char *const words[] = {"active",  "proctype", "init",    "never",  "trace",
                                        "notrace", "ltl",      "typedef", "inline", NULL};
    uw_cursor *c = &p->cursor;
    const uw_token *error = c->at;
    c->lost = false;
    c->at = start;
    for (int depth = 0; c->at->kind != UW_TOKEN_END; c->at++) {
        bool starts_item = uw_sees_any(c, words) || (depth <= 0 && uw_sees_declaration(p));
        if (c->at > start && c->at >= error && starts_item &&
            (c->at->starts_line || uw_token_is(c->at - 1, ";")))
            return;
        depth += uw_sees(c, "{") || uw_sees(c, "(");
        depth -= uw_sees(c, "}") || uw_sees(c, ")");
    }
}

static void resolve_spawn(uw_parser *p, uw_expr *run) {
    uw_cursor *c = &p->cursor;
    const uw_proctype *proctype = uw_names_get(&p->proctypes, run->name);
    if (!proctype) {
        uw_suggestion suggestion = {.wanted = run->name};
        uw_suggest_from(&suggestion, &p->proctypes);
        uw_complain(c, run->at, "there is no proctype '%s'%s", run->name,
                    uw_suggestion_text(c->arena, &suggestion));
        return;
    }
    run->unit = proctype->unit;
    proctype->unit->is_spawned = true;
    uint32_t given = run->arguments.count;
    uint32_t wanted = proctype->parameters.count;
    bool has_errors = uw_expr_contains(run, UW_EXPR_NAME);
    uw_flatten_arguments(p, &run->arguments, run->at); /* A structure is the same as its fields one by one. */
    if (has_errors || run->arguments.count == run->unit->parameters.count)
        return;
    if (given != wanted)
        uw_complain_of_arguments(c, run->at, "", run->name, wanted, given);
    else
        uw_complain(c, run->at, "the structures among these arguments do not fit the parameters of '%s'",
                    run->name);
}

/* Which channel a variable holds is known only at run time, but a message too long for them all is never
 * right. */
static void check_message_sizes(uw_parser *p) {
    uint32_t most = 0;
    UW_EACH (channel, p->cursor.model->channel_types)
        most = (*channel)->fields.count > most ? (*channel)->fields.count : most;
    UW_EACH (node, p->sends)
        if (most && (*node)->action.arguments.count > most)
            uw_complain(&p->cursor, (*node)->at,
                        "this message has %" PRIu32 " fields, but no channel has more than %" PRIu32,
                        (*node)->action.arguments.count, most);
}

static void add_label_property(uw_parser *p, uw_property_kind kind, const char *prefix) {
    uw_model *model = p->cursor.model;
    UW_EACH (label, p->labels) {
        if (uw_starts_with((*label)->name, prefix) && (*label)->unit->kind != UW_UNIT_CLAIM) {
            UW_PUSH(&model->arena, model->properties,
                    (uw_property){.kind = kind, .name = prefix, .at = (*label)->at});
            return;
        }
    }
}

void uw_load_promela(uw_model *model, bool sealed, uw_diagnostics *diagnostics) {
    model->arithmetic = UW_WRAP_32;
    model->named_by_pid = true;
    model->skip_is_step = true;
    model->most_processes = MOST_PROCESSES;
    model->most_channels = MOST_CHANNELS;

    uint32_t errors_before = diagnostics->errors;
    uw_parser *p = UW_NEW(&model->arena, uw_parser);
    p->cursor = uw_cursor_new(model, diagnostics);
    model->front = p;
    uw_cursor *c = &p->cursor;
    p->scope = &p->globals;
    uw_add_basic_types(p);
    c->at = p->tokens = uw_preprocess(model, sealed, &p->macros, diagnostics);
    while (c->at->kind != UW_TOKEN_END) {
        const uw_token *start = c->at;
        parse_item(p);
        if (c->lost)
            find_next_item(p, start);
    }
    uw_position end = c->at->at;
    parse_formulas(p);
    if (c->last_error) /* What seems missing may just not have been parsed. */
        return;
    UW_EACH (run, p->spawns)
        resolve_spawn(p, *run);
    UW_EACH (remote, p->remote_labels) {
        uw_label *label = uw_find_remote_label(p, remote);
        remote->expr->label = label;
        if (label)
            label->watched = true;
    }
    check_message_sizes(p);
    if (!model->initial.count && diagnostics->errors == errors_before)
        uw_complain(c, end, "no process starts: the model needs an 'init' or an 'active proctype'");
    if (!p->never_claims)
        add_label_property(p, UW_PROPERTY_ACCEPT, "accept");
    add_label_property(p, UW_PROPERTY_PROGRESS, "progress");
    if (diagnostics->errors == errors_before)
        uw_build_graphs(p);
}
