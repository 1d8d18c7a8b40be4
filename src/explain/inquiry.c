#include "explain/inquiry.h"

#include "history/run.h"

enum { COST_OF_JUDGING = 3000 }; /* in steps: it compiles the model and the claim again */

void uw_inquiry_clear(uw_inquiry *q) {
    uw_arena_free(&q->scratch);
    q->scratch.escape = q->arena->escape;
}

bool uw_may_try(uw_inquiry *q) {
    if (q->options->keep_going && !q->options->keep_going(q->options->context))
        q->effort = 0;
    return q->effort > 0;
}

uint64_t uw_failure_signature(uw_inquiry *q) {
    const uw_machine *m = &q->fast.machine;
    if (q->fast.has_failed)
        return uw_scramble((uintptr_t)(m->fault.site ? m->fault.site->edge : NULL)) + m->fault.kind;
    uint64_t signature = 0;
    for (uint32_t frame = 0; frame < m->frames.count; frame++)
        if (uw_is_waiting(m, frame))
            signature += uw_scramble(uw_stand_of(m, frame)->point->id + 1);
    return signature;
}

uw_run_result *uw_replay_acts(uw_inquiry *q, uw_acts acts, uint64_t shown_steps) {
    uw_trail trail = uw_trail_of_acts(&q->fast, &q->scratch, acts);
    trail.claim = q->by_claim ? q->trail->claim : (uw_trail_claim){0};
    uw_run_options options = {
        .trail = &trail, .shown_steps = shown_steps, .show_success = shown_steps > 0, .keep_trail = true};
    uw_run_result *result = uw_run(trail.model, &options, q->diagnostics);
    if (!result)
        uw_arena_escape(q->arena);
    return result;
}

uw_verdict uw_judge_played(uw_inquiry *q, uw_acts acts) {
    if (!q->by_claim || q->fast.has_failed)
        return uw_player_verdict(&q->fast);
    q->effort -= COST_OF_JUDGING + 4 * (int64_t)acts.count;
    uw_run_result *result = uw_replay_acts(q, acts, 0);
    uw_verdict verdict = result->verdict;
    uw_run_result_free(result);
    return verdict;
}

static void link_claim(const uw_inquiry *q, uw_causes *causes) {
    const uw_model *model = q->trail->model;
    UW_EACH (property, model->properties) {
        if (strcmp(property->name, q->trail->claim.property) != 0)
            continue;
        if (property->formula)
            uw_link_expression(causes, property->formula, UW_NOBODY);
        UW_EACH (edge, model->edges) {
            const uw_action *action = uw_edge_action(*edge);
            const uw_expr *test = action->kind == UW_DO_ASSERT ? action->value : (*edge)->guard;
            if ((*edge)->unit == property->claim && test && !uw_reads_locals(test))
                uw_link_expression(causes, test, UW_NOBODY);
        }
    }
}

uw_linked_run uw_link_failure(uw_inquiry *q, uint32_t extra, bool with_skips) {
    uw_linked_run run = {
        .causes = {
            .arena = &q->scratch, .player = &q->tracing, .control = &q->control, .links_skips = with_skips}};
    uw_machine *m = &q->tracing.machine;
    uint32_t count = q->acts.count;
    uw_link_acts(&run.causes, q->acts);
    run.acts = (uw_acts){q->acts.items, count, count};
    bool has_stopped = !q->tracing.has_failed && !uw_player_offer(&q->tracing);
    for (uint32_t frame = 0; has_stopped && frame < m->frames.count; frame++) {
        if (!uw_is_waiting(m, frame))
            continue;
        uw_link_guards(&run.causes, frame);
        UW_PUSH(&q->scratch, run.acts,
                (uw_act){uw_thread_number(&q->cast, uw_thread_name(&q->scratch, m, frame)),
                         uw_next_edge(m, frame)->id, 0});
    }
    if (q->by_claim)
        link_claim(q, &run.causes);
    uint32_t total = run.causes.acts.count;
    run.marked = UW_NEW_ARRAY(&q->scratch, bool, (size_t)total + extra);
    uint32_t first = q->verdict == UW_CYCLE ? (uint32_t)q->trail->claim.cycle_start
                                            : count - (count && (q->tracing.has_failed || q->by_claim));
    if (first < total)
        memset(run.marked + first, true, total - first);
    return run;
}
