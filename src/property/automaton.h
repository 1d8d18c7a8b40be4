/* automaton.h: the automata that accept a property's bad runs: generalised Büchi automata with acceptance on
 * their arcs, by debts (see components.h). They start in state 0, and read one state of the model a move. */
#ifndef UW_AUTOMATON_H
#define UW_AUTOMATON_H

#include "property/formula.h"

enum {
    UW_MAX_AUTOMATON_STATES = 4096,
    UW_MAX_AUTOMATON_ARCS = 1 << 17,
    UW_MAX_FORMULA_PARTS = 4096,
    UW_MAX_MARKS = 64
};

#define UW_UNWATCHED UINT32_MAX

typedef struct {
    uint32_t atom;
    bool holds;
} uw_literal;

typedef UW_LIST(uw_literal) uw_literals;

typedef struct {
    uw_literals guard; /* all of them, tried in order */
    uint32_t target;
    uint64_t owed;
    uint64_t awaited; /* marks that it owes too, unless the state that it reads pays them */

    /* In a never claim only */
    const uw_edge *edge;
    uint32_t tier;
    bool goes_on;    /* the next arc belongs to the same move */
    bool computes;   /* `effect` is an atom that is asserted, or computed for its errors */
    uint32_t effect; /* an atom, or an assignment */
} uw_arc;

typedef struct {
    UW_LIST(uw_arc) arcs;
    uint32_t component; /* UW_UNWATCHED unless it lies on a cycle that can be accepted */
    bool is_end;        /* to get here is to be accepted, whatever follows */
    bool takes_first;   /* it is inside a d_step: only its first open arc counts, and it must have one */
} uw_automaton_state;

typedef struct {
    UW_LIST(uw_automaton_state) states;
    uw_atom_list atoms;
    uint32_t marks; /* those owed inside watched components are numbered below this */
    /* By mark, where it is awaited: any of these pays it. So n assumptions `[] <> p` take one arc, not 2^n.
     */
    uw_literals payments[UW_MAX_MARKS];
} uw_automaton;

/* The automaton of the runs on which a tidy formula fails. One that outgrows the limits above is an error,
 * which leaves the arena. */
uw_automaton uw_translate(uw_arena *arena, const uw_expr *formula, uw_arithmetic arithmetic,
                          uw_diagnostics *diagnostics);

/* Finds the watched components, and numbers the marks that matter. */
void uw_classify(uw_arena *arena, uw_automaton *automaton);
/* Drops the states that accept nothing, joins those that behave alike, and classifies. */
void uw_simplify(uw_arena *arena, uw_automaton *automaton);

#endif
