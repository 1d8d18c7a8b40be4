/* A .par tree back to text. Construct identifiers and removals are printed where the tree has them as
 * written. */
#include "front/print.h"

#include <string.h>

enum { INDENT = 2, DEEPEST_INDENT = 120, TIGHTEST = 7 };

typedef struct {
    uw_text *text;
    const uw_print_hooks *hooks;
    unsigned indent;
} printer;

static void put(const printer *p, const char *string) {
    uw_text_add(p->text, string);
}

static void start_line(const printer *p) {
    for (unsigned i = 0; i < p->indent && i < DEEPEST_INDENT; i++)
        put(p, " ");
}

/* ---- Expressions ---- */

static const struct {
    const char *text;
    int precedence;
} infixes[] = {[UW_EXPR_OR] = {" || ", 1},      [UW_EXPR_AND] = {" && ", 2},
               [UW_EXPR_EQUAL] = {" == ", 3},   [UW_EXPR_NOT_EQUAL] = {" != ", 3},
               [UW_EXPR_LESS] = {" < ", 4},     [UW_EXPR_LESS_EQUAL] = {" <= ", 4},
               [UW_EXPR_GREATER] = {" > ", 4},  [UW_EXPR_GREATER_EQUAL] = {" >= ", 4},
               [UW_EXPR_ADD] = {" + ", 5},      [UW_EXPR_SUBTRACT] = {" - ", 5},
               [UW_EXPR_MULTIPLY] = {" * ", 6}, [UW_EXPR_DIVIDE] = {" / ", 6},
               [UW_EXPR_REMAINDER] = {" % ", 6}};

static void put_constant(const printer *p, const uw_expr *expr) {
    const char *spelt = expr->at.source ? expr->at.source->text + expr->at.offset : "";
    if (*spelt && strchr(expr->value ? "Tt" : "Ff", *spelt))
        put(p, expr->value ? "true" : "false");
    else
        uw_text_number(p->text, expr->value);
}

static void put_expr(const printer *p, const uw_expr *expr, int least_precedence) {
    int precedence = expr->kind < UW_COUNT(infixes) ? infixes[expr->kind].precedence : 0;
    if (precedence) {
        put(p, precedence < least_precedence ? "(" : "");
        put_expr(p, expr->left, precedence);
        put(p, infixes[expr->kind].text);
        put_expr(p, expr->right, precedence + 1);
        put(p, precedence < least_precedence ? ")" : "");
    } else if (expr->kind == UW_EXPR_CONSTANT) {
        put_constant(p, expr);
    } else if (expr->kind == UW_EXPR_STAR) {
        put(p, "*");
    } else if (expr->kind == UW_EXPR_INDEX) {
        put_expr(p, expr->left, 0);
        put(p, "[");
        put_expr(p, expr->right, 0);
        put(p, "]");
    } else if (expr->left) {
        /* Before a number, a minus would become its sign. */
        bool brackets = expr->kind == UW_EXPR_LENGTH ||
                        (expr->kind == UW_EXPR_NEGATE && expr->left->kind == UW_EXPR_CONSTANT);
        put(p, expr->kind == UW_EXPR_LENGTH ? "len" : expr->kind == UW_EXPR_NOT ? "!" : "-");
        put(p, brackets ? "(" : "");
        put_expr(p, expr->left, TIGHTEST);
        put(p, brackets ? ")" : "");
    } else {
        put(p, expr->variable ? expr->variable->name : expr->name);
        put(p, expr->primed ? "'" : "");
    }
}

static void put_between(const printer *p, const char *before, const uw_expr *expr, const char *after) {
    put(p, before);
    put_expr(p, expr, 0);
    put(p, after);
}

static void put_arguments(const printer *p, uw_expr_list arguments) {
    for (uint32_t i = 0; i < arguments.count; i++)
        put_between(p, i ? ", " : "(", arguments.items[i], i + 1 == arguments.count ? ")" : "");
}

