/* methods.h: the parts of `traces`. Each fills in its part of the result. */
#ifndef UW_METHODS_H
#define UW_METHODS_H

#include "traces/strands.h"

/* Counts and lists the classes and deadlocks of a skeleton with no loop left (tally.c). */
void uw_tally_skeleton(uw_task *task, const uw_division *division);
/* Builds a skeleton's automaton. Where loops are left, it also gives the deadlocks (loops.c). */
void uw_follow_loops(uw_task *task, const uw_division *division);
/* geometry.c */
void uw_find_geometries(uw_task *task, const uw_division *division);
/* Adds the matrices and their components to one whose forbidden boxes are known (matrices.c). */
void uw_find_matrices(uw_task *task, uw_geometry *geometry);
/* pair.c */
void uw_draw_skeleton(uw_task *task, const uw_division *division);
/* Does all that the options ask, for a program that is no skeleton (programs.c). */
void uw_trace_program(uw_task *task);

#endif
