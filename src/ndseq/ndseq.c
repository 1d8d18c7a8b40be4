/* uw_ndseq: which methods to try, and what their answers add up to. */
#include <stdlib.h>

#include "base/host.h"
#include "ndseq/movers.h"
#include "ndseq/task.h"
#include "property/determinism.h"
#include "search/blocks.h"

enum { USUAL_RUNS = 1000, USUAL_STEPS = 1000000, RUNS_AFTER_A_PROOF = 10, MODEST_MEMORY = 1 << 30 };

const char *uw_ndseq_method_name(uw_ndseq_method method) {
    static const char *const names[] = {"auto", "exhaustive", "dynamic", "static"};
    return names[method];
}

const char *uw_mover_class_name(uw_mover_class moves) {
    static const char *const names[] = {"both", "right", "left", "none"};
    return names[moves];
}

bool uw_ndseq_keep_going(void *task) {
    uw_ndseq_task *t = task;
    if (!t->stop && t->options.keep_going && !t->options.keep_going(t->options.context))
        t->stop = UW_LIMIT_CANCELLED;
    if (!t->stop && t->options.timeout > 0 && uw_clock() - t->started > t->options.timeout)
        t->stop = UW_LIMIT_TIME;
    return !t->stop || t->is_concluding;
}

uw_arena *uw_fresh_scratch(uw_ndseq_task *t) {
    uw_arena_free(&t->scratch);
    t->scratch.escape = t->arena->escape;
    return &t->scratch;
}

uw_run_result *uw_require_run(const uw_ndseq_task *t, uw_run_result *run) {
    if (run && run->limit != UW_LIMIT_MEMORY)
        return run;
    uw_run_result_free(run);
    uw_arena_escape(t->arena);
}

/* ---- The methods ---- */

static bool is_settled(const uw_ndseq_task *t) {
    return t->result->verdict != UW_INCOMPLETE;
}

/* No finding is reported on the word of the method that made it. */
static void confirm(uw_ndseq_task *t, uw_ndseq_method method, const char *schedule) {
    t->result->method = method;
    t->result->verdict = uw_examine_run(t, schedule);
    if (uw_verdict_is_violation(t->result->verdict))
        return;
    uw_file_error(t->diagnostics, uw_model_path(t->model),
                  "internal error: the %s method found a run that shows nothing; please report this",
                  uw_ndseq_method_name(method));
    uw_arena_escape(t->arena);
}

static void prove(uw_ndseq_task *t) {
    t->is_proved = uw_prove_by_movers(t->arena, t->model, t->is_bag, t->result);
}

static void search(uw_ndseq_task *t, uint64_t most_work) {
    uw_waypoint found;
    uw_verdict verdict = uw_compare_outcomes(&t->readings, most_work, &found);
    if (verdict == UW_OK) {
        t->result->verdict = UW_OK;
        t->result->method = UW_NDSEQ_EXHAUSTIVE;
    } else if (verdict != UW_INCOMPLETE) {
        t->found =
            uw_require_run(t, uw_survey_replay(&t->readings.parallel.survey, found, 0, t->diagnostics));
        confirm(t, UW_NDSEQ_EXHAUSTIVE, t->found->trail->schedule);
    }
}

static void sample(uw_ndseq_task *t, uint64_t runs) {
    const char *schedule = uw_sample_runs(t, runs);
    if (schedule)
        confirm(t, UW_NDSEQ_DYNAMIC, schedule);
}

/* A proof says nothing of errors, nor of whether the outcome varies, so a short look follows it. */
static void try_each(uw_ndseq_task *t) {
    prove(t);
    search(t, UW_GLANCE);
    if (t->is_proved)
        t->patience = UW_GLANCE;
    if (!is_settled(t))
        sample(t,
               t->is_proved && t->options.runs > RUNS_AFTER_A_PROOF ? RUNS_AFTER_A_PROOF : t->options.runs);
    if (!is_settled(t) && !t->is_proved)
        search(t, t->patience);
}

/* ---- Conclusions ---- */

static bool report_progress(void *task, const uw_progress *progress) {
    (void)progress;
    return uw_ndseq_keep_going(task);
}

static uw_verdict judge_blocks(uw_ndseq_task *t) {
    uw_verdict all = UW_OK;
    const uw_survey *parallel = &t->readings.parallel.survey;
    UW_EACH (property, t->model->properties) {
        if (!property->block || t->broken_block)
            continue;
        uw_budget budget = {.limit = t->readings.memory};
        uw_block_search search = {.program = parallel->program,
                                  .block = property,
                                  .budget = &budget,
                                  .most_work = UW_GLANCE + 2 * parallel->work,
                                  .progress = report_progress,
                                  .context = t};
        if (!uw_search_block(&search, t->diagnostics))
            uw_arena_escape(t->arena);
        uw_run_result_free(search.run);
        t->lacked_memory |= search.limit == UW_LIMIT_MEMORY;
        t->broken_block = search.verdict == UW_NONDETERMINISTIC ? property : NULL;
        all = t->broken_block ? UW_NONDETERMINISTIC : search.verdict == UW_OK ? all : UW_INCOMPLETE;
    }
    return all;
}

