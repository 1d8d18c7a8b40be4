/* explore.h: the graph of a program's runs, with one path for each class.
 *
 * A vertex is a state and its sleepers: transitions that were tried from an earlier vertex, and that nothing
 * has conflicted with since. Taking one would repeat a class. A failure is a vertex of its own. */
#ifndef UW_EXPLORE_H
#define UW_EXPLORE_H

#include "traces/stepper.h"

typedef struct {
    uw_graph graph;
    uw_stepper *stepper;
    uint64_t bound;      /* if not 0, there are longer runs */
    const char *pair[2]; /* the first two threads seen to conflict, or else to run side by side; or NULL */
} uw_exploration;

const uw_program *uw_compile_for_traces(uw_pool *pool);
/* It lies in a pool that is left open. The endings' tags number their states. */
uw_exploration *uw_explore(uw_task *task, const uw_program *program);
/* The schedule lies in the writer, whose text is replaced. */
uw_trace uw_trace_of(const uw_graph *g, uw_schedule_writer *writer, const uw_indices *labels,
                     uw_verdict verdict);
/* Puts the machine in the state of a vertex that is no failure. */
void uw_go_to_vertex(uw_exploration *x, uint32_t vertex);

/* Visits each path to a proper end, as labels, until told to stop; then it returns false (programs.c). */
bool uw_each_path(const uw_exploration *x,
                  bool (*visit)(void *context, const uw_indices *labels, uint32_t end), void *context);
/* `outcomes` has the index of each ending's outcome, by tag (projection.c). */
void uw_draw_program(const uw_exploration *x, const uint32_t *outcomes);

#endif
