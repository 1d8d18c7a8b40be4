/* uw_test: rounds of runs, merged in their order; and the replay of whatever they found. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/host.h"
#include "history/values.h"
#include "testing/picture.h"
#include "testing/round.h"
#include "testing/transcript.h"

enum { MOST_STEPS_DRAWN = 10000 /* in a run that is made only for that */ };

typedef struct {
    uw_test_result result; /* first, so that the caller's pointer leads back to the rest */
    uw_arena arena;
    uw_run_result *counterexample;
} owned_result;

typedef struct {
    uw_value globals;
    const char *schedule;
} outcome;

typedef struct {
    const uw_model *model;
    const uw_test_options *options;
    uw_diagnostics *diagnostics;
    owned_result *owned;
    uw_test_result *result;
    uw_arena *arena;
    uw_budget budget, replay_budget; /* A finding is not given up for want of the first. */
    uw_covered covered;
    uw_planner planner;
    uw_rounds rounds;
    uw_machine replayer;
    uw_byte_set final_states;
    UW_LIST(outcome) outcomes;
    uw_block_judge judge;
    bool has_unjudged;
    uw_map schedules; /* by run, for those whose executions of a block the judge keeps */
    uw_run_plan plans[UW_LARGEST_ROUND];
    uw_picture picture;
    uw_run_plan drawn;
} job;

const char *uw_strategy_name(uw_strategy strategy) {
    static const char *const names[] = {"auto", "fidget", "pasts", "noise", "pct", "random"};
    return strategy < UW_STRATEGY_COUNT ? names[strategy] : "";
}

/* ---- Replaying ---- */

static _Noreturn void disown(const job *j, uint64_t run) {
    uw_file_error(j->diagnostics, uw_model_path(j->model),
                  "internal error: run %" PRIu64 " of seed %" PRIu64
                  " cannot be made again; please report this",
                  run, j->options->seed);
    uw_arena_escape(j->arena);
}

/* Leaves the replayer at the run's end. */
static const char *schedule_of(job *j, const uw_run_record *record, uint64_t run) {
    uw_verdict verdict = UW_REJECTED;
    if (!j->replayer.program && !uw_machine_init(&j->replayer, j->covered.facts->plain, &j->replay_budget))
        uw_arena_escape(j->arena);
    const char *schedule =
        uw_transcribe(j->arena, &j->replayer, record->tester->moves.items + record->moves.first,
                      record->moves.count, &verdict);
    if (!schedule || verdict != record->verdict)
        disown(j, run);
    return schedule;
}

static uw_run_options replay_options(const job *j) {
    return (uw_run_options){.shown_steps = j->options->shown_steps,
                            .ignore_assertions = j->options->ignore_assertions};
}

static void adopt(job *j, uw_run_result *replayed, uw_verdict expected, uint64_t run) {
    j->result->counterexample = j->owned->counterexample = replayed;
    if (!replayed || replayed->limit == UW_LIMIT_MEMORY)
        uw_arena_escape(j->arena);
    if (replayed->verdict != expected)
        disown(j, run);
    j->result->verdict = expected;
    j->result->failing_run = run;
}

static void confirm_failure(job *j, const uw_run_record *record, uint64_t run) {
    uw_run_options options = replay_options(j);
    options.schedule = schedule_of(j, record, run);
    options.limit_steps = true;
    options.steps = record->steps;
    adopt(j, uw_run(j->model, &options, j->diagnostics), record->verdict, run);
}

static bool judge_goes_on(void *rounds) {
    return uw_rounds_go_on(rounds);
}

