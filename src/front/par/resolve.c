#include <inttypes.h>

#include "front/par/par.h"

typedef struct scope {
    const struct scope *outer;
    uw_names variables, procedures;
    const uw_visible *visible; /* NULL until it has a variable of its own */
} scope;

/* What surrounds a statement. */
typedef struct {
    const scope *scope;
    uw_unit *unit;
    bool in_atomic, in_loop;
} context;

typedef struct {
    uw_cursor *cursor;
    const uw_type *integer;
    uw_names globals, written;
    uint32_t deterministic_blocks;
    bool is_closed; /* the program is whole, so an unknown name is an error */
} resolver;

/* What an expression may hold, besides plain numbers. */
enum { STARS = 1, PRIMES = 2 };

static void resolve(resolver *r, uw_node *node, context around);

/* ---- Expressions ---- */

static uw_variable *find_variable(const resolver *r, const scope *s, const char *name) {
    for (; s; s = s->outer)
        if (uw_names_get(&s->variables, name))
            return uw_names_get(&s->variables, name);
    return uw_names_get(&r->globals, name);
}

static const uw_visible *visible_in(const scope *s) {
    while (s && !s->visible)
        s = s->outer;
    return s ? s->visible : NULL;
}

static _Noreturn void refuse_unknown(const resolver *r, const uw_expr *name, const scope *s) {
    uw_suggestion suggestion = {.wanted = name->name};
    uw_suggest_from(&suggestion, &r->globals);
    for (; s; s = s->outer)
        uw_suggest_from(&suggestion, &s->variables);
    uw_refuse(r->cursor, name->at, "there is no variable '%s' here%s", name->name,
              uw_suggestion_text(r->cursor->arena, &suggestion));
}

static void bind(uw_expr *name, const uw_variable *variable) {
    name->kind = UW_EXPR_VARIABLE;
    name->variable = variable;
    name->type = variable->type;
}

static void resolve_value(resolver *r, uw_expr *expr, const scope *s, unsigned allowed);

/* An unknown name becomes a global: a lock if that is how it is first used. */
static void resolve_place(resolver *r, uw_expr *place, const scope *s, unsigned allowed, bool as_lock) {
    uw_cursor *c = r->cursor;
    uw_expr *name = place->kind == UW_EXPR_INDEX ? place->left : place;
    uw_variable *variable = find_variable(r, s, name->name);
    if (!variable && r->is_closed)
        refuse_unknown(r, name, s);
    if (!variable) {
        variable = as_lock ? uw_model_add_lock(c->model, name->name, name->at, 0)
                           : uw_model_add_variable(c->model, NULL, name->name, name->at, r->integer);
        uw_names_set(c->arena, &r->globals, name->name, variable);
    }
    bind(name, variable);
    if (name->primed && !(allowed & PRIMES))
        uw_complain(c, name->at,
                    "a prime can stand only in the 'assume' and 'assert' of a deterministic block");
    if (!r->is_closed && uw_has_role(uw_element_type(variable->type), UW_ROLE_LOCK) != as_lock)
        uw_complain(c, name->at,
                    as_lock ? "'%s' is a variable, so it cannot be a lock too"
                            : "'%s' is a lock, so only 'lock' and 'unlock' can use it",
                    name->name);
    if (place == name)
        return;
    resolve_value(r, place->right, s, allowed & PRIMES);
    place->type = uw_element_type(variable->type);
    if (variable->type->kind != UW_TYPE_ARRAY)
        uw_complain(c, name->at, "here '%s' is a local variable, which hides the array", name->name);
}

static void require_scalar(resolver *r, const uw_expr *place) {
    if (place->type->kind == UW_TYPE_ARRAY)
        uw_complain(r->cursor, place->at, "'%s' is an array, and needs an index", place->name);
    if (place->type->kind == UW_TYPE_QUEUE)
        uw_complain(r->cursor, place->at, "'%s' is a queue: use len(%s), %s.add(...) or a for loop",
                    place->name, place->name, place->name);
}

