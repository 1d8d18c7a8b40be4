#include "model/stars.h"

static bool is_logical(const uw_expr *expr) {
    return expr->kind == UW_EXPR_AND || expr->kind == UW_EXPR_OR || expr->kind == UW_EXPR_NOT;
}

uint32_t uw_count_stars(const uw_expr *expr) {
    return expr ? (expr->kind == UW_EXPR_STAR) + uw_count_stars(expr->left) + uw_count_stars(expr->right) : 0;
}

bool uw_stars_can_force(const uw_expr *condition, bool wanted) {
    if (!is_logical(condition))
        return condition->kind == UW_EXPR_STAR;
    if (condition->kind == UW_EXPR_NOT)
        return uw_stars_can_force(condition->left, !wanted);
    bool left = uw_stars_can_force(condition->left, wanted);
    bool right = uw_stars_can_force(condition->right, wanted);
    return wanted == (condition->kind == UW_EXPR_AND) ? left && right : left || right;
}

static bool may_fail(const uw_expr *part, void *unused) {
    (void)unused;
    bool divides = part->kind == UW_EXPR_DIVIDE || part->kind == UW_EXPR_REMAINDER;
    if (divides && part->right->kind == UW_EXPR_CONSTANT)
        return part->right->value == 0 || part->right->value == -1;
    return part->kind == UW_EXPR_INDEX || part->kind == UW_EXPR_NEGATE ||
           (part->kind >= UW_EXPR_ADD && part->kind <= UW_EXPR_REMAINDER);
}

/* Whether its stars feed only &&, || and !, and cannot decide whether it fails. */
static bool is_plain(const uw_expr *expr, bool *after_star) {
    if (expr->kind == UW_EXPR_STAR) {
        *after_star = true;
        return true;
    }
    if (is_logical(expr))
        return is_plain(expr->left, after_star) && (!expr->right || is_plain(expr->right, after_star));
    return !uw_count_stars(expr) && !(*after_star && uw_expr_find(expr, may_fail, NULL));
}

bool uw_has_plain_stars(const uw_expr *condition) {
    return is_plain(condition, &(bool){false});
}

/* A copy in which each star has the value that leans the whole towards `wanted`. */
static uw_expr *lean(uw_arena *arena, uw_expr *expr, bool wanted) {
    if (expr->kind == UW_EXPR_STAR)
        return uw_expr_constant(arena, expr->at, wanted);
    if (!is_logical(expr))
        return expr;
    return uw_expr_new(arena, expr->kind, expr->at,
                       lean(arena, expr->left, wanted != (expr->kind == UW_EXPR_NOT)),
                       expr->right ? lean(arena, expr->right, wanted) : NULL);
}

/* A copy in which the stars take the bits of `values`, lowest first. */
static uw_expr *settle(uw_arena *arena, uw_expr *expr, uint32_t *values) {
    if (!expr)
        return NULL;
    if (expr->kind == UW_EXPR_STAR) {
        uw_expr *value = uw_expr_constant(arena, expr->at, *values & 1);
        *values >>= 1;
        return value;
    }
    uw_expr *left = settle(arena, expr->left, values);
    uw_expr *right = settle(arena, expr->right, values);
    return left == expr->left && right == expr->right ? expr
                                                      : uw_expr_new(arena, expr->kind, expr->at, left, right);
}

uw_expr_list uw_star_guards(uw_arena *arena, uw_expr *condition, bool wanted) {
    uw_expr_list guards = {0};
    bool has_one_guard = uw_has_plain_stars(condition);
    for (uint32_t values = 0; values < (has_one_guard ? 1 : 1U << uw_count_stars(condition)); values++) {
        uw_expr *test =
            has_one_guard ? lean(arena, condition, wanted) : settle(arena, condition, &(uint32_t){values});
        UW_PUSH(arena, guards, wanted ? test : uw_expr_new(arena, UW_EXPR_NOT, test->at, test, NULL));
    }
    return guards;
}