static void list_outcomes(uw_ndseq_task *t) {
    uw_ndseq_result *result = t->result;
    const uw_reading *parallel = &t->readings.parallel;
    const uw_reading *sequential = &t->readings.sequential;
    if (result->verdict == UW_OK && parallel->survey.is_complete)
        uw_finish_sequential(&t->readings, UW_GLANCE);
    bool is_sampled = t->sampled.members.count > parallel->outcomes.set.members.count;
    result->parallel_outcomes = uw_list_outcomes(t->arena, t->model, t->observation,
                                                 is_sampled ? &t->sampled : &parallel->outcomes.set);
    result->sequential_outcomes =
        uw_list_outcomes(t->arena, t->model, t->observation, &sequential->outcomes.set);
    result->parallel_outcomes.is_complete = parallel->survey.is_complete;
    result->sequential_outcomes.is_complete = sequential->survey.is_complete;
    result->parallel_states = parallel->survey.states.members.count;
    result->sequential_states = sequential->survey.states.members.count;
}

static uw_verdict judge_determinism(uw_ndseq_task *t) {
    const uw_outcomes *outcomes = &t->result->parallel_outcomes;
    if (uw_has_blocks(t->model))
        return t->readings.parallel.survey.has_started && !uw_verdict_is_violation(t->result->verdict)
                   ? judge_blocks(t)
                   : UW_INCOMPLETE;
    return outcomes->total > 1                        ? UW_NONDETERMINISTIC
           : outcomes->total && outcomes->is_complete ? UW_OK
                                                      : UW_INCOMPLETE;
}

static uw_limit find_limit(const uw_ndseq_task *t) {
    const uw_survey *parallel = &t->readings.parallel.survey;
    const uw_survey *sequential = &t->readings.sequential.survey;
    if (t->stop || parallel->limit || sequential->limit)
        return t->stop ? t->stop : parallel->limit ? parallel->limit : sequential->limit;
    bool has_no_limit =
        t->result->method == UW_NDSEQ_STATIC || (t->result->method == UW_NDSEQ_DYNAMIC && !t->options.trail &&
                                                 t->result->explained == t->result->runs);
    return has_no_limit ? UW_LIMIT_NONE : UW_LIMIT_STEPS;
}

/* A later search may have settled it, either way. */
static void return_to_undecided(uw_ndseq_task *t) {
    uw_ndseq_result *result = t->result;
    uw_verdict verdict = uw_examine_run(t, t->undecided);
    if (verdict == UW_RACE) {
        result->verdict = UW_RACE;
        result->method = UW_NDSEQ_DYNAMIC;
    } else if (verdict == UW_OK) {
        result->explained++;
        result->parallel = result->sequential = NULL;
        result->outcome = NULL;
        result->origins = NULL;
        result->cycle_length = 0;
    }
}

/* A verdict stands, but its report may then say less. */
static void note_lack_of_memory(uw_ndseq_task *t) {
    t->lacked_memory |= t->stop == UW_LIMIT_MEMORY || t->readings.parallel.survey.limit == UW_LIMIT_MEMORY ||
                        t->readings.sequential.survey.limit == UW_LIMIT_MEMORY;
    if (t->lacked_memory && uw_verdict_is_violation(t->result->verdict))
        t->result->limit = UW_LIMIT_MEMORY;
}

static void conclude(uw_ndseq_task *t) {
    uw_ndseq_result *result = t->result;
    if (t->is_proved && !uw_verdict_is_violation(result->verdict)) {
        result->verdict = UW_OK;
        result->method = UW_NDSEQ_STATIC;
    }
    if (!is_settled(t) && t->undecided)
        return_to_undecided(t);
    result->limit = is_settled(t) ? UW_LIMIT_NONE : find_limit(t);
    list_outcomes(t);
    result->determinism = judge_determinism(t);
    bool may_be_race = result->verdict == UW_RACE || (!is_settled(t) && result->cycle_length);
    if (!may_be_race || t->options.no_mends)
        return;
    uw_survey_free(&t->readings.parallel.survey); /* The mends need the room. */
    uw_survey_free(&t->readings.sequential.survey);
    uw_find_mends(t);
}

/* ---- Setting up ---- */

static void require_subject(const uw_ndseq_task *t) {
    const uw_trail *trail = t->options.trail;
    const char *problem =
        !t->model->has_sequential_reading ? "only a .par program has a sequential reading"
        : t->model->inputs.sequential
            ? "this is the sequential reading already; ndseq starts from the parallel one"
        : trail && trail->edits.count
            ? "this run's state was set by hand, so no sequential run can be expected to match it"
            : NULL;
    if (problem) {
        uw_file_error(t->diagnostics, uw_model_path(t->model), "%s", problem);
        uw_arena_escape(t->arena);
    }
}

