/* test.h: many runs, steered towards rare behaviour, for a model that is too big to check. Part of unweave.h.
 */
#ifndef UNWEAVE_TEST_H
#define UNWEAVE_TEST_H

typedef enum {
    UW_STRATEGY_AUTO, /* mixes the others, favouring whichever is finding new things */
    UW_STRATEGY_FIDGET,
    UW_STRATEGY_PASTS,
    UW_STRATEGY_NOISE,
    UW_STRATEGY_PCT,
    UW_STRATEGY_RANDOM,
    UW_STRATEGY_COUNT
} uw_strategy;

/* As --strategy takes it: "auto", "fidget" and so on. */
const char *uw_strategy_name(uw_strategy strategy);

#define UW_USUAL_TEST_RUNS 10000
#define UW_USUAL_TEST_STEPS 1000000

/* A branch is one way on from a statement that has several. A pair is a statement that wrote a shared
 * variable, and one that read that value. */
typedef struct {
    uint64_t statements, statements_reached;
    uint64_t branches, branches_taken;
    uint64_t pairs;
    uint64_t last_growth; /* the number of the last run, from 1, that added to any of these */
} uw_coverage;

typedef struct {
    uint64_t runs, steps;
    double seconds;
    uw_coverage coverage;
} uw_test_progress;

typedef struct {
    uw_strategy strategy;
    uint64_t seed;
    uint64_t runs;    /* 0: UW_USUAL_TEST_RUNS. UINT64_MAX goes on until something else ends the test. */
    uint64_t steps;   /* each run is cut there. 0: at UW_USUAL_TEST_STEPS, or sooner while runs do not end */
    double timeout;   /* seconds; 0: none */
    unsigned threads; /* 0: every core. The findings do not depend on it. */
    uint64_t memory;  /* bytes; 0: most of what is free */
    bool ignore_deadlocks, ignore_assertions;
    bool outcomes; /* go on past failures, and collect the final values of every run that ends well */
    bool draws;    /* draw one run's visibility graph */
    uint64_t shown_steps;
    /* Called on the caller's thread about twenty times a second; false ends the test with what it has. */
    bool (*progress)(void *context, const uw_test_progress *progress);
    void *context;
} uw_test_options;

/* A line that has statements. One from a macro counts where the macro is used. */
typedef struct {
    const char *file;
    uint32_t line;
    uint32_t statements, statements_reached;
    uint32_t branches, branches_taken;
    uint64_t runs; /* that executed its most reached statement */
} uw_line_coverage;

typedef struct {
    const uw_statement *write; /* NULL for the initial value */
    const uw_statement *read;
    uint64_t run; /* the first that showed it, from 1 */
} uw_covered_pair;

typedef struct {
    uint64_t runs, steps;
    uint64_t finds; /* statements, branches, pairs and outcomes that its runs were the first to meet */
} uw_strategy_totals;

typedef struct {
    /* The first failure, in the order of the runs. Else ok, which proves nothing; or incomplete, if memory
     * ran out or not one run was made. */
    uw_verdict verdict;
    uw_limit limit; /* what ended the test before its last run, other than a failure */
    uw_test_progress totals;
    unsigned threads;
    uint64_t runs_cut, runs_failed;
    uint64_t longest_run;                             /* in steps */
    uw_strategy_totals strategies[UW_STRATEGY_COUNT]; /* those of `auto` stay 0 */

    const uw_run_result *counterexample; /* already replayed on the machine */
    uint64_t failing_run;                /* from 1 */
    uw_strategy found_by;

    const uw_line_coverage *lines; /* by file, then line */
    size_t line_count;
    const uw_statement *unreached;
    size_t unreached_count;
    const uw_statement *untaken; /* branches of statements that were reached */
    size_t untaken_count;
    const uw_covered_pair *pairs; /* totals.coverage.pairs of them, in the order in which they were met */

    const uw_value *outcomes;             /* records, in ascending order */
    const char *const *outcome_schedules; /* for each, a schedule that has been replayed to it */
    size_t outcome_count;

    const char *dot;    /* with `draws`: for Graphviz; NULL if memory ran out */
    uint64_t drawn_run; /* from 1; 0 if it is a run made only to be drawn */
    /* How often the machine did not bear out a visibility graph. Any is a bug here, though no finding rests
     * on a graph's word. */
    uint64_t divergences;
} uw_test_result;

/* Looks for failed assertions, deadlocks, runtime errors and `deterministic` blocks that are not. */
uw_test_result *uw_test(const uw_model *model, const uw_test_options *options, uw_diagnostics *diagnostics);
void uw_test_result_free(uw_test_result *result);
/* Writes the result's `dot` atomically. It refuses to replace a source of the model. */
bool uw_write_test_graph(const uw_test_result *result, const uw_model *model, const char *path,
                         uw_diagnostics *diagnostics);

#endif