static bool names_collection(const resolver *r, const uw_expr *expr, const scope *s) {
    const uw_variable *variable = expr->kind == UW_EXPR_NAME ? find_variable(r, s, expr->name) : NULL;
    return variable && variable->type->kind != UW_TYPE_SCALAR;
}

static void resolve_queue(resolver *r, uw_expr *expr, const scope *s, unsigned allowed) {
    const uw_variable *variable = expr->kind == UW_EXPR_NAME ? find_variable(r, s, expr->name) : NULL;
    if (variable && variable->type->kind == UW_TYPE_QUEUE) {
        resolve_place(r, expr, s, allowed, false);
    } else if (expr->kind == UW_EXPR_NAME) {
        uw_suggestion suggestion = {.wanted = expr->name};
        UW_EACH (global, r->cursor->model->globals)
            if ((*global)->type->kind == UW_TYPE_QUEUE)
                uw_suggest(&suggestion, (*global)->name);
        uw_complain(r->cursor, expr->at, "'%s' is not a declared queue%s", expr->name,
                    uw_suggestion_text(r->cursor->arena, &suggestion));
    } else {
        uw_complain(r->cursor, expr->at, "expected the name of a queue");
    }
}

/* A star's value is the one that leaves its condition as it would be without it. */
static void resolve_operand(resolver *r, uw_expr *operand, uw_expr_kind parent, const scope *s,
                            unsigned allowed) {
    if (operand->kind == UW_EXPR_STAR && (allowed & STARS) && (parent == UW_EXPR_AND || parent == UW_EXPR_OR))
        operand->value = parent == UW_EXPR_AND;
    else
        resolve_value(r, operand, s, allowed);
}

static void resolve_value(resolver *r, uw_expr *expr, const scope *s, unsigned allowed) {
    bool compares = expr->kind == UW_EXPR_EQUAL || expr->kind == UW_EXPR_NOT_EQUAL;
    if (expr->kind == UW_EXPR_NAME || expr->kind == UW_EXPR_INDEX) {
        resolve_place(r, expr, s, allowed, false);
        require_scalar(r, expr);
    } else if (expr->kind == UW_EXPR_LENGTH) {
        resolve_queue(r, expr->left, s, allowed);
    } else if (expr->kind == UW_EXPR_STAR) {
        uw_complain(r->cursor, expr->at,
                    "'*' can stand only in the condition of an 'if' or 'while', alone or beside && or ||");
    } else if (compares && (allowed & PRIMES) && names_collection(r, expr->left, s) &&
               names_collection(r, expr->right, s)) {
        resolve_place(r, expr->left, s, allowed, false);
        resolve_place(r, expr->right, s, allowed, false);
    } else if (expr->left) {
        resolve_operand(r, expr->left, expr->kind, s, allowed);
        if (expr->right)
            resolve_operand(r, expr->right, expr->kind, s, allowed);
    }
}

/* ---- Statements ---- */

static void resolve_action(resolver *r, uw_action *action, const scope *s) {
    if (action->kind == UW_DO_APPEND) {
        resolve_queue(r, action->target, s, 0);
    } else if (action->target) {
        resolve_place(r, action->target, s, 0,
                      action->kind == UW_DO_ACQUIRE || action->kind == UW_DO_RELEASE);
        require_scalar(r, action->target);
        if (!uw_place_variable(action->target)->owner)
            uw_names_set(r->cursor->arena, &r->written, uw_place_variable(action->target)->name, r);
    }
    if (action->value)
        resolve_value(r, action->value, s, 0);
    if (action->limit)
        resolve_value(r, action->limit, s, 0);
    UW_EACH (argument, action->arguments)
        resolve_value(r, *argument, s, 0);
}

