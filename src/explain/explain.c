/* uw_explain: shorten the run, slice it, and look for the race. */
#include <stdlib.h>

#include "explain/inquiry.h"

/* Steps that experiments may take: a fixed number, and so many for each step of the run. */
enum { EFFORT = 3000000, QUICK_EFFORT = 100000, EFFORT_PER_STEP = 8, QUICK_EFFORT_PER_STEP = 3 };

typedef struct {
    uw_explanation explanation; /* first, so that the caller's pointer leads back to the rest */
    uw_arena arena;
    uw_run_result *run;
    uw_race races[UW_MOST_RACES];
} owned_explanation;

typedef struct {
    uw_inquiry q;
    owned_explanation *owned;
} explainer;

/* A step takes longer where there are many threads. */
static void allow_effort(uw_inquiry *q) {
    enum { FEW_THREADS = 6 };
    q->effort = q->options->quick ? QUICK_EFFORT + (int64_t)q->acts.count * QUICK_EFFORT_PER_STEP
                                  : EFFORT + (int64_t)q->acts.count * EFFORT_PER_STEP;
    q->effort /= 1 + q->cast.threads.count / FEW_THREADS;
}

/* The trail is judged in full, however long that takes. */
static void judge_trail(uw_inquiry *q) {
    q->claim = uw_prepare_judging(q->arena, q->trail->model, q->trail->claim.property, q->diagnostics);
    uw_judgement judgement = uw_judge_by(&q->scratch, q->claim, q->trail->model,
                                         &(uw_run_options){.trail = q->trail}, q->diagnostics);
    if (judgement.verdict == UW_OK && judgement.message && q->verdict != UW_DEADLOCK)
        uw_warning(q->diagnostics, (uw_position){0}, "this trail's cycle shows nothing against %s: %s",
                   q->trail->claim.property, judgement.message);
    q->by_claim = uw_verdict_is_violation(judgement.verdict);
    q->verdict = q->by_claim ? judgement.verdict : q->verdict;
    if (q->verdict != UW_CYCLE)
        return;
    q->cycle = (uint32_t)q->trail->claim.cycle_start;
    UW_EACH (starved, judgement.starved)
        UW_PUSH(q->arena, q->starved, uw_thread_number(&q->cast, starved->thread));
}

static void open_inquiry(uw_inquiry *q) {
    const uw_model *model = q->trail->model;
    bool ignore_assertions = q->trail->ignore_assertions;
    uw_inquiry_clear(q);
    q->cast.arena = q->arena;
    q->fast = q->tracing =
        (uw_player){.story.arena = q->arena, .cast = &q->cast, .diagnostics = q->diagnostics};
    uw_player_open(&q->fast,
                   uw_compile(q->arena, model, (uw_compile_options){.ignore_assertions = ignore_assertions},
                              q->diagnostics));
    uw_player_open(&q->tracing,
                   uw_compile(q->arena, model, uw_tracing_variant(ignore_assertions), q->diagnostics));
    q->control = uw_find_control(q->arena, model);
    q->acts = uw_acts_of_trail(&q->fast, q->arena, q->trail);
    q->cycle = UW_NO_CYCLE;
    q->verdict = uw_player_verdict(&q->fast);
    q->signature = uw_failure_signature(q);
    if (q->trail->claim.property && !q->fast.has_failed)
        judge_trail(q);
    if (uw_verdict_is_violation(q->verdict))
        return;
    uw_file_error(
        q->diagnostics, NULL, "%s",
        q->trail->comparison.block
            ? "no step of this run fails: it breaks a deterministic block together "
              "with another run, and 'unweave run' shows where the two part"
            : "this run does not fail, so there is nothing to explain; 'unweave debug' walks through it");
    uw_arena_escape(q->arena);
}

/* ---- Lines ---- */

/* For text from another file, the inline call or the #include that brings it in. */
static uint32_t line_in_main_file(const uw_model *model, uw_position at) {
    at = uw_position_shown(at);
    while (at.source && at.source != model->inputs.sources.items[0])
        at = uw_position_shown(at.call ? at.call->use : at.source->included_at);
    return at.source ? uw_position_line(at) : 0;
}

static void list_lines(uw_inquiry *q, const uw_linked_run *run, uw_explanation *e) {
    const uw_model *model = q->trail->model;
    bool *edges = UW_NEW_ARRAY(&q->scratch, bool, model->edges.count);
    for (uint32_t i = 0; i < run->acts.count; i++) {
        const uw_act_detail *detail = &q->cast.details.items[run->acts.items[i].detail];
        if (run->marked[i] && !uw_is_edit(run->acts.items[i]))
            edges[run->acts.items[i].edge] = true;
        if (run->marked[i] && detail->partner != UW_NOBODY)
            edges[detail->partner_edge] = true;
    }
    uw_id_list lines = {0};
    UW_EACH (edge, model->edges)
        if (edges[(*edge)->id])
            UW_PUSH(q->arena, lines, line_in_main_file(model, (*edge)->node->at));
    const uw_statement *last = e->run->failure ? e->run->failure : e->run->waiting;
    for (size_t i = 0; i < (e->run->failure ? 1 : e->run->waiting_count); i++)
        if (last[i].place.file && strcmp(last[i].place.file, uw_model_path(model)) == 0)
            UW_PUSH(q->arena, lines, last[i].place.line);
    uw_sort_ids(lines.items, lines.count);
    UW_EACH (line, lines)
        if (*line && (!e->line_count || lines.items[e->line_count - 1] != *line))
            lines.items[e->line_count++] = *line;
    e->lines = lines.items;
}

