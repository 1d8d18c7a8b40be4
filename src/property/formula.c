#include "property/formula.h"

#include <inttypes.h>

#include "base/names.h"

static bool is_temporal_operator(const uw_expr *expr, void *unused) {
    (void)unused;
    return expr->kind >= UW_EXPR_ALWAYS && expr->kind <= UW_EXPR_RELEASE;
}

bool uw_is_temporal(const uw_expr *expr) {
    return uw_expr_find(expr, is_temporal_operator, NULL) != NULL;
}

static uw_expr *copy_of(uw_arena *arena, const uw_expr *expr) {
    uw_expr *copy = UW_NEW(arena, uw_expr);
    *copy = *expr;
    return copy;
}

/* ---- Tidying ---- */

bool uw_takes_formulas(const uw_expr *expr) {
    return expr->kind >= UW_EXPR_ALWAYS || expr->kind == UW_EXPR_NOT || expr->kind == UW_EXPR_AND ||
           expr->kind == UW_EXPR_OR;
}

static bool is_prefix(const uw_expr *expr) {
    return uw_takes_formulas(expr) && !expr->right;
}

/* Turns `([] a) + b` into `[] (a + b)`, and so on up a chain of operators. */
static uw_expr *hoist_prefixes(uw_arena *arena, const uw_expr *expr) {
    uw_expr *copy = copy_of(arena, expr);
    if (expr->kind < UW_EXPR_ADD || expr->kind > UW_EXPR_LESS_EQUAL)
        return copy;
    uw_expr *top = hoist_prefixes(arena, expr->left);
    uw_expr **operand = &top;
    for (; is_prefix(*operand) && uw_is_temporal(*operand); operand = &(*operand)->left)
        *operand = copy_of(arena, *operand);
    copy->left = *operand;
    *operand = copy;
    return top;
}

static uw_expr *tidy(uw_arena *arena, const uw_expr *formula, uw_diagnostics *diagnostics) {
    if (!formula || !uw_is_temporal(formula))
        return (uw_expr *)formula;
    uw_expr *copy = hoist_prefixes(arena, formula);
    if (!uw_takes_formulas(copy)) {
        uw_error(diagnostics, uw_expr_find(copy, is_temporal_operator, NULL)->at,
                 "a temporal formula has no value to compute with; join formulas by &&, ||, -> or <->");
        uw_arena_escape(arena);
    }
    if (!uw_takes_formulas(formula))
        uw_warning(diagnostics, formula->at,
                   "a temporal operator binds tighter than a comparison, so Spin reads '[] x == 2' as "
                   "'([] x) == 2'; this is checked as '[] (x == 2)' would be, but add the parentheses");
    copy->left = tidy(arena, copy->left, diagnostics);
    copy->right = tidy(arena, copy->right, diagnostics);
    return copy;
}

const uw_expr *uw_tidy_formula(uw_arena *arena, const uw_expr *formula, uw_diagnostics *diagnostics) {
    return tidy(arena, formula, diagnostics);
}

uw_expr *uw_plain_copy(uw_arena *arena, const uw_expr *expr, const uw_variable *const *stand_ins) {
    if (!expr)
        return NULL;
    uw_expr *copy = copy_of(arena, expr);
    copy->left = uw_plain_copy(arena, expr->left, stand_ins);
    copy->right = uw_plain_copy(arena, expr->right, stand_ins);
    copy->third = uw_plain_copy(arena, expr->third, stand_ins);
    copy->arguments = (uw_expr_list){0};
    UW_EACH (argument, expr->arguments)
        UW_PUSH(arena, copy->arguments, uw_plain_copy(arena, *argument, stand_ins));
    if (stand_ins && expr->kind == UW_EXPR_VARIABLE && stand_ins[expr->variable->id])
        copy->variable = stand_ins[expr->variable->id];
    if (expr->kind == UW_EXPR_IMPLIES || expr->kind == UW_EXPR_EQUIVALENT) {
        copy->kind = expr->kind == UW_EXPR_IMPLIES ? UW_EXPR_OR : UW_EXPR_EQUAL;
        copy->left = uw_expr_new(arena, UW_EXPR_NOT, expr->at, copy->left, NULL);
    }
    if (expr->kind == UW_EXPR_EQUIVALENT)
        copy->right = uw_expr_new(arena, UW_EXPR_NOT, expr->at, copy->right, NULL);
    return copy;
}

/* ---- The normal form. The rules for eventual and universal formulas are Etessami and Holzmann's. ---- */