/* ---- Simple statements ---- */

static void put_string(const printer *p, const char *string) {
    static const char escaped[] = "\n\t\r\f\"\\";
    put(p, "\"");
    for (; *string; string++) {
        const char *special = strchr(escaped, *string);
        put(p, special ? "\\" : "");
        uw_text_append(p->text, special ? &"ntrf\"\\"[special - escaped] : string, 1);
    }
    put(p, "\"");
}

/* Each piece but the first begins with the space that separates it, and the last is the line's end. */
static void put_print(const printer *p, const uw_action *print) {
    for (uint32_t i = 0, argument = 0; i + 1 < print->pieces.count; i++) {
        put(p, i ? ", " : "print ");
        if (print->pieces.items[i].format)
            put_expr(p, print->arguments.items[argument++], 0);
        else
            put_string(p, print->pieces.items[i].text + (i > 0));
    }
}

static void put_action(const printer *p, const uw_action *action) {
    switch (action->kind) {
    case UW_DO_ASSERT: put_between(p, "assert ", action->value, ""); break;
    case UW_DO_ACQUIRE: put_between(p, "lock ", action->target, ""); break;
    case UW_DO_RELEASE: put_between(p, "unlock ", action->target, ""); break;
    case UW_DO_PRINT: put_print(p, action); break;
    case UW_DO_APPEND:
        put_between(p, "", action->target, ".add");
        put_between(p, "(", action->value, ")");
        break;
    case UW_DO_CHOOSE:
        put_between(p, "", action->target, " = ");
        put_between(p, "choose(", action->value, ", ");
        put_between(p, "", action->limit, ")");
        break;
    default: put_between(p, "", action->target, " = "); put_expr(p, action->value, 0);
    }
}

static void put_global(const printer *p, const uw_variable *global) {
    const uw_type *type = global->type;
    bool is_lock = uw_has_role(uw_element_type(type), UW_ROLE_LOCK);
    put(p, is_lock ? "semaphore " : type->kind == UW_TYPE_QUEUE ? "queue " : "array ");
    put(p, global->name);
    if (type->kind == UW_TYPE_ARRAY) {
        put(p, "[");
        uw_text_number(p->text, type->length);
        put(p, "]");
    }
    if (is_lock) {
        put(p, " = ");
        uw_text_number(p->text, global->capacity);
    }
    uint32_t count = global->initial.count;
    while (count && type->kind == UW_TYPE_ARRAY && global->initial.items[count - 1]->value == 0)
        count--;
    for (uint32_t i = 0; i < count; i++)
        put_between(p, i ? ", " : " = {", global->initial.items[i], i + 1 == count ? "}" : "");
}

/* ---- Compound statements ---- */

static void put_program(printer p, const uw_node *sequence);

static void put_head(const printer *p, const char *word, const uw_node *node) {
    put(p, word);
    put(p, node->identifier ? " " : "");
    put(p, node->identifier ? node->identifier : "");
    put(p, node->name ? " " : "");
    put(p, node->name ? node->name : "");
}

static void put_nested(const printer *p, const char *opener, const uw_node *sequence, const char *closer) {
    put(p, opener);
    put(p, "\n");
    put_program((printer){p->text, p->hooks, p->indent + INDENT}, sequence);
    start_line(p);
    put(p, closer);
}

static void put_conditional(const printer *p, const uw_node *node) {
    bool loops = node->kind == UW_NODE_WHILE;
    bool has_else = node->children.count > 1;
    put_head(p, loops ? "while" : "if", node);
    put_between(p, " (", node->condition, ")");
    put_nested(p, loops ? " do" : " then", node->children.items[0], has_else ? "" : "end");
    if (has_else)
        put_nested(p, "else", node->children.items[1], "end");
}

