#include "model/arithmetic.h"

static bool fold_initial_value(const uw_variable *variable, uw_arithmetic arithmetic, int64_t *value) {
    if (variable->type->kind != UW_TYPE_SCALAR || variable->initial.count != 1 ||
        !uw_fold(variable->initial.items[0], arithmetic, false, value))
        return false;
    *value = uw_truncate(variable->type, *value);
    return true;
}

bool uw_fold(const uw_expr *expr, uw_arithmetic arithmetic, bool initial_values, int64_t *value) {
    if (expr->kind == UW_EXPR_CONSTANT || expr->kind == UW_EXPR_STAR) {
        *value = expr->value;
        return true;
    }
    if (expr->kind == UW_EXPR_VARIABLE)
        return initial_values && fold_initial_value(expr->variable, arithmetic, value);
    if (expr->kind < UW_EXPR_NEGATE || expr->kind > UW_EXPR_CONDITIONAL)
        return false;
    int64_t left = 0;
    int64_t right = 0;
    if (!uw_fold(expr->left, arithmetic, initial_values, &left))
        return false;
    if (expr->kind == UW_EXPR_CONDITIONAL)
        return uw_fold(left ? expr->right : expr->third, arithmetic, initial_values, value);
    if (expr->kind == (left ? UW_EXPR_OR : UW_EXPR_AND)) {
        *value = left != 0;
        return true;
    }
    if (expr->right && !uw_fold(expr->right, arithmetic, initial_values, &right))
        return false;
    if (expr->kind == UW_EXPR_AND || expr->kind == UW_EXPR_OR) {
        *value = right != 0;
        return true;
    }
    return uw_apply(expr->kind, arithmetic, left, right, value);
}