static const char *lasting(uw_arena *arena, const char *given, const char *saved) {
    return given || saved ? uw_format(arena, "%s", given ? given : saved) : NULL;
}

static void fill_in_options(uw_ndseq_task *t) {
    uw_ndseq_options *o = &t->options;
    uw_trail_comparison saved = o->trail ? o->trail->comparison : (uw_trail_comparison){0};
    o->observe = lasting(t->arena, o->observe, saved.observed);
    o->unordered = lasting(t->arena, o->unordered, saved.unordered);
    o->ignore_assertions |= o->trail && o->trail->ignore_assertions;
    o->method = o->trail ? UW_NDSEQ_DYNAMIC : o->method;
    o->runs = o->runs ? o->runs : USUAL_RUNS;
    o->steps = o->steps ? o->steps : USUAL_STEPS;
    t->patience = o->method == UW_NDSEQ_EXHAUSTIVE || o->memory || o->timeout > 0 ? 0 : UW_PATIENCE;
}

static void open_machines(uw_ndseq_task *t) {
    uint64_t memory = uw_default_memory(0, 1);
    memory = t->options.memory                       ? t->options.memory
             : t->patience && memory > MODEST_MEMORY ? MODEST_MEMORY
                                                     : memory;
    t->owned->sequential_model = uw_load_sequential(t->model, t->diagnostics);
    if (!t->owned->sequential_model)
        uw_arena_escape(t->arena);
    t->readings = (uw_readings){t->observation, memory, .keep_going = uw_ndseq_keep_going, .context = t};
    uw_open_readings(&t->readings, t->arena, t->model, t->owned->sequential_model,
                     t->options.ignore_assertions, t->diagnostics);
    t->recorder = (uw_recorder){t->diagnostics, .keep_going = uw_ndseq_keep_going, .context = t};
    uw_open_recorder(&t->recorder, t->arena, t->model, t->options.ignore_assertions);
    if (!uw_machine_init(&t->machine, t->readings.sequential.survey.program, &t->budget))
        uw_arena_escape(t->arena);
    t->machine.observer = (uw_observer){.keep_going = uw_ndseq_keep_going, .context = t};
}

static void answer(void *task) {
    uw_ndseq_task *t = task;
    require_subject(t);
    fill_in_options(t);
    uw_ndseq_method method = t->options.method;
    *t->result = (uw_ndseq_result){.verdict = UW_INCOMPLETE, .method = method};
    t->observation = uw_observe(t->arena, t->model, t->options.observe, t->options.unordered, t->diagnostics);
    t->is_bag = uw_find_bags(t->arena, t->model, t->observation);
    if (method != UW_NDSEQ_STATIC)
        open_machines(t);
    if (t->options.trail)
        t->result->verdict = uw_examine_run(t, t->options.trail->schedule);
    else if (method == UW_NDSEQ_STATIC)
        prove(t);
    else if (method == UW_NDSEQ_EXHAUSTIVE)
        search(t, 0);
    else if (method == UW_NDSEQ_DYNAMIC)
        sample(t, t->options.runs);
    else
        try_each(t);
    conclude(t);
    note_lack_of_memory(t);
    t->result->summary = uw_summarise(t);
    t->result->seconds = uw_clock() - t->started;
}

uw_ndseq_result *uw_ndseq(const uw_model *model, const uw_ndseq_options *options,
                          uw_diagnostics *diagnostics) {
    uw_owned_ndseq *owned = calloc(1, sizeof *owned);
    if (!owned) {
        uw_out_of_memory(diagnostics);
        return NULL;
    }
    uw_ndseq_task t = {.model = model,
                       .options = *options,
                       .diagnostics = diagnostics,
                       .owned = owned,
                       .result = &owned->result,
                       .arena = &owned->arena,
                       .started = uw_clock(),
                       .budget.limit = UINT64_MAX,
                       .machine.budget = &t.budget};
    bool answered = uw_attempt(t.arena, diagnostics, answer, &t);
    uw_run_result_free(t.found);
    uw_free_readings(&t.readings);
    uw_free_recorder(&t.recorder);
    uw_machine_free(&t.machine);
    UW_RELEASE(&t.budget, t.ending);
    UW_RELEASE(&t.budget, t.replayed);
    UW_RELEASE(&t.budget, t.decisions);
    uw_byte_set_free(&t.budget, &t.sampled);
    uw_arena_free(&t.scratch);
    if (answered)
        return &owned->result;
    uw_ndseq_result_free(&owned->result);
    return NULL;
}

void uw_ndseq_result_free(uw_ndseq_result *result) {
    uw_owned_ndseq *owned = (uw_owned_ndseq *)result;
    if (owned) {
        uw_run_result_free(owned->parallel);
        uw_run_result_free(owned->sequential);
        uw_model_free(owned->sequential_model);
        uw_arena_free(&owned->arena);
    }
    free(owned);
}
