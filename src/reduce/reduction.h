/* reduction.h: what a search may leave out and still answer one question. docs/reductions.md has the reasons.
 *
 * Dead values and merged steps are compiled into the program, so every search of it has them. Orders of steps
 * are left out by a reducer (reducer.h). Both depend on nothing but the state. */
#ifndef UW_REDUCTION_H
#define UW_REDUCTION_H

#include "property/witness.h"

typedef struct uw_study uw_study;
typedef struct uw_orders uw_orders;

/* What a search must not lose sight of. */
typedef struct {
    const uw_property *property; /* NULL for safety */
    bool ignores_assertions, lists_outcomes, fair;
    bool has_cycles;  /* a finding may be a cycle, which the unreduced model must be able to close */
    bool keeps_steps; /* only dead values may be left out */
} uw_goal;

typedef struct {
    uw_study *study;
    const uw_savings *savings; /* for uw_compile; NULL if there are none */
    bool may_reorder;
    const uw_orders *orders; /* set by uw_plan_orders; NULL if none is to be left out */
} uw_reduction;

/* It lives in the arena. */
uw_reduction *uw_plan_reduction(uw_arena *arena, const uw_model *model, uw_goal goal);
/* `program` was compiled with the savings. `claim` may be NULL. */
void uw_plan_orders(uw_reduction *reduction, const uw_program *program, const uw_claim *claim);

/* lift.c: turns a path to a violation in the compiled program into one that has every step of the model.
 * Without a claim, the path need not count its transitions. False if memory runs out. */
bool uw_lift_path(const uw_reduction *reduction, uw_path *path, uw_budget *budget,
                  uw_diagnostics *diagnostics);

#endif
