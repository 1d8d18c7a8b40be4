/* shapes.h: geometries and automata, for people and as JSON. */
#ifndef CLI_SHAPES_H
#define CLI_SHAPES_H

#include "cli.h"

void print_geometry(const uw_geometry *geometry, bool with_matrices);
json_t *json_geometry(const uw_geometry *geometry, bool with_matrices);
void print_automaton(const uw_class_automaton *automaton, size_t most_arrows);
json_t *json_automaton(const uw_class_automaton *automaton);

#endif
