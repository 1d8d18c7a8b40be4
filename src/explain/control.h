/* control.h: which branches decide whether a point is reached. A statement that can block counts as one. */
#ifndef UW_CONTROL_H
#define UW_CONTROL_H

#include "model/digraph.h"
#include "model/model.h"

typedef struct {
    uw_digraph deciders; /* by point: the points whose latest step it depends on */
    uw_digraph guarding; /* by variable: some of the choices that decide whether it is written */
    bool *is_decider;    /* by point */
} uw_control;

uw_control uw_find_control(uw_arena *arena, const uw_model *model);
/* Whether taking the edge tests anything. An option that is always open only passes on what led to it. */
bool uw_edge_decides(const uw_edge *edge);

#endif