/* Returns how many executions were new. */
static uint64_t judge_blocks(job *j, const uw_run_record *record, uint64_t run) {
    size_t known = j->judge.pairs.count;
    uw_verdict verdict =
        uw_judge_executions(&j->judge, record->tester->executions.items + record->executions.first,
                            record->executions.count, run);
    if (verdict == UW_INCOMPLETE) {
        j->has_unjudged = true;
        j->rounds.limit = j->rounds.limit ? j->rounds.limit : UW_LIMIT_MEMORY;
        return 0;
    }
    if (verdict != UW_OK || j->judge.pairs.count > known) {
        const char *schedule = schedule_of(j, record, run);
        uw_map_at(j->arena, &j->schedules, run)->pointer = (void *)schedule;
    }
    if (verdict != UW_OK) {
        const uw_block_finding *finding = &j->judge.finding;
        uw_run_options options = replay_options(j);
        adopt(j,
              uw_run_divergence(j->model, &options, finding,
                                uw_map_get(&j->schedules, finding->tags[0]).pointer,
                                uw_map_get(&j->schedules, finding->tags[1]).pointer, j->diagnostics),
              verdict, run);
    }
    return j->judge.pairs.count - known;
}

/* What is reported is what the replay ends with. */
static uint64_t add_outcome(job *j, const uw_run_record *record, uint64_t run) {
    uw_set_result added =
        uw_byte_set_add(&j->budget, &j->final_states,
                        record->tester->final_states.items + record->outcome.first, record->outcome.count);
    if (added == UW_SET_FULL)
        j->rounds.limit = UW_LIMIT_MEMORY;
    if (added != UW_SET_ADDED)
        return 0;
    const char *schedule = schedule_of(j, record, run);
    UW_PUSH(j->arena, j->outcomes, (outcome){uw_global_values(j->arena, &j->replayer), schedule});
    /* The values take far more room than the bytes. */
    if (!uw_budget_charge(&j->budget, strlen(schedule) + record->outcome.count * sizeof(uw_value) / 4))
        j->rounds.limit = UW_LIMIT_MEMORY;
    return 1;
}

/* ---- The picture ---- */

static void make_drawn_run(void *context) {
    job *j = context;
    uw_make_run(&j->rounds.runners->tester, &j->drawn);
}

/* A run can be made again only for as long as nothing more has been covered. */
static void draw(job *j, uw_run_plan plan, uint64_t run) {
    uw_tester *t = &j->rounds.runners->tester;
    uw_observer observer = t->walk.observer;
    j->picture = (uw_picture){.arena = &t->arena};
    j->drawn = plan;
    t->sketch.picture = &j->picture;
    t->walk.observer = run ? (uw_observer){0} : observer; /* It has ended once. */
    bool is_whole = uw_arena_try(&t->arena, make_drawn_run, j) && t->walk.limit != UW_LIMIT_MEMORY;
    t->sketch.picture = NULL;
    t->walk.observer = observer;
    uw_arena_free(&j->picture.scratch);
    if (!is_whole) {
        j->rounds.limit = UW_LIMIT_MEMORY;
        j->result->dot = NULL;
        return;
    }
    const char *dot =
        j->picture.dot ? j->picture.dot : "digraph visibility {\n  \"no step was made in a graph\";\n}\n";
    j->result->dot = uw_copy(j->arena, dot, strlen(dot));
    j->result->drawn_run = run;
}

/* The first failure, if it has a graph; else the first run that has one. */
static void draw_from_round(job *j, uint64_t first_run, uint64_t size) {
    uint64_t chosen = size;
    for (uint64_t i = 0; i < size && !j->result->counterexample; i++) {
        const uw_run_record *record = &j->rounds.records[i];
        bool fails = record->tester && uw_is_failure(j->options, record->verdict);
        if (record->tester && uw_has_graph(j->plans[i].strategy) &&
            (fails || (chosen == size && !j->result->dot)))
            chosen = i;
        if (fails)
            break;
    }
    if (chosen < size)
        draw(j, j->plans[chosen], first_run + chosen + 1);
}

/* ---- Rounds ---- */

