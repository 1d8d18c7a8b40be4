#include "model/arithmetic.h"

#include "model/evaluator.h"

static bool read_initial_value(uw_evaluator *e, const uw_expr *part, int64_t *value) {
    const uw_variable *variable = part->variable;
    if (part->kind != UW_EXPR_VARIABLE || variable->type->kind != UW_TYPE_SCALAR ||
        variable->initial.count != 1 || !uw_fold(variable->initial.items[0], e->arithmetic, false, value))
        return false;
    *value = uw_truncate(variable->type, *value);
    return true;
}

bool uw_fold(const uw_expr *expr, uw_arithmetic arithmetic, bool initial_values, int64_t *value) {
    uw_evaluator e = {.arithmetic = arithmetic, .read = initial_values ? read_initial_value : NULL};
    return uw_compute(&e, expr, value);
}