static uw_variable *declare(resolver *r, scope *s, uw_unit *owner, uw_expr *name) {
    if (uw_names_get(&s->variables, name->name))
        uw_complain(r->cursor, name->at, "'%s' is already declared here", name->name);
    uw_variable *variable = uw_model_add_variable(r->cursor->model, owner, name->name, name->at, r->integer);
    uw_names_set(r->cursor->arena, &s->variables, name->name, variable);
    uw_visible *visible = UW_NEW(r->cursor->arena, uw_visible);
    *visible = (uw_visible){variable, visible_in(s)};
    s->visible = visible;
    bind(name, variable);
    return variable;
}

static uw_unit *add_unit(resolver *r, uw_unit_kind kind, const char *name, uw_node *body,
                         const uw_unit *outer) {
    uw_unit *unit = uw_model_add_unit(r->cursor->model, kind, name, body->at);
    unit->body = body;
    unit->outer = outer;
    return unit;
}

static void resolve_procedure(resolver *r, uw_node *node, const scope *outer) {
    scope parameters = {.outer = outer};
    UW_EACH (name, node->action.arguments)
        declare(r, &parameters, node->unit, *name);
    node->unit->parameters = node->action.arguments;
    resolve(r, node->unit->body, (context){.scope = &parameters, .unit = node->unit});
}

/* Leaves one removal for each declaration, in reverse order, whichever of them the user wrote. */
static void complete_removals(resolver *r, const uw_node *declarations, uw_node *removals) {
    uw_arena *arena = r->cursor->arena;
    uw_node_list complete = {0};
    uw_names variables = {0};
    uw_names procedures = {0};
    for (uint32_t i = removals->children.count; i-- > 0;) {
        uw_node *written = removals->children.items[i];
        uw_names_set(arena, written->children.count ? &procedures : &variables, written->name, written);
    }
    for (uint32_t i = declarations->children.count; i-- > 0;) {
        const uw_node *declaration = declarations->children.items[i];
        uw_node *removal = uw_names_get(declaration->unit ? &procedures : &variables, declaration->name);
        if (!removal) {
            removal = uw_node_new(arena, UW_NODE_REMOVAL, removals->at);
            removal->name = declaration->name;
            removal->text =
                uw_format(arena, "remove %s %s", declaration->unit ? "proc" : "var", declaration->name);
            removal->implied = true;
        }
        removal->variable = declaration->variable;
        removal->unit = declaration->unit;
        UW_PUSH(arena, complete, removal);
    }
    UW_EACH (written, removals->children)
        if (!(*written)->variable && !(*written)->unit)
            uw_complain(r->cursor, (*written)->at, "this block has no %s '%s' left to remove",
                        (*written)->children.count ? "procedure" : "variable", (*written)->name);
    removals->children = complete;
}

static void resolve_scope(resolver *r, uw_node *node, context around) {
    const uw_node *declarations = node->children.items[0];
    scope inner = {.outer = around.scope};
    UW_EACH (item, declarations->children) {
        uw_node *declaration = *item;
        declaration->visible = visible_in(&inner);
        if (declaration->kind == UW_NODE_DECLARATION) {
            resolve_value(r, declaration->action.value, &inner, 0);
            declaration->variable = declare(r, &inner, around.unit, declaration->action.target);
            continue;
        }
        if (uw_names_get(&inner.procedures, declaration->name))
            uw_complain(r->cursor, declaration->at, "the procedure '%s' is already declared here",
                        declaration->name);
        uw_names_set(r->cursor->arena, &inner.procedures, declaration->name, declaration);
        declaration->unit =
            add_unit(r, UW_UNIT_PROCEDURE, declaration->name, declaration->children.items[0], around.unit);
    }
    UW_EACH (declaration, declarations->children)
        if ((*declaration)->unit)
            resolve_procedure(r, *declaration, &inner);
    around.scope = &inner;
    resolve(r, node->children.items[1], around);
    complete_removals(r, declarations, node->children.items[2]);
    const uw_visible *visible = visible_in(&inner);
    UW_EACH (removal, node->children.items[2]->children) {
        (*removal)->visible = visible;
        if ((*removal)->variable && visible)
            visible = visible->outer;
    }
}

