#include "search/blocks.h"

#include "property/determinism.h"
#include "search/survey.h"

static const double progress_interval = 0.05;

typedef struct {
    uw_block_search *search;
    uw_survey survey;
    uw_block_watch watch;
    uw_block_judge judge;
    UW_BUFFER(uw_waypoint) exits; /* by tag */
    bool is_stopped;
} surveyor;

static uw_progress totals_of(const surveyor *s) {
    return (uw_progress){.states = s->survey.states.members.count,
                         .transitions = s->survey.moves,
                         .memory = s->search->budget->used};
}

static bool keep_going(void *context) {
    surveyor *s = context;
    uw_progress totals = totals_of(s);
    s->is_stopped |= !s->search->progress(s->search->context, &totals);
    return !s->is_stopped;
}

static void judge_move(void *context) {
    surveyor *s = context;
    uw_verdict verdict = s->watch.is_full ? UW_INCOMPLETE : UW_OK;
    if (verdict == UW_OK && s->watch.executions.count) {
        size_t pairs = s->judge.pairs.count;
        verdict = UW_RESERVE(s->search->budget, s->exits, s->exits.count + 1)
                      ? uw_judge_executions(&s->judge, s->watch.executions.items, s->watch.executions.count,
                                            s->exits.count)
                      : UW_INCOMPLETE;
        if (s->judge.pairs.count > pairs)
            s->exits.items[s->exits.count++] = s->survey.here;
    }
    uw_block_watch_restart(&s->watch);
    if (verdict != UW_OK)
        s->survey.limit = verdict == UW_INCOMPLETE && !s->is_stopped ? UW_LIMIT_MEMORY : UW_LIMIT_CANCELLED;
}

static uw_run_result *confirm(const surveyor *s, uw_diagnostics *diagnostics) {
    uw_block_finding finding = s->judge.finding;
    uw_run_result *runs[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        uw_waypoint exit = s->exits.items[finding.tags[side]];
        finding.steps[side] = exit.steps;
        runs[side] = uw_survey_replay(&s->survey, exit, 0, diagnostics);
    }
    const uw_program *program = s->search->program;
    uw_run_options options = {.shown_steps = s->search->shown_steps,
                              .ignore_assertions = program->options.ignore_assertions};
    uw_run_result *both =
        runs[0] && runs[1] ? uw_run_divergence(program->model, &options, &finding, runs[0]->trail->schedule,
                                               runs[1]->trail->schedule, diagnostics)
                           : NULL;
    uw_run_result_free(runs[0]);
    uw_run_result_free(runs[1]);
    return both;
}

bool uw_search_block(uw_block_search *search, uw_diagnostics *diagnostics) {
    surveyor s = {.search = search,
                  .survey = {.program = search->program,
                             .budget = search->budget,
                             .listener = {uw_block_watch_touched, &s.watch},
                             .moved = judge_move,
                             .keep_going = keep_going,
                             .context = &s,
                             .most_work = search->most_work},
                  .watch = {.machine = &s.survey.machine, .only = search->block->block},
                  .judge = {search->program->model, search->budget, .keep_going = keep_going, .context = &s}};
    uw_survey_run(&s.survey);
    search->totals = totals_of(&s);
    search->is_left = s.judge.pairs.count > 0;
    search->has_compared = s.judge.has_compared;
    search->run = s.judge.finding.block ? confirm(&s, diagnostics) : NULL;
    search->verdict = search->run ? search->run->verdict : s.survey.is_complete ? UW_OK : UW_INCOMPLETE;
    search->limit = search->verdict != UW_INCOMPLETE ? UW_LIMIT_NONE
                    : s.survey.limit                 ? s.survey.limit
                                                     : UW_LIMIT_STEPS;
    bool fine = search->run || !s.judge.finding.block;
    UW_RELEASE(search->budget, s.exits);
    uw_block_judge_free(&s.judge);
    uw_block_watch_free(&s.watch);
    uw_survey_free(&s.survey);
    return fine;
}

/* ---- As a property of uw_check ---- */

typedef struct {
    uw_checker *checker;
    double next_report;
    bool is_late;
} timer;

static bool report_progress(void *context, const uw_progress *progress) {
    timer *t = context;
    uw_checker *c = t->checker;
    uw_progress all = uw_overall_progress(c, progress);
    /* A small block is answered even if the searches before it have used up the time. */
    t->is_late = c->options->timeout > 0 && all.seconds > c->options->timeout && progress->states;
    if (c->options->progress && all.seconds >= t->next_report) {
        t->next_report = all.seconds + progress_interval;
        c->is_cancelled |= !c->options->progress(c->options->context, &all);
    }
    return !c->is_cancelled && !t->is_late;
}

static void check_block(uw_checker *c, const uw_property *block, uw_property_result *property) {
    timer t = {.checker = c};
    uw_compile_options variant = {.ignore_assertions = c->options->ignore_assertions};
    uw_block_search search = {.program = uw_compile(c->arena, c->model, variant, c->diagnostics),
                              .block = block,
                              .budget = &c->budget,
                              .shown_steps = c->options->shown_steps,
                              .progress = report_progress,
                              .context = &t};
    uw_release_findings(c);
    if (!uw_search_block(&search, c->diagnostics))
        uw_arena_escape(c->arena);
    property->verdict = search.verdict;
    property->limit = search.limit == UW_LIMIT_CANCELLED && t.is_late ? UW_LIMIT_TIME : search.limit;
    property->states = search.totals.states;
    property->steps = search.run ? search.run->steps : 0;
    property->is_vacuous = search.verdict == UW_OK && !search.has_compared;
    if (property->is_vacuous)
        uw_warning(c->diagnostics, block->at, "this block holds only because %s",
                   search.is_left ? "its 'assume' is true of no two executions" : "no run gets through it");
    uw_count_search(c, search.totals);
    if (search.run && !c->result->counterexample)
        uw_check_adopt(c->result, search.run);
    else
        uw_run_result_free(search.run);
}

void uw_check_block(uw_checker *c, uw_property_result *property) {
    UW_EACH (stated, c->model->properties)
        if (stated->block && strcmp(stated->name, property->name) == 0)
            check_block(c, stated, property);
}
