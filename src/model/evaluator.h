/* evaluator.h: computing an expression without the machine, from whatever the caller knows of its parts. */
#ifndef UW_EVALUATOR_H
#define UW_EVALUATOR_H

#include "model/arithmetic.h"

typedef struct uw_evaluator {
    uw_arithmetic arithmetic;
    /* Gives any part but a constant or an operator on numbers; false if it has no value. It may be NULL. */
    bool (*read)(struct uw_evaluator *e, const uw_expr *part, int64_t *value);
    const void *context;
    const uw_expr *failed; /* the first part that had no value */
} uw_evaluator;

/* `&&`, `||` and the conditional are lazy. Returns false if it has no value. */
bool uw_compute(uw_evaluator *e, const uw_expr *expr, int64_t *value);

#endif
