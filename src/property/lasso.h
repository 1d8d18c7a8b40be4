/* lasso.h: the truth of a formula on a run that ends in a cycle, straight from the operators' definitions.
 * It shares nothing with the translation, and so is a check on it. */
#ifndef UW_LASSO_H
#define UW_LASSO_H

#include "model/data.h"

typedef struct {
    uint32_t length, loop; /* after the last position comes `loop` again */
    /* Gives, by position, the truth of an expression without temporal operators. */
    void (*evaluate)(void *context, const uw_expr *expr, bool *truths);
    void *context;
} uw_lasso;

/* `formula` must be tidy. */
bool uw_holds_on_lasso(uw_arena *arena, const uw_expr *formula, const uw_lasso *lasso);

#endif
