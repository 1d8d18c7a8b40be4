#include "model/data.h"

uw_type *uw_scalar_type(uw_arena *arena, const char *name, uint8_t bits, bool is_signed) {
    uw_type *type = UW_NEW(arena, uw_type);
    /* One byte is read back unsigned and the wider sizes signed, so those must spare the top bit. */
    unsigned needed = bits + (is_signed ? 0U : 1U);
    uint32_t size = !is_signed && bits <= 8 ? 1 : needed <= 16 ? 2 : needed <= 32 ? 4 : 8;
    *type = (uw_type){.name = name, .size = size, .bits = bits, .is_signed = is_signed, .leaves = 1};
    return type;
}

uw_type *uw_array_type(uw_arena *arena, const uw_type *element, int64_t length) {
    if (length > UW_MAX_DATA_SIZE || length * element->size > UW_MAX_DATA_SIZE)
        return NULL;
    uw_type *type = UW_NEW(arena, uw_type);
    *type = (uw_type){.kind = UW_TYPE_ARRAY,
                      .name = element->name,
                      .size = (uint32_t)length * element->size,
                      .element = element,
                      .length = (uint32_t)length,
                      .leaves = (uint32_t)length * element->leaves,
                      .has_defaults = element->has_defaults,
                      .defaults_size = (uint64_t)length * element->defaults_size};
    return type;
}

const uw_type *uw_element_type(const uw_type *type) {
    return type->kind == UW_TYPE_ARRAY ? type->element : type;
}

bool uw_has_role(const uw_type *type, uw_role role) {
    return type && type->kind == UW_TYPE_SCALAR && type->role == role;
}

const char *uw_symbol_name(const uw_type *type, int64_t value) {
    return type && value >= 1 && value <= type->symbols.count ? type->symbols.items[value - 1] : NULL;
}

void uw_expr_adopt(uw_expr *parent, const uw_expr *child) {
    if (child && child->depth >= parent->depth)
        parent->depth = child->depth + 1;
}

uw_expr *uw_expr_new(uw_arena *arena, uw_expr_kind kind, uw_position at, uw_expr *left, uw_expr *right) {
    uw_expr *expr = UW_NEW(arena, uw_expr);
    *expr = (uw_expr){.kind = kind, .at = at, .left = left, .right = right};
    bool is_operator = kind >= UW_EXPR_NEGATE && kind <= UW_EXPR_CONDITIONAL;
    bool needs_right = right && kind < UW_EXPR_AND;
    expr->varies = is_operator ? (left && left->varies) || (needs_right && right->varies)
                               : kind != UW_EXPR_CONSTANT && kind < UW_EXPR_STAR;
    uw_expr_adopt(expr, left);
    uw_expr_adopt(expr, right);
    return expr;
}

uw_expr *uw_expr_constant(uw_arena *arena, uw_position at, int64_t value) {
    uw_expr *expr = uw_expr_new(arena, UW_EXPR_CONSTANT, at, NULL, NULL);
    expr->value = value;
    return expr;
}

uw_expr *uw_expr_variable(uw_arena *arena, uw_position at, const uw_variable *variable) {
    uw_expr *expr = uw_expr_new(arena, UW_EXPR_VARIABLE, at, NULL, NULL);
    expr->variable = variable;
    expr->type = variable->type;
    return expr;
}

uw_expr *uw_expr_index(uw_arena *arena, uw_position at, uw_expr *array, uw_expr *index) {
    uw_expr *expr = uw_expr_new(arena, UW_EXPR_INDEX, at, array, index);
    expr->type = array->type ? array->type->element : NULL;
    return expr;
}

uw_expr *uw_expr_field(uw_arena *arena, uw_position at, uw_expr *record, const uw_variable *field) {
    uw_expr *expr = uw_expr_new(arena, UW_EXPR_FIELD, at, record, NULL);
    expr->variable = field;
    expr->type = field->type;
    return expr;
}

bool uw_expr_is_place(const uw_expr *expr) {
    return expr->kind == UW_EXPR_VARIABLE || expr->kind == UW_EXPR_INDEX || expr->kind == UW_EXPR_FIELD;
}

const uw_variable *uw_place_variable(const uw_expr *place) {
    while (place->kind != UW_EXPR_VARIABLE)
        place = place->left;
    return place->variable;
}

const uw_expr *uw_expr_find(const uw_expr *expr, bool (*test)(const uw_expr *part, void *context),
                            void *context) {
    if (!expr || test(expr, context))
        return expr;
    const uw_expr *found = uw_expr_find(expr->left, test, context);
    if (!found)
        found = uw_expr_find(expr->right, test, context);
    if (!found)
        found = uw_expr_find(expr->third, test, context);
    for (uint32_t i = 0; !found && i < expr->arguments.count; i++)
        found = uw_expr_find(expr->arguments.items[i], test, context);
    return found;
}

static bool count_part(const uw_expr *part, void *count) {
    (void)part;
    ++*(uint64_t *)count;
    return false;
}

uint64_t uw_expr_size(const uw_expr *expr) {
    uint64_t count = 0;
    uw_expr_find(expr, count_part, &count);
    return count;
}

static bool has_kind(const uw_expr *expr, void *kind) {
    return expr->kind == *(uw_expr_kind *)kind;
}

bool uw_expr_contains(const uw_expr *expr, uw_expr_kind kind) {
    return uw_expr_find(expr, has_kind, &kind) != NULL;
}

bool uw_expr_equal(const uw_expr *a, const uw_expr *b) {
    if (!a || !b)
        return a == b;
    if (a->kind != b->kind || a->value != b->value || a->variable != b->variable || a->unit != b->unit ||
        a->point != b->point || a->anywhere != b->anywhere || a->primed != b->primed ||
        a->arguments.count != b->arguments.count)
        return false;
    for (uint32_t i = 0; i < a->arguments.count; i++)
        if (!uw_expr_equal(a->arguments.items[i], b->arguments.items[i]))
            return false;
    return uw_expr_equal(a->left, b->left) && uw_expr_equal(a->right, b->right) &&
           uw_expr_equal(a->third, b->third);
}

void uw_expr_flatten(uw_arena *arena, uw_expr *expr, uw_expr_list *leaves) {
    const uw_type *type = expr->type;
    if (type && type->kind == UW_TYPE_ARRAY) {
        for (uint32_t i = 0; i < type->length; i++)
            uw_expr_flatten(arena, uw_expr_index(arena, expr->at, expr, uw_expr_constant(arena, expr->at, i)),
                            leaves);
    } else if (type && type->kind == UW_TYPE_RECORD) {
        UW_EACH (field, type->fields)
            uw_expr_flatten(arena, uw_expr_field(arena, expr->at, expr, *field), leaves);
    } else {
        UW_PUSH(arena, *leaves, expr);
    }
}