typedef struct {
    uw_arena *arena;
    uw_arithmetic arithmetic;
    uw_names formulas, atoms;
    uw_normal_form form;
} builder;

/* A formula and its negation, made together so that nested `<->` does not double the work. */
typedef struct {
    const uw_ltl *yes, *no;
} pair;

static const uw_ltl *intern(builder *b, uw_ltl f) {
    const char *key = uw_format(b->arena, "%d %" PRIu32 " %d %p %p", (int)f.kind, f.atom, f.holds,
                                (const void *)f.left, (const void *)f.right);
    uw_ltl *known = uw_names_get(&b->formulas, key);
    if (!known) {
        known = UW_NEW(b->arena, uw_ltl);
        *known = f;
        known->id = b->form.count++;
        uw_names_set(b->arena, &b->formulas, key, known);
    }
    return known;
}

static const uw_ltl *constant(builder *b, bool value) {
    return intern(
        b, (uw_ltl){.kind = value ? UW_LTL_TRUE : UW_LTL_FALSE, .is_eventual = true, .is_universal = true});
}

static const uw_ltl *join(builder *b, uw_ltl_kind kind, const uw_ltl *left, const uw_ltl *right) {
    const uw_ltl *other = left ? left : right;
    return intern(b, (uw_ltl){.kind = kind,
                              .left = left,
                              .right = right,
                              .is_eventual = (other->is_eventual && right->is_eventual) ||
                                             (kind == UW_LTL_UNTIL && other->kind == UW_LTL_TRUE),
                              .is_universal = (other->is_universal && right->is_universal) ||
                                              (kind == UW_LTL_RELEASE && other->kind == UW_LTL_FALSE)});
}

static bool ignores_beginning(const uw_ltl *f) {
    return f->is_eventual && f->is_universal;
}

static const uw_ltl *next(builder *b, const uw_ltl *f) {
    return ignores_beginning(f) ? f : join(b, UW_LTL_NEXT, NULL, f);
}

/* `left U right`, or its dual `left V right`. */
static const uw_ltl *temporal(builder *b, bool is_until, const uw_ltl *left, const uw_ltl *right) {
    uw_ltl_kind kind = is_until ? UW_LTL_UNTIL : UW_LTL_RELEASE;
    if ((is_until ? right->is_eventual : right->is_universal) || left == right ||
        left == constant(b, !is_until) || (right->kind == kind && right->left == left))
        return right;
    if (left == constant(b, is_until) && right->kind == kind)
        return temporal(b, is_until, left, right->right);
    return join(b, kind, left, right);
}

static const uw_ltl *logical(builder *b, bool is_or, const uw_ltl *left, const uw_ltl *right);

/* What holds for good from some point on, exactly if `f` holds: `[] a` for `<> [] a`. */
static const uw_ltl *settled(builder *b, const uw_ltl *f) {
    if (!ignores_beginning(f))
        return f;
    if (f->kind == UW_LTL_OR) {
        const uw_ltl *left = settled(b, f->left);
        return logical(b, true, left, settled(b, f->right));
    }
    return f->kind == UW_LTL_UNTIL && f->left->kind == UW_LTL_TRUE && f->right->is_universal ? f->right : f;
}

/* `left || right`, or its dual `left && right`. */
static const uw_ltl *logical(builder *b, bool is_or, const uw_ltl *left, const uw_ltl *right) {
    const uw_ltl *decisive = constant(b, is_or);
    const uw_ltl *neutral = constant(b, !is_or);
    if (left == right || left == decisive || right == neutral)
        return left;
    if (right == decisive || left == neutral)
        return right;
    if (left->kind == UW_LTL_LITERAL && right->kind == UW_LTL_LITERAL && left->atom == right->atom)
        return decisive;
    if (left->kind == right->kind && left->kind >= UW_LTL_UNTIL && left->left == right->left) {
        bool is_until = left->kind == UW_LTL_UNTIL;
        bool lasts = is_or ? left->right->is_eventual && right->right->is_eventual
                           : left->right->is_universal && right->right->is_universal;
        /* <> a || <> b is <> (a || b); and []<> a || []<> b is [] (<> a || <> b). */
        if (is_until == is_or || (left->left == neutral && lasts))
            return temporal(b, is_until, left->left, logical(b, is_or, left->right, right->right));
    }
    /* Assumptions of fairness can all wait for one moment, which spares the states in which some have begun.
     */
    if (!is_or && ignores_beginning(left) && ignores_beginning(right)) {
        const uw_ltl *first = settled(b, left);
        const uw_ltl *second = settled(b, right);
        if (first != left || second != right)
            return temporal(b, true, neutral, logical(b, false, first, second));
    }
    return join(b, is_or ? UW_LTL_OR : UW_LTL_AND, left->id < right->id ? left : right,
                left->id < right->id ? right : left);
}

