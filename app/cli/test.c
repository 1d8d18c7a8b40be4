#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "answers/test.h"
#include "cli/cli.h"
#include "web/reports.h"

#define STRATEGIES "auto|fidget|pasts|noise|pct|random"

enum { USUAL_SECONDS = 30 };

static struct {
    const char *strategy, *dot;
    bool no_deadlock, outcomes, coverage;
    optional_count runs, steps, threads, memory;
} flags;

static const option own_options[] = {
    {"--strategy", STRATEGIES, CHOICE, (void *)&flags.strategy,
     "how to steer the runs (default: auto, a mix)", 0, 0},
    {"--runs", "N", COUNT, &flags.runs, "make N runs (default: until --timeout, or else 10,000 within 30 s)",
     1, INT64_MAX},
    {"--steps", "N", COUNT, &flags.steps,
     "cut each run at N steps (default: a million, or fewer if runs do not end)", 1, INT64_MAX},
    {"--outcomes", NULL, FLAG, &flags.outcomes,
     "go on past failures, and list the final values of every good run", 0, 0},
    {"--coverage", NULL, FLAG, &flags.coverage,
     "list all that was not reached, and each write that a read saw", 0, 0},
    {"--dot", "PATH", TEXT, (void *)&flags.dot, "draw one run's visibility graph, for Graphviz", 0, 0},
    {"--no-deadlock", NULL, FLAG, &flags.no_deadlock, NO_DEADLOCK_HELP, 0, 0},
    {"--threads", "N", COUNT, &flags.threads,
     "run on N threads (default: every core); the findings are the same", 1, UW_MAX_THREADS},
    {"--memory", "SIZE", SIZE, &flags.memory, MEMORY_HELP, 0, 0},
    {0}};

static bool show_progress(void *line, const uw_test_progress *progress) {
    if (begin_progress(line, progress->seconds)) {
        put_count(stderr, progress->runs, "run");
        fprintf(stderr, ", %" PRIu64 "/%" PRIu64 " branches, ", progress->coverage.branches_taken,
                progress->coverage.branches);
        put_count(stderr, progress->coverage.pairs, "pair");
        fputs(", last new in run ", stderr);
        put_count(stderr, progress->coverage.last_growth, NULL);
        end_progress(line);
    }
    return !is_interrupted();
}

static json_t *json_with_seed(const uw_test_result *result, const uw_explanation *why, const char *trail_path,
                              uint64_t seed) {
    json_t *answer = json_test_result(result, why, trail_path);
    json_object_set_new(answer, "seed", json_count(seed));
    return answer;
}

static uw_test_options options_of(const command *c) {
    bool is_timed = c->timeout > 0;
    return (uw_test_options){.strategy = (uw_strategy)choice_number(STRATEGIES, flags.strategy),
                             .seed = seed_of(c),
                             .runs = is_timed && !flags.runs.given ? UINT64_MAX : flags.runs.value,
                             .steps = flags.steps.value,
                             .timeout = is_timed || flags.runs.given ? c->timeout : USUAL_SECONDS,
                             .threads = (unsigned)flags.threads.value,
                             .memory = flags.memory.value,
                             .ignore_deadlocks = flags.no_deadlock,
                             .ignore_assertions = c->no_assert,
                             .outcomes = flags.outcomes,
                             .draws = flags.dot != NULL,
                             .shown_steps = steps_to_show(c, USUAL_STEPS_SHOWN),
                             .progress = show_progress};
}

static int test_model(const command *c, const uw_model *model, const uw_trail *none,
                      uw_diagnostics *diagnostics) {
    (void)none;
    progress_line line = {.is_wanted = is_terminal(stderr)};
    uw_test_options options = options_of(c);
    options.context = &line;
    print_diagnostics(diagnostics);
    catch_interrupts();
    uw_test_result *result = uw_test(model, &options, diagnostics);
    clear_progress(&line);
    if (!result)
        return reject(c, diagnostics);
    const uw_run_result *failure = result->counterexample;
    char *trail_path = failure ? save_trail(c, failure->trail, diagnostics) : NULL;
    uw_explanation *why = failure ? explain_briefly(failure) : NULL;
    bool is_written = !result->dot || uw_write_test_graph(result, model, flags.dot, diagnostics);
    result->dot = is_written ? result->dot : NULL;
    if (wants_reports(c))
        is_written &= write_reports(c, model, failure ? failure->trail : NULL, "test",
                                    json_with_seed(result, why, trail_path, options.seed), diagnostics);
    if (c->json) {
        json_print(json_with_seed(result, why, trail_path, options.seed), diagnostics);
    } else if (!flags.dot || strcmp(flags.dot, "/dev/stdout") != 0) {
        print_test_result(result, &(test_report){trail_path, flags.dot, why, options.seed, flags.coverage});
    }
    print_diagnostics(diagnostics);
    int status = !is_written && result->verdict == UW_OK ? STATUS_BAD_INPUT : status_of(result->verdict);
    free(trail_path);
    uw_explanation_free(why);
    uw_test_result_free(result);
    return status;
}

static int test_file(const command *c, uw_diagnostics *diagnostics) {
    if (flags.dot && choice_number(STRATEGIES, flags.strategy) > UW_STRATEGY_PASTS)
        return reject_usage(c, "--dot draws a visibility graph, which only auto, fidget and pasts make");
    return with_program(c, test_model, diagnostics);
}

const verb test_verb = {
    "test",
    "FILE",
    "hunt for rare bugs in many steered runs, where there is too much to check",
    own_options,
    "--seed|--timeout|--no-assert|--sequential|--trail|--show|--html|--svg|--json|" LOAD_OPTIONS,
    test_file};