static void merge_run(job *j, const uw_run_record *record, uw_strategy strategy, uint64_t run) {
    uw_test_result *result = j->result;
    const uw_tester *t = record->tester;
    bool had_failed = result->counterexample != NULL;
    bool fails = uw_is_failure(j->options, record->verdict);
    uint64_t finds = record->has_outcome ? add_outcome(j, record, run) : 0;
    for (size_t i = 0; i < record->taken.count; i++)
        finds += uw_cover_edge(&j->covered, t->taken.items[record->taken.first + i], run);
    for (size_t i = 0; i < record->pairs.count; i++)
        finds += uw_cover_pair(&j->covered, t->pairs.items[record->pairs.first + i], run);
    if (fails && !had_failed)
        confirm_failure(j, record, run);
    if (record->executions.count && !result->counterexample)
        finds += judge_blocks(j, record, run);
    bool is_first_failure = result->counterexample && !had_failed;
    result->found_by = is_first_failure ? strategy : result->found_by;
    result->runs_failed += fails || is_first_failure;
    result->runs_cut += record->limit != UW_LIMIT_NONE;
    result->longest_run = record->steps > result->longest_run ? record->steps : result->longest_run;
    result->divergences += record->divergences;
    result->totals.runs++;
    result->totals.steps += record->steps;
    result->strategies[strategy].runs++;
    result->strategies[strategy].steps += record->steps;
    result->strategies[strategy].finds += finds;
    uw_learn(&j->planner, strategy, record, finds);
}

static bool has_answer(const job *j) {
    return j->result->counterexample && !j->options->outcomes;
}

static void make_rounds(job *j) {
    uint64_t wanted = j->options->runs ? j->options->runs : UW_USUAL_TEST_RUNS;
    for (uint64_t made = 0, size = 0; made < wanted && !has_answer(j) && uw_rounds_go_on(&j->rounds);
         made += size) {
        size = uw_plan_round(&j->planner);
        size = size < wanted - made ? size : wanted - made;
        for (uint64_t i = 0; i < size; i++)
            j->plans[i] = uw_plan_run(&j->planner, made + i);
        uw_make_round(&j->rounds, j->plans, size);
        if (j->options->draws && j->rounds.limit != UW_LIMIT_MEMORY)
            draw_from_round(j, made, size);
        for (uint64_t i = 0; i < size && !has_answer(j); i++)
            if (j->rounds.records[i].tester)
                merge_run(j, &j->rounds.records[i], j->plans[i].strategy, made + i + 1);
    }
    bool is_done = has_answer(j) || (j->result->totals.runs == wanted && !j->has_unjudged &&
                                     j->rounds.limit != UW_LIMIT_MEMORY);
    j->result->limit = is_done ? UW_LIMIT_NONE : j->rounds.limit;
}

/* ---- The result ---- */

static int compare_outcomes(const void *left, const void *right) {
    const outcome *a = left;
    const outcome *b = right;
    int order = uw_compare_values(&a->globals, &b->globals);
    return order ? order : strcmp(a->schedule, b->schedule);
}

/* Final states that differ only in their locks are one outcome. */
static void list_outcomes(job *j) {
    uw_value *values = UW_NEW_ARRAY(j->arena, uw_value, j->outcomes.count);
    const char **schedules = UW_NEW_ARRAY(j->arena, const char *, j->outcomes.count);
    size_t count = 0;
    if (j->outcomes.count)
        qsort(j->outcomes.items, j->outcomes.count, sizeof *j->outcomes.items, compare_outcomes);
    UW_EACH (each, j->outcomes)
        if (count == 0 || uw_compare_values(&values[count - 1], &each->globals) != 0) {
            values[count] = each->globals;
            schedules[count++] = each->schedule;
        }
    j->result->outcomes = values;
    j->result->outcome_schedules = schedules;
    j->result->outcome_count = count;
}