static void spell(uw_text *key, const uw_expr *expr) {
    if (expr) {
        uw_text_add(key, uw_format(key->arena, "%d %" PRId64 " %d %p %p %p(", (int)expr->kind, expr->value,
                                   expr->anywhere, (const void *)expr->variable, (const void *)expr->unit,
                                   (const void *)expr->point));
        spell(key, expr->left);
        spell(key, expr->right);
        spell(key, expr->third);
        UW_EACH (argument, expr->arguments)
            spell(key, *argument);
    }
    uw_text_add(key, ")");
}

static pair swapped(pair p) {
    return (pair){p.no, p.yes};
}

/* `plain` is ours to change. */
static pair literal(builder *b, uw_expr *plain) {
    int64_t value = 0;
    if (uw_fold(plain, b->arithmetic, false, &value))
        return (pair){constant(b, value != 0), constant(b, value == 0)};
    if (plain->kind == UW_EXPR_NOT)
        return swapped(literal(b, plain->left));
    if (plain->kind == UW_EXPR_NOT_EQUAL || plain->kind == UW_EXPR_GREATER_EQUAL ||
        plain->kind == UW_EXPR_LESS_EQUAL) {
        plain->kind--;
        return swapped(literal(b, plain));
    }
    uw_text key = {.arena = b->arena};
    spell(&key, plain);
    uint32_t *atom = uw_names_get(&b->atoms, key.bytes);
    if (!atom) {
        atom = UW_NEW(b->arena, uint32_t);
        *atom = b->form.atoms.count;
        UW_PUSH(b->arena, b->form.atoms, plain);
        uw_names_set(b->arena, &b->atoms, key.bytes, atom);
    }
    const uw_ltl *yes = intern(b, (uw_ltl){.kind = UW_LTL_LITERAL, .atom = *atom, .holds = true});
    return (pair){yes, intern(b, (uw_ltl){.kind = UW_LTL_LITERAL, .atom = *atom})};
}

static pair either(builder *b, pair left, pair right) {
    const uw_ltl *yes = logical(b, true, left.yes, right.yes);
    return (pair){yes, logical(b, false, left.no, right.no)};
}

static pair both(builder *b, pair left, pair right) {
    return swapped(either(b, swapped(left), swapped(right)));
}

static pair until(builder *b, pair left, pair right) {
    const uw_ltl *yes = temporal(b, true, left.yes, right.yes);
    return (pair){yes, temporal(b, false, left.no, right.no)};
}

static pair release(builder *b, pair left, pair right) {
    return swapped(until(b, swapped(left), swapped(right)));
}

static pair normalise(builder *b, const uw_expr *formula) {
    if (!uw_is_temporal(formula))
        return literal(b, uw_plain_copy(b->arena, formula, NULL));
    pair truth = {constant(b, true), constant(b, false)};
    pair left = normalise(b, formula->left);
    pair right = formula->right ? normalise(b, formula->right) : left;
    switch (formula->kind) {
    case UW_EXPR_NOT: return swapped(left);
    case UW_EXPR_AND: return both(b, left, right);
    case UW_EXPR_OR: return either(b, left, right);
    case UW_EXPR_IMPLIES: return either(b, swapped(left), right);
    case UW_EXPR_NEXT: left.yes = next(b, left.yes); return (pair){left.yes, next(b, left.no)};
    case UW_EXPR_ALWAYS: return release(b, swapped(truth), left);
    case UW_EXPR_EVENTUALLY: return until(b, truth, left);
    case UW_EXPR_UNTIL: return until(b, left, right);
    case UW_EXPR_WEAK_UNTIL: return release(b, right, either(b, left, right));
    case UW_EXPR_RELEASE: return release(b, left, right);
    default: {
        pair agreed = both(b, left, right);
        return either(b, agreed, both(b, swapped(left), swapped(right)));
    }
    }
}

uw_normal_form uw_negate(uw_arena *arena, const uw_expr *formula, uw_arithmetic arithmetic) {
    builder b = {.arena = arena, .arithmetic = arithmetic};
    constant(&b, false);
    constant(&b, true);
    const uw_ltl *negation = normalise(&b, formula).no;
    b.form.negation = negation;
    return b.form;
}
