/* formula.h: LTL formulas, from the user's expression to a simplified normal form. */
#ifndef UW_FORMULA_H
#define UW_FORMULA_H

#include "base/diagnostics.h"
#include "model/model.h"

typedef UW_LIST(const uw_expr *) uw_atom_list;

bool uw_is_temporal(const uw_expr *expr);
/* Whether its operator is a logical or a temporal one. */
bool uw_takes_formulas(const uw_expr *expr);
/* The same formula with temporal operators only under logical and temporal ones: `[] x == 2` is read as
 * `[] (x == 2)`, with a warning. Any other mixture is an error, which leaves the arena. */
const uw_expr *uw_tidy_formula(uw_arena *arena, const uw_expr *formula, uw_diagnostics *diagnostics);
/* A copy of an expression that the machine can compile: it has no `->` or `<->`.
 * `stand_ins` may be NULL; it has, by variable, one to use instead, or NULL. */
uw_expr *uw_plain_copy(uw_arena *arena, const uw_expr *expr, const uw_variable *const *stand_ins);

/* Negation stands only in literals. `<> b` is `true U b`, and `[] b` is `false V b`. */
typedef enum {
    UW_LTL_FALSE,
    UW_LTL_TRUE,
    UW_LTL_LITERAL,
    UW_LTL_NEXT,
    UW_LTL_AND,
    UW_LTL_OR,
    UW_LTL_UNTIL,
    UW_LTL_RELEASE
} uw_ltl_kind;

/* Equal formulas are one object. */
typedef struct uw_ltl {
    uw_ltl_kind kind;
    uint32_t id;                       /* above its parts' */
    const struct uw_ltl *left, *right; /* a NEXT has only `right` */
    uint32_t atom;
    bool holds;
    bool is_eventual, is_universal; /* it means the same with <> in front; with [] in front */
} uw_ltl;

typedef struct {
    const uw_ltl *negation;
    uint32_t count;     /* above every id */
    uw_atom_list atoms; /* the largest parts that speak of one state, so `&&` and `||` stay lazy in them */
} uw_normal_form;

/* `formula` must be tidy. */
uw_normal_form uw_negate(uw_arena *arena, const uw_expr *formula, uw_arithmetic arithmetic);

#endif