/* ---- The slice ---- */

static void fold_steps(uw_inquiry *q, const uw_linked_run *run, uw_explanation *e) {
    bool *essential = UW_NEW_ARRAY(&q->scratch, bool, run->causes.acts.count);
    bool *folded = UW_NEW_ARRAY(q->arena, bool, e->run->shown_count);
    memcpy(essential, run->marked, run->causes.acts.count);
    uw_mark_causes(&run->causes, essential, UW_LINKS_DIRECT, true);
    for (size_t shown = e->run->shown_count, act = q->acts.count; shown && act--;)
        if (!uw_is_edit(q->acts.items[act]))
            folded[--shown] = !essential[act] && !q->by_claim;
    e->folded = folded;
}

static bool lies_in_one_thread(uw_inquiry *q, const uw_linked_run *run) {
    uint32_t thread = UW_NOBODY;
    for (uint32_t i = 0; i < run->acts.count; i++) {
        uw_act act = run->acts.items[i];
        if (!run->marked[i] || uw_is_edit(act))
            continue;
        if ((thread != UW_NOBODY && act.thread != thread) || uw_partner_of(&q->cast, act) != UW_NOBODY)
            return false;
        thread = act.thread;
    }
    return true;
}

static void slice_run(uw_inquiry *q, uw_explanation *e) {
    uw_inquiry_clear(q);
    uw_linked_run run = uw_link_failure(q, 0, true);
    uw_acts before_failure = {q->acts.items, q->acts.count - (q->acts.count && q->tracing.has_failed), 0};
    fold_steps(q, &run, e);
    uw_mark_causes(&run.causes, run.marked, UW_LINKS_OF_SLICE, false);
    list_lines(q, &run, e);
    e->is_sequential = lies_in_one_thread(q, &run);
    e->causes = uw_list_causes(&run.causes, before_failure, run.marked, &e->cause_count);
}

static void explain(void *context) {
    explainer *job = context;
    uw_inquiry *q = &job->q;
    uw_explanation *e = &job->owned->explanation;
    open_inquiry(q);
    e->original_steps = q->fast.steps;
    e->original_switches = uw_count_switches(q);
    /* A judge does not follow edits, and a cycle's start is counted in steps. */
    bool may_experiment = q->verdict != UW_CYCLE || !q->trail->edits.count;
    if (may_experiment) {
        allow_effort(q);
        uw_shorten_run(q);
        allow_effort(q);
        uw_reorder_run(q);
    }
    e->switches = uw_count_switches(q);
    uw_inquiry_clear(q);
    e->run = job->owned->run = uw_replay_best(q, q->options->shown_steps);
    slice_run(q, e);
    e->races = job->owned->races;
    allow_effort(q);
    if (may_experiment)
        uw_find_races(q, job->owned->races, e);
    /* What blocks a thread, or keeps it looping, is often what another thread did not do. */
    e->is_sequential &= q->cast.threads.count == 1 || !uw_has_no_failing_step(q);
    e->is_sequential &= q->cast.threads.count == 1 || (e->tried_all_swaps && !e->race_count);
}

uw_explanation *uw_explain(const uw_trail *trail, const uw_explain_options *options,
                           uw_diagnostics *diagnostics) {
    owned_explanation *owned = calloc(1, sizeof *owned);
    explainer *job = calloc(1, sizeof *job);
    bool explained = false;
    if (owned && job) {
        *job = (explainer){
            {.arena = &owned->arena, .trail = trail, .options = options, .diagnostics = diagnostics}, owned};
        explained = uw_attempt(&owned->arena, diagnostics, explain, job);
        uw_player_free(&job->q.fast);
        uw_player_free(&job->q.tracing);
        uw_arena_free(&job->q.scratch);
        uw_arena_free(&job->q.judging);
    } else {
        uw_out_of_memory(diagnostics);
    }
    free(job);
    if (!explained)
        uw_explanation_free((uw_explanation *)owned);
    return explained ? &owned->explanation : NULL;
}

void uw_explanation_free(uw_explanation *explanation) {
    owned_explanation *owned = (owned_explanation *)explanation;
    if (owned) {
        for (size_t i = 0; i < explanation->race_count; i++)
            uw_run_result_free((uw_run_result *)owned->races[i].twin);
        uw_run_result_free(owned->run);
        uw_arena_free(&owned->arena);
    }
    free(owned);
}