static void put_for(const printer *p, const uw_node *node) {
    put(p, node->kind == UW_NODE_FOR            ? "for ("
           : node->kind == UW_NODE_PARALLEL_FOR ? "par-for ("
                                                : "nondet-for (");
    put(p, node->name);
    put_between(p, " in ", node->action.value, "");
    if (node->action.limit)
        put_between(p, "..", node->action.limit, "");
    put_nested(p, ") {", node->children.items[0], "}");
}

static void put_removal(const printer *p, const uw_node *node) {
    put_head(p, node->variable ? "remove var" : "remove proc", node);
    if (node->variable && node->action.value)
        put_between(p, " = ", node->action.value, "");
    else
        put(p, node->variable ? " = 0" : " end");
}

static void put_statement(const printer *p, const uw_node *node) {
    switch (node->kind) {
    case UW_NODE_ACTION: put_action(p, &node->action); break;
    case UW_NODE_CONDITION: put_between(p, "await ", node->condition, ""); break;
    case UW_NODE_CONTINUE: put(p, "continue"); break;
    case UW_NODE_REMOVAL: put_removal(p, node); break;
    case UW_NODE_ATOMIC: put_nested(p, "atomic {", node->children.items[0], "}"); break;
    case UW_NODE_IF:
    case UW_NODE_WHILE: put_conditional(p, node); break;
    case UW_NODE_FOR:
    case UW_NODE_PARALLEL_FOR:
    case UW_NODE_ANY_ORDER_FOR: put_for(p, node); break;
    case UW_NODE_DECLARATION:
        put(p, node->variable->owner ? "var " : "");
        if (node->variable->owner)
            put_action(p, &node->action);
        else
            put_global(p, node->variable);
        break;
    case UW_NODE_CALL:
    case UW_NODE_PROCEDURE:
        put_head(p, node->kind == UW_NODE_CALL ? "call" : "proc", node);
        put_arguments(p, node->action.arguments);
        if (node->kind == UW_NODE_PROCEDURE)
            put_nested(p, " is", node->children.items[0], "end");
        break;
    case UW_NODE_SCOPE:
        put_head(p, "begin", node);
        put_nested(p, "", node, "end");
        break;
    case UW_NODE_PARALLEL:
        put(p, "par");
        UW_EACH (branch, node->children)
            put_nested(p, " {", *branch, "}");
        break;
    case UW_NODE_DETERMINISTIC:
        put(p, "deterministic");
        if (node->condition)
            put_between(p, " assume (", node->condition, ")");
        put_nested(p, " {", node->children.items[0], "}");
        put_between(p, " assert (", node->action.value, ")");
        break;
    default: put(p, "skip");
    }
}

static bool is_left_out(const printer *p, const uw_node *node) {
    if (node->kind == UW_NODE_DECLARATION && !node->variable->owner && p->hooks->keeps_global)
        return !p->hooks->keeps_global(p->hooks->context, node->variable);
    return node->kind == UW_NODE_REMOVAL && node->implied;
}

static void put_program(printer p, const uw_node *sequence) {
    UW_EACH (item, sequence->children) {
        const uw_node *node = *item;
        if (node->kind == UW_NODE_SEQUENCE) {
            put_program(p, node);
        } else if (!is_left_out(&p, node)) {
            start_line(&p);
            put_statement(&p, node);
            const char *remark = p.hooks->after ? p.hooks->after(p.hooks->context, node) : NULL;
            put(&p, remark ? remark : "");
            put(&p, ";\n");
        }
    }
}

void uw_print_par_statements(uw_text *text, const uw_node *sequence, const uw_print_hooks *hooks) {
    put_program((printer){text, hooks, 0}, sequence);
}

void uw_print_par(uw_text *text, const uw_model *model, const uw_print_hooks *hooks) {
    const uw_unit *program = model->units.items[0];
    const uw_node *body = hooks->body ? hooks->body(hooks->context, program) : program->body;
    if (body)
        uw_print_par_statements(text, body, hooks);
}