static void warn_of_claims(const job *j) {
    UW_EACH (property, j->model->properties)
        if (property->kind != UW_PROPERTY_DETERMINISTIC) {
            uw_warning(
                j->diagnostics, property->at,
                "'test' does not judge the property '%s', or any other about endless runs; 'check' does",
                property->name);
            return;
        }
}

static void test(void *context) {
    job *j = context;
    uw_test_result *result = j->result;
    warn_of_claims(j);
    j->covered = uw_nothing_covered(
        j->arena, uw_find_test_facts(j->arena, j->model, j->options->ignore_assertions, j->diagnostics));
    uw_rounds_open(&j->rounds, j->arena, result->threads);
    make_rounds(j);
    if (j->options->draws && !result->dot && j->rounds.limit != UW_LIMIT_MEMORY)
        draw(j,
             (uw_run_plan){
                 .strategy = UW_STRATEGY_FIDGET, .seed = j->options->seed, .most_steps = MOST_STEPS_DRAWN},
             0);
    if (j->options->draws && !result->dot)
        result->limit = UW_LIMIT_MEMORY;
    if (!result->counterexample && (result->limit == UW_LIMIT_MEMORY || !result->totals.runs))
        result->verdict = UW_INCOMPLETE;
    if (j->options->outcomes)
        list_outcomes(j);
    uw_report_coverage(&j->covered, result);
    result->totals.coverage = j->covered.totals;
    result->totals.seconds = uw_clock() - j->rounds.started;
    if (result->divergences)
        uw_warning(j->diagnostics, (uw_position){0},
                   "the machine did not bear out %" PRIu64
                   " of the visibility graphs. What was found is still real, but please report this",
                   result->divergences);
}

static void set_up(job *j, const uw_model *model, const uw_test_options *options) {
    unsigned threads = options->threads ? options->threads : uw_core_count();
    j->model = j->judge.model = model;
    j->options = j->planner.options = options;
    j->result = &j->owned->result;
    j->arena = &j->owned->arena;
    j->result->threads = threads < UW_MAX_THREADS ? threads : UW_MAX_THREADS;
    j->budget.limit = options->memory ? options->memory : uw_default_memory(j->result->threads - 1, 1);
    j->replay_budget.limit = UINT64_MAX;
    j->judge.budget = &j->budget;
    j->judge.keep_going = judge_goes_on;
    j->judge.context = &j->rounds;
    j->rounds.options = options;
    j->rounds.covered = &j->covered;
    j->rounds.outcomes = options->outcomes ? &j->final_states : NULL;
    j->rounds.budget = &j->budget;
    j->rounds.totals = &j->result->totals;
    j->rounds.started = uw_clock();
}

uw_test_result *uw_test(const uw_model *model, const uw_test_options *options, uw_diagnostics *diagnostics) {
    if (options->strategy >= UW_STRATEGY_COUNT) {
        uw_file_error(diagnostics, NULL, "there is no strategy %u", (unsigned)options->strategy);
        return NULL;
    }
    owned_result *owned = calloc(1, sizeof *owned);
    job *j = owned ? calloc(1, sizeof *j) : NULL;
    if (!j) {
        free(owned);
        uw_out_of_memory(diagnostics);
        return NULL;
    }
    j->owned = owned;
    j->diagnostics = diagnostics;
    set_up(j, model, options);
    bool tested = uw_attempt(&owned->arena, diagnostics, test, j);
    uw_rounds_close(&j->rounds);
    uw_block_judge_free(&j->judge);
    uw_byte_set_free(&j->budget, &j->final_states);
    if (j->replayer.program)
        uw_machine_free(&j->replayer);
    free(j);
    if (tested)
        return &owned->result;
    uw_test_result_free(&owned->result);
    return NULL;
}

void uw_test_result_free(uw_test_result *result) {
    owned_result *owned = (owned_result *)result;
    if (owned) {
        uw_run_result_free(owned->counterexample);
        uw_arena_free(&owned->arena);
    }
    free(owned);
}
