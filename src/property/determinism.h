/* determinism.h: `deterministic` blocks (Burnim and Sen). A watch notes each execution of a block, and a
 * judge compares it with all the others.
 *
 *   execution = leaving edge, steps made, size of entry, size of exit, entry, exit
 *   entry, exit = { variable's id, how many values, values }
 *
 * An entry has what `assume` reads, or else every variable in scope; an exit has what `assert` reads. */
#ifndef UW_DETERMINISM_H
#define UW_DETERMINISM_H

#include "base/byte_set.h"
#include "history/trail.h"

bool uw_has_blocks(const uw_model *model);

/* ---- block_watch.c ---- */

enum { UW_EXECUTION_EDGE, UW_EXECUTION_STEPS, UW_ENTRY_SIZE, UW_EXIT_SIZE, UW_EXECUTION_HEADER };

/* Start with `machine`. While a thread is in a block, the block's own variable holds the number of its entry.
 * So runs that entered differently never meet in one state. */
typedef struct {
    uw_machine *machine;
    const uw_node *only; /* given: the one block to watch; NULL for all */
    uint64_t steps;      /* given: how many will have been made after the one under way */
    UW_BUFFER(int64_t) executions;
    bool is_full; /* memory has run out, and some are missing */
    uw_byte_set entries;
} uw_block_watch;

/* A listener, for while the machine starts or makes a move, but not while it offers them. */
void uw_block_watch_touched(void *watch, const uw_touch_event *event);
/* Forgets the executions so far. */
void uw_block_watch_restart(uw_block_watch *w);
void uw_block_watch_free(uw_block_watch *w);

/* ---- block_judge.c ---- */

/* The first of each two is the execution that the plain names read, and the second that of the primed. */
typedef struct {
    uw_verdict verdict; /* nondeterministic; or runtime, if `assume` or `assert` has no value */
    const uw_property *block;
    uint64_t tags[2], steps[2];
    size_t pairs[2];
    const uw_expr *failed; /* the whole `assert`, or the part that has no value */
    bool is_in_assume;
} uw_block_finding;

typedef struct {
    size_t entry, exit, next; /* `next` has the same entry; SIZE_MAX if none has */
    uint64_t tag, steps;
} uw_block_pair;

/* Start with `model` and `budget`. */
typedef struct {
    const uw_model *model;
    uw_budget *budget;
    bool (*keep_going)(void *context); /* may be NULL */
    void *context;
    uw_block_finding finding;
    bool has_compared;   /* `assume` has held of some two */
    bool is_interrupted; /* `keep_going` has refused */

    uw_byte_set entries, exits, known;
    UW_BUFFER(size_t) latest; /* by entry: a pair */
    UW_BUFFER(uw_block_pair) pairs;
    UW_BUFFER(int64_t) key;
    uint64_t comparisons;
} uw_block_judge;

/* Compares each new execution with every known one, in both orders, and with itself. Returns ok, the verdict
 * of `finding`, or incomplete if memory ran out or `keep_going` refused. */
uw_verdict uw_judge_executions(uw_block_judge *j, const int64_t *executions, size_t size, uint64_t tag);
/* The `assume` or `assert` of the finding, with the values that it read. */
const uw_statement *uw_describe_finding(uw_arena *arena, const uw_block_judge *j);
void uw_block_judge_free(uw_block_judge *j);

/* ---- divergence.c ---- */

/* Replays a finding from the schedules of its two runs, which may go on past it, and judges it afresh. */
uw_run_result *uw_run_divergence(const uw_model *model, const uw_run_options *options,
                                 const uw_block_finding *finding, const char *schedule,
                                 const char *other_schedule, uw_diagnostics *diagnostics);
/* uw_run for a trail that has a twin. */
uw_run_result *uw_run_with_twin(const uw_model *model, const uw_run_options *options,
                                uw_diagnostics *diagnostics);

#endif
