#include "ndseq/sharing.h"

const uw_variable_facts *uw_find_variable_facts(uw_arena *arena, const uw_model *model) {
    uw_variable_facts *facts = UW_NEW_ARRAY(arena, uw_variable_facts, model->variables.count);
    UW_EACH (edge, model->edges) {
        const uw_node *node = (*edge)->node;
        if (node->kind == UW_NODE_ACTION && node->action.target)
            facts[uw_place_variable(node->action.target)->id].is_assigned = true;
        if (node->kind == UW_NODE_FOR || node->kind == UW_NODE_PARALLEL_FOR ||
            node->kind == UW_NODE_ANY_ORDER_FOR)
            facts[node->variable->id].loop = node;
    }
    return facts;
}

static bool is_among(const uw_visible *visible, const uw_variable *variable) {
    while (visible && visible->variable != variable)
        visible = visible->outer;
    return visible != NULL;
}

bool uw_is_shared(const uw_shared_data *d, const uw_visible *outside, const uw_variable *variable) {
    return !variable->owner || (variable != d->fork->variable && is_among(outside, variable));
}

/* ---- Indexes ---- */

typedef struct {
    int64_t scale, shift;
} line;

/* `own` may be NULL. */
static bool find_line(const uw_expr *expr, const uw_variable *own, line *found) {
    line a = {0};
    line b = {0};
    *found = (line){expr->kind == UW_EXPR_VARIABLE, expr->kind == UW_EXPR_CONSTANT ? expr->value : 0};
    switch (expr->kind) {
    case UW_EXPR_CONSTANT: return true;
    case UW_EXPR_VARIABLE: return expr->variable == own;
    case UW_EXPR_ADD:
    case UW_EXPR_SUBTRACT:
        return find_line(expr->left, own, &a) && find_line(expr->right, own, &b) &&
               uw_apply(expr->kind, UW_CHECK_64, a.scale, b.scale, &found->scale) &&
               uw_apply(expr->kind, UW_CHECK_64, a.shift, b.shift, &found->shift);
    case UW_EXPR_MULTIPLY:
        return find_line(expr->left, own, &a) && find_line(expr->right, own, &b) && (!a.scale || !b.scale) &&
               uw_apply(expr->kind, UW_CHECK_64, a.scale + b.scale, a.scale ? b.shift : a.shift,
                        &found->scale) &&
               uw_apply(expr->kind, UW_CHECK_64, a.shift, b.shift, &found->shift);
    default: return false;
    }
}

uw_contact uw_locate_contact(const uw_shared_data *d, const uw_visible *outside, uw_contact contact) {
    const uw_variable *own = d->fork->variable;
    bool differs = own && d->fork->action.limit && !d->facts[own->id].is_assigned && is_among(outside, own);
    line index = {0};
    contact.is_linear =
        contact.place->kind != UW_EXPR_INDEX || find_line(contact.place->right, differs ? own : NULL, &index);
    contact.scale = contact.is_linear ? index.scale : 0;
    contact.shift = contact.is_linear ? index.shift : 0;
    return contact;
}

/* In two different iterations, or branches. */
static bool may_meet(const uw_contact *a, const uw_contact *b) {
    int64_t gap = 0;
    if (!a->is_linear || !b->is_linear || a->scale != b->scale ||
        !uw_apply(UW_EXPR_SUBTRACT, UW_CHECK_64, a->shift, b->shift, &gap))
        return true;
    if (!a->scale || !gap)
        return !a->scale && !gap;
    return !uw_apply(UW_EXPR_REMAINDER, UW_CHECK_64, gap, a->scale, &gap) || gap == 0;
}

/* ---- Locks ---- */

static bool has_fixed_value(const uw_expr *expr, int64_t *value) {
    return uw_fold(expr, UW_CHECK_64, false, value);
}

static bool has_fixed_index(const uw_expr *place, int64_t *index) {
    return place->kind != UW_EXPR_INDEX || has_fixed_value(place->right, index);
}

bool uw_may_be_same_lock(const uw_expr *a, const uw_expr *b) {
    int64_t one = 0;
    int64_t other = 0;
    return uw_place_variable(a) == uw_place_variable(b) &&
           (!has_fixed_index(a, &one) || !has_fixed_index(b, &other) || one == other);
}

static bool is_one_fixed_lock(const uw_expr *a, const uw_expr *b) {
    int64_t ignored = 0;
    return has_fixed_index(a, &ignored) && has_fixed_index(b, &ignored) && uw_may_be_same_lock(a, b);
}

bool uw_is_same_lock(const uw_expr *a, const uw_expr *b) {
    return uw_expr_equal(a, b) || is_one_fixed_lock(a, b);
}

/* As m[k] does for a[k]. The index of a lock is known not to change while the lock is held. */
static bool is_lock_of_cell(const uw_expr *lock, const uw_expr *place) {
    return lock->kind == UW_EXPR_INDEX && place->kind == UW_EXPR_INDEX &&
           uw_expr_equal(lock->right, place->right);
}

