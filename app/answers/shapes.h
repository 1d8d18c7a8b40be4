/* shapes.h: geometries and automata, for people and as JSON. */
#ifndef ANSWERS_SHAPES_H
#define ANSWERS_SHAPES_H

#include "common/common.h"

void print_geometry(const uw_geometry *geometry, bool with_matrices);
json_t *json_geometry(const uw_geometry *geometry, bool with_matrices);
void print_automaton(const uw_class_automaton *automaton, size_t most_arrows);
json_t *json_automaton(const uw_class_automaton *automaton);

#endif