static void resolve_call(resolver *r, uw_node *node, const scope *from) {
    resolve_action(r, &node->action, from);
    uw_suggestion suggestion = {.wanted = node->name};
    for (const scope *s = from; s; s = s->outer) {
        const uw_node *procedure = uw_names_get(&s->procedures, node->name);
        if (!procedure)
            continue;
        uint32_t wanted = procedure->action.arguments.count;
        node->unit = procedure->unit;
        if (node->action.arguments.count != wanted)
            uw_complain_of_arguments(r->cursor, node->at, "", node->name, wanted,
                                     node->action.arguments.count);
        return;
    }
    for (const scope *s = from; s; s = s->outer)
        uw_suggest_from(&suggestion, &s->procedures);
    uw_complain(r->cursor, node->at, "there is no procedure '%s' here%s", node->name,
                uw_suggestion_text(r->cursor->arena, &suggestion));
}

static bool is_sequential(const resolver *r) {
    return r->cursor->model->inputs.sequential;
}

static void forbid_fork(resolver *r, const uw_node *node, context around) {
    if (around.in_atomic)
        uw_complain(r->cursor, node->at, "threads cannot be started inside 'atomic'");
}

static void resolve_for(resolver *r, uw_node *node, context around) {
    uw_action *over = &node->action;
    if (over->limit) {
        resolve_value(r, over->value, around.scope, 0);
        resolve_value(r, over->limit, around.scope, 0);
    } else {
        resolve_queue(r, over->value, around.scope, 0);
    }
    bool forks = node->kind == UW_NODE_PARALLEL_FOR;
    if (forks)
        forbid_fork(r, node, around);
    if (forks && is_sequential(r)) {
        node->kind = UW_NODE_ANY_ORDER_FOR;
        forks = false;
    }
    if (forks || (node->kind == UW_NODE_ANY_ORDER_FOR && over->limit)) {
        node->unit = add_unit(r, forks ? UW_UNIT_BRANCH : UW_UNIT_PROCEDURE, forks ? "par-for" : "nondet-for",
                              node->children.items[0], around.unit);
        node->unit->is_iteration = true;
        UW_PUSH(r->cursor->arena, node->unit->parameters, over->target);
        around.unit = node->unit;
    }
    scope iteration = {.outer = around.scope};
    node->variable = declare(r, &iteration, around.unit, over->target);
    around.scope = &iteration;
    around.in_loop = true;
    resolve(r, node->children.items[0], around);
}

static void resolve_deterministic(resolver *r, uw_node *node, context around) {
    uw_model *model = r->cursor->model;
    uint32_t number = ++r->deterministic_blocks;
    const char *name =
        number == 1 ? "deterministic" : uw_format(&model->arena, "deterministic:%" PRIu32, number);
    UW_PUSH(&model->arena, model->properties,
            (uw_property){.kind = UW_PROPERTY_DETERMINISTIC, .name = name, .at = node->at, .block = node});
    node->variable = uw_model_add_internal(model, around.unit, "entry", node->at, r->integer);
    if (node->condition)
        resolve_value(r, node->condition, around.scope, PRIMES);
    resolve(r, node->children.items[0], around);
    resolve_value(r, node->action.value, around.scope, PRIMES);
}

static void resolve_condition(resolver *r, uw_expr *condition, const scope *s) {
    resolve_operand(r, condition, UW_EXPR_AND, s, STARS);
    uint32_t stars = is_sequential(r) ? uw_count_stars(condition) : 0;
    if (!stars || uw_has_plain_stars(condition))
        return;
    if (stars > UW_MOST_TRIED_STARS)
        uw_complain(r->cursor, condition->at,
                    "a condition can have at most %d stars if one is followed by arithmetic or an index",
                    UW_MOST_TRIED_STARS);
    else /* Each setting of the stars has a guard for either way. */
        uw_count_made(r->cursor, condition->at, uw_expr_size(condition) * 2 << stars, "the stars");
}

