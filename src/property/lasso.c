#include "property/lasso.h"

#include "property/formula.h"

static bool truth_at(uw_expr_kind kind, bool left, bool right, bool later) {
    switch (kind) {
    case UW_EXPR_NOT: return !left;
    case UW_EXPR_AND: return left && right;
    case UW_EXPR_OR: return left || right;
    case UW_EXPR_IMPLIES: return !left || right;
    case UW_EXPR_EQUIVALENT: return left == right;
    case UW_EXPR_ALWAYS: return left && later;
    case UW_EXPR_EVENTUALLY: return left || later;
    case UW_EXPR_RELEASE: return right && (left || later);
    default: return right || (left && later);
    }
}

static bool *truths_of(uw_arena *arena, const uw_expr *formula, const uw_lasso *lasso) {
    bool *truths = UW_NEW_ARRAY(arena, bool, lasso->length);
    if (!uw_is_temporal(formula)) {
        lasso->evaluate(lasso->context, formula, truths);
        return truths;
    }
    uw_expr_kind kind = formula->kind;
    const bool *left = truths_of(arena, formula->left, lasso);
    const bool *right = formula->right ? truths_of(arena, formula->right, lasso) : left;
    /* Once round the cycle settles its first position, and a second time settles the rest. */
    truths[lasso->loop] = kind == UW_EXPR_ALWAYS || kind == UW_EXPR_RELEASE || kind == UW_EXPR_WEAK_UNTIL;
    for (int round = 0; round < 2; round++) {
        for (uint32_t at = lasso->length, after = lasso->loop; at-- > 0; after = at)
            truths[at] =
                kind == UW_EXPR_NEXT ? left[after] : truth_at(kind, left[at], right[at], truths[after]);
    }
    return truths;
}

bool uw_holds_on_lasso(uw_arena *arena, const uw_expr *formula, const uw_lasso *lasso) {
    return truths_of(arena, formula, lasso)[0];
}