static const uw_expr *common_lock(const uw_contact *a, const uw_contact *b) {
    for (const uw_held *one = a->held; one; one = one->others) {
        const uw_variable *lock = uw_place_variable(one->lock);
        for (const uw_held *other = b->held; other && lock->capacity == 1; other = other->others)
            if (is_one_fixed_lock(one->lock, other->lock) ||
                (lock == uw_place_variable(other->lock) && is_lock_of_cell(one->lock, a->place) &&
                 is_lock_of_cell(other->lock, b->place)))
                return one->lock;
    }
    return NULL;
}

/* ---- Contacts ---- */

uw_contact_list uw_contacts_with(const uw_shared_data *d, const uw_variable *variable) {
    const uw_contact_list *list = uw_map_get(&d->contacts, variable->id).pointer;
    return list ? *list : (uw_contact_list){0};
}

void uw_add_contact(uw_shared_data *d, uw_contact contact) {
    uw_entry *entry = uw_map_at(d->arena, &d->contacts, uw_place_variable(contact.place)->id);
    uw_contact_list *list = entry->pointer =
        entry->pointer ? entry->pointer : UW_NEW(d->arena, uw_contact_list);
    UW_EACH (known, *list)
        if (known->kind == contact.kind && known->held == contact.held && known->child == contact.child &&
            known->is_linear == contact.is_linear && uw_expr_equal(known->place, contact.place))
            return;
    UW_PUSH(d->arena, *list, contact);
}

uw_rivalry uw_find_rival(const uw_shared_data *d, const uw_contact *contact) {
    const uw_variable *variable = uw_place_variable(contact->place);
    uw_contact_list others = uw_contacts_with(d, variable);
    uw_rivalry found = {0};
    UW_EACH (other, others) {
        bool is_sibling = d->fork->kind == UW_NODE_PARALLEL_FOR || other->child != contact->child;
        bool commutes = other->kind == contact->kind &&
                        (other->kind == UW_LOOKS || (other->kind == UW_ADDS && d->is_bag[variable->id]));
        if (!is_sibling || commutes || !may_meet(contact, other))
            continue;
        found.guard = common_lock(contact, other);
        if (!found.guard)
            return (uw_rivalry){.rival = other};
    }
    return found;
}

/* ---- Errors ---- */

typedef struct {
    int64_t least, most;
    bool may_fail; /* at the top */
} range;

static const range anything = {INT64_MIN, INT64_MAX, false};

static range range_of_variable(const uw_shared_data *d, const uw_variable *variable) {
    uw_variable_facts facts = d->facts[variable->id];
    range bounds = {0};
    return facts.loop && !facts.is_assigned && facts.loop->action.limit &&
                   has_fixed_value(facts.loop->action.value, &bounds.least) &&
                   has_fixed_value(facts.loop->action.limit, &bounds.most)
               ? bounds
               : anything;
}

/* Each of these operators has its extremes at the corners, once a divisor cannot be 0. */
static range range_of_operation(uw_expr_kind kind, range a, range b) {
    bool divides = kind == UW_EXPR_DIVIDE || kind == UW_EXPR_REMAINDER;
    range result = {INT64_MAX, INT64_MIN, divides && b.least <= 0 && b.most >= 0};
    if (kind == UW_EXPR_REMAINDER && b.least > 0)
        return (range){a.least < 0 ? 1 - b.most : 0, b.most - 1, false};
    for (unsigned corner = 0; corner < 4 && !result.may_fail; corner++) {
        int64_t value = 0;
        result.may_fail = !uw_apply(kind, UW_CHECK_64, corner & 1 ? a.most : a.least,
                                    corner & 2 ? b.most : b.least, &value);
        result.least = value < result.least ? value : result.least;
        result.most = value > result.most ? value : result.most;
    }
    return result.may_fail || kind == UW_EXPR_REMAINDER ? (range){INT64_MIN, INT64_MAX, result.may_fail}
                                                        : result;
}

static range range_of(const uw_shared_data *d, const uw_expr *expr) {
    switch (expr->kind) {
    case UW_EXPR_CONSTANT: return (range){expr->value, expr->value, false};
    case UW_EXPR_VARIABLE: return range_of_variable(d, expr->variable);
    case UW_EXPR_LENGTH: return (range){0, UINT32_MAX, false};
    case UW_EXPR_INDEX: {
        range index = range_of(d, expr->right);
        return (range){INT64_MIN, INT64_MAX, index.least < 0 || index.most >= expr->left->type->length};
    }
    case UW_EXPR_NEGATE: return range_of_operation(UW_EXPR_SUBTRACT, (range){0}, range_of(d, expr->left));
    case UW_EXPR_ADD:
    case UW_EXPR_SUBTRACT:
    case UW_EXPR_MULTIPLY:
    case UW_EXPR_DIVIDE:
    case UW_EXPR_REMAINDER:
        return range_of_operation(expr->kind, range_of(d, expr->left), range_of(d, expr->right));
    default: return (range){0, 1, false};
    }
}

bool uw_operator_may_fail(const uw_shared_data *d, const uw_expr *expr) {
    return range_of(d, expr).may_fail;
}
