#include "model/evaluator.h"

static bool is_operator(const uw_expr *expr) {
    if (expr->kind < UW_EXPR_NEGATE || expr->kind > UW_EXPR_CONDITIONAL)
        return false;
    return expr->left->kind != UW_EXPR_VARIABLE || expr->left->variable->type->kind == UW_TYPE_SCALAR;
}

static bool evaluate_operator(uw_evaluator *e, const uw_expr *expr, int64_t *value) {
    int64_t left = 0;
    int64_t right = 0;
    if (!uw_compute(e, expr->left, &left))
        return false;
    if (expr->kind == UW_EXPR_CONDITIONAL)
        return uw_compute(e, left ? expr->right : expr->third, value);
    if (expr->kind == (left ? UW_EXPR_OR : UW_EXPR_AND)) {
        *value = left != 0;
        return true;
    }
    if (expr->right && !uw_compute(e, expr->right, &right))
        return false;
    if (expr->kind == UW_EXPR_AND || expr->kind == UW_EXPR_OR) {
        *value = right != 0;
        return true;
    }
    return uw_apply(expr->kind, e->arithmetic, left, right, value);
}

bool uw_compute(uw_evaluator *e, const uw_expr *expr, int64_t *value) {
    if (expr->kind == UW_EXPR_CONSTANT || expr->kind == UW_EXPR_STAR) {
        *value = expr->value;
        return true;
    }
    bool has_value =
        is_operator(expr) ? evaluate_operator(e, expr, value) : e->read && e->read(e, expr, value);
    e->failed = has_value || e->failed ? e->failed : expr;
    return has_value;
}