static void resolve(resolver *r, uw_node *node, context around) {
    node->visible = visible_in(around.scope);
    switch (node->kind) {
    case UW_NODE_ACTION: resolve_action(r, &node->action, around.scope); return;
    case UW_NODE_CONDITION: resolve_value(r, node->condition, around.scope, 0); return;
    case UW_NODE_SCOPE: resolve_scope(r, node, around); return;
    case UW_NODE_CALL: resolve_call(r, node, around.scope); return;
    case UW_NODE_FOR:
    case UW_NODE_PARALLEL_FOR:
    case UW_NODE_ANY_ORDER_FOR: resolve_for(r, node, around); return;
    case UW_NODE_DETERMINISTIC: resolve_deterministic(r, node, around); return;
    case UW_NODE_CONTINUE:
        if (!around.in_loop)
            uw_complain(
                r->cursor, node->at,
                "'continue' needs a for, par-for or nondet-for around it, in the same thread and procedure");
        return;
    case UW_NODE_PARALLEL:
        forbid_fork(r, node, around);
        UW_EACH (branch, node->children) {
            (*branch)->unit = add_unit(r, is_sequential(r) ? UW_UNIT_PROCEDURE : UW_UNIT_BRANCH, "par",
                                       *branch, around.unit);
            (*branch)->unit->is_iteration = is_sequential(r);
            resolve(r, *branch, (context){.scope = around.scope, .unit = (*branch)->unit});
        }
        return;
    case UW_NODE_IF:
    case UW_NODE_WHILE: resolve_condition(r, node->condition, around.scope); break;
    case UW_NODE_ATOMIC: around.in_atomic = true; break;
    default: break;
    }
    UW_EACH (child, node->children)
        resolve(r, *child, around);
}

static void warn_of_unwritten(resolver *r, const uw_variable *global) {
    if (global->type != r->integer || uw_names_get(&r->written, global->name))
        return;
    uw_suggestion suggestion = {.wanted = global->name};
    if (uw_wants_more(r->cursor->diagnostics, UW_WARNING))
        UW_EACH (variable, r->cursor->model->variables)
            uw_suggest(&suggestion, (*variable)->name);
    uw_warning(r->cursor->diagnostics, global->at, "nothing writes the global '%s', so it is always 0%s",
               global->name, uw_suggestion_text(r->cursor->arena, &suggestion));
}

void uw_par_resolve(uw_cursor *cursor, uw_unit *program, const uw_type *integer) {
    resolver r = {.cursor = cursor, .integer = integer};
    UW_EACH (global, cursor->model->globals)
        uw_names_set(cursor->arena, &r.globals, (*global)->name, *global);
    resolve(&r, program->body, (context){.unit = program});
    UW_EACH (global, cursor->model->globals)
        warn_of_unwritten(&r, *global);
}

void uw_par_resolve_line(uw_cursor *cursor, uw_expr *expr, const uw_visible *visible, bool may_be_whole) {
    resolver r = {.cursor = cursor, .is_closed = true};
    scope locals = {0};
    UW_EACH (global, cursor->model->globals)
        uw_names_set(cursor->arena, &r.globals, (*global)->name, *global);
    for (; visible; visible = visible->outer)
        if (!uw_names_get(&locals.variables, visible->variable->name))
            uw_names_set(cursor->arena, &locals.variables, visible->variable->name,
                         (void *)visible->variable);
    if (may_be_whole && expr->kind == UW_EXPR_NAME)
        resolve_place(&r, expr, &locals, 0, false);
    else
        resolve_value(&r, expr, &locals, 0);
}
